"""Measures start-up: the time to the first frame, and the time that `status` takes."""

from collections.abc import Iterator

from benchmarks.bench import Bench, medians
from benchmarks.figures import Baseline, Figure
from benchmarks.past import LARGE, SMALL
from benchmarks.peers import Peers
from benchmarks.sandbox import Sandbox
from benchmarks.shop import FIRST, Shop


def first_frame(bench: Bench) -> Iterator[Figure]:
    shop = bench.shop_with_past(SMALL)
    ours, empty = medians(lambda: _frame(shop), bench.empty_frame, rounds=11)
    work = "First frame with lane names, 5 lanes"
    yield Figure(work, ours, "ms", Baseline("empty app", empty), times=1.5)
    yield Figure("  the same", ours, "ms", Baseline("ralph-tui", bench.of_peer(_ralph_frame)))


def large_first_frame(bench: Bench) -> Iterator[Figure]:
    shop = bench.shop_with_past(LARGE)
    ours, empty = medians(lambda: _frame(shop), bench.empty_frame)
    work = "First frame, 200 lanes, 100,000 runs, 5,000 commits, 2,000 lessons"
    yield Figure(work, ours, "ms", Baseline("empty app", empty), times=2.5)


def status(bench: Bench) -> Iterator[Figure]:
    shop = bench.shop_with_past(SMALL)
    ours, empty = medians(lambda: shop.command("status", "--json").ms, bench.empty_frame, rounds=11)
    yield Figure("status --json, 5 lanes", ours, "ms", Baseline("empty app", empty), times=0.5)


def _frame(shop: Shop) -> float:
    with shop.viewer() as screen:
        return screen.wait_for(FIRST)


def _ralph_frame(peers: Peers, box: Sandbox) -> float:
    def frame() -> float:
        box.run("git", "clean", "--quiet", "-dfx")  # or it would ask about its last session
        with peers.ralph(box) as screen:
            return screen.wait_for(FIRST, 20)

    peers.give_tasks(box, SMALL.lanes)
    return medians(frame, rounds=5)[0]
