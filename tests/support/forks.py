"""Starts loop-tui's commands and supervisors as forks of one process, which saves importing them each time.

A fork is a real process, with its own folder, streams, environment and command line, and it runs the real entry point.
LOOP_TUI_TEST_NO_FORKS=1 starts each anew, as happens anyway on a terminal, in a shell line and outside Linux.
A fork first imports each module that LOOP_TUI_TEST_IMPORTS names, so that a test can patch it.
"""

import atexit
import gc
import json
import os
import pkgutil
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import msgspec

import loop_tui
from tests.support.no_landlock import WITHOUT_LANDLOCK, remove_landlock

FORKS = sys.platform == "linux" and not os.environ.get("LOOP_TUI_TEST_NO_FORKS")
NO_LANDLOCK = "LOOP_TUI_TEST_NO_LANDLOCK"  # a command with this variable finds no Landlock, nor do those that it starts
LOCALE = {"LANG": "C.UTF-8"}
ROOM = 16 * 1024  # for a fork's environment
ARGUMENTS_ROOM = 2048  # enough for a start of three lanes; each listing of the processes reads it all
LIBRARIES = ("cronsim", "difflib", "git", "platformdirs.unix", "rich.cells", "tomllib", "yaml")  # imported late
NOT_PRELOADED = ("runners.client", "runners.demo", "runners.ssh", "runners.test_reports.injected")

_requests = None  # the way to the parent of all forks
_starting = threading.Lock()


def start(argv, *, cwd, env, **options):
    """Start `loop-tui` or `loop_tui.py` as Popen would, but as a fork where that makes no difference."""
    argv, env = list(map(os.fspath, argv)), {name: os.fspath(value) for name, value in env.items()}
    # Python reads these only as it starts.
    fixed = ("LANG", "LC_") if "-E" in argv[:2] else ("LANG", "LC_", "PYTHON")
    request = json.dumps([argv, str(cwd), env, options.get("start_new_session", False)]).encode()
    fits = len(request) < ROOM and len(json.dumps(argv)) < ARGUMENTS_ROOM
    if FORKS and fits and {name: env[name] for name in env if name.startswith(fixed)} == LOCALE:
        return Fork(request, options["stdin"], options["stdout"], options["stderr"])
    return subprocess.Popen([*WITHOUT_LANDLOCK, *argv] if NO_LANDLOCK in env else argv, cwd=cwd, env=env, **options)


class Fork:
    """A forked command, with the part of Popen's interface that callers use.

    Each stream is a file, DEVNULL or, for output, PIPE.
    """

    def __init__(self, request, *streams):
        self.returncode = None
        ours, theirs = zip(*map(_ends, (*streams, subprocess.PIPE)), strict=True)
        _, self.stdout, self.stderr, self._status = ours
        socket.send_fds(_parent(), [request], theirs)
        for descriptor in theirs:
            os.close(descriptor)

    def communicate(self):
        output = {pipe: b"" for pipe in (self.stdout, self.stderr) if pipe}
        while unfinished := [pipe for pipe in output if not pipe.closed]:
            for pipe in select.select(unfinished, [], [])[0]:
                output[pipe] += (data := pipe.read(1 << 16))
                if not data:
                    pipe.close()
        self.wait()
        return output.get(self.stdout), output.get(self.stderr)

    def wait(self):
        if self.returncode is None:
            with self._status:
                self.returncode = int(self._status.read())
        return self.returncode


def _ends(stream):
    """Return our end of a stream, if we keep one, and the descriptor that the fork gets."""
    if stream == subprocess.PIPE:
        reader, writer = os.pipe()
        return os.fdopen(reader, "rb", buffering=0), writer
    return None, os.open(os.devnull, os.O_RDWR) if stream == subprocess.DEVNULL else os.dup(stream.fileno())


def _parent():
    """Return the socket to the process that forks, starting that process on first use."""
    global _requests
    with _starting:
        if _requests is None:
            _requests, inbox = socket.socketpair(type=socket.SOCK_SEQPACKET)
            ends = inbox.fileno(), _requests.fileno()
            with inbox:
                parent = subprocess.Popen(
                    [sys.executable, "-m", __name__, *map(str, ends), " " * ARGUMENTS_ROOM],
                    cwd=Path(loop_tui.__file__).parent,
                    env=LOCALE | {"PATH": os.defpath, "GIT_PYTHON_REFRESH": "quiet", "ROOM": " " * ROOM},
                    stdin=subprocess.PIPE,  # which closes when the tests end, however they do
                    stdout=subprocess.DEVNULL,
                    pass_fds=ends,
                )
            atexit.register(parent.communicate)
    return _requests


