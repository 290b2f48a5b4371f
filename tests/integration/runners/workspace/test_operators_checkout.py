"""What the operator does in their own checkout while lanes run."""

import json
import shutil

import pytest

from lanes.record.facts import StartOptions
from runners.commands.launch import launch
from tests.support.programs import require_landlock
from tests.support.project import barrier
from tests.support.waiting import wait_for


def tracked_settings(project, **settings):
    """On the base alone: the branch `old` has neither the loop nor its settings."""
    project.git("branch", "old")
    project.loop().agent('commit "file$N"; barrier "$N"', **settings)
    (project.root / ".ai/loop.local.yaml").unlink()
    project.commit({".ai/loop.yaml": json.dumps(project.settings)})


def test_a_running_lane_keeps_its_settings_when_another_branch_is_checked_out(project):
    tracked_settings(project, land="review")
    project.start("--runs", "2")
    project.reach("1")
    project.git("switch", "--quiet", "old")
    project.open("1")
    project.open("2")
    project.wait_stopped()
    assert (project.calls(), project.verdicts()) == (2, ["candidate", "candidate"])


@pytest.mark.long
@pytest.mark.parametrize("tracked", [True, False])
def test_a_lane_whose_settings_are_deleted_stops_and_never_runs_on_the_defaults(project, tracked):
    require_landlock()  # without it, a second settings file turns the sandbox off
    if tracked:
        tracked_settings(project, land="review")
    else:
        project.loop().agent('commit "file$N"; barrier "$N"', land="review")
    project.start("--runs", "2")
    project.reach("1")
    reader = project.reader()
    shutil.rmtree(project.root / ".ai")
    project.open("1")
    wait_for(lambda: not reader.supervisor_lock("main").is_held(), "the supervisor to end")
    assert project.verdicts() == ["candidate"]
    assert "restore" in reader.record.history("main").last_stop.reason


def test_accept_lands_nothing_unchecked_when_the_settings_are_deleted(project):
    tracked_settings(project, land="review")
    project.open("1")
    project.cli("run", "--once", code=1)
    (project.root / ".ai/loop.yaml").unlink()
    assert "restore it, or commit its removal" in project.cli("accept", code=1).stdout
    assert not project.landed("file1")


@pytest.mark.long
def test_on_a_branch_without_the_loop_nothing_is_begun_and_the_bases_settings_decide(project):
    tracked_settings(project, land="review")
    project.open("1")
    project.cli("run", "--once", code=1)
    project.git("switch", "--quiet", "old")
    assert "check out main first" in project.cli("init", "--goal", "Next", code=1).stderr
    project.cli("accept")
    assert [check.line for check in project.reader().record.runs()[0].evidence.checks] == project.settings["checks"]


@pytest.mark.long
def test_accept_does_not_cover_a_run_that_is_still_in_flight(project):
    project.loop().agent("commit a.txt; barrier work", land="review").start("--once")
    project.reach("work")
    assert "nothing is ready for review" in project.cli("accept", code=1).stdout
    project.open("work")
    project.wait_stopped()
    assert project.verdicts() == ["candidate"]


@pytest.mark.long
def test_resolving_a_conflict_as_told_does_not_bring_back_a_commit_that_the_operator_removed(project):
    project.loop().commit({"mistake": "oops\n"})
    project.agent(r"""
        [ $N = 1 ] && { commit README.md ours; barrier work; exit; }
        $(sed -n 's/.*run `\(git rebase[^`]*\)`.*/\1/p' "$SCRATCH/prompt-main-2") -X theirs
    """).start("--runs", "2")
    project.reach("work")
    project.git("reset", "--quiet", "--hard", "HEAD~1")
    project.commit({"README.md": "the operator's\n"})
    project.open("work")
    project.wait_stopped()
    assert project.verdicts() == ["conflict", "accepted"]
    assert not project.landed("mistake")


@pytest.mark.long
def test_cancel_ends_a_post_merge_hook_and_the_landing_stands(project):
    project.loop().agent("commit a.txt").hook("post-merge", barrier("hook"))
    project.start()
    project.reach("hook")
    assert project.lane()["reason"] == "your post-merge hook"
    project.signal("cancel", "--wait")
    assert (project.lane()["state"], project.verdicts()) == ("cancelled", ["accepted"])


def test_a_start_that_waits_for_the_check_of_the_base_reports_it_red_or_unfinished(project):
    def start(patience):
        return launch(
            project.reader(), ["main"], StartOptions(), resume=False, commit_task=False, base_check_timeout=patience
        )[0]

    project.loop().agent("true").commit({"broken": ""})
    red = start(600)
    assert (red.supervisor_id, red.failed) == (None, True)
    assert "main fails its checks before any run" in red.reason

    project.wait_stopped()
    project.configure(checks=[barrier("base")])
    assert "still checking the base" in start(0.01).reason
    assert project.calls() == 0
