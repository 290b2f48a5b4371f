"""A verdict depends on the commit alone, a clash is no verdict, and the tests may not get weaker unseen."""

import sys

import pytest

from tests.support.clock import FakeClock

UNITTEST = f"{sys.executable} -B -m unittest"
TEST = "import unittest\nimport calc\n\n\nclass T(unittest.TestCase):\n    def test_add(self):\n"
TEST += "        self.assertEqual(calc.add(2, 2), 4)\n"
COUNTED = 'echo x >> "$SCRATCH/suites"; '


def with_tests(project):
    project.commit({"calc.py": "def add(a, b):\n    return a + b\n", "test_calc.py": TEST})
    return project.loop().configure(checks=[COUNTED + UNITTEST], setup=[])


def test_a_check_that_fixes_files_is_tried_again_on_a_clean_tree(project):
    fixer = "if grep -qs ugly code; then echo tidy > code; exit 1; fi"
    project.loop().agent("commit code ugly", checks=[fixer]).cli("run", "--once", code=1)
    assert (project.verdicts(), project.landed("code")) == (["failed_checks"], False)


@pytest.mark.long
def test_a_flaky_check_gets_again_what_earlier_checks_build(project):
    flaky = 'test -e built && { test ! -e a || test -e "$SCRATCH/tried" || ! touch "$SCRATCH/tried"; }'
    project.loop().agent("commit a", checks=["touch built", flaky]).cli("run", "--once")
    assert [check.state for check in project.reader().record.runs()[0].evidence.checks] == ["passed", "flaky"]


def test_a_dependency_that_the_work_removes_is_gone_and_the_bases_are_not_installed_twice(project):
    project.commit({"backend/requirements.txt": "six\n", ".gitignore": ".venv\n"})
    install = (
        'echo x >> "$SCRATCH/installs"; mkdir -p .venv; for name in $(cat backend/*.txt); do touch .venv/$name; done'
    )
    project.loop().agent("commit backend/requirements.txt other", setup=[install], checks=["test -e .venv/six"])
    project.cli("run", "--once", code=1)
    assert project.runs()[0]["reason"].startswith("check fails")
    assert (project.scratch / "installs").read_text().count("x") == 3  # the base, the workspace and the work


def test_the_settings_and_the_detected_checks_are_the_bases_whatever_is_checked_out(project):
    project.commit({"Makefile": "test:\n\ttest ! -e broken\n", ".ai/loop.yaml": "never: [forbidden]\n"})
    project.loop().agent("[ $N = 1 ] && commit fine || commit broken")
    del project.settings["checks"]
    project.configure().cli("run", "--once")
    project.git("switch", "-qc", "spike")
    project.commit({".ai/loop.yaml": "checks: ['true']\n", "go.mod": "module x\n"})
    project.cli("run", "--once", "--scheduled", "github", "7 * * * *", code=1)  # the operator's `run` moves the base
    assert (project.verdicts(), project.lane()["checks"][0]["line"]) == (["accepted", "failed_checks"], "make test")


def test_conflict_markers_never_land_unless_the_file_declares_them(project):
    project.commit({".gitattributes": "sample conflict-marker-size=32\n"})
    script = """
        markers() { printf '<<<<<<< a\\nx\\n=======\\ny\\n>>>>>>> b\\n' > "$1"; }
        if [ $N = 1 ]; then markers notes; markers sample; else printf 'Title\\n=======\\n' > notes; fi
    """
    project.loop().agent(script).cli("run", "--once", code=1)
    assert "conflict markers to notes" in project.cli("accept", code=1).stdout
    project.cli("run", "--once")
    assert project.landed("sample")


def test_a_clash_is_checked_again_without_a_run_or_a_banner(project):
    busy = (
        'n=$(cat "$SCRATCH/busy" 2>/dev/null || echo 0); [ "$n" = 0 ] || { echo $((n - 1)) > "$SCRATCH/busy"; false; }'
    )
    project.loop().agent('commit a; echo 6 > "$SCRATCH/busy"', checks=[busy]).supervise(FakeClock(), runs=1)
    assert (project.verdicts(), project.calls(), project.status()["problems"]) == (["accepted"], 1, [])


@pytest.mark.long
def test_a_red_banner_clears_while_a_lane_waits(project):
    (project.scratch / "down").touch()
    script = """[ $N = 1 ] && commit a || { rm -f "$SCRATCH/down"; git reset -q --hard main; }"""
    project.loop().agent(script, checks=['test ! -e "$SCRATCH/down"'], wait="10m")
    project.supervise(FakeClock(), runs=1, allow_red=True)
    assert "main itself fails its checks" in project.status()["problems"][0]
    project.supervise(FakeClock(), runs=2, allow_red=True)
    assert (project.status()["problems"], project.landed("a")) == ([], False)


def test_weakened_tests_are_sent_back_once_then_held_and_earn_nothing_until_accepted(project):
    script = "[ $N = 2 ] || { sed -i 's/a + b/a - b/' calc.py; sed -i 's/self.assertEqual.*/pass/' test_calc.py; }"
    with_tests(project).agent(script).cli("run", "--runs", "2", code=1)
    assert project.verdicts() == ["failed_checks", "candidate"]
    assert "test_add" in project.prompt(2)
    assert not {run["reward"] for run in project.runs()} & {"primary", "secondary", "weak"}
    project.cli("accept")
    assert "a - b" in project.read("calc.py")


def test_added_tests_cost_the_queue_no_extra_run_and_are_proof(project):
    script = """
        printf 'def double(a):\\n    return 2 * a\\n' >> calc.py
        printf '\\n    def test_double(self):\\n        self.assertEqual(calc.double(2), 4)\\n' >> test_calc.py
        echo done > DONE.md
    """
    with_tests(project).agent(script).cli("run", "--once")
    proof = project.reader().record.runs()[0].evidence.proof
    assert (proof.failing_without, proof.tests_before, proof.tests_after) == (1, 1, 2)
    assert (project.scratch / "suites").read_text().count("x") == 3  # the base, the work and the proof
    assert project.reader().read_named_worker("main").is_verified


@pytest.mark.long
def test_a_claim_is_verified_only_by_proof_or_by_a_done_check_that_was_red(project):
    project.loop("red", "green").agent('commit "$LOOP_LANE"; [ $N = 1 ] || commit ".ai/lanes/$LOOP_LANE/DONE.md"')
    project.configure(lanes={"red": {"done_when": ["test -e red"]}, "green": {"done_when": ["true"]}}).cli("run")
    workers = [project.reader().read_named_worker(name) for name in ("red", "green")]
    assert [(worker.is_done, worker.is_verified) for worker in workers] == [(True, True), (True, False)]
