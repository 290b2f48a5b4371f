"""Measures how fast the merge queue and a plan get through their work, and what twenty agents cost in memory."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing

from benchmarks.bench import BenchContext
from benchmarks.figures import Baseline, Measurement, MeasurementError
from benchmarks.processes import descendants, kill_descendants, proportional_mb
from benchmarks.sample_repo import PROGRAM, TASK
from benchmarks.sandbox import BenchSandbox
from lanes.record.facts import RunSettled
from lanes.record.run import Run
from lanes.record.store import Record
from lanes.repo.paths import Repo

CHANGES, CHECK_SECONDS, AGENT_SECONDS = 20, 5, 10
LEVELS, WIDTH = 3, 8
TIMEOUT = 600.0

# An item's agent says that it is there, does WAIT, and commits one file. A second run of an item never ends.
AGENT = """\
cat > /dev/null
[ -n "$LOOP_ITEM" ] && mkdir "$MARKS/$LOOP_ITEM" || exec sleep 600
{wait}
[ "$LOOP_ITEM" = "{red}" ] && file=broken || file=$LOOP_ITEM
echo 1 > "$file"
sed -i "s/\\[ \\] $LOOP_ITEM:/[_] $LOOP_ITEM:/" "$LOOP_TASK_FILE"
git add -A; git commit -qm "Build $LOOP_ITEM"
"""


class _PlanRepo(BenchSandbox):
    """A repository with one lane, whose items have these dependencies."""

    def start(self, needs: Mapping[int, Sequence[int]], workers: int, wait: str, red: str = "") -> None:
        self.marks = self.home / "marks"
        self.marks.mkdir()
        rows = (
            f"- [ ] W-{number}: Part {number}\n  Depends: {', '.join(f'W-{each}' for each in needed) or 'none'}"
            for number, needed in needs.items()
        )
        settings = {
            "agent": {"command": ["sh", "-c", AGENT.format(wait=wait, red=red)], "format": "text"},
            "checks": [f"sleep {CHECK_SECONDS}; test ! -e broken"],
            "env": {"MARKS": str(self.marks)},
            "sandbox": {"write": [str(self.marks)]},
            "workers": workers,
            "max_parallel": workers,
        }
        self.commit(
            {".ai/loop.yaml": json.dumps(settings), ".ai/task.md": TASK.format(name="main", plan="\n".join(rows))}
        )
        self.run(PROGRAM, "run", "--detach")

    def await_agents_at_work(self, count: int) -> None:
        deadline = time.monotonic() + TIMEOUT
        while len(list(self.marks.iterdir())) < count:
            _pause(deadline, f"{count} agents")

    def await_verdicts(self, count: int) -> tuple[list[Run], float]:
        """Wait until that many runs have a verdict. Return them, and the time of the last verdict."""
        deadline = time.monotonic() + TIMEOUT
        with closing(Record(Repo(self.root))) as record:
            while len(verdicts := list(record.facts_of_kind(RunSettled))) < count:
                _pause(deadline, f"{count} verdicts")
            return [run for run in record.runs() if run.verdict], verdicts[count - 1].at


def _pause(deadline: float, awaited: str) -> None:
    if time.monotonic() > deadline:
        raise MeasurementError(f"waited {TIMEOUT:.0f} s for {awaited}")
    time.sleep(0.5)


def merge_queue(bench: BenchContext) -> Iterator[Measurement]:
    for red, label, target in (("", "green", 3), ("W-13", "with one red", 12)):
        repo = _PlanRepo(bench.new_home())
        go = repo.home / "marks" / "W-1" / "go"
        repo.start(dict.fromkeys(range(1, CHANGES + 1), ()), CHANGES, f"until [ -e {go} ]; do sleep 0.5; done", red)
        repo.await_agents_at_work(CHANGES)
        if not red:
            yield Measurement(
                f"The engine's memory, {CHANGES} agents at work",
                proportional_mb(descendants("_supervise", "keeper.py")),
                "MB",
                at_most=160,
            )
        go.touch()
        began = time.time()
        runs, ended = repo.await_verdicts(CHANGES)
        kill_descendants()
        if (sent_back := [run.item for run in runs if run.verdict != "accepted"]) != ([red] if red else []):
            raise MeasurementError(f"these did not land: {sent_back}")
        lengths = (ended - began) / CHECK_SECONDS
        yield Measurement(
            f"{CHANGES} changes together, {label}, in checks of {CHECK_SECONDS} s", lengths, "", at_most=target
        )


def dependent_levels(bench: BenchContext) -> Iterator[Measurement]:
    repo, count = _PlanRepo(bench.new_home()), LEVELS * WIDTH
    needs = {number: [number - WIDTH] if number > WIDTH else [] for number in range(1, count + 1)}
    repo.start(needs, WIDTH, f"sleep {AGENT_SECONDS}")
    runs, ended = repo.await_verdicts(count)
    kill_descendants()
    ideal = Baseline("the ideal", LEVELS * (AGENT_SECONDS + CHECK_SECONDS))
    seconds = ended - min(run.started for run in runs)
    yield Measurement(f"{count} items in {LEVELS} levels, {WIDTH} workers", seconds, "s", ideal, max_ratio=1.3)
