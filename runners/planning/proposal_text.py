"""Writes a proposal as Markdown for the operator to edit, and reads it back."""

import re
from collections.abc import Iterator

from msgspec import structs

from lanes.formats.plans.checklist import parse_rows
from lanes.formats.plans.rows import format_item
from lanes.model.planning.new_item import NewItem
from lanes.model.planning.plan_changes import PlanChanges
from lanes.util.errors import FileError
from lanes.util.files import with_lf
from lanes.util.text import one_line
from runners.planning.answer import InvalidPlan
from runners.planning.rows import read_written_row

_HELP = """\
<!-- Change, add or delete items, then save. You see the result before anything is approved.
     An item is a row with the lines indented below it. A new row needs no id.{removing} -->

"""
_REMOVING = "\n     A row with the id of an open item replaces that item. A line `Remove: ID` takes one out."
_REMOVE = re.compile(r"(?i)remove: *(\S.*)")


def format_changes(changes: PlanChanges) -> str:
    return "".join(
        [*(f"Remove: {each}\n\n" for each in changes.removed), *(f"{format_item(x)}\n" for x in changes.items)]
    )


def editable_text(changes: PlanChanges, *, has_plan: bool) -> str:
    """Return the changes below a note on how to edit them."""
    return _HELP.format(removing=_REMOVING if has_plan else "") + format_changes(changes)


def parse_edited(text: str, free_ids: Iterator[str]) -> tuple[list[NewItem], list[str]]:
    """Return the items and the ids to remove. Raises InvalidPlan for a line that would be lost."""
    text = re.sub(r"(?ms)^<!--.*?-->", lambda found: "\n" * found[0].count("\n"), with_lf(text))
    lines, removed = text.split("\n"), []
    for number, line in enumerate(lines):
        if found := _REMOVE.fullmatch(line):
            removed.append(found[1].strip())
            lines[number] = ""
    try:
        rows = parse_rows("\n".join(lines), "")
    except FileError as error:
        raise InvalidPlan(error.cause) from None
    for number, line in enumerate(lines):
        is_below_a_row = line[:1].isspace() and number > min(rows, default=number)
        if line.strip() and not (number in rows or is_below_a_row or line.startswith("#")):
            advice = "begin an item with `- [ ] `, and indent the lines below it"
            raise InvalidPlan(f"line {number + 1} belongs to no item: `{one_line(line, 40)}`; {advice}")
    for number, item in rows.items():
        if len(item.labelled("check")) > min(1, len(item.checks)):
            raise InvalidPlan(f"the item on line {number + 1} may have one `Check:`, with its command in backticks")
    taken = {item.id for item in rows.values()}
    unused = (each for each in free_ids if each not in taken)
    items = map(read_written_row, rows.values())
    return [structs.replace(each, id=each.id or next(unused)) for each in items], removed
