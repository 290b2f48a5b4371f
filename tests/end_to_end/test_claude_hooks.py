"""Our hooks in the real Claude Code CLI, against a scripted model on loopback."""

import json
import subprocess
from pathlib import Path

import pytest

from lanes.settings.agent import AgentSettings
from runners.agents.placeholders import fill_placeholders
from runners.execution.hook_config import build_hook_config, write_hook_settings
from runners.execution.run_agent import agent_command_line
from runners.hooks.own_files import WRITER_SCRIPT, install_writer
from tests.support.project import LOOP_TUI, OWNER
from tests.support.real_agents.claude import ScriptedClaude

END = {"text": "That is all."}
LESSON = """\
---
id: K-0001
status: confirmed
triggers:
  errors: ["flux capacitor is cold"]
fired: 0
helped: 0
---
Warm the capacitor first.
"""


def bash(command, **more):
    return {"tools": [{"name": "Bash", "input": {"command": command}}], **more}


def run_once(project, turns):
    """The conversation, as text, at each request that the model got."""
    with ScriptedClaude(project.folder, turns) as claude:
        env = claude.env | {name: project.env[name] for name in ("XDG_STATE_HOME", "GIT_CONFIG_NOSYSTEM", OWNER)}
        command = claude.inside([LOOP_TUI, "run", "--once"])
        subprocess.run(command, cwd=project.root, env=env, stdin=subprocess.DEVNULL, capture_output=True)
        project.wait_stopped()
        return [json.dumps(request["messages"]) for request in claude.requests() if request.get("tools")]


def times(words, requests):
    return [request.count(words) for request in requests]


def problems(project):
    return "\n".join(project.status()["problems"])


def test_a_push_is_denied_a_lesson_and_each_reminder_come_once_and_a_red_stop_is_sent_back(project):
    remote, theirs = project.scratch / "remote.git", '{"disableAllHooks": true}\n'
    project.git("clone", "--quiet", "--bare", ".", str(remote))
    project.git("remote", "add", "origin", str(remote))
    pushed = project.git("for-each-ref", cwd=remote)
    project.loop().commit({".claude/settings.json": theirs, ".ai/knowledge/K-0001.md": LESSON})
    project.configure(wrap_up=0.001, agent={"use": "claude", "model": "claude-sonnet-4-6"})
    half, most = {"usage": {"in": 108_000}}, {"usage": {"in": 2000, "cache_read": 110_000}}

    requests = run_once(
        project,
        [
            bash("git push --force origin HEAD:main"),
            bash("echo the flux capacitor is 'cold' >&2; exit 3"),
            bash("touch broken", **half),
            END | half,
            bash("rm broken; echo hello > greeting.txt", **most),
            bash("git add greeting.txt && git commit -qm Greet", **most),
            bash("true", **most),
            END,
        ],
    )

    assert "The loop's task is in .ai/task.md" in requests[0]
    assert times("with `allow: [push]`", requests[:2]) == [0, 1]
    assert project.git("for-each-ref", cwd=remote) == pushed
    assert times("Warm the capacitor first.", requests) == [0, 0, 1, 1, 1, 1, 1, 1]
    assert times("Time to wrap up", requests) == [0, 0, 1, 1, 1, 1, 1, 1]
    assert [bool(count) for count in times("The checks are red", requests)] == [False] * 4 + [True] * 4
    handoffs = times("Time to hand off: 56%", requests)
    assert (handoffs[4], handoffs[-2:]) == (0, [1, 1])

    (run,) = project.runs()
    assert (run["verdict"], run["lessons"], project.read("greeting.txt")) == ("accepted", ["K-0001"], "hello\n")
    (denial,) = [gate for gate in run["gates"] if gate["decision"] == "denied"]
    assert denial["gate"] == "push_or_publish"
    assert "`allow: [push]`" in denial["reason"]
    assert "fired: 1\nhelped: 1\n" in project.git("show", "main:.ai/knowledge/K-0001.md")
    assert project.git("ls-tree", "-r", "--name-only", "main", ".claude") == ".claude/settings.json"
    assert project.read(".claude/settings.json") == theirs
    assert problems(project) == ""
    logs = project.cli("logs", "--lane", "main").stdout
    for note in ("denied: `git push`", "K-0001 Warm the capacitor", "reminded to wrap up", "sent back (1 of 3)"):
        assert note in logs


@pytest.mark.long
def test_an_agent_that_stays_red_is_let_go_after_three_times_and_nothing_lands(project):
    project.loop().configure()
    requests = run_once(project, [bash("touch broken"), END, bash("true"), END])

    assert len(requests) == 6  # two tools, three stops that are sent back, and the last
    assert (project.verdicts(), project.landed("broken")) == (["failed_checks"], False)
    assert "sent back (3 of 3)" in project.cli("logs", "--lane", "main").stdout


