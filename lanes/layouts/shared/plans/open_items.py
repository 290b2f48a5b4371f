"""Finds the open items of a Markdown plan that must be closed before its task is done."""

from lanes.formats.markdown import MarkdownDocument
from lanes.formats.plans.steps import rows_in_force
from lanes.model.types import Item
from lanes.util.errors import FileError
from lanes.util.files import decode


def find_open_items(task: bytes, *other_headings: str) -> tuple[Item, ...]:
    """Return the open items, without placeholders, those struck out, and those under a heading such as "Later".

    `other_headings` are patterns for further sections whose checkboxes are not steps. An unparsable file has no items.
    """
    try:
        document = MarkdownDocument(decode(task))
    except FileError:
        return ()
    return tuple(item for line in rows_in_force(document, other_headings) if not (item := document.rows[line]).done)
