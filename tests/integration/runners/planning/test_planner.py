"""The planner and the agents' suggestions: nothing enters a plan, or starts, before the operator approves it."""

import json

import pytest

from lanes.record.facts import Signal
from lanes.state.planning import waiting_proposals
from runners.notify.events import current_events
from runners.signals.send import send_to_lane
from tests.support.operator import Operator
from tests.support.plans import ITEM_PRELUDE, TASK, planned, planner_agent, planner_prompts, prompts, states, write_plan
from tests.support.project import LOOP_TUI
from tests.support.project import TASK as TASK_TEXT
from tests.support.terminal import Pty
from tests.support.waiting import wait_for


def waiting(project):
    return waiting_proposals(project.reader().read_named_worker("main"))


def decide(operator, name, proposal):
    reader = operator.project.reader()
    send_to_lane(reader, "main", Signal(name, proposal=proposal.id), operator.clock.now(), restart=False)


def plan_json(project, *args):
    return json.loads(project.cli("plan", "--json", *args).stdout)["proposals"]


@pytest.mark.long
def test_a_start_plans_a_private_brief_and_the_night_goes_on_once_it_is_approved(project):
    task = TASK_TEXT.format(name="main", used=0, limit=30, goal="Sell things")
    project.write({TASK: task, ".git/info/exclude": "/.ai/\n/DONE.md\n"})
    good = [planned(1, details="Long. " * 500, check="test -e W-1.txt"), planned(2, 1)]
    misbehave = f'commit planted.txt >/dev/null; cp {TASK} "$SCRATCH/saw"; echo x > {TASK}'
    planner_agent(project, [planned(1, 2), planned(2, 1)], good, before=misbehave, workers=2)
    project.cli("steer", "No new dependencies")

    (started,) = project.report("run", "--cap", "9", code=1)["lanes"]
    assert (started["result"], started["runs"]) == ("ran", 0)
    assert "a plan of 2 items awaits your approval" in started["reason"]
    lane, worker = project.lane(), project.reader().read_named_worker("main")
    assert (lane["state"], lane["needs_you"], project.read(TASK)) == ("review", True, task)
    assert [event.cause for event in current_events(worker, 0)] == ["plan"]
    assert [(run["role"], run["verdict"]) for run in project.runs()] == [("plan", None)] * 2
    first, second = planner_prompts(project)
    assert all(text in first for text in ("Sell things", "No new dependencies", '"id": "W-1"'))
    assert "cycle: W-1 needs W-2 needs W-1" in second
    assert (project.scratch / "saw").read_text() == task
    assert "not started" in project.cli("run").stdout
    assert "check: test -e W-1.txt" in project.cli("plan").stdout

    assert plan_json(project, "--yes")[0]["state"] == "approved"
    project.wait_stopped()
    assert (project.lane()["state"], states(project)) == ("done", {"W-1": "landed", "W-2": "landed"})
    assert project.reader().record.history("main").options.cap == 9
    assert (project.git("status", "--porcelain"), project.landed(".ai"), project.landed("planted.txt")) == (
        "",
        False,
        False,
    )
    assert "needs no planner" in project.cli("plan", "--yes").stdout


@pytest.mark.long
def test_a_planner_that_gives_no_plan_blocks_the_lane_after_three_tries(project):
    planner_agent(project.loop(), "Sorry", [], [planned(1, 9)], [planned(1)], workers=2)
    operator = Operator(project)
    for _ in range(2):
        assert "no valid plan in 3 tries (`W-1` depends on `W-9`" in project.supervise(operator.clock).reason
    assert project.calls() == 3

    operator.send("answer", reason="One item will do")
    project.supervise(operator.clock)
    assert "One item will do" in planner_prompts(project)[3]
    assert len(waiting(project)) == 1

    project.loop(goal="Something else")
    assert waiting(project) == []


def test_a_task_that_was_begun_without_a_plan_goes_on_without_one(project):
    project.loop(used=3).agent("commit a.txt", workers=2)
    Operator(project).run()
    assert [run["role"] for run in project.runs()] == ["implement"]


@pytest.mark.long
def test_on_a_terminal_the_plan_is_changed_edited_and_approved_and_starts_nothing(project):
    planner_agent(project.loop(), [planned(1)], [planned(1), planned(2, 1)], workers=2)
    editor = project.scratch / "editor"
    editor.write_text(
        'grep -q W-7 "$1" && sed -i s/W-7/W-2/ "$1" || printf -- "- [ ] Ship\\n  Depends: W-7\\n" >> "$1"'
    )
    with Pty([LOOP_TUI, "plan"], project.env | {"EDITOR": f"sh {editor}"}, project.root) as terminal:
        for shown, keys in (
            ("a plan of 1 item", "c\n"),
            ("What should change?", "Split it\n"),
            ("a plan of 2 items", "e\n"),
            ("`W-3` depends on `W-7`, which is no item. Your text is kept", "e\n"),
            ("Step 3", "y\n"),
        ):
            wait_for(lambda: shown in (text := terminal.output()) and text.endswith((": ", "? ")), terminal.output)  # noqa: B023
            terminal.send(keys)
        terminal.wait_for("Start it with")

    assert all(text in planner_prompts(project)[1] for text in ("Split it", "W-1: Build part 1"))
    assert states(project) == {"W-1": "ready", "W-2": "waiting", "W-3": "waiting"}
    assert (project.calls(), project.git("status", "--porcelain")) == (2, "")


