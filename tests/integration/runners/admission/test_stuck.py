"""A lane that goes in circles is told so, and then stopped."""

import json
import time

import pytest

from lanes.record.histories.worker import UnproductiveRun
from runners.admission.stuck import stuck_report, why_stuck
from runners.snapshot.build import take_snapshot

PROTOCOL = "## You are stuck"
IDLE = UnproductiveRun(1, "changed nothing")
ASKS = UnproductiveRun(1, "changed nothing", question="Which port?")
DENIED = UnproductiveRun(1, "changed nothing", denials=("Bash make deploy",))


def red(names):
    return [UnproductiveRun(1, f"{name} fails", name) for name in names]


@pytest.mark.parametrize(
    ("attempts", "protocol", "question"),
    [
        ([], "", ""),
        (red("a"), "", ""),
        ([IDLE], "", ""),
        (red("abcd"), "", ""),
        (red("aab"), "", ""),
        (red("aa"), "same failure", ""),
        (red("aba"), "same failure", ""),
        ([IDLE] * 4, "no progress", ""),
        ([ASKS, IDLE, ASKS], "no progress", ""),
        ([DENIED], "", ""),
        ([DENIED, IDLE, DENIED], "no progress", ""),
        (red("aaa"), "same failure", "the same failure 3 times: a fails"),
        (red("abaca"), "same failure", "the same failure 3 times: a fails"),
        (red("abcde"), "", "5 runs in a row have failed. The last: e fails"),
        ([IDLE] * 5, "no progress", ""),
        ([ASKS] * 3, "no progress", "Which port?"),
        ([DENIED] * 2, "no progress", "Bash make deploy"),
    ],
)
def test_when_the_protocol_comes_and_when_the_lane_blocks(attempts, protocol, question):
    why, found = why_stuck(attempts), stuck_report(attempts)
    assert protocol in why if protocol else why is None
    assert bool(found) == bool(question)
    assert not found or (question in found.question and found.guess and "resume" not in found.guess)


def test_the_same_failure_brings_the_protocol_then_a_block_and_an_answer_clears_the_slate(project):
    check = 'test ! -e broken || { echo "Error at 0x7f00$$ in /tmp/t$$/db after 0.$$s"; false; }'
    project.loop().agent("case $N in 1) commit broken;; 5) barrier again;; esac", checks=[check]).cli("run", code=1)

    assert [PROTOCOL in project.prompt(number) for number in (1, 2, 3)] == [False, False, True]
    lane, block = project.lane(), project.read("BLOCKED.md")
    assert (lane["state"], lane["run"]) == ("blocked", {"used": 3, "limit": 30})
    assert lane["reason"].startswith("No progress, the same failure 3 times")
    assert all(part in block for part in ("## Question", "## Best guess", "run 1: check", "run 3: check", "Error at"))
    [view] = take_snapshot(project.reader(), time.time()).workers
    assert (view.is_question_ours, "resume" in view.question, "resume" in view.guess) == (True, True, False)

    project.cli("answer", "Delete the file")
    project.reach("again")
    assert [PROTOCOL in project.prompt(number) for number in (4, 5)] == [False, False]
    task = project.git("show", "loop/main/0:.ai/task.md")
    assert task.index("## Decisions") < task.index("Answer: Delete the file") < task.index("## Handoff")


@pytest.mark.long
def test_the_answer_to_an_agents_own_question_clears_the_slate_too(project):
    project.loop().agent("case $N in 3) echo 'Which port?' > BLOCKED.md;; 4) barrier again;; esac").cli("run", code=1)
    assert PROTOCOL in project.prompt(3)
    project.cli("answer", "8080")
    project.reach("again")
    assert PROTOCOL not in project.prompt(4)


@pytest.mark.long
def test_five_red_runs_block_though_each_fails_in_its_own_way(project):
    project.loop().agent('commit broken "error $N"', checks=["! cat broken"]).cli("run", code=1)
    assert (project.lane()["state"], project.calls()) == ("blocked", 5)
    assert PROTOCOL not in project.prompt(5)
    assert "error 1" in project.read("BLOCKED.md")


def test_a_question_in_prose_is_not_done_and_blocks_when_it_keeps_coming(project):
    project.loop().agent("echo 'Postgres or SQLite?'; echo '1. Postgres'").cli("run", code=1)
    lane = project.lane()
    assert (lane["state"], lane["reason"], lane["needs_you"]) == ("blocked", "Postgres or SQLite?", True)
    assert (project.verdicts(), bool(lane["since"])) == (["unchanged"] * 3, True)


def denied(command):
    denial = {"tool_name": "Bash", "tool_input": {"command": command}}
    result = {"type": "result", "subtype": "success", "result": "May I?", "permission_denials": [denial]}
    return f"echo '{json.dumps(result)}'"


def test_denials_on_two_runs_without_progress_block_with_the_command(project):
    project.loop().agent(denied("make deploy"), format="claude").cli("run", code=1)
    lane = project.lane()
    assert (lane["state"], lane["needs_you"], project.calls()) == ("blocked", True, 2)
    assert "make deploy" in lane["reason"]


@pytest.mark.long
@pytest.mark.parametrize("land", ["auto", "review"])
def test_progress_is_never_stuck_whatever_is_asked_or_denied(project, land):
    project.loop().agent(f"commit a.txt; {denied('make deploy')}", format="claude", land=land)
    project.cli("run", "--runs", "4", code=int(land == "review"))
    assert (project.calls(), PROTOCOL in project.prompt(4)) == (4, False)
    assert not (project.root / "BLOCKED.md").exists()


@pytest.mark.long
def test_notes_alone_are_no_progress_and_the_run_cap_is_never_done(project):
    project.loop(limit=3).agent("commit .ai/notes.md").cli("run", code=1)
    assert "2 runs have made no progress" in project.prompt(3)
    lane = project.lane()
    assert (lane["state"], lane["run"]) == ("blocked", {"used": 3, "limit": 3})
    assert "run budget is spent" in lane["reason"]
    assert project.reader().read_named_worker("main").block.guess == "Yes, go on for 30 more runs."


@pytest.mark.long
def test_losing_the_race_for_a_file_again_is_not_the_same_failure(project):
    project.loop().agent("git reset -q --hard main; commit a.txt mine; barrier $N").start("--runs", "3")
    for number in "123":
        project.reach(number)
        project.commit({"a.txt": number})
        project.open(number)
    project.wait_stopped()
    assert (project.verdicts(), project.lane()["state"]) == (["conflict"] * 3, "idle")


@pytest.mark.long
def test_runs_that_only_tick_the_steps_of_their_plan_are_not_stuck(project):
    project.loop().agent('echo "- [x] Look at part $N" >> "$LOOP_TASK_FILE"')
    project.cli("run", "--runs", "3")
    assert project.verdicts() == ["accepted"] * 3
    assert "You are stuck" not in project.prompt(3)
