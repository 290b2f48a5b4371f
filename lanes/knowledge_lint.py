"""Finds lessons that are broken, inconsistent with the index, or never used."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from lanes.cues import Cue
from lanes.errors import FileError
from lanes.files import names_in, read_text
from lanes.knowledge import FOLDER, INDEX, entry_id, entry_number, id_number, index_lines, parse_entry
from lanes.model import Lesson


class Finding(Struct, frozen=True):
    """One fault or remark about a lesson or the index."""

    kind: str
    id: str | None
    path: str
    message: str
    fault: bool = True  # otherwise a remark


def lint(root: Path, lessons: Sequence[Lesson], tracked: Sequence[str]) -> list[Finding]:
    """Return the findings, faults first. `tracked` lists the files that git tracks.

    The lessons' files are read again, because `lessons` holds only one lesson for each id.
    """
    files: dict[int, list[str]] = defaultdict(list)
    for path in (f"{FOLDER}/{name}" for name in names_in(root / FOLDER)):
        if (number := entry_number(path)) is not None:
            files[number].append(path)
    findings = list(_index_faults(root, files))
    for number, paths in files.items():
        if len(paths) > 1:
            findings.append(Finding("duplicate_id", entry_id(number), paths[1], f"has the same id as {paths[0]}"))
        for path in paths:
            findings += _entry_faults(root, number, path, tracked)
    for lesson in lessons:
        if lesson.path and not lesson.problem and not lesson.fired:
            message = "has never fired" + ("" if lesson.triggers else ", and has no triggers")
            findings.append(Finding("never_fired", lesson.id, lesson.path, message, fault=False))
    return findings


def _index_faults(root: Path, files: dict[int, list[str]]) -> Iterator[Finding]:
    try:
        numbers = [number for number, _ in index_lines(read_text(root, INDEX) or "")]
    except FileError as error:
        yield Finding("unreadable", None, INDEX, str(error))
        return
    for number in sorted({*numbers, *files}):
        key, lines = entry_id(number), numbers.count(number)
        if number not in files:
            yield Finding("no_entry", key, INDEX, f"is in the index, but has no file in {FOLDER}")
        if not lines:
            yield Finding("not_in_index", key, files[number][0], f"has no line in {INDEX}")
        if lines > 1:
            yield Finding("duplicate_id", key, INDEX, f"has {lines} lines in the index")


def _entry_faults(root: Path, number: int, path: str, tracked: Sequence[str]) -> Iterator[Finding]:
    key = entry_id(number)
    try:
        entry = parse_entry(read_text(root, path) or "", path)
    except FileError as error:
        yield Finding("unreadable", key, path, str(error))
        return
    if entry.id and id_number(entry.id) != number:
        yield Finding("wrong_id", key, path, f"says `id: {entry.id}`")
    for glob in entry.triggers.get("files", ()):
        if not any(map(Cue(key, False, "", files=[glob]).concerns_file, tracked)):
            yield Finding("dead_path", key, path, f"the trigger `{glob}` matches no tracked file")
