"""Finds lessons that are broken, inconsistent with the index, or never used."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from lanes.knowledge.read import (
    INDEX_FILE,
    KNOWLEDGE_DIR,
    format_lesson_id,
    index_lines,
    number_from_id,
    number_from_path,
    parse_lesson,
)
from lanes.model.lesson_triggers import LessonTrigger
from lanes.model.types import Lesson
from lanes.util.errors import FileError
from lanes.util.files import list_names, read_text


class LintFinding(Struct, frozen=True):
    """One fault or remark about a lesson or the index."""

    kind: str
    id: str | None
    path: str
    message: str
    fault: bool = True  # otherwise a remark


def lint_lessons(root: Path, lessons: Sequence[Lesson], tracked: Sequence[str]) -> list[LintFinding]:
    """Return the findings, faults first. `tracked` lists the files that git tracks.

    The lessons' files are read again, because `lessons` holds only one lesson for each id.
    """
    files: dict[int, list[str]] = defaultdict(list)
    for path in (f"{KNOWLEDGE_DIR}/{name}" for name in list_names(root / KNOWLEDGE_DIR)):
        if (number := number_from_path(path)) is not None:
            files[number].append(path)
    findings = list(_index_faults(root, files))
    for number, paths in files.items():
        if len(paths) > 1:
            findings.append(
                LintFinding("duplicate_id", format_lesson_id(number), paths[1], f"has the same id as {paths[0]}")
            )
        for path in paths:
            findings += _entry_faults(root, number, path, tracked)
    for lesson in lessons:
        if lesson.path and not lesson.problem and not lesson.fired:
            message = "has never fired" + ("" if lesson.triggers else ", and has no triggers")
            findings.append(LintFinding("never_fired", lesson.id, lesson.path, message, fault=False))
    return findings


def _index_faults(root: Path, files: dict[int, list[str]]) -> Iterator[LintFinding]:
    try:
        numbers = [number for number, _ in index_lines(read_text(root, INDEX_FILE) or "")]
    except FileError as error:
        yield LintFinding("unreadable", None, INDEX_FILE, str(error))
        return
    for number in sorted({*numbers, *files}):
        key, lines = format_lesson_id(number), numbers.count(number)
        if number not in files:
            yield LintFinding("no_entry", key, INDEX_FILE, f"is in the index, but has no file in {KNOWLEDGE_DIR}")
        if not lines:
            yield LintFinding("not_in_index", key, files[number][0], f"has no line in {INDEX_FILE}")
        if lines > 1:
            yield LintFinding("duplicate_id", key, INDEX_FILE, f"has {lines} lines in the index")


def _entry_faults(root: Path, number: int, path: str, tracked: Sequence[str]) -> Iterator[LintFinding]:
    key = format_lesson_id(number)
    try:
        entry = parse_lesson(read_text(root, path) or "", path)
    except FileError as error:
        yield LintFinding("unreadable", key, path, str(error))
        return
    if entry.id and number_from_id(entry.id) != number:
        yield LintFinding("wrong_id", key, path, f"says `id: {entry.id}`")
    for glob in entry.triggers.get("files", ()):
        if not any(map(LessonTrigger(key, False, "", files=[glob]).matches_file, tracked)):
            yield LintFinding("dead_path", key, path, f"the trigger `{glob}` matches no tracked file")
