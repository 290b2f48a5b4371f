"""Measures CPU, memory and terminal output while nothing happens."""

from collections.abc import Iterator, Sequence
from time import sleep

import psutil

from benchmarks.bench import EMPTY_TEXT, Bench
from benchmarks.figures import Baseline, Figure
from benchmarks.peers import Peers
from benchmarks.processes import cpu_seconds, descendants, proportional_mb, resident_mb, wait_until
from benchmarks.sandbox import Sandbox
from benchmarks.shop import Shop
from benchmarks.terminal import Load, Terminal

SECONDS = 10
ONE_TICK = 100 * 0.01 / SECONDS  # per cent: what `top` could not show over that time


def idle(bench: Bench) -> Iterator[Figure]:
    with Shop(bench.home()).at_work() as (screen, engine):
        first, load = _first_and_later(screen, engine)
        memory, of_all = resident_mb([screen.process]), proportional_mb([screen.process, *engine])
    with bench.empty_app() as screen:
        screen.wait_for(EMPTY_TEXT)
        screen.watch(2)
        empty, empty_memory = screen.load(2), resident_mb([screen.process])
    early, ralph, ralph_memory = bench.of_peer(_ralph_idle) or (None, None, None)
    ralph_first = Baseline("ralph-tui", early and early.cpu)
    cpu, sent = Baseline("ralph-tui", ralph and ralph.cpu), Baseline("ralph-tui", ralph and ralph.bytes_a_second)
    yield Figure("Idle, 5 silent runs: CPU of the viewer", load.cpu, "%", Baseline("empty app", empty.cpu), at_most=0.5)
    yield Figure("  with the supervisors and keepers", load.cpu_together, "%", cpu, at_most=0.5)
    yield Figure("  to the terminal", load.bytes_a_second, "B/s", sent, at_most=200)
    yield Figure("  in the first minute, while ages count seconds: CPU of the viewer", first.cpu, "%", at_most=0.5)
    yield Figure("  and with the supervisors and keepers", first.cpu_together, "%", ralph_first, at_most=0.5)
    yield Figure("  and to the terminal", first.bytes_a_second, "B/s", at_most=200)
    yield Figure("  memory of the viewer", memory, "MB", Baseline("empty app", empty_memory), times=1.7)
    yield Figure("  with the supervisors and keepers, proportional", of_all, "MB", Baseline("ralph-tui", ralph_memory))


def waiting_supervisor(bench: Bench) -> Iterator[Figure]:
    shop = Shop(bench.home(), 1)
    shop.start()
    shop.order("end")
    wait_until(lambda: shop.states() == {"waiting"}, "the lane to wait")
    sleep(1)
    supervisor = descendants("_supervise")
    before = cpu_seconds(supervisor)
    sleep(SECONDS)
    cpu = 100 * (cpu_seconds(supervisor) - before) / SECONDS
    yield Figure("A supervisor that waits after a run: memory", resident_mb(supervisor), "MB", at_most=35)
    yield Figure("  CPU", cpu, "%", at_most=ONE_TICK)


def _first_and_later(screen: Terminal, engine: Sequence[psutil.Process] = ()) -> tuple[Load, Load]:
    """Return the load in the first minute, while ages are shown in seconds, and the load after it."""
    screen.watch(2)
    first = screen.load(SECONDS, engine)
    screen.watch(60 - SECONDS)  # after which ages are shown in minutes
    return first, screen.load(2 * SECONDS, engine)


def _ralph_idle(peers: Peers, box: Sandbox) -> tuple[Load, Load, float]:
    with peers.ralph_at_work(box, 5) as screen:
        return *_first_and_later(screen), proportional_mb([screen.process])
