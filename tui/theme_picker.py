"""The dialog that changes the theme."""

from collections.abc import Iterable
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.widget import Widget

from lanes.errors import LoopError
from tui.dialogs import Dialog
from tui.preferences import config_path, load_palette, remember_theme, theme_names
from tui.theming import ThemedApp
from widgets.canvas import span
from widgets.document import Document, Paragraph
from widgets.table import Cell, Column, Table

AROUND_THE_THEMES = 8  # lines of border, padding and note
_ABOUT = {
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
        self._themed, self._before = app, app.palette.name
        self._names = theme_names()
        self._table: Table[str] = Table(self._cells)
        self._note = Document()
        self._usable = True

    def body(self) -> Iterable[Widget]:
        yield from (self._table, self._note)

    def on_mount(self) -> None:
        room = max(3, self.app.size.height - AROUND_THE_THEMES)
        self._table.styles.height = min(len(self._names), room)
        title = "THEME" if len(self._names) > room else ""  # a table with a heading says how many rows it has
        self._table.show([Column(title, 16), Column("")], {name: name for name in self._names})
        self.action_move(self._names.index(self._before) if self._before in self._names else 0)

    def on_table_picked(self) -> None:
        self.action_move(0)

    def action_move(self, lines: int) -> None:
        self._table.move(lines)
        try:
            palette = load_palette(self._table.selected or "dark")
        except LoopError as error:
            self._usable = False
            self._note.show([Paragraph(str(error), "bad", mark="!", mark_style="bad.bold")])
            return
        self._usable = True
        self._note.show([Paragraph(f"Your own go in {config_path().with_name('themes')}/", "muted")])
        if palette != self._themed.palette:
            self._themed.wear(palette)

    def action_choose(self) -> None:
        if self._usable:
            self.finish(self._table.selected)

    def _cells(self, name: str) -> list[Cell]:
        return [span(name), span(_ABOUT.get(name, "Your own") + (" (in use)" if name == self._before else ""), "muted")]


async def choose_theme(app: App[object]) -> None:
    """Show the picker, then save the chosen theme or go back to the previous one."""
    assert isinstance(app, ThemedApp)
    before = app.palette
    if name := await app.push_screen_wait(ThemePicker(app)):
        remember_theme(name)
    elif app.palette != before:
        app.wear(before)
