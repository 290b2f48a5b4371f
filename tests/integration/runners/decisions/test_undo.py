"""`undo` takes a landed run back with a checked revert."""

import json

import pytest

from lanes.layouts import LAYOUTS
from runners.decisions.undo import _without_ticks_between

TASK = ".ai/task.md"
TICKS = f"""
    sed -i "s/- \\[ \\] Step $N/- [x] Step $N/" {TASK}; git add {TASK}
    [ $N != 2 ] || {{ echo Done > DONE.md; git add DONE.md; }}
    commit file-$N.txt
"""


def two_steps_done(project, **settings):
    project.loop()
    project.commit({TASK: project.read(TASK) + "\n## Plan\n- [ ] Step 1\n- [ ] Step 2\n"})
    project.agent(TICKS, **settings).cli("run", "--runs", "2")
    assert project.lane()["state"] == "done"
    return [run["id"] for run in project.runs()]


def undoes_the_first(project, first):
    assert "reverted by" in project.cli("undo", "--lane", "main", "--run", first, "--reason", "Wrong idea").stdout
    assert project.verdicts() == ["undone", "accepted"]
    assert 'Revert "Write file-1.txt"' in project.git("log", "--format=%s", "main")
    assert [project.landed(f"file-{n}.txt") for n in (1, 2)] == [False, True]
    rewards = [(run["reward"], run["reward_withdrawn"]) for run in project.runs()]
    assert rewards == [("none", "primary"), ("primary", None)]
    assert project.lane()["roi"]["rewards"]["primary"] == 1
    assert "- [ ] Step 1\n- [x] Step 2" in project.read(TASK)
    assert not (project.root / "DONE.md").exists()


def test_undo_reverts_the_run_its_tick_and_the_claim_and_tells_the_next_run(project):
    first, _ = two_steps_done(project)
    undoes_the_first(project, first)
    assert (project.git("status", "--porcelain"), project.calls()) == ("", 2)
    assert "undone already" in project.cli("undo", "--run", first, code=1).stdout
    project.cli("run", "--once", "--resume")
    assert "undid the work of run 1" in project.prompt(3)
    assert "Wrong idea" in project.prompt(3)
    assert (project.landed("file-1.txt"), project.landed("file-3.txt")) == (False, True)


@pytest.mark.long
def test_after_an_undo_the_status_no_longer_says_that_the_done_claim_holds(project):
    project.write({"plan.md": "- [ ] W-1: One\n- [ ] W-2: Two\n"})
    project.cli("init", "--from", "plan.md", "--private", "--check", "true")
    finish_item = f'commit $LOOP_ITEM; sed -i "s/. ] $LOOP_ITEM:/[_] $LOOP_ITEM:/" {TASK}'
    project.agent(f'if [ "$LOOP_ITEM" ]; then {finish_item}; else echo Done > DONE.md; fi', workers=2).cli("run")
    assert project.lane()["state"] == "done"
    project.cli("undo", "--item", "W-2")
    assert project.lane()["reason"] == "1 of 2 items done"


@pytest.mark.long
def test_undo_in_place_is_refused_for_a_conflict_or_a_red_check_and_then_changes_nothing(project):
    first, second = two_steps_done(project, workspace="in-place", checks=["[ -e file-1.txt ] || [ ! -e user.txt ]"])
    project.commit({"file-2.txt": "edited\n", "user.txt": ""})
    tip = project.git("rev-parse", "main")
    project.git("switch", "--quiet", "--create", "other")
    assert "check out main first" in project.cli("undo", "--run", first, code=1).stdout
    project.git("switch", "--quiet", "main")
    assert "later commits build on it" in project.cli("undo", "--run", second, code=1).stdout
    assert "fails a check" in project.cli("undo", "--run", first, code=1).stdout
    assert (project.git("rev-parse", "main"), project.verdicts()) == (tip, ["accepted"] * 2)
    assert "- [x] Step 1" in project.read(TASK)
    assert project.read("DONE.md")
    project.git("rm", "-q", "user.txt")
    project.git("commit", "-qm", "Do without it")
    undoes_the_first(project, first)


@pytest.mark.long
def test_a_tick_is_opened_in_a_task_file_that_has_moved_since(project):
    first, _ = two_steps_done(project)
    moved = ".ai/lanes/main/task.md"
    (project.root / moved).parent.mkdir(parents=True)
    project.git("mv", TASK, moved)
    project.git("commit", "-qm", "Name the lane")
    project.cli("undo", "--run", first)
    assert "- [ ] Step 1\n- [x] Step 2" in project.read(moved)


@pytest.mark.long
def test_runs_that_landed_together_are_undone_together(project):
    project.loop().agent("commit file-$N.txt", land="review").cli("run", "--runs", "2", code=1)
    project.signal("drain")
    first = project.runs()[0]["id"]
    assert "reject its work instead" in project.cli("undo", "--run", first, code=1).stdout
    project.cli("accept")
    assert "landed together" in project.cli("undo", "--run", first).stdout
    assert (project.verdicts(), project.landed("file-2.txt")) == (["undone"] * 2, False)
    assert not project.reader().record.history("main").has_progress
    assert project.reader().record.history("main").lane_history.rewarded_at is None


def test_only_the_story_that_the_run_passed_is_opened_again():
    def stories(*passes):
        rows = [{"id": f"US-{n}", "title": f"Story {n}", "passes": each} for n, each in enumerate(passes)]
        return json.dumps({"userStories": rows}, indent=2).encode()

    before, after, now = stories(True, False, False), stories(True, True, False), stories(True, True, True)
    assert _without_ticks_between(LAYOUTS["ralph"], now, before, after) == stories(True, False, True)
