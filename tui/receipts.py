"""Detects when a signal's state changes, so that the operator sees its effect and not only that it was sent."""

from collections.abc import Sequence

from lanes.views.snapshot import Reply, Snapshot
from lanes.views.wording import receipt_text


class ReceiptTracker:
    """Compares the states of signals from one snapshot to the next."""

    def __init__(self, first: Snapshot) -> None:
        self._states = self._signal_states(first)
        self._lanes = {worker.lane for worker in first.workers}

    def update(self, snapshot: Snapshot) -> list[Reply]:
        """Return a message for each signal that is new or has changed state since the previous snapshot."""
        # Old states are kept, since the signals of an item leave the snapshot and return as it rests and runs.
        before, self._states = self._states, self._states | self._signal_states(snapshot)
        # Another machine's lanes arrive after the first frame, and their existing signals must not be reported.
        known, self._lanes = self._lanes, self._lanes | {worker.lane for worker in snapshot.workers}
        return [
            Reply(receipt_text(worker.name, signal), signal.state != "refused", signal.id)
            for worker in snapshot.workers
            for signal in worker.signals
            if worker.lane in known and before.get(signal.id) != signal.state
        ]

    def unreported(self, replies: Sequence[Reply]) -> list[Reply]:
        """Drop the replies whose signals a snapshot has already reported.

        A snapshot can arrive before the reply to a request, and then it has the more recent receipt.
        """
        return [reply for reply in replies if reply.signal not in self._states]

    @staticmethod
    def _signal_states(snapshot: Snapshot) -> dict[str, str]:
        return {signal.id: signal.state for worker in snapshot.workers for signal in worker.signals}
