"""Reads what a range of commits changes. It compares blobs, so no git attribute or diff driver can hide a line."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from msgspec import Struct

from lanes.repo.git import Git, split_names

MAX_FILE_BYTES = 16 * 2**20  # a larger file reads as empty, and large_diff holds it
_BATCH_BYTES = 48 * 2**20
_SUBMODULE, _LINK, _EXECUTABLE = "160000", "120000", "100755"
_DIFF_TREE = ("diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--find-renames", "-l2000", "--ignore-submodules=none")


class FileVersion(NamedTuple):
    """A file's path, mode and blob id on one side of a change."""

    path: str
    mode: str
    blob: str

    @property
    def is_file(self) -> bool:
        return self.mode not in (_SUBMODULE, _LINK)

    @property
    def is_executable(self) -> bool:
        return self.mode == _EXECUTABLE


class TreeChange(NamedTuple):
    """One added, deleted, modified or renamed file. A side is None where the file does not exist."""

    before: FileVersion | None
    after: FileVersion | None

    @property
    def paths(self) -> tuple[str, ...]:
        """Return the file's path, or both paths of a rename, the old one first."""
        return tuple(dict.fromkeys(side.path for side in self if side))

    @property
    def path(self) -> str:
        return self.paths[-1]

    @property
    def keeps_content(self) -> bool:
        return bool(self.before and self.after and self.before.blob == self.after.blob)


class CommitDiff(NamedTuple):
    """The changes of one commit, or the net changes of a range that ends at `commit`."""

    commit: str
    changes: list[TreeChange]


class ContentChange(Struct, frozen=True, dict=True):
    """A change with the file's contents. A side that is missing, too large or not a regular file is empty."""

    change: TreeChange
    before: bytes
    after: bytes

    @property
    def is_binary(self) -> bool:
        return b"\0" in self.after[:8000] and not self.after.startswith(_UTF16_MARKS)

    @cached_property
    def old_text(self) -> str:
        return decode_text(self.before)

    @cached_property
    def new_text(self) -> str:
        return decode_text(self.after)


_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def decode_text(content: bytes) -> str:
    """Decode UTF-8 or UTF-16 content and normalise its line endings. Return "" for binary content."""
    if content.startswith(_UTF16_MARKS):
        return content.decode("utf-16", "replace").replace("\r\n", "\n")
    return "" if b"\0" in content[:8000] else content.decode("utf-8-sig", "replace").replace("\r\n", "\n")


class CommitRange:
    """The commits in `old..new`: their messages, their individual diffs and their net diff."""

    def __init__(self, git: Git, old: str, new: str, operator_commit: str = "") -> None:
        """Read the range. `operator_commit` holds the files that the agent started with, if they differ from `old`."""
        self.git, self.old, self.operator_commit = git, old, operator_commit
        log = split_names(
            git.run_cached([old, new], "log", "-z", "--reverse", "--format=%H %B", new, "--not", old, "--")
        )
        self.messages = {commit: message for commit, _, message in (entry.partition(" ") for entry in log)}
        commit_ids = "".join(f"{commit}\n" for commit in self.messages).encode()
        self.commit_diffs = _parse_diffs(git(*_DIFF_TREE, "--stdin", stdin=commit_ids), "")
        net_diffs = self.commit_diffs if len(self.commit_diffs) < 2 else _parse_diffs(git(*_DIFF_TREE, old, new), new)
        self.net_diff = net_diffs[0] if net_diffs else CommitDiff(new, [])
        self.text_at = cache(self._text_at)
        self._loaded: dict[str, bytes] = {}

    @cached_property
    def base_versions(self) -> dict[str, FileVersion]:
        """Return the base's version of each touched path that exists on the base."""
        first: dict[str, FileVersion | None] = {}
        for before, after in (change for diff in self.commit_diffs for change in diff.changes):
            if before:
                first.setdefault(before.path, before)
            if after:
                first.setdefault(after.path, None)
        return {path: version for path, version in first.items() if version}

    def is_operator_change(self, diff: CommitDiff, path: str) -> bool:
        """Return whether the agent only committed the operator's uncommitted version of the path."""
        if not self.operator_commit:
            return False
        return self.text_at(self.operator_commit, path) == self.text_at(diff.commit, path)

    def size(self, version: FileVersion | None) -> int:
        return self._sizes[version.blob] if version and version.is_file else 0

    def with_contents(self, changes: Iterable[TreeChange]) -> Iterator[ContentChange]:
        """Yield each change with its contents.

        Blobs are read in batches, so that a huge diff needs neither unbounded memory nor one process per file.
        """
        batch: list[TreeChange] = []
        size = 0
        for change in changes:
            batch.append(change)
            size += sum(self._sizes[blob] for blob in self._readable_blobs(change))
            if size > _BATCH_BYTES:
                yield from self._read_batch(batch)
                batch, size = [], 0
        yield from self._read_batch(batch)

    def _read_batch(self, changes: list[TreeChange]) -> Iterator[ContentChange]:
        wanted = {blob for change in changes for blob in self._readable_blobs(change)}
        if wanted - self._loaded.keys():
            # Usually the whole range fits in one batch, which all gates then share.
            everything = {blob for blob, size in self._sizes.items() if size <= MAX_FILE_BYTES}
            fits = sum(self._sizes[blob] for blob in everything) <= _BATCH_BYTES
            self._loaded = self._read_blobs(list(everything if fits else wanted))
        loaded = self._loaded
        for change in changes:
            before, after = (loaded.get(side.blob, b"") if side and side.is_file else b"" for side in change)
            yield ContentChange(change, before, after)

    def _readable_blobs(self, change: TreeChange) -> list[str]:
        return [side.blob for side in change if side and 0 < self.size(side) <= MAX_FILE_BYTES]

    def _read_blobs(self, blobs: list[str]) -> dict[str, bytes]:
        output = self.git.try_run("cat-file", "--batch", stdin="\n".join([*blobs, ""]).encode()).output
        contents, position = {}, 0
        for blob in blobs:
            start = output.index(b"\n", position) + 1
            position = start + self._sizes[blob] + 1
            contents[blob] = output[start : position - 1]
        return contents

    @cached_property
    def _sizes(self) -> dict[str, int]:
        sides = (side for diff in self.commit_diffs for change in diff.changes for side in change)
        blobs = dict.fromkeys(side.blob for side in sides if side and side.is_file)
        sizes = self.git("cat-file", "--batch-check=%(objectsize)", stdin="\n".join([*blobs, ""]).encode())
        return dict(zip(blobs, map(int, sizes.split()), strict=True))

    def _text_at(self, commit: str, path: str) -> str | None:
        content = self.git.read_file(commit, path)
        return None if content is None else decode_text(content)


def _parse_diffs(raw: str, commit: str) -> list[CommitDiff]:
    """Parse the output of `git diff-tree --raw -z`. Changes before the first commit id are assigned to `commit`."""
    changes: dict[str, list[TreeChange]] = {}
    fields = iter(raw.split("\0")[:-1])
    for field in fields:
        if not field.startswith(":"):
            commit = field
            continue
        old_mode, new_mode, old_blob, new_blob, status = field[1:].split()
        old_path = next(fields)
        new_path = next(fields) if status.startswith("R") else old_path
        before = None if status == "A" else FileVersion(old_path, old_mode, old_blob)
        after = None if status == "D" else FileVersion(new_path, new_mode, new_blob)
        changes.setdefault(commit, []).append(TreeChange(before, after))
    return [CommitDiff(*each) for each in changes.items()]
