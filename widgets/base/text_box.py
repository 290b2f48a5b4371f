"""The text field of several lines, for a brief."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.events import Paste
from textual.widgets import TextArea

from lanes.util.text import to_printable


class TextBox(TextArea):
    """A TextArea that takes no control character from a paste, and begins a line on Ctrl+J, as Enter submits a form."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+j,shift+enter", "new_line")]

    def __init__(self, text: str, placeholder: str) -> None:
        super().__init__(text, compact=True, highlight_cursor_line=False, placeholder=placeholder)
        self.cursor_blink = False  # a blink costs kilobytes a second over SSH

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    def on_paste(self, event: Paste) -> None:
        event.prevent_default().stop()
        self._put(to_printable(event.text.replace("\r\n", "\n").replace("\r", "\n"), keep_tabs=True))

    def action_new_line(self) -> None:
        self._put("\n")

    def _put(self, text: str) -> None:
        self.replace(text, *self.selection, maintain_selection_offset=False)
