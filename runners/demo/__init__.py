"""The demo: a scratch repository in which the real engine runs a scripted agent."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from lanes.reader.discovery import MAIN_LANE
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import StartOptions
from lanes.record.store import Record
from lanes.repo.paths import Repo
from lanes.util.errors import LoopError
from runners.commands.launch import launch
from runners.demo.cleanup import DeferredExit, stop_lanes
from runners.demo.scratch_repo import build_shop, demo_environment
from runners.demo.simulated_history import HISTORY_SECONDS, HistorySimulation

DEMO_LABEL = "demo: stand-in agent, invented costs"


@contextmanager
def demo_repository(
    pace: float = 1.0, *, live: bool = True, progress: Callable[[int, int], None] = lambda finished, runs: None
) -> Iterator[Repo]:
    """Build the demo repository, simulate a night of runs, and remove it all on exit.

    With `live`, the lane is then started again in real time, and `pace` scales its pauses; 0 means none. `progress` is
    called with the number of the night's runs that have finished and their total. This process's environment is
    changed until exit, because a lane that the user restarts inherits it.
    """
    with DeferredExit() as exit_signals, ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="loop-tui-demo-"))).resolve()
        cleanup.callback(_set_environment, dict(os.environ))
        _set_environment(demo_environment(folder))
        history_start = time.time() - HISTORY_SECONDS
        repo = build_shop(folder, pace, history_start - 600)
        cleanup.callback(stop_lanes, repo)

        def on_progress(finished: int, runs: int) -> None:
            exit_signals.exit_if_signalled()
            progress(finished, runs)

        HistorySimulation(repo, history_start).run(on_progress)
        if live:
            _start_lane(repo)
        with exit_signals.immediate_exit():
            yield repo


def _start_lane(repo: Repo) -> None:
    with closing(Record(repo)) as record:
        reader = RepoReader(repo, record)
        for each in launch(reader, [MAIN_LANE], StartOptions(), resume=False, commit_task=False):
            if each.supervisor_id is None:
                raise LoopError(f"the demo's lane did not start: {each.reason}")


def _set_environment(variables: dict[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)
