import json
import re
import time

import pytest

from tests.support.long_cases import long
from tests.support.project import LOOP_TUI
from tests.support.terminal import Pty, Terminal
from tests.support.waiting import wait_for


def run_json(project, *arguments, code=0):
    return json.loads(project.cli("run", "--json", *arguments, code=code).stdout)["lanes"]


def on_pty(project, *arguments, **options):
    return Pty([LOOP_TUI, "run", *arguments], project.env, project.root, **options)


def test_json_says_who_ran_and_who_stood_down(project):
    project.loop("api", "web").agent("echo hello; commit a").commit({".ai/lanes/web/BLOCKED.md": "Tea?"})
    api, web = run_json(project, "--once")
    assert (api["name"], api["result"], api["runs"], api["failed"]) == ("api", "ran", 1, False)
    assert (web["result"], web["state"]) == ("stood_down", "blocked")
    assert "Tea?" in web["reason"]


@pytest.mark.long
def test_red_work_exits_1(project):
    project.loop().agent("echo '[/] trying'; commit broken")
    assert re.search(r"\[/\] trying.*✗.*main: stopped", project.cli("run", "--once", code=1).stdout, re.DOTALL)


def test_a_template_is_refused(project):
    project.loop(goal="<say what>").agent("true")
    [lane] = run_json(project, code=1)
    assert (lane["result"], project.calls()) == ("stood_down", 0)
    assert "template" in lane["reason"]


def test_until_is_the_next_such_local_time(project):
    project.loop().agent("commit a")
    project.env["TZ"] = "XYZ-9"
    an_hour_ago = time.time() // 60 * 60 - 3600
    project.cli("run", "--once", "--until", time.strftime("%H:%M", time.gmtime(an_hour_ago + 9 * 3600)))
    assert project.reader().record.history("main").options.until == an_hour_ago + 86400
    assert "such as 07:00" in project.cli("run", "--until", "25:00", code=2).stderr


@pytest.mark.long
def test_a_terminal_is_not_asked_to_commit_the_loops_files(project):
    project.loop().agent("grep -q Fly IDEA.md && commit a").write({"IDEA.md": "Fly"})
    with on_pty(project, "--once") as terminal:
        terminal.wait_for("landed")
        assert terminal.process.wait(60) == 0
    assert (project.landed("a"), project.landed("IDEA.md")) == (True, False)


@pytest.mark.long
def test_the_foreground_shows_the_time_skips_waits_and_stops_after_the_run(project):
    project.loop().agent('echo "call $N"; barrier "work$N"; commit a', wait="1h")
    with Terminal([LOOP_TUI, "run"], project.env, project.root, size=(100, 60)) as terminal:
        terminal.wait_for(lambda screen: re.search(r"^0:\d\d:(?!00)\d\d · q stop", screen, re.MULTILINE))
        for number, key in enumerate("cn", 1):
            project.open(f"work{number}")
            terminal.wait_for("next run in 5")
            terminal.press(key)
            terminal.wait_for(f"call {number + 1}")
            terminal.wait_for(lambda screen: "q stop" in screen and "next run in" not in screen)
        terminal.press("q")
        terminal.wait_for("drain")
        project.open("work3")
        assert terminal.exit_code() == 0
        assert "q stop" not in terminal.screen()
    assert (project.read("a"), project.lane()["state"]) == ("3\n", "drained")


@pytest.mark.long
@pytest.mark.parametrize(("key", "state"), [("s", "drained"), ("H", "drained"), ("\x03", "cancelled")])
def test_a_key_ends_the_wait(project, key, state):
    project.loop().agent("commit a", wait="1h")
    with on_pty(project) as terminal:
        terminal.wait_for("next run in")
        terminal.send(key)
        assert terminal.process.wait(60) == 0
    assert (project.lane()["state"], project.calls()) == (state, 1)


@pytest.mark.parametrize("controlling", [True, long(False)], ids=["SIGHUP", "EOF only"])
def test_a_hang_up_changes_nothing(project, controlling):
    project.loop().agent("barrier work; echo more; commit a")
    with on_pty(project, "--once", controlling=controlling) as terminal:
        terminal.wait_for("q stop")
        project.reach("work")
        terminal.hang_up()
        project.open("work")
        assert terminal.process.wait(60) == 0
    assert project.read("a") == "1\n"


@pytest.mark.long
def test_a_schedulers_timeout_ends_the_run_without_holding_the_lane(project):
    project.loop().agent("barrier work")
    with on_pty(project, "--once") as terminal:
        terminal.wait_for("q stop")
        project.reach("work")
        terminal.process.terminate()
        terminal.process.wait(60)
    wait_for(lambda: not project.processes(), "every process to end")
    assert project.reader().record.history("main").hold is None


def test_a_second_start_says_that_its_end_time_does_not_apply(project):
    project.loop().agent("barrier work").start()
    project.reach("work")
    [lane] = run_json(project, "--detach", "--until", "07:00")
    assert "--until did not apply to it, and it has no end time" in lane["reason"]
    assert project.reader().record.history("main").supervisor.options.until is None
