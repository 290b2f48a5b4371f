"""What the small files of this layout have in common: fields parted by a dot, and plain lists."""

import re

from lanes.markdown import Document
from lanes.pattern import Pattern
from lanes.text import one_line

# People type what their keyboard has, and U+FFFD is the dot of a file that was saved in a Windows code page.
SEPARATOR = r"(?:\s?[·•∙\ufffd]\s?|\s[|\u2013\u2014-]\s)"

_ITEM = Pattern(r"( *)(?:[-*+•]|\d{1,9}[.)]) +(.*)")


def fields(line: str, most: int) -> list[str]:
    """The last one keeps any separators of its own."""
    return [part.strip() for part in re.split(SEPARATOR, " ".join(line.split()), maxsplit=most - 1)]


def bare(text: str) -> str:
    return text.strip(" *_`")


def document_of(text: str, name: str) -> Document:
    """Text that was pasted from a page may have no-break spaces after its marks."""
    return Document(text.replace("\xa0", " "), name)


def list_in(text: str, name: str) -> tuple[str, ...]:
    """The items of the outermost list, each as one line with what is indented below it."""
    items: list[list[str]] = []
    margin, is_open = None, False
    for _, line in document_of(text, name).prose():
        found = _ITEM.match(line.expandtabs(4))
        if found and (margin is None or len(found[1]) <= margin + 1):
            margin, is_open = len(found[1]) if margin is None else margin, True
            items.append([found[2]])
        elif not line.strip() or line.startswith("#"):
            is_open = False
        elif items and (is_open or line[0].isspace()):
            items[-1].append(line)
    return tuple(filter(None, (one_line(" ".join(item), 2000) for item in items)))
