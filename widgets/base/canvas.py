"""The base class of our widgets, which draws through Textual's Line API, and helpers that build its lines."""

import re
from collections.abc import Hashable

from rich.cells import cell_len
from rich.segment import Segment
from rich.text import Text
from textual.events import MouseScrollDown, MouseScrollUp
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from lanes.util.text import to_printable

WHEEL_LINES = 3
_AMOUNT = r"[~<]?\$\d(?:[\d,.]*\d)?\+?\??"


def span(text: str, style: str = "") -> Text:
    """Return one line of styled text, with no markup and no escape sequences. All text reaches the screen this way."""
    return Text(to_printable(text).replace("\n", " "), style, end="")


def text_key(text: Text) -> Hashable:
    """Return a key that is equal for texts that are drawn alike."""
    return text.plain, text.style, *text.spans


def line(*parts: Text | str) -> Text:
    """Concatenate texts and strings into one new text."""
    joined = Text(end="")
    for part in parts:
        joined.append_text(span(part) if isinstance(part, str) else part)
    return joined


def dotted(*parts: Text | None) -> Text:
    """Join texts with faint dots, leaving out those that are empty."""
    return line(span(" · ", "faint")).join(filter(None, parts))


def fit(text: Text, width: int, *, right: bool = False) -> Text:
    """Pad or truncate text to exactly `width` cells. With `right`, pad on the left.

    An amount of dollars is left out rather than cut, because its beginning would read as another amount.
    """
    if width <= 0:
        return line()
    if (room := width - text.cell_len) >= 0:
        return line(Text(" " * room), text) if right else line(text, Text(" " * room))
    text = line(text)
    whole = text.plain
    text.truncate(width, overflow="ellipsis" if cell_len(whole.rstrip()) > width else "crop")
    if "$" in whole and text.plain.endswith("…"):
        end = len(text) - 1
        if cut := next((each for each in re.finditer(_AMOUNT, whole) if each.start() < end < each.end()), None):
            text = line(text[: cut.start()], text[end:])
    padding = " " * (width - text.cell_len)
    return line(padding, text) if right else line(text, padding)


def align_ends(left: Text, right: Text, width: int) -> Text:
    """Return a line with `left` and `right` at its two edges. `left` is truncated if both do not fit."""
    return line(fit(left, width - right.cell_len), right) if right.cell_len else fit(left, width)


class Canvas(Widget):
    """A widget whose subclasses return lines from `draw`. Only the lines that changed are refreshed."""

    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._painted: list[Strip] = []
        self._painted_size = (0, 0)
        self._strips: dict[Hashable, Strip] = {}  # cached from the last paint, since most lines stay the same

    def draw(self, width: int, height: int) -> list[Text]:
        """Return the lines to show at this size."""
        return []

    def move(self, lines: int, /) -> None:
        """Scroll by this many lines. Does nothing unless a subclass overrides it."""

    def handle_wheel(self, notches: int) -> None:
        """Handle a turn of the mouse wheel. Positive `notches` scroll down."""
        self.move(notches * WHEEL_LINES)

    def on_mouse_scroll_down(self, event: MouseScrollDown) -> None:
        self.handle_wheel(1)

    def on_mouse_scroll_up(self, event: MouseScrollUp) -> None:
        self.handle_wheel(-1)

    def restyle(self) -> None:
        """Discard the cached lines and redraw, after the theme's colours have changed."""
        self._painted_size = (0, 0)
        self.refresh()

    def repaint(self) -> None:
        """Draw again, and refresh only the lines that changed."""
        width, height = self.size
        if not (width and height):
            self._painted_size = (0, 0)
            return
        before = self._painted if self._painted_size == (width, height) else None
        self._paint()
        if before is None:
            self.refresh()
        elif regions := [
            Region(0, y, width, 1) for y, (old, new) in enumerate(zip(before, self._painted, strict=True)) if old != new
        ]:
            self.refresh(*regions)

    def render_lines(self, crop: Region) -> list[Strip]:
        """Return the painted lines within `crop`.

        Textual's version recomputes the colours for each line. Skipping it is safe, as a canvas has no border or
        padding.
        """
        width, height = self.size
        if self._painted_size != (width, height):
            self._paint()
        return [strip.crop(*crop.column_span) for strip in self._painted[crop.y : crop.bottom]]

    def _paint(self) -> None:
        width, height = self.size
        lines = self.draw(width, height)[:height]
        console, base = self.app.console, self.rich_style
        filters, background = self.get_line_filters(), self.background_colors[1]
        cached = self._strips if self._painted_size == (width, height) else {}
        self._painted_size, self._painted, self._strips = (width, height), [], {}
        for text in (*lines, *[line()] * (height - len(lines))):
            key = text_key(text), base
            if key not in cached:
                segments = list(Segment.apply_style(fit(text, width).render(console), base))
                for each in filters:
                    segments = each.apply(segments, background)
                cached[key] = Strip(segments, width)
            self._strips[key] = cached[key]
            self._painted.append(cached[key])
