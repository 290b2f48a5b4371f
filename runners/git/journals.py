"""Separates a lane's journals from its work. A journal records every run, so it does not wait for the work to land."""

from collections import Counter
from collections.abc import Mapping

from lanes.layouts import LAYOUTS
from lanes.model.types import LaneSpec
from lanes.util.globs import matches
from runners.git.trees import TreeEditor


def with_journal_of(spec: LaneSpec, path: str, data: bytes | None, source: bytes) -> bytes | None:
    """Return a file with the entries that its version `source` has. In the task file, nothing but its log changes."""
    if path != spec.paths.task:
        return source
    return data and LAYOUTS[spec.layout].with_log_of(data, source)


def with_new_entries(spec: LaneSpec, path: str, old: bytes | None, new: bytes | None) -> bytes | None:
    """Return the journal `old` with the entries of `new`.

    If `new` lacks an old line, `old` is returned as it is: such a change is work, which the gates must see.
    """
    extended = new and with_journal_of(spec, path, old, new)
    if not extended:
        return old
    lost = Counter((old or b"").splitlines()) - Counter(extended.splitlines())
    return old if any(line.strip() for line in lost) else extended


def changed_journals(trees: TreeEditor, old: str, new: str) -> dict[str, bytes]:
    """Return the journals that differ between two trees or commits, as they are in `new`."""
    differences = trees.differences(old, new) if trees.paths.journals else {}
    return {
        path: trees.read(file)
        for path, (_, file) in differences.items()
        if file.is_regular and matches(path, trees.paths.journals)
    }


def landed_journals(trees: TreeEditor, spec: LaneSpec, *, start: str, end: str, onto: str) -> dict[str, bytes]:
    """Return the journals of the tree `onto` that have all the entries which the work from `start` to `end` adds."""
    return {
        path: landed
        for path, data in (changed_journals(trees, start, end) if start != onto else {}).items()
        if (landed := trees.git.read_file(onto, path)) and with_journal_of(spec, path, landed, data) == landed
    }


def with_journals(trees: TreeEditor, spec: LaneSpec, tree: str, journals: Mapping[str, bytes]) -> str:
    """Return the tree with the entries of these journals."""
    files = {
        path: with_journal_of(spec, path, trees.git.read_file(tree, path), data) for path, data in journals.items()
    }
    return trees.edit(tree, {path: trees.write_blob(None, data) for path, data in files.items() if data})
