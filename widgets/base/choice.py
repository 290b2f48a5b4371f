"""The field of a form that has one of a few values."""

from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.message import Message

from widgets.base.canvas import Canvas, align_ends, line, span


class Choice(Canvas, can_focus=True):
    """Shows one of its options. The arrow keys, Space and a click go through the others."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("left", "step(-1)"), Binding("right,space", "step(1)")]

    class Changed(Message):
        """The operator has chosen another option."""

        def __init__(self, choice: "Choice") -> None:
            super().__init__()
            self.choice = choice

    def __init__(self, options: Sequence[str], index: int = 0) -> None:
        super().__init__()
        self._options, self.index = options, index

    def select(self, index: int) -> None:
        self.index = index % len(self._options)
        self.repaint()

    def action_step(self, step: int) -> None:
        self.select(self.index + step)
        self.post_message(self.Changed(self))

    def on_click(self) -> None:
        self.action_step(1)

    def on_focus(self) -> None:
        self.call_after_refresh(self.restyle)  # by then its background has changed

    def on_blur(self) -> None:
        self.call_after_refresh(self.restyle)

    def draw(self, width: int, height: int) -> list[Text]:
        option = span(self._options[self.index], "accent.bold" if self.app.focused is self else "")
        position = span(f" ←→ {self.index + 1} of {len(self._options)} ", "muted")
        return [align_ends(line(" ", option), position, width)]
