"""Runs set-up commands and checks in a worktree, in that worktree's own environment."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct, structs

from lanes import toolchain
from lanes.errors import FileError
from lanes.facts import CheckResult
from lanes.files import read_tail, with_lf
from lanes.text import last_line, one_line, plain
from lanes.times import exact_span
from lanes.toolchain import Toolchain
from runners.agents.complaints import exit_text
from runners.duty import Duty
from runners.failures import fingerprint, gist, symptoms
from runners.job import Command
from runners.worktree import Folder, Worktree

# Prefixes of variables that an agent sets in its shell. An agent that inherited them would act as part of that session.
SESSION_VARIABLES = (
    *("CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT"),
    *("CLAUDE_CODE_SESSION_", "CLAUDE_CODE_CHILD_", "CLAUDE_CODE_MESSAGING_"),
)
OUTPUT_READ, OUTPUT_KEPT = 200_000, 4000


class Red(Struct, frozen=True):
    """A set-up command or check that failed."""

    line: str
    how: str
    output: str
    log: Path
    symptoms: frozenset[str]

    @property
    def summary(self) -> str:
        """Return one line with the command, how it failed and the most relevant line of its output."""
        last = gist(self.output)
        return f"`{one_line(self.line, 80)}` {self.how}" + (f": {last}" if last else "")

    @property
    def report(self) -> str:
        """Return the command, how it failed and the end of its output, for a prompt."""
        return f"`{self.line}` {self.how}. The end of its output:\n\n{self.output.strip() or '(nothing)'}"

    @property
    def fingerprint(self) -> str:
        """Return a digest that is the same for the same failure."""
        return fingerprint(self.line, self.how, *self.symptoms)


def environment(duty: Duty, worktree: Folder, run: str) -> dict[str, str]:
    """Return the environment variables for an agent or a check that runs in `worktree`."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(SESSION_VARIABLES)}
    if worktree.path != duty.repo.root:
        inherited = toolchain.workspace_environment(inherited, duty.repo.root, worktree.path)
    return {
        **inherited,
        **duty.orders.variables,
        "PWD": str(worktree.path),
        **duty.repo.git.identity,
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_EDITOR": "true",
        **duty.lane.policy.env,
        "LOOP_LANE": duty.spec.lane,
        **({"LOOP_ITEM": duty.history().item} if duty.spec.shares_checklist else {}),
        "LOOP_RUN_ID": run,
        "LOOP_TASK_FILE": str(worktree.path / duty.spec.paths.task),
    }


class Shell:
    """Runs cancellable commands in a worktree and collects their results. With a `run`, logs each in its activity."""

    def __init__(self, duty: Duty, worktree: Worktree, run: str = "") -> None:
        self.duty, self.worktree, self.run = duty, worktree, run
        self.results: list[CheckResult] = []

    def set_up(self) -> Red | None:
        """Run the set-up commands if needed, and return the first failure.

        They are needed when the set-up settings or the lock files have changed, or a file that they made is gone.
        """
        lane, worktree = self.duty.lane, self.worktree
        detected = self.detected()
        lines = detected.setup if lane.policy.setup is None else lane.policy.setup
        known, digest = worktree.provision(), worktree.setup_digest((lines, lane.policy.copy, lane.policy.env))
        products = {path for path in known.products if os.path.lexists(worktree.path / path)}
        if known.digest == digest and len(products) == len(known.products):
            worktree.bring(lane.policy.copy)
            return None
        before, keep = worktree.untracked(lane.policy.copy), (*lane.policy.copy, *detected.caches)
        self.duty.repo.exclude(detected.scratch)
        worktree.bring(lane.policy.copy)
        worktree.remember("", products, keep)
        passed = False
        try:
            red = next(filter(None, (self.once(line, "set-up") for line in lines)), None)
            passed = red is None
        finally:
            worktree.remember(
                digest if passed else "", products | (worktree.untracked(lane.policy.copy) - before), keep
            )
        return red

    def detected(self) -> Toolchain:
        """Detect the toolchain from the worktree's own files, because the work may have added a dependency."""
        try:
            return toolchain.detect(self.worktree.path)
        except FileError:
            return self.duty.site.toolchain  # its set-up or checks will report what is wrong with the file

    def check(self, lines: Sequence[str], purpose: str) -> Red | None:
        """Run the commands in order, and return the failure of the first that fails twice.

        A command that passes on the second try is marked flaky.
        """
        for line in lines:
            if first := self.once(line, purpose):
                self.results.pop()
                if red := self.once(line, purpose):
                    return red
                flaky = {"state": "flaky", "summary": "passed the second time"}
                self.results.append(structs.replace(self.results.pop(), output=first.output, **flaky))
                self.duty.note(self.run, "retry", f"flaky: `{one_line(line, 80)}` passed only the second time")
        return None

    def once(self, line: str, purpose: str, argv: Sequence[str] = ()) -> Red | None:
        """Run a shell line once, and return its failure, or None if it passed.

        If `argv` is given, it is run instead, and `line` is only its label.
        """
        duty, timeout = self.duty, self.duty.lane.policy.check_timeout
        duty.go_on()
        log = self._new_log(purpose)
        duty.announce("verifying", f"{purpose}: {one_line(line)}")
        duty.note(self.run, "check", one_line(line) + ("" if purpose == "check" else f"  ({purpose})"), call=log.name)
        env = environment(duty, self.worktree, self.run)
        late = f"timed out after {exact_span(timeout)}"
        command = Command(argv or ["/bin/sh", "-c", line], self.worktree.path, env, log)
        ending = duty.run(command, lambda seconds: late if seconds > timeout else "")

        output = plain(with_lf(read_tail(log, OUTPUT_READ)))
        passed = ending.status == 0 and not ending.stopped_for
        how = ending.stopped_for or f"failed ({ending.launch_error or exit_text(ending.status)})"
        summary = ending.stopped_for or (last_line(output).strip("= ") if passed else gist(output) or how)
        duty.note(self.run, "result", summary, call=log.name, failed=not passed)
        duty.go_on()
        kept = "" if passed else output[-OUTPUT_KEPT:]
        self.results.append(CheckResult(line, purpose, "passed" if passed else "failed", summary, ending.seconds, kept))
        return None if passed else Red(line, how, kept, log, symptoms(output, str(self.worktree.path)))

    def _new_log(self, purpose: str) -> Path:
        name = purpose.replace(" ", "-")
        if not self.run:
            log = self.duty.repo.lane_file(self.duty.name, f"{name}.log")
            log.unlink(missing_ok=True)
            return log
        folder = self.duty.repo.run_dir(self.run)
        return folder / f"{len(list(folder.glob('*.log'))) + 1:02}-{name}.log"
