"""Decides whether a worker may run. It is a pure function of the facts and the time."""

from msgspec import Struct, field, structs

from lanes.model.conversation import IN_CONVERSATION
from lanes.model.types import BlockRequest
from lanes.record.facts import PhaseChanged, StartOptions, SupervisorStopped
from lanes.record.histories.worker import HOLD_SIGNALS, WorkerHistory
from lanes.settings.schema import AUTONOMY_ASK_FIRST
from lanes.state.items import LaneItems
from lanes.state.planning import awaiting_text, is_planner_requested, needs_first_plan, waiting_proposals
from lanes.state.pull_requests import is_sent_back, is_waiting_to_open, run_to_deliver
from lanes.state.status import assurance_text, done_text, exhausted_balance, limit_text, not_before_text, spent_text
from lanes.state.worker import LOCK_FRESH_FOR, Worker
from lanes.util.text import first_line, format_count, format_names
from lanes.util.times import format_clock_time, format_duration
from runners.admission.check_retry import TRIES_OF_A_SINGLE_RUN
from runners.admission.other_workers import OtherWorkers
from runners.admission.plan import Plan
from runners.admission.revisions import owed_revisions
from runners.admission.scheduler_deadline import is_too_late

LIMIT_MARGIN = 5  # seconds after a reset, for clocks that differ
LIMIT_STAGGER = 3  # seconds between lanes, so that they do not all return at once
WAITING_FOR_ITEMS = PhaseChanged("waiting", "for the items that are at work")
QUEUED_FOR_SLOT = PhaseChanged("waiting", "for a free agent (`max_parallel` are at work)")
QUEUED_FOR_CHECKOUT = PhaseChanged("waiting", "for the checkout, where another lane is at work")


class StopDecision(Struct, frozen=True):
    """The decision that a supervisor stops, with its reason and any block to write."""

    reason: str
    failed: bool = False
    refused: bool = False
    block_request: BlockRequest | None = None
    idle: bool = False
    summary: str = ""  # the reason without its advice for the command line, if it has any


class AdmissionInput(Struct, frozen=True):
    """What admission depends on, besides the worker itself."""

    options: StartOptions
    was_admitted: bool = False  # this supervisor was admitted before
    runs: int = 0  # that count towards the number it was started for
    has_started_agent: bool = False  # even if that run did not count, as after a usage limit
    lane_index: int = 0  # staggers the lanes' restarts after a usage limit
    slots_free: bool = True
    wait_phase: PhaseChanged | None = None  # the wait after the last run, while it lasts
    checkout_taken: bool = False
    item_stops: tuple[SupervisorStopped, ...] = ()  # the latest of each item that this supervisor has started
    others: OtherWorkers = field(default_factory=OtherWorkers)


