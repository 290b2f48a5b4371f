"""The lines at the top of the screen that sum up the night."""

from collections.abc import Sequence

from rich.text import Text

from lanes import wording
from lanes.morning import Morning, leftovers_text, limited_text, results, spent_text
from lanes.text import counted
from lanes.times import clock_time
from lanes.views import LaneView
from widgets.budget import fullness, gauge
from widgets.canvas import Canvas, fit, line, span

MARGIN = 13
SHORT = 20  # on a screen with fewer lines, nothing is wrapped


def headline(morning: Morning, lanes: Sequence[LaneView], width: int) -> Text:
    """How things stand now. `lanes` are whole ones."""
    if not lanes:
        return line()
    needy = len(morning.needs_you)
    parts = [span(wording.needing(needy), "warn.bold") if needy else span("nothing needs you", "good")]
    going = wording.going([each.state for each in morning.moving])
    parts += [span(text, "accent") for text in going] or [span("none running", "muted")]
    totals, bar = [span(text) for text in wording.spending(lanes, morning.envelope)], line()
    if morning.envelope:
        share, style = fullness(morning.envelope, wording.gauged(morning.envelope))
        bar = line(" ", span(gauge(share), style))
    else:
        totals.append(span("no budget", "muted"))
    text = _dotted([*parts, *totals])
    return line(text, bar) if text.cell_len + bar.cell_len <= width else text


class NightLines(Canvas):
    """What has happened in the window, and what is left lying about."""

    def __init__(self) -> None:
        super().__init__()
        self._rows: list[tuple[str, list[Text]]] = []

    def show(self, morning: Morning | None, now: float) -> None:
        self._rows = []
        if morning:
            runs = [
                span(counted(morning.runs, "run"))
                if morning.runs
                else span("no run of ours" if morning.unverified else "no run", "muted")
            ]
            runs += [span(text, role) for text, role in results(morning)]
            runs += [span(spent_text(morning))] * bool(morning.runs)
            runs += [span(text, "warn") for text in filter(None, [limited_text(morning)])]
            self._rows.append((f"since {clock_time(morning.since, now)}", runs))
            if left := leftovers_text(morning):
                self._rows.append(("left over", [span(text, "warn") for text in left]))
        self.styles.height = len(self.draw(self.app.size.width, 0))
        self.repaint()

    def draw(self, width: int, height: int) -> list[Text]:
        margin = max([MARGIN, *(len(label) + 2 for label, _ in self._rows)])
        room, most = width - margin - 2, 1 if self.app.size.height < SHORT else 2
        return [
            line(" ", fit(span("" if index else label, "muted"), margin), fit(text, room))
            for label, parts in self._rows
            for index, text in enumerate(_wrapped(parts, room, most))
        ]


def _dotted(parts: Sequence[Text]) -> Text:
    return line(span(" · ", "faint")).join(parts)


def _wrapped(parts: Sequence[Text], width: int, most: int) -> list[Text]:
    rows: list[list[Text]] = [[]]
    for part in parts:
        if rows[-1] and len(rows) < most and _dotted([*rows[-1], part]).cell_len > width:
            rows.append([])
        rows[-1].append(part)
    return list(map(_dotted, rows))
