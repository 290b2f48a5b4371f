"""The environment and the fixtures that all tests share."""

import gc
import os
import tempfile
import time

import pytest

from lanes.util.masking import forget_secrets
from tests.support import forks
from tests.support.machines import Machines
from tests.support.project import Project, path_with_stand_ins

# Either would change every snapshot.
os.environ.pop("NO_COLOR", None)
os.environ.pop("TEXTUAL_THEME", None)
os.environ["TZ"] = "UTC"
time.tzset()
# Here and not in a fixture, so that it holds for fixtures of every scope.
os.environ["PATH"] = path_with_stand_ins(os.environ["PATH"])


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Have each worker begin with end-to-end tests, so that none of these slowest tests starts last.

    `--dist worksteal` cuts the list into one share for each worker. One that is done takes the end of another's.
    """
    slow = [item for item in items if item.nodeid.startswith("tests/end_to_end/")]
    others = [item for item in items if not item.nodeid.startswith("tests/end_to_end/")]
    items.clear()
    for workers_left in range(int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")), 0, -1):
        slow_count = len(slow) // workers_left
        other_count = (len(slow) + len(others)) // workers_left - slow_count
        items += slow[:slow_count] + others[:other_count]
        del slow[:slow_count], others[:other_count]


def pytest_collection_finish():
    """Freeze the collected modules and tests, so that the garbage collector does not scan them again and again."""
    gc.freeze()
    gc.set_threshold(10_000)


@pytest.fixture(autouse=True)
def _no_real_home(tmp_path_factory, monkeypatch):
    """Give each test an empty home folder. `mktemp` would list all earlier tests' folders to find a free number."""
    (homes := tmp_path_factory.getbasetemp() / "homes").mkdir(exist_ok=True)
    monkeypatch.setenv("HOME", tempfile.mkdtemp(dir=homes))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for name in ("XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "GIT_DIR", "GIT_INDEX_FILE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def _no_secrets_of_earlier_tests():
    forget_secrets()


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A new Project. Code in the test's own process sees the same environment as its commands do."""
    project = Project(tmp_path)
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("runners.process.detach.Popen", forks.start)
    yield project
    project.close()


@pytest.fixture
def machines(project):
    machines = Machines(project)
    yield machines
    machines.close()
