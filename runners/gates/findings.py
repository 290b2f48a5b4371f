"""The input and the output of a gate."""

from typing import NamedTuple

from lanes.model.ownership import PathRules
from lanes.model.side_effects import GATE_BY_RULE, Denial, deny_unless_allowed
from lanes.state.worker import Worker
from runners.gates.commit_range import CommitRange


class GateFinding(NamedTuple):
    """A problem that a gate found, and whether the lane's `allow` setting permits it."""

    denial: Denial
    allowed: bool = False


class GateContext(NamedTuple):
    """The input of every gate: the commits to check, the worker that made them, and its path rules."""

    commit_range: CommitRange
    worker: Worker
    path_rules: PathRules

    def finding(self, name: str, reason: str, *, setting: str | None = None) -> GateFinding:
        """Return a finding for the rule or gate `name`."""
        return gate_finding(self.worker, name, reason, setting=setting)


def gate_finding(worker: Worker, name: str, reason: str, *, setting: str | None = None) -> GateFinding:
    """Return a finding about the worker's work. `setting` names a limit that could be raised to permit it."""
    remedy = f"a higher `{setting}`" if setting else f"`allow: [{name}]`"
    allowed = deny_unless_allowed(name, reason, worker.settings.allow) is None
    return GateFinding(Denial(GATE_BY_RULE.get(name, name), reason, remedy, "with"), allowed)
