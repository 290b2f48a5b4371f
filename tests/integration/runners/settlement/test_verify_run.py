"""`verify`, which only tests, and `reopen`, which sets a claim aside."""

import json

import pytest

from tests.support.long_cases import long


def verify(project, code):
    """Returns its JSON, having seen that it landed nothing and started no agent."""
    before = project.git("rev-parse", "main"), project.calls()
    report = json.loads(project.cli("verify", "--json", code=code).stdout)
    assert (project.git("rev-parse", "main"), project.calls(), report["passed"]) == (*before, code == 0)
    return report


def claimed(project, *, tracked=True):
    """Another runner has made some runs, and says that the task is done."""
    project.loop(used=3).agent("true", done_when=["test -e b.txt"])
    project.commit({".ai/task.md": project.read(".ai/task.md") + "\n## Plan\n- [ ] Write b.txt\n"})
    (project.commit if tracked else project.write)({"DONE.md": "All done.\n"})
    return project


def test_an_outside_claim_is_done_only_once_it_is_verified(project):
    assert claimed(project).lane()["state"] == "claimed"
    checks = verify(project, 1)["checks"]
    assert [check["state"] for check in checks] == ["passed", "failed", "not_checked"]
    lane = project.lane()
    assert (lane["state"], lane["needs_you"]) == ("claimed", True)
    assert lane["reason"].startswith("claimed done, check fails: `test -e b.txt`")

    project.commit({"b.txt": "", ".ai/task.md": project.read(".ai/task.md").replace("[ ]", "[x]")})
    assert "done: checks pass; no test covers the change" in project.cli("verify").stdout
    assert project.lane()["state"] == "done"

    project.cli("init", "--goal", "The next thing")
    project.cli("run", "--once", "--commit-task")
    assert "Mend this first" not in project.prompt(1)


def test_an_outside_claim_with_no_work_behind_it_is_false(project):
    project.loop().agent("true").commit({"DONE.md": ""})
    assert "landed no change" in verify(project, 1)["reason"]


@pytest.mark.long
def test_a_done_lane_that_fails_for_a_while_is_done_again(project):
    project.loop().agent("commit a.txt; commit DONE.md", done_when=['test ! -e "$SCRATCH/outage"']).cli("run")
    (project.scratch / "outage").touch()
    verify(project, 1)
    assert project.lane()["state"] == "claimed"
    (project.scratch / "outage").unlink()
    verify(project, 0)
    assert project.lane()["state"] == "done"


@pytest.mark.long
def test_unlanded_work_is_tested_and_stays_where_it_is(project):
    project.loop().agent("commit CLAUDE.md").cli("run", "--once", code=1)
    report = verify(project, 0)
    assert "a gate holds it: touches CLAUDE.md" in report["reason"]
    project.configure(checks=["test ! -e CLAUDE.md"])
    assert verify(project, 1)["reason"].startswith("check fails")
    assert (project.verdicts(), project.lane()["state"]) == (["candidate"], "review")


def test_with_nothing_unlanded_the_base_is_tested(project):
    project.loop().agent("true")
    assert verify(project, 0)["reason"] == "the checks pass on main"
    project.commit({"broken": ""})
    assert verify(project, 1)["reason"].startswith("check fails")


def test_nothing_passes_where_there_is_nothing_to_run(project):
    project.loop().agent("true", checks=[], done_when=["false"])
    assert verify(project, 1)["reason"] == "there are no checks to run"


@pytest.mark.parametrize("tracked", [True, long(False)])
def test_reopen_sets_the_claim_aside_and_the_next_run_reads_why(project, tracked):
    claimed(project, tracked=tracked).write({"README.md": "mine\n"})
    verify(project, 1)
    project.cli("reopen")
    assert (project.git("status", "--porcelain", "-uno"), project.landed("DONE.md")) == ("M README.md", False)
    assert [path.read_text() for path in project.root.glob(".git/loop-tui/lanes/main/claim-*")] == ["All done.\n"]

    project.cli("run", "--once")
    assert "the operator reopened it. `test -e b.txt` failed" in project.prompt(1)
    assert "does not claim" in project.cli("reopen", code=1).stdout


def test_a_claim_that_is_reopened_untested_is_told_to_the_next_run(project):
    claimed(project).cli("reopen")
    project.cli("run", "--once")
    assert "the operator reopened it" in project.prompt(1)
