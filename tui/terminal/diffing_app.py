"""Makes an app send the terminal only the changed cells of each Textual update."""

from functools import cached_property
from itertools import chain

import textual.screen
from rich.cells import cached_cell_len
from rich.color import ColorSystem
from rich.console import Console, RenderableType
from textual._compositor import ChopsUpdate, CompositorUpdate, LayoutUpdate
from textual.app import App
from textual.screen import Screen

from tui.terminal.screen_diff import ScreenDiffer

# A new log line causes two updates, the lane's row and then its log. By default the second would wait 1/60 s.
textual.screen.UPDATE_PERIOD = 1 / 500  # type: ignore[misc]

CLEAR_CACHES_SECONDS = 60


class _DiffedUpdate(CompositorUpdate):
    """A Textual update that renders as its difference from what the terminal shows.

    Textual may drop an update, so the differ is given one only when it is rendered.
    """

    def __init__(self, update: LayoutUpdate | ChopsUpdate, differ: ScreenDiffer) -> None:
        self._update, self._differ = update, differ

    def render_segments(self, console: Console) -> str:
        update, differ = self._update, self._differ
        if isinstance(update, LayoutUpdate):  # as after a resize, or when another program has had the terminal
            differ.invalidate()
            return differ.update({row: chain(*strips) for row, strips in enumerate(update.strips)})
        chops = {row: list(update.chops[row].values()) for row, _, _ in update.spans}
        whole_rows = {row: strips[0] for row, strips in chops.items() if len(strips) == 1 and strips[0]}
        # Textual renders only part of a row that several widgets share, as under a dialog, so it cannot be diffed.
        shared_spans = [span for span in update.spans if span[0] not in whole_rows]
        differ.invalidate(row for row, _, _ in shared_spans)
        parts = (
            ChopsUpdate(update.chops, shared_spans, update.chop_ends).render_segments(console) if shared_spans else ""
        )
        return parts + differ.update(whole_rows)


class DiffingApp(App[None]):
    """A base class for apps that passes every screen update through a `ScreenDiffer`."""

    @cached_property
    def _differ(self) -> ScreenDiffer:
        return ScreenDiffer(self.console._color_system or ColorSystem.TRUECOLOR)

    def on_mount(self) -> None:
        self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh())
        self.set_interval(CLEAR_CACHES_SECONDS, self._drop_caches)

    def _drop_caches(self) -> None:
        self._differ.invalidate()  # other programs may write to the terminal too, as `wall` does
        cached_cell_len.cache_clear()  # Rich keeps thousands of lines that have scrolled by

    def _display(self, screen: Screen[object], renderable: RenderableType | None) -> None:
        if isinstance(renderable, LayoutUpdate | ChopsUpdate):
            renderable = _DiffedUpdate(renderable, self._differ)  # type: ignore[assignment]
        super()._display(screen, renderable)
