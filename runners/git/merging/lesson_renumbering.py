"""Renumbers a lane's new lessons if the base has used their numbers in the meantime."""

import re
from collections import defaultdict
from collections.abc import Callable

from msgspec import Struct

from lanes.knowledge.edit import without_counts
from lanes.knowledge.read import INDEX_FILE, format_lesson_id, index_lines, number_from_path
from lanes.util.files import decode, edit_text
from lanes.util.globs import matches
from runners.git.trees import TreeChanges, TreeEditor, TreeEntries, TreeEntry

_REFERENCE = re.compile(r"(?<![A-Za-z0-9])K-(\d{1,9})(?![A-Za-z0-9])", re.IGNORECASE)


class _LessonParts(Struct):
    """The files and index lines that one tree has for one lesson number."""

    files: dict[str, TreeEntry] = {}
    lines: list[str] = []

    def minus(self, other: "_LessonParts") -> "_LessonParts":
        files = {path: file for path, file in self.files.items() if path not in other.files}
        return _LessonParts(files, [line for line in self.lines if line not in other.lines])

    def __bool__(self) -> bool:
        return bool(self.files or self.lines)


def lesson_files(files: TreeEntries) -> TreeEntries:
    """Return only the lesson files and their index."""
    return {path: file for path, file in files.items() if path == INDEX_FILE or number_from_path(path) is not None}


class LessonRenumbering:
    """Chooses new numbers for a lane's lessons, and applies them to the lane's trees.

    All arguments are trees. The lane left the base at `origin`, has landed its work up to `start`, and is now at `end`.
    The base is now at `onto`.
    """

    def __init__(self, trees: TreeEditor, *, origin: str, start: str, end: str, onto: str) -> None:
        self.trees, self.origin = trees, origin
        self.new_ids: dict[str, str] = {}  # by old id, without those that an earlier landing changed
        self._ids: dict[int, str] = {}
        self._paths: dict[str, str] = {}
        self._results: dict[str, str] = {}
        self._at_origin, landed, final, base = map(self._lessons_in, (origin, start, end, onto))

        base_additions = self._additions(base)
        base_contents = {number: self._comparable_content(lesson) for number, lesson in base_additions.items()}
        highest = max([0, *self._at_origin, *landed, *final, *base])
        earlier, later = self._additions(landed), self._additions(final)
        for number, lesson in sorted((later | earlier).items()):
            content = self._comparable_content(lesson)
            same = [other for other in base_contents if base_contents[other] == content]
            if same:
                duplicate = number if number in same else same[0]
                self._paths.update(zip(lesson.files, base_additions[duplicate].files, strict=False))
                self._move(number, duplicate, lesson, is_new=number not in earlier)
            elif number not in earlier and self._clashes(number, lesson, base):
                highest += 1
                self._move(number, highest, lesson, is_new=True)

    def apply(self, tree: str) -> str:
        """Return one of the lane's trees as if the lane had chosen the new numbers itself."""
        if not self._ids and all(old == new for old, new in self._paths.items()):
            return tree
        if tree not in self._results:
            removed: TreeChanges = {}
            written: TreeChanges = {}
            for path, (old, new) in self.trees.differences(self.origin, tree).items():
                if new.is_regular and matches(path, self.trees.paths.notes):
                    target = path
                    if not old.is_regular and number_from_path(path) is not None:
                        removed[path], target = None, self._paths.get(path) or self._renumber(path, count=1)
                    written[target] = self._with_new_references(old, new)
            self._results[tree] = self.trees.edit(tree, removed | written)
        return self._results[tree]

    def _move(self, number: int, target: int, lesson: _LessonParts, *, is_new: bool) -> None:
        if target != number:
            self._ids[number] = format_lesson_id(target)
            written = _REFERENCE.search([*lesson.files, *lesson.lines][0])
            if is_new and written:
                self.new_ids[written[0].upper()] = format_lesson_id(target)

    def _clashes(self, number: int, lesson: _LessonParts, base: dict[int, _LessonParts]) -> bool:
        if number not in self._at_origin or number not in base:
            return number in base
        # A file for a lesson that had only its line completes that lesson.
        return bool(base[number].files if lesson.files else base[number].lines)

    def _additions(self, lessons: dict[int, _LessonParts]) -> dict[int, _LessonParts]:
        """Return the lessons that are new since the origin. A reworded or renamed lesson is not new."""
        additions = {}
        for number, lesson in lessons.items():
            known = self._at_origin.get(number, _LessonParts())
            added, gone = lesson.minus(known), known.minus(lesson)
            second_line = added.lines and not gone.lines and (known.lines or not known)
            if (added.files and not gone.files) or (second_line and not added.files):
                additions[number] = added
        return additions

    def _lessons_in(self, tree: str) -> dict[int, _LessonParts]:
        lessons: dict[int, _LessonParts] = defaultdict(_LessonParts)
        files = self.trees.loop_files(tree)
        for path, file in files.items():
            if (number := number_from_path(path)) is not None:
                lessons[number].files[path] = file
        for number, line in index_lines(decode(self.trees.read(files.get(INDEX_FILE)))):
            lessons[number].lines.append(line)
        return dict(lessons)

    def _comparable_content(self, lesson: _LessonParts) -> list[str]:
        """Return the lesson's text without its counts and without the numbers that may still change."""
        texts = [decode(without_counts(self.trees.read(file))) for file in lesson.files.values()] or lesson.lines
        return [_REFERENCE.sub(self._mask_new_number, text).strip() for text in texts]

    def _mask_new_number(self, reference: re.Match[str]) -> str:
        return reference[0] if int(reference[1]) in self._at_origin else "K"

    def _with_new_references(self, old: TreeEntry, new: TreeEntry) -> TreeEntry:
        inherited = set(decode(self.trees.read(old)).split("\n"))
        edit = _by_line(lambda line: line if line.rstrip("\r") in inherited else self._renumber(line))
        return self.trees.write_blob(new, edit_text(self.trees.read(new), edit))

    def _renumber(self, text: str, count: int = 0) -> str:
        return _REFERENCE.sub(lambda found: self._ids.get(int(found[1]), found[0]), text, count=count)


def _by_line(edit: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text: "\n".join(map(edit, text.split("\n")))
