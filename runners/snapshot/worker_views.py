"""Builds the view of each lane and item that a snapshot lists."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from heapq import nlargest
from itertools import groupby, islice
from pathlib import PurePath

from msgspec import structs

from lanes.model.events import Event
from lanes.model.spending.budget import amounts_text
from lanes.model.spending.cost import CostTotal, sum_costs
from lanes.model.types import Task, WatchedLane
from lanes.model.worker_names import item_label, item_worker
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record.facts import EvidenceRecorded
from lanes.record.histories.worker import KEPT_RECEIPTS, SentSignal, WorkerHistory
from lanes.record.run import Run, UnverifiedRun
from lanes.repo.trailers import KEPT_PER_LANE
from lanes.state.planning import undecided_proposals
from lanes.state.status import WorkerStatus, pending_hold_text, status_of, unlanded_text
from lanes.state.worker import Worker
from lanes.util.files import file_signature, modified_time
from lanes.util.text import one_line
from lanes.views.snapshot import (
    ActiveRun,
    BudgetView,
    CandidateView,
    ItemCounts,
    LockView,
    SandboxState,
    SignalView,
    SpendView,
    Totals,
    WorkerView,
)
from lanes.views.totals import add_up
from lanes.views.work.items import ItemView, title_of
from lanes.views.work.pull_request_reading import comment_views, pull_request_of
from runners.logs.activity import ActivityReader
from runners.logs.external_runs import (
    GIT_SOURCE,
    ExternalRuns,
    final_report,
    lane_commits_on_base,
    output_file,
    read_external_runs,
)
from runners.process.logfile import file_size
from runners.process.run_files import NOTES, STDOUT
from runners.sandbox import landlock
from runners.sandbox.policy import is_wanted
from runners.snapshot.budget import build_budget_view, find_resume_requirement
from runners.snapshot.inbox import asks_question, find_inbox_items
from runners.snapshot.items import item_views, status_as_item
from runners.snapshot.record_error import record_error
from runners.snapshot.work import work_view

MAX_ITEMS = 300


def with_latest_output(reader: RepoReader, repo_state: RepoState, view: WorkerView) -> WorkerView:
    """Return the view with its agent's latest output. Use it only if nothing else has changed since."""
    history = repo_state.histories.get(view.name)
    run = history and next(reversed(history.open_runs.values()), None)
    if not (history and run and run.ended is None):
        return view
    return structs.replace(
        view,
        latest_event=_latest_event(reader, ExternalRuns(), run),
        output_at=reader.last_output_time(history),
        own_log_token=_own_log_token(reader, history),
    )


def _latest_evidence(history: WorkerHistory) -> EvidenceRecorded | None:
    """Return the latest evidence. If it is of no run, as after `verify`, the last run's proof still applies."""
    evidence, last = history.evidence, history.last_run
    if evidence and not evidence.run and last and last.evidence and last.verdict in ("accepted", "candidate"):
        return structs.replace(evidence, proof=last.evidence.proof)
    return evidence


def worker_views(
    reader: RepoReader, repo_state: RepoState, workers: list[Worker], now: float, *, commits: bool
) -> Iterator[WorkerView]:
    """Yield the view of each worker. A lane's own must come just before those of its items."""
    for _, group in groupby(workers, key=lambda each: each.spec.lane):
        lane, *items = group
        budget_view = build_budget_view(
            reader, repo_state, lane, now, with_run_costs=commits and not record_error(reader, repo_state)
        )
        own = _worker_view(reader, repo_state, lane, status_of(lane, now), budget_view, now, commits=commits)
        yield _with_unlisted_items(own, lane, repo_state)
        plan = {item.worker: item for item in own.plan} if items else {}
        places = {name: index for index, name in enumerate(plan)}
        items.sort(
            key=lambda each: (places.get(each.name, len(places)), each.name)
        )  # the record's order keeps changing
        stacks = {each.name: _held_items_below(each, plan) for each in items}
        built_on_by = defaultdict[str, list[str]](list)
        for each in items:
            for below in stacks[each.name] if each.history.candidates else ():
                built_on_by[below].append(each.history.item)
        budget_view = structs.replace(budget_view, run_costs=())
        for each in items:
            status = status_as_item(status_of(each, now), each, lane, plan.get(each.name))
            view = _worker_view(reader, repo_state, each, status, budget_view, now, commits=False)
            yield structs.replace(view, built_on=stacks[each.name], built_on_by=tuple(built_on_by[each.history.item]))


