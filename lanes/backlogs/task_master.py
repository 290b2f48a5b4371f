"""Reads Task Master's tasks.json."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from lanes.backlogs.entries import Entry, digest_of, labelled_texts, rank_of, state_of, without_parents
from lanes.formats.json_file import parse_json
from lanes.util.errors import FileError
from lanes.util.text import one_line

TOOL, PATH, STATE_FILE = "Task Master", ".taskmaster/tasks/tasks.json", "state.json"
DEFAULT_TAG = "master"

_Id = int | float | str


class _Task(Struct, rename="camel"):
    id: _Id
    title: str | None = None
    description: str | None = None
    details: str | None = None
    test_strategy: str | None = None
    status: str | None = None
    priority: str | int | None = None
    dependencies: tuple[_Id, ...] | None = None
    subtasks: "tuple[_Task, ...] | None" = None


class _Tag(Struct):
    tasks: tuple[_Task, ...]


class _State(Struct, rename="camel"):
    current_tag: str = DEFAULT_TAG


def current_tag(text: str, name: str) -> str:
    """Return the tag that Task Master's state file names."""
    return parse_json(text, name, _State).current_tag


def parse_entries(text: str, name: str, wanted_tag: str = DEFAULT_TAG) -> tuple[str, tuple[Entry, ...]]:
    """Return the tag that was read, and its tasks by priority. A task with subtasks is replaced by them.

    That tag is the wanted one, or else the first that has tasks. An older file has no tags.
    """
    document = parse_json(text, name, dict[str, Any])
    tags = {DEFAULT_TAG: document} if isinstance(document.get("tasks"), list) else document
    tags = {tag: value for tag, value in tags.items() if isinstance(value, dict) and "tasks" in value}
    if not tags:
        raise FileError(name, "expected Task Master's `tasks`")
    tag = wanted_tag if wanted_tag in tags else max(tags, key=lambda each: bool(tags[each]["tasks"]))
    try:
        tasks = msgspec.convert(tags[tag], _Tag).tasks
    except msgspec.ValidationError as error:
        raise FileError(name, one_line(f"tag {tag}: {error}")) from error
    prefix = "" if tag == DEFAULT_TAG else f"{tag}/"
    in_order = sorted(tasks, key=lambda task: rank_of(str(task.priority or "")))
    entries = [entry for task in in_order for entry in _entries_of(task, prefix)]
    seen: set[str] = set()
    for entry in entries:
        if entry.key in seen:
            raise FileError(name, f"two tasks have the id `{one_line(entry.id, 60)}`")
        seen.add(entry.key)
    return tag, without_parents(entries)


def _entries_of(task: _Task, prefix: str) -> Iterator[Entry]:
    """Yield the task and its subtasks. If none of these has a dependency, each follows the one before it."""
    own = _to_entry(task, _text(task.id), prefix, {})
    yield own
    subtasks = task.subtasks or ()
    ids = {_text(each.id): f"{own.id}.{_text(each.id).removeprefix(f'{own.id}.')}" for each in subtasks}
    is_chain, previous = not any(each.dependencies for each in subtasks), tuple[str, ...]()
    for subtask in subtasks:
        entry = _to_entry(subtask, ids[_text(subtask.id)], prefix, ids)
        state = entry.state if own.state in ("open", "started") or entry.state == "done" else own.state
        yield msgspec.structs.replace(entry, parent=own.key, state=state, depends=previous or entry.depends)
        previous = (entry.key,) if is_chain and state in ("open", "started") else previous


def _to_entry(task: _Task, task_id: str, prefix: str, siblings: Mapping[str, str]) -> Entry:
    """Convert a task. A subtask's dependency is on a sibling if one has that id, and otherwise on a task."""
    others = {key: value for key, value in siblings.items() if value != task_id}
    return Entry(
        key=prefix + task_id,
        id=task_id,
        title=task.title or "",
        details=labelled_texts(("", task.description), ("", task.details), ("How to test it", task.test_strategy)),
        state=state_of(task.status or ""),
        depends=tuple(prefix + others.get(_text(each), _text(each)) for each in task.dependencies or ()),
        digest=digest_of(prefix, *task_id.split("."), task.title or ""),
    )


def _text(task_id: _Id) -> str:
    return str(task_id).removesuffix(".0") if isinstance(task_id, float) else str(task_id)
