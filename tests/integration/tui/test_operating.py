"""An operator's keys in a real terminal, and what they do to real lanes."""

import time

import psutil
import pytest

from lanes.util.times import format_iso
from tests.support.project import LOOP_TUI
from tests.support.screen import row
from tests.support.terminal import Pty, Terminal
from tests.support.waiting import wait_for

LIMIT = 'echo "You\'ve hit your limit · resets $(date -u -d +3hours +%H:%M) (UTC)"; exit 1'


def room(project, *args):
    terminal = Terminal([LOOP_TUI, *args], project.env, project.root, (100, 30))
    terminal.wait_for("LANE")
    return terminal


def shows(terminal, lane, text):
    return terminal.wait_for(lambda screen: text in row(screen, lane))


def start(terminal):
    terminal.press("s")
    terminal.wait_for("Start (y)")
    terminal.press("Enter")


def cancel(terminal):
    terminal.press("x")
    terminal.wait_for("Yes, cancel")
    terminal.press("y")


def test_start_pause_resume_and_drain_with_their_receipts(project):
    project.loop().agent('commit "file$N"; barrier "$N"')
    with room(project) as terminal:
        start(terminal)
        project.reach("1")
        terminal.press("p")
        assert "running" in row(shows(terminal, "main", "will pause after this run"), "main")
        project.open("1")
        shows(terminal, "main", "paused")
        assert (project.calls(), project.read("file1")) == (1, "1\n")

        terminal.press("r")
        project.reach("2")
        terminal.press("d")
        shows(terminal, "main", "will drain")
        project.open("2")
        shows(terminal, "main", "drained")
        terminal.press("[")
        assert terminal.wait_for("resume  ✓ in effect").count("✓ in effect") == 3

        start(terminal)
        project.reach("3")
        terminal.press("q")
        assert terminal.exit_code() == 0
        assert "1 lane goes on without this screen: main" in terminal.screen()
    assert project.lane()["state"] == "running"


@pytest.mark.long
def test_enter_in_the_cancel_dialog_declines(project):
    project.loop().agent("barrier work")
    project.cli("run", "--detach")
    project.reach("work")
    with room(project) as terminal:
        terminal.press("x")
        terminal.wait_for("Cancel main?")
        terminal.press("Enter")
        terminal.wait_gone("Cancel main?")
        terminal.press("r")
        terminal.wait_for("Cannot resume: main is not paused")
    assert (project.lane()["state"], project.lane()["signals"]) == ("running", [])


@pytest.mark.long
def test_a_cancel_confirmed_late_spares_the_next_run_and_says_why(project):
    project.loop(used=6).agent('commit "file$N"; barrier "$N"')
    project.cli("run", "--detach")
    project.reach("1")
    with room(project) as terminal:
        terminal.press("x")
        terminal.wait_for("This ends run 7 of main")
        project.open("1")
        project.reach("2")
        terminal.press("y")
        terminal.wait_for("cancel refused (that run had already ended; run 8 is untouched)")
    assert project.lane()["state"] == "running"


@pytest.mark.long
def test_cancel_counts_down_for_a_stubborn_agent_and_then_nothing_writes(project):
    project.loop().agent(
        """
        trap '' INT TERM
        (setsid sh -c 'while :; do echo x >> "$SCRATCH/writes"; sleep 0.05; done' &)
        barrier work
        """,
        kill_grace=6,
    )
    project.cli("run", "--detach")
    project.reach("work")
    wait_for((project.scratch / "writes").exists, "the first write")
    with room(project) as terminal:
        cancel(terminal)
        assert "stopping" in row(shows(terminal, "main", "SIGKILL in"), "main")
        assert "no process left" in row(shows(terminal, "main", "× cancelled"), "main")
        writes = (project.scratch / "writes").read_text()
        assert not [process for process in project.processes() if "writes" in " ".join(process.cmdline())]
        terminal.press("q")
        terminal.exit_code()
    assert (project.scratch / "writes").read_text() == writes


def crash(project, lane):
    """Kill the supervisor and the keeper at one stroke, and return the agent, which lives on."""
    found = project.lane(lane)
    agent = psutil.Process(found["active"][0]["agent_pid"])
    project.kill(found["supervisor_pid"], agent.ppid())
    return agent


@pytest.mark.long
def test_crashed_lanes_name_their_agent_and_can_be_cancelled_or_resumed(project):
    project.loop("api", "web").agent('commit "$LOOP_LANE"; echo draft > notes; barrier "$LOOP_LANE$N"')
    for lane in ("api", "web"):  # apart, so that each has a process
        project.start("--lane", lane)
        project.reach(f"{lane}1")
    agents = {lane: crash(project, lane) for lane in ("api", "web")}
    with room(project) as terminal:
        screen = shows(terminal, "api", f"agent (pid {agents['api'].pid}) still runs")
        assert "! crashed" in row(screen, "web")
        assert "r resume" in screen
        assert "x cancel" in screen

        cancel(terminal)
        shows(terminal, "api", "kept 1 pending commit")
        terminal.press("g", "r")
        project.reach("web2")
        shows(terminal, "web", "running")
    assert not set(agents.values()) & set(project.processes())
    assert [run["outcome"] for run in project.runs("web")] == ["lost", None]


@pytest.mark.long
def test_a_pause_to_another_runners_lane_is_never_shown_as_paused(project):
    project.loop().write({".ai/session.lock": format_iso(time.time())})
    with room(project) as terminal:
        terminal.press("p")
        line = row(shows(terminal, "main", "pause requested, not yet seen to stop"), "main")
        assert "running" in line
        cancel(terminal)
        terminal.wait_for("cancel refused (another runner has this lane")


