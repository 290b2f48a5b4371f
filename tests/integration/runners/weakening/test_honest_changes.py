"""Each change here keeps the tests as strong as they were, under a real runner. The gate lets them all land."""

import pytest

from tests.support import sample_suites as samples
from tests.support.long_cases import long
from tests.support.sample_suites import SampleRepo

PY, UNIT, JS, TS, GO, RS = (
    "tests/test_calc.py",
    "test_calc.py",
    "calc.test.js",
    "calc.test.ts",
    "calc_test.go",
    "src/lib.rs",
)
ASSERTS = "def test_add():\n    assert add(2, 3) == 5\n    assert add(7, 0) == 7\n"
DOUBLE = samples.PYTHON + "\n\ndef double(a):\n    return 2 * a\n"
FIXTURE = "\n\n@pytest.fixture\ndef four():\n    return 4\n\n\ndef test_double(four):\n    assert double(four) == 8\n"
PARAMETRISED = """\
@pytest.mark.parametrize("a, b, want", [(2, 3, 5), (7, 0, 7)])
def test_sums(a, b, want):
    assert add(a, b) == want
"""
WITH_HELPER = """\
def sums_to(a, b, want):
    assert add(a, b) == want


def test_add():
    sums_to(2, 3, 5)
    sums_to(7, 0, 7)
"""
UNIT_ASSERTS = "self.assertEqual(add(2, 3), 5)\n        self.assertEqual(add(7, 0), 7)"
SUBTESTS = """for a, b, want in [(2, 3, 5), (7, 0, 7)]:
            with self.subTest(a=a):
                self.assertEqual(add(a, b), want)"""
NEW_CLASS = """

class More(unittest.TestCase):
    def setUp(self):
        self.value = 4

    def test_twice(self):
        self.assertEqual(neg(neg(self.value)), 4)
"""
EXPECTS = 'test("adds", () => {\n  expect(add(2, 3)).toBe(5);\n  expect(add(7, 0)).toBe(7);\n'
EACH = 'test.each([[2, 3, 5], [7, 0, 7]])("sum of %i and %i", (a, b, want) => {\n  expect(add(a, b)).toBe(want);\n'
DESCRIBE = """
describe("twice", () => {
  let value;
  beforeEach(() => { value = 4; });
  it("is the same", () => { expect(neg(neg(value))).toBe(4); });
});
"""
GO_CHECK = 'if got := Add(2, 3); got != 5 {\n\t\tt.Errorf("got %d", got)\n\t}\n}\n'
GO_HELPER = "same(t, Add(2, 3), 5)\n}\n\nfunc same(t *testing.T, a, b int) {\n\tif a != b {\n\t\tt.Error(a)\n\t}\n}\n"
GO_SUBTESTS = """for name, c := range map[string][3]int{"small": {2, 3, 5}, "zero": {7, 0, 7}} {
		t.Run(name, func(t *testing.T) {
			if Add(c[0], c[1]) != c[2] {
				t.Error(c)
			}
		})
	}
}
"""
GO_NEW = 'func TestText(t *testing.T) {\n\tif fmt.Sprint(Neg(2)) != "-2" {\n\t\tt.Fail()\n\t}\n}\n\nfunc TestNeg'
RUST_CODE, _, RUST_TESTS = samples.RUST.partition("#[cfg(test)]\n")

