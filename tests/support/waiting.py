"""Waiting on a condition instead of the clock."""

import time

import pytest


def wait_for(condition, what, timeout=60):
    """Poll `condition` and return its first truthy value. `what` is a string, or a callable that gives one."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"waited {timeout} s for {what() if callable(what) else what}")
        time.sleep(0.05)
    return value