def _held_items_below(worker: Worker, plan: Mapping[str, ItemView]) -> tuple[str, ...]:
    """Return the items on whose work the worker's own lies, without those that have landed since."""
    built_on = worker.history.workspace.built_on if worker.history.workspace else ()
    below = ((each, plan.get(item_worker(worker.spec.lane, each))) for each in built_on)
    return tuple(each for each, item in below if not (item and item.is_closed))


def _with_unlisted_items(view: WorkerView, lane: Worker, repo_state: RepoState) -> WorkerView:
    """Add to a lane's own view the figures, signals and evidence of the items that have no view of their own."""
    unlisted = {
        name: each for name, each in lane.histories.items() if name != lane.name and name not in repo_state.workers
    }
    if not unlisted:
        return view
    totals = add_up([view, *map(history_totals, unlisted.values())])
    sent = nlargest(
        KEPT_RECEIPTS,
        ((name, signal) for name, each in unlisted.items() for signal in each.sent_signals),
        key=lambda pair: pair[1].sent_at,
    )
    signals = (signal_view(signal, item_label(name, unlisted[name].item)) for name, signal in reversed(sent))
    checked = (each for each in (lane.history, *unlisted.values()) if each.evidence)
    latest = max(checked, key=lambda each: each.settled_at, default=lane.history)
    return structs.replace(
        view,
        spent=totals.spent,
        runs=totals.runs,
        landings=totals.landings,
        signals=tuple(sorted((*view.signals, *signals), key=lambda each: each.sent)),
        evidence=_latest_evidence(latest),
    )


def _worker_view(
    reader: RepoReader,
    repo_state: RepoState,
    worker: Worker,
    status: WorkerStatus,
    budget_view: BudgetView,
    now: float,
    *,
    commits: bool,
) -> WorkerView:
    history, task, is_item = worker.history, worker.files.task, worker.spec.is_item
    item_id = worker.item.id if worker.item else item_label(worker.name, history.item) if is_item else ""
    plan = item_views(worker, now)
    open_runs = list(history.open_runs.values())
    latest = open_runs[-1] if open_runs else history.last_run
    unreadable = record_error(reader, repo_state)
    external_runs = (
        ExternalRuns()
        if unreadable or worker.spec.is_item
        else read_external_runs(reader, repo_state, worker.name, commits=commits)
    )
    external_run = _external_run_in_progress(reader, worker, external_runs, now)
    asked = worker.block if asks_question(worker) else None
    own_run = latest if latest and latest.ended is None else None
    requirement = None if is_item else find_resume_requirement(worker, now)
    host = history.supervisor.host if history.supervisor else history.options_host
    local_supervisor = history.supervisor if worker.is_supervised and not host else None
    kind, opens_pull_requests = worker.settings.workspace_kind, worker.settings.opens_pull_requests
    work, is_about_work = (None, False) if unreadable else work_view(reader.record, worker, status.reason)
    return WorkerView(
        name=worker.name,
        layout=worker.spec.layout,
        state="unreadable" if unreadable else status.state,
        reason=str(unreadable) if unreadable else status.reason,
        needs_you=status.needs_you or bool(unreadable or undecided_proposals(worker)),
        is_verified=worker.is_verified,
        since=status.since,
        until=status.until,
        pending_hold=pending_hold_text(worker) or "",
        count=worker.run_count,
        spent=_spend_view(history, _external_cost(worker, external_runs, now)),
        runs=history.runs,
        unverified_runs=external_runs.count_from_files,
        used=_runs_used(worker, external_runs),
        landings=history.landings,
        task=structs.replace(task, items=()) if task and (plan or is_item) else _abridged_task(task),
        agents=worker.settings.workers or 0,
        plan=plan,
        slot=latest.slot if latest else 0,
        item_title=title_of(worker.item) if worker.item else "",
        item_counts=None if is_item else _item_counts(task),
        item=item_id,
        work=work,
        is_about_work=is_about_work,
        task_path=worker.spec.paths.task,
        question=asked.question or asked.path if asked else "",
        guess=asked.guess if asked else "",
        is_question_ours=bool(asked) and worker.block_is_ours,
        resumable=bool(
            history.hold or pending_hold_text(worker) or worker.has_crashed or worker.block_is_ours or requirement
        ),
        resume_requirement=requirement,
        budget_view=budget_view,
        owns=worker.spec.owns,
        checks=worker.checks,
        done_when=worker.settings.done_when,
        evidence=_latest_evidence(history),
        hook_warning=history.hook_warning or None,
        lock=_lock_view(worker, now),
        workdir=history.workspace.workdir or None if history.workspace else None,
        branch=kind.branch(repo_state.base, worker.name) if latest or kind.commits_to_base else None,
        workspace_kind=kind,
        sandbox=_sandbox_state(worker, is_local=not host),
        orphan_pid=worker.orphan_pid,
        on_demand=worker.name in repo_state.on_demand,
        persona=next((run.persona for run in (*open_runs, external_run) if run and run.persona), ""),
        external_log=external_run.past_run.log or external_run.past_run.source if external_run else "",
        external_log_folder=_external_log_folder(worker, external_runs),
        unlanded=unlanded_text(worker),
        candidates=tuple(
            CandidateView(run, each.commit, each.reason, each.is_delivered and opens_pull_requests)
            for run, each in history.candidates.items()
        ),
        opens_pull_requests=opens_pull_requests,
        pull_request=pull_request_of(history),
        comments=comment_views(history),
        inbox_items=() if unreadable else find_inbox_items(reader.record, worker, status, requirement, now),
        supervisor_pid=local_supervisor.process.pid if local_supervisor else None,
        active=tuple(_active_run(reader, run) for run in open_runs),
        latest_event=_latest_event(reader, external_runs, run) if (run := own_run or external_run) else None,
        output_at=modified_time(output_file(external_run)) if external_run else worker.output_at,
        own_log_token=_own_log_token(reader, history),
        external_log_token=_external_log_token(external_runs),
        diff_token=_diff_token(reader, repo_state, worker),
        signals=tuple(signal_view(sent, item_id if is_item else "") for sent in history.sent_signals),
        commits=tuple(lane_commits_on_base(reader, repo_state, worker.spec)[:KEPT_PER_LANE]) if commits else (),
        host=host,
        known_at=repo_state.remote_state.at if host and repo_state.remote_state else None,
        cut_off=bool(host and repo_state.remote_state and repo_state.remote_state.fetch_error),
    )


