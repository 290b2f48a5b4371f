"""A backlog follows the plan that was imported from it."""

from pathlib import Path

import pytest

from lanes.backlogs.reading import read_backlog
from lanes.layouts import DEFAULT_LAYOUT
from lanes.record.facts import StartOptions
from runners.commands.plan_edits import with_backlog
from runners.context.worker_context import WorkerContext
from runners.landing.removed_work import record_removed_work
from tests.support.clock import FakeClock
from tests.support.operator import Operator
from tests.support.plans import TASK, item_agent, prompts, states, write_plan

SOURCE = ".claude/specs/001-door/tasks.md"  # a gate holds an agent's own change to such a path
LIST = "# Tasks\n\n- [ ] T001 [P] Sand\n- [ ] T002 [P] Prime\n"


def import_backlog(project, path):
    plan, backlog = project.read(TASK).encode(), read_backlog(project.root, Path(path))
    return with_backlog(project.reader().repo, DEFAULT_LAYOUT, plan, TASK, backlog)


@pytest.mark.long
def test_a_landing_ticks_the_source_and_an_undo_unticks_it(project):
    project.commit({SOURCE: LIST})
    write_plan(project, {}, private=True).write({SOURCE.replace("tasks", "spec"): "Blue\n"})
    project.write({TASK: import_backlog(project, SOURCE)[0]})
    script = f"""
        cp {SOURCE.replace("tasks", "spec")} "$SCRATCH/spec"
        sed -i 's/\\[ \\]/[X]/' {SOURCE}; git commit -qam "Tick them all"; finish
    """
    item_agent(project, script, workers=2)
    status = project.git("status", "--porcelain")
    project.supervise(FakeClock(), runs=1)
    assert (project.read(SOURCE), project.git("status", "--porcelain")) == (LIST.replace("[ ]", "[x]"), status)
    assert (project.scratch / "spec").read_text() == "Blue\n"
    assert "001-door/results/T001.md" in prompts(project, "T001")[0]
    assert len(project.git("rev-list", "main", "--", SOURCE).split()) == 3

    first = next(run for run in project.reader().record.runs() if run.item == "T001")
    assert Operator(project).decide("undo", "main@T001", run=first.id).state == "in_effect"
    assert (project.read(SOURCE), project.git("status", "--porcelain")) == (
        LIST.replace("[ ] T002", "[x] T002"),
        status,
    )
    assert (states(project)["T002"], project.landed("T001.txt")) == ("landed", False)


def test_an_uncommitted_list_is_ticked_in_the_checkout_and_beads_is_never_written(project):
    beads, issues = ".beads/issues.jsonl", '{"id": "s-1", "title": "Sand"}\n'
    write_plan(project, {}, private=True).commit({beads: issues})
    empty = project.read(TASK)
    assert [lane["name"] for lane in project.status()["lanes"]] == ["main", "beads"]
    project.write({TASK: import_backlog(project, beads)[0], "TODO.md": "- [ ] Mow\n"})
    project.write({TASK: import_backlog(project, "TODO.md")[0]})
    assert [lane["name"] for lane in project.status()["lanes"]] == ["main"]
    item_agent(project, "finish", workers=2).supervise(FakeClock(), runs=1)
    assert states(project) == {"s-1": "landed", "W-1": "landed"}
    assert (project.read(beads), project.read("TODO.md")) == (issues, "- [x] Mow\n")
    project.write({TASK: empty})
    assert import_backlog(project, beads)[1].summary == f"no new item from {beads}; 1 imported before"


@pytest.mark.long
@pytest.mark.parametrize("is_private", [True, False])
def test_an_uncommitted_list_follows_a_reset_and_the_return_of_the_work(project, is_private):
    write_plan(project, {}, private=is_private).write({"TODO.md": "- [ ] Mow\n"})
    (project.write if is_private else project.commit)({TASK: import_backlog(project, "TODO.md")[0]})
    before = project.git("rev-parse", "HEAD")
    item_agent(project, "finish", workers=1).supervise(FakeClock(), runs=1)
    landed = project.git("rev-parse", "HEAD")
    assert project.read("TODO.md") == "- [x] Mow\n"
    for commit, text in ((before, "- [ ] Mow\n"), (landed, "- [x] Mow\n")):
        project.git("reset", "--quiet", "--hard", commit)
        reader = project.reader()
        record_removed_work(WorkerContext(reader, reader.read_repo().specs["main"], StartOptions(), FakeClock()))
        assert project.read("TODO.md") == text
