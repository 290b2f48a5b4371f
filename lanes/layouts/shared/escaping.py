"""Escapes untrusted text so that it cannot forge a block, table cell or label in Markdown that programs read."""

import re

from lanes.util.masking import mask
from lanes.util.text import one_line

# `|`, `##`, `**` and `<!--` are escaped anywhere in the line, because the systems' own scripts search for substrings.
_MARKUP = re.compile(r"\||##+|\*\*+|(?<=<)!(?=--)|\\(?=[^\w\s]|_)|^[#>*+_=~<\[-]|^`(?=``)")
_NUMBERED = re.compile(r"^(\d+)([.)](?: |$))")


def escape_line(text: str, limit: int = 300) -> str:
    """Return the text as one line, shortened to `limit` characters, with secrets masked and markup escaped."""
    escaped = _MARKUP.sub(lambda found: "".join(f"\\{mark}" for mark in found[0]), one_line(mask(text), limit))
    return _NUMBERED.sub(r"\1\\\2", escaped)


def unescape(text: str) -> str:
    """Remove the backslash escapes from Markdown text."""
    return re.sub(r"\\([^\w\s]|_)", r"\1", text)
