"""A sample repository with lanes, run by the installed loop-tui."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks.processes import descendants, kill_descendants
from benchmarks.sandbox import BenchSandbox, TimedOutput
from benchmarks.terminal import BenchTerminal

PROGRAM = Path(sys.executable).with_name("loop-tui")
FIRST_LANE = "lane-000"

TASK = """\
# Lane: {name}

Run: 0 / 100000
Status: under way

## Contract
**Goal:** Invoices show tax for each line, to the cent.
**Done when:** the checks pass

## Plan
{plan}

## Handoff
Reduced rates are in. Next: zero-rated items.
"""


class SampleRepo(BenchSandbox):
    """A sandbox whose repository has lanes that use the fake agent."""

    def __init__(self, home: Path, lanes: int = 5, *, steps: int = 10, with_hooks: bool = False) -> None:
        super().__init__(home)
        self.lanes = [f"lane-{number:03}" for number in range(lanes)]
        self.state_dir = self.root / ".git/loop-tui"
        plan = "\n".join(
            f"- [{'x' if step < steps / 2 else ' '}] Round the tax of kind {step}" for step in range(steps)
        )
        settings = {
            "agent": {"command": [*self.agent, *(["{hook_settings}"] if with_hooks else [])], "format": "claude"},
            "checks": ["true"],
            "budget": "none",  # the default has room for 20 runs at once
            "sandbox": {"write": [str(self._pipes)]},
            "wait": "1h",
            "min_run": 0,
            "max_parallel": lanes,
        }
        lanes_file = {"lanes": [{"name": name, "owns": [f"src/{name}/**"]} for name in self.lanes]}
        tasks = {f".ai/lanes/{name}/task.md": TASK.format(name=name, plan=plan) for name in self.lanes}
        self.commit({".ai/loop.yaml": json.dumps(settings), ".ai/lanes.json": json.dumps(lanes_file), **tasks})

    def run_cli(self, *args: str) -> TimedOutput:
        return self.run(PROGRAM, *args)

    def start(self) -> list[psutil.Process]:
        """Start every lane with a silent agent, and return the supervisors and their keepers."""
        self.run_cli("run", "--detach")
        self.await_agents(len(self.lanes))
        self.send_command("say At work.")
        return descendants("_supervise", "keeper.py")

    def open_viewer(self) -> BenchTerminal:
        return self.open(PROGRAM)

    @contextmanager
    def running(self) -> Iterator[tuple[BenchTerminal, list[psutil.Process]]]:
        """Start the lanes and a viewer that shows the first lane's activity. Afterwards, kill every process."""
        supervisors = self.start()
        with self.open_viewer() as screen:
            screen.wait_for(FIRST_LANE)
            screen.read_for(1)
            yield screen, supervisors
        kill_descendants()

    def states(self) -> set[str]:
        return {lane["state"] for lane in json.loads(self.run_cli("status", "--json").output)["repos"][0]["lanes"]}


def key_delays(screen: BenchTerminal, count: int) -> list[float]:
    """Return the latency in ms of `count` presses of the wrap key. `count` must be even.

    That key lays the activity out again, and its effect is visible in the rule above the log.
    """
    return screen.measure_delays(screen.press, [("W", "no wrap"), ("W", "─" * len("no wrap"))] * (count // 2), gap=0.3)
