"""The merge queue for work in a private clone, which may include changes to loop files that are not in git."""

from collections.abc import Collection

from msgspec import structs

from lanes.record.facts import CheckedCommit, LessonCounts
from lanes.util.files import write_bytes
from runners.context.services import WorkerServices
from runners.git.bookkeeping import LandingEdits, task_with_edits, task_without_bookkeeping
from runners.git.rebase import RebaseResult
from runners.git.trees import TreeChanges, TreeEditor
from runners.landing.merge_queue import MergeQueue
from runners.workspace.carried_files import CarriedFiles, Contents


class CloneQueue(MergeQueue):
    """Lands a worker's commits together with its changes to the carried files.

    The gates and the evidence read commits, so those changes are shown to them as one more range. Its two commits hold
    only the carried files, and no ref ever points to them.
    """

    def __init__(self, services: WorkerServices, carried: CarriedFiles) -> None:
        super().__init__(services)
        self.carried = carried
        self._submitted: Contents = {}
        self._before: Contents = {}
        self._after: Contents = {}
        self._carried_ranges: list[tuple[str, str]] = []

    def rebase(self, onto: str, source: str, run: str) -> tuple[RebaseResult, LessonCounts]:
        edits = self._landing_edits(onto, source, run)
        is_task_carried = self.context.spec.paths.task in self.carried.paths
        in_commits = structs.replace(edits, count=None, accepted_item="") if is_task_carried else edits
        rebased, lesson_counts = self._rebase_with(onto, source, in_commits)
        self._take_carried_files(onto, run, edits, has_commits=rebased.tip != onto)
        return rebased, lesson_counts

    def reuse_checks(self, checked: CheckedCommit, run: str) -> None:
        if self.carried.paths:
            edits = self._landing_edits(checked.old, checked.new, run)
            self._take_carried_files(checked.old, run, edits, has_commits=checked.old != checked.new)

    def _take_carried_files(self, onto: str, run: str, edits: LandingEdits, *, has_commits: bool) -> None:
        """Work out how the carried files change if the work of `run` lands."""
        history, spec = self.context.history(), self.context.spec
        has_later_work = run in history.candidates and history.last_run and history.last_run.id != run
        if not has_later_work:
            self.carried.remember(run)
        self._submitted = self.carried.as_of(run)
        before, after = self._before, self._after = self.carried.merged_with_checkout(self._submitted)
        if (old_task := before.get(spec.paths.task)) and (new_task := after[spec.paths.task]):
            after[spec.paths.task] = new_task = task_without_bookkeeping(spec, new_task, old_task)
            if has_commits or after != before or edits.accepted_item:
                after[spec.paths.task] = task_with_edits(self.context.layout, new_task, edits)
        self._carried_ranges = []
        if changed := [path for path in after if after[path] != before[path]]:
            old = self._commit({path: before[path] for path in changed}, onto)
            self._carried_ranges = [(old, self._commit({path: after[path] for path in changed}, old))]

    def _commit(self, files: Contents, parent: str) -> str:
        trees = TreeEditor(self.git, self.context.spec.paths)
        entries: TreeChanges = {path: trees.write_blob(None, data) for path, data in files.items() if data is not None}
        tree = trees.edit(self.git("mktree"), entries)
        return self.git("commit-tree", "-m", "Loop files", "-p", parent, tree, env=self.git.fallback_identity)

    def is_task_being_edited(self, operator_edits: Collection[str]) -> bool:
        return self.context.spec.paths.task not in self.carried.paths and super().is_task_being_edited(operator_edits)

    def read_task_before(self, base: str) -> bytes | None:
        task = self.context.spec.paths.task
        return self.carried.in_checkout(task) if task in self.carried.paths else super().read_task_before(base)

    def read_task(self, work: CheckedCommit) -> bytes | None:
        task = self.context.spec.paths.task
        return self._after.get(task) if task in self.carried.paths else super().read_task(work)

    def own_ranges(self, old: str, new: str) -> list[tuple[str, str]]:
        return [*super().own_ranges(old, new), *self._carried_ranges]

    def is_empty(self, old: str, new: str) -> bool:
        return old == new and not self._carried_ranges

    def add_loop_files_to_clone(self) -> None:
        for path, data in self._after.items():
            if data is None:
                (self.clone.path / path).unlink(missing_ok=True)
            else:
                write_bytes(self.clone.path / path, data)

    def land(self, run: str, source: str, checked: CheckedCommit) -> bool:
        self.carried.begin_landing(self._submitted, self._before, self._after)
        return super().land(run, source, checked)
