"""The Control for a repository on a remote host, which reconnects whenever its connection is lost."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

from msgspec import structs

from lanes.model.events import EventPage, LogCursor
from lanes.util.errors import HostUnreachable, LoopError
from lanes.views.snapshot import Reply, Snapshot, WorkerView
from lanes.views.work.timeline import RunTimeline
from runners.api.base import Answer, Query, Request
from runners.ssh.address import SshAddress
from runners.ssh.connection import SshConnection
from runners.ssh.messages import Operation, ReadActivity

FIRST_RETRY_DELAY, MAX_RETRY_DELAY = 1.0, 30.0  # seconds before reconnecting; the delay doubles each time
REFUSED_RETRY_DELAY = 300.0  # long, so that a server that counts failed logins does not ban the operator
CLOSE_TIMEOUT = 1.0  # how long a closing screen waits for the last snapshots
STABLE_SECONDS = 10.0  # a connection that lasts this long resets the back-off


class SshControl:
    """Reads and acts on a repository over SSH. Safe to call from several threads, inside `connected`."""

    def __init__(self, address: SshAddress, *, read_only: bool = False, now: Callable[[], float] = time.time) -> None:
        self.address, self.read_only, self.now = address, read_only, now
        self.name, self.identity = address.short_name, str(address)
        self.on_change: Callable[[], None] = lambda: None
        self._connection = self._new_connection()
        self._last_good = self._connection  # the latest connection that has delivered a snapshot
        self._outage: str | None = f"connecting to {address.hostname}…"
        self._is_connecting = True  # the first attempt has neither succeeded nor failed
        self._reconnects = 0  # how many times an outage has ended
        self._since: float | None = None
        self._closed, self._lock = threading.Event(), threading.Lock()
        self._thread = threading.Thread(target=self._stay_connected, daemon=True)

    def connect(self) -> None:
        """Start the thread that connects, and reconnects until `disconnect` is called."""
        self._thread.start()

    def disconnect(self) -> None:
        """Stop reconnecting, and ask the server to send a last snapshot and exit."""
        with self._lock:
            self._closed.set()
        self._connection.disconnect()

    def close(self, timeout: float) -> None:
        """Wait up to `timeout` seconds for the connection to end, then kill `ssh`."""
        self._thread.join(timeout)
        self._connection.kill()

    def abandon_queries(self) -> None:
        """Make queries fail instead of waiting for an answer. Requests still wait for theirs."""
        self._connection.abandon_queries()

    def snapshot(self, *, commits: bool = True, since: float | None = None, output_only: bool = False) -> Snapshot:
        """Return the last snapshot received, with any outage marked on it. This never waits for the host."""
        with self._lock:
            self._since = since
            self._connection.watch(since)
            last_good, outage, is_connecting = self._last_good, self._outage, self._is_connecting
        received = last_good.snapshot or Snapshot(path=self.address.path, state_dir="")
        problems = received.problems
        if outage is None and last_good.snapshot_error is not None:
            problems = (f"What you see is out of date: {last_good.snapshot_error}", *problems)
        return structs.replace(
            received,
            host=self.address.hostname,
            outage=outage,
            is_connecting=is_connecting,
            workers=tuple(
                self._with_connection_state(worker, last_good.received_at if outage else None)
                for worker in received.workers
            ),
            problems=problems,
            timeline=None if since is None else received.timeline or RunTimeline(since),
        )

    def read_before(self, worker: str, cursor: LogCursor | None, count: int, *, raw: bool = False) -> EventPage:
        return cast(EventPage, self._call(ReadActivity(worker, cursor, count, raw)))

    def read_after(self, worker: str, cursor: LogCursor | None, *, raw: bool = False) -> EventPage:
        return cast(EventPage, self._call(ReadActivity(worker, cursor, None, raw)))

    def query(self, query: Query[Answer]) -> Answer:
        """Answer a query on the remote host. Raises HostUnreachable during an outage."""
        return cast(Answer, self._call(query))

    def execute(self, request: Request) -> list[Reply]:
        """Execute a request on the remote host. An error or an outage comes back as a reply that is not `ok`."""
        try:
            return cast(list[Reply], self._call(request))
        except LoopError as error:
            return [Reply(str(error), ok=False)]

    def _call(self, operation: Operation) -> Any:
        with self._lock:
            connection, outage = self._last_good, self._outage
        if outage:
            raise HostUnreachable(outage)
        return connection.call(operation)

    def _with_connection_state(self, worker: WorkerView, lost_at: float | None) -> WorkerView:
        """Return the worker's view with its host and the state of the connection filled in.

        Its change tokens change on each reconnection, so that the screen reads again what it could not read meanwhile.
        """
        return structs.replace(
            worker,
            host=worker.host or self.address.hostname,
            known_at=worker.known_at or lost_at,
            cut_off=worker.cut_off or lost_at is not None,
            reconnects=self._reconnects,
            diff_token=f"{worker.diff_token} {self._reconnects}",
        )

    def _new_connection(self) -> SshConnection:
        return SshConnection(self.address, self.read_only, self.now, self._on_connection_change)

    def _on_connection_change(self) -> None:
        with self._lock:
            connection, host = self._connection, self.address.hostname
            if self._closed.is_set():
                return
            if connection.snapshot and not connection.outage:
                if self._outage:
                    self._reconnects += 1
                self._last_good, self._outage, self._is_connecting = connection, None, False
            elif reason := connection.outage or connection.snapshot_error:
                what = f"{host} is cut off" if self._last_good.snapshot else f"cannot open {self.address}"
                self._outage, self._is_connecting = f"{what}: {reason}", False
        self.on_change()

    def _stay_connected(self) -> None:
        delay = FIRST_RETRY_DELAY
        while True:
            connection, started = self._connection, time.monotonic()
            connection.run()
            if connection.snapshot and time.monotonic() - started >= STABLE_SECONDS:
                delay = FIRST_RETRY_DELAY
            self._closed.wait(REFUSED_RETRY_DELAY if connection.login_refused else delay)
            delay = min(2 * delay, MAX_RETRY_DELAY)
            with self._lock:
                if self._closed.is_set():
                    return
                self._connection = self._new_connection()
                self._connection.watch(self._since)


@contextmanager
def connected(controls: Sequence[SshControl]) -> Iterator[None]:
    """Keep the controls connected inside this block. Afterwards each still has its last snapshot."""
    for control in controls:
        control.connect()
    try:
        yield
    finally:
        for control in controls:
            control.disconnect()
        deadline = time.monotonic() + CLOSE_TIMEOUT
        for control in controls:
            control.close(max(0, deadline - time.monotonic()))
