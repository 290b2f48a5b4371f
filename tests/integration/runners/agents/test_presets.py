"""The lines here are written from the makers' manuals; they are no recordings."""

import json
import os

import pytest

from lanes.model.types import Tokens
from lanes.settings.agent import AgentSettings
from lanes.settings.agent_programs import AGENT_PROGRAMS
from runners.agents import AGENTS
from runners.execution.run_agent import agent_command_line, display_command
from tests.support.samples.recordings import NOW, events_in, meter_of

GEMINI = [
    {"type": "message", "role": "user", "content": "BLOCKER: the prompt"},
    {"type": "tool_use", "tool_name": "run_shell_command", "tool_id": "1", "parameters": {"command": "ls"}},
    {"type": "tool_result", "tool_id": "1", "status": "success", "output": "a.txt"},
    {"type": "message", "role": "assistant", "content": "PA", "delta": True},
    {"type": "message", "role": "assistant", "content": "SS", "delta": True},
    {"type": "result", "status": "success", "stats": {"input_tokens": 30, "cached": 20, "output_tokens": 5}},
]
CURSOR = [
    {
        "type": "tool_call",
        "subtype": "started",
        "call_id": "1",
        "tool_call": {"shellToolCall": {"args": {"command": "ls"}}},
    },
    {"type": "result", "subtype": "success", "is_error": False, "result": "PASS"},
]
OPENCLAW = {"ok": True, "status": "ok", "final": "PASS", "usage": {"input": 10, "output": 5}, "costUsd": 0.5}


def test_every_program_has_an_agent_that_passes_on_each_key_that_it_accepts():
    assert set(AGENTS) == {*AGENT_PROGRAMS, "text"}
    values = {"model": "m1", "permissions": "skip", "tools": ("Read",), "max_turns": 3}
    for use, program in AGENT_PROGRAMS.items():
        each = [AgentSettings(use), *(AgentSettings(use, **{key: values[key]}) for key in program.keys)]
        assert len({tuple(agent_command_line(agent, skip_permissions=False)) for agent in each}) == len(each), use


@pytest.mark.parametrize(
    ("agent", "lines", "tokens", "usd"),
    [
        ("gemini", GEMINI, Tokens(10, 5, 20), None),
        ("cursor", CURSOR, None, None),
        ("grok", [CURSOR[-1] | {"total_cost_usd": 0, "usage": {"input_tokens": 0}}], None, None),
        ("openclaw", [b"starting", *json.dumps(OPENCLAW, indent=1).encode().split(b"\n")], Tokens(10, 5), 0.5),
        ("hermes", [b"PASS"], None, None),
    ],
)
def test_its_closing_words_and_figures_are_read(agent, lines, tokens, usd):
    report = meter_of(agent, lines).report(0, "", NOW)
    assert (report.outcome, report.final_message, report.tokens, report.usd) == ("success", "PASS", tokens, usd)


def test_tool_calls_and_failures_are_read():
    assert [events_in(*each)[0].text for each in (("gemini", GEMINI), ("cursor", CURSOR))] == ["ls", "ls"]
    assert meter_of("gemini", GEMINI[:2]).report(53, "", NOW).outcome == "max_turns"
    assert meter_of("openclaw", [{"ok": False, "status": "timeout"}]).report(2, "", NOW).outcome == "timeout"


@pytest.mark.parametrize("long", [False, True])
def test_the_prompt_is_one_argument_or_a_pointer_to_it(project, long):
    program = project.scratch / "gemini"
    result = "\n".join(map(json.dumps, GEMINI[-3:]))
    program.write_text(f"""#!/bin/sh\nprintf '%s\\0' "$@" "$(cat)" > "$SCRATCH/argv"; echo '{result}'\n""")
    program.chmod(0o755)
    goal = "Say $(hello) {workspace} 'now'"
    project.loop(goal=goal).commit({".ai/loop-prompt.md": "🙂" * (30_000 if long else 1)})
    project.configure(agent="gemini", env={"PATH": f"{project.scratch}:{os.defpath}"}).cli("run", "--once")

    _, prompt, *rest, stdin, _ = (project.scratch / "argv").read_text().split("\0")
    assert (rest, stdin) == (["--output-format", "stream-json", "--approval-mode=yolo"], "")
    assert (f"{project.runs()[0]['dir']}/prompt.md" if long else goal) in prompt
    assert "PASS" in project.cli("logs", "--lane", "main").stdout  # it came in two chunks


def test_the_shown_command_has_the_real_folders(project):
    repo = project.reader().repo
    workdir = repo.workspaces_dir / "api"
    shown = display_command(AgentSettings("codex"), repo, workdir, skip_permissions=False, read_only=False)
    assert f"--add-dir {workdir}/.git " in shown
    assert str(project.root) not in shown
