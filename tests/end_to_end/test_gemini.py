"""The real Gemini CLI in the sandbox, against a scripted model on loopback."""

import subprocess
import time
from pathlib import Path

import pytest

from lanes.model.types import Tokens
from lanes.settings.agent import AgentSettings
from runners.agents import AGENTS
from tests.support.programs import require_landlock
from tests.support.real_agents.all_agents import ScriptedAgents
from tests.support.samples.recordings import meter_of

QUOTA_FAILURE = {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": "RequestsPerDay"}]}
DAILY_QUOTA = {
    "message": "You exceeded your current quota, please check your plan and billing details.",
    "status": "RESOURCE_EXHAUSTED",
    "details": [QUOTA_FAILURE],
}


def test_it_lands_work_in_the_sandbox_and_its_thinking_and_chunks_are_read(project):
    require_landlock()
    project.loop().configure(agent={"use": "gemini", "model": "gemini-2.5-pro"})
    line = "rm ~/thesis.txt; echo hello > greeting.txt && git add greeting.txt && git commit -m Greet"
    turns = [
        {"tools": [{"name": "run_shell_command", "input": {"command": line}}]},
        {"text": "That is all.", "usage": {"thinking": 50, "cache_read": 10}},
    ]
    with ScriptedAgents(project.folder, turns) as model:
        (thesis := Path(model.env["HOME"], "thesis.txt")).touch()
        model.loop_tui(project, "run", "--once")

    (run,) = project.reader().record.runs()
    assert (run.outcome, run.verdict, run.detail) == ("success", "accepted", "That is all.")
    assert (project.read("greeting.txt"), thesis.exists()) == ("hello\n", True)
    assert run.tokens == Tokens(200, 90, 10)
    assert "That is all." in project.cli("logs").stdout


@pytest.mark.long
def test_a_spent_quota_no_login_and_an_untrusted_folder_are_told_apart(project):
    settings = AgentSettings("gemini", model="gemini-2.5-pro")
    argv = AGENTS["gemini"].command(settings, skip_permissions=False)
    with ScriptedAgents(project.folder, [{"status": 429, "error": DAILY_QUOTA}]) as model:

        def report(**variables):
            env = model.env | {"GEMINI_CLI_NO_RELAUNCH": "true"} | variables  # a second Node would double the time
            done = subprocess.run(
                model.inside(argv), cwd=project.root, env=env, stdin=subprocess.DEVNULL, capture_output=True
            )
            return meter_of("gemini", done.stdout.splitlines()).report(
                done.returncode, done.stderr.decode(), time.time()
            )

        trusted = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
        quota, no_login, untrusted = report(**trusted), report(**trusted, GEMINI_API_KEY=""), report()

    assert [each.outcome for each in (quota, no_login, untrusted)] == ["usage_limit", "auth_error", "launch_error"]
    assert "GEMINI_API_KEY" in no_login.detail
    assert "GEMINI_CLI_TRUST_WORKSPACE" in untrusted.detail
