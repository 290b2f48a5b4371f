"""Removes a lane's block.

The block exists only in the operator's checkout. It never lands, so removing it there lifts it.
"""

from lanes.layouts import LAYOUTS
from lanes.layouts.shared.file_editor import LaneFileEditor
from lanes.model.types import RunCount
from lanes.record.facts import BlockShared, RunsCounted
from lanes.record.store import Record
from lanes.state.worker import Worker


def lift_block(record: Record, worker: Worker) -> None:
    """Remove the lane's block from the checkout, and record that for other machines if it was shared."""
    assert worker.files.block
    LAYOUTS[worker.spec.layout].remove_block(LaneFileEditor(record.repo.root, worker.spec.paths), worker.files.block)
    if record.history(worker.name).lane_history.shared_block:
        record.add(worker.name, BlockShared(None))


def extend_spent_run_budget(record: Record, worker: Worker) -> None:
    """Allow more runs if the run budget is spent, because the operator has asked for one."""
    if worker.runs_counted and worker.is_run_budget_spent:
        used = worker.runs_counted.count.used
        record.add(worker.name, RunsCounted(RunCount(used, used + worker.extra_runs), worker.runs_counted.seen))
