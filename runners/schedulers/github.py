"""Schedules lanes on GitHub Actions. The lanes share their state through the remote."""

import os
import re
import shlex
from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property
from itertools import pairwise
from typing import Any

import yaml
from msgspec import structs

from lanes.formats.workflow_file import (
    GITHUB,
    HEADER,
    JOB_PREFIX,
    WORKFLOW_PATH,
    cron_in_condition,
    is_our_workflow,
    job_condition,
)
from lanes.reader.discovery import discover_lanes
from lanes.reader.repo_state import RepoState
from lanes.settings.load import parse_settings
from lanes.settings.schema import SETTINGS_FILES, EffectiveSettings
from lanes.util.errors import FileError, LoopError, UsageError
from lanes.util.files import decode, read_text, write_text
from lanes.util.text import format_names, one_line
from runners.agents import AGENTS
from runners.remote.shared_delivery import is_first_start_without_land
from runners.schedulers.base import Scheduler, SchedulerConfig
from runners.schedulers.jobs import ScheduledJob, plan_jobs
from runners.schedulers.provider_variables import provider_variables

MAX_JOB_SECONDS = 6 * 3600  # on GitHub's own runners
INSTALL_SECONDS = 600  # of a job's time, reserved for the steps before loop-tui runs
MIN_INTERVAL_MINUTES = 5
CHECK_JOB = "check-lanes"
TOKEN_SECRET = "LOOP_TUI_TOKEN"  # with which a lane opens pull requests; those of the job's own token start no CI

_PROGRAM = '"$RUNNER_TEMP/loop-tui/bin/loop-tui"'
# The venv stays off PATH, where it would shadow the project's own Python.
_INSTALL = """\
python3 -I -m venv "$RUNNER_TEMP/loop-tui"
"$RUNNER_TEMP/loop-tui/bin/pip" install --quiet -- "$LOOP_TUI_SOURCE"
"""
_IDENTITY = """\
git config user.name 'github-actions[bot]'
git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
"""
# git asks for the token when it needs it, so no file holds it, and only the step that runs the lane can push.
_GIT_LOGIN = """\
git config "credential.$GITHUB_SERVER_URL.username" x-access-token
git config "credential.$GITHUB_SERVER_URL.helper" '!reply() { test "$1" != get || echo "password=$GH_TOKEN"; }; reply'
"""
_TOKEN_ADVICE = (
    f"add the secret {TOKEN_SECRET}, a personal access token with the scope repo, "
    "since the pull requests of a job's own token start no CI"
)
_REQUIRE_TOKEN = {
    "name": f"Require the secret {TOKEN_SECRET}",
    "env": {"HAS_TOKEN": f"${{{{ secrets.{TOKEN_SECRET} != '' }}}}"},
    "run": f'if [ "$HAS_TOKEN" != true ]; then\n  echo "::error::No lane was run: {_TOKEN_ADVICE}."\n  exit 1\nfi\n',
}
_PACKAGES = {name: adapter.npm_package for name, adapter in AGENTS.items() if adapter.npm_package}
# The package managers that GitHub's runners may lack, with what installs each.
_TOOL_INSTALLERS = {
    **dict.fromkeys(("uv", "poetry", "pdm", "pipenv", "hatch", "tox"), "pipx install"),
    **dict.fromkeys(("pnpm", "bun"), "npm install --global"),
}
_OWN_TOKEN_LIMIT = (
    "the job's token cannot push to a protected branch or change a workflow file, and its pushes start no other CI"
)
_LIMITS = (
    "a job with nothing to do still bills its minutes, so remove the schedule when the lanes are done",
    "GitHub turns off a public repository's schedules after 60 days without activity",
)

YamlMapping = dict[str, Any]


