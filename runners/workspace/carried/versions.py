"""Reads, compares, merges and writes versions of a loop file."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from lanes.knowledge.edit import merge_entries
from lanes.knowledge.read import INDEX_FILE, LOG_FILE
from lanes.util.errors import FileError
from lanes.util.files import read_bytes, write_bytes
from runners.git.merging.line_merge import merge_lines

Contents = dict[str, bytes | None]  # by path; None for a file that does not exist


def as_pathspecs(globs: Collection[str]) -> list[str]:
    return [f":(glob){glob}" if "*" in glob else f":(literal){glob}" for glob in dict.fromkeys(globs)]


def merge_versions(
    path: str, origin: bytes | None, ours: bytes | None, theirs: bytes | None
) -> tuple[bytes | None, bool]:
    """Return the merge of two versions, and whether they conflicted. `theirs`, the checkout's, wins a conflict."""
    if ours in (origin, theirs):
        return theirs, False
    if theirs == origin:
        return ours, False
    is_list = path in (INDEX_FILE, LOG_FILE)
    if (
        is_list
        and ours
        and theirs
        and (both := merge_entries(origin or b"", ours, theirs, is_index=path == INDEX_FILE))
    ):
        return both, False
    if ours is None or theirs is None or origin is None:
        return theirs, True
    merged = merge_lines(origin, ours, theirs, adds_anywhere=True)
    return merged.data, bool(merged.conflicts)


def count_lines(data: bytes) -> Counter[bytes]:
    return Counter(data.splitlines())


def distance(one: bytes, other: bytes) -> int:
    """Return the number of lines that only one of the two versions has."""
    first, second = count_lines(one), count_lines(other)
    return (first - second).total() + (second - first).total()


def read_version(root: Path, path: str) -> bytes | None:
    with suppress(FileError):  # too large, or no regular file
        return read_bytes(root, path)
    return None


def write_version(root: Path, path: str, data: bytes | None) -> None:
    if data == read_version(root, path):
        return
    if data is None:
        (root / path).unlink()
    else:
        write_bytes(root / path, data)
