"""The demo: a scratch repository whose lanes a scripted stand-in works on, through the real engine."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from lanes.errors import LoopError
from lanes.facts import Orders
from lanes.record import Record
from lanes.repo import Repo
from lanes.survey import Survey
from runners.demo.ending import Exits, end_lanes
from runners.demo.scratch import build_shop, environment
from runners.launch import launch

LABEL = "demo: stand-in agent, invented costs"


@contextmanager
def demo_repository(pace: float = 1.0) -> Iterator[Repo]:
    """All lanes are started, and nothing is left afterwards. `pace` scales every pause, so 0 is flat out.

    It changes this process's environment meanwhile, as a lane that is started again inherits it.
    """
    with Exits() as exits, ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="loop-tui-demo-"))).resolve()
        cleanup.callback(_set_environment, dict(os.environ))
        _set_environment(environment(folder))
        repo = build_shop(folder, pace)
        cleanup.callback(end_lanes, repo)
        _start_lanes(repo)
        with exits.allowed():
            yield repo


def _start_lanes(repo: Repo) -> None:
    with closing(Record(repo)) as record:
        survey = Survey(repo, record)
        for each in launch(survey, list(survey.site().specs), Orders(), resume=False, commit_task=False):
            if each.shift is None:
                raise LoopError(f"the demo's lane {each.lane} did not start: {each.reason}")


def _set_environment(variables: dict[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)
