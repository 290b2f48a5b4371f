"""Saves what is uncommitted in the checkout while an agent works there, in case the agent discards it.

Not every agent asks the hooks, and a file that is first edited during the run may be the operator's or the agent's.
"""

import time
from contextlib import suppress

from lanes.record.facts import CheckoutEntered
from lanes.util.errors import LoopError
from lanes.util.globs import matches
from lanes.util.text import format_names
from runners.context.recorder import Recorder
from runners.workspace.checkout import InPlaceWorkspace

MIN_SCAN_INTERVAL = 2.0
SCAN_INTERVAL_FACTOR = 20  # seconds between scans, for each second that a scan took
MAX_COPY_BYTES = 16 * 2**20  # a larger new file is output, and would be copied again at each scan


class UncommittedWatch:
    """Scans the checkout now and then during one run."""

    def __init__(self, recorder: Recorder, workspace: InPlaceWorkspace, entered: CheckoutEntered) -> None:
        self._recorder, self._workspace, self._entered = recorder, workspace, entered
        self._head, self._edits = entered.head, entered.saved
        self._next_scan_at = time.monotonic() + MIN_SCAN_INTERVAL

    def poll(self) -> float:
        """Scan if that is due, and return the seconds until the next scan."""
        if time.monotonic() >= self._next_scan_at:
            self._scan()
        return self._next_scan_at - time.monotonic()

    def _scan(self) -> None:
        """Scan the checkout. A failure must not end the run: the next scan tries again."""
        began, workspace = time.monotonic(), self._workspace
        with suppress(LoopError, OSError):
            self.save_discarded_edits()
            workspace.copies_during_run.copy(
                path
                for path in workspace.untracked_paths()
                if not workspace.copies_before_run.is_current(path)
                and (workspace.path / path).lstat().st_size <= MAX_COPY_BYTES
            )
        now = time.monotonic()
        self._next_scan_at = now + max(MIN_SCAN_INTERVAL, (now - began) * SCAN_INTERVAL_FACTOR)

    def save_discarded_edits(self) -> None:
        """Keep the previous scan's edits under a ref if some have gone without being committed."""
        workspace, git = self._workspace, self._workspace.git
        head, edits = workspace.head(), workspace.make_tracked_commit()
        if self._edits != self._head:
            new_edits = set(git.changed_paths(self._head, self._edits))
            new_edits &= set(git.changed_paths(self._entered.saved, self._edits))  # the others were saved at the start
            gone = new_edits.difference(git.changed_paths(self._head, edits))
            if discarded := sorted(path for path in gone if not matches(path, workspace.spec.paths.notes)):
                text = f"uncommitted edits to {format_names(discarded)} were discarded during the run"
                self._recorder.note(self._entered.run, "note", f"{text}; saved as {workspace.save_commit(self._edits)}")
        self._head, self._edits = head, edits
