"""Carries out the operator's decisions, delivers the work that waits, and checks work again after a clash."""

from collections.abc import Callable
from contextlib import suppress

from msgspec import structs

from lanes.model.review import Review
from lanes.record.database import RecordDamaged
from lanes.record.facts import CheckedCommit, ClaimVerified, Receipt
from lanes.record.histories.worker import DECISION_SIGNALS, SentSignal, WorkerHistory
from lanes.record.signals.types import SignalName
from lanes.repo.trailers import recent_commits
from lanes.state.status import done_text
from lanes.state.worker import claim_digest
from lanes.util.text import format_names
from runners.admission.attach import must_stop_for_conversation
from runners.admission.check_retry import is_retry_due
from runners.context.cancellable_git import fetch_upstream
from runners.context.services import WorkerServices
from runners.decisions.approve_plan import approve_plan
from runners.decisions.attach import hold_conversation
from runners.decisions.delivery import Delivery
from runners.decisions.discard import discard_skipped_work, discard_work
from runners.decisions.pull_requests.delivery import PullRequestDelivery
from runners.decisions.pull_requests.polling import ForgeConnection
from runners.decisions.revise import request_revision
from runners.decisions.split import split_lane
from runners.decisions.task_edits import apply_task_edit
from runners.decisions.undo import undo_run
from runners.execution.review import ReviewResult
from runners.git.base_branch import LandingBlocked
from runners.landing.revert import RevertError
from runners.landing.rewards.evidence import RunEffects
from runners.landing.rewards.tool_changes import ToolChangeRefused, approve_tool_changes
from runners.landing.unfinished_work import find_unfinished_on_base
from runners.landing.verification import CLAIM_WITHOUT_CHANGE, FalseClaim, Verifier
from runners.settlement.base import Settlement
from runners.settlement.bookkeeping import land_bookkeeping
from runners.settlement.factory import settlement_of
from runners.signals.review_drafts import add_to_draft
from runners.signals.validate import why_not_decide, why_not_reopen
from runners.workspace.base import Workspace
from runners.workspace.done_claims import reopen_lane

_REOPENED_MESSAGE = "The task was claimed done, and the operator reopened it."


class _BaseDiverged(Exception):
    """The base and its upstream each have commits that the other lacks."""


def delivery_of(services: WorkerServices) -> Delivery:
    """Return the way in which the worker's checked work reaches the base, as its `land` setting says."""
    kind = PullRequestDelivery if services.context.worker.settings.opens_pull_requests else Delivery
    return kind(services)


def carry_out_decisions(services: WorkerServices) -> None:
    """Carry out each pending decision with its receipt, discard skipped work, then deliver the work that waits."""
    context = services.context
    for sent in context.history().pending_signals(*DECISION_SIGNALS):
        if must_stop_for_conversation(context.reload().history, context.options, is_item=context.spec.is_item):
            return
        services.recorder.add(Receipt(sent.id, "acknowledged", "being carried out"))
        try:
            context.require_settings()
            settlement = settlement_of(services)
            settlement.sync()
            receipt = HANDLERS[sent.signal.name](settlement, sent, context.history())
            settlement.sync()
            if sent.signal.name in ("accept", "reject"):
                land_bookkeeping(settlement)
            services.coordinator.publish_base(settlement.base)
        except RecordDamaged:
            raise  # the decision may be half done, so leave it pending for the start that rebuilds the record
        except Exception as error:
            _record_receipt(services, sent, Receipt(sent.id, "refused", str(error)))
            raise
        _record_receipt(services, sent, receipt)
    discard_skipped_work(services)
    delivery_of(services).catch_up()
    _retry_checks(services)


def _record_receipt(services: WorkerServices, sent: SentSignal, receipt: Receipt) -> None:
    """Record a decision's result. The comments of a `revise` that is refused become a draft again."""
    signal = sent.signal
    with services.context.record.transaction():
        if signal.name == "revise" and receipt.state == "refused":
            with suppress(OSError):  # the receipt matters more
                add_to_draft(services.context.repo, signal.run, Review(signal.text, signal.comments))
        services.recorder.add(receipt)


