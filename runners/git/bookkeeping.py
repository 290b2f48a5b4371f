"""Writes the engine's bookkeeping into the last commit of a landing."""

from collections import Counter
from collections.abc import Mapping
from functools import partial

from msgspec import Struct

from lanes.backlogs.sources import Source
from lanes.backlogs.ticking import with_source_mark
from lanes.formats.plans.checklist import DONE, OPEN
from lanes.knowledge.edit import add_counts, decode_lines
from lanes.knowledge.read import LOG_FILE, number_from_id, number_from_path
from lanes.layouts import LAYOUTS
from lanes.layouts.base import Layout
from lanes.model.types import LaneSpec, RunCount
from lanes.util.files import append_lines
from runners.git.trees import TreeChanges, TreeEditor, TreeEntries


class LandingEdits(Struct, frozen=True):
    """The engine's edits for one landing: the run count, lesson counts, a log line and an accepted item."""

    count: RunCount | None = None
    lesson_counts: Mapping[str, tuple[int, int]] = {}  # amounts to add to `fired` and `helped`, by lesson id
    log_line: str | None = None  # written if a done claim adds no log line itself
    accepted_item: str = ""  # the item that this landing accepts
    source: Source | None = None  # that item's entry in a committed backlog
    other_sources: tuple[Source, ...] = ()  # those of the plan's other items
    closes_no_issue: bool = False  # words such as `Fixes #7` in the commits' messages are made harmless


def apply_landing_edits(trees: TreeEditor, layout: Layout, edits: LandingEdits, start: str, end: str) -> str:
    """Return the tree `end` with the edits applied. `start` is the tree on which the work lands."""
    files, task = trees.loop_files(end), trees.paths.task
    changes: TreeChanges = {}
    if task in files and (edits.count or edits.accepted_item):
        changes[task] = trees.write_blob(files[task], task_with_edits(layout, trees.read(files[task]), edits))
    if edits.source and (file := files.get(edits.source.path)) and file.is_regular:
        read = partial(trees.git.read_file, end)
        if ticked := with_source_mark(read, edits.source, edits.other_sources, done=True):
            changes[edits.source.path] = trees.write_blob(file, ticked)
    lesson_counts = {number_from_id(key): amounts for key, amounts in edits.lesson_counts.items()}
    for path, file in files.items():
        if (number := number_from_path(path)) is not None and number in lesson_counts and file.is_regular:
            changes[path] = trees.write_blob(file, add_counts(trees.read(file), lesson_counts[number]))
    if edits.log_line and _lacks_log_line(trees, trees.loop_files(start), files):
        log = trees.read(files[LOG_FILE]) if LOG_FILE in files else layout.persistent_files().get(LOG_FILE, "").encode()
        changes[LOG_FILE] = trees.write_blob(files.get(LOG_FILE), append_lines(log, edits.log_line.rstrip("\n") + "\n"))
    return trees.edit(end, changes)


def task_with_edits(layout: Layout, task: bytes, edits: LandingEdits) -> bytes:
    """Return the task file with the run count written and the accepted item ticked."""
    if edits.count and layout.parse_run_count(task) != edits.count:
        task = layout.with_run_count(task, edits.count)
    return layout.with_item_marks(task, {edits.accepted_item: DONE}) if edits.accepted_item else task


def task_without_bookkeeping(spec: LaneSpec, task: bytes, reference: bytes) -> bytes:
    """Return the task file with the run count, and a shared checklist's marks, as they are in `reference`.

    No change that an item makes there lands, so items never conflict in it.
    """
    if spec.is_item and reference:
        return reference
    layout = LAYOUTS[spec.layout]
    if (count := layout.parse_run_count(reference)) and count != layout.parse_run_count(task):
        task = layout.with_run_count(task, count)
    return layout.with_item_marks(task, layout.item_marks(reference), others=OPEN) if spec.shares_checklist else task


def _lacks_log_line(trees: TreeEditor, old: TreeEntries, new: TreeEntries) -> bool:
    """Return whether the work claims to be done and adds no line to the log."""
    paths = trees.paths
    claims_done = any(path in new and path not in old for path in paths.done) or (
        paths.task in old and paths.task not in new
    )
    if not claims_done or (LOG_FILE in new and not new[LOG_FILE].is_regular):
        return False
    return not adds_line(trees.read(old.get(LOG_FILE)), trees.read(new.get(LOG_FILE)))


def adds_line(old: bytes, new: bytes) -> bool:
    return any(line.strip() for line in Counter(decode_lines(new)) - Counter(decode_lines(old)))
