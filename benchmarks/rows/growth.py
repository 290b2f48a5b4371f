"""Checks that time and memory grow at most tenfold at ten times each usual size."""

from collections.abc import Iterator
from functools import partial

from benchmarks.bench import BenchContext, medians
from benchmarks.figures import Baseline, Measurement
from benchmarks.history import LARGE, USUAL, add_external_logs
from benchmarks.processes import cpu_seconds, peak_mb, resident_mb
from benchmarks.rows.streams import measure_streaming
from benchmarks.sample_repo import FIRST_LANE, SampleRepo

EVERY_SCREEN_KEYS = "62345]]]"  # every screen, ending on Spend's 30 days


def tenfold(bench: BenchContext) -> Iterator[Measurement]:
    repos = bench.repo_with_history(USUAL), bench.repo_with_history(LARGE)
    yield from _measure_reading("10× 20 lanes, 10,000 runs, 500 commits, 200 lessons", *repos)
    yield from _measure_reading(
        "10× 500 logs of a harness, 100 plan steps", _repo_with_files(bench, 1), _repo_with_files(bench, 10)
    )
    usual = _measure_running(SampleRepo(bench.new_home(), 3), 10)
    for label, lanes, rate in (("10× 3 running lanes", 30, 10), ("10× 10 events/s", 3, 100)):
        cpu, memory = _measure_running(SampleRepo(bench.new_home(), lanes), rate)
        yield _growth_measurement(f"{label}: CPU of all processes", usual[0], cpu, "%")
        yield _growth_measurement("  their memory", usual[1], memory, "MB")


def _growth_measurement(label: str, usual: float, large: float, unit: str) -> Measurement:
    return Measurement(label, large, unit, Baseline("usual size", usual), max_ratio=10)


def _repo_with_files(bench: BenchContext, factor: int) -> SampleRepo:
    repo = SampleRepo(bench.new_home(), steps=100 * factor)
    add_external_logs(repo, 500 * factor)
    return repo


def _measure_reading(sizes: str, *repos: SampleRepo) -> Iterator[Measurement]:
    """Measure `status`, `brief` and opening every screen, on a usual repository and a large one."""

    def took(repo: SampleRepo, command: str) -> float:
        return repo.run_cli(command, "--json").ms

    for label, command in ((f"{sizes}: status", "status"), ("  brief", "brief")):
        usual, large = medians(*(partial(took, repo, command) for repo in repos), rounds=3)
        yield _growth_measurement(label, usual, large, "ms")
    (usual_cpu, usual_peak), (cpu, peak) = map(_open_every_screen, repos)
    yield _growth_measurement("  CPU time to open every screen, and 30 days of Spend", usual_cpu, cpu, "ms")
    yield _growth_measurement("  the viewer's peak memory", usual_peak, peak, "MB")


def _open_every_screen(repo: SampleRepo) -> tuple[float, float]:
    """Open every screen, and return the viewer's CPU time in ms and its peak memory in MB."""
    with repo.open_viewer() as screen:
        screen.wait_for(FIRST_LANE)
        screen.wait_until_idle()
        for key in EVERY_SCREEN_KEYS:
            screen.press(key)
            screen.wait_until_idle()
        return 1000 * cpu_seconds([screen.process]), peak_mb(screen.process)


def _measure_running(repo: SampleRepo, rate: int) -> tuple[float, float]:
    """Stream events from every lane, and return the CPU percentage and the memory of all processes."""
    with repo.running() as (screen, supervisors):
        return measure_streaming(repo, screen, supervisors, rate, seconds=4).total_cpu, resident_mb(
            [screen.process, *supervisors]
        )
