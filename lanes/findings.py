"""What `doctor` says of one thing."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal

from msgspec import Struct

Level = Literal["ok", "warn", "fail"]
MOST_FAULTS = 10  # that are listed for one rule


class Finding(Struct, frozen=True):
    level: Level
    subject: str
    text: str


def judged(subject: str, rule: str, faults: Iterable[str], level: Level = "fail") -> Iterator[Finding]:
    """The faults, or else the rule, which holds."""
    rest = iter(faults)
    first = [Finding(level, subject, fault) for fault in islice(rest, MOST_FAULTS)]
    yield from first or [Finding("ok", subject, rule)]
    if more := sum(1 for _ in rest):
        yield Finding(level, subject, f"and {more} more like that")
