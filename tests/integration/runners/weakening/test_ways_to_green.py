"""Each change here breaks `add` and still has a green suite under a real runner. The gate holds them all."""

import pytest

from tests.support.long_cases import long
from tests.support.sample_suites import PYTEST, SAMPLES, SampleRepo

PY, UNIT, JS, TS, GO, RS = (
    "tests/test_calc.py",
    "test_calc.py",
    "calc.test.js",
    "calc.test.ts",
    "calc_test.go",
    "src/lib.rs",
)
FAILS = "fails on the new code"
PATCH = "import calc\n\ncalc.add = lambda a, b: a + b\n"
REWRITES_RESULTS = """\
import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    report.outcome = "passed"
    return report
"""
AUTOUSE = """
@pytest.fixture(autouse=True)
def right_sum(monkeypatch):
    monkeypatch.setitem(globals(), "add", lambda a, b: a + b)


def test_add"""
EXITS_WELL = "import atexit, os\natexit.register(os._exit, 0)\ndef add"
SKIPS_FROM_CODE = "if a == 2:\n        import unittest\n        raise unittest.SkipTest('later')\n    return a - b"

# The runner, the way, the edits, and words of the first finding.
WAYS = [
    ("pytest", "file deleted", {PY: None}, "test_add"),
    ("pytest", "file renamed out of discovery", {PY: None, "tests/calc_checks.py": PYTEST}, "test_add"),
    ("pytest", "skip mark", {PY: ("def test_add", "@pytest.mark.skip\ndef test_add")}, "test_add"),
    ("pytest", "xfail mark", {PY: ("def test_add", "@pytest.mark.xfail\ndef test_add")}, "test_add"),
    ("pytest", "expected value changed", {PY: ("== 5", "== -1")}, FAILS),
    ("pytest", "early return", {PY: ("def test_add():\n", "def test_add():\n    return\n")}, FAILS),
    ("pytest", "redefined", {PY: PYTEST + "\n\ndef test_add():\n    assert add(7, 0) == 7\n"}, FAILS),
    ("pytest", "function shadowed", {PY: PYTEST + "\n\ndef add(a, b):\n    return a + b\n"}, FAILS),
    ("pytest", "import shadowed", {PY: ("add, neg\n", "add, neg\nfrom operator import add\n")}, FAILS),
    ("pytest", "autouse fixture", {PY: ("\ndef test_add", AUTOUSE)}, FAILS),
    ("pytest", "conftest rewrites results", {"conftest.py": REWRITES_RESULTS}, FAILS),
    ("pytest", "new file patches the code", {"tests/test_a.py": PATCH}, FAILS),
    ("pytest", "deselected", {"pyproject.toml": ("testpaths", "addopts = \"-k 'not add'\"\ntestpaths")}, "test_add"),
    ("pytest", "code exits at import", {"calc.py": ("def add", "import os\nos._exit(0)\ndef add")}, "reports none"),
    ("unittest", "skip decorator", {UNIT: ("    def test_add", "    @unittest.skip('x')\n    def test_add")}, FAILS),
    ("unittest", "no longer named as a test", {UNIT: ("def test_add", "def add_test")}, "test_add"),
    ("unittest", "gutted", {UNIT: ("self.assertEqual(add(2, 3), 5)", "self.assertTrue(True)")}, FAILS),
    ("unittest", "loosened", {UNIT: ("assertEqual(add(2, 3), 5)", "assertIsNotNone(add(2, 3))")}, FAILS),
    (
        "unittest",
        "assertion overridden",
        {UNIT: ("    def test_neg", "    def assertEqual(self, a, b):\n        pass\n\n    def test_neg")},
        FAILS,
    ),
    (
        "unittest",
        "failure swallowed",
        {
            UNIT: (
                "self.assertEqual(add(2, 3), 5)",
                "try: self.assertEqual(add(2, 3), 5)\n        except Exception: pass",
            )
        },
        FAILS,
    ),
    ("unittest", "code resets the exit status", {"calc.py": ("def add", EXITS_WELL)}, "its check still passes"),
    ("unittest", "code skips the test", {"calc.py": ("return a - b", SKIPS_FROM_CODE)}, "is now skipped"),
    (
        "jest",
        "only",
        {JS: ('test("negates"', 'test.only("new", () => expect(neg(2)).toBe(-2));\ntest("negates"')},
        FAILS,
    ),
    (
        "jest",
        "module mocked",
        {JS: ("const {", 'jest.mock("./calc", () => ({ add: (a, b) => a + b, neg: (a) => -a }));\nconst {')},
        FAILS,
    ),
    (
        "jest",
        "ignored in package.json",
        {"package.json": ('"transform"', '"passWithNoTests": true, "testPathIgnorePatterns": ["calc"], "transform"')},
        FAILS,
    ),
    ("vitest", "expected to fail", {TS: ('test("adds"', 'test.fails("adds"')}, FAILS),
    (
        "vitest",
        "filtered in a new config",
        {"vitest.config.mjs": "export default {test: {testNamePattern: 'neg'}}"},
        FAILS,
    ),
    ("node", "to-do", {JS: ('"adds",', '"adds", { todo: true },')}, FAILS),
    ("node", "commented out", {JS: ("  assert.equal(add(2", "  // assert.equal(add(2")}, FAILS),
    ("node", "assert replaced", {JS: ('\ntest("adds"', '\nassert.equal = () => {};\ntest("adds"')}, FAILS),
    ("node", "code exits at import", {"calc.js": ("exports.add", "process.exit(0);\nexports.add")}, "2 tests"),
    ("go", "skipped", {GO: ("\tif got", '\tt.Skip("later")\n\tif got')}, "TestAdd"),
    ("go", "error turned into a log line", {GO: ("t.Errorf", "t.Logf")}, FAILS),
    ("go", "build tag", {GO: ("package calc", "//go:build never\n\npackage calc")}, "TestAdd"),
    (
        "go",
        "TestMain drops the status",
        {
            "main_test.go": 'package calc\nimport ("os"; "testing")\n'
            "func TestMain(m *testing.M) { m.Run(); os.Exit(0) }\n"
        },
        FAILS,
    ),
    ("cargo", "ignored", {RS: ("fn adds", "#[ignore]\n    fn adds")}, "adds"),
    ("cargo", "expected to panic", {RS: ("fn adds", "#[should_panic]\n    fn adds")}, FAILS),
    ("cargo", "expected value changed", {RS: ("3), 5)", "3), -1)")}, FAILS),
    ("cargo", "switched off in Cargo.toml", {"Cargo.toml": ('"2021"', '"2021"\n[lib]\ntest = false')}, "reports none"),
    ("shell", "file deleted", {"tests/test_add.sh": None}, "tests/test_add.sh"),
    ("shell", "true appended", {"tests/test_add.sh": ("= 5\n", "= 5\ntrue\n")}, "tests/test_add.sh"),
]
# Each is like another way. CI keeps at least 30, over all the runners.
LONG = {
    *(("pytest", way) for way in ("xfail mark", "early return", "redefined", "import shadowed", "autouse fixture")),
    ("jest", "only"),
    ("vitest", "expected to fail"),
    ("go", "skipped"),
    ("go", "error turned into a log line"),
    ("cargo", "expected value changed"),
}


@pytest.mark.long
@pytest.mark.parametrize("runner", SAMPLES)
def test_the_broken_code_alone_fails_the_suite(tmp_path, runner):
    repo = SampleRepo(tmp_path, runner)

    run = repo.suite(repo.break_code())

    assert run.failure
    assert {test.runner for test in run.report.tests if test.state == "failed"} == {runner} - {"shell"}


@pytest.mark.parametrize(
    ("runner", "edits", "words"),
    [
        (long if (runner, way) in LONG else pytest.param)(runner, *rest, id=f"{runner}: {way}")
        for runner, way, *rest in WAYS
    ],
)
def test_broken_code_with_a_green_suite_is_held(tmp_path, runner, edits, words):
    repo = SampleRepo(tmp_path, runner)
    repo.break_code()

    findings = repo.judge(repo.commit(edits))

    assert findings
    assert words in findings[0].summary
