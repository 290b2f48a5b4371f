"""Sends an operator's signal: stores it, then wakes or starts a supervisor to carry it out."""

import re
from collections.abc import Sequence

from msgspec import structs

from lanes.model.spending.budget import REVIEW_MINUTES
from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.record.budget_balances import budget_in_force
from lanes.record.facts import BudgetChanged, CostCharged, EnginePaused, Receipt, Signal, StartOptions
from lanes.record.histories.worker import HOLD_SIGNALS, Hold, SentSignal, WorkerHistory
from lanes.record.signals.types import SignalKind
from lanes.record.signals.values import apply_budget_values
from lanes.state.planning import find_proposal, needs_first_plan, planner_requests, planners_proposal
from lanes.state.status import exhausted_balance, spent_text
from lanes.state.worker import Worker
from lanes.util.text import first_line
from runners.admission.no_reward import budget_to_refund
from runners.admission.rules import runs_items
from runners.git.base_choice import require_base
from runners.maintenance.repair_record import repair_record
from runners.process.detach import DetachedSupervisor
from runners.process.wakeup import wake
from runners.remote.sync import fetch_remote, push_remote
from runners.sandbox.policy import is_wanted
from runners.signals.block_file import extend_spent_run_budget, lift_block
from runners.signals.receipts import WorkerActivity, acknowledge_signals
from runners.signals.routing import copies_for_items, route
from runners.signals.stop_files import remove_stop_file, write_stop_file
from runners.signals.validate import goes_to_planner, resume_lifts_block, why_refused

_NEGATIVE_ANSWER = re.compile(
    r"\W*(?:no|n|nope|not|never|stop|don\W?t|do not)\b(?! (?:problem|objection))", re.IGNORECASE
)


def send_to_lanes(
    reader: RepoReader, names: Sequence[str], signal: Signal, now: float
) -> tuple[dict[str, dict[str, SentSignal]], str | None]:
    """Send the signal to each lane, syncing with the remote if any lane is not supervised here.

    Return the sent signals by lane and worker, and a warning if other machines did not get them. A lane that is
    supervised on this machine gets the signal first, without waiting for the network.
    """
    repair_record(reader, thorough=False)  # a cancel must work even if the record is damaged
    if signal.declared.restarts or signal.declared.kind is SignalKind.DECISION:
        require_base(reader)
    local = [name for name in names if reader.supervisor_lock(lane_of(name)).is_held()]
    sent_by_lane = {name: send_to_lane(reader, name, signal, now) for name in local}
    if len(local) == len(names):
        return sent_by_lane, None
    fetch_error = fetch_remote(reader, short_timeout=True)
    sent_by_lane |= {name: send_to_lane(reader, name, signal, now) for name in names if name not in local}
    sync_error = fetch_error or push_remote(reader)
    warning = f"other machines do not know of it yet, as {sync_error}; it is sent at the next contact"
    return {name: sent_by_lane[name] for name in names}, warning if sync_error else None


def send_to_lane(
    reader: RepoReader, name: str, signal: Signal, now: float, *, restart: bool = True
) -> dict[str, SentSignal]:
    """Send the signal to the lane or to the item that it concerns, and return the sent signals by worker.

    The first one has the result to report.
    """
    target, signal = route(reader, name, signal)
    copies = copies_for_items(reader, target, signal)
    if signal.name == "resume":  # a refused copy would start nothing
        items = {each: reader.read_named_worker(each) for each in copies}
        copies = {each: copy for each, copy in copies.items() if not why_refused(reader, items[each], copy, now)}
    sent_signals = {target: send_to_worker(reader, target, signal, now, restart=restart and not copies)}
    if sent_signals[target].state != "refused":
        # The last one starts the lane, which must find every item as the signal leaves it.
        for worker, copy in copies.items():
            is_last = worker == next(reversed(copies))
            sent_signals[worker] = send_to_worker(reader, worker, copy, now, restart=restart and is_last)
    return sent_signals


def _lifts_hold(signal: Signal, hold: Hold) -> bool:
    if signal.name in {"held_work": ("accept", "reject", "revise"), "no_reward": ("accept",)}.get(hold.cause or "", ()):
        return True
    return signal.name == "resume" or (hold.cause == "no_reward" and signal.lifts_no_reward_pause)


