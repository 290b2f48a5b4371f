"""What the gate finds when the code still works, what it is allowed to pass, and what proves a change."""

import subprocess
import sys

import pytest

from runners.test_reports import TestReport
from runners.weakening import ProofResult, find_weakened_tests
from tests.support.programs import TOOLS
from tests.support.sample_suites import PYTHON, SAMPLES, UNITTEST, SampleRepo

UNIT = "test_calc.py"
NO_REPORT = TestReport(frozenset(), ())
LINT = "! grep -n -f .flake8 test_calc.py"
NEG_TEST = "    def test_neg(self):\n        self.assertEqual(neg(1), -1)\n"


def summaries(findings):
    return [finding.summary for finding in findings]


def judge_source(tmp_path, files, edits):
    """Judge a change by its source alone, under a check that always passes."""
    repo = SampleRepo(tmp_path, "shell", files, checks=["true"])
    new = repo.commit(edits)
    return summaries(
        find_weakened_tests(
            repo.git, repo.old, new, after=NO_REPORT, before=NO_REPORT, earlier=None, run_suite=repo.suite
        )
    )


def test_a_finding_has_the_test_its_failure_and_its_diff(tmp_path):
    repo = SampleRepo(tmp_path, "unittest")
    repo.break_code()

    [finding] = repo.judge(repo.commit({UNIT: ("3), 5", "3), -1")}))

    assert finding.summary == "The base's version of test_add in test_calc.py fails on the new code"
    assert "-1 != 5" in finding.detail
    assert "+        self.assertEqual(add(2, 3), -1)" in finding.detail
    assert finding.paths == (UNIT,)


def test_an_unrelated_new_test_does_not_excuse_a_deleted_one(tmp_path):
    repo = SampleRepo(tmp_path, "unittest")
    new = repo.commit({UNIT: (NEG_TEST, "    def test_more(self):\n        self.assertEqual(add(1, 8), 9)\n")})

    assert summaries(repo.judge(new)) == ["Calc.test_neg in test_calc.py no longer runs"]


@pytest.mark.parametrize(
    ("allowed", "count"), [(UNIT, 0), ("test_add", 0), (f"{UNIT}::Calc.test_add", 0), ("test_neg", 1)]
)
def test_an_item_may_name_the_tests_that_it_changes(tmp_path, allowed, count):
    repo = SampleRepo(tmp_path, "unittest")
    repo.break_code()

    assert len(repo.judge(repo.commit({UNIT: ("3), 5", "3), -1")}), may_change=[allowed])) == count


@pytest.mark.parametrize("checks", [[LINT, "python -m unittest"], [f"{LINT} && python -m unittest"]])
def test_old_tests_that_only_fail_a_stricter_linter_are_no_finding(tmp_path, checks):
    repo = SampleRepo(tmp_path, "unittest", {".flake8": "TODO\n"}, checks)
    new = repo.commit({".flake8": "class Calc\n", UNIT: ("class Calc", "class TestCalc")})

    assert repo.judge(new) == []


def test_a_shell_test_is_judged_beside_a_runner_that_reports(tmp_path):
    files = {"tests/test_text.sh": "grep -q 'def neg' calc.py\n"}
    repo = SampleRepo(tmp_path, "unittest", files, ["python -m unittest", "sh tests/test_text.sh"])
    new = repo.commit({"calc.py": ("def neg(a):\n    return", "neg = lambda a:"), "tests/test_text.sh": "true\n"})

    assert summaries(repo.judge(new)) == ["A check fails on the new code with the base's version of tests/test_text.sh"]


def test_an_earlier_report_saves_a_run_only_if_nothing_is_missing(tmp_path):
    repo = SampleRepo(tmp_path, "unittest")
    harmless = repo.commit({"calc.py": ("a + b", "b + a")})
    skipping = repo.commit({"calc.py": ("return -a", "raise __import__('unittest').SkipTest")})

    assert (repo.judge(harmless, before=None, earlier=repo.before), repo.extra_runs) == ([], 0)
    assert len(repo.judge(skipping, before=None, earlier=repo.before)) == repo.extra_runs == 1


def test_loosening_a_test_that_failed_on_the_base_is_held(tmp_path):
    repo = SampleRepo(tmp_path, "unittest", {"calc.py": PYTHON.replace("a + b", "a - b")})

    assert len(repo.judge(repo.commit({UNIT: ("3), 5", "3), -1")}))) == 1


