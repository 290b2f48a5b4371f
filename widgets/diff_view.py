"""A unified diff. Only the lines in sight are coloured."""

from dataclasses import dataclass

from rich.text import Text
from textual.message import Message

from widgets.canvas import Canvas, span
from widgets.document import with_more_below

_STYLES = {"commit ": "accent.bold", "diff --git": "text.bold", "@@": "info", "+": "good", "-": "bad", " ": "muted"}
_NOISE = ("index ", "--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null", "new file mode 100644")


class DiffView(Canvas):
    @dataclass
    class Wanted(Message):
        """Answer with `receive`."""

        lane: str
        mark: str

    def __init__(self, *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self._diff_lines: list[str] = []
        self._top = 0
        self._asked = self.Wanted("", "")

    def show(self, lane: str, mark: str) -> None:
        """`mark` changes when the lane's diff may have."""
        if (lane, mark) != (self._asked.lane, self._asked.mark):
            if lane != self._asked.lane:
                self._diff_lines, self._top = [], 0
                self.repaint()
            self._asked = self.Wanted(lane, mark)
            self.post_message(self._asked)

    def receive(self, wanted: "DiffView.Wanted", diff: str) -> None:
        if wanted is not self._asked:
            return
        self._diff_lines, in_header = [], False
        for text in diff.split("\n"):
            in_header = text.startswith("diff --git") or (in_header and not text.startswith("@@"))
            if not (in_header and text.startswith(_NOISE)):
                self._diff_lines.append(text.removesuffix("\r")[:1000])
        self.repaint()

    def move(self, lines: int) -> None:
        self._top += lines
        self.repaint()

    def draw(self, width: int, height: int) -> list[Text]:
        self._top = max(0, min(self._top, len(self._diff_lines) - height))
        shown = [_coloured(text) for text in self._diff_lines[self._top : self._top + height]]
        return with_more_below(shown, len(self._diff_lines) - self._top - height, width)


def _coloured(text: str) -> Text:
    style = next((style for start, style in _STYLES.items() if text.startswith(start)), "")
    if text.startswith("diff --git"):
        text = "▍" + text.rpartition(" b/")[2].rstrip('"') if " b/" in text else text
    return span(f" {text}", style)
