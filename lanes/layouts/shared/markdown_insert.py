"""Inserts a block into a Markdown file at a place where it will be parsed as a block."""

from lanes.layouts.shared.line_edits import insert_lines, parse_document, split_lines


def insert_block(text: str, name: str, line: int | None, addition: str) -> str:
    """Return the text with `addition` inserted above `line`, or at the end if `line` is None or past the end.

    Before appending, a fence that was left open is closed, because it would otherwise contain the addition.
    """
    new, end = addition.removesuffix("\n").split("\n"), len(split_lines(text))
    if line is not None and line < end:
        return insert_lines(text, line, new)
    closer = parse_document(text, name).missing_closer
    return insert_lines(text, end, [closer, *new] if closer else new)
