"""The rows of the table, by the names that `make bench ROWS=…` takes."""

from collections.abc import Callable, Iterator

from benchmarks.bench import BenchContext
from benchmarks.figures import Measurement
from benchmarks.rows import (
    cancel,
    confinement,
    diff,
    engine_time,
    floods,
    growth,
    hook,
    idle,
    long_log,
    plan,
    spend,
    start,
    streams,
    throughput,
    workspace,
)

ROWS: dict[str, Callable[[BenchContext], Iterator[Measurement]]] = {
    "frame": start.first_frame,
    "large": start.large_first_frame,
    "status": start.status,
    "idle": idle.idle,
    "stream": streams.five_lanes,
    "line": streams.quiet_line,
    "flood": floods.flood,
    "link": streams.slow_link,
    "tail": long_log.end_of_log,
    "plan": plan.large_plan,
    "spend": spend.month_of_spending,
    "diff": diff.large_diff,
    "queue": throughput.merge_queue,
    "levels": throughput.dependent_levels,
    "engine": engine_time.between_runs,
    "cancel": cancel.cancel,
    "sandbox": confinement.added_to_a_start,
    "hook": hook.hook_call,
    "waiting": idle.waiting_supervisor,
    "workspace": workspace.new_workspace,
    "growth": growth.tenfold,
    "gigabyte": floods.gigabyte,
}
