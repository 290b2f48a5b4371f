"""A pytest plugin that records each test. Under pytest-xdist it is in the controller, which hears of them all."""

from __future__ import annotations

import os
from collections.abc import Generator
from contextlib import ExitStack, suppress
from functools import wraps
from typing import Any

from .record import ResultsFile, running_tests


def attach(pytest: Any) -> None:
    """Register the plugin with each plugin manager that is not a test's own."""
    pytest.hookimpl(hookwrapper=True)(_Plugin.pytest_load_initial_conftests)
    original = pytest.PytestPluginManager.__init__

    @wraps(original)
    def init(manager: Any, *args: Any, **kwargs: Any) -> None:
        original(manager, *args, **kwargs)
        if not ResultsFile.is_open:
            with suppress(Exception):
                manager.register(_Plugin(), "loop-tui-reports")

    pytest.PytestPluginManager.__init__ = init


class _Plugin:
    """Records one session."""

    def __init__(self) -> None:
        self._record: ResultsFile | None = None
        self._root = ""
        self._was_stopped = False

    def pytest_load_initial_conftests(self, early_config: Any) -> Generator[None, Any, None]:
        stack = ExitStack()
        stack.enter_context(running_tests())
        early_config.add_cleanup(stack.close)
        outcome = yield
        error = outcome.excinfo[1] if outcome.excinfo else None
        if type(error).__name__ == "ConftestImportFailure":
            record = ResultsFile("pytest")
            record.add(str(getattr(error, "path", "")), "", "", "failed", str(error))
            record.save(complete=False)

    def pytest_sessionstart(self, session: Any) -> None:
        if not hasattr(session.config, "workerinput"):
            self._root = str(getattr(session.config, "rootpath", None) or session.config.rootdir)
            self._record = ResultsFile("pytest")

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._add(report, report.outcome)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self._add(report, "failed")
        elif report.skipped or hasattr(report, "wasxfail"):
            self._add(report, "skipped")
        elif report.passed and report.when == "call":
            self._add(report, "passed")

    def pytest_keyboard_interrupt(self) -> None:
        self._was_stopped = True  # also by pytest.exit, and by errors in collection

    def pytest_sessionfinish(self, session: Any) -> None:
        if self._record:
            self._record.save(complete=not self._was_stopped or bool(session.testsfailed))

    def _add(self, report: Any, state: str) -> None:
        with suppress(Exception):
            path, _, title = report.nodeid.partition("::")
            why = report.longrepr
            message = getattr(report, "wasxfail", None) or (why[2] if isinstance(why, tuple) else why) or ""
            name = title.partition("[")[0].rpartition("::")[2]
            if self._record:
                self._record.add(os.path.join(self._root, path), title, name, state, str(message))  # noqa: PTH118
