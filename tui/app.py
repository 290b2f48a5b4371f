"""The Textual application."""

from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.driver import Driver

from runners.control import Control
from runners.fleet import Fleet
from themes import STYLESHEET, Palette
from tui.room import Room


class LoopApp(App[None]):
    TITLE = "loop-tui"
    CSS_PATH = STYLESHEET
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", priority=True)]

    def __init__(self, *controls: Control, label: str = "", driver: type[Driver] | None = None) -> None:
        super().__init__(driver_class=driver)
        palette = Palette.load()
        self.register_theme(palette.widget_theme())
        self.theme = palette.name
        self.console.push_theme(palette.text_styles())
        self.animation_level = "none"
        self.room = Room(Fleet(controls), label)

    def get_default_screen(self) -> Room:
        return self.room