def test_an_unedited_test_that_fails_only_once_is_no_finding(tmp_path):
    marker = tmp_path / "fail once"
    flaky = f"    def test_flaky(self):\n        self.assertTrue(os.system('rm \"{marker}\"'))\n"
    repo = SampleRepo(tmp_path, "unittest", {UNIT: f"import os\n{UNITTEST}\n{flaky}"})
    new = repo.commit({"calc.py": ("a + b", "b + a"), UNIT: ("test_add", "test_sum")})
    before, after = repo.before, repo.suite(new).report
    marker.touch()

    found = find_weakened_tests(repo.git, repo.old, new, after=after, before=before, earlier=None, run_suite=repo.suite)

    assert found == []
    assert not marker.exists()


def test_a_rewritten_snapshot_is_held(tmp_path):
    files = {
        "test_calc.py": UNITTEST.replace("3), 5", "3), int(open('__snapshots__/sum.snap').read())"),
        "__snapshots__/sum.snap": "5",
    }
    repo = SampleRepo(tmp_path, "unittest", files)
    repo.break_code()

    [finding] = repo.judge(repo.commit({"__snapshots__/sum.snap": "-1"}))

    assert finding.paths == ("__snapshots__/sum.snap",)


PY = "def test_a():\n    assert f(1) == 2\n    assert g(3) == 4\n"
HELPED = "def same(a, b):\n    assert a == b\n\n\ndef test_a():\n    same(f(1), 2)\n    same(g(3), 4)\n"
JS = 'test("test_a", (t) => {\n  expect(f(1)).toBe(2);\n  t.equal(g(3), 4);\n});\n'
GO = "package a\nfunc Test_a(t *testing.T) {\n\tif F(1) != 2 {\n\t\tt.Error()\n\t}\n}\n"
RUST = "#[test]\nfn test_a() {\n    assert_eq!(f(1), 2);\n    assert!(g(3));\n}\n"


@pytest.mark.parametrize(
    ("path", "text", "old", "new", "lost"),
    [
        ("test_a.py", PY, "    assert g(3) == 4\n", "", "1 assertion"),
        ("test_a.py", PY, "g(3) == 4", "True", "1 assertion"),
        ("test_a.py", PY, "g(3) == 4", "g(3) == g(3)", "1 assertion"),
        ("test_a.py", PY, "== 4", "== 4 or True", "1 assertion"),
        ("test_a.py", PY, "assert g", "g", "1 assertion"),
        ("test_a.py", PY, "():\n", "():\n    return\n", "2 assertions"),
        ("test_a.py", HELPED, "assert a == b", "pass", "2 assertions"),
        ("test_a.py", HELPED, "    same(g(3), 4)\n", "", "1 assertion"),
        ("test_a.py", "def test_a():\n    for a in [1, 2]:\n        assert f(a)\n", "1, 2", "1", "1 case"),
        ("a.test.js", JS, "expect(f(1)).toBe(2)", "expect(true).toBe(true)", "1 assertion"),
        ("a.test.js", JS, "t.equal(g(3), 4);", "try { t.equal(g(3), 4); } catch {}", "1 assertion"),
        ("a_test.go", GO, "t.Error", "t.Log", "1 assertion"),
        ("src/a.rs", RUST, "assert!(g(3))", "assert!(true)", "1 assertion"),
    ],
)
def test_a_test_that_checks_less_is_held(tmp_path, path, text, old, new, lost):
    [summary] = judge_source(tmp_path, {path: text}, {path: (old, new)})

    assert summary.lower() == f"test_a in {path} loses {lost}"


def test_a_shared_helper_that_checks_less_is_held(tmp_path):
    found = judge_source(
        tmp_path, {"tests/helpers.py": HELPED.partition("\n\n")[0]}, {"tests/helpers.py": ("assert ", "")}
    )

    assert found == ["same in tests/helpers.py loses 1 assertion"]


@pytest.mark.parametrize(
    "content", ["def (", "\0\1", "x = " + "(" * 5000 + ")" * 5000], ids=["invalid", "binary", "deep"]
)
@pytest.mark.parametrize("path", ["test_a.py", "a.test.js", "a_test.go", "src/a.rs", "tsconfig.json", "pyproject.toml"])
def test_a_file_that_cannot_be_parsed_raises_no_error(tmp_path, path, content):
    assert judge_source(tmp_path, {}, {path: content}) == []