def admit(worker: Worker, inputs: AdmissionInput, now: float) -> StopDecision | PhaseChanged | None:
    """Return a reason to stop, a phase to wait in, or None if a run may start: its own, or that of a ready item."""
    files, hold = worker.files, worker.history.hold
    if worker.spec.is_item and (lane_stop := _stop_with_lane(worker)):
        return lane_stop
    if hold and hold.state == "retired":
        return StopDecision(f"retired since {format_clock_time(hold.since, now)}")
    if files.problem:
        return StopDecision(files.problem, failed=True)
    if is_planner_requested(worker):
        return _check_planner(worker, inputs, now)
    if block := worker.block:
        return StopDecision(f"blocked by {block.path}: {first_line(block.question)}", failed=inputs.has_started_agent)
    if hold and hold.cause:
        return StopDecision(hold.reason, failed=inputs.has_started_agent)
    if hold and (hold.state != "paused" or not inputs.was_admitted):
        since = f"{format_clock_time(hold.since, now)} ({format_duration(now - hold.since)} ago)"
        return StopDecision(f"{hold.state} since {since}; go on with `loop-tui run --lane {worker.spec.lane} --resume`")
    if not hold and (retry_wait := _wait_for_check_retry(worker.history, inputs.options, now)):
        return retry_wait
    if finished := _stop_if_finished(worker, inputs, now):
        return finished
    if worker.spec.is_item and (item_stop := _stop_for_item(worker)):
        return item_stop
    if (files.claim or worker.is_run_budget_spent) and (forge_wait := _wait_for_forge(worker, inputs.options)):
        return forge_wait
    if (files.claim or worker.is_run_budget_spent) and (landing_wait := _wait_for_landing(worker.history)):
        return StopDecision(landing_wait.reason, failed=True) if inputs.options.once else landing_wait
    if files.claim:
        return _stop_for_claim(worker, inputs)
    if hold:
        return PhaseChanged("paused", "waits until you resume it")
    if unable := _stop_if_unable(worker, inputs, now):
        return unable
    if runs_items(worker):
        return _check_items(worker, inputs, now)
    if (proposals := waiting_proposals(worker)) and not (worker.item or worker.settings.triggers):
        waiting = awaiting_text(proposals)
        advice = f"see it with `loop-tui plan --lane {worker.name}`"
        return StopDecision(f"{waiting}; {advice}", failed=inputs.has_started_agent, idle=True, summary=waiting)
    if needs_first_plan(worker):
        is_dropped = worker.lane_history.planning.was_dropped and worker.is_working
        return StopDecision("its plan was dropped", idle=True) if is_dropped else _check_planner(worker, inputs, now)
    return _ask_permission(worker) or _check_budget(worker, inputs, now) or _check_waits(worker, inputs, now)


def runs_items(worker: Worker) -> bool:
    """Return whether this is a lane's own worker that is to start items, and to make no run itself."""
    if worker.spec.is_item or not worker.spec.shares_checklist:
        return False
    items = LaneItems(worker)
    if worker.item and not (items.is_closed(worker.item.id) or worker.history.has_finished_item):
        return False  # release 0.1 gave it this item
    return not all(items.is_closed(item.id) for item in items.own)


def _stop_with_lane(worker: Worker) -> StopDecision | None:
    """Return a stop for an item's worker if its whole lane is held or blocked."""
    lane = worker.history_of_lane
    if lane.hold or lane.pending_signals(*HOLD_SIGNALS):
        return StopDecision("its lane is paused or stopped")
    return StopDecision(f"its lane is blocked by {worker.lane_block.path}") if worker.lane_block else None


def _stop_for_item(worker: Worker) -> StopDecision | None:
    """Return a stop if the worker's item needs no run, or cannot have one."""
    if worker.files.task is None:
        return None
    if worker.item is None or worker.is_item_closed or worker.history.has_finished_item:
        return StopDecision("its item needs no run")
    if worker.item.id in worker.items_taken:
        return StopDecision("another lane has taken its item")
    dependencies = LaneItems(worker).dependencies_of(worker.item.id)
    return StopDecision(dependencies.reason) if dependencies.unmet else None


def _wait_for_check_retry(
    history: WorkerHistory, options: StartOptions, now: float
) -> StopDecision | PhaseChanged | None:
    """Return a wait, or a stop for a start that must not wait, while work is due to be checked again."""
    retry = history.check_retry
    if retry is None or options.runs == 0 or options.is_past_until(now):
        return None
    if options.allow_red and retry.run in history.candidates:  # an agent may fix the base, for which that work waits
        return None
    if options.once and retry.tries >= TRIES_OF_A_SINGLE_RUN and now < retry.at:
        return StopDecision(retry.reason, failed=True)
    return PhaseChanged("waiting", retry.reason, retry.at)


