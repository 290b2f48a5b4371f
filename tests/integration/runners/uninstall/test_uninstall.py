"""`uninstall` leaves nothing of ours, and all that is the operator's."""

import json
from pathlib import Path

import pytest

from lanes.layouts import LAYOUTS
from runners.schedulers.base import ScheduleOptions
from runners.schedulers.cron import Crontab
from tests.support.clock import FakeClock
from tests.support.long_cases import long
from tests.support.project import LOOP_TUI
from tests.support.terminal import Pty
from tests.support.waiting import wait_for
from tui.cli.main import main

LOCAL = ".ai/loop.local.yaml"
THEIRS = {
    "CLAUDE.md": "Be brief.",
    ".claude/settings.json": '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "make"}]}]},\n "a":1}',
}
NIGHT = """
    echo "- a note" >> "$LOOP_TASK_FILE"; mkdir -p .ai/knowledge
    printf -- '---\\nid: K-0001\\ntype: fact\\nstatus: guess\\n---\\nA lesson.\\n' > .ai/knowledge/K-0001.md
    commit a.txt; echo Done > DONE.md
"""


def everything(project):
    """Return the checkout's files and folders, and all in git's folder and the state folder that could be ours."""
    paths = (path for path in project.root.rglob("*") if ".git" not in path.parts)
    found = {str(path.relative_to(project.root)): path.is_file() and path.read_bytes() for path in paths}
    ours = [*project.root.glob(".git/**/*loop*"), *Path(project.env["XDG_STATE_HOME"]).glob("*")]
    refs = project.git("for-each-ref", "--format=%(refname)")
    return found | {"exclude": project.read(".git/info/exclude"), "refs": refs, "ours": ours}


def init(project, *args):
    assert main(["-C", str(project.root), "init", "--goal", "Make it work", "--check", "true", *args]) == 0


def forget_agent(project):
    """Remove the settings that the test wrote, as an operator would."""
    (project.root / LOCAL).unlink()
    if not any((project.root / ".ai").iterdir()):
        (project.root / ".ai").rmdir()


@pytest.mark.long
@pytest.mark.parametrize("layout", LAYOUTS)
def test_it_undoes_init_and_a_run_in_every_layout(project, layout):
    if layout != "loopkit":  # which then writes Claude Code's settings itself
        project.commit(THEIRS)
    before = everything(project)
    init(project, "--layout", layout, "--hooks")
    project.agent("commit a.txt", autonomy="L2").supervise(FakeClock(), runs=1, once=True)
    assert project.calls()
    project.write({".git/info/exclude": project.read(".git/info/exclude") + "mine/\n"})
    installed = everything(project)
    plan = project.report("uninstall", "--dry-run", "--force")
    assert everything(project) == installed

    result = project.report("uninstall", "--yes", "--force")
    assert (result["removed"], result["kept"]) == (plan["removed"], [f"{LOCAL}: you wrote or edited it"])
    forget_agent(project)
    work = {"a.txt": b"1\n"} if project.landed("a.txt") else {}
    assert everything(project) == before | work | {"exclude": before["exclude"] + "mine/\n"}
    assert project.report("uninstall", "--yes")["removed"] == []


@pytest.mark.parametrize("kind", ["private", long("committed")])
def test_after_a_night_it_refuses_until_the_work_has_landed_and_then_leaves_only_that(project, kind):
    before = everything(project)
    init(project, *(["--private"] if kind == "private" else []))
    project.agent(f"barrier run; {NIGHT}", land="review").start(*(["--commit-task"] if kind == "committed" else []))
    project.reach("run")
    assert "it is running (pid" in project.report("uninstall", "--yes", "--force", code=1)["causes"][0]
    project.open("run")
    project.wait_stopped()
    assert "is ready for review" in project.report("uninstall", "--yes", code=1)["causes"][0]
    project.cli("accept")
    project.wait_stopped()
    (project.scratch / "crontab").write_text("0 0 * * * backup\n")
    Crontab(project.reader(), ScheduleOptions()).install()
    head = project.git("rev-parse", "HEAD")

    said = project.cli("uninstall", code=1).stdout
    assert all(text in said for text in ("would remove the cron schedule", "file .ai/task.md", "add --yes"))
    assert ("left for you to commit" in said) == (kind == "committed")
    with Pty([LOOP_TUI, "uninstall"], project.env, cwd=project.root) as terminal:
        wait_for(lambda: "Remove all this?" in terminal.output(), terminal.output)
        terminal.send("y\n")
        wait_for(lambda: terminal.process.poll() is not None, terminal.output)
    forget_agent(project)
    assert everything(project) == before | {"a.txt": b"1\n"}
    assert (project.scratch / "crontab").read_text() == "0 0 * * * backup\n"
    assert project.git("rev-parse", "HEAD") == head


