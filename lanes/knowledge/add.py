"""Adds a lesson: its entry file, and its line in the index."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from lanes.knowledge.read import INDEX_FILE, KNOWLEDGE_DIR, NEW_INDEX, format_lesson_id, index_lines, number_from_path
from lanes.util.files import append_lines, list_names, make_folder, read_text
from lanes.util.text import one_line, to_printable
from lanes.util.times import format_iso


def add_lesson(
    root: Path, text: str, triggers: Mapping[str, Sequence[str]], *, evidence: str, confirmed: bool, at: float
) -> str:
    """Write a lesson under the next free id, add it to the index, and return the path of its file."""
    index = read_text(root, INDEX_FILE)
    numbers = [number_from_path(f"{KNOWLEDGE_DIR}/{name}") or 0 for name in list_names(root / KNOWLEDGE_DIR)]
    key = format_lesson_id(max([0, *numbers, *(number for number, _ in index_lines(index or ""))]) + 1)
    entry = [
        "---",
        f"id: {key}",
        "type: gotcha",
        f"status: {'confirmed' if confirmed else 'guess'}",
        "scope: project",
        "triggers:",
        *(f"  {kind}: [{', '.join(map(_quoted, words))}]" for kind, words in triggers.items()),
        f"evidence: {_quoted(evidence)}",
        f"created: {format_iso(at)[:10]}",
        "fired: 0",
        "helped: 0",
        "---",
        to_printable(text).strip(),
    ]
    path = f"{KNOWLEDGE_DIR}/{key}.md"
    make_folder(root / KNOWLEDGE_DIR)
    with (root / path).open("x", encoding="utf-8") as file:
        file.write("\n".join(entry) + "\n")

    trigger = next((words[0] for words in triggers.values() if words), "")
    line = one_line(f"{key} · {one_line(trigger, 80).replace('·', ' ')} · {one_line(text, 200)}")
    old = NEW_INDEX.encode() if index is None else (root / INDEX_FILE).read_bytes()
    (root / INDEX_FILE).write_bytes(append_lines(old, line + "\n"))
    return path


def _quoted(text: str) -> str:
    return yaml.safe_dump(to_printable(text), default_style='"', allow_unicode=True, width=sys.maxsize).rstrip("\n")
