"""When the operator last looked at a repository. To look is to press a key."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from lanes.files import write_bytes

AWAY = 15 * 60  # a shorter gap, as after a dropped link, belongs to the same sitting
FIRST_LOOK = 24 * 3600


class Sitting(msgspec.Struct, frozen=True):
    since: float  # when the sitting before it ended
    last_key: float

    def window(self, now: float) -> float:
        return min(self.since if now - self.last_key < AWAY else self.last_key, now)

    def with_key(self, now: float) -> "Sitting":
        return Sitting(self.window(now), now)


def last_sitting(repo: Path | str, now: float) -> Sitting:
    """`repo` is its common git folder, or its `host:path`."""
    try:
        return msgspec.json.decode(_file(repo).read_bytes(), type=Sitting)
    except (OSError, msgspec.DecodeError):
        return Sitting(now - FIRST_LOOK, now - FIRST_LOOK)


def remember(repo: Path | str, sitting: Sitting) -> None:
    with suppress(OSError):  # the screen is of use without it
        write_bytes(_file(repo), msgspec.json.encode(sitting))


def _file(repo: Path | str) -> Path:
    from platformdirs.unix import Unix

    return Unix("loop-tui").user_state_path / "looked" / hashlib.sha256(os.fsencode(repo)).hexdigest()[:16]
