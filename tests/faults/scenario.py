"""A repository with a lane at work, whose agent and check write their own logs for the checker."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from lanes.model.spending.budget import period_bounds
from lanes.util.times import format_optional_iso
from tests.faults.isolation import SANDBOX
from tests.faults.outside import Outside
from tests.faults.repository import COMMITTED, add_operators_files
from tests.faults.traps import COST, STEP, TrappedProject, install_scripts
from tests.support.project import PRELUDE, Project

WORKSPACES = ("worktree", "in-place")
# What the supervisor does when the fault comes: a lane's first run, a later one, or a decision on a candidate.
SITUATIONS = ("green", "red", "accept", "reject", "first")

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
[ "$PWD" = "$CHECKOUT" ] || write draft
step "agent ending"
echo '{{"type":"assistant","message":{{"content":[{{"type":"text","text":"All the checks pass."}}]}}}}'
result {COST} && echo "$LOOP_RUN_ID" >> "$SCRATCH/paid"
"""
# The base moves on as each run begins, with a file that grows, so that a full disk can cut it short.
OPERATOR = """\
#!/bin/sh
[ $PART != recovery ] || exit
N=$(($(cat "$SCRATCH/calls-main" | wc -l) + 1))
cd "$CHECKOUT" && seq $N ${N}000 > "$SCRATCH/numbers" && cp "$SCRATCH/numbers" numbers &&
    GIT_COMMITTER_NAME=Operator git commit -qm Meanwhile numbers
"""


class Scenario(TrappedProject):
    """One lane, in which one fault is injected. It is copied from a template, which was made at the same paths."""

    def __init__(self, workspace, situation, lag=0):
        self.workspace, self.situation, self.lag = workspace, situation, lag
        template, self.env = _template(workspace, "candidate" if self.is_decision else situation == "first")
        self.env = self.env | {"PART": situation}
        super().__init__()
        subprocess.run(["cp", "-a", template / "disk", template / "scratch", SANDBOX], check=True)
        self.open_pipes()
        self.outside = Outside(self)
        self.paid_in_the_past = set()  # runs that were charged by a clock that was behind
        self.refills = format_optional_iso(period_bounds("month", time.time())[1])
        self.count_is_edited = False
        self.options = []  # extra options for the `run` that recovers

    @property
    def is_decision(self):
        return self.situation in ("accept", "reject")

    @property
    def command(self):
        return [self.situation, "--lane", "main"] if self.is_decision else ["run", "--once", "--detach"]

    @contextmanager
    def paused_at(self, step):
        """Run the command and pause it at a step. On leaving, resume it and wait for its supervisor to end."""
        self.set_trap(step)
        with ThreadPoolExecutor(1) as pool:
            command = pool.submit(self.cli, *self.command, code=None)
            try:
                assert self.reach_trap(lambda: not command.done() or self.supervisor()), f"{step} never came"
                yield
            except BaseException:
                self.close()
                raise
            if self.supervisor():
                self.resume()
            command.result()
        self.wait_unsupervised()

    def resume_for_lag(self):
        """Resume for the fault's lag, if any, so that it falls between steps. This does not repeat exactly."""
        if self.lag:
            self.resume()
            time.sleep(self.lag)

    def set_clock(self, offset):
        with (self.scratch / "clock").open("ab") as clock:
            clock.truncate(2**31 + offset)


@cache
def _template(workspace, state):
    """Build the repository that scenarios are copied from, and return its folder and its environment."""
    project = Project(SANDBOX / "disk")
    install_scripts(project, agent=AGENT, operator=OPERATOR)
    scratch = project.scratch
    project.env |= {"CHECKOUT": str(project.root), "PART": "green"}
    settings = project.settings | {"workspace": workspace, "lanes": {"main": {"budget": {"usd": 50, "attempts": 20}}}}
    project.loop().commit(COMMITTED | {".ai/loop.yaml": json.dumps(settings), "numbers": ""})
    add_operators_files(project)
    if workspace == "in-place":
        (scratch / "operator").unlink()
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
