"""An app whose theme can change while it runs, and the dialog that changes it."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

from rich.segment import Segment
from textual.app import App
from textual.binding import Binding, BindingType
from textual.color import Color
from textual.driver import Driver
from textual.filter import LineFilter, Monochrome, NoColor
from textual.widget import Widget

from lanes.errors import LoopError
from themes import STYLESHEET, Palette
from tui.dialogs import Dialog
from tui.glyphs import to_ascii
from tui.preferences import Preferences, config_path, load_palette, remember_theme, theme_names
from widgets.canvas import Canvas, span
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


class _AsciiOnly(LineFilter):
    """Every drawn line passes through here: a canvas's, a border's and a field's."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(to_ascii(text), style, control) for text, style, control in segments]


class ThemedApp(App[None]):
    CSS_PATH = STYLESHEET

    def __init__(self, preferences: Preferences, driver: type[Driver] | None) -> None:
        super().__init__(driver_class=driver)
        self._glyph_filters = [_AsciiOnly()] * preferences.ascii_only
        self._no_colour = NoColor()
        self._put_on(load_palette(preferences.theme))

    def wear(self, palette: Palette) -> None:
        self.console.pop_theme()
        self._put_on(palette)
        self.mutate_reactive(App.theme)  # its file may have been edited, under the same name
        self.call_later(self._restyle)

    def get_line_filters(self) -> Sequence[LineFilter]:
        # Textual answers NO_COLOR with shades of grey, which are colours too.
        usual = (each for each in super().get_line_filters() if not isinstance(each, Monochrome | NoColor))
        return [*usual, *[self._no_colour] * self.palette.colourless, *self._glyph_filters]

    def _put_on(self, palette: Palette) -> None:
        self.palette, theme = palette, palette.widget_theme()
        self.console.push_theme(palette.text_styles())
        self.register_theme(theme)
        self.theme = theme.name

    def _restyle(self) -> None:
        for screen in self.screen_stack:
            for canvas in screen.query(Canvas):
                canvas.restyle()


class ThemePicker(Dialog[str]):
    """Shows each theme as the selection reaches it, and gives the name of the chosen one."""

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
        title = "THEME" * (len(self._names) > room)  # a table with a heading says how many rows it has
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
        return [span(name), span(_ABOUT.get(name, "Your own") + " (in use)" * (name == self._before), "muted")]


async def choose_theme(app: App[object]) -> None:
    assert isinstance(app, ThemedApp)
    before = app.palette
    if name := await app.push_screen_wait(ThemePicker(app)):
        remember_theme(name)
    elif app.palette != before:
        app.wear(before)
