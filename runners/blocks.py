"""The lane's block lives in the operator's checkout alone. It never lands, so removing it there lifts it."""

from lanes.facts import Blocked
from lanes.files import decode, write_text
from lanes.layouts import block_file
from lanes.model import Halt
from runners.duty import Duty
from runners.workspace import Workspace


def raise_block(duty: Duty, halt: Halt, *, even_if_blocked: bool = False) -> None:
    """The agent's own question, or the operator's, is never overwritten."""
    block, name = duty.look().block, duty.spec.paths.blocked[0]
    text = block_file.text_of(halt)
    if block is None or (even_if_blocked and block.path != name):
        duty.add(Blocked(text, halt.for_budget))
        write_text(duty.repo.root / name, text)
    elif even_if_blocked:
        write_text(duty.repo.root / name, f"{block.text}\n{text}")


def clear_blocks(duty: Duty, workspace: Workspace) -> None:
    """Before a run: any block that is still about has been lifted or has lapsed."""
    if duty.lane.files.block and duty.lane.block_is_ours:
        (duty.repo.root / duty.lane.files.block.path).unlink(missing_ok=True)
    for name in duty.spec.paths.blocked:
        (workspace.path / name).unlink(missing_ok=True)


def mirror_block(duty: Duty, workspace: Workspace) -> bool:
    """After a run: move the agent's question to the checkout. Returns whether it asked one."""
    written = [path for name in duty.spec.paths.blocked if (path := workspace.path / name).is_file()]
    if written:
        # Always as the lane's own, so that the other lanes carry on.
        target = duty.repo.root / duty.spec.paths.blocked[0]
        texts = [path.read_bytes() for path in (target, *written) if path.is_file()]
        write_text(target, "\n".join(dict.fromkeys(map(decode, texts))))
        for path in written:
            path.unlink()
    return bool(written)
