"""Finds the open items of a Markdown plan that must be closed before its task is done."""

import re

from lanes.formats.markdown import Heading, MarkdownDocument, is_placeholder
from lanes.model.types import Item
from lanes.util.errors import FileError
from lanes.util.files import decode, with_lf

# The headings of entries that are no part of this task.
_SET_ASIDE = (
    r"out[ -]of[ -]scope|non-goals?|not in scope|won.?t (?:do|fix)|dropped|deferred|parking lot|someday"
    r"|nice[ -]to[ -]haves?"
    r"|(?:for )?later|future(?: (?:work|ideas|improvements|enhancements|considerations))?|ideas|optional|stretch goals?"
)
_STRUCK_OUT = re.compile(r"~~.+~~")


def find_open_items(task: bytes, *other_headings: str) -> tuple[Item, ...]:
    """Return the open items, without placeholders, those struck out, and those under a heading such as "Later".

    `other_headings` are patterns for further sections whose checkboxes are not steps. An unparsable file has no items.
    """
    try:
        document = MarkdownDocument(with_lf(decode(task)))
    except FileError:
        return ()
    set_aside = re.compile(
        rf"\W*(?:{'|'.join((_SET_ASIDE, *other_headings))})[*_\s]*(?:$|[:(/,\u2013\u2014]|- )", re.IGNORECASE
    )
    headings = {each.line: each for each in document.headings if each.level > 1 or each is not document.headings[0]}
    aside: Heading | None = None
    found = []
    for line in sorted({*headings, *document.rows}):
        if heading := headings.get(line):
            if aside is None or heading.level <= aside.level:
                aside = heading if set_aside.match(heading.title) else None
        elif not (
            aside or (item := document.rows[line]).done or is_placeholder(item.text) or _STRUCK_OUT.match(item.text)
        ):
            found.append(item)
    return tuple(found)
