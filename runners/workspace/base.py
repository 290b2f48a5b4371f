"""Defines what all workspaces have in common."""

import os
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from lanes.layouts.base import Layout
from lanes.layouts.shared.file_editor import LaneFileEditor
from lanes.model.types import BlockRequest, LaneSpec
from lanes.repo.paths import Repo
from runners.git.merging.rebase import Rebaser
from runners.workspace.directory import WorkingDirectory


class Workspace(WorkingDirectory, ABC):
    """Where a lane's agent works: the lane's own clone, or the operator's checkout."""

    spec: LaneSpec
    branch: str
    rebaser: Rebaser

    @staticmethod
    @abstractmethod
    def prompt_rules(lane: str, branch: str, base: str | None) -> tuple[str, ...]:
        """Return the points of a prompt that tell the agent where it is, and how to commit there."""

    @staticmethod
    @abstractmethod
    def check_procedure(base: str | None) -> str:
        """Return the words that complete "your commits are ... only if these pass" in a prompt."""

    @staticmethod
    @abstractmethod
    def commit_marker_variables(run: str) -> dict[str, str]:
        """Return environment variables that mark every commit the agent makes, wherever it makes it."""

    @staticmethod
    @abstractmethod
    def write_block(layout: Layout, editor: LaneFileEditor, request: BlockRequest, now: float) -> None:
        """Write a block for the lane with `editor`, which edits the operator's checkout."""

    @staticmethod
    @abstractmethod
    def is_work_submitted(commits: Sequence[str]) -> bool:
        """Return whether the changes of a run that has these commits were put to the checks."""

    @staticmethod
    @abstractmethod
    def copy_files_for_review(repo: Repo, worker: str, folder: Path) -> None:
        """Copy the worker's files that no commit has into a reviewer's clone."""

    @abstractmethod
    def repair(self, base: str) -> None:
        """Return the workspace to a usable state, whatever was done to it. No agent may be running in it."""

    @abstractmethod
    def persist_edits(self, paths: Sequence[str], message: str) -> None:
        """Make the engine's own edits to these paths persist."""

    @abstractmethod
    def file_before_work(self, base: str, path: str) -> bytes | None:
        """Return one of the lane's files as it was before the current work, or None if it did not exist."""

    @abstractmethod
    def landable_commit(self) -> str:
        """Return a commit of all the work that could land."""

    def head(self) -> str:
        return self.git.resolve("HEAD") or self.git("rev-parse", "HEAD")  # rev-parse raises with git's error

    def non_work_paths(self) -> set[str]:
        """Return the paths that never count as part of the work."""
        return {self.spec.paths.lock, *self.spec.paths.blocked}

    def uncommitted_paths(self) -> list[str]:
        non_work = self.non_work_paths()
        return [path for path in self.git.dirty_paths() if path not in non_work]

    def paths_not_to_stage(self) -> set[str]:
        return set()

    def stage(self, env: Mapping[str, str] | None = None, *, tracked_only: bool = False) -> None:
        """Stage all changes, except in `paths_not_to_stage`. With `tracked_only`, add no new file."""
        pathspecs = os.fsencode("\0".join([".", *(f":(exclude,literal){path}" for path in self.paths_not_to_stage())]))
        add = ("add", "--update" if tracked_only else "--all", "--pathspec-from-file=-", "--pathspec-file-nul")
        # A nested repository without a commit cannot be added, and must not keep the rest from being saved.
        if self.git.try_run(*add, "--ignore-errors", stdin=pathspecs, env=env).status > 1:
            self.git(*add, stdin=pathspecs, env=env)

    def make_work_commit(self) -> str:
        """Return a commit of all files here, made without touching the branch, the index or any file."""
        head = self.head()
        if not self.uncommitted_paths():
            return head
        with tempfile.TemporaryDirectory(dir=self.git_dir) as folder:
            index = {"GIT_INDEX_FILE": f"{folder}/index"}
            if (self.git_dir / "index").exists():
                shutil.copy2(self.git_dir / "index", index["GIT_INDEX_FILE"])
            self.stage(index)
            tree = self.git("write-tree", env=index)
        message = f"Uncommitted work of lane {self.spec.lane}"
        return self.git("commit-tree", "-m", message, "-p", head, tree, env=self.repo.git.fallback_identity)

    def save_commit(self, commit: str) -> str:
        """Keep the commit under `refs/loop/saved`, and return the ref."""
        return save_commit(self.repo, self.spec.lane, commit)

    def save_work(self) -> str:
        """Keep all the work, committed or not, under `refs/loop/saved`, and return the ref."""
        return self.save_commit(self.make_work_commit())

    def changed_since(self, snapshot: str) -> list[str]:
        """Return the paths that have changed since the commit, ignoring the engine's bookkeeping."""
        then = self.rebaser.tree(snapshot)
        now = self.rebaser.without_bookkeeping(self.rebaser.tree(self.make_work_commit()), then)
        return [] if now == then else self.repo.git.changed_paths(then, now)

    @contextmanager
    def edit_files(self, message: str) -> Iterator[LaneFileEditor]:
        """Yield an editor for the lane's files, and persist its edits on exit with `message`."""
        editor = LaneFileEditor(self.path, self.spec.paths, self.repo.root)
        try:
            yield editor
        finally:
            self.persist_edits(list(dict.fromkeys(editor.changed_paths)), message)

    def edit_files_before_run(self, message: str) -> AbstractContextManager[LaneFileEditor]:
        """Return what `edit_files` does, for the edits that announce a run."""
        return self.edit_files(message)


def save_commit(repo: Repo, lane: str, commit: str) -> str:
    """Keep a lane's commit under `refs/loop/saved`, and return the ref."""
    ref = f"refs/loop/saved/{lane}/{commit[:12]}"
    repo.git("update-ref", ref, commit)
    return ref
