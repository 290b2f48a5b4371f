"""Reads and edits a lane's loop files in git's object store."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from lanes.knowledge.read import INDEX_FILE, KNOWLEDGE_DIR, LOG_FILE
from lanes.model.types import LanePaths
from lanes.repo.git import Git, split_names

_FOLDER_MODE = "040000"
_KINDS = {_FOLDER_MODE: "tree", "160000": "commit"}  # by mode; all else is a blob


class TreeEntry(NamedTuple):
    """A file's mode and blob id in a git tree."""

    mode: str
    blob: str

    @property
    def is_regular(self) -> bool:
        return self.mode.startswith("100")


TreeEntries = Mapping[str, TreeEntry]
TreeChanges = dict[str, TreeEntry | None]  # None removes the path


class TreeEditor:
    """Reads and edits git trees without a working tree. Objects never change, so each is read only once."""

    def __init__(self, git: Git, paths: LanePaths) -> None:
        self.git, self.paths = git, paths
        self._listings: dict[str, TreeEntries] = {}
        self._blobs: dict[str, bytes] = {}

    def tree_of(self, commit: str) -> str:
        return self.git.run_cached([commit], "rev-parse", f"{commit}^{{tree}}")

    def loop_files(self, tree: str) -> TreeEntries:
        """Return the tree's task, backlog, lock, block and done files, and its lesson files, by path."""
        if tree not in self._listings:
            paths = self.paths
            wanted = (
                paths.task,
                paths.source,
                paths.lock,
                *paths.blocked,
                *paths.done,
                INDEX_FILE,
                KNOWLEDGE_DIR,
                LOG_FILE,
            )
            listing = self.git.run_cached([tree], "ls-tree", "-r", "-z", tree, *filter(None, wanted))
            rows = (row.split("\t", 1) for row in split_names(listing))
            self._listings[tree] = {path: TreeEntry(*details.split()[::2]) for details, path in rows}
        return self._listings[tree]

    def differences(self, old: str, new: str) -> dict[str, tuple[TreeEntry, TreeEntry]]:
        """Return each changed path with its old and new entry. On a side that lacks it, `is_regular` is false."""
        fields = split_names(self.git.run_cached([old, new], "diff-tree", "-r", "-z", "--no-renames", old, new))
        rows = zip((details[1:].split() for details in fields[::2]), fields[1::2], strict=True)
        return {path: (TreeEntry(row[0], row[2]), TreeEntry(row[1], row[3])) for row, path in rows}

    def read(self, file: TreeEntry | None) -> bytes:
        """Return the file's content, or nothing if it is missing or not a regular file."""
        if file is None or not file.is_regular:
            return b""
        if file.blob not in self._blobs:
            self._blobs[file.blob] = self.git.read_blob(file.blob)
        return self._blobs[file.blob]

    def write_blob(self, file: TreeEntry | None, data: bytes) -> TreeEntry:
        """Store `data` as a blob, and return an entry for it that keeps the mode of `file`."""
        if file and data == self.read(file):
            return file
        blob = self.git("hash-object", "-w", "--stdin", stdin=data)
        self._blobs[blob] = data
        return TreeEntry(file.mode if file else "100644", blob)

    def edit(self, tree: str, changes: TreeChanges) -> str:
        """Return the id of the tree with the changes applied."""
        known = self.loop_files(tree)
        changes = {path: file for path, file in changes.items() if file is None or file != known.get(path)}
        return (self._edit_folder(tree, changes) or self.git("mktree")) if changes else tree

    def _edit_folder(self, tree: str | None, changes: TreeChanges) -> str | None:
        """Return the id of a folder's tree with the changes applied, or None if nothing is left in it.

        Only the folders that change are read, so the size of the repository does not matter.
        """
        listing = self.git.run_cached([tree], "ls-tree", "-z", "--full-tree", tree) if tree else ""
        rows = (row.split("\t", 1) for row in split_names(listing))
        entries = {name: TreeEntry(*details.split()[::2]) for details, name in rows}
        folders = {name: entry.blob for name, entry in entries.items() if entry.mode == _FOLDER_MODE}
        changes_inside: dict[str, TreeChanges] = defaultdict(dict)
        for path, file in changes.items():
            name, _, rest = path.partition("/")
            if rest:
                changes_inside[name][rest] = file
            elif file:
                entries[name] = file
            elif name not in folders:
                entries.pop(name, None)
        for name, inside in changes_inside.items():
            if edited := self._edit_folder(folders.get(name), inside):
                entries[name] = TreeEntry(_FOLDER_MODE, edited)
            elif name in folders and not changes.get(name):
                del entries[name]
        text = "".join(f"{mode} {_KINDS.get(mode, 'blob')} {blob}\t{name}\0" for name, (mode, blob) in entries.items())
        # A partial clone may lack objects that the folder names.
        return self.git("mktree", "-z", "--missing", stdin=text.encode(errors="surrogateescape")) if entries else None
