"""Escapes text for use within a line of Markdown."""

import re

from lanes.util.masking import mask

# An underscore inside a word is left alone: it cannot start emphasis, and ids are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def escape_markdown(text: str) -> str:
    """Escape text so that it cannot become a link, an image, HTML, emphasis or a table cell.

    Secrets are masked first, because an escaped one would no longer be recognised.
    """
    return _MARKUP.sub(lambda found: f"\\{found[0]}", mask(text))


def code_span(text: str) -> str:
    """Wrap text in enough backticks to make it one code span."""
    ticks = max(re.findall("`+", text), default="") + "`"
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"
