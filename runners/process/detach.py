"""Starts the supervisors' process, detached from the terminal and from its parent."""

import os
import sys
from collections.abc import Mapping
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
    """A detached process that supervises these workers, each with its options. Creating the object starts it."""

    def __init__(self, repo: Repo, workers: Mapping[str, StartOptions]) -> None:
        repo.make_state_dir()
        words = [word for worker, options in workers.items() for word in (worker, _as_argument(options))]
        with repo.supervisor_log.open("ab") as log:
            self._process = Popen(
                [*survive_logout_prefix(), *loop_tui_command(SUPERVISE_COMMAND, str(repo.root), *words)],
                cwd="/",
                env={name: value for name, value in os.environ.items() if name != SUPERVISOR_ID_VARIABLE},
                stdin=DEVNULL,
                stdout=PIPE,
                stderr=log,
                start_new_session=True,
            )

    def wait_for_ids(self) -> dict[str, str | None]:
        """Wait until the supervisors have started, and return the id of each by its worker.

        The id is None if another supervisor has the worker. A worker is left out if its start ended in an error.
        """
        return msgspec.json.decode(self._process.communicate()[0] or b"{}", type=dict[str, str | None])

    def stop_waiting(self) -> None:
        """Let the process continue on its own, without waiting for it to get the workers' locks."""
        assert self._process.stdout
        self._process.stdout.close()
        self._process.wait()  # for the parent of the fork, which exits at once


def _as_argument(options: StartOptions) -> str:
    return msgspec.json.encode(options).decode().replace("$", r"\u0024")  # systemd-run expands variables
