"""Settles the work that a worker has done in the operator's checkout."""

from collections.abc import Collection

from msgspec import structs

from lanes.errors import LoopError
from lanes.facts import Counted, Entered, Held, Settled, Warned
from lanes.files import FileCache, read_bytes
from lanes.globs import matches
from lanes.model import Halt
from lanes.settings import SETTINGS_FILES
from lanes.text import counted, listed
from runners.base_branch import Obstructed
from runners.chronicle import earlier_files
from runners.claims import take_back_claim
from runners.duty import Duty
from runners.evidence import Conduct
from runners.failures import fingerprint
from runners.in_place.checkout import Checkout
from runners.in_place.queue import InPlaceQueue
from runners.revert import revert
from runners.settlement import Settlement


class InPlaceSettlement(Settlement):
    """Settlement in the operator's checkout, where the worker's commits and files are mixed with the operator's."""

    workspace: Checkout

    def __init__(self, duty: Duty) -> None:
        queue = InPlaceQueue(duty)
        super().__init__(queue, Checkout(duty.record, duty.spec, queue.base.name))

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
        work = duty.history().workspace
        advice = "Commit or remove what the lane made. The operator may have edited some, so leave all others alone."
        return (
            f"These changed during an earlier run, and are not committed: {listed(work.loose, 20)}. {advice}"
            if work and work.loose
            else ""
        )

    def enter(self, run: str) -> str:
        duty, work = self.duty, self.duty.history().workspace
        head, snapshot = self.workspace.head(), self.workspace.snapshot()
        entered = Entered(run, snapshot, head, self._settings_digest(), work.loose if work else ())
        saved = self.workspace.pin(snapshot) if snapshot != head else ""
        if self.workspace.operators_files(entered):
            duty.note(run, "note", f"your uncommitted files are saved as {saved}")
        duty.add(entered)
        return snapshot

    def leave(self) -> None:
        duty, entered = self.duty, self.duty.history().entered
        self.sync()
        self._write_count()
        if entered is None:
            return
        if entered.settings != self._settings_digest():
            # Settings are read from the checkout, so the agent could have weakened its own checks.
            duty.add(Held("settings", "the settings changed during a run in your checkout; resume if that was you"))
        if warning := self._warning(entered):
            duty.add(Warned(entered.run, warning))
            duty.note(entered.run, "bad", warning)

    def _warning(self, entered: Entered) -> str:
        """Return a warning if the operator's edits vanished or a file that directs the lane changed, else "".

        The operator may have done either, so neither stops the worker.
        """
        work, paths = self.duty.history().workspace, self.duty.spec.paths
        assert work
        if operators := self.workspace.operators_files(entered):
            still_there = {*self.workspace.uncommitted(), *self.git.changed_paths(entered.head, self.base.tip())}
            if gone := sorted(operators - still_there):
                saved = self.workspace.pin(entered.snapshot)
                return f"your uncommitted edits to {listed(gone)} went during a run; they are saved as {saved}"
        if orders := [path for path in self.queue.loose() if matches(path, paths.blueprints) and path != paths.stop]:
            return f"{listed(orders)} changed during a run, and directs the next; if that was not you, undo it"
        return ""

    def take_question(self) -> bool:
        duty = self.duty
        return duty.layout.read(duty.repo.root, duty.spec.paths, FileCache()).block is not None

    def commits_of_run(self, before: str) -> tuple[str, ...]:
        return self.queue.commits(before, self.base.tip())

    def intrusion(self, run: str, inherited: Collection[str] = ()) -> Halt | None:
        """Return a block request if the checkout left the base branch, or the base lost commits, during the run."""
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
        """Fail a run that left files uncommitted when the worker has no commits to check.

        In place, the engine commits nothing on the agent's behalf.
        """
        loose, tip = self.queue.loose(), self.base.tip()
        if not loose or self.queue.commits(self.queue.start(), tip):
            return None
        take_back_claim(self.workspace, tip)
        reason = f"it committed nothing, and left {listed(loose)} uncommitted"
        failure = "Your work is not committed, so it could not be checked. If a git hook refused it, mend the cause."
        return Settled(run, "failed_checks", reason, failure=failure, fingerprint=fingerprint(*loose))

    def kept(self, run: str, reason: str) -> Settled:
        self.sync()
        take_back_claim(self.workspace, self.base.tip())  # the claim has not been checked
        commits = self.queue.commits(self.queue.start(), self.base.tip())
        if not self.duty.history().has_unlanded_work:
            return Settled(run, "unchanged", reason)
        self.workspace.save()
        return Settled(run, None, f"{reason}; its work is in your checkout, unchecked", commits)

    def book(self, settled: Settled, conduct: Conduct | None = None) -> None:
        work = self.duty.history().workspace
        # A failing commit keeps its item ticked, as the next run must fix it. Uncommitted work may simply vanish.
        if settled.verdict == "rejected" or (settled.verdict in (None, "failed_checks") and self.queue.loose()):
            self._reopen_items(settled.run)
        if settled.verdict == "accepted" and work and work.borrowed:
            settled = structs.replace(
                settled, reason=f"{settled.reason}, with your uncommitted {listed(list(work.borrowed))}"
            )
        super().book(settled, conduct)

    def _reopen_items(self, run: str) -> None:
        """Untick the items that were ticked since `run` began, so that later runs do not skip them."""
        task = self.duty.spec.paths.task
        if earlier := earlier_files(self.duty, run).get(task):
            with self.workspace.desk("Reopen the items of work that is not accepted") as desk:
                desk.put(task, self.duty.layout.without_ticks(read_bytes(desk.root, task) or earlier, earlier))

    def disown_leftovers(self) -> None:
        if work := self.duty.history().workspace:
            self.duty.add(structs.replace(work, files=0, loose=()))

    def discard(self, above: str | None, why: str) -> str:
        work = self.duty.history().workspace
        assert work
        kept = tuple(commit for commit in work.pending if above and self.git.contains(above, commit))
        saved = self.workspace.save()
        remarks = [f"saved as {saved}"]
        rejected = work.pending[len(kept) :]
        if commits := [commit for commit in rejected if commit not in work.unproven]:
            remarks.append(f"reverted by {revert(self.queue, commits, work.borrowed, why)[:8]}")
        if unproven := [commit[:8] for commit in rejected if commit in work.unproven]:
            remarks.append(f"not reverted, as you may have made it: {listed(unproven, 10)}")
        if work.loose:
            remarks.append(f"{listed(work.loose)} is left in your checkout, uncommitted")
        if above is None:
            self._reopen_items(work.first_run)
        take_back_claim(self.workspace, self.base.tip())
        self.duty.add(self.workspace.narrowed(work, self.base.tip(), kept, ()))
        return "; ".join(remarks)

    def sync(self) -> list[str]:
        duty, tip = self.duty, self.base.tip()
        history = duty.history()
        if (synced := self.workspace.look_over(history, tip)) != history.workspace or history.unsynced:
            duty.add(synced)
        for run, candidate in history.candidates.items():
            if not self.git.contains(tip, candidate.commit):
                duty.add(Settled(run, "rejected", f"its commits were taken off {self.base.name}"))
        return []

    def _write_count(self) -> None:
        """Write the recorded run count into the task file, replacing whatever the agent wrote there."""
        duty, task = self.duty, self.duty.spec.paths.task
        counted, data = duty.history().counted, read_bytes(duty.repo.root, task)
        if counted and data and duty.lane.files.task and duty.lane.files.task.count:
            with self.workspace.desk("Count the run") as desk:
                desk.put(task, duty.layout.with_count(data, counted.count))
            duty.add(Counted(counted.count, counted.count))

    def _settings_digest(self) -> str:
        return fingerprint(repr([read_bytes(self.duty.repo.root, name) for name in SETTINGS_FILES]))
