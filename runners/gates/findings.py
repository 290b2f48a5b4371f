"""The input and the output of a gate."""

from typing import NamedTuple

from lanes.lane import Lane
from lanes.ownership import Territory
from lanes.side_effects import RULES, Objection, objection
from runners.gates.work import Work


class Finding(NamedTuple):
    """A problem that a gate found, and whether the lane's `allow` setting permits it."""

    objection: Objection
    allowed: bool = False


class Case(NamedTuple):
    """The input of every gate: the commits to check, the worker that made them, and its path rules."""

    work: Work
    lane: Lane
    territory: Territory

    def finding(self, name: str, reason: str, *, setting: str = "") -> Finding:
        """Return a finding for the rule or gate `name`. `setting` names a limit that could be raised to permit it."""
        cure = f"a higher `{setting}`" if setting else f"`allow: [{name}]`"
        allowed = objection(name, reason, self.lane.policy.allow) is None
        return Finding(Objection(RULES.get(name, name), reason, cure), allowed)
