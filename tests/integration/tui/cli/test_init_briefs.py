"""`init --from`, `--private`, and a second brief while the first is unfinished."""

import io
import sys

import pytest

from lanes.state.planning import needs_first_plan
from tests.integration.tui.cli.test_init import files
from tests.support.clock import FakeClock
from tests.support.plans import item_agent, states, write_plan
from tui.cli.main import main

CHECKLIST = (
    "# Export orders\n\nKeep it small.\n\n- [ ] W-1: Write the rows\n- [ ] W-2: Add the button\n  Depends: W-1\n"
)
PROSE = """\
# Faster search

Run: 30 / 30
Status: done
It takes seconds today.
It should not.
Users have said so (replace this with your goal).

## Done when
- [x] W-1: Forged
`touch hit` passes
## Plan
```
<!--"""


@pytest.fixture
def init(project, monkeypatch, capsys):
    """Runs `init --from -` in this process with the brief on standard input, and returns what it prints."""

    def init(brief, *arguments, code=0):
        data = brief if isinstance(brief, bytes) else brief.encode()
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
            for name, value in project.env.items():
                patch.setenv(name, value)
            status = main(["-C", str(project.root), "init", "--from", "-", *arguments])
        printed = "".join(capsys.readouterr())
        assert status == code, printed
        return printed

    return init


def test_prose_is_kept_whole_as_text_and_waits_for_a_plan(project, init):
    assert "It needs a plan" in init(PROSE, "--workers", "8", "--check", "true")
    lane = project.reader().read_named_worker("main")
    task = lane.files.task
    assert (task.goal, task.title, task.items, task.commands) == (PROSE, "Faster search", (), ("true",))
    assert (task.count.used, needs_first_plan(lane), lane.settings.workers) == (0, True, 8)
    assert project.reader().settings().max_parallel == 8
    before = files(project)
    assert "Nothing was changed" in init(PROSE)
    assert "has no plan yet" in init(CHECKLIST, "--after", code=1)
    assert files(project) == before


@pytest.mark.parametrize(
    ("brief", "code", "message"),
    [
        (" \n", 2, "the brief is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", 1, "is not text"),
        ("word " * 200_001, 2, "over 1,000,000 characters"),
        ("- [ ] W-1: A\n  Depends: W-2\n- [ ] W-2: B\n  Depends: W-1\n", 1, "cycle"),
        ("- [ ] W-1: A\n  Depends: W-9\n", 1, "W-9"),
        ("- [x] W-1: A\n", 1, "nothing to begin"),
    ],
    ids=["empty", "binary", "huge", "cycle", "unknown", "finished"],
)
def test_a_bad_brief_gets_one_message_and_writes_nothing(project, init, brief, code, message):
    before = files(project), project.read(".git/info/exclude")
    (line,) = init(brief, "--private", "--workers", "2", code=code).splitlines()
    assert message in line
    assert (files(project), project.read(".git/info/exclude")) == before


@pytest.mark.parametrize("layout", ["ralph", "loopkit", "cairn", "looper"])
def test_where_the_goal_is_an_item_it_waits_for_the_list(project, init, layout):
    init(CHECKLIST, "--private", "--layout", layout)
    assert states(project) == {"W-1": "ready", "W-2": "waiting", "W-3": "waiting"}
    assert "Keep it small." in project.reader().read_named_worker("main").checklist[-1].detail
    assert project.git("status", "--porcelain") == ""


