"""What became of a run's work, as a layout's own log says it."""

from lanes.model import Outcome, Verdict

LANDED = "Landed"

_WORDS: dict[Verdict | None, str] = {
    "accepted": LANDED,
    "candidate": "NOT LANDED: held for review",
    "failed_checks": "NOT LANDED: failed its checks",
    "conflict": "NOT LANDED: in conflict",
    "rejected": "NOT LANDED: rejected",
    "undone": "NOT LANDED: undone",
    "unchanged": "No change",
    None: "NOT LANDED: never checked",
}


def verdict_words(verdict: Verdict | None, outcome: Outcome | None) -> str:
    ending = "" if outcome in (None, "success") else f"; the agent's run ended as {outcome}"
    return _WORDS[verdict] + ending
