"""Measures the engine's own time between two runs: from an agent's end, through its landing, to the next start."""

import json
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from benchmarks.bench import BenchContext
from benchmarks.figures import Measurement, MeasurementError
from benchmarks.sample_repo import PROGRAM, TASK
from benchmarks.sandbox import BenchSandbox

RUNS, WORKERS = 8, 2
TARGETS = {5_000: 500, 50_000: 1_000}  # milliseconds, by the number of files

# It commits one file, and notes when it began and ended.
AGENT = """\
began=$(date +%s.%N)
cat > /dev/null
echo "$LOOP_RUN_ID" > "src/0/run-$LOOP_RUN_ID.py"
[ -z "$LOOP_ITEM" ] || sed -i "s/\\[ \\] $LOOP_ITEM:/[_] $LOOP_ITEM:/" "$LOOP_TASK_FILE"
git add -A; git commit -qm "Add a file"
echo "$began $(date +%s.%N)" >> "$MARKS/times"
"""


def between_runs(bench: BenchContext) -> Iterator[Measurement]:
    for files, target in TARGETS.items():
        took = _time_between_runs(prepare(BenchSandbox(bench.new_home()), files))
        yield Measurement(f"From an agent's end to the next start, {files:,} files", took, "ms", at_most=target)
    files, target = next(iter(TARGETS.items()))
    took = _time_between_runs(prepare(BenchSandbox(bench.new_home()), files, has_items=True), WORKERS)
    yield Measurement(f"  between items, each in a new workspace, {files:,} files", took, "ms", at_most=target)


def prepare(repo: BenchSandbox, files: int, *, has_items: bool = False) -> BenchSandbox:
    """Give the repository that many files, and one lane whose check takes no time."""
    marks = repo.home / "marks"
    marks.mkdir()
    settings = {
        "agent": {"command": ["sh", "-c", AGENT], "format": "text"},
        "checks": ["true"],
        "env": {"MARKS": str(marks)},
        "sandbox": {"write": [str(marks)]},
        "min_run": 0,
        **({"workers": WORKERS} if has_items else {}),
    }
    plan = "\n".join(
        f"- [ ] W-{number}: Part {number}\n  Depends: {f'W-{number - 1}' if number > 1 else 'none'}"
        for number in range(1, RUNS + 2)
    )
    repo.write({f"src/{number % (files // 100)}/{number}.py": f"value = {number}\n" * 20 for number in range(files)})
    repo.commit({".ai/loop.yaml": json.dumps(settings), ".ai/task.md": TASK.format(name="main", plan=plan)})
    repo.run("git", "gc", "--quiet")
    return repo


def _time_between_runs(repo: BenchSandbox, slots: int = 1) -> float:
    """Return the median time between two runs, in milliseconds."""
    repo.run(PROGRAM, "run", "--runs", str(RUNS // slots))
    if (landed := repo.run("git", "ls-files", "src/0/run-*").output.count(b"\n")) != RUNS:
        raise MeasurementError(f"{landed} of {RUNS} runs landed")
    times = [tuple(map(float, row.split())) for row in (repo.home / "marks/times").read_text().splitlines()]
    return 1000 * median(began - ended for (_, ended), (began, _) in pairwise(times))
