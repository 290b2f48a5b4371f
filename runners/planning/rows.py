"""Turns a checklist row that the operator or an agent has written into an item to propose."""

import re

from msgspec import structs

from lanes.formats.plans.rows import as_new_item, is_valid_id
from lanes.model.planning.new_item import NewItem
from lanes.model.types import Item


def read_written_row(row: Item) -> NewItem:
    """Return the row as an item. Its id is "" unless it is clearly written as one: in "OAuth2 login" it is a word."""
    item, (first_line, *wrapped) = as_new_item(row), row.text.split("\n")
    details = "\n".join([*wrapped, item.details]).strip()
    is_labelled = re.match(rf"[*`\[]*{re.escape(row.id)}[*`\]]*\s*[:|]", first_line)
    if is_valid_id(row.id) and (is_labelled or re.fullmatch(r"[A-Za-z]+-\d+", row.id)):
        return structs.replace(item, details=details)
    return structs.replace(item, id="", title=first_line, details=details)