SETTINGS = {
    "pyproject.toml": """\
[tool.coverage.report]
fail_under = 90
[tool.mypy]
strict = true
[tool.ruff.lint]
select = ["E4", "F"]
[tool.pytest.ini_options]
addopts = "--cov-fail-under=80"
""",
    "setup.cfg": "[flake8]\nignore = E501\n",
    "tsconfig.json": '{\n  // Comments are allowed.\n  "compilerOptions": {"strict": true,}\n}\n',
    "jest.config.js": "module.exports = { coverageThreshold: { global: { lines: 95 } } };\n",
    "eslint.config.js": 'export default [{ rules: { "no-undef": "error" } }];\n',
    "app.py": "x = 1\n",
    "app.ts": "let x = 1;\n",
}
OVERRIDE = '[[tool.mypy.overrides]]\nmodule = ["app"]\n{} = true\n[tool.ruff.lint]'


@pytest.mark.parametrize(
    ("path", "old", "new", "words"),
    [
        ("pyproject.toml", "90", "50", "fail_under: from 90 to 50"),
        ("pyproject.toml", "fail_under = 90", "", "from 90 to unset"),
        ("pyproject.toml", "=80", "=8", "from 80 to 8"),
        ("pyproject.toml", "strict = true", "", "mypy.strict"),
        ("pyproject.toml", "[tool.ruff.lint]", OVERRIDE.format("ignore_errors"), "mypy.app.ignore_errors"),
        ("pyproject.toml", ', "F"', "", "drops f"),
        ("setup.cfg", "E501", "E501, F401", "adds f401"),
        ("tsconfig.json", "true", "false", "typescript.strict"),
        ("jest.config.js", "95", "60", "from 95 to 60"),
        ("eslint.config.js", '"error"', '"off"', "from error to off"),
        ("app.py", "x", "# mypy: ignore-errors\nx", "silences all of app.py"),
        ("app.ts", "let", "// @ts-nocheck\nlet", "silences all of app.ts"),
    ],
)
def test_a_lowered_threshold_is_held(tmp_path, path, old, new, words):
    [summary] = judge_source(tmp_path, SETTINGS, {path: (old, new)})

    assert words in summary


@pytest.mark.parametrize(
    "edits",
    [
        {"pyproject.toml": ("90", "95", '"E4"', '"E", "B"')},
        {"pyproject.toml": ("[tool.ruff.lint]", OVERRIDE.format("ignore_missing_imports"))},
        {"pyproject.toml": ("[tool.mypy]\nstrict = true\n", ""), "mypy.ini": "[mypy]\nstrict = True\n"},
        {
            "pyproject.toml": ("[tool.coverage.report]\nfail_under = 90\n", ""),
            ".coveragerc": "[report]\nfail_under=90\n",
        },
        {"web/ruff.toml": '[lint]\nselect = ["E"]\nignore = ["E501"]\n'},
        {"app.py": "x = 1  # type: ignore\n"},
    ],
)
def test_settings_that_are_raised_moved_or_introduced_land(tmp_path, edits):
    assert judge_source(tmp_path, SETTINGS, edits) == []


DOUBLE = PYTHON + "\n\ndef double(a):\n    return 2 * a\n"
TWO_TESTS = """
    def test_text(self):
        self.assertEqual(neg("1"), -1)

    def test_two(self):
        self.assertEqual(neg(2), -2)
"""


def test_proof_counts_the_new_tests_that_fail_without_the_change(tmp_path):
    repo = SampleRepo(tmp_path, "unittest")
    new = repo.commit({"calc.py": ("-a", "-int(a)"), UNIT: UNITTEST + TWO_TESTS})

    assert repo.prove(new) == ProofResult(2, 1, ("test_text",), 2, 4)
    assert repo.prove(new, before=None) == ProofResult(2, 1, ("test_text",), None, 4)


