import gc

import msgspec

from lanes.record import facts
from lanes.record.histories.worker import WorkerHistory


def test_the_history_of_a_landed_item_leaves_the_garbage_collector_little_to_scan():
    """A viewer keeps thousands, and a key waits for each full collection."""
    history = WorkerHistory()
    for fact in (
        facts.RunStarted("a", 1, 0, "/work", "claude", "claude", item="W-1"),
        facts.RunEnded("a", "success", "", None, 1.25, charged={"usd": 1.25}),
        facts.EvidenceRecorded("a", (facts.CheckResult("pytest", "check", "passed", "48 passed", 7.6),)),
        facts.RunSettled("a", "accepted", "landed on main", progress=True),
    ):
        history.apply(facts.StoredFact("", "", 0, "main@W-1", fact))
    decoded = msgspec.json.decode(msgspec.json.encode(history), type=WorkerHistory)
    gc.collect(0)  # which stops tracking the tuples of plain values

    def tracked(value):
        if isinstance(value, msgspec.Struct):
            parts = msgspec.structs.astuple(value)
        else:
            parts = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
        # Newer Pythons track every dict.
        is_counted = gc.is_tracked(value) and not isinstance(value, dict)
        return int(is_counted) + sum(map(tracked, parts))

    assert tracked(decoded) <= 8
