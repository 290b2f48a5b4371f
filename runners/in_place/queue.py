"""The merge queue for in-place work, whose commits are on the base already."""

from collections.abc import Iterator

from lanes.facts import Checked, Landing, Synced, Tallies
from lanes.files import FileCache
from lanes.globs import matches
from lanes.lane import retro_claim
from lanes.model import Notice
from lanes.text import listed
from runners.merge_queue import MergeQueue
from runners.replay import Replayed


class InPlaceQueue(MergeQueue):
    """Checks the worker's commits in a clean copy. Landing records them as accepted and moves nothing."""

    @property
    def _work(self) -> Synced:
        """Return the recorded state of the in-place work, or an empty state if there is none."""
        work = self.duty.history().workspace
        return work if work and work.in_place else Synced("", self.base.tip(), 0, 0)

    def start(self) -> str:
        work = self._work
        return work.onto if work.pending else self.base.tip()

    def found(self) -> str:
        return self._work.found

    def loose(self) -> tuple[str, ...]:
        """Return the paths that the current run left uncommitted, excluding earlier runs' leftovers.

        The run was told about those, and chose to leave them.
        """
        entered = self.duty.history().entered
        return tuple(path for path in self._work.loose if entered and path not in entered.loose)

    def reasons_to_hold(self, work: Checked) -> Iterator[str]:
        known, paths = self._work, self.duty.spec.paths
        if work.claim and known.loose:
            yield f"it claims to be done, with {listed(known.loose)} uncommitted; accept if that is no part of the task"
        if self.duty.pushes and (borrowed := [path for path in known.borrowed if not matches(path, paths.blueprints)]):
            yield f"it has committed your uncommitted {listed(borrowed)}, which would be pushed"

    def commits(self, old: str, new: str) -> tuple[str, ...]:
        pending = self._work.pending
        return tuple(commit for commit in self.git.commits(old, new) if commit in pending)

    def stretches(self, old: str, new: str) -> list[tuple[str, str]]:
        stretches: list[tuple[str, str]] = []
        for commit in self.commits(old, new):
            parent = self.git.resolve(f"{commit}^") or old
            start = stretches.pop()[0] if stretches and stretches[-1][1] == parent else parent
            stretches.append((start, commit))
        return stretches

    def rebase(self, onto: str, source: str, run: str) -> tuple[Replayed, Tallies]:
        return Replayed(source), {}

    def is_empty(self, old: str, new: str) -> bool:
        return not (self.commits(old, new) or self.claim_in(old, new))

    def claim_in(self, old: str, new: str) -> Notice | None:
        """Return the done claim in the checkout, committed or not, unless the worker has commits after `new`.

        In that case the claim may belong to the later work.
        """
        duty, paths = self.duty, self.duty.spec.paths
        if new != self.base.tip() and self.commits(new, self.base.tip()):
            return None
        files = duty.layout.read(duty.repo.root, paths, FileCache())
        return files.claim or (retro_claim(paths) if paths.done and not (files.task or files.problem) else None)

    def land(self, run: str, source: str, checked: Checked) -> bool:
        self.duty.go_on()
        self.duty.add(Landing(run, source, checked, self.is_progress(checked.old, checked.new)))
        return True
