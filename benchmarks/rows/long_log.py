"""Measures opening the end of a very long log."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.bench import Bench, medians
from benchmarks.figures import Baseline, Figure
from benchmarks.past import record_runs
from benchmarks.peers import Peers
from benchmarks.processes import peak_mb
from benchmarks.sandbox import Sandbox
from benchmarks.shop import Shop
from benchmarks.stand_in import encoded, event

LAST = "THELASTLINE"


class Logged:
    """A repository with one lane, whose one run has left a log of the given size."""

    def __init__(self, home: Path, megabytes: int) -> None:
        self.shop = Shop(home, 1)
        self.peaks: list[float] = []
        (self.log,) = record_runs(self.shop, 1)
        self.log.parent.mkdir(parents=True)
        lines = b"".join(map(event, range(10_000)))
        megabyte = lines[: lines.index(b"\n", 10**6) + 1]
        with self.log.open("wb") as file:
            file.writelines([megabyte] * megabytes)
            # Its text comes first, since toolong does not wrap a line.
            file.write(encoded(message={"content": [{"text": LAST, "type": "text"}]}, type="assistant"))

    def show_end(self) -> float:
        """Open the viewer, note its peak memory, and return the milliseconds until the log's last line is drawn."""
        with self.shop.viewer() as screen:
            took = screen.wait_for(LAST)
            screen.watch(0.3)
            self.peaks.append(peak_mb(screen.process))
        return took


def end_of_log(bench: Bench) -> Iterator[Figure]:
    def of_toolong(peers: Peers, box: Sandbox) -> tuple[float, float]:
        with peers.toolong(box, long.log) as screen:
            return screen.wait_for(LAST), peak_mb(screen.process)

    long, short = Logged(bench.home(), 1000), Logged(bench.home(), 1)
    took, took_short = medians(long.show_end, short.show_end)
    toolong, toolong_peak = bench.of_peer(of_toolong) or (None, None)
    long.log.unlink()
    peak = median(long.peaks)
    yield Figure(
        "The end of a 1 GB log: from launch to its last line", took, "ms", Baseline("1 MB", took_short), times=1.2
    )
    yield Figure("  the same", took, "ms", Baseline("toolong", toolong))
    yield Figure("  peak memory", peak, "MB", Baseline("1 MB", median(short.peaks)), times=1.2)
    yield Figure("  the same", peak, "MB", Baseline("toolong", toolong_peak))