def _stop_if_finished(worker: Worker, inputs: AdmissionInput, now: float) -> StopDecision | None:
    """Return a stop if the supervisor has made the runs, or used the time, that it was started with."""
    options, history, last = inputs.options, worker.history, worker.history.last_run
    if owed_revisions(worker, options, now):
        return None
    if options.revisions_only:
        return StopDecision("it was started only for the changes that you asked for", idle=True)
    if options.until is not None and now >= options.until:
        has_held_work = any(each.awaits_operator for each in worker.worker_histories)
        return StopDecision(f"it is past {format_clock_time(options.until, now)}", failed=has_held_work)
    if options.runs == 0:
        return StopDecision("it has done what you asked")
    if inputs.item_stops and options.runs and inputs.runs >= options.runs:
        prefix = f"done: {assurance_text(worker)} · " if worker.is_done else ""
        stop = max(reversed(inputs.item_stops), key=lambda each: each.failed)
        return StopDecision(prefix + stop.reason, failed=stop.failed)
    if last and options.runs and inputs.runs >= options.runs:
        prefix = f"done: {assurance_text(worker)} · " if worker.is_done else ""
        waits_for_forge = worker.settings.opens_pull_requests and run_to_deliver(history) == last.id
        needs_operator = history.awaits_operator and not waits_for_forge
        return StopDecision(prefix + last.reason, failed=bool(history.consecutive_failures or needs_operator))
    if is_too_late(options, now):
        return StopDecision("half of the job's time went by before a run could begin", failed=True, idle=True)
    return None


def _wait_for_forge(worker: Worker, options: StartOptions) -> StopDecision | PhaseChanged | None:
    """Return a wait while the lane has pull requests to follow, or a stop for a start that must not wait."""
    if worker.spec.is_item or not worker.settings.opens_pull_requests:
        return None
    if worker.is_run_budget_spent and is_sent_back(worker.history):  # so the operator is asked for more runs
        return None
    histories, items = worker.worker_histories, LaneItems(worker)
    open_count = sum(bool(each.forge.pull_request and each.forge.pull_request.number) for each in histories)
    if not (open_count or any(is_waiting_to_open(each, items) for each in histories)):
        return None
    reason = f"{format_count(open_count, 'pull request')} open" if open_count else "its work waits to be pushed"
    return StopDecision(reason, idle=True) if options.once else PhaseChanged("waiting", reason)


def _wait_for_landing(history: WorkerHistory) -> PhaseChanged | None:
    """Return a waiting phase if approved work cannot land yet."""
    waiting = [candidate for candidate in history.candidates.values() if candidate.cleared]
    return PhaseChanged("waiting", waiting[-1].reason, needs_you=True) if waiting else None


def _stop_for_claim(worker: Worker, inputs: AdmissionInput) -> StopDecision:
    assert worker.files.claim
    if worker.history.candidates:
        return StopDecision("finished, and its work is ready for review", failed=inputs.has_started_agent)
    if worker.is_done:
        return StopDecision(f"{done_text(worker)}; begin the next task with `loop-tui init --goal TEXT`")
    return StopDecision(f"{worker.files.claim.path} says that the task is done; test that with `loop-tui verify`")


