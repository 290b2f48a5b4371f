"""Finds lanes that own the same path, judging only by their globs."""

from collections.abc import Iterable
from itertools import combinations, product

from msgspec import Struct

from lanes.layouts import LAYOUTS
from lanes.model.types import LaneSpec
from lanes.util.globs import globs_intersect


class Overlap(Struct, frozen=True):
    """Two lanes, and a glob of each, that can match the same path."""

    lanes: tuple[str, str]
    globs: tuple[str, str]

    def __str__(self) -> str:
        return f"lane {self.lanes[0]}'s `{self.globs[0]}` overlaps lane {self.lanes[1]}'s `{self.globs[1]}`"


def forbidden_overlaps(specs: Iterable[LaneSpec]) -> list[Overlap]:
    """Return the overlaps that are errors: all except those within a layout that allows them."""
    pairs = combinations(specs, 2)
    exclusive_pairs = (
        (one, other)
        for one, other in pairs
        if not (one.layout == other.layout and LAYOUTS[one.layout].lanes_may_overlap)
    )
    return [overlap for pair in exclusive_pairs for overlap in find_overlaps(pair)]


def find_overlaps(specs: Iterable[LaneSpec]) -> list[Overlap]:
    """Return each pair of globs, owned by two different lanes, that some path would match."""
    return [
        Overlap((one.name, other.name), globs)
        for one, other in combinations(specs, 2)
        for globs in product(one.owns, other.owns)
        if globs_intersect(*globs)
    ]
