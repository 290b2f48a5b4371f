"""The text field, which is one line high and keeps every line of what is pasted."""

from rich.highlighter import Highlighter
from rich.text import Text
from textual.events import Paste
from textual.widgets import Input

from lanes.util.text import to_printable

# Stands for a line break in `Input.value`, which must fit on one line. It is a noncharacter, so no text has it.
_BREAK = "\ufdd0"


class _BreakMarks(Highlighter):
    """Draws each line break as a mark."""

    def highlight(self, text: Text) -> None:
        text.plain = text.plain.replace(_BREAK, "↵")


class TextInput(Input):
    """An Input that takes the whole of a paste, where Textual's takes its first line. Read it through `text`.

    Without `keeps_breaks`, as for a search, the lines are joined by spaces.
    """

    def __init__(
        self, *, value: str = "", placeholder: str = "", id: str | None = None, keeps_breaks: bool = False
    ) -> None:
        self._break = _BREAK if keeps_breaks else " "
        super().__init__(
            self._as_value(value), placeholder, highlighter=_BreakMarks(), id=id, compact=True, select_on_focus=False
        )
        self.cursor_blink = False  # a blink costs kilobytes a second over SSH

    @property
    def text(self) -> str:
        return self.value.replace(_BREAK, "\n")

    @property
    def selected_text(self) -> str:
        return super().selected_text.replace(_BREAK, "\n")

    def on_paste(self, event: Paste) -> None:
        event.prevent_default().stop()
        self.replace(event.text if self._break == _BREAK else event.text.strip("\r\n"), *self.selection)

    def replace(self, text: str, start: int, end: int) -> None:
        super().replace(self._as_value(text), start, end)

    def _as_value(self, text: str) -> str:
        lines = (text + ".").splitlines()  # the dot keeps a final line break
        return self._break.join(to_printable(line, keep_tabs=True) for line in [*lines[:-1], lines[-1][:-1]])
