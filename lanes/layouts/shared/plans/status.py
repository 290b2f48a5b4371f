"""Reads and sets the overall status of a plan. The status of a single phase or step is ignored."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from lanes.formats.markdown import Heading, MarkdownDocument, is_placeholder
from lanes.layouts.shared import line_edits
from lanes.util.errors import FileError
from lanes.util.files import split_lines
from lanes.util.text import one_line

PlanState = Literal["not_started", "in_progress", "blocked", "done"]

EXACT_STATUS_LINE = re.compile(r"^STATUS:[ \t]*(?:not_started|in_progress|blocked|done)\b(?![ \t]*[|/])", re.MULTILINE)

_LABEL_WORDS = r"(?:(?:overall|current|plan|project) )?status"
_LABEL = re.compile(
    rf" {{0,3}}(?:> *)?(?:#+ +|[-*+] +)?(?:[^\x00-\x7f\w]{{1,3}} *)?[*_`]{{0,3}}{_LABEL_WORDS}[*_`]{{0,3}} ?[:\uff1a]"
    r"(?:[*_`]{1,3}(?=\s))?\s*",
    re.IGNORECASE,
)
_HEADING = re.compile(rf"\W*{_LABEL_WORDS}\W*", re.IGNORECASE)
_PART_TITLE = re.compile(
    r"\W*(?:\d|(?:phase|step|stage|milestone|part|sprint|story|task)\W+(?:\w?\W?\d|[a-z]\b))", re.I
)
# "Complete rewrite pending" and "Done with part A" are not done.
_STATE_PATTERNS: dict[PlanState, str] = {
    "not_started": r"not[ _-]?(?:yet )?started",
    "in_progress": r"in[ _-]?progress",
    "blocked": "blocked",
    "done": r"(?:all )?(?:done|completed?|finished)(?=\W*$|\W* (?:on |at )?\d{4}|[*_`]*(?:\s*[^\w\s*`?-]|\s+-))(?!\?)",
}
_ANY_STATE_WORD = r"not[ _-]?started|in[ _-]?progress|blocked|done|completed?|finished|pending|open|todo"
_MAX_VALUE_LENGTH = 500  # characters


class PlanStatus(Struct, frozen=True):
    """A line that gives the plan's overall status."""

    line: int
    start: int  # the column at which the value starts
    raw: str
    state: PlanState | None  # None for free text

    @property
    def display_text(self) -> str:
        return self.state.replace("_", " ") if self.state else one_line(self.raw)


def read_status(document: MarkdownDocument, name: str) -> PlanStatus | None:
    """Return the plan's first status line, if any. Raises FileError if its status lines disagree."""
    if not (found := status_lines(document)):
        return None
    first, *others = found
    for other in others:
        if other.state != first.state:
            here, there = one_line(other.raw, 40), one_line(first.raw, 40)
            cause = f"the status is `{here}` here and `{there}` on line {first.line + 1}; keep one of them"
            raise FileError(name, cause, other.line + 1)
    return first


def status_lines(document: MarkdownDocument) -> list[PlanStatus]:
    """Return every line that gives the plan's overall status, except placeholders and lists of options."""
    found = []
    for number, start in _value_positions(document):
        raw = (
            document.lines[number][start : start + _MAX_VALUE_LENGTH].partition("<!--")[0].partition(" # ")[0].rstrip()
        )
        if not (is_placeholder(raw) or _lists_options(raw)):
            found.append(PlanStatus(number, start, raw, _parse_state(raw)))
    return found


def parse_states(text: str, name: str) -> set[PlanState | None]:
    """Return the states that the plan's status lines give. Unlike `read_status`, this accepts lines that disagree."""
    return {status.state for status in status_lines(MarkdownDocument(text, name))}


