"""The real Claude Code with the plugin, and with the files that `init --layout loopkit` writes."""

import json
import subprocess
import tomllib
from pathlib import Path

import pytest

from lanes.layouts.compounding import texts
from tests.support.real_agents.all_agents import ScriptedAgents

CHECKOUT = Path(__file__).parents[2]


def test_the_plugin_is_valid_and_installs_with_its_four_commands(project):
    plugin = Path(texts.__file__).with_name("method")
    with ScriptedAgents(project.folder, [{"text": "Unused."}]) as model:

        def claude(*args):
            command = model.inside([model.bin / "claude", "plugin", *args])
            done = subprocess.run(
                command, cwd=project.root, env=model.env, stdin=subprocess.DEVNULL, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        assert claude("validate", plugin).strip().endswith("Validation passed")
        claude("marketplace", "add", CHECKOUT)
        claude("install", "loop-tui@loop-tui")
        (installed,) = (each for each in json.loads(claude("list", "--json")) if each["id"] == "loop-tui@loop-tui")

    assert installed["version"] == tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["version"]
    assert {path.stem for path in Path(installed["installPath"]).glob("commands/*.md")} == set(texts.COMMANDS)
    assert not any("CLAUDE_PLUGIN_ROOT" in texts.command_text(name) for name in texts.COMMANDS)


@pytest.mark.long
def test_a_loopkit_run_has_the_skills_and_the_verifier_and_connects_to_no_server(project):
    project.configure(checks=["true"], verify_run=False).cli("init", "--layout", "loopkit", "--goal", "Greet")
    project.git("add", ".mcp.json")
    project.git("commit", "-qm", "Add the servers")
    lines = ["touch a && git add --force a", "touch b && git add b && git commit -qm Greet"]
    turns = [*({"tools": [{"name": "Bash", "input": {"command": line}}]} for line in lines), {"text": "That is all."}]
    with ScriptedAgents(project.folder, turns) as model:
        model.loop_tui(project, "run", "--once")

    (run,) = project.runs()
    assert (run["verdict"], project.landed("a"), project.landed("b")) == ("accepted", False, True)
    output = "".join(path.read_text() for path in project.reader().repo.run_dir(run["id"]).glob("stdout"))
    start = next(json.loads(line) for line in output.splitlines() if '"subtype":"init"' in line)
    assert (start["mcp_servers"], "verifier" in start["agents"]) == ([], True)
    assert {"agent-llm", "git-ops", "testing"} <= set(start["skills"])
