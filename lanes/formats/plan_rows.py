"""Writes items into a Markdown plan, in the form that `checklist` reads."""

import re
from collections.abc import Sequence

from lanes.formats.checklist import parse_rows
from lanes.model.new_item import NewItem
from lanes.util.files import edit_text
from lanes.util.text import to_printable


def format_item(item: NewItem) -> str:
    """Return the item's row and the lines below it. Its details are quoted, so that none can read as a row or a label."""
    ticks = "`" * (max(map(len, re.findall("`+", item.check)), default=0) + 1)
    pad = " " if "`" in item.check else ""
    lines = [
        f"Depends: {', '.join(item.depends)}" if item.depends else "",
        f"Paths: {', '.join(map(_one_line, item.paths))}" if item.paths else "",
        f"Check: {ticks}{pad}{_one_line(item.check)}{pad}{ticks}" if item.check else "",
        *(f"> {line}".rstrip() for line in to_printable(item.details).strip().splitlines()),
    ]
    return f"- [ ] {item.id}: {_one_line(item.title)}\n" + "".join(f"  {line}\n" for line in lines if line)


def with_items_added(task: bytes, items: Sequence[NewItem]) -> bytes:
    """Return the file with the items after its last one, or else at its end under a new heading."""

    def edit(text: str) -> str:
        lines, added = text.splitlines(keepends=True), "".join(map(format_item, items))
        if not (rows := parse_rows(text, "")):
            return f"{text.rstrip()}\n\n## Plan\n\n{added}"
        below = range(max(rows) + 1, len(lines))
        end = next((at for at in below if lines[at][:1].strip()), len(lines))
        while not lines[end - 1].strip():
            end -= 1
        return "".join([*lines[: end - 1], lines[end - 1].rstrip("\r\n") + "\n", added, *lines[end:]])

    return edit_text(task, edit)


def _one_line(text: str) -> str:
    return " ".join(to_printable(text).split())
