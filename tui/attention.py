"""Gets the operator's attention with the terminal's bell and window title."""

from textual.app import App

from lanes import wording
from lanes.morning import Morning
from lanes.text import one_line

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;0t", "\x1b[23;0t"


class Attention:
    """Rings the bell when a lane finishes or newly needs the operator, and keeps the title up to date."""

    def __init__(self, app: App[object]) -> None:
        self._app, self._title = app, ""
        self._known: set[tuple[str, str]] | None = None
        self._moving: set[str] = set()

    def show(self, morning: Morning, place: str) -> None:
        """Ring the bell if anything is new since the last call, and set the title from the summary."""
        needs = {(each.lane, each.state) for each in morning.needs_you}
        has_finished = any(each.lane in self._moving for each in morning.done)
        if has_finished or (self._known is not None and needs - self._known):
            self._app.bell()
        self._known, self._moving = needs, {each.lane for each in morning.moving}
        going = ", ".join(wording.going([each.state for each in morning.moving])) or "idle"
        state = wording.needing(len(morning.needs_you)) if morning.needs_you else going
        title = one_line(f"{state} - {place} - loop-tui", 120)
        if title != self._title:
            self._write(f"{'' if self._title else _SAVE_TITLE}\x1b]2;{title}\x07")
            self._title = title

    def close(self) -> None:
        """Restore the title that the terminal had before."""
        if self._title:
            self._write(_RESTORE_TITLE)

    def _write(self, sequence: str) -> None:
        if driver := self._app._driver:  # Textual has no public API for the terminal's title
            driver.write(sequence)
