"""What a lane is meant to move, beside its checklist, and what makes it run."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

LEVELS = ("context", "handoff", "memory", "artifact", "blueprint", "strategy", "metric", "identity")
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
    command: str  # a shell line whose output ends in the number
    target: float
    better: Literal["higher", "lower"] = "higher"

    def gap(self, value: float) -> float:
        """How far the value still is from the target."""
        return max(0, self.target - value if self.better == "higher" else value - self.target)

    def has_gained(self, before: float, after: float, earlier: Iterable[float]) -> bool:
        """Short of the target it must also beat the `earlier` readings, or noise would pass for progress."""
        gap = self.gap(after)
        return gap < self.gap(before) and (gap == 0 or all(gap < self.gap(each) for each in earlier))


class Surface(Struct, frozen=True):
    paths: tuple[str, ...]
    level: str = "artifact"
    goal: str = ""


class Trigger(Struct, frozen=True):
    kind: str
    value: str = ""  # the metric, or the number of days
