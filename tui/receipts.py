"""Notices when a signal is answered, so that the operator reads its effect and not only that it was sent."""

from collections.abc import Sequence

from lanes.views import Reply, Snapshot
from lanes.wording import receipt_text


class Receipts:
    def __init__(self, first: Snapshot) -> None:
        self._states = self._read(first)
        self._lanes = {lane.name for lane in first.lanes}

    def news(self, snapshot: Snapshot) -> list[Reply]:
        before, self._states = self._states, self._read(snapshot)
        # The lanes of another machine come after the first frame, with signals that are no news.
        known, self._lanes = self._lanes, self._lanes | {lane.name for lane in snapshot.lanes}
        return [
            Reply(receipt_text(lane.name, signal), signal.state != "refused", signal.id)
            for lane in snapshot.lanes
            for signal in lane.signals
            if lane.name in known and before.get(signal.id) != signal.state
        ]

    def still_news(self, replies: Sequence[Reply]) -> list[Reply]:
        """A snapshot may overtake the reply to a request, with a later receipt."""
        return [reply for reply in replies if reply.signal not in self._states]

    @staticmethod
    def _read(snapshot: Snapshot) -> dict[str, str]:
        return {signal.id: signal.state for lane in snapshot.lanes for signal in lane.signals}
