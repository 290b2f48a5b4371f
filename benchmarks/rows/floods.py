"""Measures key latency, memory and CPU while agents write far more output than anyone could read."""

from collections.abc import Iterator, Sequence
from statistics import median

import psutil

from benchmarks.bench import BenchContext
from benchmarks.figures import Baseline, Measurement
from benchmarks.peers import Peers
from benchmarks.processes import MB, peak_mb, resident_mb, wait_until
from benchmarks.sample_repo import SampleRepo, key_delays
from benchmarks.sandbox import BenchSandbox
from benchmarks.terminal import BenchTerminal

LINES_A_SECOND = 20_000
MAX_MEMORY_GROWTH = 1.1  # the factor by which memory may grow from the first half of a flood to the second
FLOOD_BYTES, LONG_LINE_BYTES, FLOOD_SECONDS = 1_000_000_000, 50_000_000, 25


def flood(bench: BenchContext) -> Iterator[Measurement]:
    repo = SampleRepo(bench.new_home(), 1)
    with repo.running() as (screen, supervisors):
        repo.send_command(f"stream {LINES_A_SECOND}")
        screen.read_for(2)
        load = screen.measure_load(5, supervisors)
        early = resident_mb([screen.process, *supervisors])
        delays = key_delays(screen, 20)
        late = resident_mb([screen.process, *supervisors])
    toolong = Baseline("toolong", bench.measure_peer(_toolong_cpu))
    yield Measurement("20,000 lines/s: the slowest of 20 keys", max(delays), "ms", at_most=100)
    yield Measurement("  the median", median(delays), "ms")
    yield Measurement(
        "  memory of viewer and supervisor at the end",
        late,
        "MB",
        Baseline("half-way", early),
        max_ratio=MAX_MEMORY_GROWTH,
    )
    yield Measurement("  CPU of the viewer", load.cpu, "%", toolong)
    yield Measurement("  with the supervisor, which meters every line", load.total_cpu, "%")


def gigabyte(bench: BenchContext) -> Iterator[Measurement]:
    repo = SampleRepo(bench.new_home())
    share = (FLOOD_BYTES - LONG_LINE_BYTES) // len(repo.lanes)
    with repo.running() as (screen, supervisors):
        pour = f"pour {share // 5} {share / FLOOD_SECONDS}"
        repo.send_command(pour)
        repo.send_command(f"line {LONG_LINE_BYTES}", repo.lanes[0])  # the lane on the screen
        for _ in range(4):
            repo.send_command(pour)
        (early_keys, early), (late_keys, late) = (_measure_half(screen, supervisors) for _ in range(2))
        repo.send_command("end")
        wait_until(lambda: repo.states() == {"waiting"}, "the runs to end", lambda _: screen.read_for(1))
        viewer = peak_mb(screen.process)
    logs = list(repo.state_dir.glob("runs/*/stdout"))
    kept = sum(log.stat().st_size for log in logs)
    for log in logs:
        log.unlink()
    delays = early_keys + late_keys
    yield Measurement(
        f"1 GB over 5 lanes, one line of 50 MB: the slowest of {len(delays)} keys", max(delays), "ms", at_most=300
    )
    yield Measurement("  the median", median(delays), "ms", at_most=100)
    yield Measurement(
        "  memory of all processes, second half", late, "MB", Baseline("first half", early), max_ratio=MAX_MEMORY_GROWTH
    )
    yield Measurement("  peak of the viewer", viewer, "MB")
    yield Measurement("  on disk", kept / MB, "MB")
    yield Measurement("  missing from the logs", abs(repo.bytes_written() - kept), "B", at_most=0)


def _measure_half(screen: BenchTerminal, supervisors: Sequence[psutil.Process]) -> tuple[list[float], float]:
    """Measure for half of the flood, and return the key delays and the median memory.

    The median keeps the peak caused by the long line from hiding any growth.
    """
    end, delays, memory = screen.elapsed_ms() + 1000 * FLOOD_SECONDS / 2, [], []
    while screen.elapsed_ms() < end:
        delays += key_delays(screen, 2)
        memory.append(resident_mb([screen.process, *supervisors]))
    return delays, median(memory)


def _toolong_cpu(peers: Peers, sandbox: BenchSandbox) -> float:
    log = sandbox.root / "log"
    sandbox.start_agent(log)
    with peers.open_toolong(sandbox, log) as screen:
        screen.wait_for("init", 20)
        sandbox.send_command(f"stream {LINES_A_SECOND}")
        screen.read_for(2)
        return screen.measure_load(5).cpu
