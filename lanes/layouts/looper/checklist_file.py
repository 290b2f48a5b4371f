"""Finds the checklist (Looper's "blueprint") that the loops work on, and parses its outline."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from lanes.formats.markdown import MarkdownDocument
from lanes.formats.plans.checklist import parse_checklist, parse_rows
from lanes.layouts.looper import file_names
from lanes.model.types import Item
from lanes.util.errors import FileError
from lanes.util.files import FileCache, list_names
from lanes.util.text import one_line

MAX_FILES = 400  # the limit on Markdown files, and on folders, in one search
MAX_DEPTH = 3

_SKIPPED_FOLDERS = re.compile(r"\..*|node_modules|vendor|venv|target|build|dist|archived?", re.IGNORECASE)
_DONE_WHEN = re.compile(r"(?im)^#+ +Done when[ \t]*\n((?:[^#\n].*\n?|\n)*)")
_PASSES = re.compile(r"(`+) ?(.+?) ?\1 passes\.?")


class ChecklistOutline(Struct, frozen=True):
    """A checklist's title and its "Done when" clauses."""

    title: str
    done_when: tuple[str, ...]
    has_rows: bool  # true even if they are all placeholders

    @property
    def commands(self) -> tuple[str, ...]:
        return tuple(found[2] for clause in self.done_when if (found := _PASSES.fullmatch(clause)))


def parse_outline(text: str, name: str) -> ChecklistOutline:
    """Parse a checklist's outline without parsing its items, because the file may be very large."""
    title, section = re.search(r"(?m)^# +(.*)", text), _DONE_WHEN.search(text)
    clauses = MarkdownDocument(section[1], name).bullets if section else []
    return ChecklistOutline(
        one_line(title[1]) if title else "",
        tuple(clause for clause in clauses if not clause.startswith("[")),
        bool(re.search(r"(?m)^[-*+] \[.\] ", text)),
    )


def read_items(root: Path, name: str, cache: FileCache) -> tuple[Item, ...]:
    """Return the checklist's items, or none if the file is broken. Reading the lane reports the error."""
    with suppress(FileError):
        return cache.read(root, name, parse_checklist) or ()
    return ()


def find_checklist(root: Path, cache: FileCache, item_ids: Collection[str]) -> str | None:
    """Return the path of the checklist that has any of these items, or else the shallowest blueprint under Docs.

    Return None if there is neither.
    """
    docs = [name for name in list_names(root) if name.lower() == "docs"]
    blueprints = [
        name for folder in docs for name in _markdown_files(root, folder) if "blueprint" in Path(name).name.lower()
    ]
    checklists = [name for name in blueprints if _read_ids(root, name, cache) is not None]
    if not item_ids:
        return next(iter(checklists), None)
    for name in (*checklists, *(name for name in _markdown_files(root, "") if name not in blueprints)):
        if not (_read_ids(root, name, cache) or frozenset()).isdisjoint(item_ids):
            return name
    return next(iter(checklists), None)


def _markdown_files(root: Path, top: str) -> Iterator[str]:
    """Yield the Markdown files under `top`, breadth first, without Looper's spec and reports."""
    folders, count = [top], 0
    for folder in folders:
        with suppress(OSError), os.scandir(root / folder) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                name = f"{folder}/{entry.name}".lstrip("/")
                if entry.is_dir(follow_symlinks=False):
                    if (
                        name.count("/") < MAX_DEPTH
                        and len(folders) < MAX_FILES
                        and not _SKIPPED_FOLDERS.fullmatch(entry.name)
                    ):
                        folders.append(name)
                elif name.lower().endswith(".md") and entry.name not in (file_names.SPEC, *file_names.REPORTS):
                    if (count := count + 1) > MAX_FILES:
                        return
                    yield name


def _read_ids(root: Path, name: str, cache: FileCache) -> frozenset[str] | None:
    """Return the ids of a checklist's items, or None if the file is not a checklist."""
    with suppress(FileError):
        return cache.read(root, name, _parse_ids)
    return None


def _parse_ids(text: str, name: str) -> frozenset[str] | None:
    ids = frozenset(item.id for item in parse_rows(text, name).values()) if "]" in text else frozenset()
    return ids if ids or parse_outline(text, name).has_rows else None
