"""What `init` adds for one layout or another."""

import json
import re

import pytest

from lanes.formats.personas import read_personas
from lanes.layouts import LAYOUTS
from lanes.util.files import FileCache
from lanes.util.globs import matches
from runners.commands.init.detection import uncommitted_init_files
from runners.commands.init.new_loop import LoopInitializer
from runners.commands.init.personas import suggest_personas
from runners.execution.hook_config import build_hook_config
from runners.hooks.after_tool import after_tool
from runners.hooks.call import HookCall
from runners.hooks.config import HookLog

PERSONAS = "improvement/personas.json"


def hook_config(project):
    reader = project.reader()
    return build_hook_config(reader, reader.read_repo(), reader.read_named_worker("main"), project.root, None, None)


def test_loopkit_equips_claude_code_and_runs_leave_the_servers_off_until_they_are_wanted(project):
    project.cli("init", "--layout", "loopkit", "--goal", "Fly", "--hooks")
    skills = list(project.root.glob(".claude/skills/*/SKILL.md"))
    assert len(skills) == 10
    assert all(path.read_text().startswith(f"---\nname: {path.parent.name}\ndescription: ") for path in skills)
    assert json.loads(project.read(".claude/settings.json")).keys() == {"permissions", "hooks"}
    assert set(uncommitted_init_files(project.reader().repo)) >= LAYOUTS["loopkit"].starter_files().keys()
    assert (hook_config(project).mcp_servers_off, hook_config(project).deny_force) == (("github", "context7"), True)
    project.write({".claude/settings.local.json": '{"enabledMcpjsonServers": ["context7"]}'})
    assert hook_config(project).mcp_servers_off == ("github",)
    project.write({".mcp.json": '{"mcpServers": {"github": {"command": "./mine"}}}'})
    assert hook_config(project).mcp_servers_off == ()


def test_loopkit_keeps_the_operators_files_and_a_later_init_adds_no_servers(project):
    theirs = {".claude/settings.json": "{broken", ".claude/skills/debug/SKILL.md": "Mine", ".claude/skills/docs": "x"}
    project.write(theirs)
    (outside := project.folder / "outside").mkdir()
    (project.root / ".claude/agents").symlink_to(outside)
    printed = project.cli("init", "--layout", "loopkit", "--goal", "Fly", "--no-mcp", "--force").stdout
    project.cli("init", "--goal", "Swim", "--force")
    assert {name: project.read(name) for name in theirs} == theirs
    assert "kept your own .claude/settings.json" in printed
    assert (project.root / ".claude/skills/data/SKILL.md").exists()
    assert (list(outside.iterdir()), (project.root / ".mcp.json").exists()) == ([], False)


def test_personas_that_fit_are_suggested_and_added_without_harm_to_the_list(project):
    theirs = '[ // ours\r\n  {"id": "cook", "instructions": "Cook."}, /* {} */\r\n]\r\n'
    manifest = '[project]\ndescription = "One click to react"\ndependencies = ["pandas>=2"]\n'
    project.commit({"web/playwright.config.ts": "", "pyproject.toml": manifest, PERSONAS: theirs})
    printed = project.cli("init", "--layout", "improvement").stdout
    assert "init --layout improvement --persona e2e-verifier --persona data-specialist\n" in printed
    assert (project.root / PERSONAS).read_bytes() == theirs.encode()

    project.cli("init", "--persona", "data-specialist", "--persona", "data-specialist")
    assert [each.id for each in read_personas(project.root, FileCache(), PERSONAS)] == ["cook", "data-specialist"]
    assert "// ours" in project.read(PERSONAS)
    assert list(suggest_personas(project.reader().repo, PERSONAS)) == ["e2e-verifier"]


def test_loopers_example_metric_counts_once_a_loop_owns_it(project):
    LoopInitializer(project.reader(), LAYOUTS["looper"]).initialize("Fly", ["true"], ())
    assert project.reader().read_named_worker("main").settings.metrics == {}
    name = "Docs/looper/BRIDGE_METRICS.md"
    project.write({name: project.read(name).replace("target: 0", "target: 0\nowner_loop: LOOP-MAIN")})
    (metric,) = (each for lane in project.reader().read_repo().lane_settings.values() for each in lane.metrics.values())
    assert metric.target == 0


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("compounding", [".ai/task.md"]),
        ("loopkit", [".claude/MEMORY.md"]),
        ("ralph", ["progress.txt"]),
        *((name, []) for name in ("cairn", "improvement", "looper")),
    ],
)
def test_the_reminder_to_wrap_up_names_only_files_that_are_for_notes(project, name, files):
    LoopInitializer(project.reader(), LAYOUTS[name]).initialize("Fly", ["true"], ())
    config = hook_config(project)._replace(wrap_up_at=0)
    reply = after_tool(HookCall({"hook_event_name": "PostToolUse"}, config, HookLog(project.scratch / "log")))
    text = reply["hookSpecificOutput"]["additionalContext"]
    assert text.startswith("Time to wrap up")
    assert re.findall(r"\S+\.(?:md|txt|json)", text) == files
    assert not any(matches(path, project.reader().read_named_worker("main").spec.paths.blueprints) for path in files)
