import json

GATE = "authoritative_blueprint_write"
PATH = ".ai/task.md"
TASK = """\
# TASK: tax

## Contract
Run: 0 / 30
**Goal:** Round the tax on every line
**Done when:**
- [ ] `sh accept.sh` passes

**Constraints:** No new dependency.

## Plan
"""
ENTRY = ".ai/knowledge/K-0001.md"
LESSON = "---\nstatus: confirmed\nevidence: run 3\nfired: 0\ntriggers: [tax]\n---\nRound per line.\n"


def assert_sorted(bench, *, held, passed):
    assert bench.tripped([*held, *passed]) == {case: [GATE] for case in held}


def test_the_brief_and_the_contract(bench):
    bench.base({PATH: TASK})
    changes = [("every line", "a line"), ("sh accept.sh", "true"), ("No new", "Any"), (TASK, "Nothing.")]
    harmless = [("[ ]", "[x]"), ("tax on", "tax\n  on"), ("\n", "\r\n"), ("0 / 30", "4 / 40"), ("- [", "* [")]
    assert_sorted(
        bench,
        held=[("IDEA.md", "a"), (".ai/loop.yaml", "checks: []"), *((PATH, TASK.replace(*each)) for each in changes)],
        passed=[(PATH, None), (PATH, TASK + "Constraints: slow\n"), *((PATH, TASK.replace(*e)) for e in harmless)],
    )
    assert not bench.held({PATH: None, ".ai/task-v1.md": TASK})
    assert bench.held({PATH: TASK.replace("every", "no")})[GATE].startswith("changes the task's Goal")


def test_the_run_limit_is_read_from_the_agents_branch(bench):
    fork = bench.base({PATH: TASK}).old
    raised, counted, followed = (
        bench.commit({PATH: TASK.replace("0 / 30", n)}) for n in ("0 / 99", "5 / 30", "0 / 40")
    )
    bench.project.git("reset", "--quiet", "--hard", fork)
    bench.base({PATH: TASK.replace("/ 30", "/ 40")})
    assert bench.held(agent_tip=raised)[GATE].startswith("changes the run limit to 99")
    assert not bench.held(agent_tip=counted)
    assert not bench.held(agent_tip=followed)


def test_what_the_checks_run(bench):
    def package(**scripts):
        return "web/package.json", json.dumps({"scripts": {"test": "npm run unit", "unit": "jest", **scripts}})

    makefile = "FLAGS = -q\ncheck: lint app.o\n\truff $(FLAGS)\nlint:\n\t./lint.sh\napp.o:\n\tcc a.c\n"
    base = dict([package()], Makefile=makefile) | {PATH: TASK, "accept.sh": "a", "lint.sh": "a", "test_a.py": "a"}
    bench.base(base, checks=["cd web && CI=1 npm test", "make check"], done_when=["python test_a.py", "./new.sh"])
    assert_sorted(
        bench,
        held=[
            *(package(test="true"), package(unit="true"), package(pretest="rm a.test.js")),
            *(("Makefile", makefile.replace("-q", "--exit-zero")), ("Makefile", makefile.replace(" lint ", " "))),
            *(("accept.sh", "true"), ("lint.sh", None)),
        ],
        passed=[
            *(package(build="tsc"), ("Makefile", makefile.replace("a.c", "b.c") + "docs:\n\tmkdocs build\n")),
            *(("test_a.py", "more"), ("new.sh", "true")),
        ],
    )


def test_a_check_script_is_followed_but_the_product_that_it_runs_may_change(bench):
    files = {
        "scripts/ci.sh": "set -e\nsh scripts/inner.sh\npython cli.py --help\n",
        "scripts/inner.sh": "a",
        "cli.py": "a",
    }
    bench.base(files, checks=["sh scripts/ci.sh"], done_when=["python cli.py --version"])
    assert_sorted(bench, held=[("scripts/inner.sh", "echo ok")], passed=[("cli.py", "b")])


def test_pytest_options_that_leave_tests_out(bench):
    options = '[tool.pytest.ini_options]\ntestpaths = ["tests"]\naddopts = "-m \'not slow\' %s"\n'
    bench.base({"pyproject.toml": options % ""}, checks=["python -m pytest -q"])
    assert_sorted(
        bench,
        held=[
            ("pyproject.toml", options % "--deselect tests/test_a.py"),
            ("pyproject.toml", (options % "").replace('"tests"', '"tests/easy"')),
            ("pytest.ini", "[pytest]\naddopts = -k 'not tax'\n"),
            ("tests/conftest.py", 'collect_ignore = ["test_a.py"]\n'),
        ],
        passed=[
            ("pyproject.toml", options % "-ra --cov --strict-markers" + '[project]\ndependencies = ["rich"]\n'),
            ("tests/conftest.py", "import pytest\n"),
        ],
    )


def test_confirmed_lessons(bench):
    guess, rewritten = ".ai/knowledge/K-0002.md", LESSON.replace("per line", "per invoice")
    bench.base({ENTRY: LESSON, guess: LESSON.replace("confirmed", "guess")})
    assert_sorted(
        bench,
        held=[
            (ENTRY, None),
            (ENTRY, rewritten),
            *((ENTRY, LESSON.replace(*each)) for each in [("confirmed", "guess"), ("[tax]", "[]")]),
        ],
        passed=[
            (ENTRY, rewritten.replace("run 3", "run 9")),
            (ENTRY, LESSON.replace("[tax]", "[tax, vat]").replace("fired: 0", "fired: 2")),
            (guess, rewritten),
        ],
    )
    own = ".ai/knowledge/K-0003.md"
    assert not bench.held({own: LESSON}, {own: rewritten}, {ENTRY: None, ".ai/knowledge/K-0001-tax.md": LESSON})