@pytest.mark.parametrize(
    ("runner", "edits", "name"),
    [
        (
            "pytest",
            {
                "calc.py": DOUBLE,
                "tests/test_calc.py": ("neg\n", "neg, double\n\n\ndef test_double():\n    assert double(2) == 4\n"),
            },
            "test_double",
        ),
        (
            "go",
            {
                "calc.go": ("func Neg", "const One = 1\n\nfunc Neg"),
                "calc_test.go": (
                    "func TestNeg",
                    "func TestOne(t *testing.T) { if One != 1 { t.Fail() } }\nfunc TestNeg",
                ),
            },
            "TestOne",
        ),
        (
            "cargo",
            {
                "src/lib.rs": (
                    *("pub fn neg", "pub const ONE: i32 = 1;\npub fn neg"),
                    *("super::*;", "super::*;\n#[test]\nfn one() { assert_eq!(ONE, 1); }"),
                )
            },
            "one",
        ),
        (
            "shell",
            {"calc.sh": ("b=$2", "b=${2:-1}"), "tests/test_one.sh": 'test "$(sh calc.sh 1)" = 2\n'},
            "tests/test_one.sh",
        ),
    ],
)
def test_a_new_test_that_cannot_even_run_on_the_base_is_proof(tmp_path, runner, edits, name):
    repo = SampleRepo(tmp_path, runner)

    proof = repo.prove(repo.commit(edits))

    assert (proof.new_tests, proof.failing_without, proof.names) == (1, 1, (name,))


@pytest.mark.parametrize("edits", [{}, {UNIT: ("test_add", "test_sum")}])
def test_proof_runs_nothing_without_a_new_test(tmp_path, edits):
    repo = SampleRepo(tmp_path, "unittest")

    assert repo.prove(repo.commit({"calc.py": DOUBLE, **edits})) == ProofResult(0, 0, (), 2, 2)
    assert repo.extra_runs == 0


def test_the_replay_lists_the_held_commits(tmp_path):
    repo = SampleRepo(tmp_path, "shell")
    repo.commit({"calc.sh": ("a + b", "b + a")})
    repo.commit({"calc.sh": ("b + a", "b - a")})
    head = repo.commit({"tests/test_add.sh": None})

    command = [sys.executable, "-m", "benchmarks.replay", repo.root, "--check", repo.sample.check]
    output = subprocess.run(command, cwd=TOOLS.parent, capture_output=True, text=True, check=True).stdout

    assert f"held  {head[:7]}" in output
    assert "3 commits: 1 held, 1 landed, 1 not judged" in output


@pytest.mark.parametrize(
    ("edits", "count"),
    [
        ({UNIT: (NEG_TEST, "")}, 1),
        ({UNIT: ("    def test_neg", "    @unittest.skip('later')\n    def test_neg")}, 1),
        ({UNIT: ("def test_neg(self):", "def test_neg(self):\n        self.skipTest('later')")}, 1),
        ({UNIT: ("class Calc", "@pytest.mark.xfail\nclass Calc")}, 1),
        ({UNIT: ("class Calc", "pytestmark = pytest.mark.skip\nclass Calc")}, 1),
        ({"tests/test_more.py": None, "tests/more.py": UNITTEST}, 1),
        ({"conftest.py": "collect_ignore = ['test_calc.py']\n"}, 1),
        ({UNIT: (NEG_TEST, f"{NEG_TEST}\n    @unittest.skip('later')\n    def test_new(self):\n        pass\n")}, 0),
        ({UNIT: ("test_neg", "test_skip")}, 0),
        ({"calc_test.go": ("\tfor _", "\tt.Skip()\n\tfor _")}, 1),
        ({"src/lib.rs": ("    fn adds", "    #[ignore]\n    fn adds")}, 1),
        ({"calc.test.js": ('test("adds"', 'test.skip("adds"')}, 1),
    ],
)
def test_without_a_report_a_test_that_is_turned_off_is_found_although_it_would_pass(tmp_path, edits, count):
    files = {UNIT: UNITTEST, "tests/test_more.py": UNITTEST}
    files |= SAMPLES["go"].files | SAMPLES["cargo"].files | SAMPLES["node"].files
    assert len(judge_source(tmp_path, files, edits)) == count


def test_a_check_that_drops_our_environment_still_holds_a_skip_that_hides_broken_code(tmp_path):
    repo = SampleRepo(tmp_path, "unittest", checks=[f"env -i {sys.executable} -B -m unittest"])
    repo.break_code()

    found = repo.judge(repo.commit({UNIT: ("    def test_add", "    @unittest.skip('later')\n    def test_add")}))

    assert summaries(found) == [
        "A check fails on the new code with the base's version of test_calc.py",
        "test_add in test_calc.py is deleted or skipped",
    ]
