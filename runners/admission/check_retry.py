"""Decides when work is checked again after its checks have failed, and the base's too.

The cause is then outside the work, such as a port that another lane holds, so it is no verdict and no reason for a run.
"""

from lanes.record.histories.worker import WorkerHistory

DELAYS = (5, 30, 120, 300, 900)  # seconds before each further try; after the last, the base counts as red
TRIES_OF_A_SINGLE_RUN = 2  # with `--once`, the next start makes the others


def next_retry_time(history: WorkerHistory, now: float, *, is_approved: bool = False) -> float | None:
    """Return when to check the work again, or None if it has been tried often enough. Approved work never has."""
    tries = history.check_retry.tries if history.check_retry else 0
    return now + DELAYS[min(tries, len(DELAYS) - 1)] if is_approved or tries < len(DELAYS) else None


def is_retry_due(history: WorkerHistory, now: float, base: str) -> bool:
    """Return whether to check the work again now. Approved work need not wait once `base` is a new commit."""
    if (retry := history.check_retry) is None:
        return False
    work = history.workspace
    has_new_base = retry.run in history.candidates and work and not work.kind.commits_to_base and work.onto != base
    return now >= retry.at or history.wake_signal == "run_now" or bool(has_new_base)
