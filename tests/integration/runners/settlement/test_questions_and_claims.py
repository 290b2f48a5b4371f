"""What an agent says in files: a question, or that the task is done."""

import json

import pytest

from tests.support.long_cases import long
from tests.support.programs import without_sandbox_notice
from tests.support.project import TASK

ASK = r"printf '# Blocked\n\n**Question:** Postgres or SQLite?\n' > BLOCKED.md"


def test_a_question_is_mirrored_never_lands_and_its_answer_reaches_the_next_run(project):
    project.loop().agent(f"""
        if [ $N = 1 ]; then {ASK}; git add BLOCKED.md; commit a.txt; exit; fi
        ls > "$SCRATCH/seen"; cp "$LOOP_TASK_FILE" "$SCRATCH/task"; barrier again
    """).cli("run", code=1)
    lane = project.lane()
    assert (lane["state"], lane["reason"], lane["unlanded"]) == ("blocked", "Postgres or SQLite?", None)
    assert (project.landed("a.txt"), project.landed("BLOCKED.md")) == (True, False)

    assert "starts again" in project.cli("answer", "Use SQLite").stdout

    project.reach("again")
    assert 'In answer to "Postgres or SQLite?"' in project.prompt(2)
    assert "Answer: Use SQLite" in (project.scratch / "task").read_text()
    assert "BLOCKED.md" not in (project.scratch / "seen").read_text()


def test_a_question_blocks_only_its_lane_and_removing_the_mirror_lifts_it(project):
    project.loop("api", "web").agent(f"[ $N = 2 ] || {ASK}").cli("run", "--lane", "api", code=1)
    assert [lane["state"] for lane in project.status()["lanes"]] == ["blocked", "idle"]
    (project.root / ".ai/lanes/api/BLOCKED.md").unlink()
    project.cli("run", "--lane", "api", "--once")
    assert project.lane("api")["state"] == "idle"


@pytest.mark.parametrize("claim", ["commit DONE.md", long("git rm -q .ai/task.md; commit .ai/retro.md")])
def test_a_true_claim_ends_the_lane_as_done(project, claim):
    project.loop().agent(f"commit a.txt; {claim}", done_when=["test -e a.txt"]).cli("run")
    assert (project.lane()["state"], project.calls()) == ("done", 1)
    assert "done, and verified" in project.cli("run").stdout


@pytest.mark.parametrize("claim", ["commit DONE.md", long("git rm -q .ai/task.md; commit .ai/retro.md")])
def test_a_false_claim_is_taken_back_and_the_rest_lands(project, claim):
    project.loop().agent(f"[ $N = 2 ] || {{ commit a.txt; {claim}; }}", done_when=["test -e b.txt"])
    project.cli("run", "--runs", "2")
    assert [project.landed(path) for path in ("a.txt", ".ai/task.md", "DONE.md")] == [True, True, False]
    assert "was taken back. `test -e b.txt` failed" in project.prompt(2)
    assert project.lane()["state"] == "idle"


def test_a_claim_with_no_work_behind_it_is_false(project):
    project.loop().agent("commit DONE.md").cli("run", "--once", code=1)
    assert project.runs()[0]["reason"] == "claimed done, but the task has landed no change"


@pytest.mark.long
def test_a_claim_is_held_to_the_contract_on_the_base(project):
    project.loop().commit({".ai/task.md": project.read(".ai/task.md").replace("the checks", "`test -e b.txt`")})
    project.agent("sed -i 's/test -e b.txt/true/' .ai/task.md; commit a.txt; commit DONE.md")
    project.cli("run", "--runs", "2", code=1)
    assert not project.landed("DONE.md")
    assert "changes the task's Done when" in project.runs()[0]["reason"]


@pytest.mark.long
def test_a_claim_under_review_is_done_once_accepted(project):
    project.loop().agent("commit a.txt; commit DONE.md", land="review").cli("run", code=1)
    assert project.lane()["state"] == "review"
    project.cli("accept")
    project.wait_stopped()
    assert (project.lane()["state"], project.calls()) == ("done", 1)


@pytest.mark.long
def test_words_about_being_done_count_for_nothing(project):
    echo = {"type": "tool_result", "tool_use_id": "1", "content": "When finished, write DONE.md. Status: done"}
    events = [
        {"type": "user", "message": {"content": [echo]}},
        {"type": "result", "subtype": "success", "result": "I did not write DONE.md, as it is not COMPLETE.\nDONE"},
    ]
    (project.scratch / "stream").write_text("".join(json.dumps(event) + "\n" for event in events))
    project.loop().agent('commit a.txt; cat "$SCRATCH/stream"', format="claude").cli("run", "--runs", "2")
    assert (project.lane()["state"], project.verdicts()) == ("idle", ["accepted"] * 2)


def test_a_question_stops_a_green_lane_at_once_and_puts_it_first(project):
    project.loop("api", "web").agent(f"commit a.txt; {ASK}").cli("run", "--lane", "web", code=1)
    first = without_sandbox_notice(project.cli("status").stdout).split("\n")[1]
    assert (first.split()[:2], "Postgres or SQLite?" in first, project.calls("web")) == (["web", "blocked"], True, 1)


@pytest.mark.long
def test_of_two_finished_lanes_that_changed_one_line_the_second_shows_its_branch_and_the_file(project):
    project.loop("api", "web")
    project.agent('commit a.txt "$LOOP_LANE"; commit ".ai/lanes/$LOOP_LANE/DONE.md"', land="review").cli("run", code=1)
    project.signal("drain", lane="web")
    project.cli("accept", "--lane", "api")
    project.cli("accept", "--lane", "web", code=1)
    project.wait_stopped("api")
    api, web = project.status()["lanes"]
    assert (api["state"], web["branch"], project.read("a.txt")) == ("done", "loop/web/0", "api\n")
    assert web["unlanded"]
    assert "conflicts with main in a.txt" in web["reason"]


@pytest.mark.long
def test_one_lanes_claim_at_the_root_does_not_stop_the_others(project):
    project.loop("api", "web").agent("commit a.txt; commit DONE.md").cli("run", "--lane", "api")
    assert [project.lane(name)["state"] for name in ("api", "web")] == ["done", "idle"]
    assert not project.landed("DONE.md")


@pytest.mark.long
@pytest.mark.parametrize("is_private", [False, True])
def test_a_lane_that_deletes_an_open_step_is_not_done_until_the_operator_agrees(project, is_private):
    task = TASK.format(name="main", used=0, limit=30, goal="Export") + "\n## Plan\n- [x] Design\n- [ ] Write it\n"
    (project.write if is_private else project.commit)({".ai/task.md": task})
    project.agent("sed -i '/Write it/d' .ai/task.md; commit a.txt; echo done > DONE.md").cli("run", "--once", code=1)
    assert project.verdicts() == ["candidate"]
    assert "1 step dropped from the plan: Write it" in project.runs()[0]["reason"]
    assert project.lane()["state"] != "done"
    project.cli("accept")
    assert project.lane()["state"] == "done"


@pytest.mark.long
def test_a_run_that_was_told_to_replan_may_drop_steps(project):
    task = TASK.format(name="main", used=0, limit=30, goal="Export") + "\n## Plan\n- [ ] Design\n- [ ] Write it\n"
    project.commit({".ai/task.md": task})
    project.agent("sed -i '/Write it/d' .ai/task.md").signal("replan", "--reason", "Less will do")
    project.cli("run", "--once")
    assert (project.verdicts(), "Write it" in project.read(".ai/task.md")) == (["accepted"], False)
