"""Manages a lane's worktree and branch, where the agent works and unlanded work waits."""

import os
from collections.abc import Sequence

from lanes.model.types import LaneSpec
from lanes.model.worker_names import worktree_of
from lanes.record.facts import WorkspaceSynced
from lanes.record.history import WorkerHistory
from lanes.repo.paths import Repo
from lanes.repo.trailers import BOOKKEEPING_TRAILER
from lanes.util.files import read_text, write_text
from runners.git.rebase import RebaseConflict, Rebaser
from runners.workspace.base import Workspace
from runners.workspace.worktree import Worktree, is_within

_REBASING = "loop-tui-rebasing"  # in the git folder while a rebase writes files; names the old head and work commit
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class WorktreeWorkspace(Worktree, Workspace):
    """A workspace that is the worker's own worktree, on its own branch."""

    def __init__(self, repo: Repo, spec: LaneSpec) -> None:
        super().__init__(repo, worktree_of(spec.name))
        self.spec, self.slot = spec, spec.slot
        self.branch = spec.branch
        self.rebaser = Rebaser(repo.git, spec)
        self.saved_refs: list[str] = []  # the refs of work that `repair` had to take out
        self.renumbered: dict[str, str] = {}  # lessons that the last `sync` renumbered, old id to new

    def repair(self, base: str) -> None:
        (self.repo.common_dir / f"refs/heads/{self.branch}.lock").unlink(missing_ok=True)
        tip = self.repo.git.resolve(f"refs/heads/{self.branch}")
        if not self.exists():
            self.create(tip or base)
        self.clear_stale_locks()
        self._undo_interrupted_rebase()
        for marker, operation in _OPERATIONS.items():
            if (self.git_dir / marker).exists():
                self.saved_refs.append(self.save_work())
                if self.git.try_run(operation, "--abort").status:
                    self.git.try_run(operation, "--quit")
        if Repo(self.path).current_branch() != self.branch or not tip:
            self._return_to_branch(tip, base)

    def _undo_interrupted_rebase(self) -> None:
        """Restore the files from before an interrupted rebase. Half-written ones would otherwise count as work."""
        head, _, snapshot = (read_text(self.git_dir, _REBASING) or "").partition(" ")
        if head and head == self.git.resolve("HEAD") and self.git.has_commit(snapshot):
            self.saved_refs.append(self.save_work())
            self._check_out_files(snapshot, head)
        (self.git_dir / _REBASING).unlink(missing_ok=True)

    def _check_out_files(self, files: str, head: str) -> None:
        """Set the working files to the tree `files`, and HEAD and the index to `head`."""
        self.stage()
        self.git("read-tree", "--reset", "-u", files)
        self.git("reset", "--quiet", "--mixed", head)

    def _return_to_branch(self, tip: str | None, base: str) -> None:
        head = self.git.resolve("HEAD") or tip or base
        if tip and (self.git.contains(tip, head) or self.git.contains(base, head)):
            # The agent only checked out an existing commit, so its work is still on the branch.
            if self.git.try_run("checkout", "--quiet", "--detach", tip).status:
                self.saved_refs.append(self.reset_to(tip))
            head = tip
        elif tip and not self.git.contains(head, tip):
            self.saved_refs.append(self.save_commit(tip))
        self.git("update-ref", f"refs/heads/{self.branch}", head)
        self.git("symbolic-ref", "HEAD", f"refs/heads/{self.branch}")

    def non_work_paths(self) -> set[str]:
        return {*self.setup_leftovers(), *super().non_work_paths()}

    def paths_not_to_stage(self) -> set[str]:
        durable = self.setup_state().durable
        # Each folder of dependencies is named once. git refuses a pathspec for an ignored path, even to exclude it.
        return {
            next((folder for folder in durable if is_within(path, (folder,))), path) for path in self.setup_leftovers()
        }

    def persist_edits(self, paths: Sequence[str], message: str) -> None:
        """Commit the edits, marked as bookkeeping."""
        inside = [path for path in paths if not path.startswith(("/", "../"))]
        if dirty := self.git.dirty_paths(*inside) if inside else []:
            self.git.try_run("add", "--all", "--", *dirty)
            if staged := self.git.list_paths("diff", "--cached", "-z", "--name-only", "--no-renames", "--", *dirty):
                self.git(
                    "commit",
                    "--quiet",
                    "--no-gpg-sign",
                    "-m",
                    message,
                    "-m",
                    BOOKKEEPING_TRAILER,
                    "--",
                    *staged,
                    env=self.repo.git.fallback_identity,
                )

    def starting_commit(self, base: str) -> str:
        return base

    def landable_commit(self) -> str:
        return self.make_work_commit()

    def reset_to(self, commit: str) -> str:
        """Discard all work above the commit, and return the ref under which it is saved."""
        saved = self.save_work()
        self.stage()
        self.git("reset", "--quiet", "--hard", commit)
        return saved

    def sync(self, base: str, history: WorkerHistory) -> tuple[WorkspaceSynced, list[str]]:
        """Rebase onto the base, including uncommitted files. Return the new state and the conflicting paths.

        After a conflict nothing has changed.
        """
        head = self.head()
        landed = [commit for commit in history.landed_commits if self.repo.git.contains(head, commit)]
        self.renumbered = {}
        try:
            onto, moved, conflicts = base, self._rebase(base, landed), []
        except RebaseConflict as conflict:
            onto = history.workspace.onto if history.workspace else base
            moved, conflicts = {}, conflict.paths or ["a renamed folder"]
        commits = int(self.git("rev-list", "--count", "--no-merges", "HEAD", "--not", base, *landed))
        candidates = {run: moved[each.commit] for run, each in history.candidates.items() if each.commit in moved}
        return WorkspaceSynced(
            os.fspath(self.path), onto, commits, len(self.uncommitted_paths()), candidates
        ), conflicts

    def _rebase(self, base: str, landed: list[str]) -> dict[str, str]:
        """Rebase the branch and its files, and return the new id of each commit that moved."""
        head, snapshot = self.head(), self.make_work_commit()
        rebased = self.rebaser.rebase(base, head, landed=landed, snapshot=snapshot if snapshot != head else None)
        if rebased.tip != head:
            tree = rebased.uncommitted_tree
            if tree or rebased.has_dropped_commits:
                self.save_commit(snapshot)
            write_text(self.git_dir / _REBASING, f"{head} {snapshot}")
            self._check_out_files(tree or rebased.tip, rebased.tip)
            (self.git_dir / _REBASING).unlink()
            self.renumbered = rebased.renumbered
        return {old: new for old, new in rebased.moved.items() if old != new}
