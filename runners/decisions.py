"""Carries out the operator's `accept` and `reject`, and retries work that only the checkout held up."""

from lanes.facts import Receipt, Settled
from lanes.history import History, Ticket
from runners.base_branch import Obstructed
from runners.duty import Duty
from runners.settlement import Settlement


def carry_out_decisions(duty: Duty) -> None:
    for ticket in duty.history().pending("accept", "reject"):
        duty.look()
        duty.add(Receipt(ticket.id, "acknowledged", "being carried out"))
        settlement = Settlement(duty)
        try:
            settlement.sync()
            decide = _accept if ticket.signal.name == "accept" else _reject
            receipt = decide(settlement, ticket, duty.history())
            settlement.sync()
        except Exception as error:
            duty.add(Receipt(ticket.id, "refused", str(error)))
            raise
        duty.add(receipt)
    _retry_cleared(duty)


def nothing_to_decide(history: History, run: str) -> str:
    if run and run not in history.candidates:
        return f"run {run} left no candidate that still waits"
    return "" if history.candidates or history.has_unlanded_work else "the lane has no unlanded work"


def _accept(settlement: Settlement, ticket: Ticket, history: History) -> Receipt:
    if (named := settlement.duty.record.run(ticket.signal.run)) and named.verdict == "accepted":
        return Receipt(ticket.id, "in_effect", named.reason)  # with later work, or just before a crash
    if reason := nothing_to_decide(history, ticket.signal.run):
        return Receipt(ticket.id, "refused", reason)
    if history.candidates:
        run = ticket.signal.run or list(history.candidates)[-1]
        candidate = history.candidates[run]
        settled = settlement.submit(run, candidate.commit, waived=True, checked=candidate.checked)
    else:
        run = history.last_run.id if history.last_run else ""
        red = settlement.commit_leftovers(run)
        settled = red or settlement.submit(run, settlement.workspace.head(), waived=True)
    settlement.book(settled)
    return Receipt(
        ticket.id, "refused" if settled.verdict in ("failed_checks", "conflict") else "in_effect", settled.reason
    )


def _reject(settlement: Settlement, ticket: Ticket, history: History) -> Receipt:
    if reason := nothing_to_decide(history, ticket.signal.run):
        return Receipt(ticket.id, "refused", reason)
    runs = list(history.candidates)
    first = runs.index(ticket.signal.run) if ticket.signal.run else 0
    saved = settlement.workspace.reset_to(
        history.candidates[runs[first - 1]].commit if first else settlement.base.tip()
    )
    why = ticket.signal.text or "no reason was given"
    reason = f"rejected ({why}); saved as {saved}"
    failure = f"The operator rejected your unlanded work, and your branch was reset. Their reason: {why}"
    for run in runs[first:] or [history.last_run.id if history.last_run else ""]:
        earlier = settlement.duty.record.run(run)
        settlement.book(Settled(run, "rejected", reason, earlier.commits if earlier else (), failure))
    return Receipt(ticket.id, "in_effect", reason)


def _retry_cleared(duty: Duty) -> None:
    history = duty.history()
    cleared = [run for run, candidate in history.candidates.items() if candidate.cleared]
    if not cleared or (history.hold and history.hold.state == "cancelled"):
        return
    run, settlement = cleared[-1], Settlement(duty)
    candidate = history.candidates[run]
    try:
        fork = duty.repo.git("merge-base", settlement.base.tip(), candidate.commit)
        settlement.base.require_clear(fork, candidate.commit)
    except Obstructed:
        return
    settled = settlement.submit(run, candidate.commit, waived=True, checked=candidate.checked)
    if settled.candidate != candidate:
        settlement.book(settled)
        settlement.sync()
