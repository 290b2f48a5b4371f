"""Edits to a text whose line ends are as they were saved. What an edit does not concern stays as it is."""

from collections.abc import Iterable

from lanes.files import line_end, with_lf
from lanes.markdown import Document
from lanes.pattern import Pattern

_LINE = Pattern(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def split(text: str) -> list[str]:
    """Each line with its end, numbered as a Document numbers them."""
    return _LINE.findall(text)


def document_of(text: str, name: str) -> Document:
    return Document(with_lf(text), name)


def replaced(line: str, words: str) -> str:
    return words + line[len(line.rstrip("\r\n")) :]


def inserted(text: str, number: int, new: Iterable[str]) -> str:
    """With new lines above that one."""
    lines, end = split(text), line_end(text)
    above = "".join(lines[:number])
    if above and not above.endswith(("\r", "\n")):
        above += end
    return above + "".join(line + end for line in new) + "".join(lines[number:])


def appended(text: str, new: Iterable[str]) -> str:
    """With a new paragraph at the end."""
    lines = split(text)
    gap = [""] if lines and lines[-1].strip() else []
    return inserted(text, len(lines), [*gap, *new])
