"""`item add` and `item edit`, and the requests that the screen sends for them."""

import re
from pathlib import Path

from msgspec import structs

from lanes.repo.paths import Repo
from runners.api.control import LocalControl
from runners.api.items import AddItem, EditItem, GetItem
from runners.signals.task_drafts import TaskEdit
from tests.support.plans import TASK, item_agent, prompts, ticked, write_plan


def test_items_are_added_and_edited_while_an_agent_works(project):
    item_agent(write_plan(project, {1: []}), "case $I in W-1) barrier one;; esac; finish", workers=1).start()
    project.reach("one")
    added = project.cli(
        "item", "add", "Paint", "Blue.\n- [ ] Depends: W-9", "--depends", "w-1", "--check", "test -e W-2.txt"
    )
    assert added.stdout == "main: added W-2; committed on main; the next run sees it\n"
    project.env["EDITOR"] = "sed -i s/Blue/Green/"
    project.cli("item", "edit", "W-2")
    plan = project.read(TASK)
    project.env["EDITOR"] = "sed -i 's/Depends: none/Depends: W-2/'"
    refused = project.cli("item", "edit", "W-1", code=1).stderr
    assert ("form a cycle" in refused, project.read(TASK)) == (True, plan)
    assert "Depends: W-2" in Path(re.search(r"kept in (\S+)", refused)[1]).read_text()
    assert project.cli("_complete", "items").stdout.split() == ["W-1", "W-2"]

    control = LocalControl(Repo(project.root))
    before = control.query(GetItem("main@W-2", "W-2"))
    assert (before.details, before.depends) == ("Green.\n- [ ] Depends: W-9", ("W-1",))
    edit = EditItem("main", before, structs.replace(before, title="Paint twice"))
    replies = [control.execute(each)[0] for each in (edit, edit, AddItem("main", "Dry", depends=("W-7",)))]
    assert [reply.ok for reply in replies] == [True, False, False]
    project.wait_until(lambda lane: lane.checklist[-1].title == "Paint twice")
    project.open("one")
    project.wait_stopped()
    assert (ticked(project), project.lane()["state"]) == ({"W-1", "W-2"}, "done")
    assert "Green." in prompts(project, "W-2")[0]


def test_a_tick_that_lands_before_an_edit_of_the_same_row_is_kept(project):
    write_plan(project, {1: []}).configure(workers=1)
    plan = project.read(TASK).encode()
    edit = TaskEdit(plan, plan.replace(b"Build", b"Make"))
    merged = edit.apply_to(plan.replace(b"[ ]", b"[x]"), project.reader().read_named_worker("main"))
    assert merged == (edit.after.replace(b"[ ]", b"[x]"), [])
