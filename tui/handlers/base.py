"""What all handlers share: finding the lanes that an action applies to, and sending requests."""

import asyncio
from collections.abc import Callable, Sequence

from textual.app import App

from lanes.record.facts import Signal, SignalName
from lanes.views.snapshot import LaneView, Reply, WorkerView
from runners.api.base import Request
from runners.api.lanes import SendSignal
from runners.client.multi_repo import MultiRepo
from tui.actions.base import ActionContext
from tui.dialogs.base import DialogOption, FormDialog

NO = DialogOption("n", "No")


class BaseHandlers:
    """Base class of the handlers: sends requests and shows the replies."""

    def __init__(self, app: App[None], repos: MultiRepo, show_replies: Callable[[Sequence[Reply]], None]) -> None:
        self._app, self._repos, self._show_replies = app, repos, show_replies

    async def request(self, requests: list[Request]) -> bool:
        """Send the requests, show their replies, and return whether all succeeded."""
        # One thread sends them all, so that closing the screen cannot drop a request that was confirmed.
        replies = await asyncio.to_thread(self._repos.execute_all, requests)
        self._show_replies(replies)
        return all(reply.ok for reply in replies)

    async def _send_from_form(self, target: WorkerView, form: FormDialog[Signal]) -> bool:
        """Show the form and send the signal that it returns. Return False if it is dismissed or the send fails."""
        signal = await self._app.push_screen_wait(form)
        return signal is not None and await self.request([SendSignal(target.name, signal)])

    async def _send_signal(self, lanes: list[LaneView], name: SignalName) -> None:
        await self.request([SendSignal(lane.name, Signal(name)) for lane in lanes])


def selected_lane(context: ActionContext) -> LaneView:
    assert context.lane
    return context.lane


def target_lanes(context: ActionContext) -> list[LaneView]:
    """Return the marked lanes, or the selected lane if none is marked."""
    return [lane for lane in context.lanes if lane.name in context.marked] or [selected_lane(context)]
