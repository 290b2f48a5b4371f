"""The shared state that each benchmark row is given, and repeated measurement."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from statistics import median
from typing import TypeVar

from benchmarks.figures import MeasurementError
from benchmarks.history import HistorySize, repo_with_history
from benchmarks.peers import Peers
from benchmarks.processes import kill_descendants
from benchmarks.sample_repo import SampleRepo
from benchmarks.sandbox import BenchSandbox

T = TypeVar("T")


class BenchContext:
    """Provides scratch folders, the repositories that rows share, and the baselines."""

    def __init__(self, scratch: Path, peers: Peers | None) -> None:
        self._homes = (scratch / str(number) for number in count())
        self._peers = peers
        self._repos: dict[HistorySize, SampleRepo] = {}

    def new_home(self) -> Path:
        """Return the path for a new sandbox's home folder."""
        return next(self._homes)

    def repo_with_history(self, size: HistorySize) -> SampleRepo:
        """Return a repository with a history of this size. It is shared between rows, so do not start its lanes."""
        if size not in self._repos:
            self._repos[size] = repo_with_history(self.new_home(), size)
        return self._repos[size]

    def measure_peer(self, measure: Callable[[Peers, BenchSandbox], T]) -> T | None:
        """Measure a peer, or return None if peers were not requested or this one fails.

        All of the row's other processes are killed first.
        """
        if self._peers is None:
            return None
        kill_descendants()
        try:
            return measure(self._peers, BenchSandbox(self.new_home()))
        except (MeasurementError, OSError) as error:
            print(f"  A peer is unmeasured: {error}", flush=True)
            return None
        finally:
            kill_descendants()


def medians(*measures: Callable[[], float], rounds: int = 7) -> list[float]:
    """Return the median result of each measurement.

    The measurements alternate, so that a busy moment affects all alike. An extra first round warms the caches and is
    discarded.
    """
    taken = [[measure() for measure in measures] for _ in range(rounds + 1)]
    return [median(samples) for samples in zip(*taken[1:], strict=True)]
