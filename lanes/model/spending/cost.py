"""Adds up what runs have cost. Every total of dollars is made here, so that all views agree on it."""

from collections.abc import Iterable

from msgspec import Struct

from lanes.model.types import Outcome
from lanes.util.text import format_usd


class CostTotal(Struct, frozen=True, gc=False):
    """The total cost of some runs, with how many of them have a known cost."""

    usd: float = 0
    priced_runs: int = 0  # runs of known cost
    unpriced_runs: int = 0  # runs of unknown cost, which are not in the sum
    estimated_runs: int = 0  # of the priced runs

    @classmethod
    def of_run(cls, usd: float | None, *, estimated: bool = False, outcome: Outcome | None = None) -> "CostTotal":
        """Return the cost of one run. None means that it is unknown, unless the agent could not even be started."""
        if usd is None:
            return cls(unpriced_runs=int(outcome != "launch_error"))
        return cls(usd, 1, 0, int(estimated))

    @property
    def known_usd(self) -> float | None:
        """The sum, or None if there are runs and none has a known cost."""
        return None if self.unpriced_runs and not self.priced_runs else self.usd

    @property
    def partial(self) -> bool:
        return self.unpriced_runs > 0

    @property
    def estimated(self) -> bool:
        return self.estimated_runs > 0

    def __add__(self, other: "CostTotal") -> "CostTotal":
        return CostTotal(
            round(self.usd + other.usd, 9),  # or the order of the additions could change a cent
            self.priced_runs + other.priced_runs,
            self.unpriced_runs + other.unpriced_runs,
            self.estimated_runs + other.estimated_runs,
        )

    def __sub__(self, other: "CostTotal") -> "CostTotal":
        return self + CostTotal(-other.usd, -other.priced_runs, -other.unpriced_runs, -other.estimated_runs)

    def text(self, *, divisor: float = 1) -> str:
        """Format the cost divided by `divisor`, marking it if it is estimated or incomplete."""
        usd = None if self.known_usd is None else self.usd / divisor
        return format_usd(usd, partial=self.partial, estimated=self.estimated)


def sum_costs(costs: Iterable[CostTotal]) -> CostTotal:
    return sum(costs, CostTotal())
