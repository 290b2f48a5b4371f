"""Measures agents that write at their usual pace, with the first one's activity on the screen."""

from collections.abc import Iterator, Sequence
from statistics import median

import psutil

from benchmarks.bench import BenchContext
from benchmarks.figures import Baseline, Measurement
from benchmarks.peers import Peers
from benchmarks.sample_repo import SampleRepo, key_delays
from benchmarks.sandbox import BenchSandbox
from benchmarks.terminal import BenchTerminal, ProcessLoad

SECONDS = 10
FRAME_MS = 16
SLOW_LINK_RATE = 32_000  # bytes a second
LINE_START = "a sentence that is long enough to fill the lane's row in the table, and ends in"
# Each differs from the others in every cell, as a program may send only the cells that change.
MARKS = [letter * 8 for letter in "BCFGHJKMQVWXYZ%"]


def five_lanes(bench: BenchContext) -> Iterator[Measurement]:
    def measure_ralph(peers: Peers, sandbox: BenchSandbox) -> ProcessLoad:
        with peers.running_ralph(sandbox, 5) as screen:
            return measure_streaming(sandbox, screen)

    repo = SampleRepo(bench.new_home())
    with repo.running() as (screen, supervisors):
        ours = measure_streaming(repo, screen, supervisors)
    ralph = bench.measure_peer(measure_ralph)
    cpu, sent = Baseline("ralph-tui", ralph and ralph.cpu), Baseline("ralph-tui", ralph and ralph.bytes_per_second)
    yield Measurement("5 lanes at 10 events/s: CPU, viewer and supervisor", ours.total_cpu, "%", cpu, max_ratio=0.25)
    yield Measurement("  of which the viewer", ours.cpu, "%")
    yield Measurement("  to the terminal", ours.bytes_per_second, "B/s", sent, max_ratio=0.5)


def quiet_line(bench: BenchContext) -> Iterator[Measurement]:
    def delay(sandbox: BenchSandbox, screen: BenchTerminal) -> float:
        return median(
            screen.measure_delays(sandbox.send_command, [(f"say {LINE_START} {mark}", mark) for mark in MARKS], gap=1)
        )

    def measure_ralph(peers: Peers, sandbox: BenchSandbox) -> float:
        with peers.running_ralph(sandbox, 1) as screen:
            return delay(sandbox, screen)

    repo = SampleRepo(bench.new_home(), 1)
    with repo.running() as (screen, _):
        ours = delay(repo, screen)
    ralph = Baseline("ralph-tui", bench.measure_peer(measure_ralph))
    yield Measurement("A line on a quiet log to the screen, median", ours, "ms", ralph, at_most=FRAME_MS)


def slow_link(bench: BenchContext) -> Iterator[Measurement]:
    repo = SampleRepo(bench.new_home())
    with repo.running() as (screen, _):
        screen.rate_limit = SLOW_LINK_RATE
        repo.send_command("stream 10")
        screen.read_for(4)
        delays = key_delays(screen, 20)
    yield Measurement("A 32 kB/s link while streaming: the slowest of 20 keys", max(delays), "ms", at_most=300)
    yield Measurement("  the median", median(delays), "ms")


def measure_streaming(
    sandbox: BenchSandbox,
    screen: BenchTerminal,
    supervisors: Sequence[psutil.Process] = (),
    rate: int = 10,
    seconds: float = SECONDS,
) -> ProcessLoad:
    """Make every agent write `rate` events a second, and return the load once the pane is scrolling."""
    sandbox.send_command(f"stream {rate}")
    screen.read_for(5)  # until the pane is full, and scrolls
    return screen.measure_load(seconds, supervisors)
