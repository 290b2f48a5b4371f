"""Measures CPU, memory and terminal output while nothing happens."""

from collections.abc import Iterator, Sequence
from time import sleep

import psutil

from benchmarks.bench import BenchContext
from benchmarks.figures import Baseline, Measurement
from benchmarks.peers import Peers
from benchmarks.processes import cpu_seconds, descendants, proportional_mb, resident_mb, wait_until
from benchmarks.sample_repo import SampleRepo
from benchmarks.sandbox import BenchSandbox
from benchmarks.terminal import BenchTerminal, ProcessLoad

SECONDS = 10
ONE_TICK = 100 * 0.01 / SECONDS  # per cent: what `top` could not show over that time


def idle(bench: BenchContext) -> Iterator[Measurement]:
    with SampleRepo(bench.new_home()).running() as (screen, supervisors):
        first, load = _early_and_later_load(screen, supervisors)
        memory, of_all = resident_mb([screen.process]), proportional_mb([screen.process, *supervisors])
    early, ralph, ralph_memory = bench.measure_peer(_ralph_idle) or (None, None, None)
    ralph_first = Baseline("ralph-tui", early and early.cpu)
    cpu, sent = Baseline("ralph-tui", ralph and ralph.cpu), Baseline("ralph-tui", ralph and ralph.bytes_per_second)
    yield Measurement("Idle, 5 silent runs: CPU of the viewer", load.cpu, "%")
    yield Measurement("  with the supervisor and keepers", load.total_cpu, "%", cpu, at_most=0.5)
    yield Measurement("  to the terminal", load.bytes_per_second, "B/s", sent, at_most=200)
    yield Measurement("  in the first minute, while ages count seconds: CPU of the viewer", first.cpu, "%")
    yield Measurement("  and with the supervisor and keepers", first.total_cpu, "%", ralph_first, at_most=0.5)
    yield Measurement("  and to the terminal", first.bytes_per_second, "B/s", at_most=200)
    yield Measurement("  memory of the viewer", memory, "MB")
    yield Measurement(
        "  with the supervisor and keepers, proportional",
        of_all,
        "MB",
        Baseline("ralph-tui", ralph_memory),
        max_ratio=1,
    )


def waiting_supervisor(bench: BenchContext) -> Iterator[Measurement]:
    repo = SampleRepo(bench.new_home(), 1)
    repo.start()
    repo.send_command("end")
    wait_until(lambda: repo.states() == {"waiting"}, "the lane to wait")
    sleep(1)
    supervisor = descendants("_supervise")
    before = cpu_seconds(supervisor)
    sleep(SECONDS)
    cpu = 100 * (cpu_seconds(supervisor) - before) / SECONDS
    yield Measurement("A supervisor that waits after a run: memory", resident_mb(supervisor), "MB", at_most=35)
    yield Measurement("  CPU", cpu, "%", at_most=ONE_TICK)


def _early_and_later_load(
    screen: BenchTerminal, supervisors: Sequence[psutil.Process] = ()
) -> tuple[ProcessLoad, ProcessLoad]:
    """Return the load in the first minute, while ages are shown in seconds, and the load after it."""
    screen.read_for(2)
    first = screen.measure_load(SECONDS, supervisors)
    screen.read_for(60 - SECONDS)  # after which ages are shown in minutes
    return first, screen.measure_load(2 * SECONDS, supervisors)


def _ralph_idle(peers: Peers, sandbox: BenchSandbox) -> tuple[ProcessLoad, ProcessLoad, float]:
    with peers.running_ralph(sandbox, 5) as screen:
        return *_early_and_later_load(screen), proportional_mb([screen.process])
