"""A throw-away home with a git repository in it, and control of the fake agents that run there."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from benchmarks.figures import MeasurementError
from benchmarks.processes import wait_until
from benchmarks.terminal import BenchTerminal

FAKE_AGENT = Path(__file__).with_name("fake_agent.py")
GIT_CONFIG = "[user]\nname = Operator\nemail = operator@example.com\n[maintenance]\nauto = false\n"


class TimedOutput(NamedTuple):
    """How long a command took, and its stdout."""

    ms: float
    output: bytes


class BenchSandbox:
    """Runs commands, terminals and fake agents in its own home folder and git repository."""

    def __init__(self, home: Path) -> None:
        self.home, self.root, self._pipes = home, home / "shop", home / "agents"
        for folder in (self.root, self._pipes):
            folder.mkdir(parents=True)
        self.agent = [sys.executable, "-I", str(FAKE_AGENT), str(self._pipes)]
        self.env = {
            "PATH": os.pathsep.join([str(home / "bin"), os.environ["PATH"]]),
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        (home / ".gitconfig").write_text(GIT_CONFIG)
        self.run("git", "init", "--quiet", "--initial-branch=main")

    def write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def commit(self, files: Mapping[str, str]) -> None:
        self.write(files)
        self.run("git", "add", ".")
        self.run("git", "commit", "--quiet", "-m", "Set up the loop")

    def run(self, *argv: str | Path, stdin: bytes = b"") -> TimedOutput:
        """Run a command in the repository and time it. Raise MeasurementError if it fails."""
        began = time.monotonic()
        done = subprocess.run(argv, cwd=self.root, env=self.env, input=stdin, capture_output=True)
        if done.returncode:
            output = (done.stderr or done.stdout)[-300:].decode(errors="replace")
            raise MeasurementError(f"`{' '.join(map(str, argv))}` exited {done.returncode}: {output}")
        return TimedOutput((time.monotonic() - began) * 1000, done.stdout)

    def open(self, *argv: str | Path) -> BenchTerminal:
        return BenchTerminal(argv, self.root, self.env)

    def start_agent(self, log: Path) -> None:
        """Start a fake agent directly, without a supervisor, writing to `log`."""
        with log.open("wb") as file:
            subprocess.Popen(self.agent, env=self.env, stdin=subprocess.DEVNULL, stdout=file)
        self.await_agents(1)

    def agents(self) -> list[str]:
        return sorted(pipe.stem for pipe in self._pipes.glob("*.pipe"))

    def send_command(self, command: str, *agents: str) -> None:
        """Send a command to the named fake agents, or to all if none is named."""
        for agent in agents or self.agents():
            pipe = os.open(self._pipes / f"{agent}.pipe", os.O_WRONLY | os.O_NONBLOCK)
            os.write(pipe, f"{command}\n".encode())
            os.close(pipe)

    def bytes_written(self) -> int:
        """Return the total number of bytes written by the agents that have exited."""
        return sum(int(note.read_text() or 0) for note in self._pipes.glob("*.written"))

    def await_agents(self, count: int, terminal: BenchTerminal | None = None) -> None:
        wait_until(
            lambda: len(self.agents()) >= count, f"{count} agents", terminal.read_for if terminal else time.sleep
        )
