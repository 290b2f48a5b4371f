"""Delivers the operator's messages to a run, in its prompt or through its hooks, and records their receipts."""

from collections.abc import Sequence

from lanes.facts import Receipt
from lanes.history import Ticket
from lanes.text import one_line
from lanes.times import clock_time
from runners.briefing import HOOKS
from runners.duty import Duty
from runners.hooks.brief import Ledger
from runners.hooks.mailbox import LONGEST, Mailbox
from runners.prompt_text import AGAIN, quoted

SOON = 300  # seconds; a run that fails sooner than this may not have acted on its prompt
_LEAD = "The operator has just sent you a message, which outranks the plan. Act on it in this run:"


class Courier:
    """Delivers messages to one run.

    Its state is kept in the run's folder, so a new instance can finish the job after a crash.
    """

    def __init__(self, duty: Duty, run: str, number: int) -> None:
        self.duty, self.run, self.number = duty, run, number
        self.ledger = Ledger(duty.repo.run_dir(run) / HOOKS)
        self.mailbox = Mailbox(self.ledger.folder)
        self._seen = 0  # the record's latest position at the last poll

    def put_in_prompt(self, messages: Sequence[Ticket]) -> None:
        """Acknowledge the `steer` messages that are in the run's prompt."""
        for ticket in messages:
            if ticket.signal.name == "steer" and self._take_on(ticket):
                self.duty.add(Receipt(ticket.id, "acknowledged", f"in the prompt of run {self.number}"))
                self._note(ticket, "in the prompt")

    def book_prompt(self, messages: Sequence[Ticket], at: float, *, cut_short: bool) -> None:
        """Record the prompt's messages as in effect, except `steer` messages if the run was `cut_short`."""
        for ticket in messages:
            if cut_short and ticket.signal.name == "steer":
                continue  # `close` leaves it for the next prompt
            how = f" in its prompt, at {clock_time(at, at)}" if ticket.signal.name == "steer" else ""
            self.duty.add(Receipt(ticket.id, "in_effect", f"given to run {self.number}{how}"))

    def make_round(self) -> None:
        """Post new `steer` messages to the hooks' mailbox, and record those that the hooks have delivered.

        Call it repeatedly while an agent that has our hooks is running.
        """
        if (latest := self.duty.record.latest()) != self._seen:
            self._seen = latest
            for ticket in self.duty.history().pending("steer"):
                if len(ticket.signal.text) <= LONGEST and self._take_on(ticket):
                    self.mailbox.post(ticket.id, f"{_LEAD}\n{quoted(ticket.signal.text)}")
                    self.duty.add(Receipt(ticket.id, "acknowledged", f"for the next tool call of run {self.number}"))
        self._book_deliveries()

    def close(self, *, ended_well: bool) -> None:
        """Requeue for the next prompt each message that the agent, which has ended, may not have read.

        A hook call after a delivery does not prove that it was read: the model may have asked for that tool before the
        message arrived.
        """
        if not self.ledger.happened("mail") or self.ledger.happened("mail-closed"):
            return
        self._book_deliveries()
        unread = {each.signal for each in self.mailbox.deliveries() if not ended_well}
        why = f"{AGAIN}: run {self.number} may not have acted on it"
        with self.duty.record.transaction():
            for ticket in self.duty.history().tickets:
                if ticket.id in unread or (ticket.state == "acknowledged" and self.ledger.happened(ticket.id)):
                    self.duty.add(Receipt(ticket.id, "requested", why))
        self.ledger.first("mail-closed")

    def _take_on(self, ticket: Ticket) -> bool:
        """Claim a message for this run. Return False if it has been claimed already."""
        self.ledger.first("mail")
        return self.ledger.first(ticket.id)

    def _book_deliveries(self) -> None:
        for each in self.mailbox.deliveries():
            if self.ledger.happened(booked := f"booked-{each.signal}"):
                continue
            if ticket := self.duty.history().ticket(each.signal):
                how = "as it was about to stop" if each.at_stop else "at a tool call"
                text = f"delivered to run {self.number} {how}, at {clock_time(each.at, each.at)}"
                self.duty.add(Receipt(ticket.id, "in_effect", text))
                self._note(ticket, how)
            self.ledger.first(booked)

    def _note(self, ticket: Ticket, how: str) -> None:
        self.duty.note(self.run, "note", f"your message was delivered {how}: {one_line(ticket.signal.text, 200)}")
