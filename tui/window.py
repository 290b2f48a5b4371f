"""The period that the screen summarises: since the operator's last visit, or longer on request."""

from lanes.looking import Sitting, last_sitting, remember
from runners.fleet import Fleet

WIDER = (12 * 3600, 24 * 3600, 7 * 86400, 31 * 86400)
SAVE_EVERY = 20


class Window:
    """Tracks the start of the summarised period, and saves the operator's last key press for each repository."""

    def __init__(self, fleet: Fleet) -> None:
        self._repos, self._now = [control.identity for control in fleet.controls.values()], fleet.now
        now = self._now()
        sittings = (last_sitting(repo, now) for repo in self._repos)
        self._sitting: Sitting = min(sittings, key=lambda each: each.window(now))
        self._saved = self._sitting
        self._widened: float | None = None

    @property
    def since(self) -> float:
        """Return the start of the period.

        On a screen that was left open, it moves up to the last key press once the operator has been away for a while.
        """
        return self._sitting.window(self._now()) if self._widened is None else self._widened

    def looked(self) -> None:
        """Record a key press. One that begins a new session also undoes any widening."""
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
        """Extend the period to the next preset length. After the longest, return to the default."""
        now, since = self._now(), self.since
        self._widened = next((now - length for length in WIDER if now - length < since - 600), None)
