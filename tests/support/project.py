"""A real repository with a loop in it, worked on through the real commands. Only the agent is a script."""

import io
import json
import os
import subprocess
import sys
import textwrap
import time
from contextlib import redirect_stdout
from pathlib import Path

import psutil
import pytest

from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import StartOptions
from lanes.record.store import Record
from lanes.repo.paths import Repo
from lanes.state.status import status_of
from runners.sandbox import landlock
from runners.supervisor.loop import Supervisor
from tests.support import forks
from tests.support.programs import kill_all, user_processes
from tests.support.waiting import wait_for
from tui.cli.main import main

LOOP_TUI = str(Path(sys.executable).with_name("loop-tui"))
OWNER = "LOOP_TUI_TEST_OWNER"  # marks the processes of one test
STAND_INS = str(Path(__file__).with_name("stand_ins"))  # for programs that no test may really run

TASK = """\
# TASK: {name}

Run: {used} / {limit}
Status: not started

## Contract
**Goal:** {goal}
**Done when:** the checks pass

## Decisions

## Handoff
"""

# Each commit would start a second git, to find that a repository this small needs no maintenance.
GIT_CONFIG = """\
[user]
\tname = Operator
\temail = operator@example.com
[maintenance]
\tauto = false
"""

# The start of every agent script. `barrier NAME` waits until the test calls `Project.open(NAME)`.
# $N counts the lane's calls from 1, and $SCRATCH is outside the repository.
PRELUDE = """\
#!/bin/sh
echo "$LOOP_RUN_ID" >> "$SCRATCH/calls-$LOOP_LANE"
N=$(($(wc -l < "$SCRATCH/calls-$LOOP_LANE")))
cat > "$SCRATCH/prompt-$LOOP_LANE-$N"
commit() { mkdir -p "$(dirname "$1")"; echo "${2:-$N}" > "$1"; git add -- "$1"; git commit -qm "Write $1"; }
mark() { : > "$SCRATCH/$1"; }
barrier() { mark "at-$1"; until [ -e "$SCRATCH/open-$1" ]; do sleep 0.05; done; }
result() { printf '{"type":"result","subtype":"success","is_error":false,"total_cost_usd":%s}\\n' "$1"; }
"""


def path_with_stand_ins(path):
    """Return this PATH with the stand-ins first, so that no test runs the real `crontab` or `systemctl`."""
    return os.pathsep.join(dict.fromkeys([STAND_INS, *path.split(os.pathsep)]))


def barrier(name):
    """Return a shell line for a check or a git hook that does what `barrier NAME` does in an agent script."""
    return f': > "$SCRATCH/at-{name}"; until [ -e "$SCRATCH/open-{name}" ]; do sleep 0.05; done'


