"""Inserts a block into a Markdown file at a place where it will be parsed as a block."""

from lanes.layouts.plans.lines import document_of, inserted, split


def spliced(text: str, name: str, line: int | None, addition: str) -> str:
    """Return the text with `addition` inserted above `line`, or at the end if `line` is None or past the end.

    Before appending, a fence that was left open is closed, because it would otherwise contain the addition.
    """
    new, end = addition.removesuffix("\n").split("\n"), len(split(text))
    if line is not None and line < end:
        return inserted(text, line, new)
    closer = document_of(text, name).closer
    return inserted(text, end, [closer, *new] if closer else new)
