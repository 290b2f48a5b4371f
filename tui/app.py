"""The Textual application."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.driver import Driver
from textual.events import Event, Key, Paste

from runners.api.base import Control
from runners.client.multi_repo import MultiRepo
from tui.keymap import set_key_overrides
from tui.main_screen import MainScreen
from tui.preferences import Preferences
from tui.terminal.typeahead import Typeahead
from tui.themed_app import ThemedApp
from widgets.base.too_small import MIN_HEIGHT, MIN_WIDTH


class LoopApp(ThemedApp):
    """The control room: shows the main screen and queues keyboard input for it and its dialogs."""

    TITLE = "loop-tui"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", priority=True)]
    # Textual gives each screen the CSS classes that match its size.
    HORIZONTAL_BREAKPOINTS = [(0, "-too-narrow"), (MIN_WIDTH, "-narrow"), (120, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-too-short"), (MIN_HEIGHT, "-short"), (20, "-middling"), (30, "-tall")]  # noqa: RUF012

    def __init__(
        self,
        *controls: Control,
        label: str = "",
        driver: type[Driver] | None = None,
        preferences: Preferences | None = None,
    ) -> None:
        preferences = preferences or Preferences()
        super().__init__(preferences, driver)
        set_key_overrides(preferences.keys, ascii_only=preferences.ascii_only)
        self.animation_level = "none"
        self.main_screen = MainScreen(MultiRepo(controls), label)
        self._typeahead = Typeahead(self, super().on_event)

    async def on_event(self, event: Event) -> None:
        if isinstance(event, Key | Paste) and not event.is_forwarded:
            self.main_screen.summary_window.record_key_press()
            self.main_screen.page.record_key_press()
            self._typeahead.add(event)
        else:
            await super().on_event(event)

    def get_default_screen(self) -> MainScreen:
        return self.main_screen

    def on_table_picked(self) -> None:
        self.main_screen.redraw()