class Project:
    """A git repository with its own home, state and scratch folders. `close` kills every process it started."""

    def __init__(self, folder):
        self.folder = folder
        self.root, self.scratch, home = folder / "shop", folder / "scratch", folder / "home"
        for path in (self.root, self.scratch, home):
            path.mkdir(parents=True)
        self.env = {
            "PATH": path_with_stand_ins(os.environ["PATH"]),
            "HOME": str(home),
            "XDG_STATE_HOME": str(folder / "state"),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "GIT_CONFIG_NOSYSTEM": "1",
            "SCRATCH": str(self.scratch),
            "TMPDIR": str(self.scratch),  # which makes it writable in the sandbox
            OWNER: str(folder),
        }
        self.settings = {"checks": ["test ! -e broken"], "wait": 0, "min_run": 0, "kill_grace": 2}
        if not landlock.is_available():
            self.settings["sandbox"] = False
        self.git("init", "--quiet", "--initial-branch=main")
        self.write({".git/config": self.read(".git/config") + GIT_CONFIG})
        self.commit({"README.md": "# shop\n"})

    def git(self, *args, cwd=None):
        done = subprocess.run(["git", *args], cwd=cwd or self.root, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files, message="Change by the operator"):
        self.write(files)
        self.git("add", "--", *files)
        self.git("commit", "--quiet", "-m", message, "--", *files)

    def read(self, name):
        return (self.root / name).read_text()

    def loop(self, *lanes, used=0, limit=30, goal="Make it work"):
        """Commit a task for each lane, or for the sole lane `main`."""
        paths = {name: f".ai/lanes/{name}/task.md" for name in lanes} or {"main": ".ai/task.md"}
        tasks = {path: TASK.format(name=name, used=used, limit=limit, goal=goal) for name, path in paths.items()}
        self.commit(tasks, "Set up the loop")
        return self

    def configure(self, **settings):
        """Add to the settings in `.ai/loop.local.yaml`, replacing the file atomically."""
        self.settings |= settings
        draft = self.scratch / "settings"
        draft.write_text(json.dumps(self.settings, indent=1))
        (self.root / ".ai").mkdir(exist_ok=True)
        draft.replace(self.root / ".ai/loop.local.yaml")
        return self

    def allow_no_landlock(self):
        """On a kernel without Landlock, set `sandbox: false` in a project whose settings are not `configure`'s."""
        local = self.root / ".ai/loop.local.yaml"
        if landlock.is_available() or not local.parent.is_dir():
            return
        text = local.read_text() if local.exists() else ""
        if "sandbox" not in text and not text.startswith("{"):
            Repo(self.root).exclude([".ai/loop.local.yaml"])
            local.write_text(f"{text}\nsandbox: false\n")

    def agent(self, script, format="text", **settings):
        """Make a shell script the agent; see PRELUDE."""
        draft = self.scratch / "agent.new"
        draft.write_text(PRELUDE + textwrap.dedent(script) + "\n")
        draft.chmod(0o755)
        program = draft.replace(self.scratch / "agent")
        return self.configure(agent={"command": [str(program)], "format": format}, **settings)

    def calls(self, lane="main"):
        """Return how many times the lane's agent has been started."""
        path = self.scratch / f"calls-{lane}"
        return len(path.read_text().split()) if path.exists() else 0

    def prompt(self, number, lane="main"):
        """Return the prompt that the lane's agent got at this call, counted from 1."""
        return (self.scratch / f"prompt-{lane}-{number}").read_text()

    def reach(self, name):
        """Wait until a script has arrived at `barrier NAME`."""
        wait_for((self.scratch / f"at-{name}").exists, lambda: f"barrier {name}; status is {self.status()}")

    def open(self, name):
        """Let scripts pass `barrier NAME`."""
        (self.scratch / f"open-{name}").touch()

    def cli(self, *args, code=0, without_landlock=False):
        """Run a command and check its exit code, unless `code` is None."""
        if args[:1] != ("init",) and not without_landlock:
            self.allow_no_landlock()
        argv, pipe = [LOOP_TUI, *args], subprocess.PIPE
        env = self.env | ({forks.NO_LANDLOCK: "1"} if without_landlock else {})
        process = forks.start(argv, cwd=self.root, env=env, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe)
        stdout, stderr = (output.decode() for output in process.communicate())
        done = subprocess.CompletedProcess(argv, process.returncode, stdout, stderr)
        assert "Traceback" not in done.stderr, done.stderr
        assert code in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}{done.stderr}"
        return done

    def report(self, *args, code=0):
        """Return the JSON of a read-only command. It runs in this process, which costs less than `cli`."""
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(io.StringIO()) as output:
            for name, value in self.env.items():
                patch.setenv(name, str(value))
            status = main(["-C", str(self.root), *args, "--json"])
        assert code in (None, status), f"exit {status}\n{output.getvalue()}"
        return json.loads(output.getvalue())

    def status(self):
        return self.report("status", code=None)["repos"][0]

    def lane(self, name="main"):
        """Return the lane's entry in `status --json`."""
        return next(lane for lane in self.status()["lanes"] if lane["name"] == name)

    def wait_state(self, state, name="main"):
        return wait_for(
            lambda: (lane := self.lane(name))["state"] == state and lane, lambda: f"{state}; it is {self.lane(name)}"
        )

    def runs(self, lane=None):
        return self.report("runs", *(["--lane", lane] if lane else []))["runs"]

    def reader(self):
        """Return a new RepoReader for the repository."""
        repo = Repo(self.root)
        return RepoReader(repo, Record(repo))

    def start(self, *args):
        return self.cli("run", "--detach", *args)

    def signal(self, name, *args, lane="main", code=0):
        """Send a signal with the real command, and return its receipt."""
        return json.loads(self.cli("signal", name, "--lane", lane, "--json", *args, code=code).stdout)["signals"][0]

    def wait_until(self, condition, name="main"):
        """Wait for `condition(worker)`. Polling in this process costs far less than polling `status`."""
        reader = self.reader()
        wait_for(lambda: condition(reader.read_named_worker(name)), lambda: f"a change; the lane is {self.lane(name)}")
        reader.record.close()

    def wait_stopped(self, name="main"):
        self.wait_until(lambda lane: not lane.is_supervised, name)

    def wait_resting(self, runs, state="waiting", name="main"):
        """Wait until that many runs are over and the supervisor waits for a time to come."""

        def resting(lane):
            status = status_of(lane, time.time())
            return lane.history.runs == runs and status.state == state and status.until

        self.wait_until(resting, name)

    def supervise(self, clock, name="main", **options):
        """Supervise a lane in this process, on the given clock. Returns how it stopped."""
        repo = Repo(self.root)
        reader = RepoReader(repo, Record(repo, now=clock.now))
        lock = reader.supervisor_lock(name)
        assert lock.try_acquire()
        try:
            return Supervisor(reader, reader.read_named_worker(name).spec, StartOptions(**options), clock).supervise()
        finally:
            lock.release()
            reader.record.close()

    def verdicts(self, lane=None):
        return [run.verdict for run in self.reader().record.runs() if lane in (None, run.lane, lane_of(run.lane))]

    def landed(self, path, branch="main"):
        """Return whether the branch has this path."""
        return bool(self.git("ls-tree", branch, "--", path))

    def saved(self, path):
        """Return each content that the file has under a saved ref."""
        refs = self.git("for-each-ref", "--format=%(refname)", "refs/loop/saved").split()
        return {self.git("show", f"{ref}:{path}") for ref in refs if self.landed(path, ref)}

    def hook(self, name, script):
        """Install a git hook."""
        self.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
        (self.root / ".git/hooks" / name).chmod(0o755)

    def kill(self, *pids):
        """SIGKILL processes of this project. All are stopped first, so that none can react to another's death."""
        victims = [psutil.Process(pid) for pid in pids]
        assert all(map(self.owns, victims))
        for victim in victims:
            victim.suspend()
        for victim in victims:
            victim.kill()
        wait_for(lambda: not set(victims) & set(self.processes()), f"{pids} to die")

    def owns(self, process):
        return process.pid != os.getpid() and process.environ().get(OWNER) == str(self.folder)

    def processes(self):
        """Return the live processes that this project's commands started."""
        found = []
        for process in user_processes():
            try:
                if self.owns(process) and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
            except psutil.Error:
                continue
        return found

    def close(self):
        """Kill the project's processes, and fail if a supervisor logged a traceback."""
        kill_all(self.owns)
        crashes = [log.read_text() for log in self.root.glob(".git/loop-tui/supervisor.log")]
        assert not any("Traceback" in text for text in crashes), crashes
