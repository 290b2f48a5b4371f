"""The Control for a repository on a remote host, which reconnects whenever its connection is lost."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

from msgspec import structs

from lanes.errors import LoopError, Unreachable
from lanes.events import Cursor, Page
from lanes.night import Night
from lanes.views import LaneView, Reply, Snapshot
from runners.requests import Answer, Query, Request
from runners.ssh.address import Address
from runners.ssh.link import Link
from runners.ssh.messages import Errand, Read

FIRST_WAIT, LONGEST_WAIT = 1.0, 30.0  # seconds before reconnecting; the delay doubles each time
AFTER_REFUSAL = 300.0  # long, so that a server that counts failed logins does not ban the operator
FAREWELL = 1.0  # how long a closing screen waits for the last snapshots
STEADY = 10.0  # a connection that lasts this long resets the back-off


class FarControl:
    """Reads and acts on a repository over SSH. Safe to call from several threads, inside `connected`."""

    def __init__(self, address: Address, *, read_only: bool = False, now: Callable[[], float] = time.time) -> None:
        self.address, self.read_only, self.now = address, read_only, now
        self.name, self.identity = address.short, str(address)
        self.on_change: Callable[[], None] = lambda: None
        self._link = self._new_link()
        self._known = self._link  # the latest connection that has delivered a snapshot
        self._outage = self._connecting = f"connecting to {address.machine}…"
        self._returns = 0  # how many times an outage has ended
        self._since: float | None = None
        self._closed, self._turning = threading.Event(), threading.Lock()
        self._thread = threading.Thread(target=self._stay_connected, daemon=True)

    def connect(self) -> None:
        """Start the thread that connects, and reconnects until `disconnect` is called."""
        self._thread.start()

    def hang_up(self) -> None:
        """Stop reconnecting, and ask the server to send a last snapshot and exit."""
        with self._turning:
            self._closed.set()
        self._link.hang_up()

    def close(self, patience: float) -> None:
        """Wait up to `timeout` seconds for the connection to end, then kill `ssh`."""
        self._thread.join(patience)
        self._link.kill()

    def drop_queries(self) -> None:
        """Make queries fail instead of waiting for an answer. Requests still wait for theirs."""
        self._link.drop_queries()

    def snapshot(self, *, commits: bool = True, since: float | None = None, glance: bool = False) -> Snapshot:
        """Return the last snapshot received, with any outage marked on it. This never waits for the host."""
        with self._turning:
            self._since = since
            self._link.watch(since)
            known, outage = self._known, self._outage
        told = known.snapshot or Snapshot(path=self.address.path, state_dir="")
        problem = outage or (known.trouble and f"What you see is out of date: {known.trouble}")
        is_first_try = outage == self._connecting
        return structs.replace(
            told,
            host=self.address.machine,
            outage=outage,
            lanes=tuple(self._placed(lane, known.heard_at if outage else None) for lane in told.lanes),
            problems=(problem, *told.problems) if problem and not is_first_try else told.problems,
            notices=(outage,) if is_first_try else told.notices,
            night=None if since is None else told.night or Night(since),
        )

    def read_before(self, lane: str, cursor: Cursor | None, wanted: int, *, raw: bool = False) -> Page:
        return cast(Page, self._call(Read(lane, cursor, wanted, raw)))

    def read_after(self, lane: str, cursor: Cursor | None, *, raw: bool = False) -> Page:
        return cast(Page, self._call(Read(lane, cursor, None, raw)))

    def ask(self, query: Query[Answer]) -> Answer:
        """Answer a query on the remote host. Raises Unreachable during an outage."""
        return cast(Answer, self._call(query))

    def act(self, request: Request) -> list[Reply]:
        """Execute a request on the remote host. An error or an outage comes back as a reply that is not `ok`."""
        try:
            return cast(list[Reply], self._call(request))
        except LoopError as error:
            return [Reply(str(error), ok=False)]

    def _call(self, errand: Errand) -> Any:
        with self._turning:
            link, outage = self._known, self._outage
        if outage:
            raise Unreachable(outage)
        return link.call(errand)

    def _placed(self, lane: LaneView, lost_at: float | None) -> LaneView:
        """Return the lane's view with its host and the state of the connection filled in.

        Its change tokens change on each reconnection, so that the screen reads again what it could not read meanwhile.
        """
        return structs.replace(
            lane,
            host=lane.host or self.address.machine,
            known_at=lane.known_at or lost_at,
            cut_off=lane.cut_off or lost_at is not None,
            activity_mark=lane.activity_mark and f"{lane.activity_mark} {self._returns}",
            diff_mark=f"{lane.diff_mark} {self._returns}",
        )

    def _new_link(self) -> Link:
        return Link(self.address, self.read_only, self.now, self._changed)

    def _changed(self) -> None:
        with self._turning:
            link, host = self._link, self.address.machine
            if self._closed.is_set():
                return
            if link.snapshot and not link.outage:
                self._returns += bool(self._outage)
                self._known, self._outage = link, ""
            elif reason := link.outage or link.trouble:
                what = f"{host} is cut off" if self._known.snapshot else f"cannot open {self.address}"
                self._outage = f"{what}: {reason}"
        self.on_change()

    def _stay_connected(self) -> None:
        wait = FIRST_WAIT
        while True:
            link, began = self._link, time.monotonic()
            link.run()
            if link.snapshot and time.monotonic() - began >= STEADY:
                wait = FIRST_WAIT
            self._closed.wait(AFTER_REFUSAL if link.was_refused else wait)
            wait = min(2 * wait, LONGEST_WAIT)
            with self._turning:
                if self._closed.is_set():
                    return
                self._link = self._new_link()
                self._link.watch(self._since)


@contextmanager
def connected(controls: Sequence[FarControl]) -> Iterator[None]:
    """Keep the controls connected inside this block. Afterwards each still has its last snapshot."""
    for control in controls:
        control.connect()
    try:
        yield
    finally:
        for control in controls:
            control.hang_up()
        deadline = time.monotonic() + FAREWELL
        for control in controls:
            control.close(max(0, deadline - time.monotonic()))
