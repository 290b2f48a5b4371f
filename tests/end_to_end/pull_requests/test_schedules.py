"""Pull requests under a scheduler: each start catches up with the forge and ends, also in a fresh clone every time."""

import json
import re
import shlex
import shutil
import socket
import subprocess
from functools import partial

import pytest
import yaml

from lanes.formats.plans.checklist import read_marks
from lanes.formats.workflow_file import WORKFLOW_PATH
from runners.sandbox import landlock
from tests.support.machines import run_once
from tests.support.plans import TASK, item_agent, states, write_plan
from tests.support.programs import require
from tests.support.project import GIT_CONFIG, Project

LESSON = ".ai/knowledge/001-part.md"


@pytest.fixture
def fresh_clone(project):
    """Return a function that clones a team's repository on a new machine, which has no token."""
    machines = []

    def clone(team):
        machines.append(machine := Project(project.folder / f"machine-{len(machines)}"))
        shutil.rmtree(machine.root)
        machine.git("clone", "--quiet", "--no-local", "--single-branch", team.git_url, machine.root, cwd=machine.folder)
        machine.git("remote", "set-url", "origin", project.git("config", "remote.origin.url"))
        machine.write({".git/config": machine.read(".git/config") + GIT_CONFIG})
        machine.scratch = project.scratch
        shared = ("SCRATCH", "TMPDIR", "PATH", "GH_CONFIG_DIR", "GH_TELEMETRY")
        machine.env |= {name: project.env[name] for name in shared}
        shutil.copy(project.folder / "home/.gitconfig", machine.env["HOME"])  # it leads git to the stand-in
        return machine

    yield clone
    for machine in machines:
        machine.close()


def share_through_remote(project, team):
    """Put the settings on the forge's main with `remote: origin`, and pull them."""
    (project.root / ".ai/loop.local.yaml").unlink()
    team.push_to_main({".ai/loop.yaml": json.dumps(project.settings | {"remote": "origin"})})
    project.git("pull", "--quiet", "origin", "main")


def calls(project, *items):
    files = (project.scratch / f"calls-{item}" for item in items)
    return [file.read_text().count("\n") if file.exists() else 0 for file in files]


@pytest.mark.long
def test_each_tick_catches_up_with_the_login_from_the_local_settings(project, gitea):
    write_plan(project, {1: [], 2: [1], 3: []})
    item_agent(project, 'env > "$SCRATCH/env"; finish', workers=2)
    team = gitea()
    note = "a job will not have your shell's GITEA_TOKEN; set what it needs under `env:` in .ai/loop.local.yaml"
    assert note in project.report("schedule", "cron")["notes"]
    login = {"GITEA_TOKEN": project.env.pop("GITEA_TOKEN")}
    project.configure(env=login)
    assert login["GITEA_TOKEN"] not in project.cli("schedule", "cron").stdout
    assert "only loop-tui follows the pull requests" in project.cli("schedule", "routine", code=2).stderr

    def tick(code=0):
        steps = json.loads(project.cli("tick", "--json", code=code).stdout)["steps"]
        return next(step["did"] for step in steps if step["name"] == "forge")

    assert (tick(), tick()) == ([], [])
    first, second, third = (team.pull_of(f"W-{number}") for number in (1, 2, 3))
    assert login["GITEA_TOKEN"] not in (project.scratch / "env").read_text()
    team.merge(first)
    team.comment(third, "Say two here")

    with socket.socket() as down:  # it has a port, and takes no connection
        down.bind(("127.0.0.1", 0))
        project.configure(forge="gitea", forge_url=f"http://127.0.0.1:{down.getsockname()[1]}")
        assert "cannot be reached" in tick(code=1)[0]
    project.configure(forge_url=None, env={"GITEA_TOKEN": "a-token-that-has-expired"})
    assert "set GITEA_TOKEN" in run_once(project, code=1)["reason"]

    project.configure(env=login, budget={"attempts": 3})  # which are spent
    assert f"main W-1: merged as pull request #{first.number}" in tick()
    assert (team.pull_of("W-2").base, calls(project, "W-1", "W-2", "W-3")) == ("main", [1, 1, 1])
    project.configure(budget={"attempts": 9})
    team.report_ci(team.pull_of("W-2"), passed=False, output="The total is 41")
    tick()
    assert (calls(project, "W-1", "W-2", "W-3"), len(team.comments(third))) == ([1, 2, 2], 1)
    assert (second.base, run_once(project)["reason"]) == (first.branch, "2 pull requests open")


