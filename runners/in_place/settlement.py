"""Books what becomes of the work that a lane has done in the operator's checkout."""

from collections.abc import Collection

from msgspec import structs

from lanes.errors import LoopError
from lanes.facts import Counted, Entered, Held, Settled
from lanes.files import FileCache, read_bytes
from lanes.model import Halt
from lanes.settings import SETTINGS_FILES
from lanes.text import counted, listed
from runners.base_branch import Obstructed
from runners.claims import take_back_claim
from runners.duty import Duty
from runners.failures import fingerprint
from runners.in_place.checkout import Checkout
from runners.in_place.queue import InPlaceQueue
from runners.in_place.revert import revert
from runners.settlement import Settlement


class InPlaceSettlement(Settlement):
    workspace: Checkout

    def __init__(self, duty: Duty) -> None:
        queue = InPlaceQueue(duty)
        super().__init__(queue, Checkout(duty.record, duty.spec, queue.base.name))
        self._settings: list[bytes | None] | None = None

    def prepare(self) -> str:
        duty, tip = self.duty, self.base.tip()
        if duty.repo.current_branch() != self.base.name:
            cure = "check it out, or name this branch with `base:` in .ai/loop.yaml"
            raise LoopError(f"the lane works in your checkout, which is not on {self.base.name}; {cure}")
        try:
            self.base.require_clear(tip, tip)
        except Obstructed as obstruction:
            raise LoopError(f"the lane works in your checkout, so it needs {obstruction} first") from None
        self.sync()
        loose = self.queue.loose()
        return f"These were left uncommitted. Commit or remove those that are the lane's: {listed(loose, 20)}" * bool(
            loose
        )

    def enter(self, run: str) -> str:
        head, snapshot = self.workspace.head(), self.workspace.snapshot()
        if snapshot != head:
            self.duty.note(
                run, "note", f"the uncommitted files in your checkout are saved as {self.workspace.pin(snapshot)}"
            )
        self._settings = self._read_settings()
        self.duty.add(Entered(run, snapshot, head))
        return snapshot

    def leave(self) -> None:
        duty = self.duty
        self.sync()
        self._write_count()
        if self._settings not in (None, self._read_settings()):
            # They are read from here, so an agent could have loosened its own checks.
            duty.add(Held("settings", "the settings changed during a run in your checkout; resume if that was you"))

    def take_question(self) -> bool:
        duty = self.duty
        return duty.layout.read(duty.repo.root, duty.spec.paths, FileCache()).block is not None

    def commits_of_run(self, before: str) -> tuple[str, ...]:
        entered = self.duty.history().entered
        return tuple(self.workspace.commits_of(entered, self.base.tip())) if entered else ()

    def intrusion(self, run: str, inherited: Collection[str] = ()) -> Halt | None:
        duty, history = self.duty, self.duty.history()
        entered, work = history.entered, history.workspace
        if entered is None or entered.run != run or work is None:
            return None
        if (branch := duty.repo.current_branch()) != self.base.name:
            return Halt(
                f"The checkout was left on {branch or 'no branch'}, where nothing is checked. What now?",
                f"Merge what is wanted, check out {self.base.name}, and resume.",
                f"During run {run} the checkout left {self.base.name}.",
            )
        tip = self.base.tip()
        if lost := [commit[:8] for commit in self.git.commits(tip, entered.head) if commit not in inherited]:
            saved = self.workspace.pin(entered.snapshot)
            return Halt(
                f"{self.base.name} lost {counted(len(lost), 'commit')} during a run: {listed(lost)}. Keep it so?",
                f"All that was there is saved as {saved}. Restore what you need, and resume.",
                f"During run {run} the history of {self.base.name} was rewritten.",
            )
        return None

    def commit_leftovers(self, run: str) -> Settled | None:
        """Nothing is committed on the agent's behalf. Uncommitted files alone are no work that could pass."""
        loose, tip = self.queue.loose(), self.base.tip()
        if not loose or self.queue.commits(self.queue.start(), tip):
            return None
        take_back_claim(self.workspace, tip)
        reason = f"it committed nothing, and left {listed(loose)} uncommitted"
        failure = "Your work is not committed, so it could not be checked. If a git hook refused it, mend the cause."
        return Settled(run, "failed_checks", reason, failure=failure, fingerprint=fingerprint(*loose))

    def kept(self, run: str, reason: str) -> Settled:
        self.sync()
        commits = self.queue.commits(self.queue.start(), self.base.tip())
        if not (commits or self.queue.loose()):
            return Settled(run, "unchanged", reason)
        self.workspace.save()
        return Settled(run, None, f"{reason}; its work is in your checkout, unchecked", commits)

    def disown_leftovers(self) -> None:
        if work := self.duty.history().workspace:
            self.duty.add(structs.replace(work, files=0, loose=()))

    def discard(self, above: str | None, why: str) -> str:
        work = self.duty.history().workspace
        assert work
        kept = tuple(commit for commit in work.pending if above and self.git.contains(above, commit))
        saved = self.workspace.save()
        remarks = [f"saved as {saved}"]
        if commits := work.pending[len(kept) :]:
            remarks.append(f"reverted by {revert(self.queue, commits, why)[:8]}")
        if work.loose:
            remarks.append(f"{listed(work.loose)} is left in your checkout, uncommitted")
        take_back_claim(self.workspace, self.base.tip())
        self.duty.add(self.workspace.synced(self.base.tip(), kept, (), work.found))
        return "; ".join(remarks)

    def sync(self) -> list[str]:
        duty, tip = self.duty, self.base.tip()
        history = duty.history()
        if (synced := self.workspace.look_over(history, tip)) != history.workspace:
            duty.add(synced)
        for run, candidate in history.candidates.items():
            if not self.git.contains(tip, candidate.commit):
                duty.add(Settled(run, "rejected", f"its commits were taken off {self.base.name}"))
        return []

    def _write_count(self) -> None:
        """Whatever the agent wrote there."""
        duty, task = self.duty, self.duty.spec.paths.task
        counted, data = duty.history().counted, read_bytes(duty.repo.root, task)
        if counted and data and duty.lane.files.task and duty.lane.files.task.count:
            with self.workspace.desk("Count the run") as desk:
                desk.put(task, duty.layout.with_count(data, counted.count))
            duty.add(Counted(counted.count, counted.count))

    def _read_settings(self) -> list[bytes | None]:
        return [read_bytes(self.duty.repo.root, name) for name in SETTINGS_FILES]
