"""A lane may have several workers, each in a slot. To the engine each is a lane, with a supervisor and a history.

The first bears the lane's own name, and its history is also the lane's account: budget, rewards and strategy.
"""


def worker_name(lane: str, slot: int) -> str:
    return f"{lane}.{slot + 1}" if slot else lane


def lane_of(worker: str) -> str:
    return worker.partition(".")[0]


def slot_of(worker: str) -> int:
    return int(worker.partition(".")[2] or 1) - 1


def branch_of(worker: str) -> str:
    return f"loop/{lane_of(worker)}/{slot_of(worker)}"


def worktree_of(worker: str) -> str:
    """Its folder among the repository's worktrees."""
    return f"{lane_of(worker)}-{slot_of(worker)}"


def review_worktree_of(worker: str) -> str:
    return f"{worker}-review"
