import json
import re
import subprocess

import pytest

from lanes.layouts import LAYOUTS
from lanes.layouts.base import ExternalRunnerDefaults
from runners.doctor.start_plan import build_start_plan
from runners.doctor.takeover import external_runner_differences
from runners.signals.external_schedules import external_schedule_warnings
from tests.support.samples.improvement import DAY, improvement_loop

KNOWN = {"agent": "claude", "model": "opus", "skips_permissions": True, "pushes": True, "wait": 5430}


def warnings(project):
    reader = project.reader()
    return external_schedule_warnings(reader, reader.read_repo(), "main")


def differing(project, lane="main", *, skip_permissions=False):
    reader = project.reader()
    reader.read_repo().raise_if_errors()
    return list(
        map(str, external_runner_differences(reader, reader.read_repo(), lane, skip_permissions=skip_permissions))
    )


@pytest.fixture
def habits(project, monkeypatch):
    improvement_loop(project)
    return lambda **known: monkeypatch.setattr(
        type(LAYOUTS["improvement"]), "external_runner_defaults", lambda *_: ExternalRunnerDefaults(**known)
    )


@pytest.mark.parametrize(
    ("line", "warned"),
    [
        ("0 * * * * cd {root} && improvement/loop.sh", True),
        ("@reboot {root}/improvement/loop.sh >> /dev/null 2>&1", True),
        ("0 * * * * bash -lc 'cd {root}; improvement/loop.sh'", True),
        ('0 * * * * cd "$HOME/my shop"&&improvement/loop.sh', True),
        ("0 * * * * cd ~/my\\ shop && improvement/loop.sh # hourly", True),
        ("SHOP={root}\n0 * * * * ${{SHOP}}/improvement/loop.sh", True),
        ("0 * * * * cd {root} && improvement/loop.sh don't", True),
        ("  # 0 * * * * cd {root} && improvement/loop.sh", False),
        ("0 * * * * cd {root}-2 && improvement/loop.sh", False),
        ("0 * * * * cd /srv && improvement/loop.sh # not {root}", False),
        ("0 * * * * cd {root} && make backup", False),
        ("0 * * * * cd {root} && loop-tui run --once # was improvement/loop.sh", False),
    ],
)
def test_crontab_lines(project, line, warned):
    improvement_loop(project)
    (project.folder / "home/my shop").symlink_to(project.root)
    table = f"MAILTO=me\n{line.format(root=project.root)}\n"
    (project.scratch / "crontab").write_text(table)
    last = len(table.splitlines())
    assert [text.partition(" also")[0] for text in warnings(project)] == [f"line {last} of your crontab"] * warned


def test_workflows_are_named_with_their_line_and_no_crontab_program_is_needed(project, monkeypatch):
    steps = "steps:\n  # run: improvement/loop.sh\n  - name: improvement/loop.sh\n"
    runs = steps + "    run: bash improvement/loop.sh\n"
    files = {"night.yml": runs.encode("utf-16"), "other.yaml": steps, "night.yml.off": runs}
    improvement_loop(project).write({f".github/workflows/{name}": text for name, text in files.items()})
    monkeypatch.setenv("PATH", str(project.scratch))
    assert warnings(project) == [".github/workflows/night.yml:4 also starts this loop: run: bash improvement/loop.sh"]


