"""Measures opening the end of a very long log."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.bench import BenchContext, medians
from benchmarks.fake_agent import event, json_line
from benchmarks.figures import Baseline, Measurement
from benchmarks.history import record_runs
from benchmarks.peers import Peers
from benchmarks.processes import peak_mb
from benchmarks.sample_repo import SampleRepo
from benchmarks.sandbox import BenchSandbox

LAST_LINE = "THELASTLINE"


class LongLogRepo:
    """A repository with one lane, whose one run has left a log of the given size."""

    def __init__(self, home: Path, megabytes: int) -> None:
        self.repo = SampleRepo(home, 1)
        self.peaks: list[float] = []
        (self.log,) = record_runs(self.repo, 1)
        self.log.parent.mkdir(parents=True)
        lines = b"".join(map(event, range(10_000)))
        megabyte = lines[: lines.index(b"\n", 10**6) + 1]
        with self.log.open("wb") as file:
            file.writelines([megabyte] * megabytes)
            # Its text comes first, since toolong does not wrap a line.
            file.write(json_line(message={"content": [{"text": LAST_LINE, "type": "text"}]}, type="assistant"))

    def time_to_last_line(self) -> float:
        """Open the viewer, note its peak memory, and return the milliseconds until the log's last line is drawn."""
        with self.repo.open_viewer() as screen:
            took = screen.wait_for(LAST_LINE)
            screen.read_for(0.3)
            self.peaks.append(peak_mb(screen.process))
        return took


def end_of_log(bench: BenchContext) -> Iterator[Measurement]:
    def measure_toolong(peers: Peers, sandbox: BenchSandbox) -> tuple[float, float]:
        with peers.open_toolong(sandbox, long.log) as screen:
            return screen.wait_for(LAST_LINE), peak_mb(screen.process)

    long, short = LongLogRepo(bench.new_home(), 1000), LongLogRepo(bench.new_home(), 1)
    took, took_short = medians(long.time_to_last_line, short.time_to_last_line)
    toolong, toolong_peak = bench.measure_peer(measure_toolong) or (None, None)
    long.log.unlink()
    peak = median(long.peaks)
    yield Measurement(
        "The end of a 1 GB log: from launch to its last line", took, "ms", Baseline("1 MB", took_short), max_ratio=1.2
    )
    yield Measurement("  the same", took, "ms", Baseline("toolong", toolong))
    yield Measurement("  peak memory", peak, "MB", Baseline("1 MB", median(short.peaks)), max_ratio=1.2)
    yield Measurement("  the same", peak, "MB", Baseline("toolong", toolong_peak))
