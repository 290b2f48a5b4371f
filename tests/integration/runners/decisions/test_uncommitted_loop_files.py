"""The operator's decisions, and what a layout writes after each verdict, for loop files in and out of git."""

import json
import re
import time

import pytest

from lanes.record.facts import Signal
from runners.api.work.changes import GetWorkerChanges
from runners.commands.add_lane import add_lane
from runners.signals.send import send_to_worker
from runners.signals.task_drafts import TaskEdit
from tests.support.project import TASK
from tests.support.screen import patches_of

PRD = json.dumps({"userStories": [{"id": f"S{n}", "title": f"story {n}", "passes": False} for n in (1, 2)]}, indent=1)
TICK = """sed -i '0,/"passes": false/s//"passes": true/' prd.json; commit "f$N" """
CHANGELOG = "improvement/SUCCINCT-CHANGELOG.md"


def task(name="main", plan=""):
    return TASK.format(name=name, used=0, limit=30, goal="Make it work") + plan


def passes(project):
    return [story["passes"] for story in json.loads(project.read("prd.json"))["userStories"]]


def in_git(project):
    return set(project.git("log", "--all", "--format=", "--name-only").split()) - {"README.md"}


def decide(project, name, **fields):
    """Have a decision carried out without the lane going on afterwards, and return the reason in its receipt."""
    reader = project.reader()
    send_to_worker(reader, "main", Signal("drain"), time.time(), restart=False)
    sent = send_to_worker(reader, "main", Signal(name, **fields), time.time(), restart=False)
    project.cli("run", code=None)
    project.wait_until(lambda lane: not (lane.history.pending_signals(name) or lane.is_supervised))
    sent = reader.record.history("main").find_signal(sent.id)
    assert sent.state == "in_effect", sent.reason
    return sent.reason


@pytest.mark.long
def test_undo_reopen_and_an_edit_change_an_edited_task_and_never_commit_it(project):
    project.commit({"prd.json": PRD.replace("story", "draft"), "progress.txt": ""})
    project.write({"prd.json": PRD})
    project.agent(TICK).cli("run")
    assert '+   "passes": true' in patches_of(GetWorkerChanges("main").answer(project.reader(), 0))

    decide(project, "reopen")
    assert passes(project) == [True, False]
    decide(project, "undo", run=project.reader().record.runs()[0].id)
    assert (passes(project), project.landed("f1"), project.landed("f2")) == ([False, False], False, True)

    before = project.read("prd.json").encode()
    edit = TaskEdit(before, before.replace(b"story 2", b"a better story")).save(project.reader().repo)
    decide(project, "edit_task", edit=edit)
    assert "a better story" in project.read("prd.json")
    assert "story" not in project.git("log", "--all", "--patch", "--format=", "--", "prd.json")


@pytest.mark.long
def test_a_story_that_the_operator_reopened_by_hand_can_be_finished_again(project):
    project.commit({"prd.json": PRD.replace("false", "true"), "progress.txt": ""})
    project.write({"prd.json": PRD.replace("false", "true", 1)})
    project.agent(TICK).cli("run")
    assert (project.calls(), project.lane()["state"], project.git("diff", "prd.json")) == (1, "done", "")


def test_removing_an_untracked_task_claims_done_and_undo_restores_it(project):
    project.write({".ai/task.md": task(), ".ai/log.md": "# Log\n"})
    project.agent("commit a; rm .ai/task.md").cli("run")
    assert (project.lane()["state"], (project.root / ".ai/task.md").exists()) == ("done", False)
    assert "· done ·" in project.read(".ai/log.md")
    decide(project, "undo", run=project.runs()[0]["id"])
    assert ("Make it work" in project.read(".ai/task.md"), in_git(project)) == (True, {"a"})


