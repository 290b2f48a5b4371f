"""Adds a block to a Markdown file, where it will be read as one."""

from lanes.layouts.plans.lines import document_of, inserted, split


def spliced(text: str, name: str, line: int | None, addition: str) -> str:
    """With `addition` above that line, or at the end, where a fence that was left open would swallow it."""
    new, end = addition.removesuffix("\n").split("\n"), len(split(text))
    if line is not None and line < end:
        return inserted(text, line, new)
    closer = document_of(text, name).closer
    return inserted(text, end, [closer, *new] if closer else new)