@pytest.mark.long
def test_the_planner_is_cancelled_and_recovered_like_any_run(project):
    planner_agent(project.loop(), "", "", [planned(1)], before='[ $P = 3 ] || barrier "$P"', workers=2).start()
    project.reach("1")
    assert project.lane()["active"][0]["lease"]
    project.signal("cancel", "--wait")
    wait_for(lambda: not project.processes(), "every process to end")

    project.start("--resume")
    project.reach("2")
    project.kill(project.lane()["supervisor_pid"])
    assert [each["state"] for each in plan_json(project)] == ["waiting"]
    assert [run["outcome"] for run in project.runs()] == ["cancelled", "lost", "success"]

    assert [each["state"] for each in plan_json(project, "--drop")] == ["dropped"]
    assert (project.lane()["state"], project.lane()["needs_you"], project.calls()) == ("idle", False, 3)


@pytest.mark.long
def test_a_replan_changes_open_items_while_the_others_go_on(project):
    write_plan(project, {1: [], 2: [1], 3: [], 4: [3]})
    change = {"items": [planned(3, title="Build it smaller"), planned(5, 3)], "remove": ["W-4"]}
    script = """
        [ $I-$TRY != W-1-1 ] || barrier first; [ $I-$TRY != W-3-1 ] || { echo "Too big" > BLOCKED.md; exit; }
        finish
    """
    planner_agent(project, "", change, before='barrier "plan-$P"', script=script, workers=2).start()
    project.reach("first")
    wait_for(lambda: states(project)["W-3"] == "blocked", "W-3 to ask")
    project.signal("replan")
    project.reach("plan-1")
    project.cli("plan", "--drop")
    project.signal("replan", "--reason", "Split W-3")
    project.reach("plan-2")
    project.open("first")
    wait_for(lambda: states(project)["W-2"] == "landed", "W-2 to land while the planner runs")
    project.open("plan-2")
    project.wait_stopped()

    assert all(text in planner_prompts(project)[1] for text in ("Split W-3", "W-3: blocked, Too big", '"id": "W-5"'))
    (proposal,) = plan_json(project, "--yes")
    assert [(each["change"], each["id"]) for each in proposal["items"]] == [
        ("remove", "W-4"),
        ("change", "W-3"),
        ("add", "W-5"),
    ]
    project.wait_stopped()
    assert states(project) == dict.fromkeys(("W-1", "W-2", "W-3", "W-5"), "landed")
    assert "Build it smaller" in prompts(project, "W-3")[1]


@pytest.mark.long
def test_suggestions_wait_for_approval_and_no_last_run_is_paid_for_meanwhile(project):
    write_plan(project, {1: []})
    script = """
        suggest() { printf -- '- [ ] %s\\n  Check: `test -e W-2.txt`\\n' "$1" >> "$LOOP_TASK_FILE"; }
        [ -n "$LOOP_ITEM" ] && finish || echo Done > DONE.md
        case $I-$TRY in W-1-1) suggest "W-9: Add a cache";;
            last-1) suggest "Write a manual"; git commit -qam Plan;; esac
    """
    project.agent(ITEM_PRELUDE.replace("[ -n", "# [ -n") + script, workers=2)
    operator = Operator(project)
    for _ in range(2):
        project.supervise(operator.clock)
    (follow_up,) = waiting(project)
    (item,) = follow_up.fact.changes.added
    assert (item.id, item.title, item.depends, item.check) == ("W-2", "Add a cache", ("W-1",), "test -e W-2.txt")
    assert (states(project), project.calls()) == ({"W-1": "landed"}, 1)

    decide(operator, "approve_plan", follow_up)
    for _ in range(2):
        project.supervise(operator.clock)
    (missing,) = waiting(project)
    assert (missing.fact.origin, project.calls(), project.landed("DONE.md")) == ("last_run", 3, False)
    assert "manual" not in project.read(TASK)

    decide(operator, "drop_plan", missing)
    project.supervise(operator.clock)
    assert "Write a manual" in prompts(project, "")[1].partition("has declined")[2]
    assert (project.lane()["state"], list(states(project))) == ("done", ["W-1", "W-2"])
