"""The stretch of time that the screen sums up: since the operator last looked, or longer if they ask."""

from lanes.looking import Sitting, last_sitting, remember
from runners.fleet import Fleet

WIDER = (12 * 3600, 24 * 3600, 7 * 86400, 31 * 86400)
SAVE_EVERY = 20


class Window:
    def __init__(self, fleet: Fleet) -> None:
        self._repos, self._now = [control.identity for control in fleet.controls.values()], fleet.now
        now = self._now()
        sittings = (last_sitting(repo, now) for repo in self._repos)
        self._sitting: Sitting = min(sittings, key=lambda each: each.window(now))
        self._saved = self._sitting
        self._widened: float | None = None

    @property
    def since(self) -> float:
        """On a screen that was left open, it moves up to the last key once the operator has been away a while."""
        return self._sitting.window(self._now()) if self._widened is None else self._widened

    def looked(self) -> None:
        before, self._sitting = self._sitting, self._sitting.with_key(self._now())
        if self._sitting.since != before.since:
            self._widened = None
        if abs(self._sitting.last_key - self._saved.last_key) >= SAVE_EVERY:
            self.save()

    def save(self) -> None:
        if self._sitting != self._saved:
            self._saved = self._sitting
            for repo in self._repos:
                remember(repo, self._sitting)

    def widen(self) -> None:
        """From the widest it goes back to the operator's own."""
        now, since = self._now(), self.since
        self._widened = next((now - length for length in WIDER if now - length < since - 600), None)
