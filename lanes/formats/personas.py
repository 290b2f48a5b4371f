"""Reads the personas that a lane's runs take in turn: a JSON list, and a Markdown file of instructions for each."""

import posixpath
import re
from pathlib import Path

import msgspec

from lanes.formats.json_file import parse_json
from lanes.model.types import Persona
from lanes.util.errors import FileError
from lanes.util.files import FileCache
from lanes.util.text import one_line

DEFAULT_PERSONAS = "default"

_PACKAGED_DIR = Path(__file__).with_name("default_personas")
_LIST_FILE = "personas.json"


class PersonaEntry(msgspec.Struct, frozen=True):
    """One persona as the JSON list gives it."""

    id: str
    name: str | None = None
    description: str | None = None
    instructions: tuple[str, ...] | str | None = None
    history: int | None = msgspec.field(default=None, name="showGlobalHistory")


def read_personas(root: Path, cache: FileCache, setting: str) -> tuple[Persona, ...]:
    """Return the personas with their instructions. `setting` is the path of their list, or `default`."""
    if setting == DEFAULT_PERSONAS:
        root, setting = _PACKAGED_DIR, _LIST_FILE
    entries = cache.read(root, setting, parse_persona_list)
    if entries is None:
        raise FileError(setting, f"there is no such file; write it, or set `personas: {DEFAULT_PERSONAS}`")
    return tuple(
        Persona(
            entry.id,
            one_line(entry.name or "", 80) or entry.id,
            (entry.description or "").strip(),
            _instructions(root, cache, setting, entry),
            entry.history or 0,
        )
        for entry in entries
    )


def default_persona_list(cache: FileCache) -> tuple[PersonaEntry, ...]:
    """Return the entries of the packaged list of personas."""
    return cache.read(_PACKAGED_DIR, _LIST_FILE, parse_persona_list) or ()


def default_persona_files(folder: str) -> dict[str, str]:
    """Return the text of each packaged persona file, by the path that it would have in `folder`."""
    files = [_PACKAGED_DIR / _LIST_FILE, *sorted(_PACKAGED_DIR.glob("personas/*.md"))]
    return {f"{folder}/{file.relative_to(_PACKAGED_DIR)}": file.read_text(encoding="utf-8") for file in files}


def parse_persona_list(text: str, name: str) -> tuple[PersonaEntry, ...]:
    """Parse a list of personas. Raises FileError if it is empty or has an invalid or repeated entry."""
    entries = parse_json(text, name, tuple[PersonaEntry, ...])
    if not entries:
        raise FileError(name, "lists no persona")
    seen: set[str] = set()
    for entry in entries:
        if problem := _entry_problem(entry, seen):
            raise FileError(name, f"persona {entry.id[:60]!r} {problem}", _line_of(text, entry.id))
        seen.add(entry.id)
    return entries


def _entry_problem(entry: PersonaEntry, seen: set[str]) -> str | None:
    """Return what is wrong with the entry, or None if nothing is."""
    if not re.fullmatch(r"\w(?:[\w. -]{0,78}\w)?", entry.id):
        return "needs an id of letters, digits, `-` and `_`, because the id names its file"
    if entry.id in seen:
        return "is listed twice"
    return "has a showGlobalHistory below 0" if (entry.history or 0) < 0 else None


def _line_of(text: str, persona: str) -> int | None:
    places = [found.start() for found in re.finditer(rf'"id"\s*:\s*"{re.escape(persona)}"', text)]
    return text.count("\n", 0, places[-1]) + 1 if places else None


def persona_path(list_path: str, entry: PersonaEntry) -> str:
    """Return the path of a persona's instruction file, given the path of the list."""
    return posixpath.join(posixpath.dirname(list_path), "personas", f"PERSONA-{entry.id}.md")


def _instructions(root: Path, cache: FileCache, list_path: str, entry: PersonaEntry) -> str:
    """Return a persona's instructions: from its file, or else from the list, which is the older form."""
    name = persona_path(list_path, entry)
    if (text := cache.read(root, name, _stripped)) is not None:
        return text
    if entry.instructions is None:
        raise FileError(name, f"there is no such file, but {list_path} lists the persona `{entry.id}`")
    if isinstance(entry.instructions, str):
        return entry.instructions.strip()
    return "\n".join(f"- {line.strip()}" for line in entry.instructions)


def _stripped(text: str, name: str) -> str:
    return text.strip()
