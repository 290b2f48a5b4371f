"""The dialog in which a comment or the general note of a review is typed."""

from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import TextArea

from tui.dialogs.base import Dialog
from widgets.base.document import Document, Paragraph
from widgets.base.text_box import TextBox

FRAME_LINES = 7  # of the border, the box and their margins


class DraftDialog(Dialog[bool]):
    """Takes a text that is kept as it is typed, so that neither Esc nor a dropped connection loses it.

    The result is true after Enter. The dialog lies at an edge of the screen, and leaves the diff readable.
    """

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "submit", priority=True)]

    def __init__(
        self,
        title: str,
        hint: str,
        about: Sequence[Paragraph],
        box: TextBox,
        on_change: Callable[[str], None],
        *,
        at_top: bool = False,
    ) -> None:
        super().__init__(title, hint)
        self._about, self._box, self._on_change = Document(about), box, on_change
        self._kept = box.text
        self.styles.align_vertical, self.styles.background = "top" if at_top else "bottom", "transparent"

    def body(self) -> Iterable[Widget]:
        yield from (self._about, self._box)

    def on_resize(self) -> None:
        self._about.styles.max_height = max(1, self.size.height * 2 // 3 - FRAME_LINES)

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        self._keep()

    def action_submit(self) -> None:
        self.finish(True)

    def finish(self, result: bool | None) -> None:
        self._keep()
        super().finish(result)

    def _keep(self) -> None:
        if self._box.text != self._kept:
            self._kept = self._box.text
            self._on_change(self._kept)
