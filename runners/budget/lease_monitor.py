"""Compares the usage of a run and its nested runs with its lease."""

from collections.abc import Hashable
from pathlib import Path

from lanes.model.spending.budget import (
    DISK,
    METERED_DIMENSIONS,
    MINUTES,
    USD,
    Amounts,
    overrun_reason,
    subtract_amounts,
    sum_amounts,
)
from lanes.record.facts import NestedRunEnded, NestedRunStarted
from lanes.record.store import Record
from runners.budget.usage import DiskGrowth, UsageReader


class RunTree:
    """The nested runs that share one lease, as read from the record when this is created."""

    def __init__(self, record: Record, root: str) -> None:
        facts = [stored.fact for stored in record.facts_of_kind(NestedRunStarted, NestedRunEnded)]
        self.started = {fact.run: fact for fact in facts if isinstance(fact, NestedRunStarted) and fact.root == root}
        self.charges = {
            fact.run: fact.charged for fact in facts if isinstance(fact, NestedRunEnded) and fact.root == root
        }

    def descendants(self, run: str) -> list[NestedRunStarted]:
        """Return the runs nested in `run` at any depth, each after the runs that it started."""
        children = (each for each in self.started.values() if each.parent == run)
        return [each for child in children for each in (*self.descendants(child.run), child)]

    def in_flight(self, run: str) -> list[NestedRunStarted]:
        """Return the descendants of `run` that have not been charged yet."""
        return [each for each in self.descendants(run) if each.run not in self.charges]

    def charged(self, run: str) -> Amounts:
        """Return the total that has been charged to the descendants of `run`."""
        return sum_amounts(self.charges.get(each.run, {}) for each in self.descendants(run))

    def reserved(self, run: str) -> Amounts:
        """Return how much the running children of `run` may still be charged.

        Only direct children are counted, because a child's share includes the shares of its own children.
        """
        children = (each for each in self.in_flight(run) if each.parent == run)
        return sum_amounts(subtract_amounts(each.lease, self.charged(each.run)) for each in children)


class LeaseMonitor:
    """Tracks whether a run, together with its nested runs, has used up its lease."""

    def __init__(
        self,
        record: Record,
        worker_name: str,
        root: str,
        run: str,
        usage: UsageReader,
        lease: Amounts,
        *,
        capped: bool,
        workspace: Path | None = None,
    ) -> None:
        """Monitor `run`, which is `root` or is nested in it.

        `capped` means that the agent's CLI was given the lease's dollar limit and enforces it itself.
        """
        self.record, self.worker_name, self.root, self.run = record, worker_name, root, run
        self.usage, self.capped = usage, capped
        self.lease = {name: lease[name] for name in METERED_DIMENSIONS if name in lease}
        self.growth = DiskGrowth(workspace) if workspace and DISK in lease else None
        self._nested_version: Hashable = ((), ())
        self._charged: Amounts = {}
        self._in_flight: dict[str, UsageReader] = {}

    @property
    def can_grow_silently(self) -> bool:
        """Whether usage other than time can grow with no output: on disk, in a nested run, or in a session file."""
        return bool(self.growth or self._in_flight or (self.lease and self.usage.reads_session_files))

    def check_overrun(self, seconds: float) -> str | None:
        """Return which limit of the lease has been reached, as a message, or None if none has.

        The caller must first bring the run's usage reader up to date.
        """
        if not self.lease:
            return None
        own, nested = self.usage.used(), self._nested_usage()
        # The CLI's own cost count is more accurate than our estimate, but it does not include nested runs.
        if self.capped and not (nested.get(USD) or self.usage.meter.exceeded_cap(self.lease[USD])):
            del own[USD]
        return overrun_reason(
            self.lease,
            sum_amounts([own, nested, {MINUTES: seconds / 60, DISK: self.growth.gigabytes() if self.growth else 0}]),
        )

    def _nested_usage(self) -> Amounts:
        """Return the usage of the nested runs, both ended and running."""
        history = self.record.history(self.worker_name)
        root = history.open_runs.get(self.root)
        version = tuple(history.nested_runs), tuple(root.nested_charges.items() if root else ())
        if version != self._nested_version:  # reading the facts is slow, and most runs nest nothing
            tree, readers = RunTree(self.record, self.root), self._in_flight
            self._nested_version, self._charged = version, tree.charged(self.run)
            self._in_flight = {
                each.run: readers.get(each.run) or UsageReader(self.record.repo, each.run, each.dialect)
                for each in tree.in_flight(self.run)
            }
        for usage in self._in_flight.values():
            usage.catch_up()
        return sum_amounts([self._charged, *(usage.used() for usage in self._in_flight.values())])