def test_the_workflow_finishes_a_plan_with_a_fresh_clone_for_each_job(project, github, fresh_clone):
    write_plan(project, {1: [], 2: [1], 3: []})
    agent = f"""
        [ $I$TRY = W-11 ] && mkdir -p .ai/knowledge && echo "# Parts are small" > {LESSON}
        supervisor=/proc/$(awk '/^PPid/ {{print $2}}' /proc/$PPID/status)
        (env; cat $supervisor/environ .git/*config "$SCRATCH"/../machine-*/shop/.git/config) >> "$SCRATCH/seen" 2>&1
        cat $I.txt {LESSON} > "$SCRATCH/found-$I" 2> /dev/null; finish; echo "Built $I"
    """
    item_agent(project, agent, workers=2, pass_env=["*_TOKEN"])
    team = github()
    share_through_remote(project, team)
    (file,) = project.report("schedule", "github", "--source", "./vendor")["files"]
    project.write({WORKFLOW_PATH: file["text"]})
    subprocess.run([require("actionlint"), WORKFLOW_PATH], cwd=project.root, check=True)
    job = yaml.safe_load(file["text"])["jobs"]["lane-main"]
    require_token, checkout, _, *_, set_up_git, run_lane = job["steps"]
    assert (job["permissions"], checkout["with"]["persist-credentials"]) == ({"contents": "read"}, False)
    token = project.env["GH_TOKEN"]

    def variables(step, secret=token):
        values = {"secrets.LOOP_TUI_TOKEN": secret, "secrets.LOOP_TUI_TOKEN != ''": json.dumps(bool(secret))}
        return {name: values[text[4:-3]] for name, text in step.get("env", {}).items()}

    def run_step(step, machine, secret=token):
        env = machine.env | variables(step, secret) | {"GITHUB_SERVER_URL": "https://github.com"}
        command = ["bash", "-e", "-c", step["run"]]
        return subprocess.run(command, cwd=machine.root, env=env, capture_output=True, text=True)

    def run_job():
        machine = fresh_clone(team)
        tip = machine.git("rev-parse", "main")
        assert [run_step(step, machine).returncode for step in (require_token, set_up_git)] == [0, 0]
        machine.env |= variables(run_lane)
        done = machine.cli(*shlex.split(run_lane["run"])[2:])
        assert machine.git("rev-parse", "main") == tip
        return machine, json.loads(done.stdout)["lanes"][0]

    refused = run_step(require_token, project, secret="")
    assert (refused.returncode, "add the secret LOOP_TUI_TOKEN" in refused.stdout) == (1, True)
    assert [run_job()[1]["runs"] for _ in range(2)] == [2, 1]
    first, _, third = (team.pull_of(f"W-{number}") for number in (1, 2, 3))
    team.comment(third, "Say two here", path="W-3.txt", line=1)
    team.merge(first, delete_branch=True)
    assert run_job()[1]["runs"] == 1
    moved, mended = team.pull_of("W-2"), team.pull_of("W-3")
    assert (moved.base, team.changed_files(moved), "Built W-2" in moved.body) == ("main", ["W-2.txt"], True)
    assert (project.scratch / "found-W-3").read_text() == "1\n# Parts are small\n"
    assert [mended.head in each for each in team.comments(mended)] == [True]

    for pull in (moved, mended):
        team.merge(pull, delete_branch=True)
    assert run_job()[1]["state"] == "done"
    machine, last = run_job()
    assert (last["result"], last["state"]) == ("stood_down", "done")
    assert set(read_marks(machine.read(TASK).encode()).values()) == {"x"}
    ask_git = run_lane | {"run": "echo url=https://github.com/a/b | git credential fill"}
    assert f"username=x-access-token\npassword={token}\n" in run_step(ask_git, machine).stdout
    assert machine.read(LESSON) == "# Parts are small\n"
    assert (calls(project, "W-1", "W-2", "W-3", "last"), len(team.pulls())) == ([1, 1, 2, 1], 3)
    assert not {LESSON, "DONE.md"} & team.files().keys()
    assert token not in (project.scratch / "seen").read_text(errors="replace") or not landlock.is_available()

    project.cli("status")  # the operator's checkout has none of it, and only watches
    assert (project.lane()["state"], set(states(project).values())) == ("done", {"landed"})
    assert project.git("status", "--porcelain", "--", ".ai", "DONE.md") == ""


