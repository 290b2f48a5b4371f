"""Generates a repository's history: commits, recorded runs, lessons and an external runner's logs."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from benchmarks.shop import Shop
from benchmarks.stand_in import encoded, event
from lanes import facts
from lanes.layouts.improvement import names
from lanes.model import Tokens
from lanes.record import Record
from lanes.repo import Repo
from lanes.reward import Evidence

SPAN = 100 * 86400  # over which the runs are spread evenly, up to now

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


class Size(NamedTuple):
    """The numbers of lanes, runs, commits and lessons to generate."""

    lanes: int
    runs: int
    commits: int
    lessons: int


SMALL, USUAL, LARGE = Size(5, 100, 50, 20), Size(20, 10_000, 500, 200), Size(200, 100_000, 5_000, 2_000)


def shop_with_past(home: Path, size: Size) -> Shop:
    shop = Shop(home, size.lanes)
    leave_lessons(shop, size.lessons)
    record_runs(shop, size.runs, size.commits)
    return shop


def leave_lessons(shop: Shop, count: int) -> None:
    numbers = range(1, count + 1)
    index = "".join(f"- K-{number:04} · assert {number} == 2000 · Round per line\n" for number in numbers)
    lessons = {f".ai/knowledge/K-{number:04}.md": LESSON.format(number=number) for number in numbers}
    shop.commit({".ai/index.md": index, **lessons})


def record_runs(shop: Shop, runs: int, commits: int = 0) -> list[Path]:
    """Record finished runs for the lanes in rotation, and return the paths that their logs would have.

    The last `commits` runs land one commit each.
    """
    now, gap = time.time(), SPAN / runs
    turns = [(shop.lanes[index % len(shop.lanes)], now - SPAN + index * gap) for index in range(runs)]
    landed = [""] * (runs - commits) + _commit(shop, turns[runs - commits :])
    entries = (
        facts.Entry(f"{index:024x}{step:08x}", "server", at + step * min(gap / 5, 60), lane, fact)
        for index, ((lane, at), commit) in enumerate(zip(turns, landed, strict=True))
        for step, fact in enumerate(_run(f"run-{index}", index // len(shop.lanes) + 1, str(shop.root), commit))
    )
    with closing(Record(Repo(shop.root))) as record:
        record.store(*entries)
        return [record.repo.run_dir(f"run-{index}") / "stdout" for index in range(runs)]


def _run(run: str, number: int, workdir: str, commit: str) -> Iterator[facts.Fact]:
    cost = {"usd": 1.25, "attempts": 1}
    yield facts.RunStarted(run, number, 0, workdir, "claude", "claude")
    yield facts.RunEnded(run, "success", "", Tokens(9000, 4000, 200_000), 1.25, charged=cost)
    yield facts.Settled(run, "accepted", "landed on main", commits=(commit,) if commit else (), progress=True)
    evidence = Evidence(events=("accepted_patch",), files=("src/tax.py",))
    yield facts.Rewarded(run=run, reward="primary", counts=True, cost=cost, evidence=evidence)


def _commit(shop: Shop, turns: Sequence[tuple[str, float]]) -> list[str]:
    """Make a commit for each (lane, time) pair, and return the commit ids, oldest first."""
    script = "reset refs/heads/main\nfrom refs/heads/main^0\n"
    for lane, at in turns:
        script += (
            f"commit refs/heads/main\ncommitter Agent <agent@example.com> {int(at) + 1} +0000\n"
            f"data <<END\nRound the tax\n\nLane: {lane}\nEND\nM 644 inline src/{lane}/tax.py\ndata <<END\n{at}\nEND\n"
        )
    shop.run("git", "fast-import", "--quiet", stdin=script.encode())
    shop.run("git", "reset", "--quiet", "--hard")
    return shop.run("git", "rev-list", "--reverse", f"--max-count={len(turns)}", "main").output.decode().split()


def leave_logs(shop: Shop, count: int) -> None:
    """Write the logs that an improvement loop's own runner would have left, one for each hour."""
    log = b"".join(map(event, range(30))) + encoded(type="result", subtype="success", total_cost_usd=0.1)
    shop.commit({names.TASK: "Make the shop better.\n", names.HARNESS: "#!/bin/sh\n"})
    for hours in range(1, count + 1):
        at = time.time() - hours * 3600
        name = time.strftime(f"{names.LOGS}/loop-%Y%m%d-%H%M%S.log", time.localtime(at))
        shop.write({name: log.decode()})
        os.utime(shop.root / name, (at + 600, at + 600))
