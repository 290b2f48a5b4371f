"""The operator's edit of a task reaches the next run, wherever the lane's work stands."""

import subprocess
from pathlib import Path

import pytest

from lanes.model.types import RunCount
from lanes.record.facts import Signal
from lanes.util.errors import LoopError
from runners.api.editing import GetNextPrompt, GetTaskText, GetWorkspaceInfo
from runners.commands.add_lane import add_lane
from runners.git.merging.line_merge import merge_lines
from runners.process.clock import Clock
from runners.signals.send import send_to_worker
from runners.signals.task_drafts import TaskEdit
from tests.support.programs import require

TASK = ".ai/task.md"
NOT_GATED = "checks pass, but it builds on work that awaits you"
# The first run writes right below the contract, where git could not merge an edit of that.
NOTES = """
[ $N = 1 ] && sed -i 's/^\\*\\*Done when.*/&\\n## Notes\\nTried apples/' .ai/task.md
echo "Run $N was here" >> .ai/task.md; git add .ai/task.md; commit a$N.txt
"""


def edit(project, changes, before=None):
    reader = project.reader()
    before = after = before or GetTaskText("main").answer(reader, 0).data
    for old, new in changes.items():
        assert old.encode() in after
        after = after.replace(old.encode(), new.encode())
    send_to_worker(
        reader, "main", Signal("edit_task", edit=TaskEdit(before, after).save(reader.repo)), 0, restart=False
    )


def receipt(project):
    return [each for each in project.reader().record.history("main").sent_signals if each.signal.edit][-1]


@pytest.mark.long
def test_an_edit_of_unlanded_work_is_merged_is_held_by_no_gate_and_a_clash_loses_nothing(project):
    project.loop().agent(NOTES, land="review")
    stale = project.read(TASK).encode()
    project.supervise(Clock(), runs=1)
    edit(project, {"the checks pass": "pears are sold", "Tried apples": "Try plums"})
    edit(project, {"Try plums": "Try figs"})  # it builds on the edit that waits
    project.configure(land="auto").supervise(Clock(), runs=1)
    assert "pears are sold" in project.prompt(2)
    assert project.reader().record.runs()[-1].reason == NOT_GATED
    send_to_worker(project.reader(), "main", Signal("accept"), 0, restart=False)
    project.supervise(Clock(), runs=0)
    assert all(words in project.read(TASK) for words in ("pears are sold", "Try figs", "Run 1 was", "Run: 2 / 30"))

    edit(project, {"the checks pass": "dates are sold"}, before=stale)
    project.supervise(Clock(), runs=0)
    assert receipt(project).state == "refused"
    assert "dates are sold" in Path(receipt(project).reason.rpartition(" kept in ")[2]).read_text()

    edit(project, {"Make it work": "Sell figs", "/ 30": "/ 40"})
    project.supervise(Clock(), runs=0)
    assert "Sell figs" in project.git("show", f"loop/main/0:{TASK}")
    assert project.reader().read_named_worker("main").run_count == RunCount(2, 40)
    assert not project.git("status", "--porcelain")


def test_an_edit_during_a_run_in_place_waits_for_its_end_and_no_gate_holds_it(project):
    project.loop().agent(f"[ $N = 1 ] && barrier work\n{NOTES}", workspace="in-place")
    project.start("--runs", "2")
    project.reach("work")
    edit(project, {"Make it work": "Sell pears"})
    assert "Sell pears" not in project.read(TASK)
    assert GetWorkspaceInfo("main").answer(project.reader(), 0).used_by == "Run 1 of main"
    project.open("work")
    project.wait_stopped()
    assert "Sell pears" in project.prompt(2)
    assert project.verdicts() == ["accepted", "accepted"]


@pytest.mark.long
def test_no_gate_holds_an_edit_in_place_while_earlier_work_waits(project):
    project.loop().agent(NOTES, workspace="in-place", land="review")
    project.supervise(Clock(), runs=1)
    edit(project, {"Make it work": "Sell pears"})
    project.configure(land="auto").supervise(Clock(), runs=1)
    assert "Sell pears" in project.prompt(2)
    assert project.reader().record.runs()[-1].reason == NOT_GATED


def test_the_preview_is_the_prompt_and_writes_nothing(project):
    project.loop().agent("commit a.txt")
    preview = GetNextPrompt("main").answer(project.reader(), 0)
    assert not project.reader().repo.state_dir.exists()
    project.supervise(Clock(), runs=1)
    assert project.prompt(1) == preview


@pytest.mark.parametrize(
    "settings", ["", "# mine\r\nlanes:  # all\r\n    main:\r\n        wait: 5\r\n", "lanes: {main: {}}", '{"wait": 1}']
)
def test_a_lane_is_added_beside_the_sole_one_with_a_check_of_its_own(project, settings):
    project.loop().agent("true").commit({".ai/loop.yaml": settings, "DONE.md": "Done\n"})
    project.write({"README.md": "mine"})
    add_lane(project.reader(), "api", "Serve pears", 'test "a: #b"', 0)
    main, api = map(project.reader().read_named_worker, ("main", "api"))
    assert (main.files.task.goal, main.checks, bool(main.files.claim)) == ("Make it work", ("test ! -e broken",), True)
    assert (api.files.task.goal, api.checks, api.files.claim) == ("Serve pears", ('test "a: #b"',), None)
    assert project.git("status", "--porcelain", "--", ":!.ai/loop.local.yaml") == "M README.md"


def test_a_hook_that_refuses_the_new_lane_leaves_all_as_it_was(project):
    def state():
        paths = [path for path in project.root.rglob("*") if ".git" not in path.parts]
        return {path: path.is_file() and path.read_bytes() for path in paths}, project.git("ls-files", "--stage")

    project.loop().agent("true").commit({"CLAUDE.md": "Be brief.\n"})
    project.write({"README.md": "staged", "DONE.md": "not committed", ".ai/loop.yaml": "wait: 5\n"})
    project.git("add", "README.md")
    project.hook("pre-commit", "echo >> .ai/lanes/main/task.md; echo no commits on Friday; exit 1")
    before = state()
    with pytest.raises(LoopError, match=r"nothing has changed\. git commit failed: no commits on Friday"):
        add_lane(project.reader(), "api", "Serve pears", "true", 0)
    assert state() == before


def test_neighbouring_lines_merge_and_the_same_line_clashes():
    assert merge_lines(b"a\nb\nc", b"A\nb\nc\nd\n", b"a\nB\nc") == (b"A\nB\nc\nd\n", [])
    assert merge_lines(b"a\nb\n", b"A\nx\n", b"a\nB\n") == (b"A\nB\n", [2])


@pytest.mark.long
def test_an_edit_is_signed_also_when_the_base_is_not_checked_out(project):
    key = project.scratch / "key"
    subprocess.run([require("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    project.loop().agent("commit a.txt", base="main").git("switch", "--quiet", "--create", "mine")
    for name, value in {"gpg.format": "ssh", "user.signingKey": str(key), "commit.gpgSign": "true"}.items():
        project.git("config", name, value)
    edit(project, {"Make it work": "Make it fast"})
    project.supervise(Clock(), runs=0)
    assert "Make it fast" in project.git("show", f"main:{TASK}")
    assert "gpgsig" in project.git("cat-file", "commit", "main")
