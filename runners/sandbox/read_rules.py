"""Turns "all but these paths" into Landlock's rules, and keeps those for reading while they are still right.

Hiding one path takes a rule for every entry of each folder above it, which is thousands in a crowded home folder.
"""

import os
import time
from collections.abc import Collection, Hashable, Iterator
from pathlib import Path

from runners.sandbox.landlock import Entries, Layer

_MAX_KEPT = 8
_CLOCK_TICK_NS, _COARSE_TICK_NS = 20 * 10**6, 2 * 10**9  # two changes within one tick may get the same time

_kept: dict[Hashable, tuple[Hashable, Layer]] = {}  # each with the state of the folders for which it was made


def reading_layer(hidden: tuple[Path, ...], exceptions: tuple[Path, ...]) -> Layer:
    """Return a layer that allows reading all but the hidden paths, and the exceptions inside those."""
    key, roots = (hidden, exceptions), (Path("/"), *exceptions)
    state, kept = _state_of(sorted({*roots, *folders_above(hidden)})), _kept.get(key)
    if state and kept and kept[0] == state and kept[1].is_complete:
        return kept[1]
    layer = Layer.reading(each for root in roots for each in all_but(root, hidden))
    if len(_kept) >= _MAX_KEPT:
        _kept.clear()
    _kept[key] = state, layer
    return layer


def folders_above(paths: Collection[Path]) -> set[Path]:
    return {folder for parent in {path.parent for path in paths} for folder in (parent, *parent.parents)}


def _state_of(paths: list[Path]) -> Hashable:
    states = tuple(map(folder_state, paths))
    return states if all(states) else None


def folder_state(path: Path | str) -> Hashable:
    """Return a value that changes when the path or its list of entries does, or None if it might not."""
    try:
        found = os.lstat(path)
    except OSError:
        return None
    if time.time_ns() - found.st_ctime_ns < (_CLOCK_TICK_NS if found.st_ctime_ns % 10**9 else _COARSE_TICK_NS):
        return None
    return found.st_dev, found.st_ino, found.st_ctime_ns


def all_but(path: Path, excluded: Collection[Path]) -> Iterator[Entries]:
    """Yield entries that cover all below `path` except what is `excluded`.

    Landlock can only allow, so a folder that holds an excluded path is replaced by its other entries. Those that are
    made later are not covered.
    """
    prefix = str(path).rstrip("/") + "/"
    below = [each for each in excluded if str(each).startswith(prefix)]
    if not below:
        yield Entries("/", [str(path)])
        return
    on_the_way = {str(each).removeprefix(prefix).partition("/")[0] for each in below}
    try:
        names = set(os.listdir(path))  # noqa: PTH208 - a Path for each of thousands of entries is slow
    except OSError:
        names = on_the_way
    yield Entries(prefix, [*(names - on_the_way)])
    for name in names & on_the_way:
        if path / name not in below:
            yield from all_but(path / name, below)
