"""Holds what a run and the runs nested in it have used against its lease."""

from collections.abc import Hashable
from pathlib import Path

from lanes.budget import DISK, METERED, MINUTES, USD, Amounts, less, overrun, summed
from lanes.facts import NestedEnded, NestedStarted
from lanes.record import Record
from runners.metering import Growth, Metering


class Family:
    """The nested runs on one lease, as the record has them now."""

    def __init__(self, record: Record, root: str) -> None:
        facts = [entry.fact for entry in record.entries_of(NestedStarted, NestedEnded)]
        self.started = {fact.run: fact for fact in facts if isinstance(fact, NestedStarted) and fact.root == root}
        self.charges = {fact.run: fact.charged for fact in facts if isinstance(fact, NestedEnded) and fact.root == root}

    def below(self, run: str) -> list[NestedStarted]:
        """At any depth, each after those that it called."""
        children = (each for each in self.started.values() if each.parent == run)
        return [each for child in children for each in (*self.below(child.run), child)]

    def in_flight(self, run: str) -> list[NestedStarted]:
        return [each for each in self.below(run) if each.run not in self.charges]

    def charged(self, run: str) -> Amounts:
        return summed(self.charges.get(each.run, {}) for each in self.below(run))

    def promised(self, run: str) -> Amounts:
        """What those in flight may yet be charged. A share includes the shares that are taken out of it."""
        children = (each for each in self.in_flight(run) if each.parent == run)
        return summed(less(each.lease, self.charged(each.run)) for each in children)


class Gauge:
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
        """`run` is `root` or is nested in it. It is `capped` when its program itself stops at the lease's dollars."""
        self.record, self.lane, self.root, self.run = record, lane, root, run
        self.metering, self.capped = metering, capped
        self.lease = {name: lease[name] for name in METERED if name in lease}
        self.growth = Growth(workspace) if workspace and DISK in lease else None
        self._seen: Hashable = ((), ())
        self._charged: Amounts = {}
        self._in_flight: dict[str, Metering] = {}

    def overrun(self, seconds: float) -> str:
        """Why the run must end now, if it must. Its own meter must have caught up."""
        if not self.lease:
            return ""
        own, nested = self.metering.used(), self._nested()
        # The program's own count is better than our estimate, but it knows nothing of nested runs.
        if self.capped and not (nested.get(USD) or self.metering.meter.overshot(self.lease[USD])):
            del own[USD]
        return overrun(
            self.lease, summed([own, nested, {MINUTES: seconds / 60, DISK: self.growth.gb() if self.growth else 0}])
        )

    def _nested(self) -> Amounts:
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