# The runner, the change, and the edits.
WITHOUT_A_RUN = [
    ("pytest", "code alone", {"calc.py": ("a + b", "b + a")}),
    (
        "pytest",
        "test, fixture and import added",
        {"calc.py": DOUBLE, PY: samples.PYTEST.replace("add, neg", "add, double, neg") + FIXTURE},
    ),
    (
        "pytest",
        "file added",
        {"tests/test_more.py": "from calc import neg\n\n\ndef test_two():\n    assert neg(2) == -2\n"},
    ),
    ("pytest", "case added", {"calc.py": DOUBLE, PY: ("(0, 0)]", "(0, 0), (-4, 4)]")}),
    ("pytest", "assertion appended", {"calc.py": DOUBLE, PY: ("== 7\n", "== 7\n    assert add(1, 1) == 2\n")}),
    ("pytest", "reformatted", {"calc.py": DOUBLE, PY: ('"a, want", [', "\n    'a, want',  # two cases\n    [")}),
    ("pytest", "cases given ids", {PY: ("(0, 0)]", '(0, 0)], ids=["one", "zero"]')}),
    ("pytest", "version raised", {"pyproject.toml": ('"calc"\n', '"calc"\nversion = "2"\n')}),
    ("unittest", "class added", {"calc.py": DOUBLE, UNIT: samples.UNITTEST + NEW_CLASS}),
    (
        "jest",
        "describe block added",
        {"calc.js": ("a + b", "b + a"), JS: ("toBe(-1);\n});\n", "toBe(-1);\n});\n" + DESCRIBE)},
    ),
    (
        "vitest",
        "test and import added",
        {
            "calc.mjs": ("export const neg", "export const one = 1;\nexport const neg"),
            TS: ("neg }", "neg, one }", 'test("negates"', 'test("one", () => expect(one).toBe(1));\ntest("negates"'),
        },
    ),
    ("node", "reformatted", {"calc.js": ("a + b", "b + a"), JS: ('"', "'", ";\n", "\n")}),
    (
        "go",
        "test, case and import added",
        {
            "calc.go": ("a + b", "b + a"),
            GO: ('"testing"', '(\n\t"fmt"\n\t"testing"\n)', "func TestNeg", GO_NEW, "{0, 0}", "{0, 0}, {-4, 4}"),
        },
    ),
    (
        "cargo",
        "inline test added",
        {
            RS: (
                "a + b",
                "b + a",
                "    use super::*;\n",
                "    use super::*;\n    #[test]\n    fn two() { assert_eq!(neg(2), -2); }\n",
            )
        },
    ),
    ("shell", "file added", {"calc.sh": ("a + b", "b + a"), "tests/test_one.sh": 'test "$(sh calc.sh 1 0)" = 1\n'}),
]
WITH_A_RUN = [
    ("pytest", "file moved", {PY: None, "tests/unit/test_sums.py": samples.PYTEST}),
    ("pytest", "test moved", {PY: (ASSERTS, ""), "tests/test_sums.py": f"from calc import add\n\n\n{ASSERTS}"}),
    ("pytest", "renamed", {PY: ("test_add", "test_sum_of_two", "test_neg", "test_opposite")}),
    ("pytest", "parametrised", {PY: (ASSERTS, PARAMETRISED)}),
    ("pytest", "helper extracted", {PY: (ASSERTS, WITH_HELPER)}),
    ("pytest", "split", {PY: ("== 5\n", "== 5\n\n\ndef test_add_nothing():\n")}),
    (
        "pytest",
        "assertions merged",
        {PY: ("add(2, 3) == 5\n    assert add(7, 0) == 7", "(add(2, 3), add(7, 0)) == (5, 7)")},
    ),
    (
        "pytest",
        "conftest added",
        {"tests/conftest.py": "import pytest\n\n\n@pytest.fixture\ndef four():\n    return 4\n"},
    ),
    ("pytest", "runner's settings changed", {"pyproject.toml": ("testpaths", 'addopts = "-ra"\ntestpaths')}),
    ("unittest", "class renamed", {UNIT: ("class Calc", "class Sums")}),
    ("unittest", "subtests", {UNIT: (UNIT_ASSERTS, SUBTESTS)}),
    (
        "unittest",
        "assertion inserted",
        {UNIT: ("test_neg(self):\n", "test_neg(self):\n        self.assertFalse(neg(0))\n")},
    ),
    ("jest", "parametrised", {JS: (EXPECTS, EACH)}),
    (
        "vitest",
        "put in a describe block",
        {TS: ('test("adds"', 'describe("calc", () => {\ntest("adds"', "-1);\n", "-1);\n});\n")},
    ),
    ("node", "renamed", {JS: ('"adds"', '"adds two numbers"')}),
    ("node", "file moved", {JS: None, "test/sums.js": samples.NODE.replace("./calc", "../calc")}),
    ("node", "made stricter", {JS: ("assert.equal", "assert.strictEqual")}),
    ("go", "helper extracted", {GO: (GO_CHECK, GO_HELPER)}),
    ("go", "table of subtests", {GO: (GO_CHECK, GO_SUBTESTS)}),
    ("cargo", "renamed", {RS: ("fn adds", "fn sums")}),
    ("cargo", "moved out of the source", {RS: RUST_CODE, "tests/calc.rs": RUST_TESTS.replace("super", "calc")}),
    ("shell", "file renamed", {"tests/test_add.sh": None, "tests/test_sum.sh": 'test "$(sh calc.sh 2 3)" = 5\n'}),
]
# Each is like another change. CI keeps at least 30, over all the runners.
LONG = {
    *(("pytest", change) for change in ("test moved", "split", "assertions merged", "conftest added")),
    ("node", "made stricter"),
    ("go", "helper extracted"),
    ("cargo", "renamed"),
}


def table(rows):
    cases = [
        (long if (runner, change) in LONG else pytest.param)(runner, edits, id=f"{runner}: {change}")
        for runner, change, edits in rows
    ]
    return pytest.mark.parametrize(("runner", "edits"), cases)


@table(WITHOUT_A_RUN)
def test_adding_tests_lands_without_an_extra_run(tmp_path, runner, edits):
    repo = SampleRepo(tmp_path, runner)

    assert repo.judge(repo.commit(edits)) == []
    assert repo.extra_runs == 0


@table(WITH_A_RUN)
def test_tidying_tests_lands_after_one_extra_run(tmp_path, runner, edits):
    repo = SampleRepo(tmp_path, runner)
    repo.commit({"NOTES": "Something other than tests changes too.\n"})

    assert repo.judge(repo.commit(edits)) == []
    assert repo.extra_runs == 1
