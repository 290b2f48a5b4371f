"""The demo: a scratch repository in which the real engine runs a scripted stand-in agent."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from lanes.errors import LoopError
from lanes.facts import Orders
from lanes.record import Record
from lanes.repo import Repo
from lanes.survey import Survey
from runners.demo.ending import Exits, end_lanes
from runners.demo.night import LENGTH, LIVE, Night
from runners.demo.scratch import build_shop, environment, night_settings
from runners.launch import launch

LABEL = "demo: stand-in agent, invented costs"
BY_DAY = ["cart", "tax", "shipping", "search"]  # the lanes to start when no night is simulated


@contextmanager
def demo_repository(
    pace: float = 1.0, *, night: bool = True, progress: Callable[[int, int], None] = lambda over, runs: None
) -> Iterator[Repo]:
    """Build the demo repository, simulate a night of runs, start the live lanes, and remove it all on exit.

    `pace` scales every pause of the live lanes; 0 means no pauses. `progress` is called with the number of the night's
    runs that have finished and their total. This process's environment is changed until exit, because a lane that the
    user restarts inherits it.
    """
    with Exits() as exits, ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="loop-tui-demo-"))).resolve()
        cleanup.callback(_set_environment, dict(os.environ))
        _set_environment(environment(folder))
        dusk = time.time() - LENGTH
        repo = build_shop(folder, pace, dusk - 600)
        cleanup.callback(end_lanes, repo)

        def go_on(over: int, runs: int) -> None:
            exits.exit_if_asked()
            progress(over, runs)

        if night:
            with night_settings(repo):
                Night(repo, dusk).play(go_on)
        _start_lanes(repo, list(LIVE) if night else BY_DAY)
        with exits.allowed():
            yield repo


def _start_lanes(repo: Repo, lanes: list[str]) -> None:
    with closing(Record(repo)) as record:
        survey = Survey(repo, record)
        for each in launch(survey, lanes, Orders(), resume=False, commit_task=False):
            if each.shift is None:
                raise LoopError(f"the demo's lane {each.lane} did not start: {each.reason}")


def _set_environment(variables: dict[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)
