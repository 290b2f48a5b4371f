"""Leases with the real CLIs, against a scripted model that answers at once and never stops."""

import json

import pytest

from tests.support.long_cases import long
from tests.support.real_agents.all_agents import ScriptedAgents

USAGE = {"in": 10_000, "out": 2000}  # $0.06 with Sonnet 4.6, and $0.11 with GPT-5.5
CLAUDE = {"use": "claude", "model": "claude-sonnet-4-6"}
COMMIT = "echo hello > greeting.txt && git add greeting.txt && git commit -m 'Greet the world'"


def bash(line):
    return {"tools": [{"name": "Bash", "input": {"command": line}}], "usage": USAGE}


def exec_command(line):
    return {"tools": [{"name": "exec_command", "input": {"cmd": line}}], "usage": USAGE}


def run_once(project, turns):
    """Returns the runs, and what the model had heard at each call."""
    project.loop().configure(kill_grace=20)
    with ScriptedAgents(project.folder, turns) as model:
        model.loop_tui(project, "run", "--once")
        runs = project.reader().record.runs()
        assert (runs[0].outcome, runs[0].verdict) == ("max_budget", "accepted")
        assert project.read("greeting.txt") == "hello\n"
        return runs, model.conversations()


@pytest.mark.parametrize(
    ("lease", "detail"),
    [
        ({"max_usd": 0.2}, "Reached maximum budget ($0.2)"),
        long({"max_tokens": 40_000}, "it reached its spending limit of 40k tokens"),
    ],
    ids=["usd", "tokens"],
)
def test_claude_ends_with_the_call_that_reaches_its_lease_and_its_commit_lands(project, lease, detail):
    project.configure(agent=CLAUDE, lease=lease)
    [run], heard = run_once(project, [bash(COMMIT), bash("true")])

    assert (run.detail, len(heard)) == (detail, 4)
    assert (run.usd, run.basis, run.tokens.total) == (pytest.approx(0.24), "reported", 48_000)


@pytest.mark.long
def test_a_claude_nested_in_claude_is_capped_at_its_share_and_its_caller_at_the_sum(project):
    project.configure(agent=CLAUDE, lease={"max_usd": 0.4})
    inner = "claude -p --output-format stream-json --verbose --model claude-sonnet-4-6 INNER </dev/null"
    turns = [bash(COMMIT), bash(f"loop-tui nested --max usd=0.1 -- {inner} | tail -n 1"), bash("true")]
    (run, nested), heard = run_once(project, {"main": turns, "INNER": [bash("true")]})

    assert (nested.outcome, nested.usd, nested.basis) == ("max_budget", pytest.approx(0.12), "reported")
    assert "error_max_budget_usd" in heard[-1]
    assert (run.detail, len(heard)) == ("it reached its spending limit of $0.40", 7)
    assert project.lane()["spent"]["usd"] == pytest.approx(0.42)


@pytest.mark.long
def test_codex_is_stopped_by_our_estimate_and_can_call_us_from_its_sandbox(project):
    project.configure(agent="codex", lease={"max_usd": 0.5})
    result = json.dumps({"type": "result", "total_cost_usd": 0.02})
    calls = f"echo '{result}' | loop-tui nested --format claude -- cat && loop-tui note 'The linter hangs'"
    (run, nested), heard = run_once(project, [exec_command(COMMIT), exec_command(calls), exec_command("true")])

    assert (nested.outcome, nested.usd) == ("success", 0.02)
    assert (run.detail, len(heard)) == ("it reached its spending limit of $0.50", 5)
    assert (run.usd, run.basis, run.tokens.total) == (pytest.approx(0.55), "estimated", 60_000)
    facts = (entry.fact for entry in project.reader().record.facts("main"))
    assert [fact.text for fact in facts if hasattr(fact, "grain")] == ["The linter hangs"], heard[2][-600:]


@pytest.mark.long
def test_claude_codes_guess_at_a_price_ends_no_run(project):
    project.loop().configure(agent={"use": "claude", "model": "nonesuch"}, lease={"max_usd": 0.01})
    with ScriptedAgents(project.folder, [bash(COMMIT), {"text": "That is all."}]) as model:
        model.loop_tui(project, "run", "--once")
    (run,) = project.reader().record.runs()
    assert (run.outcome, run.verdict, run.basis) == ("success", "accepted", "estimated")
    assert run.usd > 0.01
