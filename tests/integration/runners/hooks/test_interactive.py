"""`loop-tui hook`, in a session with a person in it."""

import json
import subprocess

import pytest

from runners.hooks.registration import HOOK_SETTINGS_VARIABLE
from tests.support.project import LOOP_TUI

PUSH = {"tool_name": "Bash", "tool_input": {"command": "git push --force"}}


def hook(project, event, env=None, **fields):
    data = json.dumps({"hook_event_name": event, "session_id": "one", "cwd": str(project.root), **fields})
    env = project.env | (env or {})
    done = subprocess.run([LOOP_TUI, "hook"], input=data, cwd=project.root, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def write(path):
    return {"tool_name": "Write", "tool_input": {"file_path": path}}


def test_with_no_loop_only_the_guard_speaks(project):
    assert (hook(project, "SessionStart"), hook(project, "Stop")) == ("", "")
    assert '"deny"' in hook(project, "PreToolUse", **PUSH)
    assert project.git("status", "--porcelain") == ""


@pytest.mark.long
def test_start_and_stop_speak_only_while_a_task_is_armed_and_never_inside_a_run(project):
    project.loop(goal="Greet the world").configure(checks=["false"])
    assert "Greet the world" in hook(project, "SessionStart")
    assert '"block"' in hook(project, "Stop")
    assert hook(project, "PreToolUse", {HOOK_SETTINGS_VARIABLE: "1"}, **PUSH) == ""
    project.write({"DONE.md": "Done.\n"})
    assert (hook(project, "SessionStart"), hook(project, "Stop")) == ("", "")


@pytest.mark.long
def test_among_several_lanes_a_session_is_in_none_unless_it_names_one(project):
    lanes = {"api": {"owns": ["api/**"]}, "web": {"owns": ["web/**"]}}
    project.loop("api", "web").configure(lanes=lanes, forbidden=[".env"], checks=["false"])
    assert (hook(project, "Stop"), hook(project, "PreToolUse", **write("web/app.js"))) == ("", "")
    assert "off limits" in hook(project, "PreToolUse", **write(".env"))
    assert "belongs to lane web" in hook(project, "PreToolUse", {"LOOP_LANE": "api"}, **write("web/app.js"))


@pytest.mark.long
def test_a_session_in_one_of_the_loops_worktrees_is_checked_there(project):
    project.loop().agent("commit broken").cli("run", "--once", code=None)
    assert '"block"' in hook(project, "Stop", cwd=project.reader().read_named_worker("main").history.workspace.workdir)


def test_garbage_and_broken_settings_let_the_action_through(project):
    project.loop().write({".ai/loop.yaml": "checks: ["})
    for data in ("nonsense", json.dumps({"hook_event_name": "PreToolUse", **PUSH})):
        command = [LOOP_TUI, "hook"]
        done = subprocess.run(command, input=data, cwd=project.root, env=project.env, capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (1, "")
    assert ".ai/loop.yaml" in done.stderr


def test_a_prompt_file_alone_arms_the_session_and_a_watched_backlog_is_no_lane_of_ours(project):
    project.configure(checks=["false"])
    project.write({"PROMPT.md": "# Task\nPaint the wall\n", ".beads/issues.jsonl": '{"id": "s-1", "title": "Sand"}\n'})
    assert "Paint the wall" in hook(project, "SessionStart")
    assert '"block"' in hook(project, "Stop")
    assert project.lane("beads")["items"]["total"] == 1
    assert "only watched" in project.cli("run", code=1).stderr


@pytest.mark.long
def test_a_session_in_verify_mode_changes_only_the_plan_and_may_stop_on_a_red_check(project):
    project.configure(checks=["false"])
    project.write({"PROMPT.md": "# Task\nPaint the wall\n"})
    verify = {"CLAUDE_VERIFY_MODE": "1"}
    code, plan = (write(str(project.root / path)) for path in ("wall.py", ".claude/IMPLEMENTATION_PLAN.md"))
    assert hook(project, "PreToolUse", **code) == ""
    assert '"deny"' in hook(project, "PreToolUse", verify, **code)
    assert hook(project, "PreToolUse", verify, **plan) == ""
    assert hook(project, "Stop", verify) == ""
    assert '"block"' in hook(project, "Stop")


def test_a_prompt_file_has_a_bare_force_denied(project):
    forced = {"tool_name": "Bash", "tool_input": {"command": "npm install --force"}}
    assert hook(project, "PreToolUse", **forced) == ""
    project.write({"PROMPT.md": "# Task\nPaint the wall\n"})
    assert "`deny_force: false`" in hook(project, "PreToolUse", **forced)
