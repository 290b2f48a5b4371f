"""The base class for settling a worker's work: submitting it, and recording its verdict."""

from abc import ABC, abstractmethod
from collections.abc import Collection

from lanes.events import Kind
from lanes.facts import REPOSITORY, Checked, Counted, Landing, Pushed, Settled
from lanes.model import Halt
from runners.evidence import Conduct
from runners.learning import book_tallies
from runners.merge_queue import MergeQueue
from runners.review import Review
from runners.rewards import book_reward
from runners.slow_git import push
from runners.submission import Submission
from runners.workplace import Workplace


class Settlement(ABC):
    """Manages a worker's work before and after each run. There is a subclass for each kind of workspace."""

    def __init__(self, queue: MergeQueue, workspace: Workplace) -> None:
        self.queue, self.workspace = queue, workspace
        self.duty, self.git, self.base = queue.duty, queue.git, queue.base

    @abstractmethod
    def prepare(self) -> str:
        """Make the workspace ready for a run. Return what the agent must fix first, or "" if there is nothing."""

    @abstractmethod
    def enter(self, run: str) -> str:
        """Return a commit of the workspace's contents, just before the agent starts."""

    @abstractmethod
    def leave(self) -> None:
        """Inspect the workspace after the agent has ended, and repair it if necessary."""

    @abstractmethod
    def take_question(self) -> bool:
        """Return whether the agent has asked a question, and make sure that it blocks the lane."""

    @abstractmethod
    def commits_of_run(self, before: str) -> tuple[str, ...]:
        """Return the commits that the run made, oldest first. `before` is the head on which it began."""

    @abstractmethod
    def intrusion(self, run: str, inherited: Collection[str] = ()) -> Halt | None:
        """Return a block request if the run changed the base in a way that is not allowed.

        `inherited` are the unlanded commits that existed before the run.
        """

    @abstractmethod
    def commit_leftovers(self, run: str) -> Settled | None:
        """Deal with the files that the agent left uncommitted. Return a verdict if the work cannot be submitted."""

    @abstractmethod
    def kept(self, run: str, reason: str) -> Settled:
        """Return the verdict on a run that was cut short. Its work is saved and stays in the workspace, unchecked."""

    @abstractmethod
    def discard(self, above: str | None, why: str) -> str:
        """Save and undo the unlanded work, or only the part after the commit `above`. Describe what became of it."""

    @abstractmethod
    def sync(self) -> list[str]:
        """Bring the workspace and its recorded state up to date with the base. Return the paths that conflict."""

    def disown_leftovers(self) -> None:
        """Stop counting the uncommitted files as the worker's, because the operator has accepted them as they are."""
        return

    def submit(
        self,
        run: str,
        source: str,
        *,
        waived: bool = False,
        checked: Checked | None = None,
        review: Review | None = None,
    ) -> Settled:
        """Verify the work up to `source`, land it if possible, and return the verdict.

        Work that needs the operator's approval becomes a candidate instead, unless `waived` is set.
        """
        return Submission(self.queue, self.workspace, run, source, waived=waived, review=review).settle(checked)

    def book(self, settled: Settled, conduct: Conduct | None = None) -> None:
        """Record a verdict and its reward. An accepted verdict also settles the earlier candidates in that work."""
        duty, accepted = self.duty, settled.verdict == "accepted"
        with duty.record.transaction():
            history = duty.history()
            earlier = list(history.candidates) if accepted else []
            if settled.run in earlier:
                del earlier[earlier.index(settled.run) :]
            landed = history.landing.checked if accepted and history.landing else None
            if accepted and history.landing:
                self._recognise_landed_count(history.landing)
                book_tallies(duty, [*earlier, settled.run], written=history.landing.checked.tallies)
            duty.add(settled)
            for run in earlier:
                duty.add(Settled(run, "accepted", "landed with later work", settled.commits, settled.failure))
        kind: Kind = "good" if accepted else "bad" if settled.failure else "note"
        duty.note(settled.run, kind, settled.reason)
        book_reward(self.queue, settled, landed, earlier, conduct or Conduct())
        duty.ring_others()  # an item may be ready now, and the checkout free
        if settled.verdict in ("accepted", "undone") and duty.pushes and not duty.tenure.remote:
            self._push()

    def _push(self) -> None:
        """Push the base unless it contains in-place work that is not accepted, and record the result."""
        duty = self.duty
        if duty.lane.policy.in_place:
            self.sync()
        for lane, history in duty.record.histories().items():
            unaccepted = history.workspace is not None and history.workspace.pending
            if unaccepted or (history.entered and lane != duty.name):
                error = f"{self.base.name} is not pushed while it holds work of lane {lane} that is not accepted"
                break
        else:
            error = push(duty, self.base.name)
        duty.record.add(REPOSITORY, Pushed(error))

    def _recognise_landed_count(self, landing: Landing) -> None:
        """Record the run count that a landing wrote into the task file.

        It may be out of date by now, and must not be mistaken for an edit by the operator.
        """
        duty, counted = self.duty, self.duty.history().counted
        if counted is None or duty.lane.policy.in_place:
            return
        commits = (landing.checked.old, landing.checked.new)
        before, after = (duty.layout.count_in(self.git.file(each, duty.spec.paths.task) or b"") for each in commits)
        if after and after != before:
            duty.add(Counted(counted.count, seen=after))
