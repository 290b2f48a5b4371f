"""Compares the usage of a run and its nested runs with its lease."""

from collections.abc import Hashable
from pathlib import Path

from lanes.budget import DISK, METERED, MINUTES, USD, Amounts, less, overrun, summed
from lanes.facts import NestedEnded, NestedStarted
from lanes.record import Record
from runners.metering import Growth, Metering


class Family:
    """The nested runs that share one lease, as read from the record when this is created."""

    def __init__(self, record: Record, root: str) -> None:
        facts = [entry.fact for entry in record.entries_of(NestedStarted, NestedEnded)]
        self.started = {fact.run: fact for fact in facts if isinstance(fact, NestedStarted) and fact.root == root}
        self.charges = {fact.run: fact.charged for fact in facts if isinstance(fact, NestedEnded) and fact.root == root}

    def below(self, run: str) -> list[NestedStarted]:
        """Return the runs nested in `run` at any depth, each after the runs that it started."""
        children = (each for each in self.started.values() if each.parent == run)
        return [each for child in children for each in (*self.below(child.run), child)]

    def in_flight(self, run: str) -> list[NestedStarted]:
        """Return the descendants of `run` that have not been charged yet."""
        return [each for each in self.below(run) if each.run not in self.charges]

    def charged(self, run: str) -> Amounts:
        """Return the total that has been charged to the descendants of `run`."""
        return summed(self.charges.get(each.run, {}) for each in self.below(run))

    def promised(self, run: str) -> Amounts:
        """Return how much the running children of `run` may still be charged.

        Only direct children are counted, because a child's share includes the shares of its own children.
        """
        children = (each for each in self.in_flight(run) if each.parent == run)
        return summed(less(each.lease, self.charged(each.run)) for each in children)


class Gauge:
    """Tracks whether a run, together with its nested runs, has used up its lease."""

    def __init__(
        self,
        record: Record,
        lane: str,
        root: str,
        run: str,
        metering: Metering,
        lease: Amounts,
        *,
        capped: bool,
        workspace: Path | None = None,
    ) -> None:
        """Monitor `run`, which is `root` or is nested in it.

        `capped` means that the agent's CLI was given the lease's dollar limit and enforces it itself.
        """
        self.record, self.lane, self.root, self.run = record, lane, root, run
        self.metering, self.capped = metering, capped
        self.lease = {name: lease[name] for name in METERED if name in lease}
        self.growth = Growth(workspace) if workspace and DISK in lease else None
        self._seen: Hashable = ((), ())
        self._charged: Amounts = {}
        self._in_flight: dict[str, Metering] = {}

    def overrun(self, seconds: float) -> str:
        """Return which limit of the lease has been reached, as a message, or "" if none has.

        The caller must first bring the run's usage reader up to date.
        """
        if not self.lease:
            return ""
        own, nested = self.metering.used(), self._nested()
        # The CLI's own cost count is more accurate than our estimate, but it does not include nested runs.
        if self.capped and not (nested.get(USD) or self.metering.meter.overshot(self.lease[USD])):
            del own[USD]
        return overrun(
            self.lease, summed([own, nested, {MINUTES: seconds / 60, DISK: self.growth.gb() if self.growth else 0}])
        )

    def _nested(self) -> Amounts:
        """Return the usage of the nested runs, both ended and running."""
        history = self.record.history(self.lane)
        root = history.open_runs.get(self.root)
        seen = tuple(history.nested), tuple(root.nested.items() if root else ())
        if seen != self._seen:  # reading the facts is slow, and most runs nest nothing
            family, known = Family(self.record, self.root), self._in_flight
            self._seen, self._charged = seen, family.charged(self.run)
            self._in_flight = {
                each.run: known.get(each.run) or Metering(self.record.repo, each.run, each.dialect)
                for each in family.in_flight(self.run)
            }
        for metering in self._in_flight.values():
            metering.catch_up()
        return summed([self._charged, *(metering.used() for metering in self._in_flight.values())])