def _stop_if_unable(worker: Worker, inputs: AdmissionInput, now: float) -> StopDecision | None:
    """Return a stop if another runner, the lane's files, its run budget or its settings rule out a run."""
    files, paths = worker.files, worker.spec.paths
    if lock := worker.external_lock(now):
        age, stale_at = format_duration(now - lock.at), format_clock_time(lock.at + LOCK_FRESH_FOR, now)
        return StopDecision(f"another runner has held {paths.lock} for {age}; it goes stale at {stale_at}")
    if external_runner := worker.external_runner(now):
        return StopDecision(
            external_runner.reason
            + (
                f", until {format_clock_time(external_runner.until, now)}"
                if external_runner.until
                else "; stop it first"
            )
        )
    if other := worker.other_runner_process:
        return StopDecision(f"another loop's script is running (pid {other.pid}: {other.command}); stop it first")
    if files.pause:
        return StopDecision(f"paused by {files.pause.path}: {first_line(files.pause.text)}".rstrip(": "))
    if files.task is None:
        return StopDecision(f"there is no task in {paths.task}; begin one with `loop-tui init --goal TEXT`")
    if files.task.unfilled:
        return StopDecision(f"{paths.task} is still a template: {files.task.unfilled}", failed=True)
    if files.task.exhausted:
        return StopDecision(files.task.exhausted)
    if _ends_with_skipped_items(worker):
        return StopDecision("every item has landed or is skipped", idle=True)
    if worker.spec.is_control_lane and not (
        inputs.others.have_work and (inputs.others.any_working or not inputs.has_started_agent)
    ):
        return StopDecision("no other lane is at work, so there is nothing to coordinate")
    if worker.run_count and worker.is_run_budget_spent:
        limit_source = (
            f"the limit in the Run line of {paths.task}" if files.task.count else "`max_runs` in .ai/loop.yaml"
        )
        figures = f"{worker.run_count.used} of {worker.run_count.limit}"
        more = format_count(worker.extra_runs, "more run")
        block_request = BlockRequest(
            f"The run budget is spent ({figures}). Go on?\nAn answer allows {more}. Or else raise {limit_source}.",
            f"Yes, go on for {more}.",
            f"run budget reached: {figures}",
            for_budget=True,
        )
        return StopDecision(
            f"run budget reached ({figures})", failed=inputs.has_started_agent, block_request=block_request
        )
    if not worker.checks and needs_preflight(worker) and not inputs.options.allow_red:
        remedy = "set `checks:` in .ai/loop.yaml, or go on with --allow-red and accept each change yourself"
        return StopDecision(f"no checks were found, so no work could be verified; {remedy}", failed=True, refused=True)
    met = {
        "validator_exists": worker.checks,
        "resource_envelope_available": any(not each.is_default for each in worker.balances),
        "owned_paths_declared": worker.spec.owns,
    }
    if unmet := next((name for name in worker.settings.requires if not met.get(name, True)), None):
        return StopDecision(f"its precondition {unmet} is not met", failed=True, refused=True)
    return None


def _ends_with_skipped_items(worker: Worker) -> bool:
    """Return whether only skipped items are open, in a layout where nothing but ticks can say that a task is done."""
    task = worker.files.task
    if worker.spec.is_item or worker.spec.paths.done or not (worker.spec.shares_checklist and task):
        return False
    return not (all(item.done for item in task.items) or worker.item or worker.settings.triggers or runs_items(worker))


def _ask_permission(worker: Worker) -> StopDecision | None:
    """Return a stop with a question if the autonomy level has the operator agree to each run."""
    task = worker.files.task
    if task and worker.settings.autonomy == AUTONOMY_ASK_FIRST and not worker.history.asked_permission:
        step = worker.item.text if worker.item else task.next_step or task.title
        question = f"May the next run take this: {first_line(step, 200)}?"
        block_request = BlockRequest(
            question, "Yes.", "Nothing yet: at autonomy L0 the lane asks before each task.", asks_permission=True
        )
        return StopDecision(f"it asks first: {question}", failed=True, block_request=block_request)
    return None


