"""The base of all our widgets: lines drawn through the Line API, of which only the changed ones are refreshed."""

from collections.abc import Hashable

from rich.cells import cell_len
from rich.segment import Segment
from rich.text import Text
from textual.events import MouseScrollDown, MouseScrollUp
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from lanes.text import plain

WHEEL_LINES = 3


def span(text: str, style: str = "") -> Text:
    """The only way that text gets on the screen: as text, with no markup and no escape sequence."""
    return Text(plain(text).replace("\n", " "), style, end="")


def looks(text: Text) -> Hashable:
    """The same for texts that are drawn alike."""
    return text.plain, text.style, *text.spans


def line(*parts: Text | str) -> Text:
    whole = Text(end="")
    for part in parts:
        whole.append_text(span(part) if isinstance(part, str) else part)
    return whole


def fit(text: Text, width: int, *, right: bool = False) -> Text:
    """Exactly `width` cells."""
    if width <= 0:
        return line()
    if (room := width - text.cell_len) >= 0:
        return line(Text(" " * room), text) if right else line(text, Text(" " * room))
    text = line(text)
    text.truncate(width, overflow="ellipsis" if cell_len(text.plain.rstrip()) > width else "crop")
    padding = " " * (width - text.cell_len)
    return line(padding, text) if right else line(text, padding)


def spread(left: Text, right: Text, width: int) -> Text:
    """`right` keeps its place at the edge, and `left` gives way."""
    return line(fit(left, width - right.cell_len), right) if right.cell_len else fit(left, width)


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._painted: list[Strip] = []
        self._painted_size = (0, 0)
        self._strips: dict[Hashable, Strip] = {}  # of the last painting, as most lines stay the same

    def draw(self, width: int, height: int) -> list[Text]:
        return []

    def move(self, lines: int, /) -> None:
        """Scrolls, in a canvas that can."""

    def wheel(self, notches: int) -> None:
        self.move(notches * WHEEL_LINES)

    def on_mouse_scroll_down(self, event: MouseScrollDown) -> None:
        self.wheel(1)

    def on_mouse_scroll_up(self, event: MouseScrollUp) -> None:
        self.wheel(-1)

    def restyle(self) -> None:
        """The roles have other colours now."""
        self._painted_size = (0, 0)
        self.refresh()

    def repaint(self) -> None:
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
        """A canvas has no border or padding. Textual's own would work out its colours anew for each line."""
        width, height = self.size
        if self._painted_size != (width, height):
            self._paint()
        return [strip.crop(*crop.column_span) for strip in self._painted[crop.y : crop.bottom]]

    def _paint(self) -> None:
        width, height = self.size
        lines = self.draw(width, height)[:height]
        console, base = self.app.console, self.rich_style
        filters, background = self.get_line_filters(), self.background_colors[1]
        known = self._strips if self._painted_size == (width, height) else {}
        self._painted_size, self._painted, self._strips = (width, height), [], {}
        for text in (*lines, *[line()] * (height - len(lines))):
            key = looks(text), base
            if key not in known:
                segments = list(Segment.apply_style(fit(text, width).render(console), base))
                for each in filters:
                    segments = each.apply(segments, background)
                known[key] = Strip(segments, width)
            self._strips[key] = known[key]
            self._painted.append(known[key])
