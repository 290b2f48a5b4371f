"""Writes the engine's bookkeeping into the last commit of a landing."""

from collections import Counter
from collections.abc import Mapping

from msgspec import Struct

from lanes.checklist import DONE, with_marks
from lanes.knowledge import LOG, entry_number, id_number
from lanes.knowledge_edits import appended, lines_of, tallied
from lanes.layouts.base import Layout
from lanes.model import Count
from runners.trees import Changes, Files, Trees


class Books(Struct, frozen=True):
    """The engine's edits for one landing: the run count, lesson counts, a log line and an accepted item."""

    count: Count | None = None
    tallies: Mapping[str, tuple[int, int]] = {}  # amounts to add to `fired` and `helped`, by lesson id
    log_line: str = ""  # written if a done claim adds no log line itself
    tick: str = ""  # the item that this landing accepts


def with_books(trees: Trees, layout: Layout, books: Books, start: str, end: str) -> str:
    """Return the tree `end` with the edits applied. `start` is the tree on which the work lands."""
    files, task = trees.loop_files(end), trees.paths.task
    changes: Changes = {}
    if books.count and task in files and layout.count_in(trees.read(files[task])) != books.count:
        changes[task] = trees.rewritten(files[task], layout.with_count(trees.read(files[task]), books.count))
    if books.tick and task in files:
        changes[task] = trees.rewritten(files[task], with_marks(trees.read(files[task]), {books.tick: DONE}))
    tallies = {id_number(key): amounts for key, amounts in books.tallies.items()}
    for path, file in files.items():
        if (number := entry_number(path)) is not None and number in tallies and file.is_regular:
            changes[path] = trees.rewritten(file, tallied(trees.read(file), tallies[number]))
    if books.log_line and _lacks_log_line(trees, trees.loop_files(start), files):
        log = trees.read(files[LOG]) if LOG in files else layout.common_files().get(LOG, "").encode()
        changes[LOG] = trees.rewritten(files.get(LOG), appended(log, books.log_line.rstrip("\n") + "\n"))
    return trees.edit(end, changes)


def _lacks_log_line(trees: Trees, old: Files, new: Files) -> bool:
    """Return whether the work claims to be done and adds no line to the log."""
    paths = trees.paths
    claims = any(path in new and path not in old for path in paths.done) or (
        paths.task in old and paths.task not in new
    )
    if not claims or (LOG in new and not new[LOG].is_regular):
        return False
    before, after = (Counter(lines_of(trees.read(side.get(LOG)))) for side in (old, new))
    return not any(line.strip() for line in after - before)