class GitHubActions(Scheduler):
    """Writes one workflow file, with a job for each lane and a job that checks lane ownership."""

    name = GITHUB
    supported_options = ("timeout", "source", "secrets")

    @cached_property
    def repo_state(self) -> RepoState:
        """Return the repository's state as a fresh clone will see it, using only the committed settings."""
        repo_state, settings_file = self.reader.read_repo(), SETTINGS_FILES[0]
        repo_state.raise_if_errors()
        committed = self.repo.git.read_file(f"refs/heads/{repo_state.base}", settings_file) or b""
        settings = parse_settings({settings_file: decode(committed)}.get)
        if not settings.remote:
            advice = f"commit `remote: origin` in {settings_file} on {repo_state.base}"
            raise LoopError(f"a job keeps nothing but what it pushes; {advice}")
        discovered = discover_lanes(self.repo.root, self.reader.cache, settings, repo_state.histories, ())
        return structs.replace(
            repo_state,
            settings=settings,
            specs=discovered.specs,
            on_demand=discovered.on_demand,
            lane_settings=discovered.lane_settings,
        )

    @cached_property
    def jobs(self) -> list[ScheduledJob]:
        return plan_jobs(self.reader, self.repo_state, self.lanes_to_schedule(), shared_tick=False)

    def timeout(self, job: ScheduledJob) -> float:
        timeout = self.options.timeout or min(MAX_JOB_SECONDS, self.time_needed(job) + INSTALL_SECONDS)
        if not 2 * INSTALL_SECONDS <= timeout <= MAX_JOB_SECONDS:
            raise UsageError(
                f"--timeout: a job on GitHub may take from {2 * INSTALL_SECONDS // 60}m to {MAX_JOB_SECONDS // 3600}h"
            )
        return timeout

    def configs(self) -> list[SchedulerConfig]:
        return [SchedulerConfig(WORKFLOW_PATH, _workflow_text(self._workflow_jobs()))]

    def install(self) -> list[str]:
        return self._write_workflow(self._existing_jobs() | self._workflow_jobs())

    def remove(self) -> list[str]:
        gone = {JOB_PREFIX + lane for lane in self.options.lanes}
        return self._write_workflow({name: job for name, job in self._existing_jobs().items() if name not in gone})

    def notes(self) -> Iterator[str]:
        yield f"commit {WORKFLOW_PATH} and push it to the repository's default branch"
        if is_first_start_without_land(self.repo_state):
            advice = f"commit `land: auto`, `land: review` or `land: pr` in {SETTINGS_FILES[0]} and install again"
            yield f"no `land` is committed, so the first job would be refused; {advice}"
        lane_settings = [self.repo_state.settings_of(job.name) for job in self.jobs]
        if any(settings.opens_pull_requests for settings in lane_settings):
            yield _TOKEN_ADVICE
        local_state = self.reader.read_repo()
        for job, settings in zip(self.jobs, lane_settings, strict=True):
            if local_state.settings_of(job.name).opens_pull_requests and not settings.opens_pull_requests:
                yield f"`land: pr` is not committed, so {job.name} would push to the base; commit it and install again"
        if secrets := list(dict.fromkeys(name for settings in lane_settings for name in self._secret_names(settings))):
            yield f"of the secrets {format_names(secrets, 9)}, add to the repository those that you use"
        if others := sorted(
            {name for settings in lane_settings for name in _agent_programs(settings)} - _PACKAGES.keys()
        ):
            yield f"the workflow does not install {format_names(others)}; commit it, or have `setup:` install it"
        given = {*secrets, *(name for settings in lane_settings for name in settings.env)}
        if lost := sorted(provider_variables(os.environ) - given):
            advice = "add what it needs to the repository's secrets, and name each with --secret"
            yield f"a job will not have your shell's {format_names(lost, len(lost))}; {advice}"
        if self._source.startswith(("/", "git+file:", "file:")):
            yield "the source is a path on this machine, which GitHub's runners do not have"
        if not all(settings.opens_pull_requests for settings in lane_settings):
            yield _OWN_TOKEN_LIMIT
        yield from _LIMITS

    @cached_property
    def _source(self) -> str:
        """Return the validated `--source`, from which the workflow installs loop-tui."""
        source, example = self.options.source.strip(), "git+https://HOST/OWNER/loop-tui@COMMIT or ./vendor/loop-tui"
        if not re.match(r"\.{0,2}/|[a-z+]+://", source):
            raise UsageError(f"loop-tui is not on PyPI; give --source as a URL or a path, such as {example}")
        if re.search(r"://[^/]*:[^/]*@|https?://[^/]*@|[?&](?:\w*token|key|sig\w*)=", source, re.IGNORECASE):
            raise UsageError("--source holds a credential, which would be committed with the workflow")
        return _require_plain_text(source)

    def _workflow_jobs(self) -> dict[str, YamlMapping]:
        check = {
            "runs-on": "ubuntu-latest",
            "timeout-minutes": 10,
            "permissions": {"contents": "read"},
            "steps": [
                *self._setup_steps(pushes=False),
                {"name": "Check that commits keep to their lanes", "run": f"{_PROGRAM} check-lanes"},
            ],
        }
        return {JOB_PREFIX + job.name: self._lane_job(job) for job in self.jobs} | {CHECK_JOB: check}

    def _lane_job(self, job: ScheduledJob) -> YamlMapping:
        if _shortest_interval(job) < MIN_INTERVAL_MINUTES:
            cause = (
                f"GitHub starts a job at most every {MIN_INTERVAL_MINUTES} minutes, and `{job.cron.text}` is more often"
            )
            raise UsageError(f"lane {job.name}: {cause}")
        settings = self.repo_state.settings_of(job.name)
        remote = self.repo_state.settings.remote or ""
        timeout = self.timeout(job)
        has_own_login = settings.opens_pull_requests
        steps = [*([deepcopy(_REQUIRE_TOKEN)] if has_own_login else []), *self._setup_steps(pushes=not has_own_login)]
        if packages := [_PACKAGES[name] for name in _agent_programs(settings) if name in _PACKAGES]:
            steps.append({"name": "Install the agent", "run": f"npm install --global {' '.join(packages)}"})
        if tools := self._package_managers(settings):
            lines = (f"command -v {name} || {_TOOL_INSTALLERS[name]} {name}\n" for name in tools)
            steps.append({"name": "Install the project's package managers", "run": "".join(lines)})
        git_setup = _IDENTITY + (_GIT_LOGIN if has_own_login else "")
        if remote != "origin":
            git_setup += (
                f'git remote add -- {shlex.quote(_require_plain_text(remote))} "$(git remote get-url origin)"\n'
            )
        steps.append({"name": "Set up git", "run": git_setup})
        secrets = {name: f"${{{{ secrets.{name} }}}}" for name in self._secret_names(settings)}
        if has_own_login:
            secrets["GH_TOKEN"] = f"${{{{ secrets.{TOKEN_SECRET} }}}}"
        command = f"exec {_PROGRAM} {shlex.join(job.arguments(self.name, timeout - INSTALL_SECONDS))}"
        steps.append({"name": f"Run lane {job.name}", **({"env": secrets} if secrets else {}), "run": command})
        return {
            "if": job_condition(job.cron.text),
            "runs-on": "ubuntu-latest",
            "timeout-minutes": int(timeout // 60),
            "permissions": {"contents": "read" if has_own_login else "write"},
            "concurrency": {"group": f"loop-tui-{job.name}", "cancel-in-progress": False},
            "steps": steps,
        }

    def _package_managers(self, settings: EffectiveSettings) -> list[str]:
        """Return the package managers that a lane's set-up and checks name, and that a runner may lack."""
        toolchain = self.repo_state.toolchain
        checks = toolchain.checks if settings.checks is None else settings.checks
        setup = toolchain.setup_for(checks) if settings.setup is None else settings.setup
        words = set(re.split(r"[\s;&|()]+", " ".join((*setup, *checks))))
        return [name for name in _TOOL_INSTALLERS if name in words]

    def _setup_steps(self, *, pushes: bool) -> list[YamlMapping]:
        """Return the steps that check out the repository and install loop-tui. `pushes` keeps the job's token."""
        checkout = {
            "ref": _require_plain_text(self.repo_state.base or ""),
            "fetch-depth": 0,
            "persist-credentials": pushes,
        }
        return [
            {"uses": "actions/checkout@v4", "with": checkout},
            {"name": "Install loop-tui", "env": {"LOOP_TUI_SOURCE": self._source}, "run": _INSTALL},
        ]

    def _secret_names(self, settings: EffectiveSettings) -> list[str]:
        """Return the names of the secrets for a lane's job: its agents' usual ones, and those from `--secret`."""
        for name in self.options.secrets:
            if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,60}", name):  # it is not shown, as it may be the secret itself
                raise UsageError("--secret takes the name of a secret, such as OPENAI_API_KEY, and never its value")
            if name == TOKEN_SECRET:
                raise UsageError(f"--secret {name}: a lane with `land: pr` has it anyway, and no agent may be given it")
        agents = filter(None, (settings.agent, settings.reviewer))
        usual = [name for agent in agents for name in AGENTS[agent.use].secret_variables]
        return list(dict.fromkeys([*usual, *self.options.secrets]))

    @cached_property
    def _existing_text(self) -> str | None:
        """Return the existing workflow's text, or None if there is none. Raise FileError if we did not write it."""
        text = read_text(self.repo.root, WORKFLOW_PATH)
        if text is not None and not is_our_workflow(text):
            raise FileError(WORKFLOW_PATH, "was not written by `loop-tui schedule`, so it is left alone; rename it")
        return text

    def _existing_jobs(self) -> dict[str, YamlMapping]:
        """Return the existing workflow's jobs if lanes were named, since the other lanes' jobs must then be kept."""
        if self._existing_text is None or not self.options.lanes:
            return {}
        try:
            jobs = yaml.safe_load(self._existing_text)["jobs"]
            return {name: dict(job) for name, job in jobs.items()}
        except (yaml.YAMLError, LookupError, TypeError, ValueError, AttributeError, RecursionError):
            raise FileError(
                WORKFLOW_PATH, "its jobs cannot be read; install or remove all of it, with no --lane"
            ) from None

    def _write_workflow(self, jobs: dict[str, YamlMapping]) -> list[str]:
        """Write the workflow, or delete it if no lane's job is left, and return the changes."""
        text = _workflow_text(jobs) if any(name.startswith(JOB_PREFIX) for name in jobs) else None
        if text == self._existing_text:
            return []
        if text is None:
            (self.repo.root / WORKFLOW_PATH).unlink()
            return [f"removed {WORKFLOW_PATH}; commit and push that"]
        write_text(self.repo.root / WORKFLOW_PATH, text)
        return [f"wrote {WORKFLOW_PATH}"]


