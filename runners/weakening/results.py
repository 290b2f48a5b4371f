"""The values that this package takes and returns."""

from collections.abc import Callable

from msgspec import Struct

from lanes.util.text import clip, one_line, to_printable
from runners.test_reports import TestReport

_MAX_PART_CHARS = 2000


class SuiteRun(Struct, frozen=True):
    """What the checks did on one commit. `failure` summarises the first failing check, and is None if all passed."""

    report: TestReport
    failure: str | None
    timed_out: bool = False


# Runs set-up and the checks on a commit, in a clean tree. After a failing check it still runs the later ones.
RunSuite = Callable[[str], SuiteRun]


class Weakening(Struct, frozen=True):
    """One way in which a change makes the tests weaker: a line that names the test, its evidence, and its files."""

    summary: str
    detail: str
    paths: tuple[str, ...]


class ProofResult(Struct, frozen=True):
    """How many tests a change adds or changes, and how many of those fail without it.

    `names` has the first few that fail. A count of tests is None where no runner gave a report.
    """

    new_tests: int
    failing_without: int
    names: tuple[str, ...]
    tests_before: int | None
    tests_after: int | None


def weakening(summary: str, *evidence: str | None, paths: tuple[str, ...] = ()) -> Weakening:
    """Return a Weakening whose text is bounded and safe to display."""
    parts = (to_printable(clip(part.strip("\n"), _MAX_PART_CHARS)) for part in evidence if part)
    return Weakening(one_line(summary), "\n\n".join(parts), paths)
