"""Measures agents that write at their usual pace, with the first one's activity on the screen."""

from collections.abc import Iterator, Sequence
from statistics import median

import psutil

from benchmarks.bench import Bench
from benchmarks.figures import Baseline, Figure
from benchmarks.peers import Peers
from benchmarks.sandbox import Sandbox
from benchmarks.shop import Shop, key_delays
from benchmarks.terminal import Load, Terminal

SECONDS = 10
LINK = 32_000  # bytes a second
LEAD = "a sentence that is long enough to fill the lane's row in the table, and ends in"
# Each differs from the others in every cell, as a program may send only the cells that change.
MARKS = [letter * 8 for letter in "BCFGHJKMQVWXYZ%"]


def five_lanes(bench: Bench) -> Iterator[Figure]:
    def of_ralph(peers: Peers, box: Sandbox) -> Load:
        with peers.ralph_at_work(box, 5) as screen:
            return streaming(box, screen)

    shop = Shop(bench.home())
    with shop.at_work() as (screen, engine):
        ours = streaming(shop, screen, engine)
    ralph = bench.of_peer(of_ralph)
    cpu, sent = Baseline("ralph-tui", ralph and ralph.cpu), Baseline("ralph-tui", ralph and ralph.bytes_a_second)
    yield Figure("5 lanes at 10 events/s: CPU, viewer and supervisors", ours.cpu_together, "%", cpu, times=0.25)
    yield Figure("  of which the viewer", ours.cpu, "%")
    yield Figure("  to the terminal", ours.bytes_a_second, "B/s", sent, times=0.5)


def quiet_line(bench: Bench) -> Iterator[Figure]:
    def delay(box: Sandbox, screen: Terminal) -> float:
        return median(screen.delays(box.order, [(f"say {LEAD} {mark}", mark) for mark in MARKS], gap=1))

    def of_ralph(peers: Peers, box: Sandbox) -> float:
        with peers.ralph_at_work(box, 1) as screen:
            return delay(box, screen)

    shop = Shop(bench.home(), 1)
    with shop.at_work() as (screen, _):
        ours = delay(shop, screen)
    ralph = Baseline("ralph-tui", bench.of_peer(of_ralph))
    yield Figure("A line on a quiet log to the screen, median", ours, "ms", ralph, times=1)


def slow_link(bench: Bench) -> Iterator[Figure]:
    shop = Shop(bench.home())
    with shop.at_work() as (screen, _):
        screen.link = LINK
        shop.order("stream 10")
        screen.watch(4)
        delays = key_delays(screen, 20)
    yield Figure("A 32 kB/s link while streaming: the slowest of 20 keys", max(delays), "ms", at_most=300)
    yield Figure("  the median", median(delays), "ms")


def streaming(
    box: Sandbox, screen: Terminal, engine: Sequence[psutil.Process] = (), rate: int = 10, seconds: float = SECONDS
) -> Load:
    """Make every agent write `rate` events a second, and return the load once the pane is scrolling."""
    box.order(f"stream {rate}")
    screen.watch(5)  # until the pane is full, and scrolls
    return screen.load(seconds, engine)
