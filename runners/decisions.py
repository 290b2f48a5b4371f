"""Carries out the operator's decisions, and retries landings that were only waiting for the checkout."""

from msgspec import structs

from lanes.commits import recent_commits
from lanes.facts import Checked, Receipt, Settled, Verified
from lanes.history import DECISIONS, History, Ticket
from lanes.lane import claim_digest
from lanes.record_file import Damaged
from lanes.text import listed
from runners.base_branch import Obstructed
from runners.claims import reopen
from runners.duty import Duty
from runners.examination import NO_CHANGE, Examination, FalseClaim
from runners.instruments import Unproven, clear_instruments
from runners.refusals import nothing_to_decide, why_not_reopen
from runners.revert import NotReverted
from runners.settlement import Settlement
from runners.settlements import settlement_of
from runners.slow_git import fetch
from runners.split import split
from runners.task_edits import apply_edit
from runners.undo import undo

_REOPENED = "The task was claimed done, and the operator reopened it."


def carry_out_decisions(duty: Duty) -> None:
    """Carry out each pending decision and record its receipt, then retry any landing that was blocked."""
    for ticket in duty.history().pending(*DECISIONS):
        duty.look()
        duty.add(Receipt(ticket.id, "acknowledged", "being carried out"))
        try:
            duty.require_settings()
            settlement = settlement_of(duty)
            settlement.sync()
            receipt = _DECIDERS[ticket.signal.name](settlement, ticket, duty.history())
            settlement.sync()
            duty.tenure.share_base(settlement.base)
        except Damaged:
            raise  # the decision may be half done, so leave it pending for the start that rebuilds the record
        except Exception as error:
            duty.add(Receipt(ticket.id, "refused", str(error)))
            raise
        duty.add(receipt)
    _retry_cleared(duty)


def _accept(settlement: Settlement, ticket: Ticket, history: History) -> Receipt:
    """Submit the unlanded work with the review and the gates waived. The checks must still pass."""
    if (named := settlement.duty.record.run(ticket.signal.run)) and named.verdict == "accepted":
        return Receipt(ticket.id, "in_effect", named.reason)  # it landed with later work, or just before a crash
    if reason := nothing_to_decide(history, ticket.signal.run):
        return Receipt(ticket.id, "refused", reason)
    settlement.disown_leftovers()
    if history.candidates:
        run = ticket.signal.run or list(history.candidates)[-1]
        red, source, checked = None, history.candidates[run].commit, history.candidates[run].checked
    else:
        run = history.last_run.id if history.last_run else ""
        red = settlement.commit_leftovers(run)
        source, checked = settlement.workspace.head(), None
    try:
        retooling = "" if red else clear_instruments(settlement.queue, run, source)
    except Unproven as lack:
        return Receipt(ticket.id, "refused", str(lack))
    settled = red or settlement.submit(run, source, waived=True, checked=checked)
    settlement.book(settled)
    if settled.verdict in ("failed_checks", "conflict"):
        return Receipt(ticket.id, "refused", settled.reason)
    return Receipt(ticket.id, "in_effect", "; ".join(filter(None, (settled.reason, retooling))))


def _reject(settlement: Settlement, ticket: Ticket, history: History) -> Receipt:
    """Discard the work of the named run and of later ones, or all unlanded work if no run is named."""
    if reason := nothing_to_decide(history, ticket.signal.run):
        return Receipt(ticket.id, "refused", reason)
    runs = list(history.candidates)
    first = runs.index(ticket.signal.run) if ticket.signal.run else 0
    why = ticket.signal.text or "no reason was given"
    try:
        fate = settlement.discard(history.candidates[runs[first - 1]].commit if first else None, why)
    except NotReverted as refusal:
        return Receipt(ticket.id, "refused", str(refusal))
    reason = f"rejected ({why}); {fate}"
    built_on_it = (
        history.last_run is not None and history.last_run.ended is not None and history.last_run.ended > ticket.sent
    )
    failure = f"The operator rejected your unlanded work, and it was undone. Their reason: {why}"
    for run in runs[first:] or [history.last_run.id if history.last_run else ""]:
        earlier = settlement.duty.record.run(run)
        settlement.book(Settled(run, "rejected", reason, earlier.commits if earlier else (), failure))
    if built_on_it:
        reason += ", with what the run then in flight built on it"
    return Receipt(ticket.id, "in_effect", reason)


def _verify(settlement: Settlement, ticket: Ticket, history: History) -> Receipt:
    """Check the done claim or the unlanded work and record the evidence, without landing anything."""
    duty, lane, queue = settlement.duty, settlement.duty.lane, settlement.queue
    contract = lane.policy.done_when or (lane.files.task and lane.files.task.commands)
    if not (lane.checks or (lane.files.claim and contract)):
        return Receipt(ticket.id, "refused", "there are no checks to run")
    examination = Examination(queue, "")
    with queue.turn():
        base = queue.base.tip()
        is_on_base = not (history.candidates or (lane.policy.in_place and history.has_unlanded_work))
        if lane.files.claim and is_on_base:
            passed, reason = _test_claim(examination, base, claim_digest(lane.files.claim))
        else:
            passed, reason = _test_work(examination, queue.start(), settlement.workspace.offer())
    duty.add(structs.replace(examination.evidence(), signal=ticket.id))
    return Receipt(ticket.id, "in_effect" if passed else "refused", reason)


