"""Measures start-up: the time to the first frame, and the time that `status` takes."""

from collections.abc import Iterator

from benchmarks.bench import BenchContext, medians
from benchmarks.figures import Baseline, Measurement
from benchmarks.history import LARGE, SMALL
from benchmarks.peers import Peers
from benchmarks.sample_repo import FIRST_LANE, SampleRepo
from benchmarks.sandbox import BenchSandbox


def first_frame(bench: BenchContext) -> Iterator[Measurement]:
    repo = bench.repo_with_history(SMALL)
    [ours] = medians(lambda: _time_first_frame(repo), rounds=11)
    ralph = Baseline("ralph-tui", bench.measure_peer(_time_ralph_first_frame))
    yield Measurement("First frame with lane names, 5 lanes", ours, "ms", ralph, max_ratio=1)


def large_first_frame(bench: BenchContext) -> Iterator[Measurement]:
    repo = bench.repo_with_history(LARGE)
    [ours] = medians(lambda: _time_first_frame(repo))
    yield Measurement("First frame, 200 lanes, 100,000 runs, 5,000 commits, 2,000 lessons", ours, "ms")


def status(bench: BenchContext) -> Iterator[Measurement]:
    repo = bench.repo_with_history(SMALL)
    [ours] = medians(lambda: repo.run_cli("status", "--json").ms, rounds=11)
    yield Measurement("status --json, 5 lanes", ours, "ms")


def _time_first_frame(repo: SampleRepo) -> float:
    with repo.open_viewer() as screen:
        return screen.wait_for(FIRST_LANE)


def _time_ralph_first_frame(peers: Peers, sandbox: BenchSandbox) -> float:
    def frame() -> float:
        sandbox.run("git", "clean", "--quiet", "-dfx")  # or it would ask about its last session
        with peers.open_ralph(sandbox) as screen:
            return screen.wait_for(FIRST_LANE, 20)

    peers.add_ralph_tasks(sandbox, SMALL.lanes)
    return medians(frame, rounds=5)[0]
