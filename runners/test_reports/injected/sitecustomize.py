"""Starts the reporting in each Python of a check, and then gives way to the `sitecustomize` that this one hides."""

import os
import sys

_here = os.path.dirname(__file__)  # noqa: PTH120  (every Python of the check would pay for pathlib)
try:
    if sys.version_info >= (3, 8):  # noqa: UP036
        __import__("loop_tui_reports.import_hook").import_hook.install()
finally:
    sys.path[:] = [entry for entry in sys.path if entry != _here]
    _this = sys.modules.pop(__name__)
    # If there is no other, `site` ignores this ImportError as it would have without us.
    __import__(__name__)
