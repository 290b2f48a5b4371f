"""One-line widgets: bars, pane dividers and key hints."""

from collections.abc import Sequence

from rich.text import Text

from widgets.base.canvas import Canvas, align_ends, fit, line, span, text_key

DIVIDER_PADDING = 7  # cells of line and padding around a divider's two texts


class Bar(Canvas):
    """One line with text at its left and right ends."""

    DEFAULT_CSS = "Bar { height: 1 !important; }"

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._left, self._right = line(), line()

    def show(self, left: Text, right: Text | None = None) -> None:
        right = right or line()
        if (text_key(left), text_key(right)) != (text_key(self._left), text_key(self._right)):
            self._left, self._right = left, right
            self.repaint()

    def draw(self, width: int, height: int) -> list[Text]:
        return [align_ends(line(" ", self._left), line(" ", self._right, " "), width)]


class Divider(Bar):
    """A bar that divides two panes. Its right text is cut or dropped when there is no room."""

    def draw(self, width: int, height: int) -> list[Text]:
        left = line(span("─ ", "faint"), self._left, " ")
        room = width - self._left.cell_len - DIVIDER_PADDING
        right = (
            line(" ", fit(self._right, min(room, self._right.cell_len)), " ") if self._right and room > 8 else line()
        )
        return [
            line(left, span("─" * (width - left.cell_len - right.cell_len - 1), "faint"), right, span("─", "faint"))
        ]


class KeyBar(Canvas):
    """A line of key hints. Hints that do not fit are dropped whole, from the end of the left group."""

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._hints: Sequence[tuple[str, str]] = ()
        self._pinned: Sequence[tuple[str, str]] = ()

    def show(self, hints: Sequence[tuple[str, str]], pinned: Sequence[tuple[str, str]]) -> None:
        """Show (key, label) pairs: `hints` on the left, and `pinned`, which are never dropped, on the right."""
        if (hints, pinned) != (self._hints, self._pinned):
            self._hints, self._pinned = hints, pinned
            self.repaint()

    def draw(self, width: int, height: int) -> list[Text]:
        right, shown = hints_line(self._pinned), list(self._hints)
        while shown and hints_line(shown).cell_len + right.cell_len + 4 > width:
            shown.pop()
        return [align_ends(line(" ", hints_line(shown)), line(right, " "), width)]


def tab_title(name: str, *, current: bool) -> Text:
    title = span(name, "accent.bold" if current else "muted")
    if current:
        title.stylize("underline")  # for terminals without colour
    return title


def hints_line(hints: Sequence[tuple[str, str]]) -> Text:
    """Format (key, label) pairs as one line."""
    return span("  ").join(line(span(key, "accent.bold"), span(f" {label}", "muted")) for key, label in hints)
