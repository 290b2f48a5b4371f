"""Finds when loop-tui itself worked on a lane, so that its output is not mistaken for an external runner's."""

import math
import os
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from pathlib import Path

from msgspec import Struct

from lanes import facts
from lanes.files import modified
from lanes.model import UNCOUNTED_OUTCOMES, Commit, PastRun
from lanes.record import Record

_BUSY = ("running", "verifying", "stopping")


def day_of(told: PastRun) -> date | None:
    """Return the run's date if its entry gave no time of day and so reads as midnight; otherwise None."""
    if told.started % 900 or told.log or told.ended not in (None, told.started):
        return None
    moments = (datetime.fromtimestamp(told.started, zone) for zone in (None, UTC))
    return next((moment.date() for moment in moments if moment.time() == time.min), None)


class _Stretch(Struct):
    start: float
    end: float = math.inf
    runs: list[facts.RunStarted] = []
    first_run: float = math.inf


class OwnWork:
    """The periods in which our supervisors worked on a lane, and the commits that they made."""

    def __init__(self, record: Record, lane: str, *, supervised: bool, crew: Sequence["OwnWork"] = ()) -> None:
        """Read the periods from the record. `other_workers` are the lane's other workers, which use the same
        trailer.
        """
        self._crew = crew
        self.starts: dict[str, float] = {}  # by run, in the record's order
        self._repo = record.repo
        self._worked: set[str] = set()  # the runs in which an agent may have left an entry
        self._commits: set[str] = set()
        self._stretches: list[_Stretch] = []
        latest = 0.0
        for entry in record.entries(lane):
            self._add(entry, latest)
            latest = latest if isinstance(entry.fact, facts.Signal | facts.Receipt) else entry.at
        if not supervised:
            self._close_after_crash(latest)

    def made(self, commit: Commit) -> bool:
        """Return whether the commit is recorded as ours, or was made during one of our periods."""
        return any(commit.sha in each._commits or each._between(commit.at, commit.at) for each in (self, *self._crew))

    def left_out_of(self, told: list[PastRun]) -> list[PastRun]:
        """Return the runs from the loop's files that were not ours.

        Among entries that give only a date, the last ones count as ours: one for each of our runs on that day that has
        no entry with a time.
        """
        unmatched, theirs = Counter(date.fromtimestamp(self.starts[run]) for run in self._worked), []
        for each in told:
            if day_of(each) is None and self._wrote(each):
                unmatched[date.fromtimestamp(each.started)] -= 1
            else:
                theirs.append(each)
        kept = []
        for each in reversed(theirs):
            if (day := day_of(each)) and unmatched[day] > 0:
                unmatched[day] -= 1
            else:
                kept.append(each)
        return kept[::-1]

    def _wrote(self, told: PastRun) -> bool:
        """Return whether the entry describes one of our runs.

        Files give times to the second or to the minute. An external run may share our minute, but not our run number.
        """
        if told.log:
            return bool(self._between(told.started - 60, told.started + 60)) and self._is_our_log(told.log)
        coarse = told.started % 60 == 0
        until = told.started + (60 if coarse else 1)
        return any(
            stretch.first_run < until
            and (not coarse or told.number is None or any(run.number == told.number for run in stretch.runs))
            for stretch in self._between(told.started, until)
        )

    def _is_our_log(self, name: str) -> bool:
        """Return whether the path resolves to one of our logs, which a layout may link into its own log folder."""
        return Path(os.path.realpath(self._repo.root / name)).is_relative_to(self._repo.state_dir)

    def _between(self, start: float, end: float) -> list[_Stretch]:
        first = bisect_right(self._stretches, start, key=lambda stretch: stretch.end)
        return self._stretches[first : bisect_right(self._stretches, end, key=lambda stretch: stretch.start)]

    def _add(self, entry: facts.Entry, latest: float) -> None:
        match fact := entry.fact:
            case facts.Started():
                self._close_after_crash(latest)
                if fact.orders.runs == 0:
                    self._open(entry.at)
            case facts.RunStarted():
                self.starts[fact.run] = entry.at
                if fact.parent is None:
                    self._worked.add(fact.run)
                stretch = self._open(entry.at)
                stretch.runs.append(fact)
                stretch.first_run = min(stretch.first_run, entry.at)
            case facts.RunEnded() if fact.outcome in UNCOUNTED_OUTCOMES:
                self._worked.discard(fact.run)
            case facts.Phase() if fact.state in _BUSY:
                self._open(entry.at)
            case facts.Phase() | facts.Stopped() if self._current:
                self._current.end = entry.at
            case facts.Settled():
                self._commits.update(fact.commits)
            case facts.Landing():
                self._commits.add(fact.checked.new)

    @property
    def _current(self) -> _Stretch | None:
        return self._stretches[-1] if self._stretches and self._stretches[-1].end == math.inf else None

    def _open(self, at: float) -> _Stretch:
        if self._current is None:
            self._stretches.append(_Stretch(at))
        return self._stretches[-1]

    def _close_after_crash(self, latest: float) -> None:
        """End the open period at the crashed supervisor's last fact or output, as its time of death is unknown."""
        if stretch := self._current:
            outputs = (modified(self._repo.run_dir(run.run) / "stdout") or 0 for run in stretch.runs[-1:])
            stretch.end = max([latest, *outputs])
