"""Candidates wait for the operator's `accept` or `reject`."""

import pytest

from tests.support.project import TASK, barrier

WORK = "commit file-$N.txt"


def candidates(project, number, **settings):
    project.loop().agent(WORK, land="review", **settings).cli("run", "--runs", str(number), code=1)
    project.signal("drain")  # so that a decision starts no further run
    return [run["id"] for run in project.runs()]


@pytest.mark.long
def test_work_without_checks_lands_only_on_the_operators_word(project):
    project.loop().agent(WORK, checks=[]).cli("run", "--once", "--allow-red", code=1)
    lane = project.lane()
    assert (lane["state"], lane["needs_you"], project.landed("file-1.txt")) == ("review", True, False)

    assert "last started with --once" in project.cli("accept").stdout

    assert (project.verdicts(), project.landed("file-1.txt"), project.lane()["state"]) == (["accepted"], True, "idle")
    assert "no work to accept or reject" in project.cli("accept", code=1).stdout


def test_accepted_work_must_still_pass_the_checks(project):
    candidates(project, 1, checks=["[ ! -e file-1.txt ] || [ ! -e clash.txt ]"])
    project.commit({"clash.txt": ""})
    project.cli("accept", code=1)
    assert (project.verdicts(), project.landed("file-1.txt")) == (["failed_checks"], False)


@pytest.mark.long
def test_accept_takes_one_candidate_or_all(project):
    first, _, _ = candidates(project, 3)
    project.cli("accept", "--run", first)
    assert project.verdicts() == ["accepted", "candidate", "candidate"]
    assert not project.landed("file-2.txt")
    project.cli("accept")
    assert project.verdicts() == ["accepted"] * 3
    assert project.git("log", "-3", "--format=%s").split("\n") == [f"Write file-{n}.txt" for n in (3, 2, 1)]


@pytest.mark.long
def test_reject_saves_the_work_spares_what_is_below_and_tells_the_next_run(project):
    _, second, _ = candidates(project, 3)
    project.cli("reject", "--run", second, "--reason", "Too broad")
    assert project.verdicts() == ["candidate", "rejected", "rejected"]
    assert project.saved("file-3.txt") == {"3"}
    assert [project.landed(f"file-{n}.txt", "loop/main/0") for n in (1, 2)] == [True, False]
    project.cli("run", "--once", "--resume", code=1)
    assert "Too broad" in project.prompt(4)


def test_reject_resets_to_the_base_and_starts_the_lane_again(project):
    project.loop().agent(f"[ $N = 1 ] || barrier again; {WORK}", land="review").cli("run", "--runs", "1", code=1)
    project.cli("reject")
    project.reach("again")
    assert project.git("rev-parse", "loop/main/0") == project.git("rev-parse", "main")
    assert project.saved("file-1.txt") == {"1"}


@pytest.mark.long
def test_accept_during_a_run_does_not_cover_work_that_the_operator_has_not_seen(project):
    project.loop().agent(f"[ $N = 1 ] || barrier second; {WORK}", land="review").start("--runs", "2")
    project.reach("second")
    project.cli("accept")
    project.open("second")
    project.wait_stopped()
    assert project.verdicts() == ["accepted", "candidate"]


@pytest.mark.long
def test_accepting_an_old_candidate_does_not_turn_the_count_back(project):
    script = "[ $N != 1 ] || { touch a.txt; git add a.txt; git commit -qm Add -m 'Lane: main'; }"
    project.loop().agent(script, land="review").cli("run", "--runs", "2", code=1)
    project.signal("drain")
    project.cli("accept")
    assert project.lane()["run"]["used"] == 2


@pytest.mark.long
def test_a_candidate_survives_the_operators_edit_of_the_task(project):
    candidates(project, 1)
    project.commit({".ai/task.md": TASK.format(name="main", used=0, limit=40, goal="Make it fast")})
    project.cli("accept")
    assert "Run: 1 / 40" in project.read(".ai/task.md")
    assert "Make it fast" in project.read(".ai/task.md")


@pytest.mark.long
def test_an_accept_that_landed_just_before_a_crash_reads_as_in_effect(project):
    candidates(project, 1)
    project.hook("post-merge", barrier("landed"))
    project.cli("accept", "--detach")
    project.reach("landed")
    project.kill(project.lane()["supervisor_pid"])
    project.open("landed")
    project.cli("run")
    assert (project.verdicts(), project.lane()["signals"][-1]["state"]) == (["accepted"], "in_effect")


@pytest.mark.long
def test_red_work_above_a_candidate_is_not_forgotten(project):
    script = "case $N in 1) commit a.txt;; 2) commit broken;; esac"
    project.loop().agent(script, land="review").cli("run", "--runs", "3", code=1)
    assert project.verdicts() == ["candidate", "failed_checks", "failed_checks"]
    project.signal("drain")
    project.cli("accept")
    assert (project.landed("a.txt"), project.landed("broken")) == (True, False)
    project.cli("run", "--once", "--resume", code=1)
    assert "`test ! -e broken` failed" in project.prompt(4)
