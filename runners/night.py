"""Reads what has happened since a moment out of the record."""

from collections.abc import Iterable, Iterator

from lanes import facts
from lanes.night import Night, RunRow, Wait
from lanes.run import Run, UnverifiedRun
from lanes.site import Site
from lanes.survey import Survey
from runners.past_runs import past_of

_WAITS = ("waiting", "limited", "paused")


def night_of(survey: Survey, site: Site, since: float) -> Night:
    def read() -> Night:
        entries = survey.record.entries_since(since)
        verdicts = {each.fact.run: each for each in entries if isinstance(each.fact, facts.Settled)}
        named = {name for each in entries if (name := getattr(each.fact, "run", ""))}
        named.update(run for history in site.histories.values() for run in history.open_runs)
        rows = (row_of(run, verdicts.get(run.id)) for run in survey.record.runs_named(named))
        return Night(since, tuple(rows), tuple(_waits(survey, site, entries, since)))

    is_sound = not any(str(survey.record.path) in str(error) for error in site.errors)
    ours = survey.cache.derive("night", (since, survey.record.latest()), read) if is_sound else Night(since)
    pasts = (past_of(survey, site, lane, commits=False).runs.values() for lane in site.specs if is_sound)
    theirs = [row_of(run) for runs in pasts for run in runs if (run.ended or run.started) >= since]
    return Night(since, tuple(sorted([*ours.runs, *theirs], key=lambda run: run.started)), ours.waits)


def row_of(run: Run, verdict: facts.Entry | None = None) -> RunRow:
    """`verdict` is the entry of its latest."""
    return RunRow(
        id=run.id,
        lane=run.lane,
        number=run.number,
        role=run.role,
        parent=run.parent,
        started=run.started,
        ended=run.ended,
        settled=verdict.at if verdict else None,
        outcome=run.outcome,
        verdict=run.verdict,
        reason=run.reason,
        reward=run.rewarded.reward if run.rewarded else None,
        usd=run.usd,
        estimated=run.usd_estimated,
        commits=len(run.commits),
        item=run.item,
        false_claim=run.rewarded is not None and "false_done_claim" in run.rewarded.evidence.events,
        lessons=run.fired.lessons if run.fired else (),
        verified=not isinstance(run, UnverifiedRun),
    )


def _waits(survey: Survey, site: Site, entries: Iterable[facts.Entry], since: float) -> Iterator[Wait]:
    kinds = (facts.Phase, facts.Started, facts.Stopped)
    before = (survey.record.last_before(lane, since, *kinds) for lane in site.histories)
    begun: dict[str, Wait] = {}
    for entry in (*filter(None, before), *entries):
        if isinstance(fact := entry.fact, kinds):
            if wait := begun.pop(entry.lane, None):
                yield Wait(wait.lane, wait.state, wait.reason, wait.start, entry.at)
            if isinstance(fact, facts.Phase) and fact.state in _WAITS:
                begun[entry.lane] = Wait(entry.lane, fact.state, fact.reason, max(since, entry.at), None)
    yield from begun.values()
