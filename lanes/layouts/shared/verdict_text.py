"""The wording of a run's verdict in a layout's own log.

The logs are read back, so this wording is a stored format: a change must still recognise the old text.
"""

from lanes.model.types import Outcome, Verdict

LANDED = "Landed"

_VERDICT_TEXT: dict[Verdict | None, str] = {
    "accepted": LANDED,
    "candidate": "NOT LANDED: held for review",
    "failed_checks": "NOT LANDED: failed its checks",
    "conflict": "NOT LANDED: in conflict",
    "rejected": "NOT LANDED: rejected",
    "undone": "NOT LANDED: undone",
    "unchanged": "No change",
    None: "NOT LANDED: never checked",
}


def describe_verdict(verdict: Verdict | None, outcome: Outcome | None) -> str:
    """Describe the verdict, adding the agent's outcome if it was not a success. A None verdict means unchecked."""
    outcome_note = "" if outcome in (None, "success") else f"; the agent's run ended as {outcome}"
    return _VERDICT_TEXT[verdict] + outcome_note
