"""The server on the remote host. It serves one repository to one screen until the connection ends."""

import json
import os
import select
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from lanes.repo.git import REDIRECTING_VARIABLES
from lanes.repo.paths import Repo
from lanes.util import times
from lanes.util.errors import LoopError
from lanes.views.snapshot import Snapshot
from runners.api.base import Query, Request
from runners.api.control import LocalControl
from runners.api.feed import ReadFailure, SnapshotFeed
from runners.ssh import messages
from runners.ssh.framing import FrameReader, FrameWriter
from runners.ssh.patches import make_patch

IDLE_TIMEOUT = 60.0  # exit after this many seconds of silence; sshd may not notice a dead connection for hours
LOGIN_TIMEOUT = 5.0
_DUMP_ENVIRONMENT = "import json,os,sys;json.dump(dict(os.environ),open(sys.argv[1],sys.argv[2]))"


def serve() -> int:
    """Serve a screen over stdin and stdout until it disconnects or goes silent, and return the exit code."""
    # Move the connection off stdin and stdout, so that nothing that we print or start can touch it.
    incoming, sender = os.dup(0), FrameWriter(os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sender.send(messages.Greeting(messages.own_version()))
    adopt_login_environment()
    server, receiver = SshServer(sender), FrameReader(messages.ClientMessage)
    try:
        while select.select([incoming], [], [], IDLE_TIMEOUT)[0] and (data := os.read(incoming, 1 << 16)):
            for message in receiver.read(data):
                server.handle(message)
    except ValueError as error:
        raise LoopError(f"the two ends are different builds of loop-tui: {error}") from None
    finally:
        server.close()
        sender.close(timeout=2)
    return 0


def open_shell(folder_in_hex: str) -> int:
    """Replace this process with a login shell in the folder."""
    os.chdir(bytes.fromhex(folder_in_hex))
    shell = os.environ.get("SHELL") or "/bin/sh"
    os.execv(shell, [f"-{Path(shell).name}"])


def adopt_login_environment() -> None:
    """Adopt a login shell's environment, so that lanes started over SSH find the agent and its keys.

    The profile runs in a separate shell, since it may ask questions or exec another program.
    """
    if not (shell := os.environ.get("SHELL")):
        return
    with suppress(OSError, ValueError, subprocess.TimeoutExpired), tempfile.TemporaryDirectory() as folder:
        dump, devnull = Path(folder, "environment"), subprocess.DEVNULL
        argv = [f"-{Path(shell).name}", "-c", f"exec '{sys.executable}' -I -S -c '{_DUMP_ENVIRONMENT}' '{dump}' w"]
        subprocess.run(argv, executable=shell, stdin=devnull, stdout=devnull, stderr=devnull, timeout=LOGIN_TIMEOUT)
        login = json.loads(dump.read_bytes())
        os.environ.update({name: value for name, value in login.items() if name not in REDIRECTING_VARIABLES})


class SshServer:
    """Handles the viewer's messages, running each call in its own thread, and sends it snapshots."""

    _control: LocalControl

    def __init__(self, sender: FrameWriter) -> None:
        self._sender = sender
        self._feed: SnapshotFeed | None = None
        self._request_threads: list[threading.Thread] = []
        self._last_sent: Any = None
        self._send_lock = threading.Lock()
        self._is_closed = False

    def handle(self, message: messages.ClientMessage) -> None:
        match message:
            case messages.OpenRepo():
                folder = Path(os.path.expanduser(message.path))  # noqa: PTH111, as Path's raises for an unknown user
                self._control = LocalControl(Repo.find(folder), read_only=message.read_only)
            case messages.Ping():
                self._sender.send(messages.Pong(message.sent, time.time()))
            case messages.Subscribe():
                self._subscribe(message)
            case messages.RpcCall():
                self._start_call(message)

    def close(self) -> None:
        """Wait for running requests, so that none is left half done, then send a last snapshot.

        A screen that is closing uses it to say which lanes keep running.
        """
        for thread in self._request_threads:
            thread.join()
        if self._feed:
            self._feed.stop()
            self._send_snapshot(self._feed.read(), is_last=True)

    def _subscribe(self, message: messages.Subscribe) -> None:
        times.set_viewer_offset(message.wall_clock_offset)
        feed = self._feed or SnapshotFeed(self._control, self._send_snapshot)
        feed.since = message.since
        if self._feed:
            feed.refresh()
        else:
            feed.start()
        self._feed = feed

    def _send_snapshot(self, snapshot: Snapshot | ReadFailure, *, is_last: bool = False) -> None:
        with self._send_lock:
            if self._is_closed:
                return
            self._is_closed = is_last
            if isinstance(snapshot, ReadFailure):
                self._sender.send(messages.SnapshotError(snapshot.text))
            else:
                before, self._last_sent = self._last_sent, to_builtins(snapshot)
                self._sender.send(messages.SnapshotPatch(make_patch(before, self._last_sent)))

    def _start_call(self, call: messages.RpcCall) -> None:
        try:
            operation = messages.decode_call(call)
        except ValueError as error:
            self._sender.send(messages.RpcResult(call.id, error=f"the loop-tui on that host is another build: {error}"))
            return
        thread = threading.Thread(target=self._answer_call, args=(call.id, operation), daemon=True)
        thread.start()
        if isinstance(operation, Request):
            self._request_threads = [*filter(threading.Thread.is_alive, self._request_threads), thread]

    def _answer_call(self, id: int, operation: messages.Operation) -> None:
        try:
            result = messages.RpcResult(id, to_builtins(self._execute(operation)))
        except (LoopError, OSError) as error:
            result = messages.RpcResult(id, error=str(error))
        except Exception as error:  # without a result, the screen would wait for ever
            result = messages.RpcResult(id, error=f"{type(error).__name__}: {error}")
        self._sender.send(result)
        if self._feed and isinstance(operation, Request):
            self._feed.refresh()

    def _execute(self, operation: messages.Operation) -> object:
        if isinstance(operation, Request):
            return self._control.execute(operation)
        if isinstance(operation, Query):
            return self._control.query(operation)
        if operation.before is None:
            return self._control.read_after(operation.worker, operation.cursor, raw=operation.raw)
        return self._control.read_before(operation.worker, operation.cursor, operation.before, raw=operation.raw)
