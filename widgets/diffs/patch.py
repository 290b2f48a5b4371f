"""Parses one file's patch into numbered lines, and pairs each removed line with the line that replaced it."""

import re
from itertools import zip_longest
from typing import NamedTuple

from lanes.util.text import to_printable

MAX_LINE_LENGTH = 2000
MAX_COMPARISONS = 400  # in a larger edit, lines are paired by their position
MIN_LIKENESS = 0.4  # the share of their words that two lines must have in common to be one line that changed

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)")
_WORD = re.compile(r"\w+")
_HIDDEN_HEADERS = (
    *("diff --git", "index ", "--- ", "+++ ", "new file mode 100644", "deleted file", "similarity", "rename "),
)


class PatchLine(NamedTuple):
    """A line of code. A line that is on one side only has the number of the next line on the other."""

    sign: str  # "+", "-" or " "
    old: int
    new: int
    text: str  # as it is shown
    source: str  # as it is in the file

    @property
    def number(self) -> int:
        return self.old if self.sign == "-" else self.new


class Edit(NamedTuple):
    """Consecutive changed lines, each as a removed line and the added line that took its place."""

    pairs: list[tuple[PatchLine | None, PatchLine | None]]


class Gap(NamedTuple):
    """The unchanged lines that are left out before a hunk."""

    lines: int
    heading: str  # the function or section in which the hunk begins


PatchItem = PatchLine | Edit | Gap | str  # a string is a remark, such as a change of mode


def parse_patch(patch: str) -> list[PatchItem]:
    items: list[PatchItem] = []
    removed: list[PatchLine] = []
    added: list[PatchLine] = []
    remarks: list[str] = []  # on the last line of a side, which may lie inside an edit
    old, new, in_hunk = 1, 1, False
    for source in [*patch.split("\n"), ""]:
        sign = source[:1]
        if in_hunk and sign in ("+", "-"):
            (added if sign == "+" else removed).append(_line(source, old, new))
            old, new = old + (sign == "-"), new + (sign == "+")
            continue
        if in_hunk and sign == "\\":
            side = "The old file has" if removed and not added else "There is"
            remarks.append(f"{side} no line break at the end.")
            continue
        if removed or added:
            items.append(Edit(_paired(removed, added)))
        items += remarks
        removed, added, remarks = [], [], []
        if in_hunk and sign == " ":
            items.append(_line(source, old, new))
            old, new = old + 1, new + 1
        elif hunk := _HUNK.match(source):
            # A side with no lines names the line before the hunk.
            start = int(hunk[3]) + (hunk[4] == "0")
            if (skipped := start - (new if in_hunk else 1)) > 0:
                items.append(Gap(skipped, hunk[5]))
            old, new, in_hunk = int(hunk[1]) + (hunk[2] == "0"), start, True
        elif source:
            in_hunk = False
            items += [] if source.startswith(_HIDDEN_HEADERS) else [source]
    return items


def _line(source: str, old: int, new: int) -> PatchLine:
    code = source[1:].removesuffix("\r")
    text = to_printable(code[:MAX_LINE_LENGTH])
    if len(code) > MAX_LINE_LENGTH:
        text += f" … {len(code) - MAX_LINE_LENGTH:,} more characters"
    return PatchLine(source[0], old, new, text, code[:MAX_LINE_LENGTH])


def _paired(removed: list[PatchLine], added: list[PatchLine]) -> list[tuple[PatchLine | None, PatchLine | None]]:
    """Pair each removed line with the added line that is most like it, in order, and the others by position."""
    if not 1 < len(removed) * len(added) <= MAX_COMPARISONS:
        return list(zip_longest(removed, added))
    pairs: list[tuple[PatchLine | None, PatchLine | None]] = []
    added_words = [set(_WORD.findall(each.text)) for each in added]
    next_removed = next_added = 0
    for index, each in enumerate(removed):
        words = set(_WORD.findall(each.text))
        scores = [len(words & other) / (len(words | other) or 1) for other in added_words[next_added:]]
        if (best := max(scores, default=0)) >= MIN_LIKENESS:
            match = next_added + scores.index(best)
            pairs += [*zip_longest(removed[next_removed:index], added[next_added:match]), (each, added[match])]
            next_removed, next_added = index + 1, match + 1
    return [*pairs, *zip_longest(removed[next_removed:], added[next_added:])]