@pytest.mark.long
def test_retry_now_is_in_the_footer_of_a_limited_lane_and_starts_one_run(project):
    project.loop().agent(LIMIT)
    project.cli("run", "--detach")
    with room(project) as terminal:
        shows(terminal, "main", "limited")
        terminal.wait_for("n retry now")
        terminal.press("n")
        wait_for(lambda: [run["outcome"] for run in project.runs()] == ["usage_limit"] * 2, "a second run")
        project.wait_state("limited")
        assert "0/30" in row(shows(terminal, "main", "limited"), "main")
    assert project.calls() == 2


@pytest.mark.long
def test_of_two_screens_that_start_one_lane_the_second_names_the_holder(project):
    project.loop().agent("barrier work")
    with room(project) as one, room(project) as other:
        for terminal in (one, other):
            terminal.press("s")
            terminal.wait_for("Start (y)")
        for terminal in (one, other):
            terminal.press("Enter")
        told = [terminal.wait_for("› main: ") for terminal in (one, other)]
        project.reach("work")
        holder = f"already running as pid {project.lane()['supervisor_pid']}"
        assert sorted((holder in screen, "main: started" in screen) for screen in told) == [
            (False, True),
            (True, False),
        ]
    assert project.calls() == 1


@pytest.mark.long
def test_a_question_is_answered_and_the_lane_goes_on(project):
    project.loop().agent('[ $N = 1 ] && echo "Which port?" > BLOCKED.md || barrier work')
    project.cli("run", code=1)
    with room(project) as terminal:
        terminal.press("a")
        terminal.wait_for("Your answer")
        terminal.type("8080 [/] $(x)")
        terminal.press("Enter")
        project.reach("work")
        shows(terminal, "main", "running")
    assert "8080 [/] $(x)" in project.prompt(2)


@pytest.mark.long
def test_held_work_is_accepted_or_rejected_beside_its_summary(project):
    project.loop("api", "web").agent('commit "$LOOP_LANE.txt"', land="review")
    project.cli("run", "--once", code=1)
    with room(project) as terminal:
        terminal.press("A")
        terminal.wait_for("api.txt  +1 −0")
        terminal.press("y")
        shows(terminal, "api", "idle")
        terminal.press("g", "R")
        terminal.wait_for("web.txt  +1 −0")
        terminal.type("Wrong file")
        terminal.press("Enter")
        shows(terminal, "web", "rejected (Wrong file)")
    assert (project.root / "api.txt").exists()
    assert not (project.root / "web.txt").exists()


@pytest.mark.long
def test_a_red_base_is_shown_before_any_spend_and_can_be_overruled(project):
    project.loop().agent("barrier work").commit({"broken": ""})
    with room(project) as terminal:
        start(terminal)
        shows(terminal, "main", "main fails its checks before any run")
        assert project.calls() == 0
        terminal.press("s")
        terminal.wait_for("Start anyway")
        terminal.press("o")
        project.reach("work")


@pytest.mark.long
def test_all_lanes_are_started_from_the_palette_and_cancelled_at_once(project):
    project.loop("api", "web").agent('barrier "$LOOP_LANE"')
    with room(project) as terminal:
        terminal.press(":")
        terminal.wait_for("Type to find")
        terminal.type("start all")
        terminal.wait_gone("Zoom the detail")
        terminal.press("Enter")
        terminal.wait_for("Start api, web?")
        terminal.press("Enter")
        for lane in ("api", "web"):
            project.reach(lane)
            shows(terminal, lane, "running")
        terminal.press("X")
        terminal.wait_for("Cancel api, web?")
        terminal.press("y")
        terminal.wait_for(lambda screen: all("× cancelled" in row(screen, lane) for lane in ("api", "web")))
    assert [run["outcome"] for run in project.runs()] == ["cancelled"] * 2


@pytest.mark.long
@pytest.mark.parametrize("sends_sighup", [True, False])
def test_the_screen_ends_with_its_terminal_and_five_lanes_go_on(project, sends_sighup):
    lanes = ["a", "b", "c", "d", "e"]
    project.loop(*lanes).agent('barrier "$LOOP_LANE"')
    with Pty([LOOP_TUI], project.env, project.root, controlling=sends_sighup) as pty:
        pty.wait_for("LANE")
        pty.send("S")
        pty.wait_for("Start (y)")
        pty.send("\r")
        for lane in lanes:
            project.reach(lane)
        pty.hang_up()
        assert pty.process.wait(timeout=60) == 0
    with room(project) as terminal:
        terminal.wait_for(lambda screen: all("● running" in row(screen, lane) for lane in lanes))
        terminal.press("X")
        terminal.wait_for("Yes, cancel")
        terminal.press("y")
        terminal.wait_for(lambda screen: all("× cancelled" in row(screen, lane) for lane in lanes))


@pytest.mark.long
def test_a_byte_that_is_not_utf8_does_not_end_the_screen(project):
    project.loop()
    with Pty([LOOP_TUI], project.env, project.root) as pty:
        pty.wait_for("LANE")
        pty.send_bytes(b"\xfc")
        wait_for(lambda: pty.send("?") or "The selected lane" in pty.output(), "the help")
        pty.send("\x03")
        assert pty.process.wait(timeout=60) == 0


def test_without_a_terminal_it_says_what_to_use(project):
    assert "loop-tui status" in project.loop().cli(code=2).stderr
