"""Derives a worker's state, in one place for both the screen and `status`."""

import math

from msgspec import Struct, structs

from lanes.model.pull_request import lasting_ci_failure_text
from lanes.model.review import LAST_RUN
from lanes.model.spending.budget import BudgetBalance, amount_text
from lanes.model.types import TimedMarker, WorkerState
from lanes.record.facts import UsageLimited
from lanes.record.histories.worker import HOLD_SIGNALS, SentSignal, WorkerHistory
from lanes.state.planning import awaiting_text, needs_first_plan, undecided_proposals
from lanes.state.pull_requests import is_ci_to_repair
from lanes.state.worker import Worker, claim_digest
from lanes.util.text import first_line, format_count
from lanes.util.times import format_clock_time, format_duration


class WorkerStatus(Struct, frozen=True):
    """A worker's state, with the reason to show and whether it needs the operator."""

    state: WorkerState
    reason: str
    since: float | None = None
    needs_you: bool = False
    until: float | None = None  # the end of a wait or of a grace period
    own_reason: str | None = None  # set if `reason` also mentions a pending hold


def status_of(worker: Worker, now: float) -> WorkerStatus:
    """Return the worker's status. A hold that is still pending is mentioned in the reason."""
    if worker.has_crashed:
        status = _crashed_status(worker)
    elif worker.is_supervised:
        status = _supervised_status(worker, now)
    else:
        status = _unsupervised_status(worker, now)
        if (red := worker.history.red_on_base) and not status.needs_you:
            status = structs.replace(status, reason=red, needs_you=True)
    if status.state in ("idle", "waiting") and not status.needs_you and (proposals := undecided_proposals(worker)):
        status = WorkerStatus("review", awaiting_text(proposals), proposals[0].since, needs_you=True)
    if status.state in ("idle", "waiting") and not status.needs_you and (trouble := ci_trouble_text(worker)):
        status = WorkerStatus("review", trouble, worker.history.settled_at, needs_you=True)
    if (request := pending_hold_text(worker)) and status.state != "stopping":
        return structs.replace(status, reason=f"{request} · {status.reason}", own_reason=status.reason)
    return status


def pending_hold_text(worker: Worker) -> str | None:
    """Describe the latest hold that was requested and is not yet in effect, or return None if there is none."""
    sent_signals = worker.history.pending_signals(*HOLD_SIGNALS)
    return _describe_request(sent_signals[-1], worker.is_supervised) if sent_signals else None


def runs_to_decide(worker: Worker) -> list[str]:
    """Return the runs whose held work is the operator's to decide, and is neither on the forge nor on its way there."""
    opens_pull_requests = worker.settings.opens_pull_requests
    held = worker.history.candidates.items()
    return [run for run, each in held if not (opens_pull_requests and (each.is_delivered or each.cleared))]


def has_lasting_ci_failure(history: WorkerHistory) -> bool:
    """Return whether CI fails on the worker's latest work, and will not go back to its agent.

    The tries are used up, or the last of them changed nothing.
    """
    ours, status = history.forge.pull_request, history.forge.status
    latest = next(reversed(history.candidates.values()), None)
    if not (ours and ours.pushed and status and latest and latest.is_delivered) or history.review.is_revising:
        return False
    is_failing = (status.state, status.head, status.ci) == ("open", ours.pushed.head, "failed")
    return is_failing and not is_ci_to_repair(ours, status)


def ci_trouble_text(worker: Worker) -> str | None:
    """Describe a lasting failure of CI on the worker's pull request, or return None if there is none."""
    ours = worker.history.forge.pull_request
    if not (ours and has_lasting_ci_failure(worker.history)):
        return None
    return f"pull request #{ours.number}: {lasting_ci_failure_text(ours.ci_repairs)}"


def assurance_text(worker: Worker) -> str:
    """Return how far a done lane can be trusted. Only one with proof is called verified."""
    if worker.is_verified:
        return "verified"
    has_checks = worker.checks or worker.settings.done_when or (worker.files.task and worker.files.task.commands)
    return f"{'checks pass' if has_checks else 'no checks'}; no test covers the change"


def done_text(worker: Worker) -> str:
    """Return the words with which a message says that a lane is done."""
    return f"done{', and' if worker.is_verified else ':'} {assurance_text(worker)}"


def limit_text(limit: UsageLimited, now: float) -> str:
    when = format_clock_time(limit.until, now)
    return f"usage limit with no reset time; next try {when}" if limit.guessed else f"usage limit resets {when}"


def exhausted_balance(worker: Worker) -> BudgetBalance | None:
    """Return a budget of the worker's that is fully spent, if any. Of several, return the one that refills last."""
    return max(
        (each for each in worker.balances if each.exhausted_dimension()),
        key=lambda each: each.refills or math.inf,
        default=None,
    )


