"""Calls the layout to write a run, or a stop, back into the lane's own files."""

from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
from msgspec import structs

from lanes.commits import BOOKKEEPING
from lanes.facts import Held, Settled
from lanes.files import read_bytes, write_bytes
from lanes.git import Git
from lanes.layouts.desk import Desk, Recap, Turn
from lanes.model import Commit, LanePaths, Persona, Task
from lanes.run import Run
from runners.activity import STDOUT
from runners.agents.base import Report
from runners.checkpoints import count_began, shipped
from runners.duty import Duty
from runners.settlement import Settlement

_FOUND, _EARLIER, _REPLACED = "found.json", "earlier", "replaced"  # in a run's folder


class _Found(msgspec.Struct):
    """The task, persona and mail at the start of an in-place run, saved to disk for crash recovery."""

    task: Task
    persona: Persona | None
    mail: str


class Chronicle:
    """Reports the stages of one run to the layout, which writes them into the lane's files."""

    def __init__(self, settlement: Settlement, turn: Turn) -> None:
        self.duty, self.workspace, self.turn = settlement.duty, settlement.workspace, turn

    @classmethod
    def of_lost(cls, settlement: Settlement, run: Run) -> "Chronicle | None":
        """Rebuild the writer of a lost run from its saved start state, or return None if it has none.

        The state is saved only for an in-place run, once that has started.
        """
        duty, folder = settlement.duty, settlement.duty.repo.run_dir(run.id)
        try:
            found = msgspec.json.decode((folder / _FOUND).read_bytes(), type=_Found)
        except (OSError, msgspec.DecodeError):
            return None
        turn = Turn(
            run=run.id,
            lane=duty.spec.lane,
            number=run.number,
            policy=duty.lane.policy,
            task=found.task,
            started=run.started,
            now=duty.clock.now(),
            log=folder / STDOUT,
            persona=found.persona,
            mail=found.mail,
            earlier=earlier_files(duty, run.id),
        )
        return cls(settlement, turn)

    def start(self) -> None:
        """Write the start of the run. For an in-place run, also save the task and notes as they are now."""
        self._write(self.duty.layout.at_start, "Note the start of run")
        self.look_again()
        turn, folder = self.turn, self.duty.repo.run_dir(self.turn.run)
        if turn.policy.in_place:  # these copies are the only way to restore the files after a crash or a reject
            for name, data in turn.earlier.items():
                write_bytes(folder / _EARLIER / name, data)
            write_bytes(folder / _FOUND, msgspec.json.encode(_Found(turn.task, turn.persona, turn.mail)))

    def look_again(self) -> None:
        """Remember the task and notes before an agent starts, so that the layout can later tell what it changed."""
        self.turn = structs.replace(self.turn, earlier=guarded_files(self.workspace.path, self.duty.spec.paths))

    def end(self, report: Report, files: Sequence[str], commits: Sequence[str]) -> None:
        """Write how the agent ended and what it changed. In place, keep a copy of any edit that this reverts."""
        described = describe(self.duty.repo.git, commits)
        self.turn = structs.replace(
            self.turn, outcome=report.outcome, words=report.words, files=tuple(files), commits=described
        )
        duty, left = self.duty, guarded_files(self.workspace.path, self.duty.spec.paths)
        self._write(duty.layout.at_end, "Note the end of run")
        for name, data in left.items() if self.turn.policy.in_place else ():
            # The edit that the layout reverted may have been the operator's.
            if data != self.turn.earlier.get(name) and not (read_bytes(self.workspace.path, name) or b"").startswith(
                data
            ):
                write_bytes(copy := duty.repo.run_dir(self.turn.run) / _REPLACED / name, data)
                duty.note(self.turn.run, "retry", f"an edit to {name} was put back; it is saved as {copy}")

    def end_of_verify_run(self) -> None:
        """Write the end of the verify run."""
        self.turn = structs.replace(self.turn, verifying=True)
        self._write(self.duty.layout.at_end, "Note the verify run of run")
        self.turn = structs.replace(self.turn, verifying=False)

    def verdict(self, settled: Settled) -> None:
        """Write the run's verdict and the results of its checks."""
        examined = self.duty.history().examined
        checks = examined.checks if examined and examined.run == settled.run else ()
        self.turn = structs.replace(self.turn, verdict=settled.verdict, reason=settled.reason, checks=checks)
        if settled.verdict == "accepted":  # use the ids that the commits have on the base
            self.turn = structs.replace(self.turn, commits=describe(self.duty.repo.git, settled.commits))
        self._write(self.duty.layout.at_verdict, "Note the verdict on run")

    def _write(self, write: Callable[[Desk, Turn], None], message: str) -> None:
        with self.workspace.desk(f"{message} {self.turn.number}") as desk:
            write(desk, structs.replace(self.turn, now=self.duty.clock.now()))


