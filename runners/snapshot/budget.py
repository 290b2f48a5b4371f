"""Builds the snapshot's view of a lane's budgets and of what its latest runs cost and earned."""

from msgspec import structs

from lanes.layouts import LAYOUTS
from lanes.model.spending.budget import USD, period_bounds
from lanes.model.spending.cost import sum_costs
from lanes.model.spending.reward import RewardEvidence
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record.budget_balances import budget_in_force
from lanes.record.histories.worker import WorkerHistory
from lanes.record.run import IMPLEMENT, Run
from lanes.state.status import spent_text
from lanes.state.worker import Worker
from lanes.util.globs import matches
from lanes.util.times import start_of_day
from lanes.views.snapshot import BudgetView, MetricView, ResumeRequirement, RunCostRow
from runners.admission import no_reward

LATEST_RUNS = 8


def build_budget_view(
    reader: RepoReader, repo_state: RepoState, worker: Worker, now: float, *, with_run_costs: bool
) -> BudgetView:
    """Build the lane's budget view. `with_run_costs` adds its latest runs, which takes extra reads of the record."""
    lane_history = worker.lane_history
    values = lane_history.latest_metrics.values if lane_history.latest_metrics else {}
    is_this_week = (lane_history.evidence_at or 0) >= period_bounds("week", now)[0]
    return BudgetView(
        budget=budget_in_force(lane_history, worker.settings.budget),
        balances=worker.balances,
        spend_since_reward=lane_history.spend_since_reward,
        no_reward_thresholds=worker.settings.no_reward,
        roi=lane_history.latest_roi if is_this_week else None,
        shows_roi=LAYOUTS[worker.spec.layout].shows_roi,
        strategies=tuple(lane_history.strategies),
        frozen=lane_history.frozen,
        escalated=lane_history.escalated,
        metrics=tuple(
            MetricView(name, values.get(name), each.target, each.better, name in values and not each.gap(values[name]))
            for name, each in worker.metrics.items()
        ),
        surfaces={name: each.goal for name, each in worker.surfaces.items()},
        run_costs=_latest_run_costs(reader, repo_state, worker) if with_run_costs else (),
    )


def find_resume_requirement(worker: Worker, now: float) -> ResumeRequirement | None:
    """Return why a plain resume would not restart the lane, or None if nothing is in its way."""
    hold = worker.history.hold
    if worker.history.is_retired:
        return None
    if hold and (hold.cause == "no_reward" or no_reward.is_pause_due(worker)):
        pause = (
            hold.engine_pause
            if hold.engine_pause and hold.cause == "no_reward"
            else no_reward.build_pause(worker, [], "")
        )
        lines, needs_refund = no_reward.current_report(worker, pause), no_reward.budget_to_refund(worker) is not None
        return ResumeRequirement("no_reward", "\n".join(map(str, lines)) or pause.report, lines, needs_refund)
    if hold and hold.cause == "last_commit" and hold.since >= start_of_day(now):
        return ResumeRequirement("last_commit", hold.reason)
    used_up = next((each for each in worker.balances if each.scope == "lane" and each.exhausted_dimension()), None)
    if used_up and not (worker.history.open_runs or worker.files.claim or worker.block):
        return ResumeRequirement("budget", spent_text(used_up, now))
    return None


def _latest_run_costs(reader: RepoReader, repo_state: RepoState, worker: Worker) -> tuple[RunCostRow, ...]:
    """Return the costs of the latest runs of all the lane's workers, newest first."""
    by_age = sorted(worker.histories.items(), key=lambda each: (bool(each[1].open_runs), each[1].settled_at))
    histories = dict(by_age[-LATEST_RUNS - len(worker.supervised_items) :])

    def read() -> tuple[RunCostRow, ...]:
        runs = [run for name in histories for run in _latest_runs(reader, name)]
        attempts = sorted((run for run in runs if run.role == IMPLEMENT and run.ended), key=lambda run: -run.started)
        return tuple(
            _run_cost_row(repo_state.as_it_stands(run), runs, worker.spec.paths.notes) for run in attempts[:LATEST_RUNS]
        )

    return reader.cache.get_or_compute(
        ("run costs", worker.spec.lane),
        (*repo_state.removals.items(), *map(_run_costs_version, histories.values())),
        read,
    )


def _run_costs_version(history: WorkerHistory) -> tuple[object, ...]:
    """Return a value that changes whenever the worker's run costs may have changed.

    A reward does not always change the history, but a new phase or a stop follows every reward.
    """
    work = tuple(run.ended for run in history.open_runs.values()), tuple(history.candidates)
    return history.latest_run_id, history.since, history.phase, history.lane_history.evidence_at, work


def _latest_runs(reader: RepoReader, worker: str) -> list[Run]:
    record, oldest = reader.record, None
    for _ in range(2 * LATEST_RUNS + 2):  # leave room for each run's review, and for a run in progress with its own
        earlier = record.adjacent_run(worker, oldest, earlier=True)
        if earlier is None:
            break
        oldest = earlier
    first = record.run(oldest) if oldest else None
    return record.runs_since(worker, first.started) if first else []


def _run_cost_row(run: Run, others: list[Run], notes: tuple[str, ...]) -> RunCostRow:
    run_tree, rewarded = [run, *(each for each in others if each.parent == run.id)], run.rewarded
    own = sum_costs(each.cost for each in run_tree)
    return RunCostRow(
        worker=run.lane,
        number=run.number,
        item=run.item,
        title=run.title or (run.change.subject if run.change else ""),
        usd=None if run.usd is None else max(own.usd, rewarded.cost.get(USD, 0) if rewarded else 0),
        estimated=own.estimated,
        reward=rewarded.reward if rewarded else None,
        reward_counts=rewarded is not None and rewarded.counts,
        is_candidate=run.verdict == "candidate",
        reason=run.reason,
        evidence=_with_notes_last(rewarded.evidence, notes) if rewarded else None,
    )


def _with_notes_last(evidence: RewardEvidence, notes: tuple[str, ...]) -> RewardEvidence:
    """Sort the loop's own notes to the end of the evidence's files, since only the first few are shown."""
    return structs.replace(evidence, files=tuple(sorted(evidence.files, key=lambda path: matches(path, notes))))
