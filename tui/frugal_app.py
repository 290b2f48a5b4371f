"""The app as it runs on a real terminal: of each Textual update, only the changed cells are sent."""

from functools import cached_property
from itertools import chain

import textual.screen
from rich.color import ColorSystem
from rich.console import Console, RenderableType
from textual._compositor import ChopsUpdate, CompositorUpdate, LayoutUpdate
from textual.screen import Screen

from tui import memory
from tui.app import LoopApp
from tui.mirror import Mirror

# A new log line causes two updates, the lane's row and then its log. By default the second would wait 1/60 s.
textual.screen.UPDATE_PERIOD = 1 / 500  # type: ignore[misc]

FORGET_EVERY = 60  # seconds


class _Update(CompositorUpdate):
    """A Textual update that renders as its difference from what the terminal shows.

    Textual may drop an update, so the differ is given one only when it is rendered.
    """

    def __init__(self, update: LayoutUpdate | ChopsUpdate, mirror: Mirror) -> None:
        self._update, self._mirror = update, mirror

    def render_segments(self, console: Console) -> str:
        update, mirror = self._update, self._mirror
        if isinstance(update, LayoutUpdate):  # as after a resize, or when another program has had the terminal
            mirror.forget()
            return mirror.update({row: chain(*strips) for row, strips in enumerate(update.strips)})
        chops = {row: list(update.chops[row].values()) for row, _, _ in update.spans}
        whole = {row: strips[0] for row, strips in chops.items() if len(strips) == 1 and strips[0]}
        # Textual renders only part of a row that several widgets share, as under a dialog, so it cannot be diffed.
        shared = [span for span in update.spans if span[0] not in whole]
        mirror.forget(row for row, _, _ in shared)
        parts = ChopsUpdate(update.chops, shared, update.chop_ends).render_segments(console) if shared else ""
        return parts + mirror.update(whole)


class FrugalApp(LoopApp):
    """The app with every screen update passed through a `ScreenDiffer`."""

    @cached_property
    def _mirror(self) -> Mirror:
        return Mirror(self.console._color_system or ColorSystem.TRUECOLOR)

    def on_mount(self) -> None:
        self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh())
        self.set_interval(FORGET_EVERY, self._forget)
        self.call_after_refresh(memory.settle_in)

    def _forget(self) -> None:
        self._mirror.forget()  # other programs may write to the terminal too, as `wall` does
        memory.give_back()

    def _display(self, screen: Screen[object], renderable: RenderableType | None) -> None:
        if isinstance(renderable, LayoutUpdate | ChopsUpdate):
            renderable = _Update(renderable, self._mirror)  # type: ignore[assignment]
        super()._display(screen, renderable)
