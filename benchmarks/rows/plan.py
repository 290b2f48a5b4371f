"""Measures the Plan screen on a plan of 2,000 items, most of which have a history, while facts keep arriving."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from statistics import median

from benchmarks.bench import BenchContext
from benchmarks.figures import Measurement
from benchmarks.history import run_facts
from benchmarks.sample_repo import FIRST_LANE, TASK, SampleRepo
from lanes.model.side_effects import GATES
from lanes.model.worker_names import item_worker
from lanes.record import facts
from lanes.record.store import Record
from lanes.repo.paths import Repo
from runners.api.control import LocalControl

ITEMS, LANDED, HELD, AGENTS = 2000, 1800, 20, 4
NIGHT_SECONDS = 8 * 3600
KEYS = 30
FACT_INTERVAL = 0.2  # seconds; each fact makes the viewer take a whole snapshot
DETAILS = "Round each line to the cent before the sum is taken, and keep the public functions as they are."
SUMMARY = "Each line is rounded before the sum now. " * 8
# Each item's title is made of its own letter, as the screen sends only the cells that change.
LETTERS = "BCFGHJKMQVWXYZ"


def _title(number: int) -> str:
    return LETTERS[number % len(LETTERS)] * 8


def _row(number: int) -> str:
    depends = f"W-{number - 50}" if number >= 50 else "none"
    return f"- [{'x' if number < LANDED else ' '}] W-{number}: {_title(number)}\n  Depends: {depends}\n  {DETAILS}"


def repo_with_plan(home: Path) -> SampleRepo:
    """Return a repository with one lane, whose first items have landed during the night and whose next are held."""
    repo = SampleRepo(home, 1)
    settings = json.loads((repo.root / ".ai/loop.yaml").read_text()) | {"workers": AGENTS, "budget": "none"}
    task = TASK.format(name=FIRST_LANE, plan="\n".join(map(_row, range(ITEMS))))
    repo.commit({".ai/loop.yaml": json.dumps(settings), f".ai/lanes/{FIRST_LANE}/task.md": task})
    tip, began = repo.run("git", "rev-parse", "HEAD").output.decode().strip(), time.time() - NIGHT_SECONDS
    stored_facts = (
        facts.StoredFact(f"{number:024x}{step:08x}", "server", at + step, item_worker(FIRST_LANE, f"W-{number}"), fact)
        for number in range(LANDED + HELD)
        for at in [began + number * NIGHT_SECONDS / ITEMS]
        for step, fact in enumerate(_item_facts(number, str(repo.root), tip))
    )
    with closing(Record(Repo(repo.root))) as record:
        record.store(*stored_facts)
    return repo


def _item_facts(number: int, workdir: str, tip: str) -> Iterator[facts.Fact]:
    run = f"run-{number}"
    started, ended, settled, _ = run_facts(run, 1, workdir, "", item=f"W-{number}", summary=SUMMARY)
    checks = (facts.CheckResult("pytest -q", "check", "passed", "48 passed", 7.6),)
    gates = tuple(facts.GateDecision(gate, "passed", "") for gate in GATES)
    held = facts.RunSettled(run, "candidate", "it waits for you", candidate=facts.Candidate(tip, "it waits for you"))
    yield from (started, ended, facts.ItemOffered(run, f"W-{number}"), facts.EvidenceRecorded(run, checks, gates))
    yield settled if number < LANDED else held


@contextmanager
def _facts_arriving(root: Path) -> Iterator[None]:
    """Keep changing the cost of a landed item inside this block, so that each snapshot has another plan."""
    stopped = threading.Event()

    def add_facts() -> None:
        worker = item_worker(FIRST_LANE, "W-0")
        with closing(Record(Repo(root))) as record:
            for number in count(2):
                if stopped.wait(FACT_INTERVAL):
                    return
                run = run_facts(f"again-{number}", number, str(root), "", item="W-0")
                record.store(*(record.draft(worker, fact) for fact in run))

    thread = threading.Thread(target=add_facts)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()


def _snapshot_ms(control: LocalControl) -> float:
    began = time.process_time()
    control.snapshot(since=time.time() // 3600 * 3600 - 86400)
    return (time.process_time() - began) * 1000


def large_plan(bench: BenchContext) -> Iterator[Measurement]:
    repo = repo_with_plan(bench.new_home())
    with repo.open_viewer() as screen:
        screen.wait_for(FIRST_LANE)
        screen.wait_until_idle()
        [opening] = screen.measure_delays(screen.press, [("6", "Longest chain")], gap=0.3)
        # The selection begins on the first open item, and the details show the title of each.
        steps = [("j", _title(LANDED + 1 + index)) for index in range(KEYS)]
        with _facts_arriving(repo.root):
            delays = screen.measure_delays(screen.press, steps, gap=0.3)
    control = LocalControl(Repo(repo.root))
    snapshots = [_snapshot_ms(control) for _ in range(6)]
    label = f"A plan of {ITEMS:,} items, while facts arrive: the slowest of {KEYS} keys"
    yield Measurement(label, max(delays), "ms", at_most=100)
    yield Measurement("  the median", median(delays), "ms")
    yield Measurement("  opening the Plan screen", opening, "ms", at_most=100)
    yield Measurement(f"  CPU time of a snapshot, with {LANDED:,} landed and {HELD} held", median(snapshots[1:]), "ms")
