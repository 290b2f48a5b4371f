"""Schedules lanes on GitHub Actions. The lanes share their state through the remote."""

import re
import shlex
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import yaml
from msgspec import structs

from lanes.census import take_census
from lanes.errors import FileError, LoopError, UsageError
from lanes.files import decode, read_text, write_text
from lanes.settings import SETTINGS_FILES, Policy
from lanes.settings_file import parse_settings
from lanes.site import Site
from lanes.text import listed, one_line
from runners.schedulers.base import Document, Scheduler
from runners.schedulers.jobs import Job, jobs_of
from runners.schedulers.workflow_file import GITHUB, HEADER, JOB_PREFIX, WORKFLOW, condition, cron_in, is_ours

LONGEST_JOB = 6 * 3600  # on GitHub's own runners
INSTALLING = 600  # seconds of a job's time that are reserved for the steps before loop-tui runs
SHORTEST_INTERVAL = 5  # minutes
CHECK_JOB = "check-lanes"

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
_PACKAGES = {
    "claude": "@anthropic-ai/claude-code",
    "codex": "@openai/codex",
    "opencode": "opencode-ai",
    "gemini": "@google/gemini-cli",
}
_SECRETS = {
    "claude": ("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"),
    "codex": ("CODEX_API_KEY",),
    "opencode": ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"),
    "gemini": ("GEMINI_API_KEY",),
    "cursor": ("CURSOR_API_KEY",),
}

Part = dict[str, Any]


