import pytest

from runners.landing.dropped_steps import compare_plans
from tests.support.project import TASK

PLAN = TASK.format(name="main", used=0, limit=30, goal="Export") + "\n## Plan\n- [x] Design it\n"
STEP = "- [ ] Round the total\n"


def dropped(project, before, after):
    reader = project.reader()
    (spec,) = reader.read_repo().specs.values()
    reader.record.close()
    return compare_plans(spec, before.encode(), after.encode())


def test_steps_that_are_ticked_reworded_or_split_are_not_dropped(project):
    project.loop()
    for each in ("", "- [ ] ~~Round the total~~\n", f"\n## Later\n{STEP}"):
        assert dropped(project, PLAN + STEP, PLAN + each) == ("Round the total",)
    assert dropped(project, PLAN + STEP, PLAN.replace("Design it", "Design it well")) == ("Round the total",)
    for each in ("- [x] Round the total (in cart.py)\n", "- [ ] Round the sum\n", "- [ ] Add up\n- [ ] Round that\n"):
        assert dropped(project, PLAN + STEP, PLAN + each) == ()
    assert dropped(project, PLAN + STEP, PLAN.replace("- [x] Design it\n", STEP)) == ()


def test_where_ticks_end_a_task_only_its_last_open_steps_count_as_dropped(project):
    plan = "# Plan\n\n- [x] Design\n- [ ] Write\n- [ ] Test\n"
    project.commit({"PROMPT.md": "Work on fix_plan.md\n", "fix_plan.md": plan})
    assert dropped(project, plan, "# Plan\n\n- [x] Design\n- [x] Write\n") == ("Test",)
    assert dropped(project, plan, plan.replace("- [ ] Write\n", "")) == ()


@pytest.mark.long
@pytest.mark.parametrize(("is_private", "workspace"), [(False, "worktree"), (True, "worktree"), (False, "in-place")])
def test_work_that_drops_steps_lands_and_only_the_later_claim_is_held(project, is_private, workspace):
    plan = PLAN + "- [ ] Write parser\n- [ ] Test parser\n- [ ] Docs\n"
    (project.write if is_private else project.commit)({".ai/task.md": plan})
    merge = "sed -i '/Test parser/d; s/.*Write parser/- [x] Write and test it/' .ai/task.md; commit a.txt"
    finish = "sed -i 's/.*Docs/- [x] Docs/' .ai/task.md; commit b.txt; echo done > DONE.md"
    project.agent(f"if [ -e a.txt ]; then {finish}; else {merge}; fi", workspace=workspace).cli("run", "--once")
    assert project.landed("a.txt")
    project.cli("run", "--once", code=1)
    assert project.verdicts() == ["accepted", "candidate"]
    assert "2 steps dropped from the plan: Write parser, Test parser" in project.lane()["reason"]
    project.cli("accept")
    assert project.lane()["state"] == "done"


@pytest.mark.long
@pytest.mark.parametrize("cause", ["operator", "replan", "ticked after all"])
def test_a_claim_lands_if_the_operator_wanted_the_step_gone_or_it_is_back(project, cause):
    project.commit({".ai/task.md": PLAN + STEP})
    first = "" if cause == "operator" else "sed -i '/Round the/d' .ai/task.md"
    project.agent(first if cause == "replan" else f"{first}\ncommit a.txt")
    if cause == "replan":
        project.signal("replan", "--reason", "Less will do")
    project.cli("run", "--once")
    task = project.read(".ai/task.md").replace(STEP, "")
    back = "- [x] Round the total\n" if cause == "ticked after all" else ""
    project.commit({".ai/task.md": task.replace("## Plan\n", f"## Plan\n{back}"), "note.txt": ""})
    project.agent("commit b.txt; echo done > DONE.md").cli("run", "--once")
    assert project.lane()["state"] == "done"
