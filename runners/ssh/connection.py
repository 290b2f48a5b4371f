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

from lanes.util.errors import HostUnreachable, LoopError
from lanes.util.text import last_line, one_line
from lanes.util.times import format_duration
from lanes.views.snapshot import Snapshot
from runners.api.base import Request
from runners.ssh import messages
from runners.ssh.address import SshAddress
from runners.ssh.clock_skew import estimate_skew, shift_timestamps
from runners.ssh.framing import MAX_NOISE_BYTES, FrameReader, FrameWriter
from runners.ssh.patches import apply_patch

PING_INTERVAL = 2.0
STALE_AFTER = 6.0  # seconds of silence after which the snapshot counts as out of date
DEAD_AFTER = 20.0  # seconds of silence after which the connection is closed
SSH_FAILED, _NOT_FOUND, _NOT_RUNNABLE = 255, 127, 126
_LOGIN_REFUSALS = ("Permission denied", "Host key verification failed", "Too many authentication failures")


class SshConnection:
    """One SSH connection, from its start to its end. All times in its interface are on the local clock.

    `run` needs a thread of its own, and calls `on_change` from there.
    """

    def __init__(
        self, address: SshAddress, read_only: bool, now: Callable[[], float], on_change: Callable[[], None]
    ) -> None:
        self._address, self._read_only, self._now, self._on_change = address, read_only, now, on_change
        self.snapshot: Snapshot | None = None
        self.snapshot_error: str | None = None  # why the server could not take a newer snapshot
        self.received_at = now()
        self.outage: str | None = None  # why the connection is silent or has ended
        self.login_refused = False
        self._process: subprocess.Popen[bytes] | None = None
        self._sender: FrameWriter | None = None  # set once the server's greeting has arrived
        self._receiver, self._stderr = FrameReader(messages.ServerMessage), b""
        self._snapshot_json: Any = None
        self._skew: float | None = None
        self._since: float | None = None
        self._ids, self._results = count(), dict[int, messages.RpcResult | None]()
        self._condition = threading.Condition()
        self._queries_abandoned = self._has_ended = False

    def run(self) -> None:
        """Start `ssh` and handle messages until the connection ends, then set `outage` to the reason."""
        try:
            reason = self._exchange_messages()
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
        with self._condition:
            if since != self._since:
                self._since = since
                self._send_watch()

    def call(self, operation: messages.Operation) -> Any:
        """Run an operation on the server and return its result.

        Raises HostUnreachable if the connection fails first, and LoopError if the operation does.
        """
        is_request, skew, id = isinstance(operation, Request), self._skew or 0, next(self._ids)
        assert self._sender
        with self._condition:
            self._results[id] = None
            self._sender.send(messages.encode_call(id, shift_timestamps(operation, skew)))
            self._condition.wait_for(
                lambda: self._results[id] or self.outage or (self._queries_abandoned and not is_request)
            )
            result, outage = self._results.pop(id), self.outage or "the screen is closing"
        if result is None:
            caveat = "; this may have been done" if is_request else ""
            raise HostUnreachable(f"{self._address.hostname} is cut off: {outage}{caveat}")
        if result.error is not None:
            raise LoopError(result.error)
        try:
            return shift_timestamps(convert(result.value, messages.answer_type(operation)), -skew)
        except ValueError as error:
            raise LoopError(f"the loop-tui on {self._address.hostname} is another build: {error}") from None

    def abandon_queries(self) -> None:
        """Make queries fail instead of waiting for an answer. Requests still wait for theirs."""
        with self._condition:
            self._queries_abandoned = True
            self._condition.notify_all()

    def disconnect(self) -> None:
        """Close our side, so that the server sends a last snapshot and exits. If it is not answering, kill `ssh`."""
        if self._sender and not self.outage:
            self._sender.close()
        else:
            self.kill()

    def kill(self) -> None:
        """Kill `ssh` and its processes for jump hosts.

        Nothing is sent once `ssh` has been reaped, because its pid may then belong to another process.
        """
        with self._condition:
            self._has_ended = True
            if self._process and self._process.returncode is None:
                with suppress(OSError):
                    os.killpg(self._process.pid, signal.SIGKILL)

    def _exchange_messages(self) -> str:
        """Start `ssh`, exchange messages until it ends or stays silent too long, and return the reason."""
        process = self._start_ssh()
        assert process.stdout
        assert process.stderr
        output, errors = process.stdout.fileno(), process.stderr.fileno()
        streams, since_received, since_ping = [output, errors], _Stopwatch(), _Stopwatch()
        while (silence := since_received.seconds()) < DEAD_AFTER:
            if self._sender and silence > STALE_AFTER and not self.outage:
                self._set_outage("no answer")
            if self._sender and since_ping.seconds() >= PING_INTERVAL:
                since_ping = _Stopwatch()
                self._sender.send(messages.Ping(self._now()))
            for stream in select.select(streams, [], [], PING_INTERVAL / 2)[0]:
                data = os.read(stream, 1 << 16)
                if stream == errors:
                    self._stderr = (self._stderr + data)[-MAX_NOISE_BYTES:]
                    streams = streams if data else [output]
                elif not data:
                    return self._exit_reason(process, errors)
                else:
                    self._receive(data)
                    if self._sender:  # output before the greeting is not the server's
                        since_received = _Stopwatch()
        last_output = (
            "" if self._sender else last_line((self._stderr + self._receiver.noise).decode(errors="replace"), 99)
        )
        return f"no answer in {format_duration(DEAD_AFTER)}" + (f", after `{last_output}`" if last_output else "")

    def _start_ssh(self) -> "subprocess.Popen[bytes]":
        # BatchMode does not apply to a jump host's ssh, but with no terminal and no askpass it cannot prompt either.
        env, pipe = os.environ | {"SSH_ASKPASS_REQUIRE": "never"}, subprocess.PIPE
        with self._condition:
            if self._has_ended:
                raise LoopError("the screen is closing")
            try:
                self._process = subprocess.Popen(
                    self._address.serve_command(), stdin=pipe, stdout=pipe, stderr=pipe, env=env, start_new_session=True
                )
            except OSError as error:
                raise LoopError(f"`ssh` cannot be started here: {error.strerror}") from None
            return self._process

    def _receive(self, data: bytes) -> None:
        for message in self._receiver.read(data):
            self._handle(message)
        self.received_at = self._now()
        if self.outage:
            self._set_outage(None)

    def _handle(self, message: messages.ServerMessage) -> None:
        match message:
            case messages.Greeting():
                self._handle_greeting(message.version)
            case messages.Pong():
                with self._condition:
                    before = self._skew
                    self._skew = estimate_skew(self._skew or 0, message.sent, message.clock, self._now())
                    if self._skew != before:
                        self._send_watch()
            case messages.SnapshotPatch():
                self._snapshot_json = apply_patch(self._snapshot_json, message.patch)
                self.snapshot = shift_timestamps(convert(self._snapshot_json, Snapshot), -(self._skew or 0))
                self.snapshot_error = None
                self._on_change()
            case messages.SnapshotError():
                self.snapshot_error = message.text
                self._on_change()
            case messages.RpcResult():
                with self._condition:
                    if message.id in self._results:
                        self._results[message.id] = message
                        self._condition.notify_all()

    def _handle_greeting(self, version: str) -> None:
        if version != messages.own_version():
            ours = messages.own_version()
            raise LoopError(f"it has loop-tui {one_line(version, 30)}, and this is {ours}; install the same on both")
        assert self._process
        assert self._process.stdin
        self._sender, self._stderr = FrameWriter(self._process.stdin), b""
        self._sender.send(messages.OpenRepo(self._address.path, self._read_only))
        self._sender.send(messages.Ping(self._now()))

    def _send_watch(self) -> None:
        if self._sender and self._skew is not None:
            since = None if self._since is None else self._since + self._skew
            self._sender.send(messages.Subscribe(since, time.localtime(self._now()).tm_gmtoff - self._skew))

    def _set_outage(self, reason: str | None) -> None:
        with self._condition:
            self.outage = reason
            self._condition.notify_all()
        self._on_change()

    def _exit_reason(self, process: "subprocess.Popen[bytes]", errors: int) -> str:
        with suppress(subprocess.TimeoutExpired):
            process.wait(2)
        if select.select([errors], [], [], 0)[0]:
            self._stderr += os.read(errors, 1 << 16)
        text, code, program = self._stderr.decode(errors="replace"), process.returncode, self._address.program
        last_output = last_line(text, 200).removeprefix("loop-tui: ").rstrip(".")
        if code == SSH_FAILED:
            refusal = next((each for each in _LOGIN_REFUSALS if each in text), None)
            self.login_refused = refusal is not None and not self._sender
            if self.login_refused:
                return f"{refusal}; `ssh {self._address.host}` must work with no prompt"
            return re.sub(r"^ssh: (connect to host \S+ port \d+: )?", "", last_output) or "the connection was closed"
        if self._sender:
            return last_output if code in (1, 2) and last_output else "its loop-tui has ended"
        if code in (_NOT_FOUND, _NOT_RUNNABLE):
            problem = "is not found" if code == _NOT_FOUND else "cannot be run"
            return f"`{program}` {problem} there; install it, or name it with --far-program"
        last_output = last_output or last_line(self._receiver.noise.decode(errors="replace"), 200)
        return f"`{program}` did not answer (exit {code})" + (f": {last_output}" if last_output else "")


class _Stopwatch:
    """Measures elapsed time on both the monotonic and the wall clock, and takes the larger.

    The monotonic clock stops while a laptop sleeps, and the wall clock may be set back.
    """

    def __init__(self) -> None:
        self._monotonic, self._wall = time.monotonic(), time.time()

    def seconds(self) -> float:
        return max(time.monotonic() - self._monotonic, time.time() - self._wall)
