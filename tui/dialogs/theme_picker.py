"""The dialog that changes the theme."""

from collections.abc import Iterable
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.widget import Widget

from lanes.util.errors import LoopError
from tui.dialogs.base import Dialog
from tui.preferences import config_path, load_palette, save_theme, theme_names
from tui.themed_app import ThemedApp
from widgets.base.canvas import span
from widgets.base.document import Document, Paragraph, problem_row
from widgets.base.table import Cell, Column, Table

FRAME_LINES = 8  # lines of border, padding and note
_DESCRIPTIONS = {
    "dark": "Calm, on near black",
    "light": "For a bright room",
    "high-contrast": "Bright, on black",
    "16-colour": "The terminal's own colours",
    "no-colour": "Bold and reverse alone",
}


class ThemePicker(Dialog[str]):
    """A list of themes that previews the selected one. The result is the chosen theme's name."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose"),
        Binding("j", "move(1)"),
        Binding("k", "move(-1)"),
        Binding("g,home", "move(-1000000)"),
        Binding("G,end", "move(1000000)"),
    ]

    def __init__(self, app: ThemedApp) -> None:
        super().__init__("Theme", "Enter keep · Esc go back")
        self._themed_app, self._original_name = app, app.palette.name
        self._names = theme_names()
        self._table: Table[str] = Table(self._cells)
        self._note = Document()
        self._is_valid = True

    def body(self) -> Iterable[Widget]:
        yield from (self._table, self._note)

    def on_mount(self) -> None:
        free_lines = max(3, self.app.size.height - FRAME_LINES)
        self._table.styles.height = min(len(self._names), free_lines)
        title = "THEME" if len(self._names) > free_lines else ""  # a table with a heading says how many rows it has
        self._table.show([Column(title, 16), Column("")], {name: name for name in self._names})
        self.action_move(self._names.index(self._original_name) if self._original_name in self._names else 0)

    def on_table_picked(self) -> None:
        self.action_move(0)

    def action_move(self, lines: int) -> None:
        self._table.move(lines)
        try:
            palette = load_palette(self._table.selected or "dark")
        except LoopError as error:
            self._is_valid = False
            self._note.show([problem_row(str(error))])
            return
        self._is_valid = True
        self._note.show([Paragraph(f"Your own go in {config_path().with_name('themes')}/", "muted")])
        if palette != self._themed_app.palette:
            self._themed_app.switch_palette(palette)

    def action_choose(self) -> None:
        if self._is_valid:
            self.finish(self._table.selected)

    def _cells(self, name: str) -> list[Cell]:
        return [
            span(name),
            span(_DESCRIPTIONS.get(name, "Your own") + (" (in use)" if name == self._original_name else ""), "muted"),
        ]


async def choose_theme(app: App[object]) -> None:
    """Show the picker, then save the chosen theme or go back to the previous one."""
    assert isinstance(app, ThemedApp)
    before = app.palette
    if name := await app.push_screen_wait(ThemePicker(app)):
        save_theme(name)
    elif app.palette != before:
        app.switch_palette(before)
