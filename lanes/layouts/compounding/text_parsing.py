"""Parses the formats that this layout's small files share: fields separated by `·`, and plain lists."""

import re

from lanes.formats.markdown import MarkdownDocument
from lanes.util.text import one_line

# Accept the separators that people can type. U+FFFD is what `·` becomes in a file saved in a Windows code page.
SEPARATOR = r"(?:\s?[·•∙\ufffd]\s?|\s[|\u2013\u2014-]\s)"

_ITEM = re.compile(r"( *)(?:[-*+•]|\d{1,9}[.)]) +(.*)")


def split_fields(line: str, max_fields: int) -> list[str]:
    """Split a line into at most `max_fields` fields. The last one keeps any further separators."""
    return [part.strip() for part in re.split(SEPARATOR, " ".join(line.split()), maxsplit=max_fields - 1)]


def strip_markup(text: str) -> str:
    """Strip spaces, emphasis marks and backticks from both ends."""
    return text.strip(" *_`")


def parse_outer_list(text: str, name: str) -> tuple[str, ...]:
    """Return the items of the outermost list, each joined into one line with whatever is indented below it."""
    items: list[list[str]] = []
    margin, is_open = None, False
    for _, line in MarkdownDocument(text, name).prose_lines():
        found = _ITEM.match(line.expandtabs(4))
        if found and (margin is None or len(found[1]) <= margin + 1):
            margin, is_open = len(found[1]) if margin is None else margin, True
            items.append([found[2]])
        elif not line.strip() or line.startswith("#"):
            is_open = False
        elif items and (is_open or line[0].isspace()):
            items[-1].append(line)
    return tuple(filter(None, (one_line(" ".join(item), 2000) for item in items)))
