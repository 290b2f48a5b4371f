"""Uses the operator's checkout as a lane's workspace. The engine never commits or resets in it."""

import os
from collections.abc import Sequence
from itertools import pairwise

from msgspec import structs

from lanes.model.types import LaneSpec
from lanes.record.facts import CheckoutEntered, WorkspaceSynced
from lanes.record.history import WorkerHistory
from lanes.record.store import Record
from lanes.util.globs import matches
from runners.git.rebase import RUN_COMMITTER, Rebaser
from runners.workspace.base import Workspace

_MAX_REFLOG_ENTRIES = 2000


class InPlaceWorkspace(Workspace):
    """The operator's checkout as a workspace, in which the lane's work must be told apart from the operator's."""

    def __init__(self, record: Record, spec: LaneSpec, branch: str) -> None:
        super().__init__(record.repo, record.repo.root)
        self.record, self.spec, self.branch, self.slot = record, spec, branch, 0
        self.rebaser = Rebaser(self.git, spec)

    def repair(self, base: str) -> None:
        """Do nothing: a problem in the checkout may be the operator's doing, and is theirs to fix."""

    def persist_edits(self, paths: Sequence[str], message: str) -> None:
        """Leave the edits uncommitted, for the next run or the operator to commit."""

    def file_before_work(self, base: str, path: str) -> bytes | None:
        entered = self.record.history(self.spec.name).checkout_entered
        return self.git.read_file(entered.snapshot if entered else self.head(), path)

    def landable_commit(self) -> str:
        return self.head()

    def scan_work(self, history: WorkerHistory, tip: str) -> WorkspaceSynced:
        """Return the lane's work that is not yet accepted: its commits up to `tip`, and its uncommitted files."""
        work = history.workspace
        if not (work and work.in_place):
            work = WorkspaceSynced(os.fspath(self.path), tip, 0, 0, in_place=True)
        if not (work.pending or work.loose):
            work = structs.replace(work, found="", first_run="", borrowed={})
        if history.checkout_entered:
            work = self._with_run(work, history.checkout_entered, tip)
        landed = history.landed_source
        pending = tuple(
            commit
            for commit in dict.fromkeys(work.pending)
            if self.git.contains(tip, commit) and not (landed and self.git.contains(landed, commit))
        )
        uncommitted = tuple(sorted(set(work.loose).intersection(self.uncommitted_paths()))) if work.loose else ()
        return self.with_pending_work(work, tip, pending, uncommitted)

    def with_pending_work(
        self, work: WorkspaceSynced, tip: str, pending: tuple[str, ...], uncommitted: tuple[str, ...]
    ) -> WorkspaceSynced:
        """Return `work` with exactly these pending commits and uncommitted files."""
        onto = self.git.resolve(f"{pending[0]}^") or tip if pending else tip
        unproven = tuple(commit for commit in pending if commit in work.unproven)
        return structs.replace(
            work,
            onto=onto,
            commits=len(pending),
            files=len(uncommitted),
            pending=pending,
            loose=uncommitted,
            unproven=unproven,
        )

    def operator_paths(self, entered: CheckoutEntered) -> set[str]:
        """Return the paths that were uncommitted when the run began and that the lane had not changed."""
        found = self.git.changed_paths(entered.head, entered.snapshot) if entered.head != entered.snapshot else []
        return {path for path in found if path not in entered.loose and not matches(path, self.spec.paths.notes)}

    def _with_run(self, work: WorkspaceSynced, entered: CheckoutEntered, tip: str) -> WorkspaceSynced:
        """Return `work` with the commits and uncommitted files of the latest run added."""
        commits, marked = self._commits_since(entered, tip)
        # An agent in a container leaves no mark in the reflog, and its commits must still be judged.
        unproven = [] if marked or work.marks_commits else commits
        operator_paths = self.operator_paths(entered)
        committed = (
            {path for commit in marked for path in self.git.changed_paths(f"{commit}^", commit)}
            if operator_paths
            else set()
        )
        touched = {*self.changed_since(entered.snapshot), *self.uncommitted_paths()} - operator_paths
        return structs.replace(
            work,
            pending=(*work.pending, *marked, *unproven),
            unproven=(*work.unproven, *unproven),
            loose=(*work.loose, *(path for path in touched if not matches(path, self.spec.paths.notes))),
            found=work.found or entered.snapshot,
            first_run=work.first_run or entered.run,
            borrowed=dict.fromkeys(sorted(operator_paths & committed), entered.snapshot) | work.borrowed,
            marks_commits=work.marks_commits or bool(marked),
        )

    def _commits_since(self, entered: CheckoutEntered, tip: str) -> tuple[list[str], list[str]]:
        """Return all commits since the run began, and those of them that the reflog attributes to the run."""
        commits = self.git("rev-list", "--reverse", "--first-parent", tip, "--not", entered.head).split()
        if not commits:
            return [], []
        log = self.git.try_run(
            "log", "-g", f"-{_MAX_REFLOG_ENTRIES}", "--format=%H %gs", f"refs/heads/{self.branch}", "--"
        )
        entries = [line.partition(" ")[::2] for line in log.text.split("\n")]
        ours: set[str] = set()
        for (commit, action), (previous, _) in pairwise(entries):
            if action.startswith(RUN_COMMITTER + entered.run):
                ours.update(self.git.commits_between(previous, commit))
        return commits, [commit for commit in commits if commit in ours]
