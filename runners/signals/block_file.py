"""Removes a lane's block.

The block exists only in the operator's checkout. It never lands, so removing it there lifts it.
"""

from lanes.layouts import LAYOUTS
from lanes.layouts.shared.file_editor import LaneFileEditor
from lanes.record.facts import BlockShared
from lanes.record.store import Record
from lanes.state.worker import Worker


def lift_block(record: Record, worker: Worker) -> None:
    """Remove the lane's block from the checkout, and record that for other machines if it was shared."""
    assert worker.files.block
    LAYOUTS[worker.spec.layout].remove_block(LaneFileEditor(record.repo.root, worker.spec.paths), worker.files.block)
    if record.history(worker.name).lane_history.shared_block:
        record.add(worker.name, BlockShared(None))
