"""The findings that `doctor` reports."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal

from msgspec import Struct

FindingLevel = Literal["ok", "warn", "fail"]
MAX_LISTED_FAULTS = 10  # listed for one rule; the rest are only counted


class DoctorFinding(Struct, frozen=True):
    """One result of `doctor`: something that is fine, deserves a warning or has failed."""

    level: FindingLevel
    subject: str
    text: str


def findings_for_rule(
    subject: str, rule: str, faults: Iterable[str], level: FindingLevel = "fail"
) -> Iterator[DoctorFinding]:
    """Yield a finding for each of the first few faults, or one "ok" finding that states the rule if there are none."""
    rest = iter(faults)
    first = [DoctorFinding(level, subject, fault) for fault in islice(rest, MAX_LISTED_FAULTS)]
    yield from first or [DoctorFinding("ok", subject, rule)]
    if more := sum(1 for _ in rest):
        yield DoctorFinding(level, subject, f"and {more} more like that")