@pytest.mark.long
def test_an_answer_a_verify_and_new_lanes_leave_an_untracked_loop_out_of_git(project):
    project.write({".ai/task.md": task(plan="\n## Plan\n- [ ] Paint a/x\n- [ ] Paint b/x\n")})
    script = "case $N in 1) echo 'Which colour?' > BLOCKED.md;; 2) commit a/x; echo done > DONE.md;; esac"
    script += r"; [ $N = 1 ] || sed -i 's/\[ \]/[x]/' .ai/task.md"
    project.agent(script, done_when=["test -s DONE.md"]).cli("run", code=1)
    project.cli("answer", "Red")
    project.wait_state("done")
    project.wait_stopped()
    assert "Red" in project.read(".ai/task.md")
    assert decide(project, "verify") == "done, and verified"
    decide(project, "reopen")
    project.write({".ai/task.md": project.read(".ai/task.md").replace("[x]", "[ ]")})

    add_lane(project.reader(), "docs", "Write it down", "", 0)
    project.configure(lanes={"docs": {"owns": ["docs/**"]}})
    project.signal("split_loop", "--set", "a=a/**", "--set", "b=b/**", "--wait")
    assert "Paint b/x" in project.read(".ai/lanes/b/task.md")
    assert {lane["name"] for lane in project.status()["lanes"]} >= {"docs", "a", "b"}
    assert in_git(project) == {"a/x"}


@pytest.mark.long
def test_two_lanes_both_keep_a_lesson_with_the_same_number(project):
    project.write({f".ai/lanes/{name}/task.md": task(name) for name in "ab"} | {".ai/index.md": "# Index\n"})
    project.agent(
        """
        barrier $LOOP_LANE; mkdir -p .ai/knowledge
        printf -- '---\\nid: K-0001\\n---\\nLearned by %s.\\n' $LOOP_LANE > .ai/knowledge/K-0001.md
        echo "- K-0001 from $LOOP_LANE" >> .ai/index.md; commit $LOOP_LANE
        """
    ).start("--once")
    for step in (project.reach, project.open, project.wait_stopped):
        step("a"), step("b")
    index = dict(re.findall(r"(K-\d+) from (\w)", project.read(".ai/index.md")))
    assert (sorted(index), sorted(index.values()), in_git(project)) == (["K-0001", "K-0002"], ["a", "b"], {"a", "b"})
    for lesson, lane in index.items():
        assert project.read(f".ai/knowledge/{lesson}.md") == f"---\nid: {lesson}\n---\nLearned by {lane}.\n"


@pytest.mark.long
@pytest.mark.parametrize("is_committed", [True, False])
def test_every_verdict_reaches_the_changelog_at_once_and_stays_there(project, is_committed):
    project.agent("case $N in 1) ;; 4) commit f4; barrier lost;; *) commit f$N;; esac", land="review")
    project.cli("init", "--layout", "improvement", "--goal", "Polish")
    if is_committed:
        project.git("add", "improvement")
        project.git("commit", "-qm", "Set up the loop")

    def rows():
        return re.findall(r"(?m)^\| (\d) ", project.read(CHANGELOG))

    project.cli("run", "--runs", "3", code=None)
    assert (project.verdicts(), rows()) == (["unchanged", "candidate", "candidate"], ["0", "1", "2"])
    decide(project, "accept", run=project.reader().record.runs()[1].id)
    decide(project, "reject")
    assert (project.landed("f2"), project.landed("f3"), rows()) == (True, False, ["0", "1", "2"])
    assert not project.reader().record.history("main").has_unlanded_work

    project.start("--once", "--resume")
    project.reach("lost")
    project.kill(project.reader().record.history("main").supervisor.process.pid)
    decide(project, "undo", run=project.reader().record.runs()[1].id)
    assert (project.landed("f2"), project.landed("f4"), rows()) == (False, False, ["0", "1", "2", "3"])
    assert project.landed(CHANGELOG) == is_committed


@pytest.mark.long
def test_work_that_was_left_in_place_is_settled_there_before_the_lane_moves_to_a_clone(project):
    project.commit({"prd.json": PRD, "progress.txt": ""})
    project.agent(f'pwd > "$SCRATCH/folder-$N"; {TICK}', workspace="in-place", land="review")
    project.cli("run", "--once", code=None)
    del project.settings["workspace"], project.settings["land"]
    project.configure()

    decide(project, "accept")
    project.cli("run", "--resume")
    assert (passes(project), project.lane()["state"], project.landed("f1")) == ([True, True], "done", True)
    assert project.read("progress.txt").count("\n## ") == 2
    assert (project.scratch / "folder-2").read_text() != (project.scratch / "folder-1").read_text()

    decide(project, "undo", run=project.reader().record.runs()[0].id)
    assert (passes(project), project.landed("f1")) == ([False, True], False)
