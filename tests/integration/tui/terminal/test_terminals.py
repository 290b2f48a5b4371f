"""The real program in plain terminals and in a shell."""

import os
import re
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.support.programs import require
from tests.support.project import LOOP_TUI
from tests.support.screen import row
from tests.support.terminal import Pty, Terminal
from tests.support.waiting import wait_for
from tui.cli.main import main

MOUSE_MODES = {"9", "1000", "1002", "1003", "1006", "1015", "1016"}


def modes_left_on(output):
    last = dict(re.findall(r"\x1b\[\?(\d+)([hl])", output))
    return {mode for mode, state in last.items() if state == "h"}


@pytest.mark.long
@pytest.mark.parametrize(
    ("config", "flags", "tracked"), [("", [], False), ("mouse: true", [], True), ("mouse: true", ["--no-mouse"], False)]
)
def test_a_killed_screen_leaves_the_mouse_alone_unless_it_was_asked_for(project, config, flags, tracked):
    path = Path(project.env["HOME"], ".config/loop-tui/config.yaml")
    path.parent.mkdir(parents=True)
    path.write_text(config)
    with Pty([LOOP_TUI, *flags], project.loop().env, project.root) as pty:
        pty.wait_for("quit")
        pty.process.kill()
        assert pty.process.wait() == -9
        modes = modes_left_on(pty.output())
    assert "1049" in modes  # it had no chance to tidy up
    assert bool(modes & MOUSE_MODES) == tracked


@pytest.mark.long
def test_an_xterm_with_no_colour_and_no_unicode_shows_every_state_as_a_word(project):
    project.loop("auth", "docs")
    project.write({".ai/lanes/auth/BLOCKED.md": "Which “café”, 日本 or not?"})
    env = project.env | {"TERM": "xterm", "NO_COLOR": "1", "LANG": "C"}
    with Terminal([LOOP_TUI], env, project.root) as terminal:
        screen = terminal.wait_for(lambda screen: 'Which "cafe", ???? or not?' in screen and "q quit" in screen)
        assert screen.isascii()
        blocked, idle = (re.search(rf"^(.){lane} .*", screen, re.MULTILINE) for lane in ("auth", "docs"))
        assert (blocked[1], idle[1]) == (">", " ")
        assert blocked[0].index("question") == row(screen, "docs").index("idle")
        styles = {
            code
            for each in re.findall(r"\x1b\[([\d;]*)m", terminal._tmux("capture-pane", "-pe"))
            for code in each.split(";")
        }
        assert "7" in styles  # the selection
        assert not styles & set(map(str, [*range(30, 39), *range(40, 49), *range(90, 108)]))
        terminal.press("?")
        assert terminal.wait_for(lambda screen: "+- Keys -" in screen and "Esc close -+" in screen).isascii()


def test_a_command_prints_ascii_when_asked(project):
    project.loop().write({"BLOCKED.md": "This → that…"})
    output = project.cli("status", "--ascii", code=None).stdout
    assert "This > that~" in output
    assert output.isascii()


def test_bash_completes_commands_options_and_lanes(project, capsys):
    project.loop("billing", "docs")
    assert main(["completion", "bash"]) == 0
    script = project.scratch / "completion"
    script.write_text(f"PS1='$ '\n{capsys.readouterr().out}")
    env = project.env | {"PATH": f"{Path(LOOP_TUI).parent}{os.pathsep}{project.env['PATH']}"}
    with Terminal([require("bash"), "--rcfile", script], env, project.root) as terminal:
        terminal.wait_for("$")
        terminal.type("loop-tui sig\tdra\t--la\tbi\t")
        terminal.wait_for("loop-tui signal drain --lane billing")


def test_completing_outside_a_repository_is_silent(project):
    done = subprocess.run([LOOP_TUI, "_complete", "lanes"], cwd=project.scratch, env=project.env, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.long
def test_the_screen_is_drawn_anew_on_ctrl_l_and_after_a_stop(project):
    with Terminal([LOOP_TUI], project.loop("auth").env, project.root) as terminal:
        terminal.wait_for(lambda screen: "q quit" in screen and "No run yet" in screen)
        tty = Path(terminal._tmux("display", "-p", "#{pane_tty}").strip())
        tty.write_text("\x1b[2JBroadcast message")
        terminal.wait_for("Broadcast")
        terminal.press("C-l")
        terminal.wait_for(lambda screen: "Broadcast" not in screen and "q quit" in screen)

        viewer = psutil.Process(terminal.pid)
        viewer.send_signal(signal.SIGTSTP)
        wait_for(lambda: viewer.status() == psutil.STATUS_STOPPED, "it to stop")
        terminal.wait_gone("q quit")
        viewer.resume()
        terminal.wait_for(lambda screen: "q quit" in screen and row(screen, "auth"))
        terminal.press("q")
        assert terminal.exit_code() == 0
