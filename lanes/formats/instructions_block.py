"""Edits the block of lines that loop-tui keeps in a repository's CLAUDE.md or AGENTS.md."""

import re
from pathlib import Path

from lanes.util.files import append_lines, decode, edit_text, line_end

INSTRUCTION_FILES = ("CLAUDE.md", "AGENTS.md")
BEGIN_MARKER, END_MARKER = "<!-- loop-tui:begin -->", "<!-- loop-tui:end -->"

# The text after a BEGIN that is never closed is the operator's.
_BLOCK = re.compile(f"{BEGIN_MARKER}(?:(?!{BEGIN_MARKER}).)*?{END_MARKER}", re.DOTALL)


def instruction_files(root: Path) -> list[str]:
    """Return the instruction files that exist, by their real relative paths.

    One is often a symlink to the other, and is then listed once. A symlink that leaves the repository is skipped.
    """
    real_root = root.resolve()
    targets = ((root / name).resolve() for name in INSTRUCTION_FILES if (root / name).is_file())
    return list(dict.fromkeys(str(path.relative_to(real_root)) for path in targets if path.is_relative_to(real_root)))


def with_instructions_block(instructions: bytes, content: str) -> bytes:
    """Return the file with our block replaced, or appended if it has none."""
    block = f"{BEGIN_MARKER}\n{content}{END_MARKER}"

    def replacement(old: re.Match[str]) -> str:
        """Return the new block with the old block's line endings, or the file's if the old block has none."""
        return block.replace("\n", line_end(old[0] if {"\r", "\n"} & set(old[0]) else old.string))

    if _BLOCK.search(decode(instructions)):
        return edit_text(instructions, lambda text: _BLOCK.sub(replacement, text, count=1))
    separator = "\n" if instructions else ""
    return append_lines(instructions, f"{separator}{block}\n")


def without_instructions_block(text: str) -> str:
    return _BLOCK.sub("", text)


def with_instructions_block_removed(instructions: bytes) -> bytes:
    """Return the file without our block, and without the line ends that were added with it."""
    end = r"(?:\r\n|\r|\n)"
    pattern = re.compile(rf"(?:(?<=[\r\n])(?<!\r(?=\n)){end})?{_BLOCK.pattern}{end}?", re.DOTALL)
    return edit_text(instructions, lambda text: pattern.sub("", text))
