"""Renumbers a lane's new lessons if the base has used their numbers in the meantime."""

import re
from collections import defaultdict
from collections.abc import Callable

from msgspec import Struct

from lanes.files import decode, edited
from lanes.globs import matches
from lanes.knowledge import INDEX, entry_id, entry_number, index_lines
from lanes.knowledge_edits import without_counts
from lanes.pattern import Pattern
from runners.trees import Changes, File, Files, Trees

_REFERENCE = Pattern(r"(?<![A-Za-z0-9])K-(\d{1,9})(?![A-Za-z0-9])", re.IGNORECASE)


class _Entry(Struct):
    """The files and index lines that one tree has for one lesson number."""

    files: dict[str, File] = {}
    lines: list[str] = []

    def beyond(self, other: "_Entry") -> "_Entry":
        files = {path: file for path, file in self.files.items() if path not in other.files}
        return _Entry(files, [line for line in self.lines if line not in other.lines])

    def __bool__(self) -> bool:
        return bool(self.files or self.lines)


def knowledge_in(files: Files) -> Files:
    """Return only the lesson files and their index."""
    return {path: file for path, file in files.items() if path == INDEX or entry_number(path) is not None}


class Renumbering:
    """Chooses new numbers for a lane's lessons, and applies them to the lane's trees.

    All arguments are trees. The lane left the base at `origin`, has landed its work up to `start`, and is now at `end`.
    The base is now at `onto`.
    """

    def __init__(self, trees: Trees, *, origin: str, start: str, end: str, onto: str) -> None:
        self.trees, self.origin = trees, origin
        self.news: dict[str, str] = {}  # by old id, without those that an earlier landing changed
        self._ids: dict[int, str] = {}
        self._paths: dict[str, str] = {}
        self._results: dict[str, str] = {}
        self._shared, landed, final, base = map(self._entries, (origin, start, end, onto))

        arrivals = self._additions(base)
        twins = {number: self._essence(entry) for number, entry in arrivals.items()}
        highest = max([0, *self._shared, *landed, *final, *base])
        earlier, later = self._additions(landed), self._additions(final)
        for number, entry in sorted((later | earlier).items()):
            essence = self._essence(entry)
            same = [other for other in twins if twins[other] == essence]
            if same:
                twin = number if number in same else same[0]
                self._paths.update(zip(entry.files, arrivals[twin].files, strict=False))
                self._move(number, twin, entry, is_news=number not in earlier)
            elif number not in earlier and self._clashes(number, entry, base):
                highest += 1
                self._move(number, highest, entry, is_news=True)

    def apply(self, tree: str) -> str:
        """Return one of the lane's trees as if the lane had chosen the new numbers itself."""
        if not self._ids and all(old == new for old, new in self._paths.items()):
            return tree
        if tree not in self._results:
            removed: Changes = {}
            written: Changes = {}
            for path, (old, new) in self.trees.differences(self.origin, tree).items():
                if new.is_regular and matches(path, self.trees.paths.notes):
                    target = path
                    if not old.is_regular and entry_number(path) is not None:
                        removed[path], target = None, self._paths.get(path) or self._renumber(path, count=1)
                    written[target] = self._with_new_references(old, new)
            self._results[tree] = self.trees.edit(tree, removed | written)
        return self._results[tree]

    def _move(self, number: int, target: int, entry: _Entry, *, is_news: bool) -> None:
        if target != number:
            self._ids[number] = entry_id(target)
            written = _REFERENCE.search([*entry.files, *entry.lines][0])
            if is_news and written:
                self.news[written[0].upper()] = entry_id(target)

    def _clashes(self, number: int, entry: _Entry, base: dict[int, _Entry]) -> bool:
        if number not in self._shared or number not in base:
            return number in base
        # A file for a lesson that had only its line completes that lesson.
        return bool(base[number].files if entry.files else base[number].lines)

    def _additions(self, entries: dict[int, _Entry]) -> dict[int, _Entry]:
        """Return the lessons that are new since the origin. A reworded or renamed lesson is not new."""
        additions = {}
        for number, entry in entries.items():
            known = self._shared.get(number, _Entry())
            added, gone = entry.beyond(known), known.beyond(entry)
            second_line = added.lines and not gone.lines and (known.lines or not known)
            if (added.files and not gone.files) or (second_line and not added.files):
                additions[number] = added
        return additions

    def _entries(self, tree: str) -> dict[int, _Entry]:
        entries: dict[int, _Entry] = defaultdict(_Entry)
        files = self.trees.loop_files(tree)
        for path, file in files.items():
            if (number := entry_number(path)) is not None:
                entries[number].files[path] = file
        for number, line in index_lines(decode(self.trees.read(files.get(INDEX)))):
            entries[number].lines.append(line)
        return dict(entries)

    def _essence(self, entry: _Entry) -> list[str]:
        """Return the lesson's text without its counts and without the numbers that may still change."""
        texts = [decode(without_counts(self.trees.read(file))) for file in entry.files.values()] or entry.lines
        return [_REFERENCE.sub(self._settled_number, text).strip() for text in texts]

    def _settled_number(self, reference: re.Match[str]) -> str:
        return reference[0] if int(reference[1]) in self._shared else "K"

    def _with_new_references(self, old: File, new: File) -> File:
        inherited = set(decode(self.trees.read(old)).split("\n"))
        edit = _by_line(lambda line: line if line.rstrip("\r") in inherited else self._renumber(line))
        return self.trees.rewritten(new, edited(self.trees.read(new), edit))

    def _renumber(self, text: str, count: int = 0) -> str:
        return _REFERENCE.sub(lambda found: self._ids.get(int(found[1]), found[0]), text, count=count)


def _by_line(edit: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text: "\n".join(map(edit, text.split("\n")))