def test_it_refuses_to_remove_saved_work_until_a_branch_of_the_operators_has_it(project):
    init(project, "--private")
    project.agent("commit a.txt", land="review").cli("run", "--once", code=None)
    project.cli("reject")
    project.wait_stopped()
    (cause,) = project.report("uninstall", "--yes", code=1)["causes"]
    assert project.saved("a.txt") == {"1"}
    project.git("branch", "rescued", cause.partition(":")[0])
    project.report("uninstall", "--yes")
    assert (project.git("for-each-ref", "refs/loop"), project.landed("a.txt", "rescued")) == ("", True)


@pytest.mark.long
def test_the_operators_edits_stay_though_a_run_wrote_after_them(project):
    project.write({".ai/method.md": "My method\n"})
    init(project, "--force")
    project.write({name: project.read(name) + "Mine.\n" for name in (".ai/task.md", ".ai/index.md", "CLAUDE.md")})
    project.agent(NIGHT, env={"A_TOKEN": "a dummy value"}).supervise(FakeClock())
    kept = project.report("uninstall", "--yes")["kept"]
    names = {".ai/task.md", ".ai/index.md", ".ai/knowledge/K-0001.md", LOCAL}
    assert {text.partition(":")[0] for text in kept} == names
    assert all(text in project.read(".ai/task.md") for text in ("Mine.", "a note"))
    assert (project.read("CLAUDE.md"), project.read(".ai/method.md")) == ("Mine.\n", "My method\n")
    assert project.git("check-ignore", LOCAL)


@pytest.mark.long
def test_it_keeps_a_stash_and_each_replaced_file_of_the_operators_but_no_task_with_an_added_item(project):
    init(project, "--private")
    project.agent("echo x > a.txt; git add a.txt; git stash -q").supervise(FakeClock(), runs=1, once=True)
    project.cli("item", "add", "Build more")
    project.wait_stopped()
    (cause,) = project.report("uninstall", "--yes", code=1)["causes"]
    assert "in a stash" in cause
    plan = project.report("uninstall", "--dry-run", "--force")
    assert "file .ai/task.md" in plan["removed"]
    assert "is not finished" in plan["notes"][0]

    for text in ("My first\n", "My second\n"):
        project.write({".ai/task.md": project.read(".ai/task.md") + text})
        init(project, "--force")
    (lone,) = (each for each in project.report("uninstall", "--yes", code=1)["causes"] if "your version" in each)
    assert Path(lone.partition(": ")[0]).read_text().endswith("My first\n")
    project.report("uninstall", "--yes", "--force")
    assert project.read(".ai/task.md").endswith("My second\n")


@pytest.mark.long
def test_a_loop_that_was_there_before_stays_and_the_remotes_refs_go_only_if_asked(project):
    origin = project.folder / "origin.git"
    project.loop().git("clone", "-q", "--bare", ".", str(origin))
    project.git("remote", "add", "origin", str(origin))
    project.agent(NIGHT, remote="origin").supervise(FakeClock())
    assert "our refs on origin stay" in json.dumps(project.report("uninstall", "--dry-run")["notes"])
    assert project.git("ls-remote", "origin", "refs/loop/*")
    project.report("uninstall", "--yes", "--remote")
    assert project.git("ls-remote", "origin", "refs/loop/*") == project.git("for-each-ref", "refs/loop") == ""
    assert project.git("status", "--porcelain") == f"?? {LOCAL}"
    assert project.landed(".ai/knowledge/K-0001.md")


def test_a_lesson_from_knowledge_add_stays_with_the_index_which_is_not_called_edited(project):
    init(project)
    project.report("knowledge", "add", "Warm the cache first")
    assert project.report("uninstall", "--yes")["kept"] == [
        ".ai/index.md: it belongs with lessons that you wrote or edited",
        ".ai/knowledge/K-0001.md: you wrote or edited it",
    ]
    assert "K-0001" in project.read(".ai/index.md")