def watched_view(name: str, lane: WatchedLane) -> WorkerView:
    return WorkerView(
        name=name,
        layout=lane.source,
        state=lane.state,
        reason=lane.reason,
        since=lane.since,
        count=lane.count,
        task=_abridged_task(lane.task),
        item_counts=_item_counts(lane.task),
        task_path=lane.path,
        is_watched=True,
    )


def _sandbox_state(worker: Worker, *, is_local: bool) -> SandboxState:
    history = worker.history
    if not is_wanted(worker.settings, history.supervisor.options if history.supervisor else history.options):
        return "off"
    return "on" if not is_local or landlock.is_available() else "unavailable"


def signal_view(sent: SentSignal, item: str = "") -> SignalView:
    signal = sent.signal
    given = [f"{key}={value}" for key, value in signal.values.items()]
    if signal.refund:
        given.append(f"add {amounts_text(signal.refund)} to the budget")
    if signal.strategy:
        given.append(f"approach: {signal.strategy}")
    return SignalView(sent.id, signal.name, sent.sent_at, sent.state, sent.reason, signal.text, " · ".join(given), item)


def _abridged_task(task: Task | None) -> Task | None:
    """Return the task, with a long checklist cut down to its first open items.

    Dependencies that are done and not shown are dropped.
    """
    if task is None or len(task.items) <= MAX_ITEMS:
        return task
    shown = islice((item for item in task.items if not item.done), MAX_ITEMS)
    hidden_done = {item.id for item in task.items if item.done}
    items = (
        structs.replace(item, needs=tuple(each for each in item.needs if each not in hidden_done)) for item in shown
    )
    return structs.replace(task, items=tuple(items))


def _item_counts(task: Task | None) -> ItemCounts | None:
    if not (task and task.items):
        return None
    unticked = [item for item in task.items if not item.done]
    return ItemCounts(len(task.items) - len(unticked), sum(item.candidate for item in unticked), len(task.items))


def _external_run_in_progress(
    reader: RepoReader, worker: Worker, external_runs: ExternalRuns, now: float
) -> UnverifiedRun | None:
    """Return the run that an external runner is making, if any.

    A runner that is sleeping, or has not opened a log yet, is making none.
    """
    external_runner, run = worker.external_runner(now), external_runs.latest_with_output
    if external_runner is None or run is None or worker.history.open_runs or final_report(reader, run):
        return None
    is_over = not run.past_run.log and run.ended is not None and external_runs.is_log_complete(run)
    return None if is_over or (modified_time(output_file(run)) or 0) < (external_runner.since or 0) - 1 else run


def _own_log_token(reader: RepoReader, history: WorkerHistory) -> str | None:
    latest = next(reversed(history.open_runs.values()), history.last_run)
    if not (latest or history.latest_run_id):  # the planner's runs alone are enough
        return None
    folder = reader.repo.run_dir(history.latest_run_id)
    sizes = file_size(folder / STDOUT), file_size(folder / NOTES)
    return f"{history.latest_run_id} {latest and latest.ended} {latest and latest.verdict} {sizes}"


