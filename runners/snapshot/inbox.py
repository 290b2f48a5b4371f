"""Finds everything that a worker needs from the operator. The worker's state shows only the most urgent."""

from collections.abc import Iterator

from msgspec import structs

from lanes.model.types import FATAL_OUTCOMES
from lanes.record import release_0_1
from lanes.record.histories.worker import SentSignal, WorkerHistory
from lanes.record.store import Record
from lanes.state.planning import awaiting_text, waiting_proposals
from lanes.state.status import (
    WorkerStatus,
    ci_trouble_text,
    exhausted_balance,
    is_waiting_for_other_items,
    runs_to_decide,
    spent_text,
)
from lanes.state.worker import Worker
from lanes.util.text import first_line
from lanes.views.inbox_item import InboxItem, InboxKind
from lanes.views.snapshot import ResumeRequirement
from lanes.views.work.pull_request_reading import pull_request_of
from runners.signals.review_drafts import runs_with_drafts

# If no supervisor takes a signal about a crash within this many seconds, the operator can send another.
CRASH_SIGNAL_TIMEOUT = 30
MAX_TITLES = 30  # of a proposal's items; its dialog has them all

_RESOLVING_SIGNALS: dict[InboxKind, tuple[str, ...]] = {
    "question": (),  # an answer removes the item at once
    "candidate": ("accept", "reject", "revise"),
    "plan": ("approve_plan", "replan"),
    "red": ("accept", "reject"),
    "claim": ("verify", "reopen"),
    "crash": ("resume", "cancel"),
    "halt": ("resume", "cancel", "retry_item", "skip_item"),
    "checkpoint": ("resume",),
    "no_reward": ("resume",),
    "budget": ("resume",),
}


def find_inbox_items(
    record: Record, worker: Worker, status: WorkerStatus, requirement: ResumeRequirement | None, now: float
) -> tuple[InboxItem, ...]:
    """Return the worker's inbox items, each with any pending or refused signal about it."""
    if worker.spec.is_item:
        only = _only_item(record, worker, status)
        return (_with_signal_state(only, worker.history, now),) if only else ()
    found = list(_candidate_items(record, worker))
    if red := worker.history.red_on_base:
        since = worker.history.last_run.ended if worker.history.last_run else None
        found.append(InboxItem("red", red, since, evidence=worker.history.evidence))
    if status.state == "crashed":
        found.append(InboxItem("crash", status.reason, status.since))
    if not worker.history.is_retired:
        found += _stop_items(worker, status, requirement, now)
    is_explained = (status.own_reason or status.reason) == red or any(
        item.kind != "red" and item.needs_you for item in found
    )
    is_explained |= status.state == "review"
    if status.state in ("stalled", "unreadable") or (status.needs_you and not is_explained):
        found.append(InboxItem("halt", status.reason, status.since))
    found += _proposal_items(worker)
    return tuple(_with_signal_state(item, worker.history, now) for item in found)


def asks_question(worker: Worker) -> bool:
    """Return whether the worker has a block that an answer can lift.

    One for an error such as a missing program or a refused login needs a repair, and then a resume.
    """
    if (block := worker.block) is None:
        return False
    for history in worker.worker_histories:
        written, run = history.written_block, history.last_run
        if written and written.text == block.text and not (written.for_budget or written.asks_leave):
            return not (run and run.outcome in FATAL_OUTCOMES)
    return True


def _only_item(record: Record, worker: Worker, status: WorkerStatus) -> InboxItem | None:
    """Return the one thing that an item of a plan needs, if any. Budgets and pauses are its lane's.

    Its held runs are decided together, so the last stands for them all.
    """
    history = worker.history
    if status.needs_you and status.state == "crashed":
        return InboxItem("crash", status.reason, status.since)
    if status.state == "blocked" and (block := worker.block) and asks_question(worker):
        return InboxItem("question", status.reason, block.since, block.text)
    if status.needs_you and (status.state in ("blocked", "stalled") or not history.candidates):
        return InboxItem("halt", status.reason, status.since)
    if history.candidates and not is_waiting_for_other_items(history):
        items = _candidate_items(record, worker)
        return next((each for each in items if each.run == next(reversed(history.candidates))), None)
    return None


