"""Does a three-way merge by lines. Unlike git's, it accepts changes to adjacent lines, as in a checklist."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_LONG_FILE_LINES = 2000


class LineMergeResult(NamedTuple):
    """The merged text, and where changes conflicted."""

    data: bytes
    conflicts: list[int]  # the line numbers in the origin at which a change was left out


class _Hunk(NamedTuple):
    start: int
    end: int
    lines: list[bytes]

    def overlaps(self, other: "_Hunk") -> bool:
        return self.start < other.end and other.start < self.end


def merge_lines(origin: bytes, changed: bytes, target: bytes, *, adds_anywhere: bool = False) -> LineMergeResult:
    """Return `target` with the edits that turned `origin` into `changed`, leaving out those that conflict.

    With `adds_anywhere`, an edit that only adds lines never conflicts.
    """
    lines = origin.splitlines(keepends=True)
    theirs = _hunks(lines, target)
    hunks, conflicts = list(theirs), []
    for hunk in _hunks(lines, changed):
        if hunk in theirs:
            continue
        if any(map(hunk.overlaps, theirs)) and not (adds_anywhere and hunk.start == hunk.end):
            conflicts.append(hunk.start + 1)
        else:
            hunks.append(hunk)
    result: list[bytes] = []
    reached = 0
    for hunk in sorted(hunks, key=lambda hunk: hunk[:2]):
        result += [*lines[reached : hunk.start], *hunk.lines]
        reached = max(reached, hunk.end)
    result += lines[reached:]
    terminated = (line if line.endswith((b"\n", b"\r")) else line + b"\n" for line in result[:-1])
    return LineMergeResult(b"".join([*terminated, *result[-1:]]), conflicts)


def _hunks(origin: list[bytes], data: bytes) -> list[_Hunk]:
    lines, hunks = data.splitlines(keepends=True), []
    for tag, start, end, first, last in _opcodes(origin, lines):
        if tag == "replace" and end - start == last - first:  # treat each reworded line as a separate hunk
            hunks += [_Hunk(at, at + 1, [line]) for at, line in enumerate(lines[first:last], start)]
        elif tag != "equal":
            hunks.append(_Hunk(start, end, lines[first:last]))
    return hunks


def _opcodes(old: list[bytes], new: list[bytes]) -> Sequence[tuple[str, int, int, int, int]]:
    """Compare two files. In a long one, lines that repeat, such as the fences of a plan, would take minutes."""
    return SequenceMatcher(None, old, new, autojunk=len(new) > _LONG_FILE_LINES).get_opcodes()