@pytest.mark.parametrize(
    ("settings", "theirs"),
    [
        ({}, {}),
        ({"agent": "codex", "workspace": "worktree"}, {"model": "opus[1m]", "wait": 0.25}),
        ({"agent": {"tools": ["Bash"], "max_turns": 9, "args": ["--x", "a: b"]}, "autonomy": "L2"}, {}),
        ({"agent": {"command": ["./bot"]}}, {"agent": "codex", "model": "5.1"}),
        ({"agent": {"permissions": "skip"}, "push": True}, {"skips_permissions": False, "pushes": False}),
        ({"agent": {"permissions": "skip", "model": "opus"}}, {"agent": "opencode"}),
        ({"lanes": {"main": {"agent": {"model": "haiku"}, "wait": 1}}}, {}),
        ({}, {"agent": "gemini", "skips_permissions": False}),
    ],
)
def test_pasting_the_settings_leaves_no_difference(project, habits, settings, theirs):
    habits(**KNOWN | theirs)
    project.write({".ai/loop.yaml": json.dumps(settings)})
    pasted = re.findall(r"`([^`]+)`", "\n".join(differing(project)))
    assert pasted
    by_key = {re.match(r"(?:lanes: \{main: \{)?\w+", line)[0]: line for line in pasted}
    own = [line.removeprefix("lanes: {main: {")[:-2] for line in by_key.values() if line.startswith("lanes")]
    lines = [line for line in by_key.values() if not line.startswith("lanes")]
    project.write({".ai/loop.local.yaml": "\n".join([*lines, f"lanes: {{main: {{{', '.join(own)}}}}}"])})
    assert differing(project) == []
    assert list(project.reader().read_named_worker("main").settings.agent.args) == ["--x", "a: b"] * (
        "--x" in str(settings)
    )


def test_the_plain_settings_and_what_is_not_known(project, habits):
    habits(**KNOWN | {"wait": 120})
    assert re.findall(r"`(.+)`", "\n".join(differing(project))) == [
        "agent: {model: opus}",
        "agent: {model: opus, permissions: skip}",
        "push: true",
        "wait: 2m",
        "workspace: in-place",
    ]
    assert not any("permissions" in text for text in differing(project, skip_permissions=True))
    habits()
    assert [("not known" in text, "`" in text) for text in differing(project)] == [(True, False)] * 5 + [(False, True)]


def test_beside_another_layout_a_setting_is_the_lanes_own(project, habits):
    habits(**KNOWN)
    project.loop("api")
    assert "`lanes: {improvement: {agent: {model: opus}}}`" in differing(project, "improvement")[0]
    assert differing(project, "api") == []


@pytest.mark.long
def test_schedulers_are_told_at_every_start_and_differences_at_the_first(project):
    improvement_loop(project).agent("commit work")
    (project.scratch / "crontab").write_text(f"@hourly {project.root}/improvement/loop.sh\n")
    first = project.cli("run", "--once").stdout
    assert "warning: line 1 of your crontab" in first
    assert "restore with `push: true`" in first
    [second] = json.loads(project.cli("run", "--once", "--json").stdout)["lanes"]
    assert (second["result"], len(second["warnings"]), second["differences"]) == ("ran", 1, [])
    # Its changelogs and its logs now tell of both runs.
    assert [run["verified"] for run in project.runs()] == [True, True]


def test_doctor(project):
    personas = json.dumps([{"id": "tester", "name": "Tester"}])
    improvement_loop(project).agent("true").write({"improvement/personas.json": personas, "improvement/start.sh": ""})
    (project.scratch / "crontab").write_text(f"@hourly {project.root}/improvement/loop.sh\n")
    harness = subprocess.Popen(["sh", "improvement/loop.sh"], cwd=project.root, env=project.env)
    project.reach("harness")
    report = project.cli("doctor", code=1).stdout
    project.write({"stop.txt": ""})
    harness.wait()
    assert re.search(r"fail +main +personas: .*PERSONA-tester.md", report)
    for wanted in (f"script is running (pid {harness.pid}", "finish.sh is missing", "your crontab", "`push: true`"):
        assert wanted in report


def test_the_plan_of_a_lane_that_works_in_place(project):
    package = json.dumps({"scripts": {"test": "vitest run"}, "devDependencies": {"vitest": "3"}})
    improvement_loop(project).commit({"package.json": package, "package-lock.json": "{}"})
    project.agent("true", workspace="in-place", verify_run=True, checkpoint={"pause": 3, "stop": 5})
    plan = build_start_plan(project.reader(), "main", DAY)
    assert "in your checkout and commits on main" in plan.landing
    assert (plan.setup, plan.pauses) == ((), "at 3 commits a day; stops for the day at 5 commits")
    assert "no run limit" in plan.stops
    assert "verifies" in plan.review
    project.configure(workspace="worktree", max_runs=4)
    plan = build_start_plan(project.reader(), "main", DAY)
    assert (plan.setup, "after 4 more runs" in plan.stops) == (("npm ci",), True)
