"""Converts between a worker's name and its lane, item, branch and workspace.

A lane's own worker has the lane's name, and its history also holds the lane's budget, rewards and strategy. With the
`workers` setting each item has a worker too, named like `api@W-2`. Release 0.1 had one for each slot, named like
`api.2`; such a worker keeps the item that it had begun.
"""

import hashlib
import re
from functools import lru_cache

_PLAIN_ID = re.compile(r"(?!\d+$)[A-Za-z0-9]+(?:[._-][A-Za-z0-9]+)*(?<!\.lock)")
_MAX_KEY_LENGTH = 48


@lru_cache(maxsize=16384)
def item_worker(lane: str, item_id: str) -> str:
    """Return the name of an item's worker. An id that does not suit a branch is shortened, and given a digest."""
    if len(item_id) <= _MAX_KEY_LENGTH and _PLAIN_ID.fullmatch(item_id):
        return f"{lane}@{item_id}"
    words = "-".join(re.findall(r"[a-z0-9]+", item_id.lower()))[:32].strip("-")
    return f"{lane}@{words or 'item'}-{hashlib.sha256(item_id.encode(errors='replace')).hexdigest()[:6]}"


def lane_of(worker: str) -> str:
    return worker.partition("@")[0].partition(".")[0]


def is_item_worker(worker: str) -> bool:
    """Return whether the worker is an item's, and not the lane's own."""
    return worker != lane_of(worker)


def is_named_after_item(worker: str) -> bool:
    """Return whether the name is like `api@W-2`. Unlike `is_item_worker`, this is false for release 0.1's `api.2`."""
    return "@" in worker


def item_label(worker: str, item_id: str = "") -> str:
    """Return the id by which the operator knows the worker's item, or "" if it has none.

    Pass the id where it is known: one that did not suit a branch can only be approximated from the name.
    """
    part = _item_part(worker)
    words = part.rpartition("-")[0]
    return item_id or (words if words and item_worker(lane_of(worker), words) == worker else part)


def worker_label(worker: str, item_id: str = "") -> str:
    """Return what the operator is shown in place of a worker's name: its lane, and its item if it has one."""
    item = item_label(worker, item_id)
    return f"{lane_of(worker)} {item}" if item else worker


def branch_of(worker: str) -> str:
    return f"loop/{lane_of(worker)}/{_item_part(worker) or _number(worker)}"


def clone_name_of(worker: str) -> str:
    """Return the name of the worker's folder among the repository's workspaces."""
    item = _item_part(worker)
    return f"{lane_of(worker)}_{item}" if item else f"{lane_of(worker)}-{_number(worker)}"


def review_clone_name_of(worker: str) -> str:
    return f"_review_{clone_name_of(worker)}" if _item_part(worker) else f"{worker}-review"


def _item_part(worker: str) -> str:
    return worker.partition("@")[2]


def _number(worker: str) -> int:
    """Return the number in a branch's name: 0 for a lane's own worker, and N - 1 for release 0.1's `lane.N`."""
    return int(worker.partition(".")[2] or 1) - 1
