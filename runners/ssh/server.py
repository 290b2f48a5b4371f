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

from lanes import times
from lanes.errors import LoopError
from lanes.git import REDIRECTING_VARIABLES
from lanes.repo import Repo
from lanes.views import Snapshot
from runners.control import Control
from runners.feed import Feed
from runners.requests import Query, Request
from runners.ssh import messages as said
from runners.ssh.patches import patch_between
from runners.ssh.wire import Receiver, Sender

ABANDONED = 60.0  # exit after this many seconds of silence; sshd may not notice a dead connection for hours
LOGIN_TIMEOUT = 5.0
_DUMP = "import json,os,sys;json.dump(dict(os.environ),open(sys.argv[1],sys.argv[2]))"


def serve() -> int:
    """Serve a screen over stdin and stdout until it disconnects or goes silent, and return the exit code."""
    # Move the connection off stdin and stdout, so that nothing that we print or start can touch it.
    incoming, sender = os.dup(0), Sender(os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sender.send(said.Greeting(said.own_version()))
    _take_login_environment()
    server, receiver = Server(sender), Receiver(said.FromNear)
    try:
        while select.select([incoming], [], [], ABANDONED)[0] and (data := os.read(incoming, 1 << 16)):
            for message in receiver.read(data):
                server.handle(message)
    except ValueError as error:
        raise LoopError(f"the two ends are different builds of loop-tui: {error}") from None
    finally:
        server.close()
        sender.close(patience=2)
    return 0


def open_shell(folder_in_hex: str) -> int:
    """Replace this process with a login shell in the folder."""
    os.chdir(bytes.fromhex(folder_in_hex))
    shell = os.environ.get("SHELL") or "/bin/sh"
    os.execv(shell, [f"-{Path(shell).name}"])


def _take_login_environment() -> None:
    """Adopt a login shell's environment, so that lanes started over SSH find the agent and its keys.

    The profile runs in a separate shell, since it may ask questions or exec another program.
    """
    if not (shell := os.environ.get("SHELL")):
        return
    with suppress(OSError, ValueError, subprocess.TimeoutExpired), tempfile.TemporaryDirectory() as folder:
        dump, nothing = Path(folder, "environment"), subprocess.DEVNULL
        argv = [f"-{Path(shell).name}", "-c", f"exec '{sys.executable}' -I -S -c '{_DUMP}' '{dump}' w"]
        subprocess.run(argv, executable=shell, stdin=nothing, stdout=nothing, stderr=nothing, timeout=LOGIN_TIMEOUT)
        login = json.loads(dump.read_bytes())
        os.environ.update({name: value for name, value in login.items() if name not in REDIRECTING_VARIABLES})


class Server:
    """Handles the viewer's messages, running each call in its own thread, and sends it snapshots."""

    _control: Control

    def __init__(self, sender: Sender) -> None:
        self._sender = sender
        self._feed: Feed | None = None
        self._actions: list[threading.Thread] = []
        self._told: Any = None
        self._telling = threading.Lock()
        self._is_closed = False

    def handle(self, message: said.FromNear) -> None:
        match message:
            case said.Open():
                folder = Path(os.path.expanduser(message.path))  # noqa: PTH111, as Path's raises for an unknown user
                self._control = Control(Repo.find(folder), read_only=message.read_only)
            case said.Ping():
                self._sender.send(said.Pong(message.sent, time.time()))
            case said.Watch():
                self._watch(message)
            case said.Call():
                self._begin(message)

    def close(self) -> None:
        """Wait for running requests, so that none is left half done, then send a last snapshot.

        A screen that is closing uses it to say which lanes keep running.
        """
        for action in self._actions:
            action.join()
        if self._feed:
            self._feed.stop()
            self._tell(self._feed.read(), is_last=True)

    def _watch(self, watch: said.Watch) -> None:
        times.tell_time_with(watch.lead)
        feed = self._feed or Feed(self._control, self._tell)
        feed.since = watch.since
        if self._feed:
            feed.poke()
        else:
            feed.start()
        self._feed = feed

    def _tell(self, news: Snapshot | str, *, is_last: bool = False) -> None:
        with self._telling:
            if self._is_closed:
                return
            self._is_closed = is_last
            if isinstance(news, str):
                self._sender.send(said.Trouble(news))
            else:
                before, self._told = self._told, to_builtins(news)
                self._sender.send(said.Change(patch_between(before, self._told)))

    def _begin(self, call: said.Call) -> None:
        try:
            errand = said.errand_of(call)
        except ValueError as error:
            self._sender.send(said.Result(call.id, error=f"the far loop-tui is another build: {error}"))
            return
        thread = threading.Thread(target=self._answer, args=(call.id, errand), daemon=True)
        thread.start()
        if isinstance(errand, Request):
            self._actions = [*filter(threading.Thread.is_alive, self._actions), thread]

    def _answer(self, id: int, errand: said.Errand) -> None:
        try:
            result = said.Result(id, to_builtins(self._carry_out(errand)))
        except (LoopError, OSError) as error:
            result = said.Result(id, error=str(error))
        except Exception as error:  # without a result, the screen would wait for ever
            result = said.Result(id, error=f"{type(error).__name__}: {error}")
        self._sender.send(result)
        if self._feed and isinstance(errand, Request):
            self._feed.poke()

    def _carry_out(self, errand: said.Errand) -> object:
        if isinstance(errand, Request):
            return self._control.act(errand)
        if isinstance(errand, Query):
            return self._control.ask(errand)
        if errand.before is None:
            return self._control.read_after(errand.lane, errand.cursor, raw=errand.raw)
        return self._control.read_before(errand.lane, errand.cursor, errand.before, raw=errand.raw)
