"""A project whose program and scripts can be paused at a step, and whose scripts log what they do for the checker."""

import gc
import os
import select
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from runners.sandbox import landlock
from tests.faults.isolation import SANDBOX, mount
from tests.support.project import STAND_INS, Project

COST = 0.25
TIMEOUT = 120

# `step NAME` succeeds if it has paused there. Of several scripts at one step, the one that removes the trap pauses.
STEP = """\
step() {
    echo "$1" >> "$SCRATCH/steps"
    [ -e "$SCRATCH/trap $1" ] && rm "$SCRATCH/trap $1" 2>&- && echo $$ > "$SCRATCH/arrived" && read _ < "$SCRATCH/go"
}
"""
CHECK = f"""\
#!/bin/sh
{STEP}
setsid -f sleep 600
step "check begun"
sh run-tests && git rev-parse HEAD >> "$SCRATCH/passed"
"""
# With its settings gone, a lane must not fall back on another agent.
UNEXPECTED_AGENT = '#!/bin/sh\necho "$0" >> "$SCRATCH/unexpected-agents"\nexit 1\n'


def install_scripts(project, **scripts):
    """Give a new project these scripts and the check, in a scratch folder that a full disk does not reach."""
    project.scratch = scratch = Path(shutil.move(project.scratch, SANDBOX / "scratch"))
    project.env |= {
        "SCRATCH": str(scratch),
        "TMPDIR": str(scratch),  # which makes it writable in the sandbox
        "PATH": os.pathsep.join([str(scratch), STAND_INS, str(Path(shutil.which("git")).parent), os.defpath]),
        "MIN_FREE_GB": "0",
        "LOOP_TUI_TEST_IMPORTS": "tests.faults.injection",
    }
    for name, script in (scripts | {"check": CHECK, "claude": UNEXPECTED_AGENT}).items():
        (scratch / name).write_text(script)
        (scratch / name).chmod(0o755)
    for name in ("arrived", "go"):
        os.mkfifo(scratch / name)
    project.settings = {
        "agent": {"command": [str(scratch / "agent")], "format": "claude"},
        "checks": [str(scratch / "check")],
        "wait": 0,
        "min_run": 0,
        "kill_grace": 0.1,
        "lease": {"max_usd": 1},
        "budget": {"usd": 100, "period": "month"},
        "sandbox": landlock.is_available(),
    }


class TrappedProject(Project):
    """The project in which faults are injected, on a small disk of its own. Only one exists at a time."""

    def __init__(self):
        # Close any connection to an earlier project's record now. Later, it would delete this one's log.
        gc.collect()
        self.folder, self.scratch = SANDBOX / "disk", SANDBOX / "scratch"
        self.root = self.folder / "shop"
        mount(self.folder, "48m")
        self._pipes = []
        self.paused_pid = None  # of the process that was last seen to pause
        self.destroyed_by_fault = set()  # the agent's files, which need not survive
        self.forgotten_runs = set()  # runs whose facts were lost with the fault
        self.has_record = True
        self.shared_git_dir = None  # of its remote or its forge

    def open_pipes(self):
        self._pipes = [os.open(self.scratch / name, os.O_RDWR) for name in ("arrived", "go")]

    def paused_at(self, step):
        """Return a context in which the program is paused at the step. It goes on afterwards."""
        raise NotImplementedError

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
        self.paused_pid = int(os.read(self._pipes[0], 64))
        return True

    def resume(self):
        os.write(self._pipes[1], b"\n")

    def resume_for_lag(self):
        """Resume for a moment before a kill, if the fault has a lag."""

    def clear_traps(self):
        for trap in self.scratch.glob("trap *"):
            trap.unlink()
        for pipe in self._pipes:
            while select.select([pipe], [], [], 0)[0]:
                os.read(pipe, 1)

    def worktree(self, name):
        return next((self.folder / "state").glob(f"loop-tui/worktrees/*/{name}"), None)

    def clone_git_dirs(self):
        return sorted(Path(self.env["XDG_STATE_HOME"]).glob("loop-tui/worktrees/*/_git/*"))

    def allow_no_landlock(self):
        """Write nothing, which the checker would take for the program's doing. The committed settings say it."""

    def owns(self, process):
        """Also claim every process that runs in the sandbox, which is safe because the pid namespace is ours alone."""
        return process.cwd().startswith(f"{SANDBOX}/") or super().owns(process)

    def running(self, word):
        """Return the project's processes that have an argument ending in `word`."""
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
        try:
            self.close()
        finally:
            for pipe in self._pipes:
                os.close(pipe)
            subprocess.run(["umount", "--lazy", self.folder], check=True)
            shutil.rmtree(self.scratch)
