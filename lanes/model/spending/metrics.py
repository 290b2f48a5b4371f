"""A lane's goals beyond its checklist (metrics and surfaces), and the conditions under which it runs."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

SURFACE_LEVELS = ("context", "handoff", "memory", "artifact", "blueprint", "strategy", "metric", "identity")
TRIGGERS = ("metric_below_target", "gate_failed", "evidence_stale_days")
PRECONDITIONS = ("validator_exists", "resource_envelope_available", "owned_paths_declared", "no_active_conflict")
RESUME_EVENTS = (
    "explicit_resource_refund",
    "human_approval_supplied",
    "new_validator_added",
    "new_evidence_arrived",
    "dependency_unblocked",
    "bridge_target_changed",
)


class Metric(Struct, frozen=True):
    """A number, measured by a command, that the lane should bring to a target."""

    command: str  # a shell line whose output ends in the number
    target: float
    better: Literal["higher", "lower"] = "higher"

    def gap(self, value: float) -> float:
        """Return how far the value is from the target, or 0 once the target is met."""
        return max(0, self.target - value if self.better == "higher" else value - self.target)

    def has_improved(self, before: float, after: float, earlier: Iterable[float]) -> bool:
        """Return whether `after` is closer to the target than `before`.

        A value short of the target must also beat all `earlier` readings, or noise would count as progress.
        """
        gap = self.gap(after)
        return gap < self.gap(before) and (gap == 0 or all(gap < self.gap(each) for each in earlier))


class Surface(Struct, frozen=True):
    """A set of files that the lane is meant to improve, with its goal and one of SURFACE_LEVELS."""

    paths: tuple[str, ...]
    level: str = "artifact"
    goal: str = ""


class RunTrigger(Struct, frozen=True):
    """A condition that starts a run. `kind` is one of TRIGGERS."""

    kind: str
    value: str = ""  # the metric, or the number of days
