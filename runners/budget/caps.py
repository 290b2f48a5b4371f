"""Sets and lifts the cap that all the lanes of one start share."""

import secrets
from collections.abc import Iterable, Mapping

from lanes.record.budget_balances import total_usd
from lanes.record.facts import CapSet
from lanes.record.store import Record


def set_cap(record: Record, lanes: Iterable[str], usd: float | None, *, scheduled: bool = False) -> None:
    """Put the lanes under one new cap or, if `usd` is None, lift theirs.

    A `scheduled` start never replaces a cap that the operator has set.
    """
    cap_id = secrets.token_hex(6)
    with record.transaction():
        histories = record.histories()
        for lane in dict.fromkeys(lanes):
            old = histories[lane].lane_history.cap if lane in histories else None
            if (old or usd is not None) and not (scheduled and old and not old.scheduled):
                record.add(lane, CapSet(usd, cap_id, total_usd(lane, histories), scheduled))


def restore_caps(record: Record, caps: Mapping[str, CapSet]) -> bool:
    """Give each lane the cap that it had, with what it had spent under it. Return whether any had another."""
    with record.transaction():
        changed = {lane: cap for lane, cap in caps.items() if record.history(lane).lane_history.cap != cap}
        for lane, cap in changed.items():
            record.add(lane, cap)
    return bool(changed)
