"""Implements a lane's lock on the remote: a ref that is taken, renewed and released by compare-and-swap."""

import math
import os
import secrets
import threading
from collections.abc import Callable

import msgspec

from lanes.record.remote_state import RemoteLockInfo, RemoteState
from lanes.repo.git import Git
from runners.git.push_errors import PushError
from runners.process.clock import Clock
from runners.remote.refs import LOCKS, SHARED, RefUpdate, deterministic_commit

RENEWALS_PER_EXPIRY = 5


class RemoteWorkerLock:
    """One worker's lock on the remote, shared by the supervisor and its heartbeat thread."""

    def __init__(self, git: Git, worker: str, clock: Clock, expiry: float) -> None:
        self._git, self._worker, self._clock, self._expiry = git, worker, clock, expiry
        self._ref = f"{SHARED}/{LOCKS}/{worker}"
        self._mutex = threading.Lock()
        self._nonce = self._commit = ""
        self._confirmed_at = 0.0
        # Wall and monotonic time: the first can be set back, and the second stops while the machine sleeps.
        self._renewed_at = self._proposed_at = (-math.inf, -math.inf)

    @property
    def has_expired(self) -> bool:
        return self.seconds_left < 0

    @property
    def seconds_left(self) -> float:
        return self._expiry - self._age

    @property
    def needs_renewal(self) -> bool:
        return self._age >= self._expiry / RENEWALS_PER_EXPIRY

    @property
    def _age(self) -> float:
        return max(self._clock.now() - self._renewed_at[0], self._clock.monotonic() - self._renewed_at[1])

    def claim_update(self, nonce: str, remote_state: RemoteState) -> RefUpdate:
        """Return the update that takes the lock from its last holder. Call `confirm` once the remote accepts it."""
        known = remote_state.locks.get(self._worker)
        self._nonce, self._commit = nonce, known.commit if known else ""
        return self._next_update()

    def confirm(self, update: RefUpdate) -> None:
        """Note that the remote has accepted the update."""
        self._commit, self._renewed_at, self._confirmed_at = update.commit, self._proposed_at, self._clock.now()

    def renew(self, push: Callable[[RefUpdate], PushError | None]) -> PushError | None:
        """Renew the lock through `push`. Return the error, or None on success."""
        with self._mutex:
            update = self._next_update()
            if not (error := push(update)):
                self.confirm(update)
            return error

    def reconcile(self, remote_state: RemoteState) -> bool:
        """Adopt the ref's state after a push with an unknown result. Return whether it differed from what we assumed.

        A ref that another supervisor now holds is not adopted.
        """
        known = remote_state.locks.get(self._worker)
        with self._mutex:
            found = known.commit if known else ""
            has_changed = found != self._commit and (not found or (known is not None and known.nonce == self._nonce))
            self._commit = found if has_changed else self._commit
        return has_changed

    def release_updates(self, remote_state: RemoteState) -> list[RefUpdate]:
        """Return the update that deletes the lock, or none if the lock is gone or another supervisor holds it."""
        known, commit = remote_state.locks.get(self._worker), self._commit
        if (remote_state.at or 0) >= self._confirmed_at:
            commit = known.commit if known and known.nonce == self._nonce else ""
        return [RefUpdate(self._ref, "", commit)] if commit else []

    def _next_update(self) -> RefUpdate:
        now = self._clock.now()
        self._proposed_at = now, self._clock.monotonic()
        lock = msgspec.json.encode(RemoteLockInfo(self._nonce, os.uname().nodename, now, now + self._expiry)).decode()
        # The random second paragraph makes each commit unique, even if the clock has not moved.
        return RefUpdate(
            self._ref, deterministic_commit(self._git, f"{lock}\n\n{secrets.token_hex(8)}\n"), self._commit
        )
