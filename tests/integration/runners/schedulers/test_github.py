"""The workflow: before actionlint, and its own shell steps in fresh clones of a bare remote. Not on GitHub."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

import loop_tui
from lanes.formats.workflow_file import WORKFLOW_PATH
from lanes.record.facts import ScheduleChanged
from runners.remote.sync import fetch_remote
from runners.signals.external_schedules import external_schedule_warnings
from runners.snapshot.build import take_snapshot
from tests.support.programs import require
from tests.support.schedules import error_output

SOURCE = ("--source", "git+https://example.com/loop-tui@v1")
LANES = ("api", "docs", "web")
# Read before any fixture changes it: pip finds its index and its certificates here, and fetches the build backend.
PIP_ENVIRONMENT = dict(os.environ, PIP_DISABLE_PIP_VERSION_CHECK="1")


def with_remote(project, **settings):
    project.commit({".ai/loop.yaml": json.dumps({"remote": "origin", "checks": ["true"], **settings})})
    return project


def lint(project):
    done = subprocess.run([require("actionlint"), WORKFLOW_PATH], cwd=project.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_key_that_the_job_lacks_is_never_sent_to_the_committed_settings(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-value")
    notes = with_remote(project.loop(), agent="codex").report("schedule", "github", *SOURCE)["notes"]
    [note] = [each for each in notes if "ANTHROPIC_API_KEY" in each]
    assert ("--secret" in note, "loop.yaml" in note) == (True, False)


@pytest.mark.parametrize(("settings", "warnings"), [({}, 1), ({"land": "auto"}, 0)])
def test_a_first_job_that_would_be_refused_for_lack_of_land_is_foretold(project, settings, warnings):
    project = with_remote(project.loop(), **settings).configure(land="review")
    notes = project.report("schedule", "github", *SOURCE)["notes"]
    assert sum("no `land` is committed" in each for each in notes) == warnings


def test_the_workflow_passes_actionlint_with_least_permissions_and_secrets_by_name(awkward, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-value")
    lanes = {"docs": {"cron": "5/20 2 * jan 7", "agent": "codex", "reviewer": "claude"}, "web": {"max_run": "9h"}}
    lanes["api"] = {"setup": ["uv sync --locked", "(cd web && pnpm install)"]}
    with_remote(awkward.loop(*LANES), remote="hub", lanes=lanes).agent("true")  # the local agent is not the job's
    source = f"./{awkward.folder.name}"
    (file,) = awkward.report("schedule", "github", "--source", source, "--secret", "NPM_TOKEN")["files"]
    awkward.write({file["place"]: file["text"]})
    lint(awkward)
    assert not re.search(f"the-value|{re.escape(str(awkward.folder))}", file["text"])

    workflow = yaml.safe_load(file["text"])
    *jobs, check = workflow["jobs"].values()
    assert [each["cron"] for each in workflow["on"]["schedule"]] == ["7 * * * *", "5,25,45 2 * 1 0", "31 * * * *"]
    assert [job["concurrency"]["group"] for job in jobs] == [f"loop-tui-{lane}" for lane in LANES]
    assert [each["permissions"] for each in (workflow, jobs[0], check)] == [
        {},
        {"contents": "write"},
        {"contents": "read"},
    ]
    assert not check["steps"][0]["with"]["persist-credentials"]
    assert check["steps"][1]["env"] == {"LOOP_TUI_SOURCE": source}
    limits = [(job["timeout-minutes"], re.search(r"--timeout (\d+)m", job["steps"][-1]["run"])[1]) for job in jobs]
    assert limits == [(150, "140"), (240, "230"), (360, "350")]
    names = ("CODEX_API_KEY", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "NPM_TOKEN")
    assert jobs[1]["steps"][-1]["env"] == {name: f"${{{{ secrets.{name} }}}}" for name in names}
    assert "secrets." not in json.dumps([check, *(job["steps"][:-1] for job in jobs)])
    assert "npm install --global @openai/codex @anthropic-ai/claude-code" in file["text"]
    assert jobs[0]["steps"][3]["run"].splitlines() == [
        "command -v uv || pipx install uv",
        "command -v pnpm || npm install --global pnpm",
    ]
    assert "git remote add -- hub " in file["text"]
    reader = awkward.reader()
    assert external_schedule_warnings(reader, reader.read_repo(), "api") == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "not on PyPI"),
        (("--source", "loop-tui"), "not on PyPI"),
        (("--source", "git+https://hunter2@example.com/x"), "holds a credential"),
        (("--source", "./${{ secrets.X }}"), "cannot stand in a workflow"),
        ((*SOURCE, "--secret", "KEY=hunter2"), "never its value"),
        ((*SOURCE, "--secret", "LOOP_TUI_TOKEN"), "no agent may be given it"),
        ((*SOURCE, "--timeout", "7h"), "from 20m to 6h"),
        ((*SOURCE, "--lane", "web"), "at most every 5 minutes"),
    ],
)
def test_what_github_cannot_take_is_refused(project, capsys, arguments, cause):
    with_remote(project.loop("api", "web"), lanes={"web": {"cron": "1,58 * * * *"}})
    message = error_output(project, capsys, "schedule", "github", "--lane", "api", *arguments)
    assert cause in message
    assert "hunter2" not in message


def test_the_remote_must_be_committed(project, capsys):
    project.loop().write({".ai/loop.yaml": "remote: origin"})
    assert "commit `remote: origin` in .ai/loop.yaml" in error_output(
        project, capsys, "schedule", "github", *SOURCE, code=1
    )


@pytest.mark.long
def test_lanes_come_and_go_in_our_file_and_another_of_its_name_is_left(machines, capsys):
    first = machines.set_up("true", *LANES)

    def change(*args):
        return bool(first.report("schedule", "github", *args)["changes"])

    def scheduled():
        return [lane["name"] for lane in first.status()["lanes"] if lane["schedule"]]

    assert (change("--install", *SOURCE), change("--install", *SOURCE)) == (True, False)
    whole = first.read(WORKFLOW_PATH)
    assert not change("--install", *SOURCE, "--lane", "docs")
    assert change("--remove", "--lane", "web")
    lint(first)
    assert (scheduled(), "31 * * * *" in first.read(WORKFLOW_PATH)) == (["api", "docs"], False)
    assert change("--install", *SOURCE, "--lane", "web")
    assert first.read(WORKFLOW_PATH) == whole
    first.write({WORKFLOW_PATH: f"---\n{whole}"})
    assert scheduled() == list(LANES)
    first.write({WORKFLOW_PATH: f"{whole}broken: ["})
    assert "GitHub starts no lane" in json.dumps(first.report("doctor"))
    assert (change("--remove"), change("--remove"), scheduled()) == (True, False, [])
    first.write({WORKFLOW_PATH: "name: mine\n"})
    assert "is left alone" in error_output(first, capsys, "schedule", "github", "--remove", code=1)
    assert first.read(WORKFLOW_PATH) == "name: mine\n"


class Actions:
    """Plays GitHub's part: picks the jobs that a schedule starts, clones for each, and runs its steps with bash."""

    def __init__(self, machines):
        self.machines, self.temp = machines, machines.first.folder / "runner temp"
        self.workflow = yaml.safe_load(machines.git("show", f"main:{WORKFLOW_PATH}"))
        self._install(self.workflow["jobs"]["check-lanes"]["steps"][1])

    def _install(self, step):
        """Once for all jobs, and with the dependencies borrowed from the tests."""
        self.installation = step
        path = f"{sysconfig.get_config_var('BINDIR')}:{os.defpath}"
        self._bash(
            step,
            self.machines.first.env | {"PATH": path, "PIP_NO_DEPS": "1", "PIP_NO_INDEX": "1"},
            self.machines.first.root,
        )
        (site_packages,) = self.temp.glob("loop-tui/lib/python*/site-packages")
        (site_packages / "dependencies.pth").write_text(f"{Path(yaml.__file__).parents[1]}\n")

    def _bash(self, step, env, folder):
        env = env | step.get("env", {}) | {"RUNNER_TEMP": str(self.temp)}
        command = ["bash", "--noprofile", "--norc", "-e", "-c", step["run"]]
        done = subprocess.run(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode in ((0,) if step is self.installation else (0, 1)), done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def run_job(self, name, clone=None):
        """What its last step did."""
        clone = clone or self.machines.clone()
        clone.git("config", "--remove-section", "user")
        checkout, *steps = self.workflow["jobs"][name]["steps"]
        assert checkout["with"].items() >= {"ref": "main", "fetch-depth": 0}.items()
        *earlier, last = [self._bash(step, clone.env, clone.root) for step in steps if step != self.installation]
        assert not any(done.returncode for done in earlier)
        return last

    def fire(self, *minutes):
        """The jobs of these schedules, side by side. Returns the result and the reason for each."""
        crons = [f"{minute} * * * *" for minute in minutes]
        assert all({"cron": cron} in self.workflow["on"]["schedule"] for cron in crons)
        names = [name for cron in crons for name, job in self.workflow["jobs"].items() if f"== '{cron}'" in job["if"]]
        with ThreadPoolExecutor(len(names)) as pool:
            ends = pool.map(self.run_job, names, [self.machines.clone() for _ in names])
        return [(lane["result"], lane["reason"]) for done in ends for lane in json.loads(done.stdout)["lanes"]]


@pytest.mark.long
def test_its_steps_finish_three_lanes_obey_a_pause_and_stop_at_the_shared_budget(machines):
    agent = """
        commit "$LOOP_LANE/part-$N"
        if [ $LOOP_LANE != web ] || [ $N = 2 ]; then commit ".ai/lanes/$LOOP_LANE/DONE.md"; fi
        result 1
    """
    owners = {lane: {"owns": [f"{lane}/**"]} for lane in LANES}
    settings = {"lanes": owners, "budget": {"usd": 3}, "lease": {"max_usd": 1}, "sync_every": 30}
    first = machines.set_up(agent, *LANES, format="claude", **settings)
    wheels = first.folder / "our 'wheels' 100%"
    build = ["-m", "pip", "wheel", "--no-deps", "--wheel-dir", wheels, Path(loop_tui.__file__).parent]
    subprocess.run([sys.executable, *build], env=PIP_ENVIRONMENT, capture_output=True, check=True)
    (source,) = wheels.iterdir()
    first.report("schedule", "github", "--install", "--source", str(source))
    first.commit({WORKFLOW_PATH: first.read(WORKFLOW_PATH)})
    first.git("push", "--quiet")
    actions, watcher = Actions(machines), machines.clone()

    first.signal("pause", lane="web")
    api, docs, web = actions.fire(7, 19, 31)
    assert [(result, reason[:6]) for result, reason in (api, docs, web)] == [
        *[("ran", "done: ")] * 2,
        ("stood_down", "paused"),
    ]

    # Another clone knows when web starts, and that it stood down rather than was missed. Old news is no bad news.
    schedule = watcher.lane("web")["schedule"]
    assert (schedule["scheduler"], schedule["next"][13:], schedule["missed"]) == ("github", ":31:00.000Z", None)
    assert watcher.reader().record.facts_of_kind(ScheduleChanged)[-1].fact.scheduler == "github"
    assert len(watcher.reader().record.facts_of_kind(ScheduleChanged)) == 2 * len(
        LANES
    )  # the installation, and the starts
    reader, later = watcher.reader(), time.time() + 3 * 3600
    assert take_snapshot(reader, later).problems == ()
    reader.record.now = lambda: later
    fetch_remote(reader)
    assert take_snapshot(reader, later).problems[0].startswith("github did not start web at ")

    first.signal("resume", lane="web")
    assert actions.fire(31)[0][0] == "ran"
    ((result, reason),) = actions.fire(31)
    assert (result, reason.partition(";")[0]) == ("stood_down", "the repository's budget is spent ($3.00 of $3.00)")
    assert first.calls("web") == 1

    first.git("pull", "--quiet")
    first.commit({".ai/loop.yaml": json.dumps(first.settings | {"budget": {"usd": 9}})})
    first.git("push", "--quiet")
    assert actions.fire(31)[0][0] == "ran"
    assert [(lane["state"], lane["spent"]["usd"]) for lane in watcher.status()["lanes"]] == [
        ("done", 1),
        ("done", 1),
        ("done", 2),
    ]
    assert {"api/part-1", "docs/part-1", "web/part-1", "web/part-2"} <= set(machines.files())
    assert "github-actions[bot]" in machines.git("log", "--format=%an", "main")
    checked = actions.run_job("check-lanes")
    assert (checked.returncode, bool(re.search(r"\d+ ok", checked.stdout))) == (0, True), checked.stdout
