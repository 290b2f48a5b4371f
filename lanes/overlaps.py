"""Whether two lanes own the same path, told from their globs alone."""

import re
from collections.abc import Iterable
from itertools import combinations, product

from msgspec import Struct

from lanes.globs import normalised
from lanes.layouts import LAYOUTS
from lanes.model import LaneSpec


class Overlap(Struct, frozen=True):
    lanes: tuple[str, str]
    globs: tuple[str, str]

    def __str__(self) -> str:
        return f"lane {self.lanes[0]}'s `{self.globs[0]}` overlaps lane {self.lanes[1]}'s `{self.globs[1]}`"


def clashes_of(specs: Iterable[LaneSpec]) -> list[Overlap]:
    """The overlaps that are errors."""
    pairs = combinations(specs, 2)
    rivals = (
        (one, other) for one, other in pairs if not (one.layout == other.layout and LAYOUTS[one.layout].may_overlap)
    )
    return [overlap for pair in rivals for overlap in overlaps(pair)]


def overlaps(specs: Iterable[LaneSpec]) -> list[Overlap]:
    """Each pair of globs, owned by two lanes, that some path would match."""
    return [
        Overlap((one.name, other.name), globs)
        for one, other in combinations(specs, 2)
        for globs in product(one.owns, other.owns)
        if _intersect(*globs)
    ]


def _intersect(one: str, other: str) -> bool:
    """Walks both globs in step, over every character that both could take."""
    left, right = _tokens(one), _tokens(other)
    seen: set[tuple[int, int]] = set()
    pending = [(0, 0)]
    while pending:
        if (places := pending.pop()) in seen:
            continue
        seen.add(places)
        i, j = places
        pending += [(i + step, j) for step in _SKIPS.get(left[i], ())]
        pending += [(i, j + step) for step in _SKIPS.get(right[j], ())]
        if any(_takes(left[i], char) and _takes(right[j], char) for char in (left[i], right[j], "a") if len(char) == 1):
            pending.append((i + (left[i] not in _SKIPS), j + (right[j] not in _SKIPS)))
    return (len(left) - 1, len(right) - 1) in seen


_END, _FOLDERS = "", "**/"
_SKIPS = {"*": (1,), "**": (1,), _FOLDERS: (1, 3)}  # how far each may move on without taking a character


def _tokens(glob: str) -> list[str]:
    parts = re.findall(r"\*\*/|\*\*|.", normalised(glob), re.DOTALL)
    return [*(token for part in parts for token in ((_FOLDERS, "**", "/") if part == _FOLDERS else (part,))), _END]


def _takes(token: str, char: str) -> bool:
    return token in ("**", char) or (token in ("*", "?") and char != "/")
