"""Programs on a real terminal: tmux to read the screen, a raw pty to hang up on them.

Closing either kills the program's session. What the program detached with setsid lives on, as it would for a user.
"""

import fcntl
import os
import select
import signal
import subprocess
import tempfile
import termios
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.support.programs import exec_line, kill_session, require
from tests.support.waiting import wait_for

LANG = "C.UTF-8"
# tmux can drop the last output of a pane that exits, so a shell outlives the program. It reports through the
# title, which tmux reads only after all that the program wrote.
PANE = r"""
trap : INT QUIT
/bin/sh "$1"
printf '\033]2;exit=%s\007' $?
exec cat >/dev/null
"""


class Terminal:
    """A program in the only pane of a private tmux server. The last screen stays readable after it exits."""

    def __init__(self, argv, env, cwd=None, size=(80, 24)):
        tmux = require("tmux")
        with ExitStack() as cleanup:
            # Not under tmp_path: a socket's path may only be about 100 bytes long.
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="tmux-", dir="/tmp")))
            self._prefix = [tmux, "-u", "-f", "/dev/null", "-S", str(folder / "socket")]
            self._env = {"HOME": str(folder), "LANG": LANG, "PATH": os.defpath, "SHELL": "/bin/sh"}
            server = subprocess.Popen(
                [*self._prefix, "-D"], env=self._env, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
            )
            cleanup.callback(server.wait)
            cleanup.callback(server.kill)
            wait_for(lambda: self._tmux("show", "-g", "status", check=False), "tmux to start")
            self._tmux("set", "-g", "status", "off")
            # A script, because tmux limits a command's length and gives ";" a meaning.
            script, pid = folder / "start", folder / "pid"
            start = exec_line(argv, {"TERM": "tmux-256color", "LANG": LANG, **env}, cwd)
            script.write_text(f"echo $$ > {pid}\n{start}")
            pane = ["-x", str(size[0]), "-y", str(size[1]), "/bin/sh", "-c", PANE, "sh", script]
            shell = int(self._tmux("new", "-dP", "-F", "#{pane_pid}", *pane))
            cleanup.callback(kill_session, shell, time.time())
            self.pid = int(wait_for(lambda: pid.exists() and pid.read_text(), "the program to start"))
            self._cleanup = cleanup.pop_all()

    def __enter__(self):
        return self

    def __exit__(self, *exc):
        self.close()

    def close(self):
        self._cleanup.close()

    def screen(self):
        return self._tmux("capture-pane", "-p")

    def styled(self, start, stop):
        """Return these rows with the escape sequences of their colours."""
        return self._tmux("capture-pane", "-p", "-e", "-S", str(start), "-E", str(stop - 1))

    def wait_for(self, wanted, timeout=60):
        """Return the screen once it holds the text `wanted`, or once `wanted(screen)` is true."""
        __tracebackhide__ = True
        matches = wanted if callable(wanted) else lambda screen: wanted in screen
        return self._wait(matches, repr(wanted), timeout)

    def wait_gone(self, text, timeout=60):
        __tracebackhide__ = True
        return self._wait(lambda screen: text not in screen, f"{text!r} to go", timeout)

    def press(self, *keys):
        """Press keys by their tmux names: "q", "Enter", "Down", "C-c"."""
        self._tmux("send-keys", "--", *(r"\;" if key == ";" else key for key in keys))

    def type(self, text):
        # Without -p, the program sees a paste as plain typing.
        self._tmux("load-buffer", "-", ";", "paste-buffer", "-dr", stdin=text)

    def paste(self, text):
        self._tmux("load-buffer", "-", ";", "paste-buffer", "-dp", stdin=text)

    def exit_code(self, timeout=60):
        """Wait for the program to exit. Death by signal N gives 128 + N, as in a shell."""
        __tracebackhide__ = True

        def ended():
            return self._tmux("display", "-p", "#{pane_title}").partition("exit=")[2]

        return int(wait_for(ended, lambda: f"the program to exit; the screen is:\n{self.screen()}", timeout))

    def _wait(self, matches, what, timeout):
        __tracebackhide__ = True

        def matching():
            screen = self.screen()
            return matches(screen) and screen

        return wait_for(matching, lambda: f"{what}; the screen is:\n{self.screen()}", timeout)

    def _tmux(self, *args, stdin="", check=True):
        # -N: a client must never start a server that nobody would end.
        done = subprocess.run(
            [*self._prefix, "-N", *args], env=self._env, input=stdin, capture_output=True, encoding="utf-8", timeout=60
        )
        assert not (check and done.returncode), f"tmux {args[0]}: {done.stderr}"
        return done.stdout


class Pty:
    """A program that leads a new session on a raw 80x24 pty. Unless `controlling`, a hang-up sends it no SIGHUP."""

    def __init__(self, argv, env, cwd=None, controlling=True):
        def prepare():
            # Under nohup or "&" these are ignored, and the child would inherit that.
            for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
                signal.signal(number, signal.SIG_DFL)
            if controlling:
                fcntl.ioctl(0, termios.TIOCSCTTY, 0)

        self._master, slave = os.openpty()
        try:
            termios.tcsetwinsize(slave, (24, 80))
            self.process = subprocess.Popen(
                argv,
                env={"TERM": "xterm-256color", "LANG": LANG, **env},
                cwd=cwd,
                stdin=slave,
                stdout=slave,
                stderr=slave,
                start_new_session=True,
                preexec_fn=prepare,
            )
        except BaseException:
            os.close(self._master)
            raise
        finally:
            os.close(slave)
        self._started = time.time()
        self._output = bytearray()
        self._hung_up = threading.Event()
        self._reader = threading.Thread(target=self._drain, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *exc):
        self.close()

    def close(self):
        kill_session(self.process.pid, self._started)
        self.process.wait()
        self.hang_up()

    def output(self):
        """Return everything written so far, escape sequences included."""
        return self._output.decode(errors="replace")

    def wait_for(self, text, timeout=60):
        """Wait until `text` has been written, at any time. It must be one run of same-styled text."""
        __tracebackhide__ = True
        needle = text.encode()
        wait_for(
            lambda: needle in self._output, lambda: f"{text!r}; the output ends {self.output()[-2000:]!r}", timeout
        )

    def send(self, keys):
        self.send_bytes(keys.encode())

    def send_bytes(self, data):
        assert not self._hung_up.is_set(), "the pty is hung up"
        os.write(self._master, data)

    def resize(self, rows, columns):
        termios.tcsetwinsize(self._master, (rows, columns))

    def hang_up(self):
        if not self._hung_up.is_set():
            self._hung_up.set()
            self._reader.join()  # A thread still waiting on the master would keep it open.
            os.close(self._master)

    def _drain(self):
        poll = select.poll()
        poll.register(self._master, select.POLLIN)
        with suppress(OSError):  # EIO: nobody holds the other end any more.
            while not self._hung_up.is_set():
                if poll.poll(50):
                    if not (data := os.read(self._master, 1 << 16)):
                        return
                    self._output += data
