"""Records the runs of unittest's TextTestRunner, which `python -m unittest`, `unittest.main` and Django use."""

from __future__ import annotations

import sys
from collections import Counter
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

from .record import ResultsFile, own_environment, running_tests

__unittest = True  # unittest leaves the frames of such modules out of tracebacks


def attach(unittest: Any) -> None:
    """Wrap the runner, and the one kind of outcome that its result does not keep."""
    run, add_success, main = unittest.TextTestRunner.run, unittest.TestResult.addSuccess, unittest.TestProgram.__init__
    passed: list[tuple[Any, tuple[str | None, str, str]]] = []

    @wraps(main)
    def main_in_own_environment(*args: Any, **kwargs: Any) -> None:
        with own_environment():  # a test module may copy the environment when it is imported
            main(*args, **kwargs)

    @wraps(add_success)
    def note_success(result: Any, test: Any) -> None:
        add_success(result, test)
        if ResultsFile.is_open:
            with suppress(Exception):
                passed.append((result, _identify(test)))

    @wraps(run)
    def run_and_record(*args: Any, **kwargs: Any) -> Any:
        if ResultsFile.is_open:
            return run(*args, **kwargs)
        record = ResultsFile("unittest")
        with running_tests():
            result = run(*args, **kwargs)
        with suppress(Exception):
            copies = Counter(test for owner, test in passed if owner is result)
            for test, count in copies.items():
                for copy in range(count):
                    record.add(*test, "passed", copy=copy + 1)
            _add_others(record, result)
            record.save(complete=not result.shouldStop or not result.wasSuccessful())
        passed.clear()
        return result

    unittest.TestProgram.__init__ = main_in_own_environment
    unittest.TestResult.addSuccess = note_success
    unittest.TextTestRunner.run = run_and_record


def _add_others(record: ResultsFile, result: Any) -> None:
    surprises = [(test, "unexpected success") for test in result.unexpectedSuccesses]
    for state, outcomes in (
        ("skipped", [*result.skipped, *result.expectedFailures]),
        ("failed", [*result.failures, *result.errors, *surprises]),
    ):
        for test, message in outcomes:
            record.add(*_identify(getattr(test, "test_case", test)), state, str(message))  # a subtest's own test


def _identify(test: Any) -> tuple[str | None, str, str]:
    """Return a test's file, title and name."""
    module, test_id = type(test).__module__, test.id()
    if module == "unittest.loader":  # stands for a module that was skipped or could not be imported
        name = test_id.split(".", 3)[3]
        file = _find_module(name)
        return (file, "", "") if file else (None, name, name)
    if not test_id.startswith(f"{module}."):  # a doctest, or a failed setUpClass
        return None, test_id, test_id
    title = test_id[len(module) + 1 :]
    file = getattr(sys.modules.get(module), "__file__", None)
    name = title.partition("(")[0].partition("[")[0].rpartition(".")[2]
    return (str(_START / file), title, name) if file else (None, test_id, name)


def _find_module(name: str) -> str | None:
    stem = name.replace(".", "/")
    paths = (_START / folder / path for folder in sys.path for path in (f"{stem}.py", f"{stem}/__init__.py"))
    return next((str(path) for path in paths if path.is_file()), None)


_START = Path.cwd()  # Python 3.8 gives a script a relative path, and a test may change the folder
