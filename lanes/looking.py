"""Stores when the operator last viewed each repository, which is the time of their last key press."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from lanes.files import write_bytes

AWAY = 15 * 60  # a shorter gap, as after a dropped connection, does not end a session
FIRST_LOOK = 24 * 3600


class Sitting(msgspec.Struct, frozen=True):
    """A period in which the operator was at the screen, with no long gap between key presses."""

    since: float  # when the previous session ended
    last_key: float

    def window(self, now: float) -> float:
        """Return when the summary starts: at the end of the previous session, or of this one if it is over."""
        return min(self.since if now - self.last_key < AWAY else self.last_key, now)

    def with_key(self, now: float) -> "Sitting":
        """Return the session after a key press now. After a long gap, that is a new session."""
        return Sitting(self.window(now), now)


def last_sitting(repo: Path | str, now: float) -> Sitting:
    """Return the repository's stored session, or one that ended a day ago if none can be read.

    `repo` is the repository's common git folder, or its `host:path`.
    """
    try:
        return msgspec.json.decode(_file(repo).read_bytes(), type=Sitting)
    except (OSError, msgspec.DecodeError):
        return Sitting(now - FIRST_LOOK, now - FIRST_LOOK)


def remember(repo: Path | str, sitting: Sitting) -> None:
    """Store the repository's session, ignoring a failure to write."""
    with suppress(OSError):  # the screen works without it
        write_bytes(_file(repo), msgspec.json.encode(sitting))


def _file(repo: Path | str) -> Path:
    from platformdirs.unix import Unix

    return Unix("loop-tui").user_state_path / "looked" / hashlib.sha256(os.fsencode(repo)).hexdigest()[:16]