def _accept(settlement: Settlement, sent: SentSignal, history: WorkerHistory) -> Receipt:
    """Submit the unlanded work with the review and the gates waived. The checks must still pass."""
    if (named_run := settlement.context.record.run(sent.signal.run)) and named_run.verdict == "accepted":
        return Receipt(sent.id, "in_effect", named_run.reason)  # it landed with later work, or just before a crash
    if reason := why_not_decide(history, sent.signal.run):
        return Receipt(sent.id, "refused", reason)
    run = sent.signal.run or next(reversed(history.candidates), "")
    if result := delivery_of(settlement.services).accept(run, only_if_ready=sent.signal.only_if_ready):
        return Receipt(sent.id, "in_effect" if result.succeeded else "refused", result.reason)
    foundation = settlement.queue.foundation()
    if not (foundation.is_base or foundation.branch):
        built_on = f"is built on {format_names(foundation.built_on)}, which must land first"
        return Receipt(sent.id, "refused", f"it {foundation.problem or built_on}")
    settlement.disown_uncommitted()
    if history.candidates:
        failed, source, checked = None, history.candidates[run].commit, history.candidates[run].checked
    else:
        run = history.last_run.id if history.last_run else ""
        failed = settlement.handle_uncommitted(run)
        source, checked = settlement.workspace.head(), None
    try:
        tool_remark = None if failed else approve_tool_changes(settlement.queue, run, source)
    except ToolChangeRefused as error:
        return Receipt(sent.id, "refused", str(error))
    settled = failed or settlement.submit(run, source, waived=True, checked=checked)
    settlement.record_verdict(settled)
    if settled.verdict in ("failed_checks", "conflict"):
        return Receipt(sent.id, "refused", settled.reason)
    return Receipt(sent.id, "in_effect", "; ".join(filter(None, (settled.reason, tool_remark))))


def _reject(settlement: Settlement, sent: SentSignal, history: WorkerHistory) -> Receipt:
    """Discard the work of the named run and of later ones, or all unlanded work if no run is named."""
    if reason := why_not_decide(history, sent.signal.run):
        return Receipt(sent.id, "refused", reason)
    built_on_it = (
        history.last_run is not None and history.last_run.ended is not None and history.last_run.ended > sent.sent_at
    )
    why = sent.signal.text or "no reason was given"
    failure = f"The operator rejected your work before it landed, and it was undone. Their reason: {why}"
    try:
        reason = discard_work(settlement, sent.signal.run, why, failure)
    except RevertError as error:
        return Receipt(sent.id, "refused", str(error))
    if built_on_it:
        reason += ", with what the run then in flight built on it"
    return Receipt(sent.id, "in_effect", reason)


def _verify(settlement: Settlement, sent: SentSignal, history: WorkerHistory) -> Receipt:
    """Check the done claim or the unlanded work and record the evidence, without landing anything."""
    worker, queue, workspace = settlement.context.worker, settlement.queue, settlement.workspace
    contract = worker.settings.done_when or (worker.files.task and worker.files.task.commands)
    if not (worker.checks or (worker.files.claim and contract)):
        return Receipt(sent.id, "refused", "there are no checks to run")
    verifier = Verifier(queue, "")
    with queue.locked():
        base = queue.base.tip()
        if worker.files.claim and not settlement.has_undecided_work(history):
            passed, reason = _check_claim(verifier, workspace, base, claim_digest(worker.files.claim))
        else:
            passed, reason = _check_work(verifier, workspace, queue.starting_commit(), workspace.landable_commit())
    settlement.recorder.add(structs.replace(verifier.evidence(), signal=sent.id))
    return Receipt(sent.id, "in_effect" if passed else "refused", reason)


def _check_claim(verifier: Verifier, workspace: Workspace, base: str, claim: str) -> tuple[bool, str]:
    """Check a done claim that is on the base and record the result. Return whether it holds, and a message."""
    context, history = verifier.context, verifier.context.worker.history
    if not (failed := verifier.recheck_base(base)):
        verifier.queue.add_loop_files_to_clone()
        failed = verifier.check_contract(base, base)
    # An external runner's work shows up as counted runs that we did not make, or as commits of this lane.
    task, count = context.worker.files.task, context.worker.run_count
    by_others = not history.runs if task and not task.count else count is not None and count.used > history.runs
    changed = any(each.has_progress for each in context.worker.worker_histories) or context.worker.is_done or by_others
    changed = changed or (not history.last_landing and context.name in recent_commits(context.repo.git, verifier.base))
    false_claim = None if changed else CLAIM_WITHOUT_CHANGE
    if failed:
        false_claim = FalseClaim.from_failure(failed)
    elif unfinished := find_unfinished_on_base(verifier.queue, workspace, base):
        false_claim = FalseClaim.from_unfinished(unfinished)
    if false_claim:
        verifier.queue.recorder.add(
            ClaimVerified(claim, false_claim.summary, f"{_REOPENED_MESSAGE} {false_claim.report}")
        )
        return False, false_claim.summary
    verifier.queue.recorder.add(ClaimVerified(claim))
    context.reload()
    return True, done_text(context.worker)


