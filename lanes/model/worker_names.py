"""Converts between a worker's name and its lane, slot, branch and worktree.

A lane may have several workers, each with its own slot, supervisor and history. The first worker has the lane's own
name, and its history also holds the lane's budget, rewards and strategy. The second is named like `api.2`.
"""


def worker_name(lane: str, slot: int) -> str:
    return f"{lane}.{slot + 1}" if slot else lane


def lane_of(worker: str) -> str:
    return worker.partition(".")[0]


def slot_of(worker: str) -> int:
    """Return the worker's slot, counted from 0."""
    return int(worker.partition(".")[2] or 1) - 1


def branch_of(worker: str) -> str:
    return f"loop/{lane_of(worker)}/{slot_of(worker)}"


def worktree_of(worker: str) -> str:
    """Return the name of the worker's folder among the repository's worktrees."""
    return f"{lane_of(worker)}-{slot_of(worker)}"


def review_worktree_of(worker: str) -> str:
    return f"{worker}-review"
