"""Runs the agent under its deadlines, and reads what it did and what it cost."""

import os
import shutil
from pathlib import Path

from msgspec import structs

from lanes.files import read_tail
from lanes.repo import Repo
from lanes.settings import AgentSettings
from lanes.times import exact_span
from runners.activity import STDERR, STDOUT
from runners.agents import AGENTS
from runners.agents.base import Report
from runners.duty import Duty
from runners.job import Command
from runners.logfile import read_lines, size_of
from runners.shell import environment
from runners.workspace import Workspace

PROMPT = "prompt.md"
LONGEST_LINE = 16 * 2**20
WINDOW = 2**20
LINGERING = "it lingered after its result"


def command_line(settings: AgentSettings, *, skip_permissions: bool) -> list[str]:
    """With its placeholders still in it."""
    command = settings.command or AGENTS[settings.use].command(settings, skip_permissions=skip_permissions)
    return [*command, *settings.args]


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


def run_agent(duty: Duty, workspace: Workspace, run: str) -> tuple[Report, float]:
    """The report, and for how many seconds the agent ran."""
    policy, folder = duty.lane.policy, duty.repo.run_dir(run)
    env = {**AGENTS[policy.agent.use].environment, **environment(duty, workspace, run), "LOOP_ROLE": "implement"}
    name, *arguments = (
        word.replace("{prompt_file}", str(folder / PROMPT)).replace("{workspace}", str(workspace.path))
        for word in command_line(policy.agent, skip_permissions=duty.orders.skip_permissions)
    )
    program = find_program(name, duty.repo, workspace.path, env.get("PATH"))
    if program is None:
        return Report("launch_error", f"`{name}` was not found"), 0

    metering = Metering(duty.repo, run, policy.agent.use)
    finished_at: float | None = None
    overtime = f"it ran past max_run ({exact_span(policy.max_run)})"

    def overdue(seconds: float) -> str:
        nonlocal finished_at
        metering.catch_up()
        if not metering.meter.finished:
            finished_at = None
            return overtime if seconds > policy.max_run else ""
        finished_at = seconds if finished_at is None else finished_at
        return LINGERING if seconds - finished_at >= policy.result_grace or seconds > policy.max_run else ""

    command = Command([program, *arguments], workspace.path, env, folder / STDOUT, folder / STDERR, folder / PROMPT)
    ending = duty.run(command, overdue, agent_of=run)
    if ending.launch_error:
        return Report("launch_error", f"`{name}` cannot be started: {ending.launch_error}"), 0
    report = metering.report(ending.status, duty.clock.now())
    if ending.stopped_for not in ("", LINGERING):
        outcome = "timeout" if ending.stopped_for == overtime else "cancelled"
        report = structs.replace(report, outcome=outcome, detail=ending.stopped_for)
    return report, ending.seconds
