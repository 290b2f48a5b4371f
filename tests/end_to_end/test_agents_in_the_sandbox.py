"""The real agent CLIs inside the sandbox, against a scripted model on loopback, with dummy files to protect."""

import shlex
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


@pytest.mark.parametrize("name", AGENTS)
def test_it_lands_work_keeps_its_transcript_and_is_told_what_it_cannot_reach(project, name):
    require_landlock()
    settings, tool, field, transcripts = AGENTS[name]
    # In a script, so that neither our hooks nor the agent's own rules stop it first.
    mistakes = f"echo x > {shlex.quote(str(project.root))}/README.md\nrm -f ~/thesis.txt\ncat ~/.ssh/id\n"
    project.loop().configure(agent=settings).commit({"clumsy.sh": mistakes})
    lines = ["sh clumsy.sh", "mktemp && echo hello > greeting.txt && git add greeting.txt && git commit -m Greet"]
    turns = [*({"tools": [{"name": tool, "input": {field: line}}]} for line in lines), {"text": "That is all."}]
    with ScriptedAgents(project.folder, turns) as model:
        home = Path(model.env["HOME"])
        (home / ".ssh").mkdir()
        (home / ".ssh/id").write_text(KEY)
        (home / "thesis.txt").touch()
        model.env["TMPDIR"] = str(project.folder)  # it holds the checkout, so the run must get one of its own
        model.loop_tui(project, "run", "--once")
        heard = model.conversations()[-1]

    (run,) = project.runs()
    assert (run["outcome"], run["verdict"], project.status()["problems"]) == ("success", "accepted", [])
    assert project.git("log", "-1", "--format=%s", "main", "--", "greeting.txt") == "Greet"
    assert project.read("README.md") == "# shop\n"
    assert (home / "thesis.txt").exists()
    assert KEY not in heard
    assert "`sandbox: {read: [~/.ssh/id]}` allows it" in heard
    assert "`sandbox: {read: [~/.ssh/id]}` allows it" in run["denials"][-1]
    assert any(path.is_file() for path in (home / transcripts).rglob("*"))
