"""A repository with a lane at work, whose agent and check write their own logs for the checker."""

import gc
import json
import os
import select
import shutil
import subprocess
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from lanes.model.spending.budget import period_bounds
from lanes.util.times import format_optional_iso
from runners.sandbox import landlock
from tests.faults.isolation import SANDBOX, mount
from tests.support.project import PRELUDE, STAND_INS, Project

WORKSPACES = ("worktree", "in-place")
# What the supervisor does when the fault comes: a lane's first run, a later one, or a decision on a candidate.
SITUATIONS = ("green", "red", "accept", "reject", "first")
COST = 0.25
TIMEOUT = 120

STEP = """\
step() {
    echo "$1" >> "$SCRATCH/steps"
    if [ -e "$SCRATCH/trap $1" ]; then rm "$SCRATCH/trap $1"; echo > "$SCRATCH/arrived"; read _ < "$SCRATCH/go"; fi
}
"""
AGENT = f"""\
{PRELUDE}{STEP}
# Every descendant holds the lock too.
exec 9>> "$SCRATCH/busy"
flock -n 9 || echo "$LOOP_RUN_ID" >> "$SCRATCH/overlaps"
setsid -f sleep 600
write() {{ echo "work/$1-$N" > "work/$1-$N" && echo "work/$1-$N" >> "$SCRATCH/written"; }}
if [ $PART != recovery ]; then
    step "agent begun"
    [ $PART != red ] || : > work/broken
elif [ ! -e "$SCRATCH/recovered" ]; then
    mark recovered
    step recovering
    rm -f work/broken
else
    write unfinished
    trap '' TERM
    setsid -f env -i sleep 600
    step hanging
fi
write committed
git add work && git commit -qm "Work of run $N" -- work
step "agent committed"
if [ "$PWD" != "$CHECKOUT" ]; then
    write draft
    [ $PART = recovery ] || "$SCRATCH/operator" $N
fi
step "agent ending"
echo '{{"type":"assistant","message":{{"content":[{{"type":"text","text":"All the checks pass."}}]}}}}'
result {COST} && echo "$LOOP_RUN_ID" >> "$SCRATCH/paid"
"""
CHECK = f"""\
#!/bin/sh
{STEP}
setsid -f sleep 600
step "check begun"
test -e work/kept && test ! -e work/broken && git rev-parse HEAD >> "$SCRATCH/passed"
"""
# The base moves on meanwhile, with a file that grows, so that a full disk can cut it short.
OPERATOR = """\
#!/bin/sh
cd "$CHECKOUT" && seq "$1" "$1"000 > "$SCRATCH/numbers" && cp "$SCRATCH/numbers" numbers &&
    GIT_COMMITTER_NAME=Operator git commit -qm Meanwhile numbers
"""
# With its settings gone, a lane must not fall back on another agent.
UNEXPECTED_AGENT = '#!/bin/sh\necho "$0" >> "$SCRATCH/unexpected-agents"\nexit 1\n'
OPERATORS_EDITS = {"README.md": "# shop, edited\n", "staged.txt": "staged\n", "untracked.txt": "untracked\n"}


