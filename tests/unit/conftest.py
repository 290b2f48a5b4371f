"""Keeps the unit tests quick: one that starts a process fails, and belongs in tests/integration."""

import sys

import pytest

# The audit events of the usual ways to start a process.
PROCESS_EVENTS = frozenset(["subprocess.Popen", "os.posix_spawn", "os.fork", "os.forkpty", "os.system", "os.exec"])

_attempts = None  # those of the unit test that is running, if one is


def _refuse_processes(event, args):
    if _attempts is not None and event in PROCESS_EVENTS:
        _attempts.append((event, args[:2]))
        pytest.fail(f"a unit test may not start a process: {event} {args[:2]}")


sys.addaudithook(_refuse_processes)  # a hook cannot be removed, so the fixture turns it on and off


@pytest.fixture(autouse=True)
def _no_processes():
    """Fail at the end too, in case the attempt was made in a thread or its failure was caught."""
    global _attempts
    _attempts = attempts = []
    yield
    _attempts = None
    assert not attempts, "a unit test may not start a process"
