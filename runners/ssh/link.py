"""One connection to a remote host: its `ssh` process, the data received, and the calls that wait for results."""

import os
import re
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any

from msgspec import convert

from lanes.errors import LoopError, Unreachable
from lanes.text import last_line, one_line
from lanes.times import span
from lanes.views import Snapshot
from runners.requests import Request
from runners.ssh import messages as said
from runners.ssh.address import SERVE, Address
from runners.ssh.patches import patched
from runners.ssh.skew import shifted, skew_after
from runners.ssh.wire import KEPT_CHATTER, Receiver, Sender

PING_EVERY = 2.0
QUIET = 6.0  # seconds of silence after which the snapshot counts as out of date
DEAD = 20.0  # seconds of silence after which the connection is closed
SSH_FAILED, _NOT_FOUND, _NOT_RUNNABLE = 255, 127, 126
_REFUSALS = ("Permission denied", "Host key verification failed", "Too many authentication failures")


class Link:
    """One SSH connection, from its start to its end. All times in its interface are on the local clock.

    `run` needs a thread of its own, and calls `on_change` from there.
    """

    def __init__(
        self, address: Address, read_only: bool, now: Callable[[], float], changed: Callable[[], None]
    ) -> None:
        self._address, self._read_only, self._now, self._changed = address, read_only, now, changed
        self.snapshot: Snapshot | None = None
        self.trouble = ""  # why the server could not take a newer snapshot
        self.heard_at = now()
        self.outage = ""  # why the connection is silent or has ended
        self.was_refused = False
        self._process: subprocess.Popen[bytes] | None = None
        self._sender: Sender | None = None  # set once the server's greeting has arrived
        self._receiver, self._stderr = Receiver(said.FromFar), b""
        self._tree: Any = None
        self._skew: float | None = None
        self._since: float | None = None
        self._ids, self._results = count(), dict[int, said.Result | None]()
        self._news = threading.Condition()
        self._is_leaving = self._has_ended = False

    def run(self) -> None:
        """Start `ssh` and handle messages until the connection ends, then set `outage` to the reason."""
        try:
            reason = self._converse()
        except LoopError as error:
            reason = str(error)
        except Exception as error:  # report anything, or lanes would look alive over a dead connection
            reason = f"its loop-tui is not understood, and may be another build: {one_line(str(error), 120)}"
        self.kill()
        self._set_outage(reason)
        if self._sender:
            self._sender.close()
        if process := self._process:
            process.wait()
            for stream in filter(None, (process.stdout, process.stderr, None if self._sender else process.stdin)):
                stream.close()

    def watch(self, since: float | None) -> None:
        """Ask the server for snapshots whose timeline starts at `since`."""
        with self._news:
            if since != self._since:
                self._since = since
                self._send_watch()

    def call(self, errand: said.Errand) -> Any:
        """Run an operation on the server and return its result.

        Raises Unreachable if the connection fails first, and LoopError if the operation does.
        """
        acts, skew, id = isinstance(errand, Request), self._skew or 0, next(self._ids)
        assert self._sender
        with self._news:
            self._results[id] = None
            self._sender.send(said.call_for(id, shifted(errand, skew)))
            self._news.wait_for(lambda: self._results[id] or self.outage or (self._is_leaving and not acts))
            result, outage = self._results.pop(id), self.outage or "the screen is closing"
        if result is None:
            caveat = "; this may have been done" if acts else ""
            raise Unreachable(f"{self._address.machine} is cut off: {outage}{caveat}")
        if result.error:
            raise LoopError(result.error)
        try:
            return shifted(convert(result.value, said.answer_type(errand)), -skew)
        except ValueError as error:
            raise LoopError(f"the loop-tui on {self._address.machine} is another build: {error}") from None

    def drop_queries(self) -> None:
        """Make queries fail instead of waiting for an answer. Requests still wait for theirs."""
        with self._news:
            self._is_leaving = True
            self._news.notify_all()

    def hang_up(self) -> None:
        """Close our side, so that the server sends a last snapshot and exits. If it is not answering, kill `ssh`."""
        if self._sender and not self.outage:
            self._sender.close()
        else:
            self.kill()

    def kill(self) -> None:
        """Kill `ssh` and its processes for jump hosts. This is safe until it is reaped, as its pid cannot be
        reused.
        """
        with self._news:
            self._has_ended = True
            if self._process and self._process.returncode is None:
                with suppress(OSError):
                    os.killpg(self._process.pid, signal.SIGKILL)

    def _converse(self) -> str:
        """Start `ssh`, exchange messages until it ends or stays silent too long, and return the reason."""
        process = self._start()
        assert process.stdout
        assert process.stderr
        output, errors = process.stdout.fileno(), process.stderr.fileno()
        streams, heard, pinged = [output, errors], _Stopwatch(), _Stopwatch()
        while (silence := heard.seconds()) < DEAD:
            if self._sender and silence > QUIET and not self.outage:
                self._set_outage("no answer")
            if self._sender and pinged.seconds() >= PING_EVERY:
                pinged = _Stopwatch()
                self._sender.send(said.Ping(self._now()))
            for stream in select.select(streams, [], [], PING_EVERY / 2)[0]:
                data = os.read(stream, 1 << 16)
                if stream == errors:
                    self._stderr = (self._stderr + data)[-KEPT_CHATTER:]
                    streams = streams if data else [output]
                elif not data:
                    return self._why_it_ended(process, errors)
                else:
                    self._hear(data)
                    heard = _Stopwatch() if self._sender else heard  # output before the greeting is not the server's
        words = "" if self._sender else last_line((self._stderr + self._receiver.chatter).decode(errors="replace"), 99)
        return f"no answer in {span(DEAD)}" + (f", after `{words}`" if words else "")

    def _start(self) -> "subprocess.Popen[bytes]":
        # BatchMode does not apply to a jump host's ssh, but with no terminal and no askpass it cannot prompt either.
        env, pipe = os.environ | {"SSH_ASKPASS_REQUIRE": "never"}, subprocess.PIPE
        with self._news:
            if self._has_ended:
                raise LoopError("the screen is closing")
            try:
                self._process = subprocess.Popen(
                    self._address.serve_command(), stdin=pipe, stdout=pipe, stderr=pipe, env=env, start_new_session=True
                )
            except OSError as error:
                raise LoopError(f"`ssh` cannot be started here: {error.strerror}") from None
            return self._process

    def _hear(self, data: bytes) -> None:
        for message in self._receiver.read(data):
            self._handle(message)
        self.heard_at = self._now()
        if self.outage:
            self._set_outage("")

    def _handle(self, message: said.FromFar) -> None:
        match message:
            case said.Greeting():
                self._greet(message.version)
            case said.Pong():
                with self._news:
                    before, self._skew = (
                        self._skew,
                        skew_after(self._skew or 0, message.sent, message.clock, self._now()),
                    )
                    if self._skew != before:
                        self._send_watch()
            case said.Change():
                self._tree = patched(self._tree, message.patch)
                self.snapshot, self.trouble = shifted(convert(self._tree, Snapshot), -(self._skew or 0)), ""
                self._changed()
            case said.Trouble():
                self.trouble = message.text
                self._changed()
            case said.Result():
                with self._news:
                    if message.id in self._results:
                        self._results[message.id] = message
                        self._news.notify_all()

    def _greet(self, version: str) -> None:
        if version != said.own_version():
            ours = said.own_version()
            raise LoopError(f"it has loop-tui {one_line(version, 30)}, and this is {ours}; install the same on both")
        assert self._process
        assert self._process.stdin
        self._sender, self._stderr = Sender(self._process.stdin), b""
        self._sender.send(said.Open(self._address.path, self._read_only))
        self._sender.send(said.Ping(self._now()))

    def _send_watch(self) -> None:
        if self._sender and self._skew is not None:
            since = None if self._since is None else self._since + self._skew
            self._sender.send(said.Watch(since, time.localtime(self._now()).tm_gmtoff - self._skew))

    def _set_outage(self, reason: str) -> None:
        with self._news:
            self.outage = reason
            self._news.notify_all()
        self._changed()

    def _why_it_ended(self, process: "subprocess.Popen[bytes]", errors: int) -> str:
        with suppress(subprocess.TimeoutExpired):
            process.wait(2)
        if select.select([errors], [], [], 0)[0]:
            self._stderr += os.read(errors, 1 << 16)
        text, code, program = self._stderr.decode(errors="replace"), process.returncode, self._address.program
        words = last_line(text, 200).removeprefix("loop-tui: ").rstrip(".")
        if code == SSH_FAILED:
            refusal = next((each for each in _REFUSALS if each in text), "")
            self.was_refused = bool(refusal) and not self._sender
            if self.was_refused:
                return f"{refusal}; `ssh {self._address.host}` must work with no prompt"
            return re.sub(r"^ssh: (connect to host \S+ port \d+: )?", "", words) or "the connection was closed"
        if self._sender:
            return words if code in (1, 2) and words else "its loop-tui has ended"
        if code in (_NOT_FOUND, _NOT_RUNNABLE):
            lack = "is not found" if code == _NOT_FOUND else "cannot be run"
            return f"`{program}` {lack} there; install it, or name it with --far-program"
        if SERVE in words:
            return f"its loop-tui is too old for this; install {said.own_version()} there"
        words = words or last_line(self._receiver.chatter.decode(errors="replace"), 200)
        return f"`{program}` did not answer (exit {code})" + (f": {words}" if words else "")


class _Stopwatch:
    """Measures elapsed time on both the monotonic and the wall clock, and takes the larger.

    The monotonic clock stops while a laptop sleeps, and the wall clock may be set back.
    """

    def __init__(self) -> None:
        self._monotonic, self._wall = time.monotonic(), time.time()

    def seconds(self) -> float:
        return max(time.monotonic() - self._monotonic, time.time() - self._wall)
