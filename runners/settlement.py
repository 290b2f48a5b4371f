"""Books what becomes of a lane's work. How that work is kept depends on where the lane works."""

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
    def __init__(self, queue: MergeQueue, workspace: Workplace) -> None:
        self.queue, self.workspace = queue, workspace
        self.duty, self.git, self.base = queue.duty, queue.git, queue.base

    @abstractmethod
    def prepare(self) -> str:
        """Make the workspace ready for a run. Returns what the agent must mend before all else."""

    @abstractmethod
    def enter(self, run: str) -> str:
        """The agent is about to start. Returns a snapshot of the workspace."""

    @abstractmethod
    def leave(self) -> None:
        """The agent has ended."""

    @abstractmethod
    def take_question(self) -> bool:
        """Returns whether the agent has asked one, which then blocks the lane."""

    @abstractmethod
    def commits_of_run(self, before: str) -> tuple[str, ...]:
        """`before` is the head on which the run began."""

    @abstractmethod
    def intrusion(self, run: str, inherited: Collection[str] = ()) -> Halt | None:
        """What the run did to the base that it must not. `inherited` are the unlanded commits that it found."""

    @abstractmethod
    def commit_leftovers(self, run: str) -> Settled | None:
        """See to what the agent left uncommitted. A Settled is the verdict on work that goes no further."""

    @abstractmethod
    def kept(self, run: str, reason: str) -> Settled:
        """The verdict on a run that was cut short: its work stays where it is, unjudged."""

    @abstractmethod
    def discard(self, above: str | None, why: str) -> str:
        """Save and undo the unlanded work, or that above a commit. Returns what became of it."""

    @abstractmethod
    def sync(self) -> list[str]:
        """Bring what is known of the workspace up to date with the base. Returns the paths that conflict."""

    def disown_leftovers(self) -> None:
        """The operator has looked, and takes the uncommitted files as they are."""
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
        """Verify the work up to `source`, and land it unless it needs the operator's word and is not `waived`."""
        return Submission(self.queue, self.workspace, run, source, waived=waived, review=review).settle(checked)

    def book(self, settled: Settled, conduct: Conduct | None = None) -> None:
        """Record a verdict and its reward. It also settles the earlier candidates that the same work includes."""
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
        """The run count that we landed may be behind by now, and must not pass for the operator's edit."""
        duty, counted = self.duty, self.duty.history().counted
        if counted is None or duty.lane.policy.in_place:
            return
        commits = (landing.checked.old, landing.checked.new)
        before, after = (duty.layout.count_in(self.git.file(each, duty.spec.paths.task) or b"") for each in commits)
        if after and after != before:
            duty.add(Counted(counted.count, seen=after))
