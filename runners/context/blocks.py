"""Writes a lane's block in the operator's checkout. It never lands, so removing it there lifts it."""

from msgspec import structs

from lanes.layouts.shared import block_file
from lanes.layouts.shared.file_editor import LaneFileEditor
from lanes.layouts.shared.file_reader import LaneFileReader
from lanes.model.types import BlockRequest
from lanes.record.facts import BlockWritten
from lanes.repo.own_writes import logging_writes
from lanes.util.files import FileCache, decode, write_bytes, write_text
from lanes.util.masking import mask, mask_added
from lanes.util.text import one_line
from runners.context.recorder import Recorder
from runners.context.worker_context import WorkerContext
from runners.workspace.factory import workspace_class
from runners.workspace.lane_clone import CloneWorkspace


def raise_block(recorder: Recorder, request: BlockRequest, *, even_if_blocked: bool = False) -> None:
    """Write a block for the worker's item, or for the lane. One that the agent or the operator wrote stays."""
    context = recorder.context
    worker, paths = context.reload(), context.spec.paths
    block = worker.block
    if request.stops_lane and context.spec.is_item:
        block, paths = worker.lane_block, structs.replace(paths, blocked=paths.blocked[1:])
    editor, name = LaneFileEditor(context.repo.root, paths), paths.blocked[0]
    if block and even_if_blocked and block.path == name:
        editor.write(name, f"{block.text}\n{block_file.format_block(request)}")
    elif block is None or even_if_blocked:
        # The transaction keeps anyone from answering the block before it is recorded as ours.
        with context.record.transaction():
            workspace_class(context.worker.settings).write_block(context.layout, editor, request, context.clock.now())
            written = context.layout.read_lane_files(context.repo.root, paths, FileCache()).block
            recorder.add(BlockWritten(written.text if written else "", request.for_budget, request.asks_permission))
        _note_question(recorder, request.question)


def _note_question(recorder: Recorder, question: str) -> None:
    """Put an item's question into its activity. Its lane goes on, so no reason for a stop shows it."""
    if recorder.context.spec.is_item and (run := recorder.context.history().latest_run_id):
        recorder.note(run, "retry", f"it waits for your answer: {one_line(question, 500)}")


def mask_block_files(context: WorkerContext) -> None:
    """After a run in the operator's checkout, mask the secrets in the agent's question."""
    for path in (context.repo.root / name for name in context.spec.paths.blocked):
        if path.is_file() and (masked := mask_added(b"", data := path.read_bytes())) != data:
            write_bytes(path, masked)


def move_block_to_checkout(recorder: Recorder, workspace: CloneWorkspace) -> bool:
    """After a run, move the agent's question to the operator's checkout. Return whether it asked one."""
    context, paths = recorder.context, recorder.context.spec.paths
    base = context.repo_state.base or "HEAD"
    misplaced = (each for each in paths.misplaced_blocked if not workspace.file_before_work(base, each))
    written = [path for name in (*paths.blocked, *misplaced) if (path := workspace.path / name).is_file()]
    texts = [decode(path.read_bytes()) for path in written]
    for path in written:
        path.unlink()
    # With the block files gone, a block that is still there is in the task file.
    if block := context.layout.read_lane_files(workspace.path, paths, FileCache()).block:
        texts.append(block_file.format_block(BlockRequest(block.question, block.guess, block.text)))
        with workspace.edit_files("Move the block to the checkout") as editor:
            context.layout.remove_block(editor, block)
    if texts:
        # Always use the worker's own block file, so that the other items and lanes carry on.
        target = context.repo.root / paths.blocked[0]
        earlier = [decode(target.read_bytes())] if target.is_file() else []
        with logging_writes(context.repo.root, paths.blocked[0]):
            write_text(target, "\n".join(dict.fromkeys([*earlier, *map(mask, texts)])))
        if block := LaneFileReader(context.repo.root, FileCache()).first_block(paths.blocked[0]):
            _note_question(recorder, block.question)
    return bool(texts)
