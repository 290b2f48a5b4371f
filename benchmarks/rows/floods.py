"""Measures key latency, memory and CPU while agents write far more output than anyone could read."""

from collections.abc import Iterator, Sequence
from statistics import median

import psutil

from benchmarks.bench import Bench
from benchmarks.figures import Baseline, Figure
from benchmarks.peers import Peers
from benchmarks.processes import MB, peak_mb, resident_mb, wait_until
from benchmarks.sandbox import Sandbox
from benchmarks.shop import Shop, key_delays
from benchmarks.terminal import Terminal

LINES_A_SECOND = 20_000
FLAT = 1.1  # the factor by which memory may grow from the first half of a flood to the second
POURED, LONG_LINE, POUR_SECONDS = 1_000_000_000, 50_000_000, 25


def flood(bench: Bench) -> Iterator[Figure]:
    shop = Shop(bench.home(), 1)
    with shop.at_work() as (screen, engine):
        shop.order(f"stream {LINES_A_SECOND}")
        screen.watch(2)
        load = screen.load(5, engine)
        early = resident_mb([screen.process, *engine])
        delays = key_delays(screen, 20)
        late = resident_mb([screen.process, *engine])
    toolong = Baseline("toolong", bench.of_peer(_toolong_cpu))
    yield Figure("20,000 lines/s: the slowest of 20 keys", max(delays), "ms", at_most=100)
    yield Figure("  the median", median(delays), "ms")
    yield Figure("  memory of viewer and supervisor at the end", late, "MB", Baseline("half-way", early), times=FLAT)
    yield Figure("  CPU of the viewer", load.cpu, "%", toolong)
    yield Figure("  with the supervisor, which meters every line", load.cpu_together, "%")


def gigabyte(bench: Bench) -> Iterator[Figure]:
    shop = Shop(bench.home())
    share = (POURED - LONG_LINE) // len(shop.lanes)
    with shop.at_work() as (screen, engine):
        pour = f"pour {share // 5} {share / POUR_SECONDS}"
        shop.order(pour)
        shop.order(f"line {LONG_LINE}", shop.lanes[0])  # the lane on the screen
        for _ in range(4):
            shop.order(pour)
        (early_keys, early), (late_keys, late) = (_for_half_of_it(screen, engine) for _ in range(2))
        shop.order("end")
        wait_until(lambda: shop.states() == {"waiting"}, "the runs to end", lambda _: screen.watch(1))
        viewer = peak_mb(screen.process)
    logs = list(shop.state.glob("runs/*/stdout"))
    kept = sum(log.stat().st_size for log in logs)
    for log in logs:
        log.unlink()
    delays = early_keys + late_keys
    yield Figure(
        f"1 GB over 5 lanes, one line of 50 MB: the slowest of {len(delays)} keys", max(delays), "ms", at_most=300
    )
    yield Figure("  the median", median(delays), "ms", at_most=100)
    yield Figure("  memory of all processes, second half", late, "MB", Baseline("first half", early), times=FLAT)
    yield Figure("  peak of the viewer", viewer, "MB")
    yield Figure("  on disk", kept / MB, "MB")
    yield Figure("  missing from the logs", abs(shop.bytes_written() - kept), "B", at_most=0)


def _for_half_of_it(screen: Terminal, engine: Sequence[psutil.Process]) -> tuple[list[float], float]:
    """Measure for half of the flood, and return the key delays and the median memory.

    The median keeps the peak caused by the long line from hiding any growth.
    """
    end, delays, memory = screen.age() + 1000 * POUR_SECONDS / 2, [], []
    while screen.age() < end:
        delays += key_delays(screen, 2)
        memory.append(resident_mb([screen.process, *engine]))
    return delays, median(memory)


def _toolong_cpu(peers: Peers, box: Sandbox) -> float:
    log = box.root / "log"
    box.start_agent(log)
    with peers.toolong(box, log) as screen:
        screen.wait_for("init", 20)
        box.order(f"stream {LINES_A_SECOND}")
        screen.watch(2)
        return screen.load(5).cpu
