"""The merge queue for work in a private clone, which may include changes to loop files that are not in git."""

from collections.abc import Collection, Iterator

from msgspec import structs

from lanes.knowledge.edit import add_counts, with_counts_of
from lanes.knowledge.read import LOG_FILE, number_from_id, number_from_path
from lanes.record.facts import CheckedCommit, LessonCounts
from lanes.util.files import append_lines
from runners.context.services import WorkerServices
from runners.git.bookkeeping import LandingEdits, adds_line, task_with_edits, task_without_bookkeeping
from runners.git.merging.rebase import RebaseResult
from runners.git.trees import TreeChanges, TreeEditor
from runners.landing.queues.copied_work import describe_copied_work
from runners.landing.queues.landed_tasks import save_landed_task
from runners.landing.queues.merge_queue import MergeQueue
from runners.workspace.carried.files import CarriedFiles, write_into_clone
from runners.workspace.carried.versions import Contents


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
        carried = self.carried
        carried.renumber_lessons()
        edits = in_commits = self._landing_edits(onto, source, run)
        if self.context.spec.paths.task in carried.paths:
            in_commits = structs.replace(in_commits, count=None, accepted_item="")
        if LOG_FILE in carried.paths:
            in_commits = structs.replace(in_commits, log_line=None)
        rebased, lesson_counts = self._rebase_with(onto, source, in_commits)
        self._take_carried_files(onto, rebased.tip, run, edits)
        rebased.renumbered |= carried.take_renumbered()
        return rebased, lesson_counts

    def reuse_checks(self, checked: CheckedCommit, run: str) -> None:
        if self.carried.paths:
            self.carried.renumber_lessons()
            edits = structs.replace(self._landing_edits(checked.old, checked.new, run), lesson_counts=checked.tallies)
            self._take_carried_files(checked.old, checked.new, run, edits)

    def _take_carried_files(self, onto: str, tip: str, run: str, edits: LandingEdits) -> None:
        """Work out how the carried files change if the work of `run`, whose commits end at `tip`, lands."""
        history, spec = self.context.history(), self.context.spec
        has_later_work = run in history.candidates and history.last_run and history.last_run.id != run
        if not has_later_work:
            self.carried.remember(run)
        self._submitted = self.carried.as_of(run)
        before, after = self._before, self._after = self.carried.merged_with_checkout(self._submitted)
        for path, data in after.items():
            if data and (old := before[path]) and path == spec.paths.task:
                after[path] = task_without_bookkeeping(spec, data, old)
            elif data and old and data != old and number_from_path(path) is not None:
                after[path] = with_counts_of(data, old)
        if tip != onto or after != before or edits.accepted_item:
            self._apply_edits(onto, tip, edits)
        self._carried_ranges = []
        if changed := [path for path in after if after[path] != before[path]]:
            start = self._commit({path: before[path] for path in changed}, onto)
            self._carried_ranges = [(start, self._commit({path: after[path] for path in changed}, start))]

    def _apply_edits(self, onto: str, tip: str, edits: LandingEdits) -> None:
        """Write the engine's bookkeeping into the carried files that are about to land."""
        before, after, paths = self._before, self._after, self.context.spec.paths
        counts = {number_from_id(lesson): amounts for lesson, amounts in edits.lesson_counts.items()}
        for path, data in after.items():
            if data and path == paths.task and before[path]:
                after[path] = task_with_edits(self.context.layout, data, edits)
            elif data and (number := number_from_path(path)) is not None and number in counts:
                after[path] = add_counts(data, counts[number])
        log = after.get(LOG_FILE)
        if not (log and edits.log_line) or adds_line(before[LOG_FILE] or b"", log):
            return

        def exists(path: str, files: Contents, commit: str) -> bool:
            return (files[path] if path in files else self.git.read_file(commit, path)) is not None

        adds_claim = any(exists(path, after, tip) and not exists(path, before, onto) for path in paths.done)
        if adds_claim or (exists(paths.task, before, onto) and not exists(paths.task, after, tip)):
            after[LOG_FILE] = append_lines(log, edits.log_line.rstrip("\n") + "\n")

    def _commit(self, files: Contents, parent: str) -> str:
        trees = TreeEditor(self.git, self.context.spec.paths)
        entries: TreeChanges = {path: trees.write_blob(None, data) for path, data in files.items() if data is not None}
        tree = trees.edit(self.git("mktree"), entries)
        return self.git("commit-tree", "-m", "Loop files", "-p", parent, tree, env=self.git.fallback_identity)

    def reasons_to_hold(self, work: CheckedCommit) -> Iterator[str]:
        if reason := describe_copied_work(self.git, self.context.spec, work.old, work.new):
            yield reason

    def files_being_edited(self) -> Collection[str]:
        return {*super().files_being_edited()} - {*self.carried.paths}

    def lesson_paths(self, onto: str) -> Collection[str]:
        return {*super().lesson_paths(onto), *(path for path in self.carried.paths if self.carried.in_checkout(path))}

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
        write_into_clone(self.context.repo, self.clone.path, self._after or self.carried.as_of(None))

    @property
    def lands_batches(self) -> bool:
        """False for pull requests, and with `remote:`, where each landing is pushed with its own worker's lock."""
        return not (self.context.remote or self.context.worker.settings.opens_pull_requests)

    def adds_uncommitted_lessons(self) -> bool:
        added = (path for path, data in self._after.items() if data and not self._before[path])
        return any(number_from_path(path) is not None for path in added)

    def begin_landing(self, run: str, source: str, checked: CheckedCommit) -> None:
        if run or self._carried_ranges:
            self.carried.begin_landing(self._submitted, self._before, self._after)
        else:
            self.carried.forget_landing()
        task = self.context.spec.paths.task
        if run and (before := self._before.get(task)) and before != self._after[task]:
            save_landed_task(self.context.repo, self.context.name, run, before, self._after[task])
        super().begin_landing(run, source, checked)

    def land(self, run: str, source: str, checked: CheckedCommit) -> bool:
        if not super().land(run, source, checked):
            return False
        # The next worker in the queue must see which lesson numbers are taken. The task is written with the verdict.
        self.carried.finish_landing(other_than=[self.context.spec.paths.task])
        return True
