"""Folds the facts of the operator's conversations with a worker's agent."""

from msgspec import Struct

from lanes.record import facts
from lanes.record.run import IMPLEMENT, Run

KEPT_CONVERSATIONS = 3


class ConversationHistory(Struct, gc=False):
    """Which session `attach` opens, and what the agent has yet to act on from earlier conversations."""

    sessions: dict[str, str] = {}  # the latest, by the agent's adapter
    closed: tuple[facts.ConversationClosed, ...] = ()  # until later work lands or is rejected
    is_handed_back: bool = False  # the agent owes work on it, even if the lane's start is over

    def apply_run_end(self, run: Run) -> None:
        if run.session and run.role == IMPLEMENT:
            self.sessions[run.dialect] = run.session

    def apply_close(self, fact: facts.ConversationClosed) -> None:
        self.is_handed_back |= fact.parting.choice == "hand_back"
        if fact.files or fact.dialogue or fact.parting.note:
            self.closed = (*self.closed, fact)[-KEPT_CONVERSATIONS:]

    def apply_verdict(self, fact: facts.RunSettled, *, is_finished: bool) -> None:
        """Update the history with a verdict. `is_finished` is false while an item needs another run."""
        is_through = fact.verdict in ("accepted", "candidate") and bool(fact.run) and is_finished
        if is_through or fact.verdict == "rejected":
            self.is_handed_back = False
            self.closed = self.closed if fact.verdict == "candidate" else ()
