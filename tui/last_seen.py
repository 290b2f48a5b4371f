"""Stores when the operator last viewed each repository, which is the time of their last key press."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import msgspec
from platformdirs.unix import Unix

from lanes.util.files import write_bytes

SESSION_GAP_SECONDS = 15 * 60  # a shorter gap, as after a dropped connection, does not end a session
FIRST_SUMMARY_SECONDS = 24 * 3600


class ViewingSession(msgspec.Struct, frozen=True):
    """A period in which the operator was at the screen, with no long gap between key presses."""

    since: float  # when the previous session ended
    last_key: float

    def summary_start(self, now: float) -> float:
        """Return when the summary starts: at the end of the previous session, or of this one if it is over."""
        return min(self.since if now - self.last_key < SESSION_GAP_SECONDS else self.last_key, now)

    def after_key_press(self, now: float) -> "ViewingSession":
        """Return the session after a key press now. After a long gap, that is a new session."""
        return ViewingSession(self.summary_start(now), now)


def load_session(repo: Path | str, now: float) -> ViewingSession:
    """Return the repository's stored session, or one that ended a day ago if none can be read.

    `repo` is the repository's common git folder, or its `host:path`.
    """
    try:
        return msgspec.json.decode(session_path(repo).read_bytes(), type=ViewingSession)
    except (OSError, msgspec.DecodeError):
        return ViewingSession(now - FIRST_SUMMARY_SECONDS, now - FIRST_SUMMARY_SECONDS)


def save_session(repo: Path | str, session: ViewingSession) -> None:
    """Store the repository's session, ignoring a failure to write."""
    with suppress(OSError):  # the screen works without it
        write_bytes(session_path(repo), msgspec.json.encode(session))


def session_path(repo: Path | str) -> Path:
    return Unix("loop-tui").user_state_path / "looked" / hashlib.sha256(os.fsencode(repo)).hexdigest()[:16]
