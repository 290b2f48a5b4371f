"""The shared state that each benchmark row is given, and repeated measurement."""

import sys
from collections.abc import Callable
from itertools import count
from pathlib import Path
from statistics import median
from typing import TypeVar

from benchmarks.figures import Unmeasured
from benchmarks.past import Size, shop_with_past
from benchmarks.peers import Peers
from benchmarks.processes import end_descendants
from benchmarks.sandbox import Sandbox
from benchmarks.shop import Shop
from benchmarks.terminal import Terminal

EMPTY_APP, EMPTY_TEXT = Path(__file__).with_name("empty_app.py"), "nothing here"

T = TypeVar("T")


class Bench:
    """Provides scratch folders, the repositories that rows share, and the baselines."""

    def __init__(self, scratch: Path, peers: Peers | None) -> None:
        self._homes = (scratch / str(number) for number in count())
        self._peers = peers
        self._shops: dict[Size, Shop] = {}
        self._bare = Sandbox(self.home())

    def home(self) -> Path:
        """Return the path for a new sandbox's home folder."""
        return next(self._homes)

    def shop_with_past(self, size: Size) -> Shop:
        """Return a repository with a history of this size. It is shared between rows, so do not start its lanes."""
        if size not in self._shops:
            self._shops[size] = shop_with_past(self.home(), size)
        return self._shops[size]

    def empty_app(self) -> Terminal:
        return self._bare.open(sys.executable, "-P", EMPTY_APP)

    def empty_frame(self) -> float:
        """Return the milliseconds from launching an empty Textual app to its first frame."""
        with self.empty_app() as screen:
            return screen.wait_for(EMPTY_TEXT)

    def of_peer(self, measure: Callable[[Peers, Sandbox], T]) -> T | None:
        """Measure a peer, or return None if peers were not requested or this one fails.

        All of the row's other processes are killed first.
        """
        if self._peers is None:
            return None
        end_descendants()
        try:
            return measure(self._peers, Sandbox(self.home()))
        except (Unmeasured, OSError) as error:
            print(f"  A peer is unmeasured: {error}", flush=True)
            return None
        finally:
            end_descendants()


def medians(*measures: Callable[[], float], rounds: int = 7) -> list[float]:
    """Return the median result of each measurement.

    The measurements alternate, so that a busy moment affects all alike. An extra first round warms the caches and is
    discarded.
    """
    taken = [[measure() for measure in measures] for _ in range(rounds + 1)]
    return [median(samples) for samples in zip(*taken[1:], strict=True)]
