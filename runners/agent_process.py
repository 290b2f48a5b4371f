"""Runs the agent under its deadlines, and reads what it did and what it cost."""

import os
import shlex
import shutil
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import structs

from lanes.agent_settings import PROGRAMS, AgentSettings
from lanes.errors import UsageError
from lanes.facts import Warned
from lanes.files import read_tail
from lanes.git import git_dir_of
from lanes.repo import Repo
from lanes.run import IMPLEMENT
from lanes.text import one_line, plain
from lanes.times import exact_span
from runners.activity import STDERR, STDOUT
from runners.agents import AGENTS
from runners.agents.base import Access, Report
from runners.agents.placeholders import fill
from runners.briefing import HOOKS, write_hook_settings
from runners.duty import Duty
from runners.hooks.brief import Brief, Ledger
from runners.hooks.own_files import install_writer
from runners.hooks.wiring import IN_A_RUN, LESSON, SETTINGS
from runners.job import Command
from runners.logfile import read_lines, size_of
from runners.shell import environment
from runners.trespass import marks_for
from runners.worktree import Folder

PROMPT, ANSWER = "prompt.md", "answer.txt"
LONGEST_LINE = 16 * 2**20
LONGEST_ANSWER = 2**20
LONGEST_ARGUMENT = 120_000  # Linux allows 128 KiB
WINDOW = 2**20
PATIENCE = 120  # seconds for which an agent may sit out an outage, before the lane's own back-off takes over
LINGERING = "it lingered after its result"
WAITING = "it waited for its provider"


def command_line(
    settings: AgentSettings, *, skip_permissions: bool, read_only: bool = False, writable: Sequence[str] = ()
) -> list[str]:
    """With its placeholders still in it. `writable` is what a run that is `read_only` may change all the same."""
    skip, access = skip_permissions or settings.permissions == "skip", _access(read_only, writable)
    command = settings.command or AGENTS[settings.use].command(settings, skip_permissions=skip, access=access)
    return [*command, *settings.args]


def shown_command(
    agent: AgentSettings,
    repo: Repo,
    workdir: Path,
    *,
    skip_permissions: bool,
    read_only: bool,
    writable: Sequence[str] = (),
) -> str:
    """The command line of a run in `workdir`, as a shell would spell it. Capitals stand for what each run makes."""
    words = command_line(agent, skip_permissions=skip_permissions, read_only=read_only, writable=writable)
    git_dir = git_dir_of(workdir) if (workdir / ".git").exists() else repo.common_dir / "worktrees" / workdir.name
    values = _places(repo, workdir, git_dir, "ID") | {SETTINGS: "HOOKS", "{prompt}": "PROMPT"}
    try:
        return shlex.join(fill(words, values))
    except UsageError as error:
        return f"{shlex.join(words)} (it cannot be started: {error})"


def _access(read_only: bool, writable: Sequence[str] | None) -> Access:
    return "work" if not read_only else "notes" if writable else "read"


def _places(repo: Repo, workdir: Path, git_dir: Path, run: str) -> dict[str, str]:
    places = {
        "{workspace}": workdir,
        "{prompt_file}": repo.run_dir(run) / PROMPT,
        "{output_file}": repo.run_dir(run) / ANSWER,
        "{git_dir}": git_dir,
        "{git_common_dir}": repo.common_dir,
    }
    return {name: str(path) for name, path in places.items()}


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
        return self.meter.report(status, self.stderr(), now)

    def stderr(self) -> str:
        return read_tail(self.folder / STDERR, 2**16)


def run_agent(
    duty: Duty,
    worktree: Folder,
    run: str,
    agent: AgentSettings,
    brief: Brief,
    *,
    role: str = IMPLEMENT,
    variables: Mapping[str, str] = {},
) -> tuple[Report, float]:
    """The report, and for how many seconds the agent ran. `variables` are added to its environment."""
    dialect, folder, read_only = AGENTS[agent.use], duty.repo.run_dir(run), role != IMPLEMENT
    skip = duty.orders.skip_permissions or agent.permissions == "skip"
    words = command_line(agent, skip_permissions=skip, read_only=read_only, writable=brief.writable or ())
    env = {**environment(duty, worktree, run), **variables, "LOOP_ROLE": role, "PWD": str(worktree.path)}
    access = _access(read_only, brief.writable)
    env = dialect.environment(env, skip_permissions=skip, access=access)
    env |= marks_for(duty, run)
    values = _places(duty.repo, worktree.path, worktree.git_dir, run)

    hooked = any(SETTINGS in word for word in words) or (dialect.hooked_by_environment and not agent.command)
    if hooked or dialect.hooked_by_environment:
        brief = brief._replace(wrap_up_at=brief.wrap_up_at or time.monotonic() + duty.lane.policy.wrap_up_after)
        settings_file = write_hook_settings(brief, folder / HOOKS)
        values[SETTINGS], env[IN_A_RUN] = dialect.hook_argument(settings_file), str(settings_file)
        if brief.own and access != "read" and any(word.endswith("dontAsk") for word in words):
            install_writer(folder / HOOKS)
    stdin = folder / PROMPT
    if any("{prompt}" in word for word in words):
        values["{prompt}"], stdin = _as_argument(folder / PROMPT), Path(os.devnull)
    try:
        name, *arguments = fill(words, values)
    except UsageError as error:
        return Report("launch_error", f"`{words[0]}` cannot be started: {error}"), 0
    program = find_program(name, duty.repo, worktree.path, env.get("PATH"))
    if program is None:
        return Report("launch_error", f"`{name}` was not found"), 0

    watch = _Watch(duty, run, agent, words, hooked=hooked)
    if skip and (agent.command or "permissions" not in PROGRAMS[agent.use]):
        watch.warn("skip", "--skip-permissions does nothing for this agent; give it its own option in `args`")
    command = Command([program, *arguments], worktree.path, env, folder / STDOUT, folder / STDERR, stdin)
    ending = duty.run(command, watch.overdue, agent_of=run)
    if ending.launch_error:
        return Report("launch_error", f"`{name}` cannot be started: {ending.launch_error}"), 0
    return watch.close(ending.status, ending.stopped_for), ending.seconds


