"""The operating card: our few lines in the file of instructions that a repository keeps for its agents."""

import re
from pathlib import Path

from lanes.knowledge_edits import appended

INSTRUCTION_FILES = ("CLAUDE.md", "AGENTS.md")
BEGIN, END = "<!-- loop-tui:begin -->", "<!-- loop-tui:end -->"


def instruction_files(root: Path) -> list[str]:
    """Those that exist, by their real names: one is often a link to the other. A link that leads outside is none."""
    home = root.resolve()
    targets = ((root / name).resolve() for name in INSTRUCTION_FILES if (root / name).is_file())
    return list(dict.fromkeys(str(path.relative_to(home)) for path in targets if path.is_relative_to(home)))


def with_card(instructions: bytes, card: str) -> bytes:
    return appended(instructions, "\n" * bool(instructions) + f"{BEGIN}\n{card}{END}\n")


def without_card(text: str) -> str:
    return re.sub(f"{BEGIN}.*?{END}", "", text, flags=re.DOTALL)