class _WorkflowDumper(yaml.SafeDumper):
    """Writes multi-line strings as literal blocks, and indents lists."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def _workflow_text(jobs: dict[str, YamlMapping]) -> str:
    lanes = {name: job for name, job in jobs.items() if name.startswith(JOB_PREFIX)}
    crons = dict.fromkeys(filter(None, (cron_in_condition(str(job.get("if"))) for job in lanes.values())))
    ordered = lanes | jobs
    if CHECK_JOB in jobs:
        ordered[CHECK_JOB] = jobs[CHECK_JOB] | {"needs": list(lanes), "if": "${{ !cancelled() }}"}
        ordered[CHECK_JOB]["steps"] = ordered[CHECK_JOB].pop("steps", [])
    workflow = {
        "name": "loop-tui",
        "on": {"schedule": [{"cron": cron} for cron in crons], "workflow_dispatch": {}},
        "permissions": {},
        "jobs": ordered,
    }
    return HEADER + yaml.dump(workflow, Dumper=_WorkflowDumper, sort_keys=False, width=1000)


def _agent_programs(settings: EffectiveSettings) -> list[str]:
    """Return the programs that a lane's agent and reviewer run."""
    agents = filter(None, (settings.agent, settings.reviewer))
    return list(dict.fromkeys(agent.command[0] if agent.command else agent.use for agent in agents))


def _shortest_interval(job: ScheduledJob) -> int:
    times = [hour * 60 + minute for hour in job.cron.hours for minute in job.cron.minutes]
    return min(later - earlier for earlier, later in pairwise([*times, times[0] + 24 * 60]))


def _require_plain_text(text: str) -> str:
    """Return the text, or raise UsageError if a workflow would not treat it as plain text."""
    if "${{" in text or not text.isprintable():
        raise UsageError(f"`{one_line(text, 80)}` cannot stand in a workflow: GitHub would not read it as plain text")
    return text


ADAPTER = GitHubActions
