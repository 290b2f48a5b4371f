"""Prevents conflicts in the lesson files: merges the index and the log by line, and leaves counts to the engine."""

from lanes.knowledge.edit import merge_entries, with_counts_of
from lanes.knowledge.read import INDEX_FILE, LOG_FILE, number_from_path
from runners.git.trees import TreeChanges, TreeEditor, TreeEntries


def align_lesson_changes(trees: TreeEditor, before: str, after: str, current: str) -> tuple[str, str]:
    """Return the trees `before` and `after`, rewritten so that git can apply their difference to `current`."""
    after = trees.edit(after, changes_restoring_counts(trees, after, before))
    old, new, now = map(trees.loop_files, (before, after, current))
    touched = {path for path in {*old, *new} if old.get(path) != new.get(path)}
    old_changes, new_changes = (_copy_counts(trees, side, now, touched) for side in (old, new))
    for path in touched & {INDEX_FILE, LOG_FILE} & set(new):
        sides = [side.get(path) for side in (old, new, now)]
        if sides[0] != sides[2] and all(file.is_regular for file in sides if file):
            old_text, new_text, current_text = map(trees.read, sides)
            merged = merge_entries(old_text, new_text, current_text, is_index=path == INDEX_FILE)
            if merged is not None:
                old_changes[path], new_changes[path] = now.get(path), trees.write_blob(now.get(path), merged)
    return trees.edit(before, old_changes), trees.edit(after, new_changes)


def changes_restoring_counts(trees: TreeEditor, tree: str, reference: str) -> TreeChanges:
    """Return the changes that give the lessons in `tree` the counts that they have in `reference`."""
    files = trees.loop_files(tree)
    return _copy_counts(trees, files, trees.loop_files(reference), set(files))


def _copy_counts(trees: TreeEditor, files: TreeEntries, reference: TreeEntries, paths: set[str]) -> TreeChanges:
    # A lesson whose file was renamed is matched by its number.
    removed = {number_from_path(path): file for path, file in reference.items() if path not in files}
    changes: TreeChanges = {}
    for path in paths & set(files):
        file, number = files[path], number_from_path(path)
        source = reference.get(path) or removed.get(number)
        if number is not None and source and source != file and file.is_regular and source.is_regular:
            changes[path] = trees.write_blob(file, with_counts_of(trees.read(file), trees.read(source)))
    return changes
