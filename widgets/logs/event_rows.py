"""Lays out log events as rows on the screen, and finds and highlights search matches in them."""

import re
import time
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import chop_cells
from rich.text import Text

from lanes.model.events import CALL_KINDS, Event, EventKind
from lanes.model.worker_names import item_label, worker_label
from lanes.util.text import first_line
from lanes.util.times import format_exact_duration
from widgets.base.canvas import align_ends, fit, line, span
from widgets.base.document import wrap

_KIND_MARKS: dict[EventKind, tuple[str, str]] = {
    "text": ("", ""),
    "thinking": ("", "faint"),
    "retry": ("↻ ", "warn"),
    "note": ("", "muted"),
    "lesson": ("★ ", "info"),
    "good": ("✓ ", "good.bold"),
    "bad": ("✗ ", "bad"),
}
_MAX_ROWS_BY_KIND: dict[EventKind, int] = {"thinking": 2}
_MAX_WORD_WRAP_LENGTH = 20_000  # characters; word-wrapping a longer text would delay key presses


class EventRow(NamedTuple):
    """One screen line of an event. An output may have thousands, so each becomes a Text only when it is visible."""

    prefix: Text
    text: str
    style: str
    source: str  # the whole log line that this row is part of

    def to_text(self) -> Text:
        return line(self.prefix, span(self.text, self.style))


class RowLayout(NamedTuple):
    """The options that decide how events are laid out as rows."""

    width: int
    wrapped: bool = True
    lane_width: int = 0  # the width of the lane column in a merged feed; 0 for none
    is_one_lane: bool = False  # the feed is of one lane's items, so its column need not repeat the lane

    def label_of(self, worker: str) -> str:
        return (self.is_one_lane and item_label(worker)) or worker_label(worker)


def event_rows(
    event: Event, result: Event | None, row_layout: RowLayout, *, worker: str = "", full_text: str | None = None
) -> list[EventRow]:
    """Return the rows of an event and, for a call, its result. `full_text` is given once the event is expanded."""
    label = (
        line(" ", fit(span(row_layout.label_of(worker), "muted"), row_layout.lane_width), " ")
        if row_layout.lane_width
        else line()
    )
    if event.kind == "raw":
        first, *rest = _text_rows(line(label, " "), "", full_text or event.text, "muted", row_layout)
        return [first._replace(style=""), *rest]
    clock = time.strftime("%H:%M:%S", time.localtime(event.at)) if event.at and event.is_in_time_order else ""
    prefix = line(span(f" {clock:8} ", "faint"), label, " ", span("  ↳ " if event.nested else "", "faint"))
    room = row_layout.width - prefix.cell_len - 1
    if event.kind == "run":
        title = span(f"{event.text} ", "accent.bold")
        return [EventRow(line(prefix, title, span("┄" * (room - title.cell_len), "faint")), "", "", event.text)]
    if event.kind == "result":  # its call is too far back to have been read
        event, result = Event("tool", name="Tool"), event
    if event.kind in CALL_KINDS:
        head = _call_summary(event, result, room)
        rows = [
            EventRow(line(prefix, head), "", "", ": ".join(filter(None, (event.text, result.text if result else ""))))
        ]
        if full_text is not None:
            subject = f"{event.command or event.text}\n" if event.command or event.text not in head.plain else ""
            output = (full_text or "(no output)") if result else "(no output yet)"
            rows += _output_rows(line(" " * prefix.cell_len, span("│ ", "faint")), subject + output, row_layout)
        return rows
    mark, style = _KIND_MARKS[event.kind]
    rows = _text_rows(prefix, mark, full_text or event.text, style, row_layout)
    if full_text is None and len(rows) > (max_rows := _MAX_ROWS_BY_KIND.get(event.kind, 40)):
        rows = [*rows[: max_rows - 1], rows[max_rows - 1]._replace(text=f"{rows[max_rows - 1].text} …")]
    return rows


