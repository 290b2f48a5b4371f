"""Generates a repository's history: commits, recorded runs, lessons and an external runner's logs."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from benchmarks.fake_agent import event, json_line
from benchmarks.sample_repo import SampleRepo
from lanes.layouts.improvement import file_names
from lanes.model.review import ChangeSummary
from lanes.model.spending.reward import RewardEvidence
from lanes.model.types import Tokens
from lanes.reader.repo_reader import RepoReader
from lanes.record import facts
from lanes.record.store import Record
from lanes.repo.paths import Repo

HISTORY_SECONDS = 100 * 86400  # over which the runs are spread evenly, up to now

LESSON = """\
---
id: K-{number:04}
type: gotcha
status: confirmed
triggers:
  errors: ["assert {number} == 2000"]
  files: [src/tax_{number}.py]
evidence: tests/test_tax.py failed by one cent until each line was rounded
created: 2026-03-08
fired: 4
helped: 3
---
Round per line, not per invoice, for tax of kind {number}.
"""


class HistorySize(NamedTuple):
    """The numbers of lanes, runs, commits and lessons to generate."""

    lanes: int
    runs: int
    commits: int
    lessons: int


SMALL, USUAL, LARGE = (
    HistorySize(5, 100, 50, 20),
    HistorySize(20, 10_000, 500, 200),
    HistorySize(200, 100_000, 5_000, 2_000),
)


def repo_with_history(home: Path, size: HistorySize) -> SampleRepo:
    repo = SampleRepo(home, size.lanes)
    add_lessons(repo, size.lessons)
    record_runs(repo, size.runs, size.commits)
    return repo


def add_lessons(repo: SampleRepo, count: int) -> None:
    numbers = range(1, count + 1)
    index = "".join(f"- K-{number:04} · assert {number} == 2000 · Round per line\n" for number in numbers)
    lessons = {f".ai/knowledge/K-{number:04}.md": LESSON.format(number=number) for number in numbers}
    repo.commit({".ai/index.md": index, **lessons})


def record_runs(repo: SampleRepo, runs: int, commits: int = 0, seconds: float = HISTORY_SECONDS) -> list[Path]:
    """Record finished runs for the lanes in rotation, and return the paths that their logs would have.

    They are spread over the last `seconds`. The last `commits` runs land one commit each.
    """
    now, gap = time.time(), seconds / runs
    starts = [(repo.lanes[index % len(repo.lanes)], now - seconds + index * gap) for index in range(runs)]
    landed = [""] * (runs - commits) + _make_commits(repo, starts[runs - commits :])
    stored_facts = (
        facts.StoredFact(f"{index:024x}{step:08x}", "server", at + step * min(gap / 5, 60), lane, fact)
        for index, ((lane, at), commit) in enumerate(zip(starts, landed, strict=True))
        for step, fact in enumerate(run_facts(f"run-{index}", index // len(repo.lanes) + 1, str(repo.root), commit))
    )
    with closing(Record(Repo(repo.root))) as record:
        record.store(*stored_facts)
        reader = RepoReader(record.repo, record)
        reader.read_repo()
        reader.tracer.save()  # as a supervisor does before each run
        return [record.repo.run_dir(f"run-{index}") / "stdout" for index in range(runs)]


def run_facts(
    run: str, number: int, workdir: str, commit: str, *, item: str = "", summary: str = ""
) -> Iterator[facts.Fact]:
    """Yield the start, the end, the verdict and the reward of a run that lands."""
    cost = {"usd": 1.25, "attempts": 1}
    yield facts.RunStarted(run, number, 0, workdir, "claude", "claude", item=item)
    yield facts.RunEnded(run, "success", "", Tokens(9000, 4000, 200_000), 1.25, charged=cost, summary=summary)
    commits, change = (commit,) if commit else (), ChangeSummary(f"Round the tax, as of {run}", 1, 12, 3)
    yield facts.RunSettled(run, "accepted", "landed on main", commits=commits, progress=True, change=change)
    evidence = RewardEvidence(events=("accepted_patch",), files=("src/tax.py",))
    yield facts.RunRewarded(run=run, reward="primary", counts=True, cost=cost, evidence=evidence)


def _make_commits(repo: SampleRepo, starts: Sequence[tuple[str, float]]) -> list[str]:
    """Make a commit for each (lane, time) pair, and return the commit ids, oldest first."""
    script = "reset refs/heads/main\nfrom refs/heads/main^0\n"
    for lane, at in starts:
        script += (
            f"commit refs/heads/main\ncommitter Agent <agent@example.com> {int(at) + 1} +0000\n"
            f"data <<END\nRound the tax\n\nLane: {lane}\nEND\nM 644 inline src/{lane}/tax.py\ndata <<END\n{at}\nEND\n"
        )
    repo.run("git", "fast-import", "--quiet", stdin=script.encode())
    repo.run("git", "reset", "--quiet", "--hard")
    return repo.run("git", "rev-list", "--reverse", f"--max-count={len(starts)}", "main").output.decode().split()


def add_external_logs(repo: SampleRepo, count: int) -> None:
    """Write the logs that an improvement loop's own runner would have left, one for each hour."""
    log = b"".join(map(event, range(30))) + json_line(type="result", subtype="success", total_cost_usd=0.1)
    repo.commit({file_names.TASK: "Make the shop better.\n", file_names.LOOP_SCRIPT: "#!/bin/sh\n"})
    for hours in range(1, count + 1):
        at = time.time() - hours * 3600
        name = time.strftime(f"{file_names.LOGS}/loop-%Y%m%d-%H%M%S.log", time.localtime(at))
        repo.write({name: log.decode()})
        os.utime(repo.root / name, (at + 600, at + 600))
