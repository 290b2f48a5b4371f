"""Line edits that keep a text's original line endings and leave all other lines untouched."""

import re
from collections.abc import Iterable

from lanes.formats.markdown import MarkdownDocument
from lanes.util.files import line_end, with_lf

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def split_lines(text: str) -> list[str]:
    """Split the text into lines that keep their endings, numbered as a Document numbers them."""
    return _LINE.findall(text)


def parse_document(text: str, name: str) -> MarkdownDocument:
    """Parse text with any line endings as Markdown."""
    return MarkdownDocument(with_lf(text), name)


def replace_line_content(line: str, content: str) -> str:
    """Return `content` followed by the line ending of `line`."""
    return content + line[len(line.rstrip("\r\n")) :]


def insert_lines(text: str, number: int, new: Iterable[str]) -> str:
    """Return the text with new lines inserted above the line at index `number`."""
    lines, end = split_lines(text), line_end(text)
    above = "".join(lines[:number])
    if above and not above.endswith(("\r", "\n")):
        above += end
    return above + "".join(line + end for line in new) + "".join(lines[number:])


def append_paragraph(text: str, new: Iterable[str]) -> str:
    """Return the text with the new lines added at the end, as a separate paragraph."""
    lines = split_lines(text)
    gap = [""] if lines and lines[-1].strip() else []
    return insert_lines(text, len(lines), [*gap, *new])
