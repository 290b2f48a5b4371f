"""Reads from the facts which runs' work has landed, and describes work that has left the base since."""

from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct

from lanes.model.types import Verdict
from lanes.record import facts
from lanes.record.facts import StoredFact
from lanes.util.globs import matches


class Landing(Struct, frozen=True):
    """The commits with which a run's work landed. Runs that landed together have the same."""

    run: str
    worker: str
    at: float
    commits: tuple[str, ...]
    replaced: dict[str, str] = {}  # the blob that each changed file but the notes had before; "" if it was new


class Removal(Struct, frozen=True):
    """How a run's landed work left the base, other than by `undo`."""

    worker: str
    landed_at: float
    reverted_by: str = ""  # empty if its commits were dropped
    is_partial: bool = False  # some of its commits are still there
    by_lane: bool = False  # the revert is itself checked work of a lane's

    def reason(self, base: str | None) -> str:
        """Describe the removal, to stand in for the reason of the run's verdict."""
        how = f"reverted by {self.reverted_by[:8]}" if self.reverted_by else "dropped from its history"
        return f"{'only partly' if self.is_partial else 'no longer'} on {base}: {how}"


def is_landing(verdict: Verdict | None, commits: int) -> bool:
    """Return whether a run with this verdict and this many commits counts as landed. Every count goes by this."""
    return verdict == "accepted" and commits > 0


def read_landings(stored_facts: Iterable[StoredFact], notes: tuple[str, ...] = ()) -> list[Landing]:
    """Return the runs whose latest verdict is a landing on the local base, in the order in which they landed.

    `replaced` is filled in from any rewards among the facts, without the files that match `notes`.
    """
    verdicts: dict[str, tuple[StoredFact, facts.RunSettled]] = {}
    replaced: dict[str, dict[str, str]] = {}
    for stored in stored_facts:
        match fact := stored.fact:
            case facts.RunSettled() if fact.run:
                verdicts.pop(fact.run, None)
                verdicts[fact.run] = stored, fact
            case facts.RunRewarded() if fact.evidence.replaced:
                files = fact.evidence.replaced.items()
                replaced[fact.run] = {
                    path: blob.strip("0") and blob for path, blob in files if not matches(path, notes)
                }
    return [
        Landing(run, stored.lane, stored.at, fact.commits, replaced.get(run, {}))
        for run, (stored, fact) in verdicts.items()
        if is_landing(fact.verdict, len(fact.commits)) and not fact.merged
    ]


def without_unfinished_landings(stored_facts: Sequence[StoredFact]) -> list[StoredFact]:
    """Return the facts without each `LandingStarted` that no accepted verdict has finished.

    A change records one when it joins a batch, which may then fail.
    """
    started: dict[tuple[str, str], str] = {}  # the id of the latest such fact, by worker and run
    finished = set()
    for stored in stored_facts:
        match fact := stored.fact:
            case facts.LandingStarted():
                started[stored.lane, fact.run] = stored.id
            case facts.RunSettled():
                if (start := started.pop((stored.lane, fact.run), None)) and fact.verdict == "accepted":
                    finished.add(start)
    return [each for each in stored_facts if each.id in finished or not isinstance(each.fact, facts.LandingStarted)]


def has_other_progress(stored_facts: Sequence[StoredFact], run: str, gone: Collection[str]) -> bool:
    """Return whether the run's task has landed work, apart from that of the `gone` runs, to support a done claim."""
    undone = {
        each.fact.run
        for each in stored_facts
        if isinstance(each.fact, facts.RunSettled) and each.fact.verdict == "undone"
    }
    has_progress, has_begun = False, False
    for stored in without_unfinished_landings(stored_facts):
        match fact := stored.fact:
            case facts.RunStarted():
                has_progress, has_begun = has_progress or fact.head_start, has_begun or fact.run == run
            case facts.LandingStarted() if fact.checked.claim and not has_begun:  # an earlier task ends here
                has_progress = False
            case facts.LandingStarted():
                has_progress |= fact.progress and fact.run not in gone and fact.run not in undone
    return has_progress
