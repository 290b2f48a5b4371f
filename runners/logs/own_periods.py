"""Finds when loop-tui itself worked on a lane, so that its output is not mistaken for an external runner's."""

import math
import os
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from pathlib import Path

from msgspec import Struct

from lanes.model.types import UNCOUNTED_OUTCOMES, Commit, PastRun
from lanes.record import facts
from lanes.record.run import IMPLEMENT
from lanes.record.store import Record
from lanes.util.files import modified_time
from runners.process.run_files import STDOUT

_BUSY_STATES = ("running", "verifying", "stopping")


def date_if_untimed(past_run: PastRun) -> date | None:
    """Return the run's date if its entry gave no time of day and so reads as midnight; otherwise None."""
    if past_run.started % 900 or past_run.log or past_run.ended not in (None, past_run.started):
        return None
    moments = (datetime.fromtimestamp(past_run.started, zone) for zone in (None, UTC))
    return next((moment.date() for moment in moments if moment.time() == time.min), None)


class _Period(Struct):
    start: float
    end: float = math.inf
    runs: list[facts.RunStarted] = []
    first_run: float = math.inf


class OwnPeriods:
    """The periods in which our supervisors worked on a lane, and the commits that they made."""

    def __init__(
        self, record: Record, worker: str, *, supervised: bool, other_workers: Sequence["OwnPeriods"] = ()
    ) -> None:
        """Read the periods from the record.

        `other_workers` are the lane's other workers, which use the same trailer.
        """
        self._other_workers = other_workers
        self.run_starts: dict[str, float] = {}  # by run, in the record's order
        self._repo = record.repo
        self._agent_runs: set[str] = set()  # the runs in which an agent may have left an entry
        self._commits: set[str] = set()
        self._periods: list[_Period] = []
        latest = 0.0
        for stored in record.facts(worker):
            self._apply(stored, latest)
            latest = latest if isinstance(stored.fact, facts.Signal | facts.Receipt) else stored.at
        if not supervised:
            self._close_after_crash(latest)

    def is_own_commit(self, commit: Commit) -> bool:
        """Return whether the commit is recorded as ours, or was made during one of our periods."""
        return any(
            commit.sha in each._commits or each._periods_between(commit.at, commit.at)
            for each in (self, *self._other_workers)
        )

    def without_own_runs(self, past_runs: list[PastRun]) -> list[PastRun]:
        """Return the runs from the loop's files that were not ours.

        Among entries that give only a date, the last ones count as ours: one for each of our runs on that day that has
        no entry with a time.
        """
        unmatched, external = Counter(date.fromtimestamp(self.run_starts[run]) for run in self._agent_runs), []
        for each in past_runs:
            if date_if_untimed(each) is None and self._is_own_run(each):
                unmatched[date.fromtimestamp(each.started)] -= 1
            else:
                external.append(each)
        kept = []
        for each in reversed(external):
            if (day := date_if_untimed(each)) and unmatched[day] > 0:
                unmatched[day] -= 1
            else:
                kept.append(each)
        return kept[::-1]

    def _is_own_run(self, past_run: PastRun) -> bool:
        """Return whether the entry describes one of our runs.

        Files give times to the second or to the minute. An external run may share our minute, but not our run number.
        """
        if past_run.log:
            is_near = bool(self._periods_between(past_run.started - 60, past_run.started + 60))
            return is_near and self._is_our_log(past_run.log)
        coarse = past_run.started % 60 == 0
        until = past_run.started + (60 if coarse else 1)
        return any(
            period.first_run < until
            and (not coarse or past_run.number is None or any(run.number == past_run.number for run in period.runs))
            for period in self._periods_between(past_run.started, until)
        )

    def _is_our_log(self, name: str) -> bool:
        """Return whether the path resolves to one of our logs, which a layout may link into its own log folder."""
        return Path(os.path.realpath(self._repo.root / name)).is_relative_to(self._repo.state_dir)

    def _periods_between(self, start: float, end: float) -> list[_Period]:
        first = bisect_right(self._periods, start, key=lambda period: period.end)
        return self._periods[first : bisect_right(self._periods, end, key=lambda period: period.start)]

    def _apply(self, stored: facts.StoredFact, latest: float) -> None:
        match fact := stored.fact:
            case facts.SupervisorStarted():
                self._close_after_crash(latest)
                if fact.orders.runs == 0:
                    self._ensure_open_period(stored.at)
            case facts.RunStarted():
                self.run_starts[fact.run] = stored.at
                if fact.role == IMPLEMENT:
                    self._agent_runs.add(fact.run)
                period = self._ensure_open_period(stored.at)
                period.runs.append(fact)
                period.first_run = min(period.first_run, stored.at)
            case facts.RunEnded() if fact.outcome in UNCOUNTED_OUTCOMES:
                self._agent_runs.discard(fact.run)
            case facts.PhaseChanged() if fact.state in _BUSY_STATES:
                self._ensure_open_period(stored.at)
            case facts.PhaseChanged() | facts.SupervisorStopped() if self._open_period:
                self._open_period.end = stored.at
            case facts.RunSettled():
                self._commits.update(fact.commits)
            case facts.LandingStarted():
                self._commits.add(fact.checked.new)

    @property
    def _open_period(self) -> _Period | None:
        return self._periods[-1] if self._periods and self._periods[-1].end == math.inf else None

    def _ensure_open_period(self, at: float) -> _Period:
        if self._open_period is None:
            self._periods.append(_Period(at))
        return self._periods[-1]

    def _close_after_crash(self, latest: float) -> None:
        """End the open period at the crashed supervisor's last fact or output, as its time of death is unknown."""
        if period := self._open_period:
            outputs = (modified_time(self._repo.run_dir(run.run) / STDOUT) or 0 for run in period.runs[-1:])
            period.end = max([latest, *outputs])
