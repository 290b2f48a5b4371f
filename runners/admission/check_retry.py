"""Decides when work is checked again after a clash: its checks fail, and so does a base that had passed them.

Its cause is outside the code, such as a port that another lane holds, so it is no verdict and no reason for a run.
"""

from lanes.record.histories.worker import WorkerHistory

DELAYS = (5, 30, 120, 300, 900)  # seconds before each further try; after the last, the base counts as red
TRIES_OF_A_SINGLE_RUN = 2  # with `--once`, the next start makes the others


def next_retry_time(history: WorkerHistory, now: float) -> float | None:
    """Return when to check the work again if it clashes now, or None if it has been tried often enough."""
    tries = history.check_retry.tries if history.check_retry else 0
    return now + DELAYS[tries] if tries < len(DELAYS) else None
