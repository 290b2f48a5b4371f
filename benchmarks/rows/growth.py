"""Checks that time and memory grow at most tenfold at ten times each usual size."""

from collections.abc import Iterator
from functools import partial

from benchmarks.bench import Bench, medians
from benchmarks.figures import Baseline, Figure
from benchmarks.past import LARGE, USUAL, leave_logs
from benchmarks.processes import cpu_seconds, peak_mb, resident_mb
from benchmarks.rows.streams import streaming
from benchmarks.shop import FIRST, Shop

TOUR = "2345]]]"  # every screen, ending on Spend's 30 days


def tenfold(bench: Bench) -> Iterator[Figure]:
    shops = bench.shop_with_past(USUAL), bench.shop_with_past(LARGE)
    yield from _reading("10× 20 lanes, 10,000 runs, 500 commits, 200 lessons", *shops)
    yield from _reading("10× 500 logs of a harness, 100 plan steps", _with_files(bench, 1), _with_files(bench, 10))
    usual = _working(Shop(bench.home(), 3), 10)
    for work, lanes, rate in (("10× 3 running lanes", 30, 10), ("10× 10 events/s", 3, 100)):
        cpu, memory = _working(Shop(bench.home(), lanes), rate)
        yield _grown(f"{work}: CPU of all processes", usual[0], cpu, "%")
        yield _grown("  their memory", usual[1], memory, "MB")


def _grown(work: str, usual: float, large: float, unit: str) -> Figure:
    return Figure(work, large, unit, Baseline("usual size", usual), times=10)


def _with_files(bench: Bench, factor: int) -> Shop:
    shop = Shop(bench.home(), steps=100 * factor)
    leave_logs(shop, 500 * factor)
    return shop


def _reading(sizes: str, *shops: Shop) -> Iterator[Figure]:
    """Measure `status`, `brief` and opening every screen, on a usual repository and a large one."""

    def took(shop: Shop, command: str) -> float:
        return shop.command(command, "--json").ms

    for work, command in ((f"{sizes}: status", "status"), ("  brief", "brief")):
        usual, large = medians(*(partial(took, shop, command) for shop in shops), rounds=3)
        yield _grown(work, usual, large, "ms")
    (usual_cpu, usual_peak), (cpu, peak) = map(_tour, shops)
    yield _grown("  CPU time to open every screen, and 30 days of Spend", usual_cpu, cpu, "ms")
    yield _grown("  the viewer's peak memory", usual_peak, peak, "MB")


def _tour(shop: Shop) -> tuple[float, float]:
    """Open every screen, and return the viewer's CPU time in ms and its peak memory in MB."""
    with shop.viewer() as screen:
        screen.wait_for(FIRST)
        screen.settle()
        for key in TOUR:
            screen.press(key)
            screen.settle()
        return 1000 * cpu_seconds([screen.process]), peak_mb(screen.process)


def _working(shop: Shop, rate: int) -> tuple[float, float]:
    """Stream events from every lane, and return the CPU percentage and the memory of all processes."""
    with shop.at_work() as (screen, engine):
        return streaming(shop, screen, engine, rate, seconds=4).cpu_together, resident_mb([screen.process, *engine])
