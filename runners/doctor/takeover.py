"""Warnings for the operator before loop-tui takes over a loop that has a harness of its own."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import structs

from lanes.formats.yaml_tree import YamlNode
from lanes.layouts import LAYOUTS
from lanes.layouts.shared.external_runner_defaults import ExternalRunnerDefaults
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.settings.agent import AgentSettings, read_agent
from lanes.settings.agent_programs import AGENT_PROGRAMS
from lanes.settings.schema import SETTINGS_FILES, EffectiveSettings
from lanes.util.text import one_line
from lanes.util.times import format_exact_duration, parse_duration
from lanes.views.snapshot import ExternalRunnerDifference

_FormatSetting = Callable[[str, str], str]
_PERMISSIONS = {True: "skipped", False: "enforced"}
_BARE_YAML_WORD = re.compile(r"(?!(?:null|true|false)$)[a-z][\w./-]*")


def external_runner_differences(
    reader: RepoReader, repo_state: RepoState, lane: str, *, skip_permissions: bool
) -> list[ExternalRunnerDifference]:
    """Describe each way in which our runs will differ from the harness's, with the setting that restores it."""
    spec = (repo_state.specs | repo_state.on_demand)[lane]
    theirs = LAYOUTS[spec.layout].external_runner_defaults(reader.layout_context(repo_state, spec.layout), spec)
    if theirs is None:
        return []
    settings = repo_state.settings_of(lane)
    own = repo_state.settings.lanes[lane].values if lane in repo_state.settings.lanes else {}
    mixed = any(other.layout != spec.layout for other in repo_state.specs.values())

    def format_setting(key: str, value: str) -> str:
        return one_line(f"lanes: {{{lane}: {{{key}: {value}}}}}" if mixed or key in own else f"{key}: {value}", 2000)

    found = [
        *_agent_differences(theirs, settings.agent, format_setting, skip_permissions=skip_permissions),
        *_workflow_differences(theirs, settings, format_setting, pushes=repo_state.settings.push and settings.may_push),
    ]
    return [structs.replace(each, change=one_line(each.change, 2000)) for each in found]


def first_run_differences(
    reader: RepoReader, repo_state: RepoState, lane: str, *, skip_permissions: bool = False
) -> list[ExternalRunnerDifference]:
    """Return the differences from the external runner, or an empty list once we have run the lane."""
    history = repo_state.histories.get(lane)
    return (
        []
        if history and history.runs
        else external_runner_differences(reader, repo_state, lane, skip_permissions=skip_permissions)
    )


def overriding_settings_file(root: Path) -> str:
    """Return the settings file that takes precedence: the local one if it exists."""
    return SETTINGS_FILES[(root / SETTINGS_FILES[1]).exists()]


