"""Builds the snapshot's view of a lane's budgets and of what its latest runs cost and earned."""

from msgspec import structs

from lanes.budget import USD, bounds
from lanes.envelopes import budget_in_force
from lanes.globs import matches
from lanes.history import History
from lanes.lane import Lane
from lanes.reward import Evidence
from lanes.run import IMPLEMENT, Run
from lanes.site import Site
from lanes.state import spent_text
from lanes.survey import Survey
from lanes.times import start_of_day
from lanes.views import Economy, MetricView, Obstacle, Purchase
from runners import no_reward

LATEST_RUNS = 8


def economy_of(survey: Survey, site: Site, lane: Lane, now: float, *, purchases: bool) -> Economy:
    """Build the lane's budget view. `with_run_costs` adds its latest runs, which takes extra reads of the record."""
    account = lane.account
    values = account.measured.values if account.measured else {}
    is_this_week = (account.evidence_at or 0) >= bounds("week", now)[0]
    return Economy(
        budget=budget_in_force(account, lane.policy.budget),
        envelopes=lane.envelopes,
        drought=account.drought,
        thresholds=lane.policy.no_reward,
        appraisal=account.appraisal if is_this_week else None,
        strategies=tuple(account.strategies),
        frozen=account.frozen,
        escalated=account.escalated,
        metrics=tuple(
            MetricView(name, values.get(name), each.target, each.better, name in values and not each.gap(values[name]))
            for name, each in lane.metrics.items()
        ),
        surfaces={name: each.goal for name, each in lane.surfaces.items()},
        purchases=_purchases(survey, site, lane) if purchases else (),
    )


def obstacle_of(lane: Lane, now: float) -> Obstacle | None:
    """Return why a plain resume would not restart the lane, or None if nothing is in its way."""
    hold = lane.history.hold
    if lane.history.is_retired:
        return None
    if hold and (hold.cause == "no_reward" or no_reward.is_due(lane)):
        held = hold.held if hold.held and hold.cause == "no_reward" else no_reward.pause_of(lane, [], "")
        return Obstacle("no_reward", held.report)
    if hold and hold.cause == "last_commit" and hold.since >= start_of_day(now):
        return Obstacle("last_commit", hold.reason)
    empty = next((each for each in lane.envelopes if each.scope == "lane" and each.used_up()), None)
    if empty and not (lane.history.open_runs or lane.files.claim or lane.block):
        return Obstacle("budget", spent_text(empty, now))
    return None


def _purchases(survey: Survey, site: Site, lane: Lane) -> tuple[Purchase, ...]:
    """Return the costs of the latest runs of all the lane's workers, newest first."""
    crew = {name: site.histories[name] for name in site.crew(lane.name) if name in site.histories}

    def read() -> tuple[Purchase, ...]:
        runs = [run for name in crew for run in _latest_runs(survey, name)]
        attempts = sorted((run for run in runs if run.role == IMPLEMENT and run.ended), key=lambda run: -run.started)
        return tuple(_purchase(run, runs, lane.spec.paths.notes) for run in attempts[:LATEST_RUNS])

    return survey.cache.derive(("purchases", lane.spec.lane), tuple(map(_version, crew.values())), read)


def _version(history: History) -> tuple[object, ...]:
    """Return a value that changes whenever the worker's run costs may have changed.

    A reward does not always change the history, but a new phase or a stop follows every reward.
    """
    work = tuple(run.ended for run in history.open_runs.values()), tuple(history.candidates)
    return history.latest_run, history.since, history.phase, history.account.evidence_at, work


def _latest_runs(survey: Survey, worker: str) -> list[Run]:
    record, oldest = survey.record, None
    for _ in range(2 * LATEST_RUNS + 2):  # leave room for each run's review, and for a run in progress with its own
        earlier = record.neighbour(worker, oldest, earlier=True)
        if earlier is None:
            break
        oldest = earlier
    first = record.run(oldest) if oldest else None
    return record.runs_since(worker, first.started) if first else []


def _purchase(run: Run, others: list[Run], notes: tuple[str, ...]) -> Purchase:
    family, rewarded = [run, *(each for each in others if each.parent == run.id)], run.rewarded
    own = sum(each.usd or 0 for each in family)
    return Purchase(
        worker=run.lane,
        number=run.number,
        item=run.item,
        usd=None if run.usd is None else max(own, rewarded.cost.get(USD, 0) if rewarded else 0),
        estimated=any(each.usd_estimated for each in family),
        reward=rewarded.reward if rewarded else None,
        counts=rewarded is not None and rewarded.counts,
        waits=run.verdict == "candidate",
        reason=run.reason,
        evidence=_work_first(rewarded.evidence, notes) if rewarded else None,
    )


def _work_first(evidence: Evidence, notes: tuple[str, ...]) -> Evidence:
    """Sort the loop's own notes to the end of the evidence's files, since only the first few are shown."""
    return structs.replace(evidence, files=tuple(sorted(evidence.files, key=lambda path: matches(path, notes))))
