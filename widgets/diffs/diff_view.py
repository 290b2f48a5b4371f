"""Shows a unified diff. Only the visible lines are coloured."""

from dataclasses import dataclass

from rich.text import Text
from textual.message import Message

from widgets.base.canvas import Canvas, span
from widgets.base.document import with_more_below

_STYLES = {"commit ": "accent.bold", "diff --git": "text.bold", "@@": "info", "+": "good", "-": "bad", " ": "muted"}
_HIDDEN_HEADERS = ("index ", "--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null", "new file mode 100644")


class DiffView(Canvas):
    """A scrollable view of a diff, which it requests by posting `DiffRequested`."""

    @dataclass
    class DiffRequested(Message):
        """A request for the diff of a worker, a run or saved work. The handler passes the diff to `receive`."""

        subject: str
        change_token: str

    def __init__(self, *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self._diff_lines: list[str] = []
        self._top = 0
        self._latest_request = self.DiffRequested("", "")

    def show(self, subject: str, change_token: str) -> None:
        """Request the subject's diff if it or `change_token` is new. The token changes when the diff may have."""
        if (subject, change_token) != (self._latest_request.subject, self._latest_request.change_token):
            if subject != self._latest_request.subject:
                self._diff_lines, self._top = [], 0
                self.repaint()
            self._latest_request = self.DiffRequested(subject, change_token)
            self.post_message(self._latest_request)

    def receive(self, request: "DiffView.DiffRequested", diff: str) -> None:
        """Show the diff, unless a newer request has replaced this one."""
        if request is not self._latest_request:
            return
        self._diff_lines, in_header = [], False
        for text in diff.split("\n"):
            in_header = text.startswith("diff --git") or (in_header and not text.startswith("@@"))
            if not (in_header and text.startswith(_HIDDEN_HEADERS)):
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