def _diff_token(reader: RepoReader, repo_state: RepoState, worker: Worker) -> str:
    signatures = (
        reader.ref_signature(repo_state.base_ref_of(worker.name)),
        reader.repo.branch_signature(worker.spec.branch),
    )
    return f"{signatures} {worker.history.workspace.shared if worker.history.workspace else ''}"


def _external_log_token(external_runs: ExternalRuns) -> str | None:
    if not external_runs.runs:
        return None
    last, latest_with_output = next(reversed(external_runs.runs.values())), external_runs.latest_with_output
    growth = latest_with_output and (
        file_signature(output_file(latest_with_output)),
        external_runs.is_log_complete(latest_with_output),
    )
    return f"{len(external_runs.runs)} {last.id} {len(last.commits)} {growth}"


def _external_log_folder(worker: Worker, external_runs: ExternalRuns) -> str:
    if external_runs.latest_with_output:
        return str(output_file(external_runs.latest_with_output).parent)
    logs = PurePath(worker.spec.paths.logs)
    return str(logs.parent) if logs.suffix else worker.spec.paths.logs


def _runs_used(worker: Worker, external_runs: ExternalRuns) -> int | None:
    task, history = worker.files.task, worker.history
    if worker.run_count:
        return worker.run_count.used
    if task and task.iteration is not None and not worker.spec.is_item:
        return task.iteration
    return history.runs - history.uncounted_runs + external_runs.count_from_files or None


def _external_cost(worker: Worker, external_runs: ExternalRuns, now: float) -> CostTotal:
    """Return what external runners have spent on the lane. Only its first worker reports that."""
    if worker.spec.is_item:
        return CostTotal()
    cost = sum_costs(run.cost for run in external_runs.runs.values() if run.past_run.source != GIT_SOURCE)
    listed = sum(each.runs for each in worker.worker_histories) + external_runs.count_from_files
    has_unlisted = worker.external_runner(now) or (_runs_used(worker, ExternalRuns()) or 0) > listed
    return cost + CostTotal(unpriced_runs=bool(has_unlisted))


def history_totals(history: WorkerHistory, external: CostTotal | None = None) -> Totals:
    return Totals(runs=history.runs, landings=history.landings, spent=_spend_view(history, external))


def _spend_view(history: WorkerHistory, external: CostTotal | None = None) -> SpendView:
    cost = history.cost + (external or CostTotal())
    unknown = bool(cost.partial or history.active_runs)
    return SpendView(
        usd=None if unknown and not cost.priced_runs else cost.usd,
        tokens=None if (unknown or cost != history.cost) and not history.tokens else history.tokens,
        partial=cost.partial,
        subscription=history.subscription,
        estimated=cost.estimated,
    )


def _lock_view(worker: Worker, now: float) -> LockView | None:
    """Describe the lane's lock. Whether it is stale depends on its process if it is ours, and otherwise on its age."""
    supervisor, lock, external_runner = worker.history.supervisor, worker.files.lock, worker.external_runner(now)
    if supervisor and (worker.is_supervised or not external_runner):
        holder = f"loop-tui on {supervisor.host}" if supervisor.host else f"loop-tui pid {supervisor.process.pid}"
        return LockView(holder, supervisor.since, ours=not supervisor.host, stale=not worker.is_supervised)
    if external_runner:
        holder = (
            f"{one_line(worker.runner_process.program, 24)} pid {worker.runner_process.pid}"
            if worker.runner_process
            else "another runner"
        )
        return LockView(holder, external_runner.since or now, ours=False, stale=False)
    if lock is None:
        return None
    holder = "loop-tui" if worker.lock_is_ours else "another runner"
    return LockView(holder, lock.at, ours=worker.lock_is_ours, stale=True)


def _active_run(reader: RepoReader, run: Run) -> ActiveRun:
    pid = run.process.pid if run.process and run.ended is None and run.process.is_alive() else None
    log, lease = str(reader.repo.run_dir(run.id) / STDOUT), run.lease if run.ended is None else None
    return ActiveRun(run.id, run.number, run.started, run.workdir, log, pid, run.slot, run.role, run.item, lease)


def _latest_event(reader: RepoReader, external_runs: ExternalRuns, run: Run) -> Event | None:
    output = output_file(run) if isinstance(run, UnverifiedRun) else reader.repo.run_dir(run.id) / STDOUT
    activity = ActivityReader(reader.record, run.lane, external_runs)
    return reader.cache.get_or_compute(
        ("latest event", run.lane), (run.id, file_size(output)), lambda: activity.latest_event(run)
    )