def earlier_files(duty: Duty, run: str) -> dict[str, bytes]:
    """Return the task and notes as they were at the start of an in-place run, by path."""
    return guarded_files(duty.repo.run_dir(run) / _EARLIER, duty.spec.paths) if run else {}


def tidy(settlement: Settlement) -> None:
    """Have the layout remove the markers that it keeps in the lane's files during a run."""
    with settlement.workspace.desk("Clear the marks of a run") as desk:
        settlement.duty.layout.tidy(desk)


def write_recap(settlement: Settlement, reason: str, held: Held | None) -> None:
    """Have the layout write a handoff or checkpoint summary of the recent runs, and land it if possible."""
    duty, now = settlement.duty, settlement.duty.clock.now()
    lane = duty.look()
    runs = [run for run in duty.record.runs_since(duty.name, count_began(lane.history, now)) if not run.parent]
    recap = Recap(
        now=now,
        reason=reason,
        policy=lane.policy,
        task=lane.files.task,
        commits=describe(duty.repo.git, shipped(runs)),
        runs=len(runs),
        question=lane.block.question if lane.block else "",
    )
    if not settlement.workspace.path.is_dir():
        return
    with settlement.workspace.desk("Hand off") as desk:
        (duty.layout.at_checkpoint if held and held.cause == "checkpoint" else duty.layout.at_handoff)(desk, recap)
    if desk.touched or lane.history.has_unlanded_work:
        settlement.sync()
        _land_books(settlement)


def _land_books(settlement: Settlement) -> None:
    """Land the unlanded commits if they are all the engine's own bookkeeping.

    They were written after the last verdict, so there is no later work that they could land with.
    """
    duty, history = settlement.duty, settlement.duty.history()
    work = history.workspace
    if not work or work.in_place or work.files or not work.commits or history.candidates or not duty.lane.checks:
        return
    head = settlement.workspace.head()
    if duty.interruption() or (history.hold and history.hold.state == "cancelled"):
        return
    if not describe(duty.repo.git, duty.repo.git.commits(work.onto, head)):
        settled = settlement.submit("", head, waived=True)
        if settled.verdict == "accepted":
            settlement.book(settled)
            settlement.sync()


def guarded_files(root: Path, paths: LanePaths) -> dict[str, bytes]:
    """Return the contents of the task file and the files that a verify run may write, for those that exist."""
    found = {name: read_bytes(root, name) for name in (paths.task, *paths.reviewer_writes)}
    return {name: data for name, data in found.items() if data is not None}


def describe(git: Git, commits: Sequence[str]) -> tuple[Commit, ...]:
    """Return the id, time and subject of each commit, leaving out the engine's bookkeeping commits."""
    if not commits:
        return ()
    log = (
        "log",
        "--no-walk=unsorted",
        "--ignore-missing",
        "--stdin",
        "--format=%H %ct %s",
        "--invert-grep",
        f"--grep=^{BOOKKEEPING}$",
    )
    rows = (row.split(" ", 2) for row in git(*log, stdin="\n".join([*commits, ""]).encode()).split("\n") if row)
    return tuple(Commit(sha, float(at), subject) for sha, at, subject in rows)