def _test_claim(examination: Examination, base: str, claim: str) -> tuple[bool, str]:
    """Check a done claim that is on the base and record the result. Return whether it holds, and a message."""
    duty, history = examination.duty, examination.duty.lane.history
    red = examination.recheck_base(base) or examination.check_contract(base)
    # An external runner's work shows up as counted runs that we did not make, or as commits of this lane.
    task, count = duty.lane.files.task, duty.lane.count
    by_others = not history.runs if task and not task.count else count is not None and count.used > history.runs
    changed = history.progressed or duty.lane.done or by_others
    changed = changed or (not history.landings and duty.name in recent_commits(duty.repo.git, examination.base))
    if false_claim := FalseClaim.of(red) if red else None if changed else NO_CHANGE:
        duty.add(Verified(claim, false_claim.summary, f"{_REOPENED} {false_claim.report}"))
        return False, false_claim.summary
    duty.add(Verified(claim))
    return True, "done, and verified"


def _test_work(examination: Examination, base: str, source: str) -> tuple[bool, str]:
    """Check the unlanded work, or the base if there is none. Return whether it passes, and a message."""
    verified = examination.verify(base, source)
    if isinstance(verified, Checked):
        held = examination.held_by_gates(verified, source, waived=False)
        return True, "the checks pass on its unlanded work" + (f"; a gate holds it: {held[0].reason}" if held else "")
    if isinstance(verified, FalseClaim):
        return False, verified.summary
    if verified.verdict != "unchanged":
        return False, verified.reason
    red = examination.recheck_base(examination.queue.base.tip())
    return red is None, f"check fails: {red.summary}" if red else f"the checks pass on {examination.base}"


def _reopen(settlement: Settlement, ticket: Ticket, history: History) -> Receipt:
    """Set the done claim aside, so that the lane runs again."""
    duty = settlement.duty
    if reason := why_not_reopen(duty.lane):
        return Receipt(ticket.id, "refused", reason)
    assert duty.lane.files.claim
    claim = claim_digest(duty.lane.files.claim)
    with settlement.queue.turn():
        kept = reopen(duty.repo, duty.lane, duty.clock.now())
    if not (history.disproved and history.disproved.claim == claim):
        # Without this message, the next run would see a finished plan and claim to be done again.
        duty.add(Verified(claim, "reopened by the operator", f"{_REOPENED} Find what the contract still lacks."))
    return Receipt(ticket.id, "in_effect", f"the claim is set aside as {kept}")


def _force_sync(settlement: Settlement, ticket: Ticket, history: History) -> Receipt:
    """Fast-forward the base to its upstream, and bring the workspace up to date with it."""
    duty, base = settlement.duty, settlement.base
    upstream, trouble = fetch(duty, base.name)
    if upstream:
        with settlement.queue.turn():
            tip = base.tip()
            try:
                if not settlement.git.contains(upstream, tip):
                    trouble = (
                        "" if settlement.git.contains(tip, upstream) else f"{base.name} and its upstream have diverged"
                    )
                elif upstream != tip:
                    settlement.queue.require_clear(tip, upstream)
                    base.advance(tip, upstream)
            except Obstructed as obstruction:
                trouble = f"{base.name} is behind its upstream, and moving it waits for {obstruction}"
    if conflicts := settlement.sync():
        return Receipt(
            ticket.id, "refused", f"it conflicts with {base.name} in {listed(conflicts)}; that is its next job"
        )
    on_base = f"the lane stands on {base.name} at {base.tip()[:7]}"
    return (
        Receipt(ticket.id, "refused", f"{trouble}; {on_base}") if trouble else Receipt(ticket.id, "in_effect", on_base)
    )


_DECIDERS = {
    "accept": _accept,
    "reject": _reject,
    "undo": undo,
    "verify": _verify,
    "reopen": _reopen,
    "force_sync": _force_sync,
    "split_loop": split,
    "edit_task": apply_edit,
}


def _retry_cleared(duty: Duty) -> None:
    """Try again to land the latest candidate that needs no approval and was only blocked from landing."""
    history = duty.history()
    cleared = [run for run, candidate in history.candidates.items() if candidate.cleared]
    if not cleared or (history.hold and history.hold.state == "cancelled"):
        return
    run, settlement = cleared[-1], settlement_of(duty)
    candidate = history.candidates[run]
    try:
        fork = duty.repo.git("merge-base", settlement.base.tip(), candidate.commit)
        settlement.queue.require_clear(fork, candidate.commit)
    except Obstructed:
        return
    settled = settlement.submit(run, candidate.commit, waived=True, checked=candidate.checked)
    if settled.candidate != candidate:
        settlement.book(settled)
        settlement.sync()
