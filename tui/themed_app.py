"""The app's base class, which applies themes and the ASCII-only and no-colour filters."""

from collections.abc import Sequence

from rich.segment import Segment
from textual.app import App
from textual.color import Color
from textual.driver import Driver
from textual.filter import LineFilter, Monochrome, NoColor

from themes import STYLESHEET, ThemePalette
from tui.preferences import Preferences, load_palette
from tui.terminal.glyphs import to_ascii
from widgets.base.canvas import Canvas


class _AsciiOnly(LineFilter):
    """Converts every drawn line to ASCII, whether it belongs to a canvas, a border or an input."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(to_ascii(text), style, control) for text, style, control in segments]


class ThemedApp(App[None]):
    """An app whose theme can change while it runs."""

    CSS_PATH = STYLESHEET

    def __init__(self, preferences: Preferences, driver: type[Driver] | None) -> None:
        super().__init__(driver_class=driver)
        self._glyph_filters = [_AsciiOnly()] if preferences.ascii_only else []
        self._no_colour = NoColor()
        self._apply_palette(load_palette(preferences.theme))
        self.stylesheet.set_variables(self.get_css_variables())
        self._has_first_theme = True

    def switch_palette(self, palette: ThemePalette) -> None:
        """Switch the running app to this palette and restyle every screen."""
        self._has_first_theme = False
        self.console.pop_theme()
        self._apply_palette(palette)
        self.mutate_reactive(App.theme)  # the name may be unchanged although the theme's file was edited
        self.call_later(self._restyle)

    def refresh_css(self, animate: bool = True) -> None:
        """Refresh the CSS, but only once the theme has been switched.

        The stylesheet already has the first theme's variables, and parsing it again would delay the first frame.
        """
        if not self._has_first_theme:
            super().refresh_css(animate)

    def get_line_filters(self) -> Sequence[LineFilter]:
        # Textual handles NO_COLOR with shades of grey, which are colours too.
        usual = (each for each in super().get_line_filters() if not isinstance(each, Monochrome | NoColor))
        colour_filters = [self._no_colour] if self.palette.colourless else []
        return [*usual, *colour_filters, *self._glyph_filters]

    def _apply_palette(self, palette: ThemePalette) -> None:
        self.palette, theme = palette, palette.textual_theme()
        self.console.push_theme(palette.rich_theme())
        self.register_theme(theme)
        self.theme = theme.name

    def _restyle(self) -> None:
        for screen in self.screen_stack:
            for canvas in screen.query(Canvas):
                canvas.restyle()
