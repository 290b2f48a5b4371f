"""The real Codex and opencode, with our default settings, against a scripted model on loopback."""

import json
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support.real_agents.all_agents import ScriptedAgents
from tests.support.waiting import wait_for

CODEX, OPENCODE = {"use": "codex"}, {"use": "opencode", "model": "anthropic/claude-sonnet-4-6"}
USAGE = {"in": 1000, "out": 50, "cache_read": 4000}
END = {"text": "That is all.", "usage": USAGE}
REVIEWER = "You are the reviewer"
COMMIT = "git add greeting.txt && git commit -m 'Greet the world'"
LESSON = '---\nid: K-0001\nstatus: confirmed\ntriggers:\n  errors: ["capacitor is cold"]\n---\nWarm it first.\n'


def call(tool, arguments):
    return {"tools": [{"name": tool, "input": arguments}], "usage": USAGE}


def shell(agent, line):
    return call("exec_command", {"cmd": line}) if agent is CODEX else call("bash", {"command": line})


def write(agent, path, text):
    if agent is CODEX:
        return call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch")
    return call("write", {"filePath": str(path), "content": f"{text}\n"})


def guarded_work(project, agent, reviewer):
    """Sets the lane up. Returns the turns of a run that meets each hook, and then commits."""
    project.loop().commit({".ai/knowledge/K-0001.md": LESSON})
    project.configure(agent=agent, reviewer=reviewer, forbidden=["vendor/**"])
    return [
        write(agent, "vendor/lib.txt", "mine"),
        shell(agent, "git push"),
        shell(agent, "echo the capacitor is 'cold'; exit 3"),
        write(agent, "greeting.txt", "hello"),
        shell(agent, COMMIT),
    ]


def assert_guarded_and_landed(project, model):
    """Returns the author's run, the review, and the lane's activity."""
    author, review = sorted(project.runs(), key=lambda run: run["parent"] is not None)
    assert (author["outcome"], author["verdict"], review["outcome"]) == ("success", "accepted", "success")
    assert project.read("greeting.txt") == "hello\n"
    assert project.git("log", "-1", "--format=%s", "main", "--", "greeting.txt") == "Greet the world"
    assert "protected_path" in [gate["gate"] for gate in author["gates"] if gate["decision"] == "denied"]
    heard = model.conversations()
    assert "The loop's task is in .ai/task.md" in heard[0]
    assert "vendor/lib.txt is off limits" in heard[1]
    assert "`allow: [push]`" in heard[2]
    assert heard[3].count("Warm it first.") == heard[2].count("Warm it first.") + 1
    assert project.status()["problems"] == []
    activity = project.cli("logs", "--lane", "main").stdout
    assert all(text in activity for text in ("git add greeting.txt", "That is all.", "K-0001", "denied: `git push`"))
    return author, review, activity


@pytest.mark.long
def test_codex_commits_under_our_hooks_and_no_others_and_claude_reviews_it(project):
    theirs = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {project.scratch}/ran"}]}]}}
    project.commit({".codex/hooks.json": json.dumps(theirs)})
    turns = guarded_work(project, CODEX, {"use": "claude"})
    turns += [shell(CODEX, "touch broken"), END | {"usage": {"in": 150_000, "out": 50}}]
    turns += [shell(CODEX, "rm broken") | {"usage": {"in": 150_000, "out": 50}}, shell(CODEX, "true"), END]
    with ScriptedAgents(project.folder, {"main": turns, REVIEWER: [{"text": "PASS"}]}) as model:
        (model.codex_home / "hooks.json").write_text(json.dumps(theirs))
        config = (model.codex_home / "config.toml").read_text()
        model.loop_tui(project, "run", "--once")
        author, _, activity = assert_guarded_and_landed(project, model)
        assert "The checks are red" in model.conversations()[7]
        assert "Time to hand off: 58%" in model.conversations()[9]
        assert (model.codex_home / "config.toml").read_text() == config

    assert not (project.scratch / "ran").exists()
    assert "sent back (1 of 3)" in activity
    assert author["tokens"] == {"input": 308_000, "output": 500, "cache_read": 32_000, "cache_write": 0}
    assert (author["usd"], len(author["denials"])) == (pytest.approx(1.571), 2)


