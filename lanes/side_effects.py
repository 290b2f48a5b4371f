"""The side-effect gates, and the finer rules under them. The `allow` setting takes the name of either."""

from collections.abc import Collection
from typing import NamedTuple

GATES = (
    "protected_path",
    "dangerous_command",
    "large_diff",
    "secret_exposure",
    "push_or_publish",
    "delete_or_destructive_write",
    "network_or_spend",
    "authoritative_blueprint_write",
    "identity_level_write",
)
RULES = {
    "push": "push_or_publish",
    "publish": "push_or_publish",
    "stash": "dangerous_command",
    "other_branch": "dangerous_command",
    "download_to_shell": "dangerous_command",
    "hard_reset": "delete_or_destructive_write",
    "unbounded_delete": "delete_or_destructive_write",
    "recursive_delete": "delete_or_destructive_write",
    "merged_migration": "protected_path",
}


class Objection(NamedTuple):
    gate: str
    reason: str
    cure: str  # the setting that would let it through

    @property
    def way(self) -> str:
        return f"{'by' if self.cure.split()[0].endswith('ing') else 'with'} {self.cure}"


def objection(name: str, reason: str, allow: Collection[str]) -> Objection | None:
    """Under the rule or the gate of that name, unless the settings allow it."""
    gate = RULES.get(name, name)
    return None if name in allow or gate in allow else Objection(gate, reason, f"`allow: [{name}]`")
