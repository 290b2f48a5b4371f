"""What waits for the operator's word. All of it can be sent as JSON."""

from typing import Literal

from msgspec import Struct

from lanes.facts import Examined

# A halt is whatever else needs the operator, such as a stall or an unreadable task.
Kind = Literal["question", "candidate", "checkpoint", "no_reward", "budget", "claim", "crash", "halt"]


class Matter(Struct, frozen=True):
    kind: Kind
    summary: str
    since: float | None
    report: str = ""  # the longer story: the question's file, the pause's report, why a claim does not hold
    run: str = ""
    number: int = 0  # of that run
    commit: str = ""
    examined: Examined | None = None
    scope: str = ""  # of a budget
    underway: str = ""  # the signal that has been sent about it, and is not through
    refused: str = ""  # why the last one came to nothing

    @property
    def gates(self) -> list[str]:
        """Those that hold it."""
        decisions = self.examined.gates if self.examined else ()
        return list(dict.fromkeys(each.gate for each in decisions if each.decision in ("held", "denied")))
