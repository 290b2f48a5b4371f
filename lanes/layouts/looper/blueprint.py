"""Finds the checklist (Looper's "blueprint") that the loops work on, and parses its outline."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from lanes.checklist import parse_checklist, rows_in
from lanes.errors import FileError
from lanes.files import FileCache, names_in
from lanes.layouts.looper import names
from lanes.markdown import Document
from lanes.model import Item
from lanes.pattern import Pattern
from lanes.text import one_line

MOST_FILES = 400  # the limit on Markdown files, and on folders, in one search
DEEPEST = 3

_NOT_OURS = Pattern(r"\..*|node_modules|vendor|venv|target|build|dist|archived?", re.IGNORECASE)
_DONE_WHEN = Pattern(r"(?im)^#+ +Done when[ \t]*\n((?:[^#\n].*\n?|\n)*)")
_PASSES = Pattern(r"(`+) ?(.+?) ?\1 passes\.?")


class Outline(Struct, frozen=True):
    """A checklist's title and its "Done when" clauses."""

    title: str
    done_when: tuple[str, ...]
    has_rows: bool  # true even if they are all placeholders

    @property
    def commands(self) -> tuple[str, ...]:
        return tuple(found[2] for clause in self.done_when if (found := _PASSES.fullmatch(clause)))


def parse_outline(text: str, name: str) -> Outline:
    """Parse a checklist's outline without parsing its items, because the file may be very large."""
    title, section = re.search(r"(?m)^# +(.*)", text), _DONE_WHEN.search(text)
    clauses = Document(section[1], name).bullets if section else []
    return Outline(
        one_line(title[1]) if title else "",
        tuple(clause for clause in clauses if not clause.startswith("[")),
        bool(re.search(r"(?m)^[-*+] \[.\] ", text)),
    )


def items_in(root: Path, name: str, cache: FileCache) -> tuple[Item, ...]:
    """Return the checklist's items, or none if the file is broken. Reading the lane reports the error."""
    with suppress(FileError):
        return cache.read(root, name, parse_checklist) or ()
    return ()


def find_checklist(root: Path, cache: FileCache, nodes: Collection[str]) -> str:
    """Return the path of the checklist that has any of these items, or else the shallowest blueprint under Docs.

    Return an empty string if there is neither.
    """
    docs = [name for name in names_in(root) if name.lower() == "docs"]
    usual = [name for folder in docs for name in _markdown(root, folder) if "blueprint" in Path(name).name.lower()]
    lists = [name for name in usual if _ids(root, name, cache) is not None]
    if not nodes:
        return next(iter(lists), "")
    for name in (*lists, *(name for name in _markdown(root, "") if name not in usual)):
        if not (_ids(root, name, cache) or frozenset()).isdisjoint(nodes):
            return name
    return next(iter(lists), "")


def _markdown(root: Path, top: str) -> Iterator[str]:
    """Yield the Markdown files under `top`, breadth first, without Looper's spec and reports."""
    folders, count = [top], 0
    for folder in folders:
        with suppress(OSError), os.scandir(root / folder) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                name = f"{folder}/{entry.name}".lstrip("/")
                if entry.is_dir(follow_symlinks=False):
                    if name.count("/") < DEEPEST and len(folders) < MOST_FILES and not _NOT_OURS.fullmatch(entry.name):
                        folders.append(name)
                elif name.lower().endswith(".md") and entry.name not in (names.SPEC, *names.REPORTS):
                    if (count := count + 1) > MOST_FILES:
                        return
                    yield name


def _ids(root: Path, name: str, cache: FileCache) -> frozenset[str] | None:
    """Return the ids of a checklist's items, or None if the file is not a checklist."""
    with suppress(FileError):
        return cache.read(root, name, _parse_ids)
    return None


def _parse_ids(text: str, name: str) -> frozenset[str] | None:
    ids = frozenset(item.id for item in rows_in(text, name).values()) if "]" in text else frozenset()
    return ids if ids or parse_outline(text, name).has_rows else None
