"""Makes one diff of several landed changes, in which a file that more than one of them edits stands once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import structs

from lanes.util.text import format_names
from lanes.views.work.changes import Changes, FileChange
from runners.git.file_changes import DiffReader


class _Edit(NamedTuple):
    work: int  # its place among the changes
    file: FileChange


def as_one_diff(diffs: DiffReader, works: Sequence[Changes], landing_order: Sequence[int]) -> tuple[Changes, ...]:
    """Return the changes with the net diff of each shared file under the first that has it, and under no other.

    `landing_order` has their places in `works`, oldest first.
    """
    by_ends = defaultdict[tuple[str, str], list[list[_Edit]]](list)
    for chain in _chains(works, landing_order):
        if len(chain) > 1:
            by_ends[chain[0].file.old, chain[-1].file.new].append(chain)
    files = [list(work.files) for work in works]
    shared, moved = ([list[str]() for _ in works] for _ in range(2))
    for (old, new), chains in by_ends.items():
        net = {file.path: file for file in diffs.net_files(old, new, [chain[0].file.path for chain in chains])}
        for chain in chains:
            first, *others = sorted(chain, key=lambda each: each.work)
            if (file := net.get(first.file.path)) and not file.old_path:
                files[first.work][files[first.work].index(first.file)] = file
                shared[first.work].append(file.path)
                for each in others:
                    files[each.work].remove(each.file)
                    moved[each.work].append(file.path)
    return tuple(
        structs.replace(work, files=tuple(files[index]), scope=_scope_text(shared[index], moved[index]))
        for index, work in enumerate(works)
    )


def _chains(works: Sequence[Changes], landing_order: Sequence[int]) -> Iterator[list[_Edit]]:
    """Yield each file's edits that follow one another. An edit by anyone else in between begins a new list."""
    latest: dict[str, list[_Edit]] = {}
    for index in landing_order:
        for file in works[index].files:
            if file.is_notes or file.heading or not file.old or file.change in ("renamed", "passing"):
                continue
            if (chain := latest.get(file.path)) and chain[-1].file.blobs[1] == file.blobs[0]:
                chain.append(_Edit(index, file))
            else:
                yield from [chain] if chain else ()
                latest[file.path] = [_Edit(index, file)]
    yield from latest.values()


def _scope_text(shared: list[str], moved: list[str]) -> str:
    sentences = (
        f"With what the changes below do to {format_names(shared)}." if shared else "",
        f"What it does to {format_names(moved)} is in the diff above." if moved else "",
    )
    return " ".join(filter(None, sentences))
