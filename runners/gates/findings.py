"""What a gate looks at, and what it reports."""

from typing import NamedTuple

from lanes.lane import Lane
from lanes.ownership import Territory
from lanes.side_effects import RULES, Objection, objection
from runners.gates.work import Work


class Finding(NamedTuple):
    objection: Objection
    allowed: bool = False


class Case(NamedTuple):
    work: Work
    lane: Lane
    territory: Territory

    def finding(self, name: str, reason: str, *, setting: str = "") -> Finding:
        """Under the rule or gate of that name. `setting` is a limit that could be raised instead."""
        cure = f"a higher `{setting}`" if setting else f"`allow: [{name}]`"
        allowed = objection(name, reason, self.lane.policy.allow) is None
        return Finding(Objection(RULES.get(name, name), reason, cure), allowed)
