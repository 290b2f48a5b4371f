"""Waiting on a condition instead of the clock."""

import time

import pytest


def wait_for(condition, what, timeout=60):
    """Poll `condition` and return its first truthy value. `what` is a string, or a callable that gives one."""
    __tracebackhide__ = True
    began = time.monotonic()
    deadline = began + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"waited {timeout} s for {what() if callable(what) else what}")
        # A costly condition is asked less often, or it would take the CPU from what it waits for.
        time.sleep(min(0.25, max(0.05, 16 * (time.monotonic() - began))))
        began = time.monotonic()
    return value
