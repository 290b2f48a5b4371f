"""The merge queue of `land: pr`: it checks and judges work like any other, and leaves the landing to the forge."""

from msgspec import structs

from lanes.record.facts import CheckedCommit, LandingStarted, LessonCounts
from lanes.util.globs import matches
from runners.git.base_branch import LandingBlocked
from runners.git.bookkeeping import LandingEdits
from runners.git.merging.rebase import Rebaser, RebaseResult
from runners.landing.queues.clone_queue import CloneQueue
from runners.workspace.carried.files import written_globs


class PullRequestQueue(CloneQueue):
    """Keeps the loop's files out of the commits, and writes them into the checkout once the commits are merged."""

    def _rebase_with(self, onto: str, source: str, edits: LandingEdits) -> tuple[RebaseResult, LessonCounts]:
        spec = self.context.spec
        rebased, _ = super()._rebase_with(onto, source, LandingEdits(closes_no_issue=True))
        changed = self.git.list_paths("log", "-z", "--format=", "--name-only", "--no-renames", f"{onto}..{rebased.tip}")
        if loop_files := {path for path in changed if matches(path, written_globs(spec))}:
            rebased.tip = Rebaser(self.git, spec).without_paths(rebased.tip, [onto], loop_files)
        return rebased, dict(edits.lesson_counts)

    def land(self, run: str, source: str, checked: CheckedCommit) -> bool:
        if checked.old != checked.new:
            raise LandingBlocked("a pull request to be opened and merged")
        return super().land(run, source, checked)

    def begin_merged_landing(self, run: str, source: str, merged: CheckedCommit, item: str) -> None:
        """Prepare the verdict on work that the forge has merged. `item` is the one that it finishes, if any."""
        self.carried.renumber_lessons()
        edits = structs.replace(self._landing_edits(merged.old, merged.new, run), accepted_item=item)
        self._take_carried_files(merged.old, merged.new, run, edits)
        self.carried.begin_landing(self._submitted, self._before, self._after)
        landed = structs.replace(merged, tallies=dict(edits.lesson_counts))
        self.recorder.add(LandingStarted(run, source, landed, progress=True))
