"""Divides a lane's paths, items and budget among the lanes that it is split into. Does no I/O."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

from msgspec import Struct

from lanes.budget import ATTEMPTS, TOKENS, Budget, Envelope
from lanes.globs import intersect, matches
from lanes.model import Item
from lanes.pattern import Pattern
from lanes.text import counted, one_line

Owns = Mapping[str, tuple[str, ...]]

_WILDCARD = Pattern(r"\*\*/|\*\*|\*|\?")
# Sample expansions of each wildcard, shortest first. No real glob contains these characters.
_SAMPLES = {
    "**/": ("", "\1/", "\1/\1/"),
    "**": ("\1", "\1\1", "\1/\1/\1"),
    "*": ("\1", "\1\1", "\1\1\1"),
    "?": "\1\1\1",
}
_PATH = Pattern(r"[\w.*/@+-]+")


class Indivisible(Exception):
    """The lane cannot be split as asked. The message says why."""


class Share(Struct, frozen=True, kw_only=True):
    """What one child lane gets from a split."""

    name: str
    owns: tuple[str, ...]
    items: tuple[Item, ...]
    runs: int | None  # its run budget, if the parent had one


def divide_paths(parent: Sequence[str], given: Owns, others: Owns, files: Collection[str]) -> Owns:
    """Return the globs that each child owns. Raises SplitError if they overlap or lie outside the parent's.

    A child that is given no globs gets some of the parent's. `others` holds the other lanes' globs, and `files` the
    repository's files.
    """
    owns = {name: [_normal(glob, files) for glob in globs] for name, globs in given.items()}
    named = [glob for globs in owns.values() for glob in globs]
    for glob in named:
        if parent and not all(matches(sample, parent) for sample in _samples(glob)):
            raise Indivisible(f"{glob} lies outside the lane's paths: {', '.join(parent)}")
        for lane, theirs in () if parent else others.items():
            if _overlap([glob], theirs):
                raise Indivisible(f"{glob} overlaps the paths of lane {lane}")
    if parent and (unserved := [name for name, globs in owns.items() if not globs]):
        free = [glob for glob in parent if not _overlap([glob], named)]
        if len(free) < len(unserved):
            lack = f"{counted(len(free), 'glob')} for {counted(len(unserved), 'lane')}"
            raise Indivisible(f"its paths cannot be divided, with {lack}; give each its own: --set {unserved[0]}=GLOB")
        for name, globs in _deal(free, unserved).items():
            owns[name] = globs
    for one, other in combinations(owns, 2):
        if _overlap(owns[one], owns[other]):
            raise Indivisible(f"the paths of {one} and {other} overlap; give each its own: --set {one}=GLOB")
    return {name: tuple(globs) for name, globs in owns.items()}


def divide_items(items: Sequence[Item], owns: Owns) -> dict[str, tuple[Item, ...]]:
    """Assign each item to a child, keeping items that depend on each other together.

    A group goes to the child whose paths it mentions most, or else to the child with the fewest items.
    """
    taken: dict[str, list[int]] = {name: [] for name in owns}
    unclaimed = []
    for group in _groups(items):
        words = [word for index in group for word in _PATH.findall(f"{items[index].text} {items[index].detail}")]
        votes = {name: sum(_is_within(word, globs) for word in words) for name, globs in owns.items()}
        if any(votes.values()):
            taken[max(votes, key=votes.__getitem__)] += group
        else:
            unclaimed.append(group)
    for group in sorted(unclaimed, key=len, reverse=True):
        min(taken.values(), key=len).extend(group)
    return {name: tuple(items[index] for index in sorted(indexes)) for name, indexes in taken.items()}


def divide_budget(envelope: Envelope, children: int) -> Budget:
    """Return one child's equal share of what is free, rounded down so that the shares never exceed it."""
    limits = {}
    for name, free in envelope.free.items():
        steps = 1 if name in (ATTEMPTS, TOKENS) else 10_000
        limits[name] = math.floor(round(max(0, free) * steps, 6)) // children / steps
    return Budget(limits, envelope.period)


def _normal(glob: str, files: Collection[str]) -> str:
    """Validate and normalise a glob. A folder becomes a glob for everything in it."""
    path = glob.replace("\\", "/").removeprefix("./")
    if path.startswith("/") or ".." in path.split("/") or not path.isprintable() or path in ("", "."):
        raise Indivisible(f"`{one_line(glob, 80)}` is no path within the repository")
    is_folder = path.endswith("/") or any(file.startswith(f"{path}/") for file in files)
    return f"{path.rstrip('/')}/**" if is_folder else path


def _samples(glob: str) -> list[str]:
    """Return made-up paths that the glob matches, so that it can be compared with another before any file exists."""
    return [_sample(glob.removeprefix("./").lstrip("/"), size) for size in range(3)]


def _sample(glob: str, size: int) -> str:
    return _WILDCARD.sub(lambda found: _SAMPLES[found[0]][size], glob)


def _overlap(some: Sequence[str], others: Sequence[str]) -> bool:
    return any(intersect(one, other) for one in some for other in others)


def _deal(globs: Sequence[str], names: Sequence[str]) -> dict[str, list[str]]:
    """Distribute globs evenly, giving one to the child that it names as long as every other child still gets one."""
    dealt: dict[str, list[str]] = {name: [] for name in names}
    namesakes = {glob: next((name for name in names if name in re.split(r"[/.*_]", glob)), "") for glob in globs}
    for left, glob in zip(range(len(globs), 0, -1), sorted(globs, key=lambda each: not namesakes[each]), strict=True):
        empty = [name for name in names if not dealt[name]]
        allowed = empty if left <= len(empty) else names
        name = namesakes[glob] if namesakes[glob] in allowed else min(allowed, key=lambda each: len(dealt[each]))
        dealt[name].append(glob)
    return dealt


def _is_within(word: str, globs: Sequence[str]) -> bool:
    path = word.removeprefix("./").rstrip("./")
    return matches(path, globs) or ("/" in word and matches(f"{path}/\1", globs))


def _groups(items: Sequence[Item]) -> list[list[int]]:
    """Return the item indexes, grouped by the dependencies that connect them, in order of each group's first item."""
    place = {item.id: index for index, item in enumerate(items)}
    groups = [[index] for index in range(len(items))]
    for index, item in enumerate(items):
        for needed in (place[name] for name in item.needs if name in place):
            smaller, larger = sorted((groups[index], groups[needed]), key=len)
            if smaller is not larger:
                larger += smaller
                for member in smaller:
                    groups[member] = larger
    return list({id(group): group for group in groups}.values())
