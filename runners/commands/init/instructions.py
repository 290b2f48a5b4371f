"""Adds the operating card, our block of agent instructions, to the repository's CLAUDE.md or AGENTS.md."""

import shutil
from os.path import lexists
from pathlib import Path

from lanes.formats.instructions_block import BEGIN_MARKER, INSTRUCTION_FILES, instruction_files, with_instructions_block
from lanes.util.files import read_text, write_bytes
from runners.commands.init.writer import InitWriter


def file_that_lacks_card(root: Path) -> str | None:
    """Return the file to which `add_operating_card` would add the card, or None if it would add none."""
    names = instruction_files(root)
    if any(BEGIN_MARKER in (read_text(root, name) or "") for name in names):
        return None
    return next(iter(names or [name for name in INSTRUCTION_FILES if not lexists(root / name)]), None)


def add_operating_card(files: InitWriter, card: str, *, renew: bool) -> None:
    """Append the card to an instruction file, creating the file if there is none.

    A card that is already there is replaced only with `renew`, after a backup.
    """
    names = instruction_files(files.root)
    if not names:
        if not any(files.write(name, with_instructions_block(b"", card).decode()) for name in INSTRUCTION_FILES):
            files.remarks.append(
                "wrote no instructions for agents: CLAUDE.md and AGENTS.md are not files of this repository"
            )
        return
    file_with_card = next((name for name in names if BEGIN_MARKER in (read_text(files.root, name) or "")), None)
    path = files.root / (file_with_card or names[0])
    old = path.read_bytes()
    new = with_instructions_block(old, card)
    if file_with_card is None:
        with path.open("ab") as file:
            file.write(new[len(old) :])
        files.remarks.append(f"added the loop's instructions for agents to {names[0]}")
    elif renew and new != old:
        shutil.copy2(path, files.prepare_backup_path(file_with_card))
        write_bytes(path, new)
        files.remarks.append(f"updated the loop's instructions for agents in {file_with_card}")
