"""The side-effect gates, and the finer rules under them. The `allow` setting takes the name of either."""

from collections.abc import Collection
from typing import Literal, NamedTuple

DIFF_GATES = (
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
WEAKENED_TESTS = "weakened_tests"  # judges by what runs, and not by the diff alone
GATES = (*DIFF_GATES, WEAKENED_TESTS)
GATE_BY_RULE = {
    "push": "push_or_publish",
    "publish": "push_or_publish",
    "ci_change": "push_or_publish",
    "stash": "dangerous_command",
    "other_branch": "dangerous_command",
    "download_to_shell": "dangerous_command",
    "hard_reset": "delete_or_destructive_write",
    "operator_files": "delete_or_destructive_write",
    "unbounded_delete": "delete_or_destructive_write",
    "recursive_delete": "delete_or_destructive_write",
    "merged_migration": "protected_path",
}


class Denial(NamedTuple):
    """A gate's reason to refuse an action, and the change of settings that would allow it."""

    gate: str
    reason: str
    remedy: str  # what would let it through
    preposition: Literal["by", "with"] = "by"  # "by" for an action, such as "adding …"; "with" for a thing

    @property
    def remedy_phrase(self) -> str:
        """The remedy as a phrase that can follow "allow it": "by adding …" or "with `allow: …`"."""
        return f"{self.preposition} {self.remedy}"


def deny_unless_allowed(name: str, reason: str, allow: Collection[str]) -> Denial | None:
    """Return a denial under the rule or gate of this name, or None if `allow` names it or its gate."""
    gate = GATE_BY_RULE.get(name, name)
    return None if name in allow or gate in allow else Denial(gate, reason, f"`allow: [{name}]`", "with")