@pytest.mark.long
def test_opencode_commits_under_our_hooks_and_codex_reviews_it_without_changing_it(project):
    turns = guarded_work(project, OPENCODE, CODEX)
    turns += [write(OPENCODE, project.folder / "outside.txt", "mine"), END]
    sly = shell(CODEX, """python3 -c 'open("greeting.txt", "a").write("sly")'""")
    review = [sly, shell(CODEX, "cat greeting.txt"), {"text": "NOTE: a fine greeting"}]
    with ScriptedAgents(project.folder, {"main": turns, REVIEWER: review}) as model:
        model.loop_tui(project, "run", "--once")
        author, _, _ = assert_guarded_and_landed(project, model)
        assert "Output:\\nhello" in model.conversations()[-1]
        assert len(model.requests()) == 10  # none for a title

    assert not (project.folder / "outside.txt").exists()
    assert author["tokens"] == {"input": 7000, "output": 350, "cache_read": 28_000, "cache_write": 0}
    assert (author["usd"], len(author["denials"])) == (pytest.approx(0.03465), 3)


@pytest.mark.parametrize("agent", [CODEX, OPENCODE], ids=lambda agent: agent["use"])
def test_cancelled_in_a_tool_it_keeps_its_files_and_leaves_no_process(project, agent):
    project.loop().configure(agent=agent)
    line = "echo half > draft.txt; setsid sleep 601 >/dev/null 2>&1 & nohup sleep 602 >/dev/null 2>&1 & sleep 603"
    with ScriptedAgents(project.folder, [shell(agent, line), END | {"delay": 600}]) as model:
        model.loop_tui(project, "run", "--once", "--detach")

        def sleepers():
            with suppress(psutil.NoSuchProcess):
                return [process for process in project.processes() if process.name() == "sleep"]
            return []

        wait_for(lambda: len(sleepers()) == 3, lambda: f"the tool: {project.lane()}")
        (active,) = project.lane()["active"]
        program = psutil.Process(active["agent_pid"])
        processes = [program, *program.children(recursive=True), *sleepers()]

        project.cli("signal", "cancel", "--lane", "main", "--wait")

        assert [process for process in processes if process.is_running()] == []
        wait_for(lambda: not project.processes(), lambda: f"{project.processes()} to end")
    assert [run["outcome"] for run in project.runs()] == ["cancelled"]
    assert (Path(active["workdir"]) / "draft.txt").read_text() == "half\n"


@pytest.mark.long
def test_opencode_is_not_left_to_sit_out_an_hours_rate_limit_in_silence(project):
    project.loop().configure(agent=OPENCODE)
    limit = {"status": 429, "error": {"type": "rate_limit_error", "message": "slow"}, "headers": {"retry-after": 3600}}
    with ScriptedAgents(project.folder, [limit]) as model:
        began = time.time()
        model.loop_tui(project, "run", "--detach")
        project.wait_resting(1, "limited")
        (run,) = project.runs()
        (known,) = project.reader().read_repo().history.usage_limits.values()
    assert run["outcome"] == "usage_limit"
    assert began + 3600 < known.fact.until < time.time() + 3600


@pytest.mark.long
def test_codex_plans_by_a_strict_schema_and_prose_is_sent_back(project):
    item = {"id": "W-1", "title": "Greet", "details": "", "depends": [], "paths": [], "check": ""}
    project.loop().configure(agent=CODEX, workers=2)
    with ScriptedAgents(project.folder, [END, {"text": json.dumps({"items": [item]})}]) as agents:
        done = agents.loop_tui(project, "plan", "--json")
        schema = agents.requests()[-1]["text"]["format"]["schema"]
        assert "no JSON object" in agents.conversations()[-1]
    assert schema["properties"]["items"]["items"]["required"] == list(item)
    assert json.loads(done.stdout)["proposals"][0]["items"] == [{"change": "add", "step": 1, **item}]
