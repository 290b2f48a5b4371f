"""Detects that a lane is stuck, from its runs since it last made progress."""

from collections.abc import Sequence
from shlex import quote

from msgspec import Struct

from lanes.record.histories.worker import UnproductiveRun

SAME_FAILURES = 3
SAME_QUESTIONS = 3
DENIED_RUNS = 2
RED_RUNS = 5
IDLE_RUNS_OF_ITEM = 3


class StuckReport(Struct, frozen=True):
    """The question to ask the operator about a stuck lane, with an answer that the agent could be sent as it is."""

    question: str
    guess: str


def why_stuck(attempts: Sequence[UnproductiveRun]) -> str | None:
    """Return the reason to add the stuck protocol to the prompt, or None if there is none."""
    if _same_failure_count(attempts) >= 2:
        return f"The same failure has now come {_same_failure_count(attempts)} times."
    # A failure that keeps changing is being worked on.
    idle = [attempt for attempt in attempts if not attempt.fingerprint]
    return f"{len(idle)} runs have made no progress." if len(idle) >= 2 else None


def stuck_report(attempts: Sequence[UnproductiveRun]) -> StuckReport | None:
    """Return the question with which to stop and ask the operator, or None if the lane may go on."""
    if not attempts:
        return None
    last = attempts[-1]
    if len(attempts) >= SAME_QUESTIONS and all(attempt.question for attempt in attempts[-SAME_QUESTIONS:]):
        return StuckReport(last.question, "Let the agent choose, and note its choice under Decisions.")
    if len(attempts) >= DENIED_RUNS and all(attempt.denials for attempt in attempts[-DENIED_RUNS:]):
        question = f"Denied again, with no progress: {last.denials[-1]}. Should it be allowed?"
        return StuckReport(f"{question}\nIf so, allow it in .ai/loop.yaml and resume.", "No. Do it another way.")
    ask = "What now?\nAnswer with what to do differently, or fix the cause and resume."
    guess = "Your approach is not working. Find the cause of the failure, and try another approach."
    if _same_failure_count(attempts) >= SAME_FAILURES:
        return StuckReport(
            f"No progress, the same failure {_same_failure_count(attempts)} times: {last.reason}. {ask}", guess
        )
    if len(attempts) >= RED_RUNS and all(attempt.fingerprint for attempt in attempts[-RED_RUNS:]):
        return StuckReport(f"{RED_RUNS} runs in a row have failed. The last: {last.reason}. {ask}", guess)
    return None


def idle_item_report(item: str, attempts: Sequence[UnproductiveRun]) -> StuckReport | None:
    """Return the question about an item whose runs end well and achieve nothing, or None if it may go on.

    The no-reward pause does not serve here: other items' rewards delay it, and it stops every item.
    """
    if (count := sum(attempt.ended_well and not attempt.question for attempt in attempts)) < IDLE_RUNS_OF_ITEM:
        return None
    advice = f"If it is done already or not needed: `loop-tui item skip {quote(item)}`. If not, answer with what to do."
    return StuckReport(f"{count} runs have made no progress on this item. What now?\n{advice}", "")


def _same_failure_count(attempts: Sequence[UnproductiveRun]) -> int:
    latest = attempts[-1].fingerprint if attempts else ""
    return sum(attempt.fingerprint == latest for attempt in attempts) if latest else 0