class Scenario(Project):
    """The project in which one fault is injected.

    Only one exists at a time, always at the same paths, so that it can be copied from a template.
    """

    def __init__(self, workspace, situation, lag=0):
        # Close any connection to an earlier scenario's record now. Later, it would delete this one's log.
        gc.collect()
        self.workspace, self.situation, self.lag = workspace, situation, lag
        self.folder, self.scratch = SANDBOX / "disk", SANDBOX / "scratch"
        self.root = self.folder / "shop"
        template, self.env = _template(workspace, "candidate" if self.is_decision else situation == "first")
        self.env = self.env | {"PART": situation}
        mount(self.folder, "24m")
        subprocess.run(["cp", "-a", template / "disk", template / "scratch", SANDBOX], check=True)
        self._pipes = [os.open(self.scratch / name, os.O_RDWR) for name in ("arrived", "go")]
        self.destroyed_by_fault = set()  # the agent's files, which need not survive
        self.paid_in_the_past = set()  # runs that were charged by a clock that was behind
        self.refills = format_optional_iso(period_bounds("month", time.time())[1])
        self.has_record = True
        self.forgotten_runs = set()  # runs that were lost with both the record and its backup
        self.count_is_edited = False
        self.options = []  # extra options for the `run` that recovers

    @property
    def is_decision(self):
        return self.situation in ("accept", "reject")

    @property
    def command(self):
        return [self.situation, "--lane", "main"] if self.is_decision else ["run", "--once", "--detach"]

    def log_lines(self, name):
        """Return the lines of one of the logs that the scripts write."""
        path = self.scratch / name
        return path.read_text().splitlines() if path.exists() else []

    def set_trap(self, step):
        """Make the process that reaches this step pause there until `resume`."""
        (self.scratch / f"trap {step}").touch()

    def reach_trap(self, still_possible):
        """Wait until a process pauses at a trap. Return False if `still_possible()` turns false, or on a timeout."""
        deadline = time.monotonic() + TIMEOUT
        while not select.select(self._pipes[:1], [], [], 0.1)[0]:
            if not still_possible() or time.monotonic() > deadline:
                return False
        return bool(os.read(self._pipes[0], 1))

    def resume(self):
        os.write(self._pipes[1], b"\n")

    def resume_for_lag(self):
        """Resume for the fault's lag, if any, so that it falls between steps. This does not repeat exactly."""
        if self.lag:
            self.resume()
            time.sleep(self.lag)

    def clear_traps(self):
        for trap in self.scratch.glob("trap *"):
            trap.unlink()
        for pipe in self._pipes:
            while select.select([pipe], [], [], 0)[0]:
                os.read(pipe, 1)

    def set_clock(self, offset):
        with (self.scratch / "clock").open("ab") as clock:
            clock.truncate(2**31 + offset)

    def worktree(self, name):
        return next((self.folder / "state").glob(f"loop-tui/worktrees/*/{name}"), None)

    def allow_no_landlock(self):
        """Write nothing, which the checker would take for the program's doing. The committed settings say it."""

    def owns(self, process):
        """Also claim every process that runs in the sandbox, which is safe because the pid namespace is ours alone."""
        return process.cwd().startswith(f"{SANDBOX}/") or super().owns(process)

    def running(self, word):
        """Return the scenario's processes that have an argument ending in `word`."""
        found = []
        for process in self.processes():
            with suppress(OSError):
                if f"{word}\0".encode() in Path(f"/proc/{process.pid}/cmdline").read_bytes():
                    found.append(process)
        return found

    def supervisor(self):
        return next(iter(self.running("_supervise")), None)

    def wait_ended(self, *processes):
        __tracebackhide__ = True
        deadline = time.monotonic() + TIMEOUT
        for process in filter(None, processes):
            with suppress(ProcessLookupError), os.fdopen(os.pidfd_open(process.pid)) as ending:
                if process.is_running() and not select.select([ending], [], [], deadline - time.monotonic())[0]:
                    raise TimeoutError(f"waited {TIMEOUT} s for {process.cmdline()} to end")

    def wait_unsupervised(self):
        while supervisor := self.supervisor():
            self.wait_ended(supervisor)

    def __enter__(self):
        return self

    def __exit__(self, *exc):
        for pipe in self._pipes:
            os.close(pipe)
        try:
            self.close()
        finally:
            subprocess.run(["umount", "--lazy", self.folder], check=True)
            shutil.rmtree(self.scratch)


@cache
def _template(workspace, state):
    """Build the repository that scenarios are copied from, and return its folder and its environment."""
    project = Project(SANDBOX / "disk")
    project.scratch = scratch = project.scratch.rename(SANDBOX / "scratch")
    project.env |= {
        "SCRATCH": str(scratch),
        "TMPDIR": str(scratch),  # which makes it writable in the sandbox
        "CHECKOUT": str(project.root),
        "PATH": os.pathsep.join([str(scratch), STAND_INS, str(Path(shutil.which("git")).parent), os.defpath]),
        "MIN_FREE_GB": "0",
        "PART": "green",
        "LOOP_TUI_TEST_IMPORTS": "tests.faults.injection",
    }
    for name, script in {"agent": AGENT, "check": CHECK, "operator": OPERATOR, "claude": UNEXPECTED_AGENT}.items():
        (scratch / name).write_text(script)
        (scratch / name).chmod(0o755)
    for name in ("arrived", "go"):
        os.mkfifo(scratch / name)
    settings = {
        "agent": {"command": [str(scratch / "agent")], "format": "claude"},
        "checks": [str(scratch / "check")],
        "workspace": workspace,
        "wait": 0,
        "min_run": 0,
        "kill_grace": 0.1,
        "lease": {"max_usd": 1},
        "budget": {"usd": 100, "period": "month"},
        "lanes": {"main": {"budget": {"usd": 50, "attempts": 20}}},
    }
    settings["sandbox"] = landlock.is_available()
    project.loop().commit({".ai/loop.yaml": json.dumps(settings), "work/kept": "", "numbers": ""})
    project.write(OPERATORS_EDITS)
    project.git("add", "staged.txt")
    if state == "candidate":
        project.write({".ai/loop.local.yaml": "land: review\n"})
        project.cli("run", "--once", code=1)
        (project.root / ".ai/loop.local.yaml").unlink()
    elif not state:
        project.cli("run", "--once")
    project.wait_stopped()
    (scratch / "steps").unlink(missing_ok=True)
    template = SANDBOX / f"{workspace}-{state}"
    template.mkdir()
    for folder in (project.folder, scratch):
        folder.rename(template / folder.name)
    return template, project.env


@cache
def steps_of(workspace, situation):
    """Return the steps of a situation, found by running it once without a fault."""
    with Scenario(workspace, situation) as scenario:
        scenario.cli(*scenario.command)
        scenario.wait_unsupervised()
        return tuple(dict.fromkeys(scenario.log_lines("steps")))
