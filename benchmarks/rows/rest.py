"""What it costs when nothing happens."""

from collections.abc import Iterator
from time import sleep

from benchmarks.bench import EMPTY_TEXT, Bench
from benchmarks.figures import Baseline, Figure
from benchmarks.peers import Peers
from benchmarks.processes import cpu_seconds, descendants, resident_mb, wait_until
from benchmarks.sandbox import Sandbox
from benchmarks.shop import Shop
from benchmarks.terminal import Load, Terminal

SECONDS = 10
ONE_TICK = 100 * 0.01 / SECONDS  # per cent: what `top` could not show over that time


def idle(bench: Bench) -> Iterator[Figure]:
    with Shop(bench.home()).at_work() as (screen, engine):
        screen.watch(1)
        first = screen.load(SECONDS, engine)
        screen.watch(60 - SECONDS)  # after which ages are told in minutes
        load, memory = screen.load(2 * SECONDS, engine), resident_mb([screen.process])
    with bench.empty_app() as screen:
        screen.wait_for(EMPTY_TEXT)
        empty, empty_memory = _at_rest(screen, 2)
    ralph, ralph_memory = bench.of_peer(_ralph_idle) or (None, None)
    cpu, sent = Baseline("ralph-tui", ralph and ralph.cpu), Baseline("ralph-tui", ralph and ralph.bytes_a_second)
    yield Figure("Idle, 5 silent runs: CPU of the viewer", load.cpu, "%", Baseline("empty app", empty.cpu), at_most=0.5)
    yield Figure("  with the supervisors and keepers", load.cpu_together, "%", cpu, at_most=0.5)
    yield Figure("  to the terminal", load.bytes_a_second, "B/s", sent, at_most=200)
    yield Figure("  in the first minute, while ages count seconds: CPU of the viewer", first.cpu, "%", at_most=0.5)
    yield Figure("  and to the terminal", first.bytes_a_second, "B/s", at_most=200)
    yield Figure("  memory of the viewer", memory, "MB", Baseline("empty app", empty_memory), times=1.7)
    yield Figure("  the same", memory, "MB", Baseline("ralph-tui", ralph_memory))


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


def _at_rest(screen: Terminal, seconds: float) -> tuple[Load, float]:
    screen.watch(2)
    return screen.load(seconds), resident_mb([screen.process])


def _ralph_idle(peers: Peers, box: Sandbox) -> tuple[Load, float]:
    with peers.ralph_at_work(box, 5) as screen:
        return _at_rest(screen, SECONDS)
