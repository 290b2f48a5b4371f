"""Renews a supervisor's remote lock and syncs facts in a thread, so that a slow network delays no deadline."""

import threading
from contextlib import closing, suppress

from lanes.reader.repo_reader import RepoReader
from lanes.record.store import Record
from lanes.repo.paths import Repo
from lanes.util.errors import LoopError
from runners.process.clock import Clock
from runners.remote import refs
from runners.remote.exchange import RemoteSync
from runners.remote.worker_lock import RemoteWorkerLock

BATCH_DELAY = 2.0  # seconds to wait after a change, so that the next ones go in the same push


class RemoteHeartbeat(threading.Thread):
    """The thread that renews the lock and syncs, at a fixed interval and on request."""

    def __init__(self, repo: Repo, remote: str, lock: RemoteWorkerLock, clock: Clock, interval: float) -> None:
        super().__init__(daemon=True)
        self._repo, self._remote, self._lock, self._clock, self._interval = (
            Repo(repo.root),
            remote,
            lock,
            clock,
            interval,
        )
        self._sync_requested, self._stopped = threading.Event(), threading.Event()

    def request_sync(self) -> None:
        self._sync_requested.set()

    def stop(self) -> None:
        self._stopped.set()
        self._sync_requested.set()
        self.join(refs.SHORT_TIMEOUT)

    def run(self) -> None:
        with closing(Record(self._repo, self._clock.now)) as record:
            remote_sync = RemoteSync(RepoReader(self._repo, record), self._remote)
            while not self._stopped.is_set():
                if self._sync_requested.wait(self._interval) and self._stopped.wait(min(BATCH_DELAY, self._interval)):
                    return
                self._sync_requested.clear()
                with suppress(LoopError, OSError):  # RemoteSync stores the error, and the lock expires in time
                    self._renew_and_sync(remote_sync)

    def _renew_and_sync(self, remote_sync: RemoteSync) -> None:
        lock = self._lock
        is_due = lock.needs_renewal and not lock.has_expired
        if is_due and lock.renew(lambda update: refs.push(remote_sync.git, self._remote, [update])):
            remote_sync.pull()
            lock.reconcile(remote_sync.remote_state)
        remote_sync.pull(skip_if_newer_than=self._interval / 2)
        remote_sync.push()