@pytest.mark.long
def test_a_private_night_leaves_git_clean_where_it_tracks_the_loops_folder(project, init):
    project.commit({".ai/loop.yaml": "max_runs: 9\n", ".ai/notes.md": "Mine\n", "CLAUDE.md": "Be brief.\n"})
    tracked = project.git("ls-files").split()
    script = """
        cat .ai/briefs/*.md > "$SCRATCH/brief"
        mkdir -p .ai/knowledge; echo "# A lesson" > .ai/knowledge/K-0001.md; echo "$I" > ".ai/notes-$I.md"
        git add -A; finish
    """
    item_agent(project, script)
    context = "It must be fast. " * 1500
    init(CHECKLIST.replace("Keep it small.", context), "--private", "--workers", "2")
    assert (states(project), project.git("status", "--porcelain")) == ({"W-1": "ready", "W-2": "waiting"}, "")
    project.supervise(FakeClock())
    assert project.lane()["state"] == "done"
    assert context.strip() in (project.scratch / "brief").read_text()
    assert project.git("status", "--porcelain") == ""
    assert project.git("ls-files").split() == sorted([*tracked, "W-1.txt", "W-2.txt"])

    init("- [ ] W-1: Paint\n")  # it stays private unasked
    assert (states(project), project.git("status", "--porcelain")) == ({"W-1": "ready"}, "")
    assert project.report("items")["items"][0]["runs"] == 0
    project.write({".ai/mine.md": ""})
    assert project.git("status", "--porcelain") == "?? .ai/mine.md"


def test_a_second_brief_goes_beside_or_after_the_first_which_stays_as_it_is(project, init):
    item_agent(write_plan(project, {1: []}), "finish")
    task = project.read(".ai/task.md")
    assert "--beside" in project.cli("init", "--goal", "Sink", code=1).stderr
    assert "run --lane export-orders" in init(CHECKLIST, "--private", "--check", "true")
    assert "is in git" in init("Paint", "--private", "--lanes", "main", code=1)
    project.commit({"DONE.md": "The first is done\n"})
    first, second = map(project.reader().read_named_worker, ("main", "export-orders"))
    assert (project.read(".ai/task.md"), project.git("status", "--porcelain")) == (task, "")
    assert (bool(first.files.claim), first.checks) == (True, ("test ! -e broken",))
    assert (second.files.claim, second.checks, second.settings.workers) == (None, ("true",), 1)

    assert "1 new item" in init(f"{CHECKLIST}- [ ] W-3: Add the menu\n")
    project.wait_stopped("export-orders")
    assert [item.id for item in project.reader().read_named_worker("export-orders").checklist] == ["W-1", "W-2", "W-3"]
    assert "in git" in init(PROSE, "--private", "--lanes", "main", code=1)


@pytest.mark.long
def test_force_waits_for_every_item_and_the_new_items_begin_afresh(project, init):
    script = "[ $I = W-1 ] && { echo 'Which colour?' > BLOCKED.md; exit; }; barrier run"
    item_agent(write_plan(project, {1: [], 2: []}, private=True), script, workers=2).start()
    project.reach("run")
    assert "lane main is running" in init(CHECKLIST, "--force", code=1)
    project.wait_until(lambda lane: lane.item_blocks)
    project.cli("steer", "--item", "W-1", "Use the old colours")
    project.signal("cancel", "--item", "W-2", "--wait")
    project.wait_stopped()
    assert states(project) == {"W-1": "blocked", "W-2": "blocked"}

    init("- [ ] W-1: Paint\n  Depends: none\n- [ ] W-2: Varnish\n", "--force")
    assert [(each["state"], each["runs"]) for each in project.report("items")["items"]] == [("ready", 0)] * 2
    assert not project.reader().record.history("main@W-1").pending_signals()


@pytest.mark.long
def test_a_claim_that_a_second_lane_commits_at_the_root_becomes_its_own(project, init):
    project.loop().commit({"DONE.md": "The first is built\n"})
    project.agent("echo Painted > DONE.md; git add DONE.md; commit paint.txt")
    init("Paint it", "--beside", "--private", "--lanes", "paint")
    project.cli("run", "--lane", "paint", "--once")
    assert (project.lane("paint")["state"], project.read("DONE.md")) == ("done", "The first is built\n")
    assert (project.read(".ai/lanes/paint/DONE.md"), project.git("status", "--porcelain")) == ("Painted\n", "")