class GitHub(Scheduler):
    """Writes one workflow file, with a job for each lane and a job that checks lane ownership."""

    name = GITHUB
    options = ("timeout", "source", "secrets")

    @cached_property
    def site(self) -> Site:
        """Return the repository's state as a fresh clone will see it, using only the committed settings."""
        site, shared = self.survey.site(), SETTINGS_FILES[0]
        site.require_sound()
        committed = self.repo.git.file(f"refs/heads/{site.base}", shared) or b""
        settings = parse_settings({shared: decode(committed)}.get)
        if not settings.remote:
            raise LoopError(
                f"a job keeps nothing but what it pushes; commit `remote: origin` in {shared} on {site.base}"
            )
        census = take_census(self.repo.root, self.survey.cache, settings, site.histories, ())
        return structs.replace(
            site, settings=settings, specs=census.specs, on_demand=census.on_demand, policies=census.policies
        )

    @cached_property
    def jobs(self) -> list[Job]:
        return jobs_of(self.survey, self.site, self.lanes(), shared_tick=False)

    def timeout(self, job: Job) -> float:
        timeout = self.wishes.timeout or min(LONGEST_JOB, self.time_needed(job) + INSTALLING)
        if not 2 * INSTALLING <= timeout <= LONGEST_JOB:
            raise UsageError(
                f"--timeout: a job on GitHub may take from {2 * INSTALLING // 60}m to {LONGEST_JOB // 3600}h"
            )
        return timeout

    def documents(self) -> list[Document]:
        return [Document(WORKFLOW, _workflow(self._jobs()))]

    def install(self) -> list[str]:
        return self._store(self._installed() | self._jobs())

    def remove(self) -> list[str]:
        gone = {JOB_PREFIX + lane for lane in self.wishes.lanes}
        return self._store({name: job for name, job in self._installed().items() if name not in gone})

    def notes(self) -> Iterator[str]:
        yield f"commit {WORKFLOW} and push it to the repository's default branch"
        policies = [self.site.policy_of(job.name) for job in self.jobs]
        if secrets := list(dict.fromkeys(name for policy in policies for name in self._secrets(policy))):
            yield f"of the secrets {listed(secrets, 9)}, add to the repository those that you use"
        if others := sorted({name for policy in policies for name in _programs(policy)} - _PACKAGES.keys()):
            yield f"the workflow does not install {listed(others)}; commit it, or have `setup:` install it"
        if self._source.startswith(("/", "git+file:", "file:")):
            yield "the source is a path on this machine, which GitHub's runners do not have"

    @cached_property
    def _source(self) -> str:
        """Return the validated `--source`, from which the workflow installs loop-tui."""
        source, example = self.wishes.source.strip(), "git+https://HOST/OWNER/loop-tui@COMMIT or ./vendor/loop-tui"
        if not re.match(r"\.{0,2}/|[a-z+]+://", source):
            raise UsageError(f"loop-tui is not on PyPI; give --source as a URL or a path, such as {example}")
        if re.search(r"://[^/]*:[^/]*@|https?://[^/]*@|[?&](?:\w*token|key|sig\w*)=", source, re.IGNORECASE):
            raise UsageError("--source holds a credential, which would be committed with the workflow")
        return _literal(source)

    def _jobs(self) -> dict[str, Part]:
        check = {
            "runs-on": "ubuntu-latest",
            "timeout-minutes": 10,
            "permissions": {"contents": "read"},
            "steps": [
                *self._preparation(pushes=False),
                {"name": "Check that commits keep to their lanes", "run": f"{_PROGRAM} check-lanes"},
            ],
        }
        return {JOB_PREFIX + job.name: self._lane(job) for job in self.jobs} | {CHECK_JOB: check}

    def _lane(self, job: Job) -> Part:
        if _shortest_interval(job) < SHORTEST_INTERVAL:
            cause = (
                f"GitHub starts a job at most every {SHORTEST_INTERVAL} minutes, and `{job.cron.text}` is more often"
            )
            raise UsageError(f"lane {job.name}: {cause}")
        policy, remote, timeout = self.site.policy_of(job.name), self.site.settings.remote or "", self.timeout(job)
        steps = self._preparation(pushes=True)
        if packages := [_PACKAGES[name] for name in _programs(policy) if name in _PACKAGES]:
            steps.append({"name": "Install the agent", "run": f"npm install --global {' '.join(packages)}"})
        git_setup = _IDENTITY
        if remote != "origin":
            git_setup += f'git remote add -- {shlex.quote(_literal(remote))} "$(git remote get-url origin)"\n'
        steps.append({"name": "Set up git", "run": git_setup})
        secrets = {name: f"${{{{ secrets.{name} }}}}" for name in self._secrets(policy)}
        command = f"exec {_PROGRAM} {shlex.join(job.words(self.name, timeout - INSTALLING))}"
        steps.append({"name": f"Run lane {job.name}", **({"env": secrets} if secrets else {}), "run": command})
        return {
            "if": condition(job.cron.text),
            "runs-on": "ubuntu-latest",
            "timeout-minutes": int(timeout // 60),
            "permissions": {"contents": "write"},
            "concurrency": {"group": f"loop-tui-{job.name}", "cancel-in-progress": False},
            "steps": steps,
        }

    def _preparation(self, *, pushes: bool) -> list[Part]:
        """Return the steps that check out the repository and install loop-tui."""
        checkout = {"ref": _literal(self.site.base or ""), "fetch-depth": 0, "persist-credentials": pushes}
        return [
            {"uses": "actions/checkout@v4", "with": checkout},
            {"name": "Install loop-tui", "env": {"LOOP_TUI_SOURCE": self._source}, "run": _INSTALL},
        ]

    def _secrets(self, policy: Policy) -> list[str]:
        """Return the names of the secrets for a lane's job: its agents' usual ones, and those from `--secret`."""
        for name in self.wishes.secrets:
            if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,60}", name):  # it is not shown, as it may be the secret itself
                raise UsageError("--secret takes the name of a secret, such as OPENAI_API_KEY, and never its value")
        agents = filter(None, (policy.agent, policy.reviewer))
        return list(
            dict.fromkeys([*(name for each in agents for name in _SECRETS.get(each.use, ())), *self.wishes.secrets])
        )

    @cached_property
    def _present(self) -> str | None:
        """Return the existing workflow's text, or None if there is none. Raise FileError if we did not write it."""
        text = read_text(self.repo.root, WORKFLOW)
        if text is not None and not is_ours(text):
            raise FileError(WORKFLOW, "was not written by `loop-tui schedule`, so it is left alone; rename it")
        return text

    def _installed(self) -> dict[str, Part]:
        """Return the existing workflow's jobs if lanes were named, since the other lanes' jobs must then be kept."""
        if self._present is None or not self.wishes.lanes:
            return {}
        try:
            jobs = yaml.safe_load(self._present)["jobs"]
            return {name: dict(job) for name, job in jobs.items()}
        except (yaml.YAMLError, LookupError, TypeError, ValueError, AttributeError, RecursionError):
            raise FileError(WORKFLOW, "its jobs cannot be read; install or remove all of it, with no --lane") from None

    def _store(self, jobs: dict[str, Part]) -> list[str]:
        """Write the workflow, or delete it if no lane's job is left, and return the changes."""
        text = _workflow(jobs) if any(name.startswith(JOB_PREFIX) for name in jobs) else None
        if text == self._present:
            return []
        if text is None:
            (self.repo.root / WORKFLOW).unlink()
            return [f"removed {WORKFLOW}; commit and push that"]
        write_text(self.repo.root / WORKFLOW, text)
        return [f"wrote {WORKFLOW}"]


class _Dumper(yaml.SafeDumper):
    """Writes multi-line strings as literal blocks, and indents lists."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def _workflow(jobs: dict[str, Part]) -> str:
    lanes = {name: job for name, job in jobs.items() if name.startswith(JOB_PREFIX)}
    crons = dict.fromkeys(filter(None, (cron_in(str(job.get("if"))) for job in lanes.values())))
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
    return HEADER + yaml.dump(workflow, Dumper=_Dumper, sort_keys=False, width=1000)


def _programs(policy: Policy) -> list[str]:
    """Return the programs that a lane's agent and reviewer run."""
    agents = filter(None, (policy.agent, policy.reviewer))
    return list(dict.fromkeys(agent.command[0] if agent.command else agent.use for agent in agents))


def _shortest_interval(job: Job) -> int:
    times = [hour * 60 + minute for hour in job.cron.hours for minute in job.cron.minutes]
    return min(later - earlier for earlier, later in pairwise([*times, times[0] + 24 * 60]))


def _literal(text: str) -> str:
    """Return the text, or raise UsageError if a workflow would not treat it as plain text."""
    if "${{" in text or not text.isprintable():
        raise UsageError(f"`{one_line(text, 80)}` cannot stand in a workflow: GitHub would not read it as plain text")
    return text
