"""Line edits that keep a text's original line endings and leave all other lines untouched."""

from collections.abc import Iterable

from lanes.files import line_end, with_lf
from lanes.markdown import Document
from lanes.pattern import Pattern

_LINE = Pattern(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def split(text: str) -> list[str]:
    """Split the text into lines that keep their endings, numbered as a Document numbers them."""
    return _LINE.findall(text)


def document_of(text: str, name: str) -> Document:
    """Parse text with any line endings as Markdown."""
    return Document(with_lf(text), name)


def replaced(line: str, words: str) -> str:
    """Return `content` followed by the line ending of `line`."""
    return words + line[len(line.rstrip("\r\n")) :]


def inserted(text: str, number: int, new: Iterable[str]) -> str:
    """Return the text with new lines inserted above the line at index `number`."""
    lines, end = split(text), line_end(text)
    above = "".join(lines[:number])
    if above and not above.endswith(("\r", "\n")):
        above += end
    return above + "".join(line + end for line in new) + "".join(lines[number:])


def appended(text: str, new: Iterable[str]) -> str:
    """Return the text with the new lines added at the end, as a separate paragraph."""
    lines = split(text)
    gap = [""] if lines and lines[-1].strip() else []
    return inserted(text, len(lines), [*gap, *new])
