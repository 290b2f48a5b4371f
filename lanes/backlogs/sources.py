"""Ties a plan's item to its entry in a backlog, through the item's `Source:` line."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from lanes.backlogs.entries import Entry
from lanes.formats.json_file import parse_json
from lanes.model.types import Item
from lanes.util.files import read_text, write_text
from lanes.util.locks import Lock

ListTool = Literal["Kiro", "Spec Kit", "OpenSpec", "Markdown"]

LIST_FOLDERS: dict[ListTool, str] = {"Kiro": ".kiro/specs", "OpenSpec": "openspec/changes", "Spec Kit": "specs"}
PASTED = "(pasted)"  # the path of a checklist that has no file
ISSUES = "(issues)"  # the path of the forge's issues, whatever their label, so that none is imported twice

_LANDED_FILE = "landed-sources.json"


class Source(NamedTuple):
    """Where an item comes from. It is written as `PATH#KEY`, or as `PATH#KEY@DIGEST`."""

    path: str
    key: str  # empty if the entry has no id
    digest: str = ""

    def __str__(self) -> str:
        return f"{self.path}#{quote(self.key)}" + (f"@{self.digest}" if self.digest else "")

    @classmethod
    def parse(cls, text: str) -> "Source":
        path, _, rest = text.rpartition("#")
        key, _, digest = rest.partition("@")
        return cls(path, unquote(key), digest)

    @property
    def can_be_ticked(self) -> bool:
        """Whether it is in a Markdown or text file of the repository. A plan can name any path, so this is checked."""
        path = PurePosixPath(self.path)
        is_inside = not (path.is_absolute() or self.path.startswith("(") or {"..", ".git"} & {*path.parts})
        return is_inside and path.suffix.lower() in (".md", ".markdown", ".txt", "")


def tool_of_list(path: str) -> ListTool:
    """Return the tool that keeps a Markdown list of tasks at this path."""
    tools = (tool for tool, top in LIST_FOLDERS.items() if re.search(rf"(?:^|/){re.escape(top)}/.+/tasks\.md$", path))
    return next(tools, "Markdown")


def shown_path(path: str) -> str:
    """Return a backlog's path for the operator, without the mark that tells files outside the repository apart."""
    return {PASTED: "the checklist", ISSUES: "the issues"}.get(path) or re.sub(r"^\(outside \w+\) ", "", path)


def source_of(item: Item) -> Source | None:
    names = item.listed("source") if "#" in item.detail else ()
    return next((source for source in map(Source.parse, names) if source.path and (source.key or source.digest)), None)


def imports_from(task: str, path: str) -> bool:
    """Return whether a task file's text has an item from the backlog at this path."""
    return re.search(rf'[`"]{re.escape(path)}(?:/[^\n#]*)?#', task) is not None


def match_entries(sources: Iterable[Source], entries: Sequence[Entry]) -> dict[Source, Entry]:
    """Return the entry that each source stands for, where it is still there. All must be of one backlog.

    A list may be numbered anew or reworded, so an entry is known by its title first, and then by its id.
    """
    wanted, by_digest = list(sources), {entry.digest: entry for entry in entries if entry.digest}
    found = {source: by_digest[source.digest] for source in wanted if source.digest in by_digest}
    taken = {entry.key for entry in found.values()}
    by_key = {entry.key: entry for entry in entries if entry.key not in taken}
    return found | {source: by_key[source.key] for source in wanted if source not in found and source.key in by_key}


def landed_sources(state_dir: Path) -> list[Source]:
    """Return the entries that have landed from backlogs that are never written, and so still list them as open."""
    text = read_text(state_dir, _LANDED_FILE)
    return [] if text is None else list(map(Source.parse, parse_json(text, _LANDED_FILE, list[str])))


def note_landed(state_dir: Path, source: Source, *, is_landed: bool) -> None:
    """Add the source to those that have landed, or take it out."""
    with Lock(state_dir / f"{_LANDED_FILE}.lock").acquired():  # the items of one batch finish at the same time
        others = [each for each in landed_sources(state_dir) if each != source]
        write_text(state_dir / _LANDED_FILE, json.dumps([*map(str, others), *([str(source)] if is_landed else [])]))