def rows_from(rows: Sequence[EventRow], offset: int, count: int) -> list[EventRow]:
    """Return some of an event's rows. If a text's first row is left out, the first one shown gets its time."""
    shown = list(rows[offset : offset + count])
    if offset and shown and rows[0].text:
        shown[0] = shown[0]._replace(prefix=line(rows[0].prefix[:-1], span("…", "faint")))
    return shown


def search_pattern(text: str) -> re.Pattern[str]:
    """Return a case-insensitive pattern that finds `text` even where it wraps from one row to the next."""
    parts = (r"\s[\s│]*" if character == " " else re.escape(character) for character in " ".join(text.split()))
    return re.compile(r"(?:\n[ │]*)?".join(parts), re.IGNORECASE)


def matching_rows(rows: Sequence[EventRow], pattern: re.Pattern[str]) -> list[int]:
    """Return the indexes of the rows in which a match starts."""
    text = "\n".join(row.text or row.prefix.plain for row in rows)
    found: dict[int, None] = {}
    row = scanned_to = 0
    for match in pattern.finditer(text):
        row, scanned_to = row + text.count("\n", scanned_to, match.start()), match.start()
        found[row] = None
    return list(found)


def highlight(lines: Sequence[Text], pattern: re.Pattern[str]) -> None:
    """Highlight the matches in place, in reverse video so that terminals without colour show them too."""
    spans = [match.span() for match in pattern.finditer("\n".join(each.plain for each in lines))]
    offset = 0
    for each in lines:
        margin = len(each) - len(each.plain.lstrip(" │"))
        for start, stop in spans:
            if start < offset + len(each) and stop > offset:
                for style in ("warn.bold", "reverse"):
                    each.stylize(style, max(margin, start - offset), stop - offset)
        offset += len(each) + 1


def _text_rows(prefix: Text, mark: str, text: str, style: str, row_layout: RowLayout) -> list[EventRow]:
    indent = line(" " * (prefix.cell_len + len(mark)))
    if len(text) > _MAX_WORD_WRAP_LENGTH:
        rows = _output_rows(indent, text, row_layout)
    else:
        room = row_layout.width - indent.cell_len - 1
        rows = [
            EventRow(indent, part, style, source)
            for source in text.split("\n")
            for part in (wrap(source, room) if row_layout.wrapped else [source])
        ]
    return [rows[0]._replace(prefix=line(prefix, span(mark, style))), *rows[1:]]


def _output_rows(prefix: Text, text: str, row_layout: RowLayout) -> list[EventRow]:
    """Return rows wrapped at the edge instead of at spaces, which is fast and keeps indentation."""
    room = max(4, row_layout.width - prefix.cell_len - 1)

    def parts(source: str) -> list[str]:
        if not (row_layout.wrapped and source):
            return [source[: 2 * row_layout.width]]
        if source.isascii():
            return [source[start : start + room] for start in range(0, len(source), room)]
        return chop_cells(source, room)

    return [EventRow(prefix, part, "", source) for source in text.split("\n") for part in parts(source.expandtabs(4))]


def _call_summary(event: Event, result: Event | None, room: int) -> Text:
    """Return the one-line summary of a tool call or a check, with its result if it has one."""
    name = span(f"{event.name or 'Check':5} ", "accent" if event.kind == "check" else "info")
    subject = line(name, first_line(event.text))
    if result is None:
        return align_ends(subject, span("…", "muted"), room)
    took = format_exact_duration(max(0, result.at - event.at)) if result.at and event.at else ""
    summary = span(first_line(result.text), "bad" if result.failed else "muted")
    # The result may take at most half of the line from the subject.
    summary = fit(summary, min(summary.cell_len, max(room // 2, room - subject.cell_len) - 12))
    mark = span("✗", "bad.bold") if result.failed else span("✓", "good")
    return align_ends(subject, line("  ", summary, " ", mark, span(f" {took:>5}", "faint")), room)
