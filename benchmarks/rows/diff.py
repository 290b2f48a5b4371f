"""Measures the diff viewer on a held change of 5,000 lines."""

import time
from collections.abc import Iterator
from contextlib import closing
from statistics import median

from benchmarks.bench import BenchContext
from benchmarks.figures import Measurement
from benchmarks.history import run_facts
from benchmarks.sample_repo import FIRST_LANE, SampleRepo
from lanes.record import facts
from lanes.record.store import Record
from lanes.repo.paths import Repo

FILES, LINES = 10, 250  # each line is replaced, so the diff has twice as many
PAGE_DOWN, ENTER = "\x1b[6~", "\r"
KEYS = (ENTER, *"jjj", *[PAGE_DOWN] * 10, *"}}}{nn||OO", *"Gkg")


def _files(function: str) -> dict[str, str]:
    return {
        f"src/{FIRST_LANE}/tax_{file}.py": "".join(
            f'total_{file}_{line} = {function}(price * {line}, "GBP")  # in pence\n' for line in range(LINES)
        )
        for file in range(FILES)
    }


def _repo_with_held_change(bench: BenchContext) -> SampleRepo:
    repo = SampleRepo(bench.new_home(), 1)
    repo.commit(_files("round"))
    repo.run("git", "switch", "--quiet", "--detach")
    repo.commit(_files("floor"))
    commit = repo.run("git", "rev-parse", "HEAD").output.decode().strip()
    repo.run("git", "switch", "--quiet", "main")
    started, ended, *_ = run_facts("run-1", 1, str(repo.root), commit)
    held = facts.RunSettled("run-1", "candidate", "it waits", (commit,), candidate=facts.Candidate(commit, "it waits"))
    # Hours ago, so that no age on the screen counts seconds.
    with closing(Record(Repo(repo.root), lambda: time.time() - 36_000)) as record:
        for fact in (started, ended, held):
            record.add(FIRST_LANE, fact)
    return repo


def large_diff(bench: BenchContext) -> Iterator[Measurement]:
    with _repo_with_held_change(bench).open_viewer() as screen:
        screen.wait_for(FIRST_LANE)
        screen.wait_until_idle()
        [opening] = screen.measure_delays(screen.press, [("2", "total_0_1")], gap=0.3)
        screen.wait_until_idle()
        delays = [screen.measure_answer(key) for key in KEYS]
    label = f"A diff of {2 * FILES * LINES:,} lines, side by side: the slowest of {len(KEYS)} keys"
    yield Measurement(label, max(delays), "ms", at_most=100)
    yield Measurement("  the median", median(delays), "ms")
    yield Measurement("  opening the Inbox, until the diff is drawn", opening, "ms")
