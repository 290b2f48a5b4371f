"""Renews a supervisor's remote lock and syncs facts in a thread, so that a slow network delays no deadline."""

import threading
from contextlib import closing, suppress

from lanes.errors import LoopError
from lanes.record import Record
from lanes.repo import Repo
from lanes.survey import Survey
from runners.clock import Clock
from runners.remote import refs
from runners.remote.exchange import Exchange
from runners.remote.lane_lock import LaneLock

PACE = 2.0  # seconds to wait after a change, so that the next ones go in the same push


class Heartbeat(threading.Thread):
    """The thread that renews the lock and syncs, at a fixed interval and on request."""

    def __init__(self, repo: Repo, remote: str, lock: LaneLock, clock: Clock, every: float) -> None:
        super().__init__(daemon=True)
        self._repo, self._remote, self._lock, self._clock, self._every = Repo(repo.root), remote, lock, clock, every
        self._news, self._stopped = threading.Event(), threading.Event()

    def poke(self) -> None:
        self._news.set()

    def stop(self) -> None:
        self._stopped.set()
        self._news.set()
        self.join(refs.BRIEF)

    def run(self) -> None:
        with closing(Record(self._repo, self._clock.now)) as record:
            exchange = Exchange(Survey(self._repo, record), self._remote)
            while not self._stopped.is_set():
                if self._news.wait(self._every) and self._stopped.wait(min(PACE, self._every)):
                    return
                self._news.clear()
                with suppress(LoopError, OSError):  # RemoteSync stores the error, and the lock expires in time
                    self._beat(exchange)

    def _beat(self, exchange: Exchange) -> None:
        lock = self._lock
        is_due = lock.is_due and not lock.has_lapsed
        if is_due and lock.advance(lambda move: refs.push(exchange.git, self._remote, [move])):
            exchange.pull()
            lock.recognise(exchange.heard)
        exchange.pull(unless_within=self._every / 2)
        exchange.push()
