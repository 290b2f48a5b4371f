"""`status`, `doctor`, `runs` and `logs`."""

import json
import re
import subprocess

import pytest

from tests.support.programs import without_sandbox_notice
from tests.support.project import LOOP_TUI
from tests.support.terminal import Pty


def test_status_and_runs_have_their_json_shapes(project):
    project.loop("api", used=6).commit({".ai/index.md": "K-0001 · a · b\n"})
    script = 'echo "- [x] a\n- [ ] b" >> "$LOOP_TASK_FILE"; commit a; barrier work; result 0.42'
    project.agent(script, format="claude").cli("run", "--once", "--detach")
    project.reach("work")
    report = json.loads(project.cli("status", "--json", "--check").stdout)
    [repo] = report["repos"]
    [lane] = repo["lanes"]
    [active] = lane["active"]
    assert (report["version"], repo["path"], repo["problems"]) == (1, str(project.root), [])
    assert (repo["state_dir"], repo["knowledge"]) == (str(project.root / ".git/loop-tui"), {"entries": 1})
    assert (lane["name"], lane["layout"], lane["state"], lane["needs_you"]) == ("api", "compounding", "running", False)
    assert (lane["run"], lane["items"]) == ({"used": 7, "limit": 30}, {"done": 1, "candidate": 0, "total": 2})
    assert (lane["spent"]["usd"], lane["spent"]["tokens"]) == (None, None)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+Z", lane["since"])
    assert {lane["supervisor_pid"], active["agent_pid"]} <= {process.pid for process in project.processes()}
    assert active["workdir"] == lane["workdir"]

    project.open("work")
    project.wait_state("idle", "api")
    [run] = project.runs("api")
    assert (run["id"], run["outcome"], run["verdict"], run["usd"]) == (active["id"], "success", "accepted", 0.42)
    assert {"started", "ended", "reward", "usd_estimated", "tokens", "role", "parent", "host"} <= set(run)
    assert (run["commits"][-1], run["dir"] + "/stdout") == (project.git("rev-parse", "main"), active["log"])
    row = rf"\nWrite a +\+1 −0 +no new tests +landed +api .* \$0\.42 +success +{run['id']} +landed on main"
    assert re.search(row, project.cli("runs").stdout)
    assert (run["title"], run["change"]["added"], run["reward"]) == ("Write a", 1, "primary")


@pytest.mark.long
def test_an_unreadable_task_is_one_message_and_other_lanes_carry_on(project):
    project.loop("api", "web").commit({".ai/lanes/web/task.md": "# Web\nRun: soon\n"})
    project.agent("commit a")
    message = ".ai/lanes/web/task.md:2: expected the run budget"
    assert project.cli("run", "--once", code=1).stdout.count(message) == 1
    assert (project.read("a"), project.calls("web")) == ("1\n", 0)
    table = without_sandbox_notice(project.cli("status").stdout)
    assert table.count(message) == 1
    assert table.index("unreadable") < table.index("api")
    [repo] = json.loads(project.cli("status", "--check", "--json", code=1).stdout)["repos"]
    assert [problem[: len(message)] for problem in repo["problems"]] == [message]
    assert message in project.cli("doctor", code=1).stdout


def test_reports_write_nothing_start_nothing_and_keep_text_harmless(project):
    project.loop().agent("true", checks=["touch checked"], setup=["touch set-up"])
    project.write({"BLOCKED.md": b"[/] \x1b[2Jwhich\x81?"})
    before = set(project.folder.rglob("*"))
    assert "[/] which\ufffd?" in project.cli("status", "--check", code=1).stdout
    findings = json.loads(project.cli("doctor", "--quick", "--json").stdout)["findings"]
    assert {"level": "warn", "subject": "main", "text": "blocked: [/] which\ufffd?"} in findings
    assert {"level": "ok", "subject": "main", "text": "check: touch checked"} in findings
    assert "No run is recorded" in project.cli("runs").stdout
    assert "No run is recorded" in project.cli("logs").stdout
    assert set(project.folder.rglob("*")) == before


def test_doctor_names_what_is_missing(project):
    assert "loop-tui init" in project.cli("doctor", code=1).stdout
    project.loop().configure(agent={"command": ["./absent"]}, checks=[], copy=[".env"], base="trunk")
    report = project.cli("doctor", code=1).stdout
    for finding in ("fail +base .*trunk", "fail .*`./absent` was not found", "warn .*no checks", r"warn .*\.env"):
        assert re.search(finding, report)


@pytest.mark.long
def test_logs_print_the_latest_run_or_a_named_one(project):
    said = json.dumps({"type": "assistant", "message": {"content": [{"type": "text", "text": "[/] " + "x" * 9000}]}})
    script = f"echo '{said}'; echo \"call $N\"; commit a; result 1"
    project.loop().agent(script, format="claude").cli("run", "--runs", "2")
    latest = project.cli("logs").stdout
    assert re.search(
        r"run 2 .*\[/\] xxx.*call 2.*\$ test ! -e broken.*✓ Write \S+ · \+1 −1 · .*landed on main", latest, re.DOTALL
    )
    assert "call 1" not in latest

    first = project.runs()[0]["id"]
    assert project.cli("logs", "--raw", "--run", first).stdout.split("\n")[:2] == [said, "call 1"]
    events = [json.loads(line) for line in project.cli("logs", "--json", "--run", first).stdout.splitlines()]
    assert [event["kind"] for event in events][:3] == ["run", "text", "text"]
    assert (events[-1]["lane"], events[-1]["kind"], events[-1]["at"][-1]) == ("main", "good", "Z")
    assert "there is no run" in project.cli("logs", "--run", "absent", code=2).stderr


@pytest.mark.long
def test_logs_follow_into_later_runs_and_a_named_run_to_its_end(project):
    project.loop().agent('echo "call $N"; barrier "work$N"; commit a')
    with Pty([LOOP_TUI, "logs", "-f"], project.env, project.root) as every_run:
        project.cli("run", "--runs", "2", "--detach")
        every_run.wait_for("call 1")
        project.open("work1")
        every_run.wait_for("call 2")
        argv = [LOOP_TUI, "logs", "-f", "--run", project.runs()[1]["id"]]
        with Pty(argv, project.env, project.root) as one_run:
            one_run.wait_for("call 2")
            project.open("work2")
            one_run.wait_for("landed")
            assert one_run.process.wait(60) == 0
        every_run.send("\x03")
        assert every_run.process.wait(60) == 130
        assert every_run.output().count("call 1") == 1


def test_a_reader_that_goes_away_is_no_error(project):
    project.loop()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([LOOP_TUI, "status"], cwd=project.root, env=project.env, **pipes) as status:
        status.stdout.close()
        assert (status.stderr.read(), status.wait()) == (b"", 0)
