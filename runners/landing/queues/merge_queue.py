"""The merge queue: the worker that holds its lock runs the checks, and lands the exact commit that it checked.

That commit may include the changes of the workers that wait: see `runners.landing.batch`.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from lanes.knowledge.read import KNOWLEDGE_DIR, number_from_id, number_from_path
from lanes.model.types import MarkerFile
from lanes.model.worker_names import review_clone_name_of
from lanes.record.facts import CheckedCommit, LandingStarted, LessonCounts, PhaseChanged
from lanes.record.histories.repo import add_lesson_counts
from lanes.state.worker import implied_done_claim
from lanes.util.errors import FileError
from lanes.util.files import FileCache
from lanes.util.globs import matches
from lanes.util.locks import Lock
from lanes.util.text import format_names
from runners.context.cancellable_git import run_post_merge_hook
from runners.context.services import WorkerServices
from runners.context.shell import CheckFailure
from runners.execution.lesson_counts import helped_counts
from runners.git.base_branch import LandingBlocked
from runners.git.bookkeeping import LandingEdits
from runners.git.merging.rebase import Rebaser, RebaseResult
from runners.landing.commit_checks import CommitChecker
from runners.landing.items.backlog_ticks import own_source, plan_sources
from runners.landing.items.checklist_items import item_to_tick
from runners.landing.items.stacking import Foundation, find_foundation
from runners.process.wakeup import wake
from runners.workspace.clones.clone import QUEUE_CLONE, Clone

WAITING_IN_QUEUE = PhaseChanged("verifying", "in the merge queue, behind other work")


class MergeQueue:
    """One worker's access to the merge queue, for work that is on its own branch."""

    def __init__(self, services: WorkerServices) -> None:
        context = services.context
        self.services, self.context, self.recorder, self.git = services, context, services.recorder, context.repo.git
        self.base = context.base
        self._is_tick_left_out = False  # the work was last rebased while its dependencies had not landed

    @cached_property
    def clone(self) -> Clone:
        return Clone(self.context.repo, QUEUE_CLONE, self.context.sandbox)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the queue's lock, waiting for it if necessary. Rebasing, checking and landing all need it."""
        lock = self.base.landing_lock()
        if not lock.try_acquire():
            self.recorder.enter_phase(WAITING_IN_QUEUE)
            self.services.signals.wait_for(lock.try_acquire)
        try:
            yield
        finally:
            self.release(lock)

    @contextmanager
    def in_own_clone(self) -> Iterator[None]:
        """Run the checks in a new review clone of this worker for the `with` block, so that they need no lock."""
        shared, own = (
            self.clone,
            Clone(self.context.repo, review_clone_name_of(self.context.name), self.context.sandbox),
        )
        if own.exists():  # a reviewer may have changed its dependencies
            own.remove()
        self.clone = own
        try:
            yield
        finally:
            self.clone = shared

    @property
    def is_in_own_clone(self) -> bool:
        return self.clone.path.name != QUEUE_CLONE

    def release(self, lock: Lock) -> None:
        """Free the queue's lock if this worker has it, and wake the workers that may wait for it."""
        if lock.is_ours:
            lock.release()
            with suppress(FileError):  # they also look by themselves, once a second
                for worker, history in self.context.record.histories().items():
                    if worker != self.context.name and history.phase and history.phase.state == "verifying":
                        wake(self.context.repo, worker)

    @property
    def lands_batches(self) -> bool:
        """Whether the work may be checked and landed together with other workers'."""
        return False

    def adds_uncommitted_lessons(self) -> bool:
        """Return whether the work adds lessons in carried files. Later changes in a batch could take their numbers."""
        return False

    def foundation(self) -> Foundation:
        return find_foundation(self.context, self.base.tip())

    def starting_commit(self) -> str:
        """Return the commit on top of which the worker's work is checked."""
        return self.foundation().commit

    def checkout_before_work(self) -> str:
        """Return a commit of the checkout as it was before in-place work, uncommitted files included, else ""."""
        return ""

    def uncommitted_paths(self) -> tuple[str, ...]:
        """Return the paths that the worker changed but that are not part of what it submits."""
        return ()

    def reasons_to_hold(self, work: CheckedCommit) -> Iterator[str]:
        """Yield the reasons to hold the work that are specific to this kind of workspace."""
        yield from ()

    def describe_failure(self, failed: CheckFailure) -> str:
        """Return the text that tells the agent that its work failed a check."""
        return f"Your work is on your branch, but did not land. On top of {self.base.name}, {failed.report}"

    def read_task_before(self, base: str) -> bytes | None:
        """Return the task file as it was before the work, which is on top of `base`."""
        return self.git.read_file(self.checkout_before_work() or base, self.context.spec.paths.task)

    def read_task(self, work: CheckedCommit) -> bytes | None:
        """Return the task file as the work leaves it."""
        return self.git.read_file(work.new, self.context.spec.paths.task)

    def own_commits(self, old: str, new: str) -> tuple[str, ...]:
        """Return the worker's own commits between `old` and `new`, oldest first."""
        workspace = self.context.history().workspace
        tips = (*workspace.foreign, *([workspace.onto] if workspace.built_on else [])) if workspace else ()
        foreign = {each for tip in tips for each in self.git.commits_between(old, tip)}
        return tuple(commit for commit in self.git.commits_between(old, new) if commit not in foreign)

    def own_ranges(self, old: str, new: str) -> list[tuple[str, str]]:
        """Return the worker's own commits between `old` and `new` as contiguous (before, after) ranges."""
        return [(old, new)]

    def is_empty(self, old: str, new: str) -> bool:
        """Return whether there is nothing to land between `old` and `new`."""
        return old == new

    def reuse_checks(self, checked: CheckedCommit, run: str) -> None:
        """Prepare to judge and land work that has passed the checks before, and so is not rebased again."""

    def add_loop_files_to_clone(self) -> None:
        """Put the work's loop files that are in no commit into the queue's clone, for the claim and the done checks."""

    def claim_in(self, old: str, new: str) -> MarkerFile | None:
        """Return the done claim that the work makes, if any. The queue's clone must be at `new`."""
        paths = self.context.spec.paths
        changed = [path for each in self.own_ranges(old, new) for path in self.git.changed_paths(*each)]
        self.add_loop_files_to_clone()
        files = self.context.layout.read_lane_files(self.clone.path, paths, FileCache())
        if files.claim and files.claim.path in changed:
            return files.claim
        deletes_task = paths.done and paths.task in changed and self.read_task(CheckedCommit(old, new)) is None
        return implied_done_claim(paths) if deletes_task else None

    def rebase(self, onto: str, source: str, run: str) -> tuple[RebaseResult, LessonCounts]:
        """Rebase `source` onto `onto`, adding the engine's bookkeeping edits.

        Return the result and the counts that were written into the lesson files.
        """
        return self._rebase_with(onto, source, self._landing_edits(onto, source, run))

    def _rebase_with(self, onto: str, source: str, edits: LandingEdits) -> tuple[RebaseResult, LessonCounts]:
        landed = self.context.history().landed_commits
        rebased = Rebaser(self.git, self.context.spec).rebase(onto, source, landed=landed, edits=edits)
        return rebased, dict(edits.lesson_counts)

    def _landing_edits(self, onto: str, source: str, run: str) -> LandingEdits:
        context, task = self.context, self.context.worker.files.task
        self.recorder.record_run_count()
        history = context.history()
        count = history.runs_counted.count if history.runs_counted else None
        lesson_counts = self._unwritten_lesson_counts(onto, run)
        # Writing into a file that the operator is editing would block the landing.
        operator_edits = self.files_being_edited()
        line = context.layout.task_log_line(
            context.clock.now(), context.spec.lane, task.title if task else "", count.used if count else 0
        )
        is_offered = history.is_offered_with(run)
        may_tick = is_offered and self.foundation().is_base
        self._is_tick_left_out = is_offered and not may_tick
        accepted = item_to_tick(context, self.read_task_before(onto) or b"", onto, source) if may_tick else ""
        backlog = context.spec.paths.source if accepted else ""
        entry = own_source(context) if backlog and not self.base.uncommitted_paths(f":(literal){backlog}") else None
        return LandingEdits(
            # Each item has a count of its own.
            count=None if context.spec.paths.task in operator_edits or context.spec.shares_checklist else count,
            accepted_item=accepted,
            source=entry,
            other_sources=plan_sources(context) if entry else (),
            lesson_counts={} if any(path.startswith(KNOWLEDGE_DIR) for path in operator_edits) else lesson_counts,
            log_line=None if any(matches(path, context.layout.common_globs) for path in operator_edits) else line,
        )

    def files_being_edited(self) -> Collection[str]:
        """Return the loop files that the engine may not write into, because that would block the landing."""
        return self.base.uncommitted_paths(*self.context.spec.paths.inputs)

    def lesson_paths(self, onto: str) -> Collection[str]:
        """Return the files in the folder of lessons, for work that lands on `onto`."""
        return self.git.list_paths("ls-tree", "-rz", "--name-only", onto, KNOWLEDGE_DIR)

    def _unwritten_lesson_counts(self, onto: str, run: str) -> LessonCounts:
        """Return the lesson counts that this landing should write into the lesson files."""
        histories = self.context.record.histories()
        # Another worker's landing may have written them without having recorded that yet.
        if any(
            history.pending_landing for worker_name, history in histories.items() if worker_name != self.context.name
        ):
            return {}
        lesson_counts = add_lesson_counts(
            self.context.record.repo_history().unwritten_lesson_counts,
            helped_counts(self.context.record.run(run)),
        )
        lesson_numbers = set(map(number_from_path, self.lesson_paths(onto))) if lesson_counts else ()
        return {
            lesson: amounts for lesson, amounts in lesson_counts.items() if number_from_id(lesson) in lesson_numbers
        }

    def checker(self, run: str) -> CommitChecker:
        """Return a checker for `self.clone`. The caller must hold the queue's lock, or be in `in_own_clone`."""
        return CommitChecker(self.services.processes, self.clone, run)

    def is_progress(self, old: str, new: str) -> bool:
        """Return whether the work changes anything besides the lane's own notes."""
        changed = (path for commit_range in self.own_ranges(old, new) for path in self.git.changed_paths(*commit_range))
        return any(not matches(path, self.context.spec.paths.notes) for path in changed)

    def require_clear(self, old: str, new: str) -> None:
        """Raise LandingBlocked if the state of the checkout prevents moving the base from `old` to `new`."""
        if worker_name := self.context.checkout_taken_by():
            raise LandingBlocked(f"the run of lane {worker_name} in your checkout to end")
        self.base.require_clear(old, new)

    def advance_base(self, old: str, new: str) -> bool:
        """Move the base from `old` to `new`. Return False if it is no longer at `old`."""
        return self.services.coordinator.advance_base(self, old, new)

    def begin_landing(self, run: str, source: str, checked: CheckedCommit) -> None:
        """Record what is about to land, so that a new supervisor can finish the landing after a crash."""
        landing = LandingStarted(run, source, checked, self.is_progress(checked.old, checked.new))
        if self.context.history().pending_landing != landing:
            self.recorder.add(landing)

    def land(self, run: str, source: str, checked: CheckedCommit) -> bool:
        """Move the base to the checked commit. Return False if the base has moved meanwhile."""
        old, new = checked.old, checked.new
        if not (foundation := self.foundation()).is_base:
            raise LandingBlocked(f"{format_names(foundation.built_on) or 'its dependencies'}, on which it is built")
        if self._is_tick_left_out or (self.context.spec.is_item and old != foundation.commit):
            self._is_tick_left_out = False  # its last dependency has landed since, so it is rebased again
            return False
        self.require_clear(old, new)
        self.services.signals.raise_if_cancelled()
        self.begin_landing(run, source, checked)
        self.recorder.set_phase("verifying", "landing")
        if old == new:  # only carried files land
            return True
        advanced = self.advance_base(old, new)
        if advanced and (checkout := self.base.checkout_path()):
            run_post_merge_hook(self.services.processes, checkout)
        return advanced