def spent_text(balance: BudgetBalance, now: float) -> str:
    name = balance.exhausted_dimension()
    assert name
    whose = {"lane": "its budget", "repository": "the repository's budget", "cap": "its cap"}[balance.scope]
    if balance.is_default:
        whose = "the default budget"
    elif len(balance.lanes) > 1:
        whose = f"the cap of {len(balance.lanes)} lanes"
    figures = f"{amount_text(name, balance.spent.get(name, 0))} of {amount_text(name, balance.budget[name])}"
    refill = f"refills {format_clock_time(balance.refills, now)}" if balance.refills else "it does not refill"
    remedy = "; to spend more, set `budget:` or start with a cap" if balance.is_default else ""
    return f"{whose} is spent ({figures}); {refill}{remedy}"


def not_before_text(marker: TimedMarker, now: float) -> str:
    when = format_clock_time(marker.until, now)
    return f"not due before {when}, by {marker.path}: {first_line(marker.text)}".rstrip(": ")


def unlanded_text(worker: Worker) -> str:
    """Describe the worker's unlanded commits and uncommitted files, or return "" if it has none."""
    work = worker.history.workspace
    if work is None:
        return ""
    amounts = (
        (work.commits, work.kind.unlanded_commit),
        (work.files, "uncommitted file"),
    )
    return ", ".join(format_count(number, noun) for number, noun in amounts if number)


def _describe_request(sent: SentSignal, is_supervised: bool) -> str:
    word = sent.signal.name.partition("_")[0]
    if sent.state == "acknowledged" and is_supervised:
        return f"will {word} after this run"
    return f"{word} requested, " + (
        "not yet seen to stop" if sent.follow_up and not is_supervised else "not acknowledged"
    )


def _crashed_status(worker: Worker) -> WorkerStatus:
    supervisor = worker.history.supervisor
    assert supervisor
    reason = (
        f"{supervisor.host} stopped answering, and its lock has expired"
        if supervisor.host
        else f"its loop-tui process (pid {supervisor.process.pid}) died"
    )
    if worker.orphan_pid:
        child = "agent" if supervisor.last_spawned and supervisor.last_spawned.run else "a command"
        reason = f"{child} (pid {worker.orphan_pid}) still runs; its loop-tui process died"
    # The time of the crash is unknown, so use that of its last activity.
    return WorkerStatus("crashed", reason, max(worker.history.since or 0, worker.output_at or 0), needs_you=True)


def _supervised_status(worker: Worker, now: float) -> WorkerStatus:
    history, phase = worker.history, worker.history.phase
    if phase is None:
        return WorkerStatus("waiting", "starting", history.since)
    if phase.state == "running" and any(run.attach for run in history.open_runs.values()):  # it waits for them
        return WorkerStatus(phase.state, phase.reason, history.since)
    if phase.state == "running" and worker.output_at is not None and now - worker.output_at > worker.settings.stall:
        return WorkerStatus(
            "stalled", f"no output for {format_duration(now - worker.output_at)}", worker.output_at, needs_you=True
        )
    reason = f"its output stays on {history.host}" if history.host and phase.state == "running" else phase.reason
    status = WorkerStatus(phase.state, reason, history.since, phase.needs_you, phase.until)
    if phase.state == "paused" and runs_to_decide(worker):
        spent = f"{spent_text(empty, now)} · " if (empty := exhausted_balance(worker)) else ""
        return structs.replace(status, reason=spent + _review_reason(worker), needs_you=True)
    return status


def is_waiting_for_other_items(history: WorkerHistory) -> bool:
    """Return whether the worker's held work needs no decision, and lands by itself after the work it is built on."""
    is_stacked = history.candidates and history.workspace and history.workspace.built_on
    return bool(is_stacked) and all(each.cleared for each in history.candidates.values())


def _review_reason(worker: Worker) -> str:
    return list(worker.history.candidates.values())[-1].reason


def _is_only_waiting_for_forge(worker: Worker) -> bool:
    """Return whether a stopped worker with work on the forge needs no further run, so that no budget matters to it."""
    history = worker.history
    is_refused = history.last_stop is not None and history.last_stop.refused
    is_finished = (worker.files.claim is not None or worker.is_run_budget_spent) and not is_refused
    return history.hold is None and (history.has_finished_item or is_finished)


def _kept_work_text(worker: Worker) -> str:
    last = worker.history.last_run
    why = f" · {last.reason}" if last and last.verdict in ("conflict", "failed_checks") else ""
    return f"kept {unlanded_text(worker)}{why}"


