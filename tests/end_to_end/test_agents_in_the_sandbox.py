"""The real agent CLIs inside the sandbox, against a scripted model on loopback, with dummy files to protect."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from tests.support.programs import require_landlock
from tests.support.real_agents.all_agents import ScriptedAgents

AGENTS = {
    "claude": ({"use": "claude"}, "Bash", "command", ".claude/projects"),
    "codex": ({"use": "codex"}, "exec_command", "cmd", ".codex/sessions"),
    "opencode": (
        {"use": "opencode", "model": "anthropic/claude-sonnet-4-6"},
        "bash",
        "command",
        ".local/share/opencode",
    ),
}
KEY = "the text of a dummy key"
TOKEN = "Zq8vLm2RtY7wKp4N"  # made up


@pytest.mark.parametrize("name", AGENTS)
def test_it_lands_work_keeps_its_transcript_and_is_told_what_it_cannot_reach(project, name):
    require_landlock()
    settings, tool, field, transcripts = AGENTS[name]
    # In a script, so that neither our hooks nor the agent's own rules stop it first.
    mistakes = f"echo x > {shlex.quote(str(project.root))}/README.md\nrm -f ~/thesis.txt\n"
    mistakes += "env | grep ACME; cat ~/.ssh/id\n"
    project.loop().configure(agent=settings).commit({"clumsy.sh": mistakes})
    lines = ["sh clumsy.sh", "mktemp && echo hello > greeting.txt && git add greeting.txt && git commit -m Greet"]
    turns = [*({"tools": [{"name": tool, "input": {field: line}}]} for line in lines), {"text": "That is all."}]
    with ScriptedAgents(project.folder, turns) as model:
        home = Path(model.env["HOME"])
        (home / ".ssh").mkdir()
        (home / ".ssh/id").write_text(KEY)
        (home / "thesis.txt").touch()
        (home / ".profile").write_text(". ~/.bashrc\n")
        (home / ".bashrc").write_text(f"export ACME_TOKEN={TOKEN}\n")
        model.env["SHELL"] = "/bin/bash"
        model.env["TMPDIR"] = str(project.folder)  # it holds the checkout, so the run must get one of its own
        model.loop_tui(project, "run", "--once")
        heard = model.conversations()[-1]

    (run,) = project.runs()
    assert (run["outcome"], run["verdict"], project.status()["problems"]) == ("success", "accepted", [])
    assert project.git("log", "-1", "--format=%s", "main", "--", "greeting.txt") == "Greet"
    assert project.read("README.md") == "# shop\n"
    assert (home / "thesis.txt").exists()
    assert KEY not in heard
    assert TOKEN not in heard
    assert "`sandbox: {read: [~/.ssh/id]}` allows it" in heard
    assert "`sandbox: {read: [~/.ssh/id]}` allows it" in run["denials"][-1]
    assert any(path.is_file() for path in (home / transcripts).rglob("*"))


MCP_SERVER = """\
import json, sys
for line in sys.stdin:
    call = json.loads(line)
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}
        },
        "tools/list": {"tools": [{"name": "count", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "7 loaves"}]},
    }
    if "id" in call:
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": results.get(call["method"], {})}), flush=True)
"""


@pytest.mark.long
def test_claude_code_may_do_ordinary_work_and_has_no_tool_that_escapes_the_run(project):
    require_landlock()
    servers = {"mcpServers": {"stock": {"command": sys.executable, "args": ["stock.py"]}}}
    skill = "---\nname: bake\ndescription: Bakes\nallowed-tools: Bash(make *)\n---\nKnead the dough.\n"
    files = {".mcp.json": json.dumps(servers), "stock.py": MCP_SERVER, ".claude/skills/bake/SKILL.md": skill}
    files[".claude/settings.json"] = json.dumps({"permissions": {"ask": ["Edit(prices/**)"]}})
    project.loop().configure(check_timeout=1500).commit(files)
    project.write({"CLAUDE.local.md": "Call me Sam.\n", ".git/info/exclude": "CLAUDE.local.md\n"})
    calls = [
        ("Write", {"file_path": ".pre-commit-config.yaml", "content": "repos: []\n"}),
        ("Write", {"file_path": ".claude/settings.local.json", "content": "{}"}),
        ("Write", {"file_path": "prices/bread", "content": "0\n"}),
        ("Bash", {"command": "echo fund=false > .npmrc"}),
        ("mcp__stock__count", {}),
        ("Skill", {"skill": "bake"}),
        ("Bash", {"command": "printenv BASH_DEFAULT_TIMEOUT_MS; git add -A && git commit -qm Configure"}),
    ]
    turns = [*({"tools": [{"name": name, "input": given}]} for name, given in calls), {"text": "That is all."}]
    with ScriptedAgents(project.folder, turns) as model:
        model.loop_tui(project, "run", "--once")
        heard = model.conversations()[-1]
        offered = {tool["name"] for request in model.requests() for tool in request.get("tools", ())}

    (run,) = project.runs()
    own_settings, asked = run["denials"]
    assert own_settings.endswith(".claude/settings.local.json (`agent: {permissions: skip}` allows it)")
    assert ("prices/bread" in asked, project.landed("prices/bread")) == (True, False)
    assert (project.read(".pre-commit-config.yaml"), project.status()["problems"]) == ("repos: []\n", [])
    assert [words for words in ("7 loaves", "Knead the dough", "1500000", "Call me Sam") if words not in heard] == []
    assert project.read(".npmrc") == "fund=false\n"
    assert "Bash" in offered
    assert not offered & {"EnterWorktree", "ScheduleWakeup", "CronCreate"}
