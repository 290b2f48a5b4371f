"""Edits the block of lines that loop-tui keeps in a repository's CLAUDE.md or AGENTS.md."""

import re
from pathlib import Path

from lanes.files import decode, edited, line_end
from lanes.knowledge_edits import appended
from lanes.pattern import Pattern

INSTRUCTION_FILES = ("CLAUDE.md", "AGENTS.md")
BEGIN, END = "<!-- loop-tui:begin -->", "<!-- loop-tui:end -->"

_CARD = Pattern(f"{BEGIN}(?:(?!{BEGIN}).)*?{END}", re.DOTALL)  # text after an unclosed BEGIN is the operator's


def instruction_files(root: Path) -> list[str]:
    """Return the instruction files that exist, by their real relative paths.

    One is often a symlink to the other, and is then listed once. A symlink that leaves the repository is skipped.
    """
    home = root.resolve()
    targets = ((root / name).resolve() for name in INSTRUCTION_FILES if (root / name).is_file())
    return list(dict.fromkeys(str(path.relative_to(home)) for path in targets if path.is_relative_to(home)))


def with_card(instructions: bytes, card: str) -> bytes:
    """Return the file with our block replaced, or appended if it has none."""
    block = f"{BEGIN}\n{card}{END}"

    def renewed(old: re.Match[str]) -> str:
        """Return the new block with the old block's line endings, or the file's if the old block has none."""
        return block.replace("\n", line_end(old[0] if {"\r", "\n"} & set(old[0]) else old.string))

    if _CARD.search(decode(instructions)):
        return edited(instructions, lambda text: _CARD.sub(renewed, text, count=1))
    separator = "\n" if instructions else ""
    return appended(instructions, f"{separator}{block}\n")


def without_card(text: str) -> str:
    return _CARD.sub("", text)
