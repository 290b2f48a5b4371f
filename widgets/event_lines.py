"""How an event looks."""

import time

from rich.text import Text

from lanes.events import Event, Kind
from lanes.text import first_line
from lanes.times import exact_span
from widgets.canvas import fit, line, span, spread
from widgets.document import wrap

_LOOKS: dict[Kind, tuple[str, str]] = {
    "text": ("", ""),
    "thinking": ("", "faint"),
    "retry": ("↻ ", "warn"),
    "note": ("", "muted"),
    "lesson": ("◆ ", "info"),
    "good": ("✓ ", "good.bold"),
    "bad": ("✗ ", "bad"),
}
_MOST_LINES: dict[Kind, int] = {"thinking": 2}


def event_lines(event: Event, result: Event | None, width: int) -> list[Text]:
    if event.kind == "raw":
        return [span(f" {text}", "muted" if index else "") for index, text in enumerate(wrap(event.text, width - 2))]
    clock = time.strftime("%H:%M:%S", time.localtime(event.at)) if event.at else ""
    lead = line(span(f" {clock:8}  ", "faint"), span("  ↳ " if event.nested else "", "faint"))
    room = width - lead.cell_len - 1
    if event.kind == "run":
        title = span(f"{event.text} ", "accent.bold")
        return [line(lead, title, span("┄" * (room - title.cell_len), "faint"))]
    if event.kind in ("tool", "check"):
        return [line(lead, _call(event, result, room))]
    mark, style = _LOOKS[event.kind]
    texts = wrap(event.text, room - len(mark))
    if len(texts) > (most := _MOST_LINES.get(event.kind, 40)):
        texts = [*texts[: most - 1], fit(span(f"{texts[most - 1]} …"), room).plain]
    first = line(lead, span(mark + texts[0], style))
    return [first, *(line(" " * (lead.cell_len + len(mark)), span(text, style)) for text in texts[1:])]


def _call(event: Event, result: Event | None, room: int) -> Text:
    name = span(f"{event.name or 'Check':5} ", "accent" if event.kind == "check" else "info")
    subject = line(name, first_line(event.text))
    if result is None:
        return spread(subject, span("…", "muted"), room)
    took = exact_span(max(0, result.at - event.at)) if result.at and event.at else ""
    summary = span(first_line(result.text), "bad" if result.failed else "muted")
    # The subject may lose half of the line to the result, and no more.
    summary = fit(summary, min(summary.cell_len, max(room // 2, room - subject.cell_len) - 12))
    mark = span("✗", "bad.bold") if result.failed else span("✓", "good")
    return spread(subject, line("  ", summary, " ", mark, span(f" {took:>5}", "faint")), room)
