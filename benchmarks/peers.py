"""Installs and runs the programs that we compare with: ralph-tui and toolong.

Each runs with a throw-away home, in a network namespace that has only loopback.
"""

import json
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.figures import MeasurementError
from benchmarks.sample_repo import FIRST_LANE
from benchmarks.sandbox import BenchSandbox
from benchmarks.terminal import BenchTerminal

RALPH, BUN, TOOLONG = "ralph-tui@0.11.0", "bun@1.5.0", "toolong==1.5.0"
OFFLINE = ("unshare", "--user", "--map-root-user", "--net")
RALPH_CONFIG = 'configVersion = "2.1"\nagent = "claude"\ntracker = "json"\nautoCommit = true\n'


class Peers:
    """Starts the peers, installing each in `folder` when it is first needed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._failures: dict[str, str] = {}

    def add_ralph_tasks(self, sandbox: BenchSandbox, count: int) -> None:
        """Give ralph-tui `count` tasks, its counterpart of lanes, and install the fake agent as `claude`."""
        agent = sandbox.home / "bin/claude"
        agent.parent.mkdir()
        agent.write_text(f'#!/bin/sh\nexec {shlex.join(sandbox.agent)} "$@"\n')
        agent.chmod(0o755)
        story = {"description": "Round the tax", "acceptanceCriteria": ["It passes"], "priority": 1, "passes": False}
        stories = [{"id": f"US-{number}", "title": f"lane-{number:03}", **story} for number in range(count)]
        prd = {"name": "shop", "userStories": stories}
        sandbox.commit({"prd.json": json.dumps(prd), ".ralph-tui/config.toml": RALPH_CONFIG})

    def open_ralph(self, sandbox: BenchSandbox, *options: str) -> BenchTerminal:
        npm = ("npm", "install", "--prefix", self._folder, "--ignore-scripts", "--no-audit", "--no-fund")
        self._install(RALPH, (*npm, RALPH, BUN))
        modules = self._folder / "node_modules"
        bun = min(modules.glob("@oven/*/bin/bun"), key=lambda path: len(str(path)))  # the others are for older machines
        script = modules / "ralph-tui/dist/cli.js"
        return sandbox.open(
            *OFFLINE, bun, script, "run", "--prd", "prd.json", "--no-setup", "--no-notify", "--force", *options
        )

    @contextmanager
    def running_ralph(self, sandbox: BenchSandbox, agents: int) -> Iterator[BenchTerminal]:
        """Run ralph-tui with silent agents and the first one's output visible, as on our Lanes screen."""
        self.add_ralph_tasks(sandbox, agents)
        options = ["--parallel", str(agents)] if agents > 1 else []
        with self.open_ralph(sandbox, *options) as screen:
            screen.wait_for(FIRST_LANE, 20)
            screen.read_for(1)
            screen.press("o" if agents > 1 else "s")  # in parallel it starts by itself, and shows a task's details
            sandbox.await_agents(agents, screen)
            screen.read_for(1)
            sandbox.send_command("say ########")
            screen.wait_for("########", 10)
            yield screen

    def open_toolong(self, sandbox: BenchSandbox, log: Path) -> BenchTerminal:
        venv = self._folder / "toolong"
        self._install(TOOLONG, (sys.executable, "-m", "venv", venv), (venv / "bin/pip", "install", TOOLONG))
        return sandbox.open(*OFFLINE, venv / "bin/tl", log)

    def _install(self, name: str, *commands: tuple[str | Path, ...]) -> None:
        stamp = self._folder / name
        if not (stamp.exists() or name in self._failures):
            self._folder.mkdir(parents=True, exist_ok=True)
            try:
                for command in commands:
                    subprocess.run(command, check=True, capture_output=True, text=True, timeout=240)
                stamp.touch()
            except subprocess.CalledProcessError as error:
                self._failures[name] = error.stderr.strip()[-300:]
            except (OSError, subprocess.TimeoutExpired) as error:
                self._failures[name] = str(error)
        if name in self._failures:
            raise MeasurementError(f"{name} cannot be installed: {self._failures[name]}")
