"""Adds the operating card, our block of agent instructions, to the repository's CLAUDE.md or AGENTS.md."""

import shutil

from lanes.card import BEGIN, INSTRUCTION_FILES, instruction_files, with_card
from lanes.files import read_text, write_bytes
from lanes.new_files import NewFiles


def add_card(files: NewFiles, card: str, *, renew: bool) -> None:
    """Append the card to an instruction file, creating the file if there is none.

    A card that is already there is replaced only with `renew`, after a backup.
    """
    names = instruction_files(files.root)
    if not names:
        if not any(files.write(name, with_card(b"", card).decode()) for name in INSTRUCTION_FILES):
            files.remarks.append("wrote no operating card: CLAUDE.md and AGENTS.md are no files of this repository")
        return
    holder = next((name for name in names if BEGIN in (read_text(files.root, name) or "")), None)
    path = files.root / (holder or names[0])
    old = path.read_bytes()
    new = with_card(old, card)
    if holder is None:
        with path.open("ab") as file:
            file.write(new[len(old) :])
        files.remarks.append(f"added the operating card to {names[0]}")
    elif renew and new != old:
        shutil.copy2(path, files.place_to_save(holder))
        write_bytes(path, new)
        files.remarks.append(f"renewed the operating card in {holder}")
