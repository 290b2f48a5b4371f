"""What the Runs screen is told of earlier runs, of one run, and of saved work. All of it can be sent as JSON."""

from msgspec import Struct

from lanes.night import RunRow
from lanes.run import Run


class RunPage(Struct, frozen=True):
    runs: tuple[RunRow, ...]
    floor: float | None  # where the next page begins; None after the last


class RunDetail(Struct, frozen=True):
    run: Run
    source: str = ""  # what tells of it, if it is unverified
    prompt: str = ""
    loss: str = ""  # what has been trimmed
    commits: tuple[str, ...] = ()  # each with its subject


class Saved(Struct, frozen=True):
    """A ref under refs/loop/saved/."""

    ref: str
    lane: str
    commit: str
    made: float
    subject: str
    why: str = ""  # where the record can tell


class Size(Struct, frozen=True):
    commits: int  # that the base lacks
    files: int
    added: int
    removed: int
