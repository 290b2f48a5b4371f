"""Folds the facts that concern a worker's item: what the operator chose for it, and what it has cost."""

from msgspec import Struct

from lanes.model.review import ChangeSummary
from lanes.model.spending.cost import CostTotal
from lanes.record.facts import Proof, RunSettled, Signal


class ItemTotals(Struct, gc=False):
    """The runs that one item has had, and their cost with reviews and nested runs."""

    runs: int = 0
    cost: CostTotal = CostTotal()


class ItemWork(Struct, frozen=True, gc=False):
    """A part of an item's work, with its proof if one was looked for."""

    change: ChangeSummary
    proof: Proof | None


class ItemHistory(Struct, gc=False):
    """What a worker knows of its item in the current task."""

    is_skipped: bool = False
    moved_up_at: float = 0
    model: str = ""  # in place of the lane's
    notes: str = ""  # what its agent last added to the task file
    summary: str = ""  # its agent's last message
    totals: dict[str, ItemTotals] = {}  # by item, because a worker of release 0.1 had several
    landed: dict[str, ItemWork] = {}  # by run
    unlanded: ItemWork | None = None

    def apply_signal(self, signal: Signal, at: float) -> None:
        """Update the history for a signal that has come into effect."""
        match signal.name:
            case "skip_item" | "retry_item":
                self.is_skipped = signal.name == "skip_item"
            case "move_up":
                self.moved_up_at = at
            case "use_model":
                self.model = signal.text.strip()

    def apply_verdict(self, fact: RunSettled, proof: Proof | None) -> None:
        """Update the item's work with a verdict, whose change covers all that had not landed."""
        if fact.verdict == "undone":
            self.landed.pop(fact.run, None)
        elif fact.verdict == "rejected":
            self.unlanded = None
        elif fact.change and fact.verdict == "accepted":
            self.landed[fact.run], self.unlanded = ItemWork(fact.change, proof), None
        elif fact.change:
            self.unlanded = ItemWork(fact.change, proof)

    def add(self, item: str, *, runs: int = 0, cost: CostTotal | None = None) -> None:
        if item:
            totals = self.totals.setdefault(item, ItemTotals())
            totals.runs += runs
            totals.cost += cost or CostTotal()
