"""Starts a supervisor process that is detached from the terminal and its parent, and holds its entry point."""

import os
import sys
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

import msgspec

from lanes.record.facts import StartOptions
from lanes.repo.paths import Repo
from lanes.util.process_id import SUPERVISOR_ID_VARIABLE
from runners.process.survive_logout import survive_logout_prefix

SUPERVISE_COMMAND = "_supervise"


def loop_tui_command(*words: str) -> list[str]:
    """Return a command line that runs this installation of loop-tui.

    Nothing in the environment or the working directory can shadow its modules.
    """
    return [sys.executable, "-E", "-P", str(Path(__file__).parents[2] / "loop_tui.py"), *words]


class DetachedSupervisor:
    """A detached supervisor process for one worker. Creating the object starts the process."""

    def __init__(self, repo: Repo, worker: str, options: StartOptions) -> None:
        repo.make_state_dir()
        self.log_path = repo.worker_file(worker, "supervisor.log")
        self.log_path.parent.mkdir(parents=True, exist_ok=True)
        options_json = msgspec.json.encode(options).decode().replace("$", r"\u0024")  # systemd-run expands variables
        with self.log_path.open("ab") as log:
            self._process = Popen(
                [*survive_logout_prefix(), *loop_tui_command(SUPERVISE_COMMAND, str(repo.root), worker, options_json)],
                cwd="/",
                env={name: value for name, value in os.environ.items() if name != SUPERVISOR_ID_VARIABLE},
                stdin=DEVNULL,
                stdout=PIPE,
                stderr=log,
                start_new_session=True,
            )

    def wait_for_id(self) -> str | None:
        """Wait for the supervisor's id and return it. Return None if the supervisor did not get the worker's lock."""
        return self._process.communicate()[0].decode().strip() or None

    def stop_waiting(self) -> None:
        """Let the supervisor continue on its own, without waiting for it to get the worker's lock."""
        assert self._process.stdout
        self._process.stdout.close()
        self._process.wait()  # for the parent of the fork, which exits at once
