"""Divides a lane's paths, items and budget among the lanes that it is split into. Does no I/O."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

from msgspec import Struct

from lanes.model.spending.budget import ATTEMPTS, TOKENS, Budget, BudgetBalance
from lanes.model.types import Item
from lanes.util.globs import globs_intersect, matches
from lanes.util.text import format_count, one_line

OwnedGlobs = Mapping[str, tuple[str, ...]]

_WILDCARD = re.compile(r"\*\*/|\*\*|\*|\?")
# Sample expansions of each wildcard, shortest first. No real glob contains these characters.
_SAMPLES = {
    "**/": ("", "\1/", "\1/\1/"),
    "**": ("\1", "\1\1", "\1/\1/\1"),
    "*": ("\1", "\1\1", "\1\1\1"),
    "?": "\1\1\1",
}
_PATH = re.compile(r"[\w.*/@+-]+")


class SplitError(Exception):
    """The lane cannot be split as asked. The message says why."""


class LaneShare(Struct, frozen=True, kw_only=True):
    """What one child lane gets from a split."""

    name: str
    owns: tuple[str, ...]
    items: tuple[Item, ...]
    runs: int | None  # its run budget, if the parent had one


def divide_paths(parent: Sequence[str], given: OwnedGlobs, others: OwnedGlobs, files: Collection[str]) -> OwnedGlobs:
    """Return the globs that each child owns. Raises SplitError if they overlap or lie outside the parent's.

    A child that is given no globs gets some of the parent's. `others` holds the other lanes' globs, and `files` the
    repository's files.
    """
    owns = {name: [_normalise_glob(glob, files) for glob in globs] for name, globs in given.items()}
    named = [glob for globs in owns.values() for glob in globs]
    for glob in named:
        if parent and not all(matches(sample, parent) for sample in _sample_paths(glob)):
            raise SplitError(f"{glob} lies outside the lane's paths: {', '.join(parent)}")
        for lane, other_globs in () if parent else others.items():
            if _any_overlap([glob], other_globs):
                raise SplitError(f"{glob} overlaps the paths of lane {lane}")
    if parent and (without_globs := [name for name, globs in owns.items() if not globs]):
        free = [glob for glob in parent if not _any_overlap([glob], named)]
        if len(free) < len(without_globs):
            shortage = f"{format_count(len(free), 'glob')} for {format_count(len(without_globs), 'lane')}"
            raise SplitError(
                f"its paths cannot be divided, with {shortage}; give each its own: --set {without_globs[0]}=GLOB"
            )
        for name, globs in _distribute_globs(free, without_globs).items():
            owns[name] = globs
    for one, other in combinations(owns, 2):
        if _any_overlap(owns[one], owns[other]):
            raise SplitError(f"the paths of {one} and {other} overlap; give each its own: --set {one}=GLOB")
    return {name: tuple(globs) for name, globs in owns.items()}


def divide_items(items: Sequence[Item], owns: OwnedGlobs) -> dict[str, tuple[Item, ...]]:
    """Assign each item to a child, keeping items that depend on each other together.

    A group goes to the child whose paths it mentions most, or else to the child with the fewest items.
    """
    taken: dict[str, list[int]] = {name: [] for name in owns}
    unclaimed = []
    for group in _dependency_groups(items):
        words = [word for index in group for word in _PATH.findall(f"{items[index].text} {items[index].detail}")]
        votes = {name: sum(_is_within(word, globs) for word in words) for name, globs in owns.items()}
        if any(votes.values()):
            taken[max(votes, key=votes.__getitem__)] += group
        else:
            unclaimed.append(group)
    for group in sorted(unclaimed, key=len, reverse=True):
        min(taken.values(), key=len).extend(group)
    return {name: tuple(items[index] for index in sorted(indexes)) for name, indexes in taken.items()}


def divide_budget(balance: BudgetBalance, children: int) -> Budget:
    """Return one child's equal share of what is free, rounded down so that the shares never exceed it."""
    limits = {}
    for name, free in balance.free.items():
        steps = 1 if name in (ATTEMPTS, TOKENS) else 10_000
        limits[name] = math.floor(round(max(0, free) * steps, 6)) // children / steps
    return Budget(limits, balance.period)


def _normalise_glob(glob: str, files: Collection[str]) -> str:
    """Validate and normalise a glob. A folder becomes a glob for everything in it."""
    path = glob.replace("\\", "/").removeprefix("./")
    if path.startswith("/") or ".." in path.split("/") or not path.isprintable() or path in ("", "."):
        raise SplitError(f"`{one_line(glob, 80)}` is no path within the repository")
    is_folder = path.endswith("/") or any(file.startswith(f"{path}/") for file in files)
    return f"{path.rstrip('/')}/**" if is_folder else path


def _sample_paths(glob: str) -> list[str]:
    """Return made-up paths that the glob matches, so that it can be compared with another before any file exists."""
    return [_sample_path(glob.removeprefix("./").lstrip("/"), size) for size in range(3)]


def _sample_path(glob: str, size: int) -> str:
    return _WILDCARD.sub(lambda found: _SAMPLES[found[0]][size], glob)


def _any_overlap(some: Sequence[str], others: Sequence[str]) -> bool:
    return any(globs_intersect(one, other) for one in some for other in others)


def _distribute_globs(globs: Sequence[str], names: Sequence[str]) -> dict[str, list[str]]:
    """Distribute globs evenly, giving one to the child that it names as long as every other child still gets one."""
    assigned: dict[str, list[str]] = {name: [] for name in names}
    named_child = {glob: next((name for name in names if name in re.split(r"[/.*_]", glob)), "") for glob in globs}
    for left, glob in zip(range(len(globs), 0, -1), sorted(globs, key=lambda each: not named_child[each]), strict=True):
        empty = [name for name in names if not assigned[name]]
        allowed = empty if left <= len(empty) else names
        name = named_child[glob] if named_child[glob] in allowed else min(allowed, key=lambda each: len(assigned[each]))
        assigned[name].append(glob)
    return assigned


def _is_within(word: str, globs: Sequence[str]) -> bool:
    path = word.removeprefix("./").rstrip("./")
    return matches(path, globs) or ("/" in word and matches(f"{path}/\1", globs))


def _dependency_groups(items: Sequence[Item]) -> list[list[int]]:
    """Return the item indexes, grouped by the dependencies that connect them, in order of each group's first item."""
    index_by_id = {item.id: index for index, item in enumerate(items)}
    groups = [[index] for index in range(len(items))]
    for index, item in enumerate(items):
        for needed in (index_by_id[name] for name in item.needs if name in index_by_id):
            smaller, larger = sorted((groups[index], groups[needed]), key=len)
            if smaller is not larger:
                larger += smaller
                for member in smaller:
                    groups[member] = larger
    return list({id(group): group for group in groups}.values())
