"""Known secret values stay out of all that is shown, sent or committed. The viewers here lack the variables."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from lanes.model.worker_names import branch_of
from lanes.repo.paths import Repo
from lanes.util.masking import forget_secrets
from runners.api.control import LocalControl
from runners.api.work.changes import GetRunChanges, GetWorkerChanges
from tests.support.project import LOOP_TUI
from tests.support.screen import patches_of
from tests.support.waiting import wait_for

IN_SHELL, IN_SETTINGS, IN_FILE, LOGIN = "Zq8vLm2RtY7wKp4N", "Hs3dPw9KxB5nVe1T", "Jc6yGu4MaF8rQz2W", "Tn5bXk7EoD3hSv9L"
SECRETS = IN_SHELL, IN_SETTINGS, IN_FILE, LOGIN  # made up


def start(project, *args):
    """Run a command whose environment, unlike that of every other, has the shell's secret."""
    env = project.env | {"SHOP_TOKEN": IN_SHELL}
    return subprocess.run([LOOP_TUI, "run", *args], cwd=project.root, env=env, capture_output=True, text=True).stdout


def leaked(*texts):
    return [secret for secret in SECRETS if any(secret in text for text in texts)]


def test_what_an_agent_and_a_check_print_is_masked_wherever_it_goes(project):
    login = Path(project.env["HOME"], ".claude/.credentials.json")
    login.parent.mkdir()
    login.write_text(json.dumps({"claudeAiOauth": {"accessToken": LOGIN}}))
    project.loop().write({".git/info/exclude": ".env\n", ".env": f"MAIL_PASSWORD={IN_FILE}\nUSE_TOKEN=true\n"})
    everything = "true $SHOP_TOKEN $DB_PASSWORD $(. ./.env; echo $MAIL_PASSWORD) $(cat $SCRATCH/login)"
    (project.scratch / "login").write_text(LOGIN)
    agent = f"""
        echo "I saw {everything}"; echo "I saw {everything}" >&2
        if [ $N = 1 ]; then commit broken; echo "Tried {everything}" >> .ai/task.md; fi
        if [ $N = 2 ]; then echo "Is {everything} right?" > BLOCKED.md; fi
        if [ $N = 3 ]; then git rm -q broken; commit mended; fi
        result 0
    """
    check = f'test ! -e broken || {{ echo "Error: no login with {everything}"; false; }}'
    settings = {"copy": [".env"], "env": {"DB_PASSWORD": IN_SETTINGS}, "pass_env": ["SHOP_TOKEN"], "fail_wait": 0}
    project.agent(agent, "claude", checks=[check], notify="cat >> $SCRATCH/events", **settings)
    shown = [start(project, "--runs", "3")]
    wait_for(lambda: (events := project.scratch / "events").exists() and "right?" in events.read_text(), "an event")
    shown += [project.cli(*words, code=None).stdout for words in (["brief", "--markdown"], ["status"], ["logs"])]
    assert "Is true [secret] [secret] [secret] [secret] right?" in shown[2]
    assert "no login with true [secret" in project.prompt(2)

    project.cli("answer", f"No, but try {IN_SETTINGS}")
    wait_for(lambda: project.calls() >= 3 and project.landed("mended"), "the work to land")
    project.signal("cancel", "--wait")
    wait_for(lambda: not project.processes(), "the supervisor and the notifier to end")
    assert "Tried true [secret] [secret] [secret] [secret]" in project.read(".ai/task.md")
    stored = [path for path in (project.root / ".git/loop-tui").rglob("*") if path.is_file()]
    assert not [path for path in stored if leaked(path.read_text(errors="replace"))]
    sent = (project.scratch / "events").read_text(), project.prompt(2), project.prompt(3)
    assert not leaked(*shown, *sent, project.git("log", "--all", "--patch"))


@pytest.mark.long
def test_a_viewer_masks_a_live_log_with_what_the_supervisor_knows(project):
    project.loop().agent("barrier working")
    start(project, "--detach")
    project.reach("working")
    run = project.runs()[0]["id"]
    supervisor = project.reader().record.history("main").supervisor.process
    os.kill(supervisor.pid, signal.SIGSTOP)  # so that it cannot mask the line first
    with (Repo(project.root).run_dir(run) / "stdout").open("a") as log:
        log.write(f"token {IN_SHELL}\n")
    assert "token [secret]" in project.cli("logs").stdout


def test_a_known_value_is_never_committed_by_the_engine_and_is_held_if_the_agent_commits_it(project):
    agent = """
        if [ $N = 1 ]; then echo "$SHOP_TOKEN" | tee debug.log >> README.md; fi
        if [ $N = 2 ]; then git commit -qam "Log in as $SHOP_TOKEN"; fi
    """
    project.loop().agent(agent, pass_env=["SHOP_TOKEN"], fail_wait=0)
    start(project, "--once")
    reason = project.runs()[0]["reason"]
    assert "left uncommitted: README.md holds the value of SHOP_TOKEN; left out of git: debug.log" in reason
    assert not leaked(project.git("log", "--all", "--patch"))

    start(project, "--once")
    run = project.runs()[-1]
    assert (run["verdict"], project.landed("debug.log", branch_of("main"))) == ("candidate", False)
    assert "README.md holds the value of SHOP_TOKEN" in run["reason"]
    forget_secrets()
    control = LocalControl(Repo(project.root))
    patches = patches_of(control.query(GetRunChanges("main", run["id"])))
    assert "Log in as [secret]" in patches
    assert "+[secret]" in patches
    assert not leaked(patches, repr(control.query(GetWorkerChanges("main"))), repr(control.snapshot()))


def test_the_local_settings_are_ignored_in_every_clone_and_a_secret_in_a_task_is_not_committed(project):
    def is_ignored(clone):
        return ".ai/loop.local.yaml" not in project.git("ls-files", "--others", "--exclude-standard", cwd=clone)

    def new_clone(name):
        project.git("clone", "--quiet", ".", str(clone := project.folder / name))
        (clone / ".ai/loop.local.yaml").write_text("notify: 'true'\n")
        return clone

    project.loop().commit({".ai/.gitignore": "drafts"})
    earlier = new_clone("earlier")
    assert "a new clone would not ignore" in project.cli("-C", str(earlier), "doctor", code=None).stdout
    assert is_ignored(earlier)
    assert project.git("status", "--porcelain", cwd=earlier) == ""

    project.agent("commit f", env={"DB_PASSWORD": IN_SETTINGS}).cli("init", "--force", "--goal", f"Use {IN_SETTINGS}")
    task = project.read(".ai/task.md")
    assert "Use [secret]" in task
    project.write({".ai/task.md": task + IN_SETTINGS})
    assert "holds the value of DB_PASSWORD" in project.cli("run", "--once", "--commit-task", code=1).stderr
    project.write({".ai/task.md": task})
    project.cli("run", "--once", "--commit-task")
    assert project.git("show", "main:.ai/.gitignore").startswith("drafts\n")
    assert is_ignored(new_clone("later"))
    assert "would not ignore" not in project.cli("doctor", code=None).stdout
