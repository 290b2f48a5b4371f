"""Builds the timeline of runs and waits since a given time, from the record and external runners' files."""

from sys import intern

from msgspec import structs

from lanes import facts
from lanes.night import Night, RunRow, Wait
from lanes.record import Record
from lanes.run import Run, UnverifiedRun
from lanes.site import Site
from lanes.survey import Survey
from runners.past_runs import past_of

_WAITS = ("waiting", "limited", "paused")
_TURNS = (facts.Phase, facts.Started, facts.Stopped)


class _Reading:
    """Builds a timeline incrementally. It reads each fact once, so updates stay cheap however long the period."""

    def __init__(self, record: Record, site: Site, since: float, upto: int) -> None:
        self.since, self.upto = since, upto
        self._rows: dict[str, RunRow] = {}
        self._waits: list[Wait] = []
        self._begun: dict[str, Wait] = {}  # by lane
        for entry in filter(None, (record.last_before(lane, since, *_TURNS) for lane in site.histories)):
            self._turn(entry)
        self._take(record, site, record.entries_since(since, upto=upto))

    @property
    def night(self) -> Night:
        return Night(self.since, tuple(self._rows.values()), (*self._waits, *self._begun.values()))

    def go_on(self, record: Record, site: Site, upto: int) -> bool:
        """Add the new facts up to the given sequence number, and return whether that was possible.

        It is not if the record was rebuilt or has gained facts from before the period; a new builder is then needed.
        """
        entries = record.entries_where("seq > ? AND seq <= ?", self.upto, upto)
        if upto < self.upto or any(entry.at < self.since for entry in entries):
            return False
        self._take(record, site, entries)
        self.upto = upto
        return True

    def _take(self, record: Record, site: Site, entries: list[facts.Entry]) -> None:
        verdicts = {each.fact.run: each for each in entries if isinstance(each.fact, facts.Settled)}
        named = {name for each in entries for key in ("run", "root") if (name := getattr(each.fact, key, ""))}
        named.update(run for history in site.histories.values() for run in history.open_runs)
        for run in record.runs_named(named):
            row, known = row_of(run, verdicts.get(run.id)), self._rows.get(run.id)
            self._rows[run.id] = structs.replace(row, settled=known.settled) if known and not row.settled else row
        for entry in entries:
            self._turn(entry)

    def _turn(self, entry: facts.Entry) -> None:
        """If the fact changes its worker's phase, close that worker's open wait, and open any new one."""
        if isinstance(fact := entry.fact, _TURNS):
            if wait := self._begun.pop(entry.lane, None):
                self._waits.append(structs.replace(wait, end=entry.at))
            if isinstance(fact, facts.Phase) and fact.state in _WAITS:
                self._begun[entry.lane] = Wait(
                    intern(entry.lane), fact.state, intern(fact.reason), max(self.since, entry.at), None
                )


def night_of(survey: Survey, site: Site, since: float) -> Night:
    """Return the runs and waits since `since`, including external runners' runs."""

    def read(upto: int) -> Night:
        readings: list[_Reading] = survey.cache.derive("night so far", since, list)
        if not (readings and readings[0].go_on(survey.record, site, upto)):
            readings[:] = [_Reading(survey.record, site, since, upto)]
        return readings[0].night

    is_sound = not any(str(survey.record.path) in str(error) for error in site.errors)
    latest = survey.record.latest() if is_sound else 0
    ours = survey.cache.derive("night", (since, latest), lambda: read(latest)) if is_sound else Night(since)
    pasts = (past_of(survey, site, lane, commits=False).runs.values() for lane in site.specs if is_sound)
    theirs = [row_of(run) for runs in pasts for run in runs if (run.ended or run.started) >= since]
    return Night(since, tuple(sorted([*ours.runs, *theirs], key=lambda run: run.started)), ours.waits)


def row_of(run: Run, verdict: facts.Entry | None = None) -> RunRow:
    """Return a run's row. `verdict` is the stored fact of its latest verdict."""
    return RunRow(
        id=run.id,
        lane=intern(run.lane),
        number=run.number,
        role=intern(run.role),
        parent=run.parent,
        started=run.started,
        ended=run.ended,
        settled=verdict.at if verdict else None,
        outcome=run.outcome,
        verdict=run.verdict,
        reason=intern(run.reason),
        reward=run.rewarded.reward if run.rewarded else None,
        usd=run.usd,
        estimated=run.usd_estimated,
        commits=len(run.commits),
        item=run.item,
        false_claim=run.rewarded is not None and "false_done_claim" in run.rewarded.evidence.events,
        lessons=run.fired.lessons if run.fired else (),
        verified=not isinstance(run, UnverifiedRun),
    )
