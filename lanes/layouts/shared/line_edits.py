"""Line edits that keep a text's original line endings and leave all other lines untouched."""

from collections.abc import Iterable

from lanes.formats.markdown import MarkdownDocument
from lanes.util.files import line_end, split_lines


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


def insert_block(text: str, name: str, line: int | None, addition: str) -> str:
    """Return the text with `addition` inserted above `line`, or at the end if `line` is None or past the end.

    Before appending, a fence that was left open is closed, because it would otherwise contain the addition.
    """
    new, end = addition.removesuffix("\n").split("\n"), len(split_lines(text))
    if line is not None and line < end:
        return insert_lines(text, line, new)
    closer = MarkdownDocument(text, name).missing_closer
    return insert_lines(text, end, [closer, *new] if closer else new)
