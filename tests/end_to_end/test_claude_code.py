"""The real Claude Code CLI, with our default settings, against a scripted model on loopback."""

import json
import subprocess
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from runners.process.run_files import STDOUT
from tests.support.project import LOOP_TUI, OWNER
from tests.support.real_agents.claude import ScriptedClaude
from tests.support.waiting import wait_for

USAGE = {"in": 1200, "out": 340, "cache_read": 5000, "cache_write": 700}


def call(tool, **arguments):
    return {"tools": [{"name": tool, "input": arguments}], "usage": USAGE}


@pytest.fixture
def start(project):
    """Starts one run of the lane, with the model's turns. The supervisor and all below it have only loopback."""
    with ExitStack() as cleanup:

        def start(*turns):
            claude = cleanup.enter_context(ScriptedClaude(project.folder, list(turns)))
            env = claude.env | {name: project.env[name] for name in ("XDG_STATE_HOME", "GIT_CONFIG_NOSYSTEM", OWNER)}
            command = claude.inside([LOOP_TUI, "run", "--once", "--detach"])
            subprocess.run(command, cwd=project.root, env=env, stdin=subprocess.DEVNULL, check=True)
            return claude

        project.loop(goal="Greet the world").configure(kill_grace=10)
        yield start


def finished_run(project):
    wait_for(lambda: not project.lane()["supervisor_pid"], lambda: f"the supervisor to end: {project.lane()}")
    (run,) = project.runs()
    return run


def result_of(run):
    lines = map(json.loads, (Path(run["dir"]) / STDOUT).read_text().splitlines())
    return [line for line in lines if line["type"] == "result"][-1]


def test_it_writes_edits_and_commits_and_the_work_lands_at_the_cost_that_it_reports(project, start):
    project.configure(checks=["test ! -e greeting.txt || grep -q world greeting.txt"])
    claude = start(
        call("Write", file_path="greeting.txt", content="hello, there\n"),
        call("Edit", file_path="greeting.txt", old_string="there", new_string="world"),
        call("Bash", command="git add greeting.txt && git commit -m 'Greet the world'"),
        {"text": "The greeting is committed.", "usage": USAGE},
    )
    run = finished_run(project)

    assert (run["outcome"], run["verdict"]) == ("success", "accepted")
    assert project.read("greeting.txt") == "hello, world\n"
    message = project.git("log", "-1", "--format=%B", "main", "--", "greeting.txt")
    assert message.startswith("Greet the world")
    assert "Lane: main" in message
    assert any("**Goal:** Greet the world" in json.dumps(request["messages"]) for request in claude.requests())

    result = result_of(run)
    assert result["permission_denials"] == []
    assert run["usd"] == result["total_cost_usd"] == project.lane()["spent"]["usd"] > 0
    assert run["tokens"] == {"input": 4800, "output": 1360, "cache_read": 20_000, "cache_write": 2800}
    activity = project.cli("logs", "--lane", "main").stdout
    assert all(text in activity for text in ("+1 −1", "git commit", "The greeting is committed."))


def test_cancelled_in_a_tool_it_keeps_its_cost_and_its_files_and_leaves_no_process(project, start):
    pids = project.scratch / "pids"
    child = f"sh -c 'echo $$ >> {pids}; exec sleep 600'"
    start(
        call("Write", file_path="draft.txt", content="half done\n"),
        call("Bash", command=f"setsid {child} >/dev/null 2>&1 & nohup {child} >/dev/null 2>&1 & {child}"),
        {"text": "This turn is never reached."},
    )
    wait_for(lambda: pids.exists() and len(pids.read_text().split()) == 3, lambda: f"the tool: {project.lane()}")
    (active,) = project.lane()["active"]
    processes = [psutil.Process(int(pid)) for pid in (active["agent_pid"], *pids.read_text().split())]

    project.cli("signal", "cancel", "--lane", "main", "--wait")

    assert [process for process in processes if process.is_running()] == []
    run = finished_run(project)
    assert (run["outcome"], project.lane()["state"]) == ("cancelled", "cancelled")
    assert run["usd"] == result_of(run)["total_cost_usd"] > 0
    assert (Path(active["workdir"]) / "draft.txt").read_text() == "half done\n"
    wait_for(lambda: not project.processes(), lambda: f"{project.processes()} to end")


@pytest.mark.long
def test_a_refused_key_blocks_the_lane_with_its_cause(project, start):
    error = {"type": "authentication_error", "message": "invalid x-api-key"}
    # Without the header, the CLI tries again for minutes.
    start({"status": 401, "error": error, "headers": {"x-should-retry": "false"}})
    run = finished_run(project)

    lane = project.lane()
    assert (run["outcome"], lane["state"], lane["needs_you"]) == ("auth_error", "blocked", True)
    cause = result_of(run)["result"]
    assert cause in lane["reason"]
    assert cause in project.read("BLOCKED.md")


@pytest.mark.long
def test_its_structured_output_is_the_plan_and_is_validated_again(project):
    item = {"id": "greet", "title": "Greet the world", "details": "In greeting.txt"}
    turns = [
        call("Write", file_path="greeting.txt", content="hello\n"),
        call("StructuredOutput", items=[item | {"depends": ["missing"]}]),
        call("StructuredOutput", items=[item | {"check": "test -e greeting.txt"}]),
    ]
    project.loop(goal="Greet the world").configure(workers=2)
    with ScriptedClaude(project.folder, turns) as claude:
        env = claude.env | {name: project.env[name] for name in ("XDG_STATE_HOME", "GIT_CONFIG_NOSYSTEM", OWNER)}
        command = claude.inside([LOOP_TUI, "plan", "--yes"])
        subprocess.run(command, cwd=project.root, env=env, stdin=subprocess.DEVNULL, check=True)
        assert "depends on `missing`, which is no item" in json.dumps(claude.requests()[-1]["messages"])

    first, second = project.runs()
    assert [each["tool_name"] for each in result_of(first)["permission_denials"]] == ["Write"]
    assert (second["role"], result_of(second)["structured_output"]["items"][0]["id"]) == ("plan", "greet")
    assert project.lane()["spent"]["usd"] == pytest.approx(first["usd"] + second["usd"]) != 0
    assert [(each["id"], each["state"]) for each in project.report("items")["items"]] == [("greet", "ready")]
