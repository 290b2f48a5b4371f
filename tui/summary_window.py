"""The period that the screen summarises: since the operator's last visit, or longer on request."""

from runners.client.multi_repo import MultiRepo
from tui.last_seen import ViewingSession, load_session, save_session

PRESET_LENGTHS = (12 * 3600, 24 * 3600, 7 * 86400, 31 * 86400)
SAVE_EVERY_SECONDS = 20


class SummaryWindow:
    """Tracks the start of the summarised period, and saves the operator's last key press for each repository."""

    def __init__(self, repos: MultiRepo) -> None:
        self._repo_ids, self._now = [control.identity for control in repos.controls.values()], repos.now
        now = self._now()
        sessions = (load_session(repo, now) for repo in self._repo_ids)
        self._session: ViewingSession = min(sessions, key=lambda each: each.summary_start(now))
        self._saved = self._session
        self._widened_since: float | None = None

    @property
    def since(self) -> float:
        """Return the start of the period.

        On a screen that was left open, it moves up to the last key press once the operator has been away for a while.
        """
        return self._session.summary_start(self._now()) if self._widened_since is None else self._widened_since

    def record_key_press(self) -> None:
        """Record a key press. One that begins a new session also undoes any widening."""
        before, self._session = self._session, self._session.after_key_press(self._now())
        if self._session.since != before.since:
            self._widened_since = None
        if abs(self._session.last_key - self._saved.last_key) >= SAVE_EVERY_SECONDS:
            self.save()

    def save(self) -> None:
        if self._session != self._saved:
            self._saved = self._session
            for repo in self._repo_ids:
                save_session(repo, self._session)

    def widen(self) -> None:
        """Extend the period to the next preset length. After the longest, return to the default."""
        now, since = self._now(), self.since
        self._widened_since = next((now - length for length in PRESET_LENGTHS if now - length < since - 600), None)
