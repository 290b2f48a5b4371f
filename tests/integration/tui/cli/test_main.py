import json
import re
import shlex
import subprocess
import sys

import pytest

from lanes.layouts.markers import MARKERS
from runners.agents import AGENTS
from tui.cli.commands import COMMANDS
from tui.cli.main import main
from tui.cli.parser import parse


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_an_example_that_parses(command, capsys):
    with pytest.raises(SystemExit) as exited:
        parse([*command.split(), "--help"])
    example = re.search(rf"examples?:\n  loop-tui ({command}.*)", capsys.readouterr().out)[1]
    assert exited.value.code == 0
    assert parse(shlex.split(example)).handler


@pytest.mark.parametrize(
    ("folder", "arguments"),
    [
        ("shop/status/deep", ["status"]),
        ("shop", ["-C", "status", "status"]),
        (".", ["status", "-C", "shop/status"]),
        (".", ["-Cshop", "status"]),
    ],
)
def test_the_repository_is_found_from_anywhere(project, monkeypatch, capsys, folder, arguments):
    project.write({"status/deep/a": ""})
    monkeypatch.chdir(project.folder / folder)
    assert main([*arguments, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["repos"][0]["path"] == str(project.root)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-C", "..", "status"], "not in a git repository"),
        (["-C", "absent", "runs"], "is not a folder"),
        (["stauts"], "did you mean `status`?"),
        *(([command, "--lane", "apu"], "did you mean `api`?") for command in ("run", "runs", "logs")),
        (["--read-only", "run"], "--read-only is for the screen"),
    ],
)
def test_bad_usage_is_one_line_and_exit_2(project, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(project.loop("api").agent("true").root)
    assert main(arguments) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize("command", ["init", "doctor", "run", "status"])
def test_bad_settings_exit_2(project, monkeypatch, capsys, command):
    project.loop().agent("true").write({".ai/loop.yaml": "wait: 1\nchekcs: [a]\n"})
    monkeypatch.chdir(project.root)
    assert main([command]) == 2
    assert "".join(capsys.readouterr()).count(".ai/loop.yaml:2: unknown setting `chekcs`; did you mean `checks`?") == 1


HANDLERS = [each.handler for command in COMMANDS.values() for each in command.actions.values() or [command]]


@pytest.mark.long
@pytest.mark.parametrize("module", sorted({handler.partition(":")[0] for handler in HANDLERS}))
def test_a_command_can_be_the_first_to_be_imported(module):
    """`Project.cli` has them all imported, which would hide a cycle."""
    subprocess.run([sys.executable, "-c", f"import tui.cli.main, tui.cli.{module}"], check=True)


def test_commands_load_neither_textual_nor_the_repositorys_modules(project):
    trap = f"open({str(project.scratch / 'imported')!r}, 'a').write(__file__)\nraise SystemExit(9)\n"
    packages = (f"{name}/__init__.py" for name in ("runners", "lanes", "tui", "widgets", "themes"))
    project.commit(dict.fromkeys([*packages, "yaml.py", "git.py", "json.py", "signal.py"], trap))
    project.agent('commit a "$PYTHONPATH"')
    project.env |= {"PYTHONPATH": ".", "PYTHONPROFILEIMPORTTIME": "1"}
    commands = ["init --goal Fly", "doctor", "run --once --commit-task", "status", "runs", "logs", "signal drain --all"]
    imports = "".join(project.cli(*command.split()).stderr for command in commands)
    imports += project.read(".git/loop-tui/supervisor.log")
    assert "tui.cli.common" in imports
    assert not re.search(r"\| +textual\b", imports)
    assert not (project.scratch / "imported").exists()
    assert project.read("a") == ".\n"


# Each is slow to import, and `status` has no use for it in a repository of the default layout.
NOT_FOR_STATUS = (
    *(f"lanes.layouts.{name}" for name in MARKERS),
    *(f"runners.agents.{name}" for name in AGENTS),
    *(f"runners.{name}" for name in ("budget", "context", "execution", "landing", "planning", "ssh", "workspace")),
    *("lanes.backlogs.ticking", "lanes.layouts.compounding.child_lanes", "runners.snapshot.timeline", "widgets"),
    *("asyncio", "git", "rich", "textual", "tree_sitter"),
)


def test_status_imports_no_other_layout_and_nothing_that_runs_a_lane(project):
    project.loop().agent("true").write({"docs/index.md": "", "scripts/build.sh": ""})
    project.env["PYTHONVERBOSE"] = "1"  # unlike -X importtime, it lists what `import_module` loads
    imported = set(re.findall(r"(?m)^import '([\w.]+)'", project.cli("status", "--json").stderr))
    assert "lanes.layouts.compounding" in imported
    assert imported.isdisjoint(NOT_FOR_STATUS), imported.intersection(NOT_FOR_STATUS)
