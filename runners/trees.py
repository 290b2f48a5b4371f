"""Reads and edits a lane's loop files in git's object store."""

import tempfile
from collections.abc import Mapping
from typing import NamedTuple

from lanes.git import Git, GitError, split_names
from lanes.knowledge import FOLDER, INDEX, LOG
from lanes.model import LanePaths


class File(NamedTuple):
    """A file's mode and blob id in a git tree."""

    mode: str
    blob: str

    @property
    def is_regular(self) -> bool:
        return self.mode.startswith("100")


Files = Mapping[str, File]
Changes = dict[str, File | None]  # None removes the path


class Trees:
    """Reads and edits git trees without a worktree. Objects never change, so each is read only once."""

    def __init__(self, git: Git, paths: LanePaths) -> None:
        self.git, self.paths = git, paths
        self._listings: dict[str, Files] = {}
        self._blobs: dict[str, bytes] = {}

    def of(self, commit: str) -> str:
        return self.git.about([commit], "rev-parse", f"{commit}^{{tree}}")

    def loop_files(self, tree: str) -> Files:
        """Return the tree's task, lock, block and done files, and its lesson files, by path."""
        if tree not in self._listings:
            paths = self.paths
            wanted = (paths.task, paths.lock, *paths.blocked, *paths.done, INDEX, FOLDER, LOG)
            listing = self.git.about([tree], "ls-tree", "-r", "-z", tree, *filter(None, wanted))
            rows = (row.split("\t", 1) for row in split_names(listing))
            self._listings[tree] = {path: File(*details.split()[::2]) for details, path in rows}
        return self._listings[tree]

    def differences(self, old: str, new: str) -> dict[str, tuple[File, File]]:
        """Return each changed path with its old and new entry. On a side that lacks it, `is_regular` is false."""
        fields = self.git.names("diff-tree", "-r", "-z", "--no-renames", old, new)
        rows = zip((details[1:].split() for details in fields[::2]), fields[1::2], strict=True)
        return {path: (File(row[0], row[2]), File(row[1], row[3])) for row, path in rows}

    def read(self, file: File | None) -> bytes:
        """Return the file's content, or nothing if it is missing or not a regular file."""
        if file is None or not file.is_regular:
            return b""
        if file.blob not in self._blobs:
            done = self.git.attempt("cat-file", "blob", file.blob)
            if done.status:
                raise GitError(f"git cannot read {file.blob}: {done.errors}")
            self._blobs[file.blob] = done.output
        return self._blobs[file.blob]

    def rewritten(self, file: File | None, data: bytes) -> File:
        """Store `data` as a blob, and return an entry for it that keeps the mode of `file`."""
        if file and data == self.read(file):
            return file
        blob = self.git("hash-object", "-w", "--stdin", stdin=data)
        self._blobs[blob] = data
        return File(file.mode if file else "100644", blob)

    def edit(self, tree: str, changes: Changes) -> str:
        """Return the id of the tree with the changes applied."""
        known = self.loop_files(tree)
        changes = {path: file for path, file in changes.items() if file is None or file != known.get(path)}
        if not changes:
            return tree
        removed = ("0", "0" * len(tree))
        rows = "".join(f"{' '.join(file or removed)}\t{path}\0" for path, file in changes.items())
        with tempfile.TemporaryDirectory() as folder:
            index = {"GIT_INDEX_FILE": f"{folder}/index"}
            self.git("read-tree", tree, env=index)
            self.git("update-index", "-z", "--index-info", stdin=rows.encode(errors="surrogateescape"), env=index)
            return self.git("write-tree", env=index)
