"""Says what the sandbox confines, for `doctor` and the start dialog."""

import os
from collections.abc import Iterator, Sequence

from lanes.model.doctor_finding import DoctorFinding
from lanes.repo.paths import Repo
from lanes.settings.schema import EffectiveSettings
from lanes.state.worker import Worker
from lanes.util.text import format_names
from runners.admission.missing_sandbox import MISSING_SANDBOX
from runners.agents import agent_needs
from runners.sandbox.description import SandboxDescription, describe
from runners.sandbox.policy import sandbox_of

_UNCONFINED = "agents and checks have all your rights"


def describe_agent_sandbox(repo: Repo, settings: EffectiveSettings) -> SandboxDescription:
    """Describe the sandbox that the lane's agent would have if it were started from this process."""
    env = {**os.environ, **settings.env}
    return describe(sandbox_of(repo, settings, None).for_agent(agent_needs(settings.agent, env, repo.root), env))


def sandbox_summary(repo: Repo, settings: EffectiveSettings) -> str:
    """Return what is confined in one or two lines."""
    sandbox = describe_agent_sandbox(repo, settings)
    if not (sandbox.is_wanted and sandbox.is_available):
        return f"none, as {'this kernel has no Landlock' if sandbox.is_wanted else 'the settings say'}: {_UNCONFINED}"
    more = f", {format_names(settings.sandbox.write, 2)}" if settings.sandbox and settings.sandbox.write else ""
    writable = f"{settings.workspace_kind.place}{more}, caches and temporary folders"
    return f"writes only in {writable}; logins and secret variables are hidden; the network is open"


def check_sandbox(repo: Repo, workers: Sequence[Worker], defaults: EffectiveSettings) -> Iterator[DoctorFinding]:
    """Yield what is confined and withheld. A finding names its lanes unless it holds for all."""
    lanes_by_finding: dict[tuple[str, str], tuple[DoctorFinding, list[str]]] = {}
    settings_by_lane = {worker.name: worker.settings for worker in workers} or {"": defaults}
    for lane, settings in settings_by_lane.items():
        for finding in _findings(settings, describe_agent_sandbox(repo, settings)):
            lanes_by_finding.setdefault((finding.subject, finding.text), (finding, []))[1].append(lane)
    for finding, lanes in lanes_by_finding.values():
        whose = "" if len(lanes) == len(settings_by_lane) else f"{format_names(lanes, 6)}: "
        yield DoctorFinding(finding.level, finding.subject, whose + finding.text)


def _findings(settings: EffectiveSettings, sandbox: SandboxDescription) -> Iterator[DoctorFinding]:
    if not sandbox.is_wanted:
        yield DoctorFinding("warn", "sandbox", f"no sandbox, by `sandbox: false`: {_UNCONFINED}")
    elif not sandbox.is_available:
        yield DoctorFinding("fail", "sandbox", MISSING_SANDBOX)
    else:
        writable = ", ".join([settings.workspace_kind.place, *sandbox.writable])
        yield DoctorFinding("ok", "sandbox", f"writes only in {writable}; `sandbox: {{write: [PATH]}}` adds one")
        hidden = ", ".join(sandbox.hidden) or "your logins, of which none was found"
        yield DoctorFinding("ok", "sandbox", f"reads all but {hidden}; the network is open")
        for path in sandbox.readable_credentials:
            text = f"a run can read the credential in {path}, because a package tool needs that file"
            yield DoctorFinding("warn", "sandbox", f"{text}; move the credential to a variable")
        if not sandbox.confines_signals:
            yield DoctorFinding("warn", "sandbox", "an agent can signal your processes; Linux 6.12 prevents that")
        if not sandbox.confines_truncation:
            yield DoctorFinding("warn", "sandbox", "an agent can truncate your files; Linux 6.2 prevents that")
    if passable := [name for name in sandbox.withheld if name not in sandbox.never_passed]:
        text = f"variables withheld: {', '.join(passable)}; `pass_env: [NAME]` passes one"
        yield DoctorFinding("ok", "sandbox", text)
    if sandbox.never_passed:
        text = f"always withheld from a lane that opens pull requests: {', '.join(sandbox.never_passed)}"
        yield DoctorFinding("ok", "sandbox", text)
    if not sandbox.withheld:
        yield DoctorFinding("ok", "sandbox", "variables withheld: none")
