"""Parses cairn's punch list: checkboxes under the headings P0 to P3."""

import re
from bisect import bisect_right
from collections.abc import Collection
from itertools import islice, takewhile

from msgspec import Struct

from lanes.formats.markdown import MarkdownDocument, is_placeholder
from lanes.formats.plans.steps import PlanFormat
from lanes.model.types import Item
from lanes.util.text import one_line

PICKABLE_TIERS = ("P0", "P1")

_TIER = re.compile(r"[\W_]*(P[0-9])(?![^\W_])", re.IGNORECASE)
_SHIPPED = r"\W*Shipped this cycle"
_CONTINUATION_LINE = re.compile(r"\s+(?![-*+] |\d+[.)] |```|~~~|<!--)\S")
_STRUCK_OR_BLOCKED = re.compile(r"^~~.*~~|^[*_]*blocked[*_]*:|[(\[][*_]*blocked\b", re.IGNORECASE)
_MAX_PICKS = 4


class PunchList(Struct, frozen=True):
    """A parsed punch list."""

    items: tuple[Item, ...]
    open_by_tier: dict[str, int]  # open rows, without placeholders, for each tier that has a heading
    picks: tuple[str, ...]  # the first few rows that can be picked, each prefixed with its tier
    is_template: bool
    has_shipped_section: bool  # it has a "Shipped this cycle" heading


class PunchListFormat(PlanFormat):
    """The items of a punch list are the rows that can be picked: those under P0, and then those under P1."""

    heading = r"[\W_]*P1(?![^\W_])"
    new_heading = "P1"

    def step_lines(self, document: MarkdownDocument) -> Collection[int]:
        tiers = _tier_boundaries(document)
        starts = list(tiers)
        rows = (line for line, item in document.rows.items() if not is_placeholder(item.text))
        by_tier = sorted((tiers[starts[bisect_right(starts, line) - 1]], line) for line in rows)
        return [
            line
            for tier, line in by_tier
            if tier in PICKABLE_TIERS and not _STRUCK_OR_BLOCKED.search(_full_row_text(document, line))
        ]


def parse_punch_list(text: str, name: str) -> PunchList:
    document = MarkdownDocument(text, name)
    tiers = _tier_boundaries(document)
    starts = list(tiers)
    rows: dict[str, list[int]] = {tier: [] for tier in sorted(set(tiers.values()) - {""})}
    for line, item in document.rows.items():
        tier = tiers[starts[bisect_right(starts, line) - 1]]
        if tier and not item.done and not is_placeholder(item.text):
            rows[tier].append(line)
    wanted = ((tier, _full_row_text(document, line)) for tier in PICKABLE_TIERS for line in rows.get(tier, ()))
    picks = (f"{tier}: {row}" for tier, row in wanted if not _STRUCK_OR_BLOCKED.search(row))
    items = document.items()
    return PunchList(
        items=items,
        open_by_tier={tier: len(lines) for tier, lines in rows.items()},
        picks=tuple(islice(picks, _MAX_PICKS)),
        is_template=bool(items) and all(is_placeholder(item.text) for item in items),
        has_shipped_section=document.find_heading(_SHIPPED) is not None,
    )


def _tier_boundaries(document: MarkdownDocument) -> dict[int, str]:
    """Map the line at which each tier starts to its name, and the line at which it ends to an empty string.

    Deeper headings stay inside their tier.
    """
    tiers, level = {-1: ""}, 0
    for heading in document.headings:
        if named := _TIER.match(heading.title):
            tiers[heading.line], level = named[1].upper(), heading.level
        elif heading.level <= level or re.match(f"(?i){_SHIPPED}", heading.title):
            tiers[heading.line] = ""
    return tiers


def _full_row_text(document: MarkdownDocument, line: int) -> str:
    """Return the text of a row with its wrapped lines, as one line."""
    wrapped = takewhile(_CONTINUATION_LINE.match, document.lines[line + 1 : line + 20])
    return one_line(" ".join([document.rows[line].text, *wrapped]), 600)
