"""Writes and removes a lane's block.

The block exists only in the operator's checkout. It never lands, so removing it there lifts it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from lanes.facts import Asking, Blocked
from lanes.files import FileCache, decode, write_text
from lanes.lane import Lane
from lanes.layouts import LAYOUTS, block_file
from lanes.layouts.desk import Desk
from lanes.model import Halt
from lanes.record import Record

if TYPE_CHECKING:  # sending a signal imports this module, and must not import the run cycle
    from runners.duty import Duty
    from runners.workspace import Workspace


def raise_block(duty: Duty, halt: Halt, *, even_if_blocked: bool = False) -> None:
    """Write a block for the lane. A block that the agent or the operator wrote is never overwritten."""
    block, paths = duty.look().block, duty.spec.paths
    desk, name = Desk(duty.repo.root, paths), paths.blocked[0]
    if block and even_if_blocked and block.path == name:
        desk.write(name, f"{block.text}\n{block_file.text_of(halt)}")
    elif block is None or even_if_blocked:
        # The transaction keeps anyone from answering the block before it is recorded as ours.
        with duty.record.transaction():
            if duty.lane.policy.in_place:
                duty.layout.raise_block(desk, halt, duty.clock.now())
            else:
                desk.write(name, block_file.text_of(halt))
            written = duty.layout.read(duty.repo.root, paths, FileCache()).block
            duty.add(Blocked(written.text if written else "", halt.for_budget, halt.asks_leave))


def lift_block(record: Record, lane: Lane) -> None:
    """Remove the lane's block from the checkout, and record that for other machines if it was shared."""
    assert lane.files.block
    LAYOUTS[lane.spec.layout].lift_block(Desk(record.repo.root, lane.spec.paths), lane.files.block)
    if record.history(lane.spec.lane).asking:
        record.add(lane.spec.lane, Asking(None))


def mirror_block(duty: Duty, workspace: Workspace) -> bool:
    """After a run, move the agent's question to the operator's checkout. Return whether it asked one."""
    paths = duty.spec.paths
    written = [path for name in paths.blocked if (path := workspace.path / name).is_file()]
    texts = [decode(path.read_bytes()) for path in written]
    for path in written:
        path.unlink()
    if block := duty.layout.read(workspace.path, paths, FileCache()).block:  # the block is in the task file
        texts.append(block_file.text_of(Halt(block.question, block.guess, block.text)))
        with workspace.desk("Move the block to the checkout") as desk:
            duty.layout.lift_block(desk, block)
    if texts:
        # Always use the lane's own block file, so that the other lanes carry on.
        target = duty.repo.root / paths.blocked[0]
        earlier = [decode(target.read_bytes())] if target.is_file() else []
        write_text(target, "\n".join(dict.fromkeys([*earlier, *texts])))
    return bool(texts)