def _as_argument(prompt_file: Path) -> str:
    """The prompt, or where to find one that is too long for an argument."""
    text = prompt_file.read_text(errors="replace").replace("\0", "")
    # Quoting it for a shell makes it longer.
    if len(shlex.quote(text).encode()) > LONGEST_ARGUMENT:
        return f"Your instructions are in the file {prompt_file}. Read all of it, then follow it."
    return f"\n{text}" if text.startswith("-") else text


class _Watch:
    def __init__(self, duty: Duty, run: str, agent: AgentSettings, argv: Sequence[str], *, hooked: bool) -> None:
        self.duty, self.run, self.policy, self.argv = duty, run, duty.lane.policy, argv
        self.metering = Metering(duty.repo, run, agent.use)
        self.ledger = Ledger(self.metering.folder / HOOKS)
        self._streams_hooks, self._awaits_hooks = AGENTS[agent.use].streams_hooks, hooked
        self._overtime = f"it ran past max_run ({exact_span(self.policy.max_run)})"
        self._warned: set[str] = set()
        self._finished_at: float | None = None
        self._outage: Report | None = None
        self._well_at = 0.0  # when it was last seen not to be waiting

    def overdue(self, seconds: float) -> str:
        self.metering.catch_up()
        self._look_for_trouble()
        late = seconds > self.policy.max_run
        if not self.metering.meter.finished:
            self._finished_at = None
            return WAITING if self._waited_enough(seconds, late=late) else self._overtime if late else ""
        self._finished_at = seconds if self._finished_at is None else self._finished_at
        return LINGERING if late or seconds - self._finished_at >= self.policy.result_grace else ""

    def close(self, status: int | None, stopped_for: str) -> Report:
        folder = self.metering.folder
        answer = read_tail(folder / ANSWER, LONGEST_ANSWER)
        if answer and not size_of(folder / STDOUT):  # all its output was sent there
            shutil.copyfile(folder / ANSWER, folder / STDOUT)
            answer = ""
        report = self.metering.report(status, self.duty.clock.now())
        if answer.strip():
            report = structs.replace(report, words=plain(answer))
        self._look_for_trouble(ended_well=report.outcome == "success")
        if not self._streams_hooks:
            report = self._with_ledger(report)
        if stopped_for == WAITING and (outage := self._outage):
            return structs.replace(report, outcome=outage.outcome, detail=outage.detail, resets_at=outage.resets_at)
        if stopped_for in ("", LINGERING):
            return report
        outcome = "timeout" if stopped_for == self._overtime else "cancelled"
        return structs.replace(report, outcome=outcome, detail=stopped_for)

    def _waited_enough(self, seconds: float, *, late: bool) -> bool:
        self._outage = self.metering.meter.outage(self.metering.stderr(), self.duty.clock.now())
        if self._outage is None:
            self._well_at = seconds
            return False
        return late or bool(self._outage.resets_at) or seconds - self._well_at > min(PATIENCE, self.policy.stall)

    def _look_for_trouble(self, *, ended_well: bool = False) -> None:
        """Hooks can be switched off without a word, by a flag or by a setting."""
        meter = self.metering.meter
        self.warn("broken hook", meter.broken_hook, noted=False)
        self.warn("substitution", meter.substitution(self.argv))
        if self._awaits_hooks and (meter.working or ended_well):
            self._awaits_hooks = False
            if not self.ledger.happened("start"):
                text = "the hooks never fired, so no command was guarded; the gates still apply at landing"
                self.warn("no hooks", text)

    def _with_ledger(self, report: Report) -> Report:
        """Tell what the hooks did, where the agent's own output does not."""
        for row in self.ledger.all("note"):
            self.duty.note(
                self.run, "lesson" if row["text"].startswith(LESSON) else "retry", row["text"].removeprefix(LESSON)
            )
        for row in self.ledger.all("broke"):
            self.warn("broken hook", f"a hook broke and let the action through: {one_line(row['cause'])}")
        stopped = (
            one_line(f"Bash {row['command']}", 200) + " (by the sandbox)" for row in self.ledger.all("sandboxed")
        )
        return structs.replace(report, denials=(*report.denials, *dict.fromkeys(stopped)))

    def warn(self, subject: str, text: str, *, noted: bool = True) -> None:
        """Once a run for each subject."""
        if text and subject not in self._warned:
            self._warned.add(subject)
            self.duty.add(Warned(self.run, text))
            if noted:
                self.duty.note(self.run, "bad", text)
