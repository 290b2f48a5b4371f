"""Measures the Spend screen's longest period, when it has 20,000 runs of which each made a change of its own."""

import time
from collections.abc import Iterator
from statistics import median

from benchmarks.bench import BenchContext
from benchmarks.figures import Measurement
from benchmarks.history import record_runs
from benchmarks.sample_repo import FIRST_LANE, SampleRepo
from lanes.repo.paths import Repo
from runners.api.control import LocalControl
from runners.api.spend import GetSpendReport

LANES, RUNS, COMMITS = 20, 20_000, 500
DAY = 86400
ROUNDS = 5
TOTAL = f"{RUNS * 1.25:,.0f}.00"  # only the 30-day tab shows it


def _query_ms(control: LocalControl) -> float:
    began = time.process_time()
    control.query(GetSpendReport("", time.time() - 30 * DAY))
    return (time.process_time() - began) * 1000


def month_of_spending(bench: BenchContext) -> Iterator[Measurement]:
    repo = SampleRepo(bench.new_home(), LANES)
    record_runs(repo, RUNS, COMMITS, seconds=29 * DAY)
    delays = []
    with repo.open_viewer() as screen:
        screen.wait_for(FIRST_LANE)
        screen.wait_until_idle()
        screen.press("5")
        for _ in range(ROUNDS):
            screen.wait_until_idle()
            delays += screen.measure_delays(screen.press, [("[", TOTAL)], gap=0.1)
            screen.press("]")
    control = LocalControl(Repo(repo.root))
    control.snapshot()
    yield Measurement(f"Spend, {RUNS:,} runs in 30 days: from the key to that tab", median(delays), "ms", at_most=200)
    yield Measurement(f"  the slowest of {ROUNDS}", max(delays), "ms")
    yield Measurement(
        "  CPU time of its query, made as Spend opens and when a run ends",
        median(_query_ms(control) for _ in range(ROUNDS)),
        "ms",
    )
