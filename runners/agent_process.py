"""Runs the agent under its deadlines, and reads what it did and what it cost."""

import os
import re
import shlex
import shutil
import time
from collections.abc import Mapping
from pathlib import Path

from msgspec import structs

from lanes.agent_settings import AgentSettings
from lanes.facts import Warned
from lanes.files import read_tail
from lanes.repo import Repo
from lanes.run import IMPLEMENT
from lanes.times import exact_span
from runners.activity import STDERR, STDOUT
from runners.agents import AGENTS
from runners.agents.base import Report
from runners.briefing import HOOKS, write_hook_settings
from runners.duty import Duty
from runners.hooks.brief import Brief, Ledger
from runners.hooks.wiring import IN_A_RUN, SETTINGS
from runners.job import Command
from runners.logfile import read_lines, size_of
from runners.shell import environment
from runners.trespass import committer_for
from runners.worktree import Worktree

PROMPT = "prompt.md"
LONGEST_LINE = 16 * 2**20
WINDOW = 2**20
LINGERING = "it lingered after its result"


def command_line(settings: AgentSettings, *, skip_permissions: bool, read_only: bool = False) -> list[str]:
    """With its placeholders still in it."""
    command = settings.command or AGENTS[settings.use].command(
        settings, skip_permissions=skip_permissions or settings.permissions == "skip", read_only=read_only
    )
    return [*command, *settings.args]


def shown_command(agent: AgentSettings, repo: Repo, workdir: Path, *, skip_permissions: bool, read_only: bool) -> str:
    """The command line of a run in `workdir`, as a shell would spell it."""
    words = command_line(agent, skip_permissions=skip_permissions, read_only=read_only)
    return shlex.join(word.replace("{workspace}", str(workdir)) for word in words)


def find_program(name: str, repo: Repo, workdir: Path, path: str | None = None) -> str | None:
    """The workspace's own copy comes first; an untracked one exists only in the checkout."""
    if "/" in name:
        places = (folder / os.path.expanduser(name) for folder in (workdir, repo.root))  # noqa: PTH111
        return next((str(place) for place in places if place.is_file()), None)
    return shutil.which(name, path=path) or shutil.which(name)


class Metering:
    """Feeds a run's output to its agent's meter, as far as it has been written."""

    def __init__(self, repo: Repo, run: str, dialect: str) -> None:
        self.folder = repo.run_dir(run)
        self.meter = AGENTS[dialect].meter()
        self._offset = 0

    def catch_up(self, *, closed: bool = False, windows: int = 4) -> bool:
        """Whether all is read. It reads a bounded amount, so that a flood cannot delay a cancel."""
        path = self.folder / STDOUT
        for _ in range(windows):
            start = self._offset
            if start >= size_of(path):
                return True
            lines, self._offset = read_lines(path, start, start + WINDOW, longest=LONGEST_LINE, closed=closed)
            for line in lines:
                self.meter.feed(line.data)
            if self._offset == start:
                return True
        return False

    def report(self, status: int | None, now: float) -> Report:
        while not self.catch_up(closed=True):
            pass
        return self.meter.report(status, read_tail(self.folder / STDERR, 4000), now)


def run_agent(
    duty: Duty,
    worktree: Worktree,
    run: str,
    agent: AgentSettings,
    brief: Brief,
    *,
    role: str = IMPLEMENT,
    variables: Mapping[str, str] = {},
) -> tuple[Report, float]:
    """The report, and for how many seconds the agent ran. `variables` are added to its environment."""
    policy, folder = duty.lane.policy, duty.repo.run_dir(run)
    words = command_line(agent, skip_permissions=duty.orders.skip_permissions, read_only=role != IMPLEMENT)
    env = {**AGENTS[agent.use].environment, **environment(duty, worktree, run), **variables, "LOOP_ROLE": role}
    env |= committer_for(duty.repo.git, run)
    values = {"{prompt_file}": folder / PROMPT, "{workspace}": worktree.path}
    hooked = any(SETTINGS in word for word in words)
    if hooked:
        brief = brief._replace(wrap_up_at=time.monotonic() + policy.wrap_up_after)
        values[SETTINGS], env[IN_A_RUN] = write_hook_settings(brief, folder / HOOKS), "1"
    name, *arguments = (re.sub(r"\{\w+\}", lambda found: str(values.get(found[0], found[0])), word) for word in words)
    program = find_program(name, duty.repo, worktree.path, env.get("PATH"))
    if program is None:
        return Report("launch_error", f"`{name}` was not found"), 0

    watch = _Watch(duty, run, agent, hooked=hooked)
    command = Command([program, *arguments], worktree.path, env, folder / STDOUT, folder / STDERR, folder / PROMPT)
    ending = duty.run(command, watch.overdue, agent_of=run)
    if ending.launch_error:
        return Report("launch_error", f"`{name}` cannot be started: {ending.launch_error}"), 0
    report = watch.metering.report(ending.status, duty.clock.now())
    watch.look_at_hooks(ended_well=report.outcome == "success")
    if ending.stopped_for not in ("", LINGERING):
        outcome = "timeout" if ending.stopped_for == watch.overtime else "cancelled"
        report = structs.replace(report, outcome=outcome, detail=ending.stopped_for)
    return report, ending.seconds


class _Watch:
    def __init__(self, duty: Duty, run: str, agent: AgentSettings, *, hooked: bool) -> None:
        self.duty, self.run, self.policy = duty, run, duty.lane.policy
        self.metering = Metering(duty.repo, run, agent.use)
        self.overtime = f"it ran past max_run ({exact_span(self.policy.max_run)})"
        self._awaits_hooks, self._told_of_break = hooked, False
        self._finished_at: float | None = None

    def overdue(self, seconds: float) -> str:
        self.metering.catch_up()
        self.look_at_hooks()
        late = seconds > self.policy.max_run
        if not self.metering.meter.finished:
            self._finished_at = None
            return self.overtime if late else ""
        self._finished_at = seconds if self._finished_at is None else self._finished_at
        return LINGERING if late or seconds - self._finished_at >= self.policy.result_grace else ""

    def look_at_hooks(self, *, ended_well: bool = False) -> None:
        """Hooks can be switched off without a word, by a flag or by a setting."""
        if (broken := self.metering.meter.broken_hook) and not self._told_of_break:
            self._told_of_break = True
            self.duty.add(Warned(self.run, broken))
        if self._awaits_hooks and (self.metering.meter.working or ended_well):
            self._awaits_hooks = False
            if not Ledger(self.duty.repo.run_dir(self.run) / HOOKS).happened("start"):
                text = "the hooks never fired, so no command was guarded; the gates still apply at landing"
                self.duty.add(Warned(self.run, text))
                self.duty.note(self.run, "bad", text)
