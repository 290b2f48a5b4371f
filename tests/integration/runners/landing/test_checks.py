"""The checks at landing: hung, flaky, red on the base too, and red only together."""

import time

import pytest

from lanes.views.work.landed import FLAKY
from runners.snapshot.build import take_snapshot

# Fails once for each file in bugs/, and while the world outside the repository is down.
SUITE = """
for bug in bugs/* "$SCRATCH/outage"; do [ ! -e "$bug" ] || { echo "FAILED ${bug##*/}"; red=1; }; done; [ -z "$red" ]
""".strip()


def states(run):
    return [(check["line"], check["state"]) for check in run["checks"]]


def test_a_hung_check_is_killed_and_red(project):
    check = "test ! -e hang || { setsid sleep 600 & sleep 600; }"
    project.loop().agent("commit hang", checks=[check], check_timeout=2).cli("run", "--once", code=1)
    [run] = project.runs()
    assert (run["verdict"], states(run), project.landed("hang")) == ("failed_checks", [(check, "failed")], False)
    assert "timed out after 2s" in run["reason"]
    assert not [process for process in project.processes() if process.name() == "sleep"]


def test_a_check_that_passes_the_second_time_is_flaky_and_the_work_lands(project):
    check = 'test ! -e a.txt || test -e "$SCRATCH/again" || { : > "$SCRATCH/again"; echo unlucky; false; }'
    project.loop().agent("commit a.txt", checks=[check]).cli("run", "--once")
    [run] = project.runs()
    assert (run["verdict"], states(run)) == ("accepted", [(check, "flaky")])
    assert (run["checks"][0]["output"], "flaky" in run["reason"]) == ("unlucky\n", True)


@pytest.mark.long
def test_a_flaky_check_names_its_test_and_is_a_risk_of_the_landed_change(project):
    test = """
import os, unittest
class T(unittest.TestCase):
    def test_luck(self):
        again = os.environ["SCRATCH"] + "/again"
        if os.path.exists("a.txt") and not os.path.exists(again):
            open(again, "w").close()
            self.fail()
"""
    project.loop().commit({"test_a.py": test})
    project.agent("commit a.txt", checks=["python3 -B -m unittest"]).cli("run", "--once")
    [landed] = take_snapshot(project.reader(), time.time(), since=0).landed
    assert FLAKY in landed.risks
    assert "test_luck" in landed.flaky_checks[0].summary


@pytest.mark.long
def test_a_failure_that_the_base_has_too_is_one_banner_and_counts_against_no_lane(project):
    project.loop("api", "web").commit({"bugs/old": ""})
    project.agent('commit "$LOOP_LANE.txt"', checks=[SUITE]).cli("run", "--runs", "3", "--allow-red", code=1)

    status = project.status()
    [banner] = status["problems"]
    assert banner.startswith("main itself fails its checks")
    assert "FAILED old" in banner
    assert [lane["state"] for lane in status["lanes"]] == ["idle", "idle"]
    assert [states(run) for run in project.runs()] == [[(SUITE, "fails_on_base")]] * 6
    assert "You are stuck" not in project.prompt(3, "api")
    assert not project.landed("api.txt")

    project.git("rm", "-q", "bugs/old")
    project.git("commit", "-qm", "Mend it")
    assert project.status()["problems"] == []
    project.cli("run", "--once", "--lane", "api")
    assert project.landed("api.txt")


@pytest.mark.long
def test_a_new_failure_on_a_red_base_counts(project):
    project.loop().commit({"bugs/old": ""})
    project.agent("commit bugs/new", checks=[SUITE]).cli("run", "--allow-red", code=1)
    assert (project.lane()["state"], project.calls()) == ("blocked", 3)
    assert states(project.runs()[0]) == [(SUITE, "failed")]


@pytest.mark.long
def test_the_banner_stays_until_the_check_that_raised_it_passes(project):
    project.loop().agent("mark outage; [ $N = 1 ] && commit a.txt || commit broken", checks=["test ! -e broken", SUITE])
    (project.scratch / "outage").touch()
    for _ in range(2):
        project.cli("run", "--once", "--allow-red", code=1)
    assert len(project.status()["problems"]) == 1

    (project.scratch / "outage").unlink()
    project.cli("reject")
    project.cli("verify")
    assert project.status()["problems"] == []


def test_two_lanes_that_are_red_only_together_never_both_land(project):
    project.loop("api", "web").agent('commit "$LOOP_LANE.txt"; barrier "$LOOP_LANE"')
    project.configure(checks=["! { test -e api.txt && test -e web.txt; }"]).start("--once")
    for step in (project.reach, project.open, project.wait_stopped):
        step("api")
        step("web")
    assert sorted(project.verdicts()) == ["accepted", "failed_checks"]
    assert project.landed("api.txt") != project.landed("web.txt")
    assert project.status()["problems"] == []


@pytest.mark.long
def test_a_finish_shows_prose_as_not_checked_and_is_logged_once(project):
    done_when = "`test -e b.txt` passes; the page feels fast"
    project.loop().commit({".ai/task.md": project.read(".ai/task.md").replace("the checks pass", done_when)})
    project.agent("commit a.txt; [ $N = 1 ] || commit b.txt; commit DONE.md").cli("run")
    project.cli("verify")

    false, true = project.runs()
    assert ("test -e b.txt", "failed") in states(false)
    assert states(true)[1:] == [("test -e b.txt", "passed"), ("the page feels fast", "not_checked")]
    assert project.read(".ai/log.md").count(" · done · ") == 1
    assert " · done · 2 runs" in project.read(".ai/log.md")
