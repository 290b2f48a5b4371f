"""What all handlers share: finding the lanes that an action applies to, and sending requests."""

import asyncio
from collections.abc import Callable, Sequence

from textual.app import App

from lanes.facts import Signal, SignalName
from lanes.views import LaneView, Reply
from runners.fleet import Fleet
from runners.lane_requests import Send
from runners.requests import Request
from tui.actions.base import Context
from tui.dialogs import Form, Option

NO = Option("n", "No")


class Sender:
    """Base class of the handlers: sends requests and shows the replies."""

    def __init__(self, app: App[None], fleet: Fleet, tell: Callable[[Sequence[Reply]], None]) -> None:
        self._app, self._fleet, self._tell = app, fleet, tell

    async def request(self, requests: list[Request]) -> bool:
        """Send the requests, show their replies, and return whether all succeeded."""
        # One thread sends them all, so that closing the screen cannot drop a request that was confirmed.
        replies = await asyncio.to_thread(self._fleet.act_all, requests)
        self._tell(replies)
        return all(reply.ok for reply in replies)

    async def _ask(self, lane: LaneView, form: Form[Signal]) -> bool:
        """Show the form and send the signal that it returns. Return False if it is dismissed or the send fails."""
        signal = await self._app.push_screen_wait(form)
        return signal is not None and await self.request([Send(lane.name, signal)])

    async def _signal(self, lanes: list[LaneView], name: SignalName) -> None:
        await self.request([Send(lane.name, Signal(name)) for lane in lanes])


def selected_lane(context: Context) -> LaneView:
    assert context.lane
    return context.lane


def chosen_lanes(context: Context) -> list[LaneView]:
    """Return the marked lanes, or the selected lane if none is marked."""
    return [lane for lane in context.lanes if lane.name in context.marked] or [selected_lane(context)]