def _agent_differences(
    theirs: ExternalRunnerDefaults, agent: AgentSettings, format_setting: _FormatSetting, *, skip_permissions: bool
) -> Iterator[ExternalRunnerDifference]:
    """Yield the differences in agent, model and permissions.

    A file can hold `agent:` only once, so each suggested setting includes the earlier ones.
    """
    our_agent = Path(agent.command[0]).name if agent.command else agent.use
    first = wanted = agent if not agent.command and theirs.agent in (None, agent.use) else None

    def with_advice(subject: str, change: str, **fields: object) -> ExternalRunnerDifference:
        nonlocal wanted
        if wanted is None or not fields.keys() <= {*AGENT_PROGRAMS[wanted.use].keys}:
            return ExternalRunnerDifference(subject, f"{change}; set it in the agent's own arguments")
        includes_earlier, wanted = wanted != first, structs.replace(wanted, **fields)
        advice = "restore this and the above" if includes_earlier else "restore"
        return ExternalRunnerDifference(subject, f"{change}; {advice}", (format_setting("agent", _agent_yaml(wanted)),))

    if theirs.agent is None:
        yield ExternalRunnerDifference("agent", f"not known for your old loop; now {our_agent}")
    elif theirs.agent != our_agent and theirs.agent in AGENT_PROGRAMS:
        wanted = AgentSettings(use=theirs.agent)
        setting = format_setting("agent", _agent_yaml(wanted))
        yield ExternalRunnerDifference("agent", f"was {theirs.agent}, now {our_agent}; restore", (setting,))
    elif theirs.agent != our_agent:
        yield ExternalRunnerDifference(
            "agent", f"was {theirs.agent}, now {our_agent}; give its command line as the `command` of `agent`"
        )

    model = "as your command says" if agent.command else agent.model or "the agent's default"
    if theirs.model is None:
        yield ExternalRunnerDifference("model", f"not known for your old loop; now {model}")
    elif theirs.model != (wanted.model if wanted else None) and theirs.model not in agent.command:
        yield with_advice("model", f"was {theirs.model}, now {model}", model=theirs.model)

    skips = skip_permissions or agent.permissions == "skip"
    now = "as your command says" if agent.command else _PERMISSIONS[skips]
    if theirs.skips_permissions is None:
        yield ExternalRunnerDifference("permissions", f"not known for your old loop; now {now}")
    elif skip_permissions and not (theirs.skips_permissions or agent.command):
        yield ExternalRunnerDifference(
            "permissions", f"were {_PERMISSIONS[False]}, now {now}; leave out --skip-permissions"
        )
    elif agent.command or theirs.skips_permissions != (
        skips if wanted and wanted.use == agent.use else skip_permissions
    ):
        change = f"were {_PERMISSIONS[theirs.skips_permissions]}, now {now}"
        yield with_advice("permissions", change, permissions="skip" if theirs.skips_permissions else "default")


def _workflow_differences(
    theirs: ExternalRunnerDefaults, settings: EffectiveSettings, format_setting: _FormatSetting, *, pushes: bool
) -> Iterator[ExternalRunnerDifference]:
    """Yield the differences in pushing, in the wait between runs and in the workspace."""
    now = "pushed" if pushes else "not pushed"
    if theirs.pushes is None:
        yield ExternalRunnerDifference("pushing", f"not known for your old loop; now work is {now}")
    elif theirs.pushes != pushes:
        autonomy = () if pushes or settings.may_push else (format_setting("autonomy", "L4"),)
        was = "pushed" if theirs.pushes else "not pushed"
        restoring = (f"push: {json.dumps(theirs.pushes)}", *autonomy)
        yield ExternalRunnerDifference("pushing", f"work was {was}, now is {now}; restore", restoring)
    when = "after a run that lands nothing" if settings.wait is None else "between runs"
    now = f"{_format_duration(settings.wait_after(landed=False))} {when}"
    if theirs.wait is None:
        yield ExternalRunnerDifference("cadence", f"not known for your old loop; now {now}")
    elif theirs.wait != settings.wait:
        was = _format_duration(theirs.wait)
        yield ExternalRunnerDifference("cadence", f"was {was}, now {now}; restore", (format_setting("wait", was),))
    if settings.workspace_kind.is_private:
        setting = format_setting("workspace", "in-place")
        change = "was your checkout, now a private clone; the sandbox cannot protect your checkout if you restore this"
        yield ExternalRunnerDifference("workspace", change, (setting,))


def _format_duration(seconds: float) -> str:
    """Format a duration as it is written in the settings, without rounding."""
    return (
        format_exact_duration(seconds)
        if parse_duration(format_exact_duration(seconds)) == seconds
        else f"{seconds:.15g}s"
    )


def _agent_yaml(agent: AgentSettings) -> str:
    """Format agent settings as one line of YAML, leaving out the defaults."""
    defaults = structs.asdict(AgentSettings(permissions=read_agent(YamlNode(0, agent.use)).permissions))
    fields = {key: value for key, value in structs.asdict(agent).items() if value != defaults[key]}
    if agent.permissions == "skip":
        fields.pop("tools", None)  # "skip" allows all tools, and the two settings cannot be combined
    pairs = (
        f"{key}: {value if isinstance(value, str) and _BARE_YAML_WORD.fullmatch(value) else json.dumps(value)}"
        for key, value in (fields or {"use": agent.use}).items()
    )
    return f"{{{', '.join(pairs)}}}"