def _unsupervised_status(worker: Worker, now: float) -> WorkerStatus:
    """Return the status of a worker that has no supervisor. The first condition that applies wins."""
    files, history, hold, stop = worker.files, worker.history, worker.history.hold, worker.history.last_stop
    unlanded, external_runner = unlanded_text(worker), worker.external_runner(now)
    has_run = any(each.runs for each in worker.worker_histories)
    awaits_decision = bool(runs_to_decide(worker))
    if worker.is_item_closed and not (history.candidates or unlanded):
        return WorkerStatus("idle", "its item is closed", history.since)
    if hold and hold.state == "retired":
        reason = "retired" + (f" · {_kept_work_text(worker)}" if unlanded else "")
        return WorkerStatus("retired", reason, hold.since, needs_you=awaits_decision)
    if files.problem:
        return WorkerStatus("unreadable", files.problem, needs_you=True)
    if block := worker.block:
        return WorkerStatus(
            "blocked", first_line(block.question) or f"{block.path} is empty", block.since, needs_you=True
        )
    if hold and hold.state == "cancelled" and not worker.is_done and not external_runner:
        reason = "no process left" + (f" · {_kept_work_text(worker)}" if unlanded else "")
        return WorkerStatus("cancelled", reason, hold.since, needs_you=awaits_decision)
    if hold and hold.cause == "held_work":
        return WorkerStatus(hold.state, hold.reason, hold.since, needs_you=True)
    if is_waiting_for_other_items(history):
        return WorkerStatus("waiting", _review_reason(worker), history.since)
    if awaits_decision:
        return WorkerStatus("review", _review_reason(worker), history.since, needs_you=True)
    if history.candidates and _is_only_waiting_for_forge(worker):
        return WorkerStatus("idle", _review_reason(worker), history.since)
    if files.claim and not (worker.runner_process or worker.spec.is_item or history.candidates):
        if worker.is_done:
            landings = sum(each.landings for each in worker.worker_histories)
            return WorkerStatus(
                "done",
                f"{assurance_text(worker)} · {format_count(landings, 'landing')}",
                files.claim.since or history.since,
            )
        if history.disproved_claim and history.disproved_claim.claim == claim_digest(files.claim):
            return WorkerStatus("claimed", history.disproved_claim.summary, files.claim.since, needs_you=True)
        return WorkerStatus("claimed", f"{files.claim.path} says done; not verified", files.claim.since)
    if external_runner:
        return WorkerStatus("running", external_runner.reason, external_runner.since)
    if hold and hold.cause:
        return WorkerStatus(hold.state, hold.reason, hold.since, needs_you=True)
    if hold:
        return WorkerStatus(
            hold.state, "waits until you resume it" + (f" · {_kept_work_text(worker)}" if unlanded else ""), hold.since
        )
    if files.pause:
        return WorkerStatus(
            "paused", f"{files.pause.path}: {first_line(files.pause.text)}".rstrip(": "), files.pause.since
        )
    if retry := history.check_retry:
        return WorkerStatus("idle", f"its checks are tried again at the next start · {retry.reason}", history.since)
    if files.task is None:
        return WorkerStatus("idle", f"no task in {worker.spec.paths.task}")
    if files.task.unfilled:
        return WorkerStatus("idle", f"{worker.spec.paths.task} is a template: {files.task.unfilled}")
    if files.task.exhausted:
        return WorkerStatus("idle", files.task.exhausted, history.since)
    if worker.is_run_budget_spent:
        return WorkerStatus("blocked", "run budget reached", history.since, needs_you=True)
    if not worker.spec.is_item and (exhausted := exhausted_balance(worker)):
        is_cap = exhausted.scope == "cap"  # any start by the operator lifts it, so the lane is only idle
        state: WorkerState = "idle" if is_cap else "paused"
        return WorkerStatus(state, spent_text(exhausted, now), history.since, needs_you=not is_cap)
    if stop and stop.refused:
        return WorkerStatus("blocked", stop.reason, history.since, needs_you=True)
    if worker.usage_limit and worker.usage_limit.until > now and has_run:
        return WorkerStatus("limited", limit_text(worker.usage_limit, now), history.since)
    if files.not_before and files.not_before.until > now:
        return WorkerStatus("idle", not_before_text(files.not_before, now), history.since)
    if files.lock and not worker.lock_is_ours:
        return WorkerStatus(
            "idle", f"another runner left a stale lock, {format_duration(now - files.lock.at)} old", files.lock.at
        )
    if needs_first_plan(worker):
        return WorkerStatus("idle", "it has no plan yet; start it to have one proposed", history.since)
    if history.candidates:
        return WorkerStatus("idle", _review_reason(worker), history.since)
    if stop and stop.idle and (history.since or 0) >= worker.lane_history.planning.decided_at:
        return WorkerStatus("idle", stop.reason, history.since)
    if unlanded:
        return WorkerStatus("idle", _kept_work_text(worker), history.since)
    done = 0 if files.task.notice else sum(item.done for item in files.task.items)
    last = history.last_run
    # An accepted run without commits may be a done claim that has since been taken back.
    if last and not (done and last.verdict == "accepted" and not last.commits):
        reason = "its work is no longer on the base" if last.id in history.removed_runs else last.reason
        return WorkerStatus("idle", LAST_RUN + reason, history.since)
    if done:
        return WorkerStatus("idle", f"{done} of {format_count(len(files.task.items), 'item')} done", history.since)
    return WorkerStatus("idle", files.task.notice or ("no item has landed yet" if has_run else "not started"))
