"""Writes and removes a lane's block.

The block exists only in the operator's checkout. It never lands, so removing it there lifts it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from lanes.facts import BlockShared, BlockWritten
from lanes.files import FileCache, decode, write_text
from lanes.lane import Worker
from lanes.layouts import LAYOUTS, block_file
from lanes.layouts.desk import LaneFileEditor
from lanes.model import BlockRequest
from lanes.record import Record

if TYPE_CHECKING:  # sending a signal imports this module, and must not import the run cycle
    from runners.duty import WorkerContext
    from runners.workspace import WorktreeWorkspace


def raise_block(context: WorkerContext, request: BlockRequest, *, even_if_blocked: bool = False) -> None:
    """Write a block for the lane. A block that the agent or the operator wrote is never overwritten."""
    block, paths = context.reload().block, context.spec.paths
    editor, name = LaneFileEditor(context.repo.root, paths), paths.blocked[0]
    if block and even_if_blocked and block.path == name:
        editor.write(name, f"{block.text}\n{block_file.format_block(request)}")
    elif block is None or even_if_blocked:
        # The transaction keeps anyone from answering the block before it is recorded as ours.
        with context.record.transaction():
            if context.worker.settings.in_place:
                context.layout.write_block(editor, request, context.clock.now())
            else:
                editor.write(name, block_file.format_block(request))
            written = context.layout.read_lane_files(context.repo.root, paths, FileCache()).block
            context.add(BlockWritten(written.text if written else "", request.for_budget, request.asks_permission))


def lift_block(record: Record, worker: Worker) -> None:
    """Remove the lane's block from the checkout, and record that for other machines if it was shared."""
    assert worker.files.block
    LAYOUTS[worker.spec.layout].remove_block(LaneFileEditor(record.repo.root, worker.spec.paths), worker.files.block)
    if record.history(worker.spec.lane).shared_block:
        record.add(worker.spec.lane, BlockShared(None))


def move_block_to_checkout(context: WorkerContext, workspace: WorktreeWorkspace) -> bool:
    """After a run, move the agent's question to the operator's checkout. Return whether it asked one."""
    paths = context.spec.paths
    written = [path for name in paths.blocked if (path := workspace.path / name).is_file()]
    texts = [decode(path.read_bytes()) for path in written]
    for path in written:
        path.unlink()
    if block := context.layout.read_lane_files(
        workspace.path, paths, FileCache()
    ).block:  # the block is in the task file
        texts.append(block_file.format_block(BlockRequest(block.question, block.guess, block.text)))
        with workspace.edit_files("Move the block to the checkout") as editor:
            context.layout.remove_block(editor, block)
    if texts:
        # Always use the lane's own block file, so that the other lanes carry on.
        target = context.repo.root / paths.blocked[0]
        earlier = [decode(target.read_bytes())] if target.is_file() else []
        write_text(target, "\n".join(dict.fromkeys([*earlier, *texts])))
    return bool(texts)
