"""Reads the items of a plan that marks them with words, such as `[COMPLETE]`, instead of checkboxes."""

import re

from lanes.formats.markdown import MarkdownDocument
from lanes.model.types import Item

_DONE = r"done|completed?|finished"
_OPEN = r"todo|to do|pending|open|in[ _-]progress|wip|not[ _-]started|incomplete|blocked"
_MARK = re.compile(
    rf"[*_`]{{0,3}}(?:(?P<done>\[(?:{_DONE})\](?!\()|\((?:{_DONE})\)|✅)|\[(?:{_OPEN})\](?!\()|\((?:{_OPEN})\))[*_`]{{0,3}}",
    re.IGNORECASE,
)
_ROW = re.compile(r"(?P<opening>#{1,6}|\s*+(?:[-*+]|\d{1,9}[.)]))\s++(?P<text>.+)")


def parse_marked_items(text: str, name: str) -> tuple[Item, ...]:
    """Return the marked headings or, if there is none, the marked list items.

    Unmarked rows of the same level are open items, so that a plan which marks only its finished work does not read as
    complete. Of unmarked headings, that holds only for those with a number.
    """
    rows = [row for _, line in MarkdownDocument(text, name).prose_lines() if (row := _ROW.match(line))]
    marked = {_level(row) for row in rows if _MARK.search(row["text"])}
    if not marked:
        return ()
    level = min(marked)
    items = []
    for row in (row for row in rows if _level(row) == level):
        mark = _MARK.search(row["text"])
        if mark or not row["opening"].startswith("#") or re.search(r"\d", row["text"]):
            items.append(Item(" ".join(_MARK.sub("", row["text"]).split()).strip(" :-"), bool(mark and mark["done"])))
    return tuple(items)


def _level(row: re.Match[str]) -> tuple[bool, int]:
    """Return a key that sorts headings before list items, and outer ones before inner ones."""
    opening = row["opening"]
    return (False, len(opening)) if opening.startswith("#") else (True, len(opening) - len(opening.lstrip()))