@pytest.mark.long
def test_a_run_whose_hooks_never_fired_says_so(project):
    project.loop().configure(agent={"use": "claude", "args": ["--bare"]})
    run_once(project, [bash("echo hello > greeting.txt"), END])

    assert project.verdicts() == ["accepted"]
    assert "the hooks never fired" in problems(project)
    assert project.cli("logs", "--lane", "main").stdout.count("the hooks never fired") == 1


@pytest.mark.long
def test_a_hook_that_breaks_lets_the_action_through_and_says_so(project):
    project.loop().configure()
    lose_the_config = f'mv {project.root}/.git/loop-tui/runs/"$LOOP_RUN_ID"/hooks/config.json {project.scratch}'
    project.write({".git/lose-the-brief": lose_the_config})
    run_once(project, [bash(f"sh {project.root}/.git/lose-the-brief"), bash("echo hello > greeting.txt"), END])

    assert project.read("greeting.txt") == "hello\n"
    assert "hook broke and let the action through: FileNotFoundError" in problems(project)
    assert "the PreToolUse hook broke" in project.cli("logs", "--lane", "main").stdout


@pytest.mark.long
def test_a_reviewer_cannot_write_and_its_pass_lands_the_work(project):
    project.loop().configure(reviewer={"use": "claude"})
    reviewer = [bash("echo mine > greeting.txt"), bash("cat greeting.txt"), {"text": "PASS"}]
    requests = run_once(project, {"main": [bash("echo hello > greeting.txt"), END], "You are the reviewer": reviewer})

    author, review = sorted(project.runs(), key=lambda run: run["parent"] is not None)
    assert "Denied by loop-tui: a reviewer changes nothing" in requests[-2]
    assert '"content": "hello"' in requests[-1]
    assert review["denials"] == ["Bash echo mine > greeting.txt"]
    assert (author["verdict"], project.read("greeting.txt")) == ("accepted", "hello\n")
    assert "The loop's task is in" not in requests[-1] + (Path(review["dir"]) / "prompt.md").read_text()


@pytest.mark.long
def test_a_run_that_may_write_only_its_notes_under_dot_claude_is_told_how_and_writes_no_others(project):
    plan, memory, hooks = ".claude/PLAN.md", ".claude/MEMORY.md", project.root / ".git/the hooks"
    project.loop().configure().commit({plan: "STATUS: in_progress\n", memory: "First\n"})
    reader = project.reader()
    hook_config = build_hook_config(
        reader, reader.read_repo(), reader.read_named_worker("main"), project.root, None, None
    )
    settings = write_hook_settings(
        hook_config._replace(own_files=[plan, memory], writable=[plan, memory, "notes.md"]), hooks
    )
    install_writer(hooks)
    writer = f"sh '{hooks / WRITER_SCRIPT}'"
    turns = [
        {"tools": [{"name": "Write", "input": {"file_path": ".claude/MEMORY.md", "content": "Lost"}}]},
        bash(f"echo Lost >> {memory}"),
        bash(f"cat {plan} | sed 's/in_progress/done/' | {writer} {plan}"),
        bash(f"{writer} {memory} --append <<'EOF'\ngit push is not for us\nEOF"),
        bash(f"false | {writer} {plan}"),
        bash(f"echo lost | {writer} .claude/settings.json; echo lost | {writer} .claude/../README.md"),
        {"tools": [{"name": "Write", "input": {"file_path": "code.py", "content": "Lost"}}]},
        {"tools": [{"name": "Write", "input": {"file_path": "notes.md", "content": "Kept"}}]},
        END,
    ]
    words = agent_command_line(AgentSettings(), skip_permissions=False, read_only=True, writable=[plan])
    with ScriptedClaude(project.folder, turns) as claude:
        command = claude.inside(fill_placeholders(words, {"{hook_settings}": str(settings)}))
        subprocess.run(command, cwd=project.root, env=claude.env, input=b"Verify", capture_output=True, check=True)
        heard = [json.dumps(request["messages"]) for request in claude.requests() if request.get("tools")]

    assert times(f"{writer} PATH --append", heard[:3]) == [1, 2, 3]
    assert (project.read(plan), project.read(memory)) == ("STATUS: done\n", "First\ngit push is not for us\n")
    changed = project.git("status", "--porcelain", "--", ".", ":!.ai").split()[1::2]
    assert changed == [memory, plan, "notes.md"]
