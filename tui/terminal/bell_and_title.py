"""Gets the operator's attention with the terminal's bell and window title."""

from textual.app import App

from lanes.util.text import one_line
from lanes.views import wording
from lanes.views.period.summary import Summary

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;0t", "\x1b[23;0t"


class BellAndTitle:
    """Rings the bell when a lane finishes or newly needs the operator, and keeps the title up to date."""

    def __init__(self, app: App[object]) -> None:
        self._app, self._title = app, ""
        self._known_needs: set[tuple[str, str, str]] | None = None
        self._active_lanes: set[str] = set()

    def update(self, summary: Summary, repo_label: str) -> None:
        """Ring the bell if anything is new since the last call, and set the title from the summary."""
        needs_attention = {(each.lane, each.item, each.state) for each in summary.needs_you}
        has_finished = any(each.lane in self._active_lanes for each in summary.done)
        if has_finished or (self._known_needs is not None and needs_attention - self._known_needs):
            self._app.bell()
        self._known_needs, self._active_lanes = needs_attention, {each.lane for each in summary.moving}
        progress_text = ", ".join(wording.active_counts_text(summary.active)) or "idle"
        state = wording.needs_you_text(len(summary.needs_you)) if summary.needs_you else progress_text
        title = one_line(f"{state} - {repo_label} - loop-tui", 120)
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