def _value_positions(document: MarkdownDocument) -> Iterator[tuple[int, int]]:
    """Yield the line and column of each value that may be the plan's overall status."""
    headings = {heading.line: heading for heading in document.headings if heading.body_line == heading.line + 1}
    section: Heading | None = None  # None above the first section
    awaits_value = False
    for number, line in document.prose_lines():
        heading, label = headings.get(number), _LABEL.match(line)
        if heading and not label:
            is_title = heading.line == next(iter(headings)) and not _PART_TITLE.match(heading.title)
            awaits_value = bool(_HEADING.fullmatch(heading.title)) and (heading.level <= 2 or section is None)
            section = None if awaits_value or (is_title and heading.level == 1) else heading
        elif label:
            if section is None or (heading.level <= 2 if heading else _applies_to_whole_plan(line, section)):
                yield number, label.end()
            awaits_value = False
        elif awaits_value and line.strip():
            awaits_value = False
            if not line.lstrip().startswith(("- ", "* ", "+ ", "|")) and _parse_state(line[:_MAX_VALUE_LENGTH]):
                yield number, 0


def _applies_to_whole_plan(line: str, section: Heading) -> bool:
    """Return whether a status line inside a section still applies to the whole plan.

    External runners grep for `STATUS:` anywhere in the file.
    """
    return (
        line.startswith("STATUS:")
        and not _PART_TITLE.match(section.title)
        and bool(section.level <= 2 or EXACT_STATUS_LINE.match(line))
    )


def _lists_options(raw: str) -> bool:
    """Return whether the value is a template's list of choices, such as `[open | done]`."""
    options = re.split(r"[|/]", raw)
    in_brackets = raw[0] in "[<({" and raw[-1] in "]>)}"
    return len(options) > 1 and (
        in_brackets or all(re.fullmatch(_ANY_STATE_WORD, o.strip(" *`\\"), re.I) for o in options)
    )


def _parse_state(raw: str) -> PlanState | None:
    """Return the state that the value's leading words name, or None for free text."""
    if re.search(rf"\b(?:{_ANY_STATE_WORD})\b", raw.partition("|")[2], re.IGNORECASE):
        return None  # the line gives a status for each phase
    words = re.sub(r"^(?:[^\w~]|_)+", "", raw).rstrip("_")
    return next(
        (state for state, pattern in _STATE_PATTERNS.items() if re.match(rf"{pattern}(?![^\W_])", words, re.I)), None
    )


def exact_status_line(state: PlanState) -> str:
    """Return the exact status line that external runners grep for."""
    return f"STATUS: {state}"


def with_exact_status(text: str, name: str, state: PlanState) -> str:
    """Rewrite each status line in the exact form that external runners grep for. Add one if there is none."""
    rows, found = split_lines(text), status_lines(MarkdownDocument(text, name))
    for status in found:
        row = rows[status.line]
        exact = EXACT_STATUS_LINE.match(row) if status.state else None
        comment = row[status.start + len(status.raw) :] if exact else line_edits.replace_line_content(row, "")
        rows[status.line] = exact_status_line(state) + comment
    return "".join(rows) if found else _with_status_line(text, exact_status_line(state))


def with_status_value(text: str, name: str, value: str) -> str:
    """Replace the value of each status line, keeping the style of its label."""
    rows = split_lines(text)
    for status in status_lines(MarkdownDocument(text, name)):
        row = rows[status.line]
        value_is_inside_bold = row.count("*", 0, status.start) >= 2 and row[: status.start].rstrip().count("**") == 1
        closing = "**" if value_is_inside_bold else ""
        rows[status.line] = row[: status.start] + value + closing + row[status.start + len(status.raw) :]
    return "".join(rows)


def with_status_restored(text: str, name: str, earlier: str) -> str:
    """Restore the status lines of an earlier version of the plan, and remove any others."""
    before = MarkdownDocument(earlier, name)
    wanted = [before.lines[status.line] for status in status_lines(before)]
    rows, found = split_lines(text), status_lines(MarkdownDocument(text, name))
    for index, status in enumerate(found):
        rows[status.line] = (
            line_edits.replace_line_content(rows[status.line], wanted[index]) if index < len(wanted) else ""
        )
    if wanted and not found:
        return _with_status_line(text, wanted[0] if _LABEL.match(wanted[0]) else f"STATUS: {wanted[0]}")
    return "".join(rows)


def _with_status_line(text: str, line: str) -> str:
    """Insert a status line below the plan's title, or at the top if it has no title."""
    title = re.match(r"# [^\r\n]*", text)
    if title and not _PART_TITLE.match(title[0]):
        return line_edits.insert_lines(text, 1, ["", line])
    return line_edits.insert_lines(text, 0, [line, ""])
