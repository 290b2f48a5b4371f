"""The operating card: our few lines in the file of instructions that a repository keeps for its agents."""

import re
from pathlib import Path

from lanes.files import decode, edited, line_end
from lanes.knowledge_edits import appended
from lanes.pattern import Pattern

INSTRUCTION_FILES = ("CLAUDE.md", "AGENTS.md")
BEGIN, END = "<!-- loop-tui:begin -->", "<!-- loop-tui:end -->"

_CARD = Pattern(f"{BEGIN}(?:(?!{BEGIN}).)*?{END}", re.DOTALL)  # what follows a lone BEGIN is the operator's


def instruction_files(root: Path) -> list[str]:
    """Those that exist, by their real names: one is often a link to the other. A link that leads outside is none."""
    home = root.resolve()
    targets = ((root / name).resolve() for name in INSTRUCTION_FILES if (root / name).is_file())
    return list(dict.fromkeys(str(path.relative_to(home)) for path in targets if path.is_relative_to(home)))


def with_card(instructions: bytes, card: str) -> bytes:
    """In place of the one that is there, or else at the end."""
    block = f"{BEGIN}\n{card}{END}"

    def renewed(old: re.Match[str]) -> str:
        """With the line ends that it has, if it has any."""
        return block.replace("\n", line_end(old[0] if {"\r", "\n"} & set(old[0]) else old.string))

    if _CARD.search(decode(instructions)):
        return edited(instructions, lambda text: _CARD.sub(renewed, text, count=1))
    return appended(instructions, "\n" * bool(instructions) + block + "\n")


def without_card(text: str) -> str:
    return _CARD.sub("", text)
