"""Runs set-up and checks in a worktree, in that worktree's own environment."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lanes import toolchain
from lanes.files import read_tail
from lanes.text import last_line, one_line, plain
from lanes.times import exact_span
from runners.agents.complaints import exit_text
from runners.duty import Duty
from runners.job import Command
from runners.worktree import Provision, Worktree

# Set inside an agent's own shell. An agent started from there would take itself for a nested session.
SESSION_VARIABLES = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_SESSION_ID")
OUTPUT_KEPT = 4000


@dataclass(frozen=True)
class Red:
    """A command that did not pass."""

    line: str
    how: str
    output: str
    log: Path

    @property
    def summary(self) -> str:
        last = last_line(self.output, 160).strip("= ")
        return f"`{one_line(self.line, 80)}` {self.how}" + (f": {last}" if last else "")

    @property
    def report(self) -> str:
        return f"`{self.line}` {self.how}. The end of its output:\n\n{self.output.strip() or '(nothing)'}"


def environment(duty: Duty, worktree: Worktree, run: str) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in SESSION_VARIABLES}
    return {
        **toolchain.workspace_environment(inherited, duty.repo.root, worktree.path),
        **duty.repo.git.identity,
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_EDITOR": "true",
        **duty.lane.policy.env,
        "LOOP_LANE": duty.name,
        "LOOP_RUN_ID": run,
        "LOOP_TASK_FILE": str(worktree.path / duty.spec.paths.task),
    }


class Shell:
    """Each command is noted in the activity of `run`, when there is one, and can be cancelled."""

    def __init__(self, duty: Duty, worktree: Worktree, run: str = "") -> None:
        self.duty, self.worktree, self.run = duty, worktree, run

    def set_up(self) -> Red | None:
        """Runs when the recipe or the lock files have changed, or what it made is gone."""
        lane, worktree = self.duty.lane, self.worktree
        known, digest = worktree.provision(), worktree.setup_digest((lane.setup, lane.policy.copy, lane.policy.env))
        products = {path for path in known.products if os.path.lexists(worktree.path / path)}
        if known.digest == digest and len(products) == len(known.products):
            worktree.bring(lane.policy.copy)
            return None
        before = worktree.untracked(lane.policy.copy)
        worktree.bring(lane.policy.copy)
        worktree.remember(Provision("", known.products))
        red = None
        try:
            red = self.all_of(lane.setup, "set-up")
        finally:
            products |= worktree.untracked(lane.policy.copy) - before
            worktree.remember(Provision("", tuple(sorted(products))))
        if red is None:
            worktree.remember(Provision(digest, tuple(sorted(products))))
        return red

    def all_of(self, lines: Sequence[str], purpose: str) -> Red | None:
        """The first line that fails."""
        return next(filter(None, (self.execute(["/bin/sh", "-c", line], line, purpose) for line in lines)), None)

    def execute(self, argv: Sequence[str], line: str, purpose: str) -> Red | None:
        duty, timeout = self.duty, self.duty.lane.policy.check_timeout
        duty.go_on()
        log = self._new_log(purpose)
        duty.announce("verifying", f"{purpose}: {one_line(line)}")
        duty.note(self.run, "check", one_line(line), call=log.name)
        command = Command(argv, self.worktree.path, environment(duty, self.worktree, self.run), log)
        late = f"timed out after {exact_span(timeout)}"
        ending = duty.run(command, lambda seconds: late if seconds > timeout else "")

        output = plain(read_tail(log, OUTPUT_KEPT).replace("\r\n", "\n").replace("\r", "\n"))
        passed = ending.status == 0 and not ending.stopped_for
        summary = ending.stopped_for or last_line(output).strip("= ")
        duty.note(self.run, "result", summary, call=log.name, failed=not passed)
        duty.go_on()
        if passed:
            return None
        return Red(
            line, ending.stopped_for or f"failed ({ending.launch_error or exit_text(ending.status)})", output, log
        )

    def _new_log(self, purpose: str) -> Path:
        name = purpose.replace(" ", "-")
        if not self.run:
            log = self.duty.repo.lane_file(self.duty.name, f"{name}.log")
            log.unlink(missing_ok=True)
            return log
        folder = self.duty.repo.run_dir(self.run)
        return folder / f"{len(list(folder.glob('*.log'))) + 1:02}-{name}.log"
