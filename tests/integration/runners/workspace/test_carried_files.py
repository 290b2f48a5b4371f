"""Loop files that are not committed reach the agent and come back, and never enter a ref."""

import json

import pytest

from tests.support.long_cases import long
from tests.support.plans import item_agent, write_plan
from tests.support.project import TASK, barrier

PRD = json.dumps(
    {"userStories": [{"id": f"S{n}", "title": f"story {n}", "priority": n, "passes": False} for n in (1, 2)]}, indent=1
)
TICK = """sed -i '0,/"passes": false/s//"passes": true/' prd.json; echo "note $N" >> progress.txt"""


def passes(project):
    return [story["passes"] for story in json.loads(project.read("prd.json"))["userStories"]]


@pytest.mark.parametrize("kind", ["untracked", long("ignored"), long("edited")])
def test_a_loop_runs_to_its_end_and_its_files_stay_out_of_git(project, kind):
    if kind == "ignored":
        project.commit({".gitignore": "prd.json\nprogress.txt\n"})
    if kind == "edited":
        project.commit({"prd.json": PRD.replace("story", "draft"), "progress.txt": "old\n"})
    project.write({"prd.json": PRD, "progress.txt": "mine\n"})
    project.agent(f'{TICK}; echo $N > "f$N"; git add -f -A; git commit -qm "Story $N"').cli("run")
    assert (passes(project), project.read("progress.txt")) == ([True, True], "mine\nnote 1\nnote 2\n")
    assert (project.lane()["state"], project.landed("f2")) == ("done", True)
    history = project.git("log", "--all", "--patch", "--format=")
    assert "story" not in history
    assert "note" not in history


@pytest.mark.parametrize("wipe", ["git clean -fdxq", long("git restore ."), long("git stash -qu")])
def test_an_agents_clean_up_costs_the_operator_nothing(project, wipe):
    project.commit({"prd.json": PRD.replace("story", "draft")})
    project.write({"prd.json": PRD, "progress.txt": "mine\n"})
    project.agent(f"{wipe}; commit a").cli("run", "--once")
    assert (project.read("prd.json"), project.read("progress.txt")[:5], project.landed("a")) == (PRD, "mine\n", True)


@pytest.mark.long
def test_each_held_run_has_its_own_ticks_and_the_operators_edit_is_merged(project):
    project.write({"prd.json": PRD})
    project.agent(f'{TICK}; commit "f$N"', land="review").cli("run", "--runs", "2", code=1)
    assert (passes(project), (project.root / "progress.txt").exists()) == ([False, False], False)
    project.write({"prd.json": PRD.replace("story 2", "a better story")})

    project.cli("accept", "--run", project.runs()[0]["id"])
    assert (passes(project), project.read("progress.txt")) == ([True, False], "note 1\n")
    project.cli("reject")
    project.wait_stopped()  # the lane goes on by itself
    project.cli("accept")
    assert (passes(project), project.read("progress.txt")) == ([True, True], "note 1\nnote 3\n")
    assert "a better story" in project.read("prd.json")


@pytest.mark.long
def test_the_gates_judge_a_change_to_a_carried_contract(project):
    project.write({".ai/task.md": TASK.format(name="main", used=0, limit=30, goal="Make it work")})
    project.agent("sed -i 's/Make it work/Do nothing/' .ai/task.md; commit a").cli("run", "--once", code=1)
    assert (project.verdicts(), "Make it work" in project.read(".ai/task.md")) == (["candidate"], True)


@pytest.mark.long
def test_workers_share_a_checklist_that_is_not_in_git(project):
    plan = "\n## Plan\n- [ ] A-1: one\n- [ ] A-2: two\n"
    project.write({".ai/task.md": TASK.format(name="main", used=0, limit=30, goal="Make it work") + plan})
    script = """
        if [ -z "$LOOP_ITEM" ]; then echo done > DONE.md; exit; fi
        commit "$LOOP_ITEM"; sed -i "s/\\[ \\] $LOOP_ITEM/[_] $LOOP_ITEM/" .ai/task.md
    """
    project.agent(script, workers=2).cli("run")
    assert project.read(".ai/task.md").count("[x]") == 2
    assert project.git("ls-tree", "-r", "--name-only", "main").split() == ["A-1", "A-2", "README.md"]
    assert project.lane()["state"] == "done"


def test_an_item_whose_line_the_operator_edits_during_its_checks_is_still_ticked(project):
    write_plan(project, {1: []}, private=True)
    check = f"test ! -e W-1.txt || {{ {barrier('check')}; }}"
    item_agent(project, "finish", workers=1, checks=[check]).start("--runs", "1")
    project.reach("check")
    project.write({".ai/task.md": project.read(".ai/task.md").replace("Build part 1", "Build the first part")})
    project.open("check")
    project.wait_stopped()

    assert "- [x] W-1: Build the first part" in project.read(".ai/task.md")
