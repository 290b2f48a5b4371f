"""Writes the error that has ended a worker's thread to the supervisors' log."""

import sys
import traceback
from contextlib import suppress

from lanes.util.errors import LoopError


def log_error(worker: str, error: Exception) -> None:
    """Log a bug with its traceback, and any other error, such as a record that cannot be written, in one line."""
    with suppress(OSError):  # the disk may be full
        if isinstance(error, LoopError | OSError):
            print(f"{worker}: {error}", file=sys.stderr)
        else:
            traceback.print_exception(error)
