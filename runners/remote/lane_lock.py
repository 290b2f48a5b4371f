"""Implements a lane's lock on the remote: a ref that is taken, renewed and released by compare-and-swap."""

import math
import os
import secrets
import threading
from collections.abc import Callable

import msgspec

from lanes.git import Git
from lanes.heard import Heard, LockRef
from runners.clock import Clock
from runners.remote.refs import LOCKS, SHARED, Move, seal

BEATS = 5


class LaneLock:
    """One worker's lock on the remote, shared by the supervisor and its heartbeat thread."""

    def __init__(self, git: Git, worker: str, clock: Clock, expiry: float) -> None:
        self._git, self._worker, self._clock, self._expiry = git, worker, clock, expiry
        self._ref = f"{SHARED}/{LOCKS}/{worker}"
        self._moving = threading.Lock()
        self._nonce = self._commit = ""
        self._won_at = 0.0
        # Wall and monotonic time: the first can be set back, and the second stops while the machine sleeps.
        self._renewed = self._proposed = (-math.inf, -math.inf)

    @property
    def has_lapsed(self) -> bool:
        return self._age > self._expiry

    @property
    def is_due(self) -> bool:
        return self._age >= self._expiry / BEATS

    @property
    def _age(self) -> float:
        return max(self._clock.now() - self._renewed[0], self._clock.monotonic() - self._renewed[1])

    def claim(self, nonce: str, heard: Heard) -> Move:
        """Return the update that takes the lock from its last holder. Call `confirm` once the remote accepts it."""
        known = heard.locks.get(self._worker)
        self._nonce, self._commit = nonce, known.commit if known else ""
        return self._next()

    def won(self, move: Move) -> None:
        """Note that the remote has accepted the update."""
        self._commit, self._renewed, self._won_at = move.commit, self._proposed, self._clock.now()

    def advance(self, push: Callable[[Move], str]) -> str:
        """Renew the lock through `push`. Return the error, or "" on success."""
        with self._moving:
            move = self._next()
            if not (error := push(move)):
                self.won(move)
            return error

    def recognise(self, heard: Heard) -> bool:
        """Adopt the ref's state after a push with an unknown result. Return whether it differed from what we assumed.

        A ref that another supervisor now holds is not adopted.
        """
        known = heard.locks.get(self._worker)
        with self._moving:
            found = known.commit if known else ""
            is_news = found != self._commit and (not found or (known is not None and known.nonce == self._nonce))
            self._commit = found if is_news else self._commit
        return is_news

    def release(self, heard: Heard) -> list[Move]:
        """Return the update that deletes the lock, or none if the lock is gone or another supervisor holds it."""
        known, commit = heard.locks.get(self._worker), self._commit
        if (heard.at or 0) >= self._won_at:
            commit = known.commit if known and known.nonce == self._nonce else ""
        return [Move(self._ref, "", commit)] if commit else []

    def _next(self) -> Move:
        now = self._clock.now()
        self._proposed = now, self._clock.monotonic()
        lock = msgspec.json.encode(LockRef(self._nonce, os.uname().nodename, now, now + self._expiry)).decode()
        # The random second paragraph makes each commit unique, even if the clock has not moved.
        return Move(self._ref, seal(self._git, f"{lock}\n\n{secrets.token_hex(8)}\n"), self._commit)