def _candidate_items(record: Record, worker: Worker) -> Iterator[InboxItem]:
    """Yield each run that awaits a decision, and one item for all the work in an open pull request."""
    history, to_decide = worker.history, runs_to_decide(worker)
    revision, drafts = history.review.revision, runs_with_drafts(record.repo) if history.candidates else ()
    delivered = [name for name, each in history.candidates.items() if each.is_delivered]
    for name, candidate in history.candidates.items():
        item = InboxItem("candidate", candidate.reason, history.since, run=name, commit=candidate.commit)
        if name not in to_decide:
            if [name] != delivered[-1:] or history.review.is_revising or not (pull := pull_request_of(history)):
                continue
            item = structs.replace(item, summary=ci_trouble_text(worker) or item.summary, pull_request=pull)
        if run := record.run(name):
            item = structs.replace(item, since=run.ended, number=run.number, evidence=run.evidence, change=run.change)
        is_revised = bool(revision and revision.signal and name not in revision.still_held)
        yield structs.replace(item, is_revised=is_revised, has_draft=name in drafts)


def _proposal_items(worker: Worker) -> Iterator[InboxItem]:
    for proposal in waiting_proposals(worker):
        fact, changes = proposal.fact, proposal.fact.changes
        titles = [*(f"{each}: is removed" for each in changes.removed), *(f"{x.id}: {x.title}" for x in changes.items)]
        more = [f"and {len(titles) - MAX_TITLES} more"] if len(titles) > MAX_TITLES else []
        yield InboxItem(
            "plan",
            awaiting_text([proposal]),
            proposal.since,
            "\n".join([*titles[:MAX_TITLES], *more]),
            proposal=proposal.id,
            is_awaited=proposal.is_planners and not fact.is_edited,
        )


def _stop_items(
    worker: Worker, status: WorkerStatus, requirement: ResumeRequirement | None, now: float
) -> Iterator[InboxItem]:
    """Yield the items that stop the worker: a question, a done claim, a pause or a spent budget."""
    history, hold = worker.history, worker.history.hold
    if (block := worker.block) and asks_question(worker):
        yield InboxItem("question", first_line(block.question) or f"{block.path} is empty", block.since, block.text)
    elif block:
        yield InboxItem("halt", first_line(block.question), block.since, block.guess)
    if status.state == "claimed":
        report = history.disproved_claim.failure if history.disproved_claim and status.needs_you else ""
        yield InboxItem("claim", status.reason, status.since, report, evidence=history.evidence if report else None)
    if worker.is_done:
        return
    if hold and requirement and requirement.cause == "no_reward":
        summary = hold.reason or first_line(requirement.report)
        yield InboxItem("no_reward", summary, hold.since, requirement.report, report_lines=requirement.report_lines)
    elif hold and hold.engine_pause and hold.cause in ("checkpoint", "last_commit"):
        yield InboxItem("checkpoint", release_0_1.checkpoint_summary(hold.engine_pause), hold.since)
    elif hold or history.open_runs or worker.files.claim or block:
        return
    elif (used_up := exhausted_balance(worker)) and (
        status.needs_you or history.supervisor or _has_work(worker, status)
    ):
        since = history.since or (history.last_run.ended if history.last_run else None)
        yield InboxItem("budget", spent_text(used_up, now), since, scope=used_up.scope)


def _has_work(worker: Worker, status: WorkerStatus) -> bool:
    """Return whether the worker is idle although its task is unfinished, as it is once its cap is spent."""
    task = worker.files.task
    return status.state == "idle" and task is not None and not (task.exhausted or task.unfilled)


def _with_signal_state(item: InboxItem, history: WorkerHistory, now: float) -> InboxItem:
    if history.live_attach and item.kind != "crash":
        return structs.replace(item, pending_signal="attach")
    sent_signals = [each for each in history.sent_signals if _resolves(each, item, history)]
    if pending := [
        each
        for each in sent_signals
        if each.is_pending and (item.kind != "crash" or now - each.sent_at < CRASH_SIGNAL_TIMEOUT)
    ]:
        return structs.replace(item, pending_signal=pending[-1].signal.name)
    if sent_signals and sent_signals[-1].state == "refused" and sent_signals[-1].sent_at >= (item.since or 0):
        return structs.replace(item, refusal=f"{sent_signals[-1].signal.name}: {sent_signals[-1].reason}")
    return item


def _resolves(sent: SentSignal, item: InboxItem, history: WorkerHistory) -> bool:
    """Return whether the signal would resolve the item.

    Candidates are stacked: an accept also covers the earlier ones, and a reject the later ones.
    """
    signal, runs = sent.signal, list(history.candidates)
    if signal.name not in _RESOLVING_SIGNALS[item.kind]:
        return False
    if item.kind == "plan":
        return signal.proposal == item.proposal
    if item.kind != "candidate" or not signal.run:
        return True
    if signal.run not in runs:
        return False
    named_index, own_index = runs.index(signal.run), runs.index(item.run)
    return own_index <= named_index if signal.name == "accept" else own_index >= named_index
