"""Prevents conflicts in the lesson files: merges the index and the log by line, and leaves counts to the engine."""

from lanes.knowledge import INDEX, LOG, entry_number
from lanes.knowledge_edits import merged_lines, with_counts_of
from runners.trees import Changes, Files, Trees


def aligned(trees: Trees, before: str, after: str, current: str) -> tuple[str, str]:
    """Return the trees `before` and `after`, rewritten so that git can apply their difference to `current`."""
    after = trees.edit(after, counts_restored(trees, after, before))
    old, new, now = map(trees.loop_files, (before, after, current))
    touched = {path for path in {*old, *new} if old.get(path) != new.get(path)}
    old_changes, new_changes = (_counts_from(trees, side, now, touched) for side in (old, new))
    for path in touched & {INDEX, LOG} & set(new):
        sides = [side.get(path) for side in (old, new, now)]
        if sides[0] != sides[2] and all(file.is_regular for file in sides if file):
            was, wanted, present = map(trees.read, sides)
            merged = merged_lines(was, wanted, present, is_index=path == INDEX)
            if merged is not None:
                old_changes[path], new_changes[path] = now.get(path), trees.rewritten(now.get(path), merged)
    return trees.edit(before, old_changes), trees.edit(after, new_changes)


def counts_restored(trees: Trees, tree: str, reference: str) -> Changes:
    """Return the changes that give the lessons in `tree` the counts that they have in `reference`."""
    files = trees.loop_files(tree)
    return _counts_from(trees, files, trees.loop_files(reference), set(files))


def _counts_from(trees: Trees, files: Files, reference: Files, paths: set[str]) -> Changes:
    # A lesson whose file was renamed is matched by its number.
    departed = {entry_number(path): file for path, file in reference.items() if path not in files}
    changes: Changes = {}
    for path in paths & set(files):
        file, number = files[path], entry_number(path)
        model = reference.get(path) or departed.get(number)
        if number is not None and model and model != file and file.is_regular and model.is_regular:
            changes[path] = trees.rewritten(file, with_counts_of(trees.read(file), trees.read(model)))
    return changes