def _serve(inbox):
    """Fork for each request, and report each fork's exit status. This returns only in a fork."""
    statuses = {}
    ended, wakeup = os.pipe2(os.O_NONBLOCK)
    signal.set_wakeup_fd(wakeup)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    while sys.stdin not in (ready := select.select([sys.stdin, inbox, ended], [], [])[0]):
        if ended in ready:
            os.read(ended, 4096)
            while statuses and (child := os.waitpid(-1, os.WNOHANG))[0]:
                with suppress(BrokenPipeError), os.fdopen(statuses.pop(child[0]), "w") as status:
                    status.write(str(os.waitstatus_to_exitcode(child[1])))
        if inbox in ready:
            request, (*streams, status), *_ = socket.recv_fds(inbox, ROOM, 4)
            if not (pid := os.fork()):
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for descriptor in (inbox.detach(), ended, wakeup, status, *statuses.values()):
                    os.close(descriptor)
                return _become(streams, *json.loads(request))
            statuses[pid] = status
            for descriptor in streams:
                os.close(descriptor)
    sys.exit()


def _become(streams, argv, cwd, env, new_session):
    """Give this fork the requested streams, folder, environment and command line."""
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
        os.close(descriptor)
    sys.stdin, sys.stdout, sys.stderr = (
        os.fdopen(0, errors="surrogateescape", closefd=False),
        os.fdopen(1, "w", errors="surrogateescape", closefd=False),
        os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False),
    )
    if new_session:
        os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    sys.argv = argv[argv.index(loop_tui.__file__) :] if argv[0] == sys.executable else argv

    # /proc shows the memory that held these two when the parent started, so they are written there.
    bounds = map(int, Path("/proc/self/stat").read_text().rpartition(")")[2].split()[45:49])
    with Path("/proc/self/mem").open("r+b", buffering=0) as memory:
        for words in (argv, map("=".join, env.items())):
            first, end = next(bounds), next(bounds)
            memory.seek(first)
            memory.write(os.fsencode("\0".join(words)).ljust(end - first, b"\0"))


def _import_all():
    for package in ("lanes", "runners", "tui.cli"):
        for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
            if not module.name.startswith(NOT_PRELOADED):
                import_module(module.name)
    for name in LIBRARIES:
        import_module(name)


def _warm_up():
    """Read a small repository, so that no fork has to compile the same patterns and decoders again."""
    from lanes.reader.repo_reader import RepoReader
    from lanes.record.histories.repo import RepoHistory
    from lanes.record.histories.worker import WorkerHistory
    from lanes.record.store import Record
    from lanes.repo.paths import Repo
    from lanes.util.files import write_text

    files = {
        ".git/HEAD": "ref: refs/heads/main\n",
        ".ai/loop.local.yaml": '{"checks": ["true"], "wait": 0, "agent": {"command": ["true"]}}',
        ".ai/task.md": "# TASK: a\nRun: 0 / 9\nStatus: new\n## Contract\n**Goal:** b\n## Plan\n- [ ] W-1: c\n",
    }
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HOME"] = folder
        for name, text in files.items():
            write_text(Path(folder, name), text)
        repo = Repo(Path(folder))
        RepoReader(repo, Record(repo)).read_named_worker("main")
    tempfile.tempdir = None  # each fork has its own
    for kind in (WorkerHistory, RepoHistory):
        msgspec.json.Decoder(kind)


def _main():
    global _requests
    inbox, _requests = (socket.socket(fileno=int(word)) for word in sys.argv[1:3])
    _requests.set_inheritable(False)
    _import_all()
    _warm_up()
    import_module("runners.process.detach").Popen = start
    gc.freeze()
    gc.set_threshold(10_000)
    _serve(inbox)
    if NO_LANDLOCK in os.environ:
        remove_landlock()
        import_module("runners.sandbox.landlock").abi_version.cache_clear()
    for name in os.environ.get("LOOP_TUI_TEST_IMPORTS", "").split():
        import_module(name)
    try:
        status = loop_tui.main()
    except SystemExit as exited:
        status = exited.code
    sys.stdout.flush()
    os._exit(status)  # to take Python apart would copy all the memory that is shared


if __name__ == "__main__":
    _main()