def send_to_worker(reader: RepoReader, name: str, signal: Signal, now: float, *, restart: bool = True) -> SentSignal:
    """Store the signal for one worker, refuse it or apply its immediate effects, and wake or start a supervisor.

    The `reason` of the result also says whether a supervisor was restarted.
    """
    record = reader.record
    with record.transaction():
        worker = reader.read_named_worker(name)
        lane = reader.read_named_worker(worker.spec.lane) if worker.spec.is_item else worker  # it starts the items
        activity = WorkerActivity.EXTERNAL if worker.external_runner(now) else WorkerActivity.UNSUPERVISED
        if worker.history.supervisor is None:
            acknowledge_signals(record, name, activity)
        signal = _with_worker_state(reader, worker, signal)
        stored = record.add(name, signal)
        options, follow_up = None, None
        if refusal := why_refused(reader, worker, signal, now):
            record.add(name, Receipt(stored.id, "refused", refusal))
        else:
            _lift_block_if_answered(reader, worker, signal)
            if _declines_next_run(worker, signal):
                record.add(name, EnginePaused("stop_on", "you declined the next step; on a resume it asks again"))
                worker = reader.read_named_worker(name)
                lane = lane if worker.spec.is_item else worker
            stop_file_note = write_stop_file(reader, worker, now) if signal.declared.writes_stop_file else None
            _apply_immediate_effects(reader, worker, signal)
            if worker.history.supervisor is None:
                acknowledge_signals(record, name, activity)
            answered = record.history(name).find_signal(stored.id)
            if restart and not lane.is_working and answered and answered.state != "refused":
                options, follow_up = _restart_options(lane, worker, answered, now)
            follow_up = follow_up or stop_file_note
        sent = record.history(name).find_signal(stored.id)
        if sent and follow_up:
            record.add(name, Receipt(stored.id, sent.state, sent.reason, follow_up))
            sent = record.history(name).find_signal(stored.id)
        assert sent
    for each in (name, lane.name, *lane.supervised_items):
        wake(reader.repo, each)
    if options:
        _start_supervisor(reader, lane, options)
    return sent


def go_on_after_conversation(reader: RepoReader, name: str, receipt: Receipt, now: float) -> Receipt:
    """Record the last receipt of an `attach`, start its lane again if that has stopped, and return the receipt."""
    record = reader.record
    with record.transaction():
        record.add(name, receipt)
        worker, lane = reader.read_named_worker(name), reader.read_named_worker(lane_of(name))
        sent = worker.history.find_signal(receipt.signal)
        assert sent
        options, follow_up = (None, None) if lane.is_working else _restart_options(lane, worker, sent, now)
        if follow_up:
            record.add(name, receipt := structs.replace(receipt, sequel=follow_up))
    if options and options.runs != 0:
        _start_supervisor(reader, lane, options)
    return receipt


def _with_worker_state(reader: RepoReader, worker: Worker, signal: Signal) -> Signal:
    """Return the signal with what it refers to now: the open question, the candidate, the holds and the budget."""
    history = worker.history
    if signal.name == "answer" and worker.block and signal.question in ("", worker.block.path):
        signal = structs.replace(signal, question=first_line(worker.block.question))
    is_for_items = runs_items(worker) or needs_first_plan(worker)
    if signal.name in ("answer", "steer") and is_for_items and not (history.asked_permission and worker.block):
        signal = structs.replace(signal, for_all_items=True)
    if goes_to_planner(worker, signal):  # it has one proposal at a time, so a later request changes that
        waiting = planners_proposal(worker)
        signal = structs.replace(signal, for_planner=True, proposal=signal.proposal or (waiting.id if waiting else ""))
    if signal.name in ("accept", "revise") and not signal.run and history.candidates:
        # Decide only on what is waiting now, not what the run in flight may add.
        signal = structs.replace(signal, run=list(history.candidates)[-1])
    if signal.name == "resume" and reader.settings().remote:
        known = (*history.hold_ids, *(sent.id for sent in history.pending_signals(*HOLD_SIGNALS)))
        signal = structs.replace(signal, lifts=known)
    if signal.refund:
        budget = budget_in_force(worker.lane_history, worker.settings.budget)
        funded = tuple(each for each in signal.refund if budget and each in budget.limits)
        signal = structs.replace(signal, funded=funded)
    elif signal.strategy:
        signal = structs.replace(signal, needs_no_refund=budget_to_refund(worker) is None)
    return signal


def _accepts_done_claim(worker: Worker, signal: Signal) -> bool:
    candidate = worker.history.candidates.get(signal.run) if signal.name == "accept" else None
    return bool(candidate and candidate.checked and candidate.checked.claim)


def _declines_next_run(worker: Worker, signal: Signal) -> bool:
    """Return whether the signal answers "no" to our request for permission to run."""
    answers_request = signal.name == "answer" and worker.block_is_ours and worker.history.asked_permission
    return answers_request and _NEGATIVE_ANSWER.match(signal.text) is not None


def _apply_immediate_effects(reader: RepoReader, worker: Worker, signal: Signal) -> None:
    """Do the part of a signal's work that needs no supervisor."""
    match signal.name:
        case "resume":
            remove_stop_file(reader, worker)
        case "accept" | "reject" if signal.values:
            minutes = float(signal.values[REVIEW_MINUTES])
            reader.record.add(worker.name, CostCharged({REVIEW_MINUTES: minutes}, signal.run))
        case "drop_plan" if not signal.proposal:
            for sent in planner_requests(worker):
                reader.record.add(worker.name, Receipt(sent.id, "refused", "you stopped the planner"))
        case "change_resource_envelope":
            configured = worker.settings.budget
            budget = apply_budget_values(budget_in_force(worker.lane_history, configured), signal.values)
            reader.record.add(worker.name, BudgetChanged(budget, configured))


