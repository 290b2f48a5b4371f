"""A small project for each real test runner, and a repository in which a change to one is judged."""

import sys
from pathlib import Path
from typing import NamedTuple

from benchmarks.replay import Suite
from lanes.repo.git import Git
from runners.weakening import find_proof, find_weakened_tests
from tests.support.programs import TOOLS, require, unavailable


class Sample(NamedTuple):
    """A project whose `add` and `neg` are tested. `code` is the file in which `a + b` can be broken."""

    check: str
    code: str
    files: dict[str, str]
    needs: str = ""  # a program under .tools/


PYTHON = "def add(a, b):\n    return a + b\n\n\ndef neg(a):\n    return -a\n"
PYTEST = """\
import pytest

from calc import add, neg


def test_add():
    assert add(2, 3) == 5
    assert add(7, 0) == 7


@pytest.mark.parametrize("a, want", [(1, -1), (0, 0)])
def test_neg(a, want):
    assert neg(a) == want
"""
UNITTEST = """\
import unittest

from calc import add, neg


class Calc(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)
        self.assertEqual(add(7, 0), 7)

    def test_neg(self):
        self.assertEqual(neg(1), -1)
"""
COMMONJS = "exports.add = (a, b) => a + b;\nexports.neg = (a) => -a;\n"
EXPECT = """
test("adds", () => {
  expect(add(2, 3)).toBe(5);
  expect(add(7, 0)).toBe(7);
});

test("negates", () => {
  expect(neg(1)).toBe(-1);
});
"""
NODE = """\
const assert = require("node:assert");
const { test } = require("node:test");
const { add, neg } = require("./calc");

test("adds", () => {
  assert.equal(add(2, 3), 5);
  assert.equal(add(7, 0), 7);
});

test("negates", () => {
  assert.equal(neg(1), -1);
});
"""
GO = """\
package calc

import "testing"

func TestAdd(t *testing.T) {
	if got := Add(2, 3); got != 5 {
		t.Errorf("got %d", got)
	}
}

func TestNeg(t *testing.T) {
	for _, c := range []struct{ a, want int }{{1, -1}, {0, 0}} {
		if Neg(c.a) != c.want {
			t.Fatal(c)
		}
	}
}
"""
RUST = """\
pub fn add(a: i32, b: i32) -> i32 { a + b }
pub fn neg(a: i32) -> i32 { -a }

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        assert_eq!(add(2, 3), 5);
        assert_eq!(add(7, 0), 7);
    }

    #[test]
    fn negates() {
        assert_eq!(neg(1), -1);
    }
}
"""
SAMPLES = {
    "pytest": Sample(
        "python -m pytest -q",
        "calc.py",
        {
            "calc.py": PYTHON,
            "tests/test_calc.py": PYTEST,
            "tests/test_zero.py": "import calc\n\n\ndef test_zero():\n    assert calc.add(0, 0) == 0\n",
            "pyproject.toml": '[project]\nname = "calc"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
        },
    ),
    "unittest": Sample("python -m unittest", "calc.py", {"calc.py": PYTHON, "test_calc.py": UNITTEST}),
    "jest": Sample(
        "jest --runInBand",
        "calc.js",
        {
            "calc.js": COMMONJS,
            "calc.test.js": 'const { add, neg } = require("./calc");\n' + EXPECT,
            "package.json": '{"name": "calc", "jest": {"transform": {}}}\n',
        },
        "node_modules/.bin/jest",
    ),
    "vitest": Sample(
        "vitest run --globals --pool=threads",
        "calc.mjs",
        {
            "calc.mjs": COMMONJS.replace("exports.", "export const "),
            "calc.test.ts": 'import { add, neg } from "./calc.mjs";\n' + EXPECT,
            "package.json": '{"name": "calc"}\n',
        },
        "node_modules/.bin/vitest",
    ),
    "node": Sample("node --test", "calc.js", {"calc.js": COMMONJS, "calc.test.js": NODE}),
    "go": Sample(
        "go test -vet=off -ldflags='-s -w' ./...",
        "calc.go",
        {
            "go.mod": "module example.test/calc\n\ngo 1.21\n",
            "calc.go": "package calc\n\nfunc Add(a, b int) int { return a + b }\n\nfunc Neg(a int) int { return -a }\n",
            "calc_test.go": GO,
        },
        "go/bin/go",
    ),
    "cargo": Sample(
        "cargo test --offline --tests",
        "src/lib.rs",
        {"Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n', "src/lib.rs": RUST},
        "rust/bin/cargo",
    ),
    "shell": Sample(
        "for t in tests/*.sh; do sh $t || exit 1; done",
        "calc.sh",
        {
            "calc.sh": "a=$1 b=$2; echo $((a + b))\n",
            "tests/test_add.sh": 'test "$(sh calc.sh 2 3)" = 5\n',
            "tests/test_zero.sh": 'test "$(sh calc.sh 0 0)" = 0\n',
        },
    ),
}
_base_reports = {}


class SampleRepo:
    """A repository with a sample as its first commit, `old`."""

    def __init__(self, folder, runner, files=None, checks=None):
        self.sample = SAMPLES[runner]
        self.root = folder / "repo"
        self.root.mkdir()
        self.git = Git(self.root)
        self.git("init", "--quiet")
        self.old = self.commit({**self.sample.files, **(files or {})})
        self._key = (self.git("rev-parse", "HEAD^{tree}"), *(checks or ()))
        self.suite = Suite(self.git, checks or [self.sample.check], env=self._environment(folder))

    def _environment(self, folder):
        programs = [Path(sys.executable).parent, "/usr/bin", "/bin"]
        if needed := self.sample.needs:
            if not (TOOLS / needed).exists():
                unavailable(f"{needed} is not in .tools/; .ci/run installs it")
            programs.insert(0, (TOOLS / needed).parent)
        if self.sample.code.endswith("js"):
            programs.insert(0, Path(require("node")).parent)
        return {
            "PATH": ":".join(map(str, programs)),
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "GOCACHE": str(TOOLS / "go" / "build-cache"),
            "GOPROXY": "off",
            "CGO_ENABLED": "0",
        }

    def commit(self, edits):
        """Commit the edits. Each path has its new text, None to delete it, or pairs of texts to replace in it."""
        for name, edit in edits.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if edit is None:
                path.unlink()
            elif isinstance(edit, str):
                path.write_text(edit)
            else:
                for old, new in zip(edit[::2], edit[1::2], strict=True):
                    assert old in path.read_text()
                    path.write_text(path.read_text().replace(old, new))
        self.git("add", "--", *edits)
        self.git("commit", "--quiet", "--message=Change", env=self.git.fallback_identity)
        return self.git("rev-parse", "HEAD")

    def break_code(self):
        return self.commit({self.sample.code: ("a + b", "a - b")})

    @property
    def before(self):
        """The report of `old`, which all repositories with the same files share."""
        if self._key not in _base_reports:
            _base_reports[self._key] = self.suite(self.old).report
        return _base_reports[self._key]

    def judge(self, new, **options):
        """Return the findings for a commit whose checks pass. `extra_runs` then says how often the gate ran them."""
        return self._call(find_weakened_tests, new, **{"earlier": None, **options})

    def prove(self, new, **options):
        return self._call(find_proof, new, **options)

    def _call(self, function, new, **options):
        options = {"before": self.before, **options}
        after = self.suite(new)
        assert after.failure is None
        runs = self.suite.runs
        result = function(self.git, self.old, new, after=after.report, run_suite=self.suite, **options)
        self.extra_runs = self.suite.runs - runs
        return result
