"""The findings that `doctor` reports."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal

from msgspec import Struct

Level = Literal["ok", "warn", "fail"]
MOST_FAULTS = 10  # listed for one rule; the rest are only counted


class Finding(Struct, frozen=True):
    """One result of `doctor`: something that is fine, deserves a warning or has failed."""

    level: Level
    subject: str
    text: str


def judged(subject: str, rule: str, faults: Iterable[str], level: Level = "fail") -> Iterator[Finding]:
    """Yield a finding for each of the first few faults, or one "ok" finding that states the rule if there are none."""
    rest = iter(faults)
    first = [Finding(level, subject, fault) for fault in islice(rest, MOST_FAULTS)]
    yield from first or [Finding("ok", subject, rule)]
    if more := sum(1 for _ in rest):
        yield Finding(level, subject, f"and {more} more like that")