def cleanup_options(history: WorkerHistory, *, no_sandbox: bool = False) -> StartOptions:
    """Return the options for a supervisor that makes no runs.

    It keeps the last start's variables, which may define the checks, and its choice to do without the sandbox.
    """
    no_sandbox |= bool(history.local_options and history.local_options.no_sandbox)
    return StartOptions(runs=0, variables=history.options.variables if history.options else {}, no_sandbox=no_sandbox)


def _start_supervisor(reader: RepoReader, worker: Worker, options: StartOptions) -> None:
    if not worker.is_supervised:
        DetachedSupervisor(reader.repo, {worker.name: options}).wait_for_ids()
    elif options.runs != 0:  # it takes over when the cleanup supervisor has finished
        DetachedSupervisor(reader.repo, {worker.name: options}).stop_waiting()


def _lift_block_if_answered(reader: RepoReader, worker: Worker, signal: Signal) -> None:
    if worker.block and (
        signal.name in ("answer", "retry_item") or (signal.name == "resume" and resume_lifts_block(worker))
    ):
        extend_spent_run_budget(reader.record, worker)
        lift_block(reader.record, worker)


def _ends_wait_for_approval(lane: Worker, signal: Signal) -> bool:
    """Return whether the signal decides on a proposal for which a started lane has stopped, and leaves it work."""
    proposal = find_proposal(lane, signal.proposal)
    if proposal is None or not lane.lane_history.planning.lane_waits_for(proposal):
        return False
    return signal.name == "approve_plan" or (signal.name == "drop_plan" and proposal.fact.origin != "first_plan")


def _restart_options(
    worker: Worker, recipient: Worker, sent: SentSignal, now: float
) -> tuple[StartOptions | None, str | None]:
    """Return the options for restarting a stopped lane (None for no restart), and any note for the operator.

    `worker` is the lane's own, and `recipient` the one that got the signal. A decision may yet be refused, so a
    supervisor that it starts makes runs only once it has taken effect.
    """
    signal = sent.signal
    declared, stop = signal.declared, worker.history.last_stop
    is_decision = declared.kind is SignalKind.DECISION or (
        signal.name == "skip_item" and recipient.history.has_unlanded_work
    )
    may_add_items = signal.name == "edit_task" and worker.spec.shares_checklist and stop and stop.idle
    is_after_conversation = signal.name == "attach" and not sent.is_pending
    restarts = declared.restarts or may_add_items or is_after_conversation or _ends_wait_for_approval(worker, signal)
    cleanup = cleanup_options(worker.history, no_sandbox=signal.no_sandbox)
    if signal.for_planner:
        is_cancelled = worker.history.hold and worker.history.hold.state == "cancelled"
        return (None, "the lane is cancelled, so it plans once it is resumed") if is_cancelled else (cleanup, None)
    if (is_decision and not restarts) or (signal.name == "cancel" and (worker.has_crashed or recipient.has_crashed)):
        return cleanup, None
    if not (restarts or signal.lifts_no_reward_pause):
        note = "the lane had crashed, so this is left for the next start or cancel" if worker.has_crashed else None
        return None, note
    last_options, hold = worker.history.options, worker.history.hold
    concerned = worker.worker_histories if signal.name == "resume" and recipient is worker else [recipient.history]
    is_for_revision = signal.name == "revise" or any(each.is_owed_a_run for each in concerned)
    if hold and not _lifts_hold(signal, hold):
        why_not = f"it is {hold.state}"
    elif worker.external_runner(now):
        why_not = "another runner has it"
    elif last_options is None:
        why_not = "loop-tui has never started it; start it when you are ready"
    elif worker.history.options_host:
        why_not = f"it was last started on {worker.history.options_host}"
    elif last_options.once and not is_for_revision:
        why_not = "it was last started with --once; start it again for more runs"
    elif last_options.is_past_until(now) and not is_for_revision:
        why_not = "its end time has passed; start it again for more runs"
    elif any(each.scope == "cap" and each.exhausted_dimension() for each in worker.balances):
        why_not = "its cap is spent; start it again to spend more"
    elif signal.no_sandbox and is_wanted(worker.settings, last_options):
        why_not = "it was last started with the sandbox"
    else:
        for_signal = sent.id if declared.kind is SignalKind.DECISION else ""
        is_over = last_options.once or last_options.is_past_until(now) or bool(last_options.runs and is_for_revision)
        options = structs.replace(last_options, followed=False, for_signal=for_signal, revisions_only=is_over)
        if is_for_revision and (spent := exhausted_balance(worker)):
            return options, f"the lane waits, as {spent_text(spent, now)}"
        if _accepts_done_claim(recipient, signal):
            return options, None  # its supervisor only lands the claim, and stops
        return options, "the lane starts again"
    needs_cleanup = worker.has_crashed or is_decision
    return cleanup if needs_cleanup else None, f"the lane does not start by itself, as {why_not}"
