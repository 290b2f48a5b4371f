"""The base class for settling a worker's work: submitting it, and recording its verdict."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from lanes.layouts.shared.file_editor import RunInfo
from lanes.model.events import EventKind
from lanes.model.review import ChangeSummary
from lanes.model.types import BlockRequest
from lanes.record.facts import REPOSITORY, CheckedCommit, LandingStarted, PushEnded, RunSettled
from lanes.record.histories.worker import WorkerHistory
from lanes.record.run import Run
from lanes.repo.git import GitError
from lanes.util.text import format_names, one_line
from lanes.views.work.change_text import joined, work_text
from runners.context.cancellable_git import push_branch
from runners.execution.lesson_counts import record_lesson_counts
from runners.execution.review import ReviewResult
from runners.git.rewrites import find_successors
from runners.landing.change_summary import is_leftovers_subject, summarise_change
from runners.landing.queues.merge_queue import MergeQueue
from runners.landing.removed_work import record_removed_work
from runners.landing.rewards.evidence import RunEffects
from runners.landing.rewards.recording import record_reward
from runners.landing.second_look import carry_over_drafts, forget_reviewed_commit
from runners.landing.submission import Submission
from runners.signals.task_drafts import TaskEdit
from runners.workspace.base import Workspace

# Unticks undone work in a folder, in the files that the predicate allows, and returns the paths that it changed.
ReopenTask = Callable[[Callable[[str], bool], Path], Sequence[str]]


class DiscardedWork(NamedTuple):
    """What became of work that the operator rejected."""

    saved_ref: str
    remarks: Sequence[str] = ()  # what else the operator should know
    reverted: bool = False

    def __str__(self) -> str:
        return "; ".join([f"saved as {self.saved_ref}", *self.remarks])


class Settlement(ABC):
    """Manages a worker's work before and after each run. There is a subclass for each kind of workspace."""

    def __init__(self, queue: MergeQueue, workspace: Workspace) -> None:
        self.queue, self.workspace = queue, workspace
        self.services, self.context, self.recorder = queue.services, queue.context, queue.recorder
        self.git, self.base = queue.git, queue.base

    @abstractmethod
    def prepare(self) -> str | None:
        """Make the workspace ready for a run. Return what the agent must fix first, or None if there is nothing."""

    @abstractmethod
    def before_agent(self, run: str) -> str:
        """Return a commit of the workspace's contents, just before the agent starts."""

    def during_agent(self) -> float:
        """Look after the workspace while the agent runs. Return after how many seconds that is due again."""
        return math.inf

    @abstractmethod
    def after_agent(self) -> None:
        """Inspect the workspace after the agent has ended, and repair it if necessary."""

    @abstractmethod
    def collect_question(self) -> bool:
        """Return whether the agent has asked a question, and make sure that it blocks the lane."""

    @abstractmethod
    def commits_of_run(self, before: str) -> tuple[str, ...]:
        """Return the commits that the run made, oldest first. `before` is the head on which it began."""

    @abstractmethod
    def detect_tampering(self, run: str, inherited: Collection[str] = ()) -> BlockRequest | None:
        """Return a block request if the run changed the base in a way that is not allowed.

        `inherited` are the unlanded commits that existed before the run.
        """

    @abstractmethod
    def handle_uncommitted(self, run: str) -> RunSettled | None:
        """Deal with the files that the agent left uncommitted. Return a verdict if the work cannot be submitted."""

    @abstractmethod
    def keep_unchecked(self, run: str, reason: str) -> RunSettled:
        """Return the verdict on a run that was cut short. Its work is saved and stays in the workspace, unchecked."""

    @abstractmethod
    def discard(self, last_kept: str | None, why: str) -> DiscardedWork:
        """Save and undo the unlanded work, or only the part after the run `last_kept`. Say what became of it."""

    @abstractmethod
    def sync(self) -> list[str]:
        """Bring the workspace and its recorded state up to date with the base. Return the paths that conflict."""

    @abstractmethod
    def apply_task_edit(self, edit: TaskEdit) -> str:
        """Apply the operator's edit of the task, and return a phrase for the receipt. The queue must be locked."""

    @abstractmethod
    def revert_landed(
        self, commits: Sequence[str], operator_files: Mapping[str, str], why: str, reopen_task: ReopenTask
    ) -> str:
        """Revert landed commits with a checked commit, and reopen the task. Return the commit, or raise RevertError."""

    @abstractmethod
    def commits_have_task_of(self, run: Run) -> bool:
        """Return whether the commits of a landed run hold what it changed in a committed task file."""

    @abstractmethod
    def has_undecided_work(self, history: WorkerHistory) -> bool:
        """Return whether there is work to which a done claim belongs until that work is accepted."""

    @abstractmethod
    def after_layout_wrote_end(self, run_info: RunInfo, files_at_end: Mapping[str, bytes]) -> None:
        """Follow up on the layout's note of a run's end. `files_at_end` are the task and notes before that note."""

    def after_layout_wrote_verdict(self, settled: RunSettled) -> None:
        """Follow up on the layout's note of a run's verdict."""
        return

    def verdict_after_tampering(self, run: str) -> RunSettled | None:
        """Return the verdict on a run that tampered with the base, or None if its work can be checked as usual."""
        return None

    def has_nested_work(self) -> bool:
        """Return whether the agent has left work in a nested repository or a submodule, from where it cannot land."""
        return False

    def disown_uncommitted(self) -> None:
        """Stop counting the uncommitted files as the worker's, because the operator has accepted them as they are."""
        return

    def submit(
        self,
        run: str,
        source: str,
        *,
        waived: bool = False,
        checked: CheckedCommit | None = None,
        review: ReviewResult | None = None,
    ) -> RunSettled:
        """Verify the work up to `source`, land it if possible, and return the verdict.

        Work that needs the operator's approval becomes a candidate instead, unless `waived` is set.
        """
        record_removed_work(self.context)
        return Submission(self.queue, self.workspace, run, source, waived=waived, review=review).settle(checked)

    def record_verdict(self, settled: RunSettled, effects: RunEffects | None = None) -> None:
        """Record a verdict and its reward. An accepted verdict also settles the earlier candidates in that work."""
        context, accepted = self.context, settled.verdict == "accepted"
        with suppress(GitError):  # a verdict must be recorded even if git is cancelled or fails
            settled = structs.replace(
                settled, change=self._with_descriptive_subject(self._change_of(settled), settled.run)
            )
        with context.record.transaction():
            history = context.history()
            earlier = list(history.candidates) if accepted else []
            if settled.run in earlier:
                del earlier[earlier.index(settled.run) :]
            landed = history.pending_landing.checked if accepted and history.pending_landing else None
            if accepted and history.pending_landing:
                self.finish_landing(history.pending_landing)
                record_lesson_counts(context, [*earlier, settled.run], written=history.pending_landing.checked.tallies)
            self.recorder.add(settled)
            for run in earlier:
                self.recorder.add(
                    RunSettled(
                        run,
                        "accepted",
                        "landed with later work",
                        settled.commits,
                        settled.failure,
                        merged=settled.merged,
                    )
                )
        if history.review.revision and not context.history().review.revision:
            forget_reviewed_commit(context)
        if settled.run and settled.commits and settled.verdict in ("accepted", "candidate"):
            with suppress(OSError):  # they then stay where they are
                carry_over_drafts(context, settled.run, earlier)
        kind: EventKind = "good" if accepted else "bad" if settled.failure else "note"
        judged = context.record.run(settled.run) if settled.change else None
        self.recorder.note(settled.run, kind, joined(work_text(judged) if judged else "", settled.reason))
        record_reward(self.queue, settled, landed, earlier, effects or RunEffects())
        record_removed_work(context)
        self.recorder.wake_other_workers()  # an item may be ready now, and the checkout free
        if settled.verdict in ("accepted", "undone") and context.pushes and not context.remote:
            self.push_base()

    def _change_of(self, settled: RunSettled) -> ChangeSummary | None:
        """Sum up the work of a verdict: all of it for a landing or an item, and otherwise the run's own part.

        Without items, a run's commits begin with those of the held runs before it, which have rows of their own.
        """
        context, commits = self.context, settled.commits
        if not (commits and settled.run):
            return settled.change
        held = context.history().candidates
        earlier = [held[run].commit for run in takewhile(lambda run: run != settled.run, held)]
        is_stacked = bool(earlier) and not context.spec.is_item
        if settled.verdict in ("rejected", "undone") or (settled.change and is_stacked):
            run = context.record.run(settled.run)
            if run and run.change:  # the work keeps the name under which the operator knows it
                return structs.replace(settled.change or run.change, subject=run.change.subject)
        if settled.verdict == "accepted":
            return settled.change
        if is_stacked:
            start = max((commits.index(each) + 1 for each in earlier if each in commits), default=0)
            commits = commits[start:] or commits
        return summarise_change(self.git, commits, context.spec.paths)

    def _with_descriptive_subject(self, change: ChangeSummary | None, run_id: str) -> ChangeSummary | None:
        """Name work that the agent did not commit itself after its last message, or else after the task."""
        if not (change and is_leftovers_subject(change.subject)):
            return change
        run, task = self.context.record.run(run_id), self.context.worker.files.task
        lines = (line.strip() for line in (run.summary if run else "").split("\n"))
        said = next((line for line in lines if line and not line.startswith(("#", "**"))), "")  # skip headings
        return structs.replace(change, subject=one_line(said or (task.title if task else ""), 100) or change.subject)

    def push_base(self) -> None:
        """Push the base unless it contains in-place work that is not accepted, and record the result."""
        context = self.context
        error: str | None
        for worker_name, history in context.record.histories().items():
            unaccepted = history.workspace is not None and history.workspace.pending
            if unaccepted or (history.checkout_entered and worker_name != context.name):
                error = f"{self.base.name} is not pushed while it holds work of lane {worker_name} that is not accepted"
                break
            if private := self._unpushed_forms(history.workspace.unpushable if history.workspace else ()):
                error = (
                    f"{self.base.name} is not pushed while its history has the rejected {format_names(private)}, with"
                    " private content; drop that with `git rebase -i`, or push it yourself"
                )
                break
        else:
            failure = push_branch(self.services.processes, self.base.name)
            error = failure.text if failure else None
            if failure and failure.is_lasting:
                error = f"{error}; allow that push there, push it yourself, or set `push: false`"
                self.services.coordinator.note_push_refused(error)
        context.record.add(REPOSITORY, PushEnded(error or ""))

    def _unpushed_forms(self, commits: Collection[str]) -> list[str]:
        """Return the short ids of these commits, or of their rewritten forms, that a push of the base would publish."""
        tip, git = self.base.tip(), self.git
        forms = [
            form
            for commit in commits
            for form in (
                [commit]
                if git.contains(tip, commit)
                else [each.commit for each in find_successors(git, commit, tip) if each.likeness != "edited"]
            )
        ]
        unpushed = git("rev-list", tip, "--not", "--remotes").split() if forms else []
        return [commit[:8] for commit in forms if commit in unpushed]

    def finish_landing(self, landing: LandingStarted) -> None:
        """Do what is left to do once the base has moved, before the verdict is recorded."""
        return
