"""Reads a Beads backlog. Its file is an export of a database, so it must not be written."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from lanes.formats.json_file import json_lines, parse_json
from lanes.model.types import Item, Task, WatchedLane
from lanes.state.external_processes import ExternalProcess
from lanes.util.errors import FileError
from lanes.util.files import FileCache
from lanes.util.text import alnum_key, one_line

NAME, PATH = "beads", ".beads/issues.jsonl"


class _Dependency(Struct):
    depends_on_id: str
    type: str = "blocks"


class _Issue(Struct):
    id: str
    title: str | None = None
    status: str = "open"
    issue_type: str = ""
    priority: int | None = None  # the lowest goes first
    dependencies: tuple[_Dependency, ...] | None = None

    def has_status(self, word: str) -> bool:
        return alnum_key(self.status) == alnum_key(word)

    def linked(self, kind: str) -> list[str]:
        return [each.depends_on_id for each in self.dependencies or () if alnum_key(each.type) == alnum_key(kind)]


def read_lane(root: Path, cache: FileCache, processes: Sequence[ExternalProcess]) -> WatchedLane | None:
    """Return the backlog as a lane, or None if the repository has none. Raises FileError."""
    return cache.read(root, PATH, parse_backlog)


def parse_backlog(text: str, name: str) -> WatchedLane:
    """Parse the export. An epic is no work, and a tombstone is a deleted issue, so neither is an item."""
    issues = {key: each for key, each in _parse_issues(text, name).items() if not each.has_status("tombstone")}
    work = [each for each in issues.values() if alnum_key(each.issue_type) != "epic"]
    if not work:
        return WatchedLane(NAME, name, "idle", f"{name} {'has no issue to work on' if text.strip() else 'is empty'}")
    work.sort(key=lambda each: (each.priority is None, each.priority))
    items = {
        each.id: Item(
            one_line(": ".join(filter(None, (each.id, each.title)))),
            each.has_status("closed"),
            id=each.id,
            needs=_blockers(each, issues),
        )
        for each in work
    }
    ready = [items[each.id] for each in work if each.has_status("open") and not items[each.id].needs]
    started = sum(each.has_status("in_progress") for each in work)
    reason = f"{len(ready)} ready" + (f", {started} in progress" if started else "")
    task = Task("Beads backlog", items=tuple(items.values()), next_step=ready[0].text if ready else "")
    is_finished = all(item.done for item in task.items)
    return WatchedLane(NAME, name, "idle", "every issue is closed" if is_finished else reason, task)


def _parse_issues(text: str, name: str) -> dict[str, _Issue]:
    """Return the issues by id. Of two lines with one id, as a merge leaves them, the later one counts."""
    issues = {}
    for number, line in json_lines(text):
        try:
            issue = parse_json(line, name, _Issue)
        except FileError as error:
            raise FileError(name, error.cause, number) from None
        issues[issue.id] = issue
    return issues


def _blockers(issue: _Issue, issues: Mapping[str, _Issue]) -> tuple[str, ...]:
    """Return the ids of the issues that block this one, or its parent, and are not closed."""
    parents = (issues[key] for key in issue.linked("parent-child") if key in issues)
    keys = dict.fromkeys(key for each in (issue, *parents) for key in each.linked("blocks"))
    return tuple(key for key in keys if key in issues and key != issue.id and not issues[key].has_status("closed"))