def _check_items(worker: Worker, inputs: AdmissionInput, now: float) -> StopDecision | PhaseChanged | None:
    """Return None if an item is ready to start, and otherwise what the lane waits for or why it stops."""
    plan, once = Plan(worker, now, inputs.options), inputs.options.once
    rests, at_work = plan.slots_at_rest(), plan.in_state("running", "verifying")
    if once and at_work and all(row.history.live_attach for row in at_work) and not any(plan.next_to_start()):
        names = format_names([row.item.id for row in at_work])
        return StopDecision(f"{names}: {IN_CONVERSATION}, and no other item is ready", idle=True)
    if plan.in_state("ready") and len(rests) < (worker.settings.workers or 1):
        # An item waits for a usage limit or a slot itself. A start that must not wait is told of them at once.
        return _check_budget(worker, inputs, now) or (_check_waits(worker, inputs, now) if once else None)
    if at_work:
        return WAITING_FOR_ITEMS
    waits = [(row.status.until, row.status.reason) for row in plan.in_state("waiting") if row.status.until]
    if plan.in_state("ready"):
        waits = [(min(rests.values()), "between runs")]
    if waits:
        until, reason = min(waits)
        due = f"its next run is due at {format_clock_time(until, now)}"
        return StopDecision(due, idle=True) if once else PhaseChanged("waiting", reason, until)
    if forge_wait := _wait_for_forge(worker, inputs.options):
        return forge_wait
    unable_to_land = (row for row in plan.in_state("waiting") if not row.status.waits_for)
    if landing_wait := next(filter(None, (_wait_for_landing(row.history) for row in unable_to_land)), None):
        return StopDecision(landing_wait.reason, failed=True) if once else landing_wait
    if inputs.others.may_unblock_items:
        return StopDecision("no item is ready yet", idle=True) if once else PhaseChanged("waiting", "for an item")
    needs_operator = bool(plan.in_state("review", "blocked"))
    return StopDecision(plan.describe_standstill(), failed=needs_operator and bool(inputs.item_stops), idle=True)


def _check_planner(worker: Worker, inputs: AdmissionInput, now: float) -> StopDecision | PhaseChanged | None:
    """Return None if the planner may run. A supervisor that was started only for it waits for no refill or reset."""
    options = structs.replace(inputs.options, once=inputs.options.once or inputs.options.runs == 0)
    inputs = structs.replace(inputs, options=options, wait_phase=None, slots_free=True)  # it waits for a slot itself
    return _check_budget(worker, inputs, now) or _check_waits(worker, inputs, now)


def _check_budget(worker: Worker, inputs: AdmissionInput, now: float) -> StopDecision | PhaseChanged | None:
    options = inputs.options
    if empty := exhausted_balance(worker):
        if empty.refills is None or options.once or options.followed:
            return StopDecision(spent_text(empty, now), failed=inputs.has_started_agent, idle=empty.scope == "cap")
        return PhaseChanged("paused", spent_text(empty, now), empty.refills)
    if any(balance.unavailable_dimension() for balance in worker.balances):
        return PhaseChanged("waiting", "for budget; what is left is reserved for the runs in flight")
    return None


def _check_waits(worker: Worker, inputs: AdmissionInput, now: float) -> StopDecision | PhaseChanged | None:
    wake_signal = worker.history.wake_signal
    if worker.usage_limit and wake_signal != "run_now":
        until = worker.usage_limit.until + LIMIT_MARGIN + LIMIT_STAGGER * inputs.lane_index
        if now < until:
            reason = limit_text(worker.usage_limit, now)
            return StopDecision(reason) if inputs.options.once else PhaseChanged("limited", reason, until)
    if (marker := worker.files.not_before) and marker.until > now and wake_signal != "run_now":
        reason = not_before_text(marker, now)
        return StopDecision(reason) if inputs.options.once else PhaseChanged("waiting", reason, marker.until)
    if inputs.wait_phase and not wake_signal:
        return inputs.wait_phase
    if inputs.others.overlapping_lane:
        return PhaseChanged("waiting", f"for lane {inputs.others.overlapping_lane}, which has a run on the same paths")
    if runs_items(worker):
        return None
    return QUEUED_FOR_CHECKOUT if inputs.checkout_taken else None if inputs.slots_free else QUEUED_FOR_SLOT


def needs_preflight(worker: Worker) -> bool:
    """Return whether this is a lane's own worker, and nothing but its planner has cost anything yet."""
    has_spent = any(
        each.runs != each.uncounted_runs or (each.runs and each.cost.usd) for each in worker.worker_histories
    )
    return not (has_spent or worker.spec.is_item)