@pytest.mark.long
def test_a_lane_without_items_goes_on_elsewhere_until_it_gets_a_new_task(project, github, fresh_clone):
    agent = """
        echo "Note $N" >> "$LOOP_TASK_FILE"; cat part > "$SCRATCH/found-$N"; commit part
        [ $N = 1 ] || echo Done > DONE.md
    """
    project.loop().agent(agent)
    team, first_task = github(), project.read(TASK)
    run_once(project)
    share_through_remote(project, team)  # only now, so the first run's work is nowhere but in its pull request
    project.cli("schedule", "github", "--install", "--source", "./vendor")

    def start_elsewhere():
        machine = fresh_clone(team)
        machine.env["GH_TOKEN"] = project.env["GH_TOKEN"]
        return machine, run_once(machine)

    assert [start_elsewhere()[1]["runs"] for _ in range(2)] == [1, 0]
    (pull,) = team.pulls()
    team.report_ci(pull, passed=False, output="The total is 41")
    assert start_elsewhere()[1]["runs"] == 1
    assert [(project.scratch / f"found-{number}").read_text() for number in (2, 3)] == ["1\n", "2\n"]
    team.merge(pull, delete_branch=True)
    assert start_elsewhere()[1]["state"] == "done"
    machine, last = start_elsewhere()
    assert (last["state"], project.calls(), re.findall(r"Note \d", machine.read(TASK))) == (
        "done",
        3,
        ["Note 2", "Note 3"],
    )

    team.push_to_main({TASK: first_task.replace("Make it work", "Make it fast")})
    machine, last = start_elsewhere()
    assert (last["runs"], "Note 2" in machine.read(TASK), len(team.pulls())) == (1, False, 2)


@pytest.mark.long
def test_a_machine_that_dies_as_it_opens_a_pull_request_leaves_no_second_one(project, github, fresh_clone):
    item_agent(write_plan(project, {1: []}), "finish", workers=1)
    team = github()
    share_through_remote(project, team)

    def die_on_opening(request, carry_out):
        reply = carry_out()
        if str(request) == "POST pulls":
            project.kill(project.reader().record.history("main").supervisor.process.pid)
            return None
        return reply

    team.server.hook = die_on_opening
    run_once(project, code=1)
    team.server.hook = lambda _, carry_out: carry_out()
    git = partial(project.git, "-c", "user.name=Test", "-c", "user.email=test@example.com", cwd=team.git_url)
    for ref in git("for-each-ref", "--format=%(refname)", "refs/loop/shared/locks").split():  # time passes
        expired = json.loads(git("log", "-1", "--format=%s", ref)) | {"expires": 0}
        git("update-ref", ref, git("commit-tree", "-m", json.dumps(expired), f"{ref}^{{tree}}"))

    def tick_elsewhere():
        machine = fresh_clone(team)
        machine.env["GH_TOKEN"] = project.env["GH_TOKEN"]
        machine.cli("tick")
        return states(machine)

    assert tick_elsewhere() == {"W-1": "review"}
    (pull,) = team.pulls()
    team.close(pull)
    assert (tick_elsewhere(), calls(project, "W-1"), len(team.pulls())) == ({"W-1": "blocked"}, [1], 1)
    (saved,) = git("for-each-ref", "--format=%(refname)", "refs/loop/shared/saved").split()
    assert git("show", f"{saved}:W-1.txt") == "1"