def _check_work(verifier: Verifier, workspace: Workspace, base: str, source: str) -> tuple[bool, str]:
    """Check the unlanded work, or the base if there is none. Return whether it passes, and a message."""
    verified = verifier.verify(workspace, base, source)
    if isinstance(verified, CheckedCommit):
        held = verifier.run_gates(verified, source, waived=False)
        return True, "the checks pass on its pending work" + (f"; a gate holds it: {held[0].reason}" if held else "")
    if isinstance(verified, FalseClaim):
        return False, verified.summary
    if verified.verdict != "unchanged":
        return False, verified.reason
    failed = verifier.recheck_base(verifier.queue.base.tip())
    return failed is None, f"check fails: {failed.summary}" if failed else f"the checks pass on {verifier.base}"


def _reopen(settlement: Settlement, sent: SentSignal, history: WorkerHistory) -> Receipt:
    """Set the done claim aside, so that the lane runs again."""
    context = settlement.context
    if reason := why_not_reopen(context.worker):
        return Receipt(sent.id, "refused", reason)
    assert context.worker.files.claim
    claim = claim_digest(context.worker.files.claim)
    with settlement.queue.locked():
        saved_as = reopen_lane(context.repo, context.worker, context.clock.now())
    if not (history.disproved_claim and history.disproved_claim.claim == claim):
        # Without this message, the next run would see a finished plan and claim to be done again.
        settlement.recorder.add(
            ClaimVerified(claim, "reopened by the operator", f"{_REOPENED_MESSAGE} Find what the contract still lacks.")
        )
    return Receipt(sent.id, "in_effect", f"the claim is set aside as {saved_as}")


def _force_sync(settlement: Settlement, sent: SentSignal, history: WorkerHistory) -> Receipt:
    """Fast-forward the base to its upstream, and bring the workspace up to date with it."""
    base = settlement.base
    upstream: str | None
    if settlement.context.worker.settings.opens_pull_requests:
        upstream, error = ForgeConnection(settlement.context).fetch_base(), None
    else:
        upstream, error = fetch_upstream(settlement.services.processes, base.name)
    if upstream:
        try:
            _fast_forward_base(settlement, upstream)
        except _BaseDiverged:
            error = f"{base.name} and its upstream have diverged"
        except LandingBlocked as blocked:
            error = f"{base.name} is behind its upstream, and moving it waits for {blocked}"
    if conflicts := settlement.sync():
        return Receipt(
            sent.id,
            "refused",
            f"it conflicts with {base.name} in {format_names(conflicts)}; its next run resolves that",
        )
    on_base = f"the lane is up to date with {base.name} at {base.tip()[:7]}"
    return Receipt(sent.id, "refused", f"{error}; {on_base}") if error else Receipt(sent.id, "in_effect", on_base)


def _fast_forward_base(settlement: Settlement, upstream: str) -> None:
    """Move the base to `upstream` if it is behind. Raise _BaseDiverged or LandingBlocked if it cannot move."""
    with settlement.queue.locked():
        tip = settlement.base.tip()
        if settlement.git.contains(tip, upstream):
            return
        if not settlement.git.contains(upstream, tip):
            raise _BaseDiverged
        settlement.queue.require_clear(tip, upstream)
        settlement.base.advance(tip, upstream)


# One for each signal that is declared as a decision.
HANDLERS: dict[SignalName, Callable[[Settlement, SentSignal, WorkerHistory], Receipt]] = {
    "accept": _accept,
    "reject": _reject,
    "revise": request_revision,
    "attach": hold_conversation,
    "undo": undo_run,
    "verify": _verify,
    "reopen": _reopen,
    "force_sync": _force_sync,
    "split_loop": split_lane,
    "edit_task": apply_task_edit,
    "approve_plan": approve_plan,
}


def _retry_checks(services: WorkerServices) -> None:
    """Submit the work again, without a run, if its verdict was put off and the wait is over."""
    context, history = services.context, services.context.history()
    retry = history.check_retry
    if retry is None or history.hold:
        return
    context.reload()
    settlement = settlement_of(services)
    if not is_retry_due(history, context.clock.now(), settlement.queue.starting_commit()):
        return
    settlement.sync()
    if (approved := context.history().candidates.get(retry.run)) and approved.cleared:
        settlement.record_verdict(settlement.submit(retry.run, approved.commit, waived=True))
    else:
        _resubmit(settlement, retry.run)
    settlement.sync()
    land_bookkeeping(settlement)


def _resubmit(settlement: Settlement, run_id: str) -> None:
    """Give the run's work the verdict that a clash put off. A review that it has had still counts."""
    run, queue, head = settlement.context.record.run(run_id), settlement.queue, settlement.workspace.head()
    review = ReviewResult.from_findings(run.evidence.review) if run and run.evidence and run.evidence.review else None
    did_work = queue.is_progress(queue.starting_commit(), head)
    settled = settlement.submit(run_id, head, review=review)
    progress = did_work and settled.verdict in ("accepted", "candidate")
    files = run.rewarded.evidence.files if run and run.rewarded else ()
    settlement.record_verdict(structs.replace(settled, progress=progress), RunEffects(files, did_work))
