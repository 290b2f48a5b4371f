"""Adds a lesson: its entry file, and its line in the index."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from lanes.files import names_in, read_text
from lanes.knowledge import FOLDER, INDEX, entry_id, entry_number, index_lines
from lanes.knowledge_edits import appended
from lanes.layouts import DEFAULT_LAYOUT
from lanes.text import one_line, plain
from lanes.times import stamp


def add_lesson(
    root: Path, text: str, triggers: Mapping[str, Sequence[str]], *, evidence: str, confirmed: bool, at: float
) -> str:
    """Write a lesson under the next free id, add it to the index, and return the path of its file."""
    index = read_text(root, INDEX)
    numbers = [entry_number(f"{FOLDER}/{name}") or 0 for name in names_in(root / FOLDER)]
    key = entry_id(max([0, *numbers, *(number for number, _ in index_lines(index or ""))]) + 1)
    entry = [
        "---",
        f"id: {key}",
        "type: gotcha",
        f"status: {'confirmed' if confirmed else 'guess'}",
        "scope: project",
        "triggers:",
        *(f"  {kind}: [{', '.join(map(_quoted, words))}]" for kind, words in triggers.items()),
        f"evidence: {_quoted(evidence)}",
        f"created: {stamp(at)[:10]}",
        "fired: 0",
        "helped: 0",
        "---",
        plain(text).strip(),
    ]
    path = f"{FOLDER}/{key}.md"
    (root / FOLDER).mkdir(parents=True, exist_ok=True)
    with (root / path).open("x", encoding="utf-8") as file:
        file.write("\n".join(entry) + "\n")

    trigger = next((words[0] for words in triggers.values() if words), "")
    line = one_line(f"{key} · {one_line(trigger, 80).replace('·', ' ')} · {one_line(text, 200)}")
    old = DEFAULT_LAYOUT.common_files()[INDEX].encode() if index is None else (root / INDEX).read_bytes()
    (root / INDEX).write_bytes(appended(old, line + "\n"))
    return path


def _quoted(text: str) -> str:
    return yaml.safe_dump(plain(text), default_style='"', allow_unicode=True, width=sys.maxsize).rstrip("\n")
