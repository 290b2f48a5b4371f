"""The merge queue for in-place work, whose commits are on the base already."""

from collections.abc import Iterator, Sequence

from lanes.model.types import MarkerFile
from lanes.record.facts import CheckedCommit, LandingStarted, LessonCounts, WorkspaceSynced
from lanes.state.worker import implied_done_claim
from lanes.util.files import FileCache, read_bytes
from lanes.util.globs import matches
from lanes.util.text import format_names
from runners.context.shell import CheckFailure
from runners.git.merging.rebase import RebaseResult
from runners.landing.queues.merge_queue import MergeQueue
from runners.workspace.checkout import InPlaceWorkspace


class InPlaceQueue(MergeQueue):
    """Checks the worker's commits in a clean copy. Landing records them as accepted and moves nothing."""

    @property
    def _workspace_state(self) -> WorkspaceSynced:
        """Return the recorded state of the in-place work, or an empty state if there is none."""
        work = self.context.history().workspace
        return work if work and work.in_place else WorkspaceSynced("", self.base.tip(), 0, 0)

    def starting_commit(self) -> str:
        work = self._workspace_state
        return work.onto if work.pending else self.base.tip()

    def checkout_before_work(self) -> str:
        found = self._workspace_state.found
        return found if found and self.git.has_commit(found) else ""  # no ref keeps it from `git gc`

    def uncommitted_paths(self) -> tuple[str, ...]:
        """Return the paths that the current run left uncommitted, excluding earlier runs' leftovers.

        The run was told about those, and chose to leave them.
        """
        entered = self.context.history().checkout_entered
        return tuple(path for path in self._workspace_state.loose if entered and path not in entered.loose)

    def reasons_to_hold(self, work: CheckedCommit) -> Iterator[str]:
        state, paths = self._workspace_state, self.context.spec.paths
        if work.claim and state.loose:
            uncommitted = format_names(state.loose)
            yield f"it claims to be done, with {uncommitted} uncommitted; accept if that is no part of the task"
        if reason := self.describe_untracked_files(self.own_commits(work.old, work.new)):
            yield reason
        if self.context.pushes and (
            operator_files := [path for path in state.borrowed if not matches(path, paths.blueprints)]
        ):
            yield f"it has committed your uncommitted {format_names(operator_files)}, which would be pushed"

    def describe_untracked_files(self, commits: Sequence[str]) -> str | None:
        """Name the operator's untracked files that these commits have, if any. The loop's files do not count."""
        theirs = {path for path, snapshot in self._workspace_state.borrowed.items() if not snapshot}
        if not theirs:
            return None
        checkout = InPlaceWorkspace(self.context.record, self.context.spec, self.base.name)
        found = sorted(path for path in theirs & checkout.paths_changed_by(commits) if not checkout.is_loop_file(path))
        return f"it has committed your untracked {format_names(found, 10)}" if found else None

    def describe_failure(self, failed: CheckFailure) -> str:
        return f"Your commits are not accepted. In a clean copy of them, {failed.report}"

    def read_task(self, work: CheckedCommit) -> bytes | None:
        return read_bytes(self.context.repo.root, self.context.spec.paths.task)

    def own_commits(self, old: str, new: str) -> tuple[str, ...]:
        pending = self._workspace_state.pending
        return tuple(commit for commit in self.git.commits_between(old, new) if commit in pending)

    def own_ranges(self, old: str, new: str) -> list[tuple[str, str]]:
        ranges: list[tuple[str, str]] = []
        for commit in self.own_commits(old, new):
            parent = self.git.resolve(f"{commit}^") or old
            start = ranges.pop()[0] if ranges and ranges[-1][1] == parent else parent
            ranges.append((start, commit))
        return ranges

    def rebase(self, onto: str, source: str, run: str) -> tuple[RebaseResult, LessonCounts]:
        return RebaseResult(source), {}

    def is_empty(self, old: str, new: str) -> bool:
        return not (self.own_commits(old, new) or self.claim_in(old, new))

    def claim_in(self, old: str, new: str) -> MarkerFile | None:
        """Return the done claim in the checkout, committed or not, unless the worker has commits after `new`.

        In that case the claim may belong to the later work.
        """
        context, paths = self.context, self.context.spec.paths
        if new != self.base.tip() and self.own_commits(new, self.base.tip()):
            return None
        files = context.layout.read_lane_files(context.repo.root, paths, FileCache())
        return files.claim or (implied_done_claim(paths) if paths.done and not (files.task or files.problem) else None)

    def land(self, run: str, source: str, checked: CheckedCommit) -> bool:
        self.services.signals.raise_if_cancelled()
        self.recorder.add(LandingStarted(run, source, checked, self.is_progress(checked.old, checked.new)))
        return True
