"""Reads the task files of Backlog.md, and sets a task's status."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from lanes.backlogs.entries import Entry, EntryState, rank_of, state_of, without_parents
from lanes.formats.yaml_tree import parse_yaml
from lanes.util.errors import FileError
from lanes.util.files import list_names, read_text
from lanes.util.text import alnum_key

TOOL, FOLDERS, TASKS, CONFIG = "Backlog.md", ("backlog", ".backlog"), "tasks", "config.yml"

# The folders that hold tasks, each with the state of its tasks. With None, each task's own status decides.
_SUBFOLDERS: dict[str, EntryState | None] = {
    TASKS: None,
    "completed": "done",
    "archive/tasks": "dropped",
    "drafts": "postponed",
}
_FRONT_MATTER = re.compile(r"\s*+---[ \t]*(?:\r\n?|\n)(.*?)(?<=[\r\n])---[ \t]*(?![^\r\n])(.*)", re.DOTALL)
_TASK_KEYS = "id|title|status|priority|dependencies|parent_task_id|parent"
_STATUS = re.compile(r"(?i)(?<![^\r\n])status *:[^\r\n]*")


class Statuses(NamedTuple):
    """The words that the owner has chosen for a new task and for a finished one."""

    open: str = "To Do"
    done: str = "Done"


def parse_statuses(text: str, name: str) -> Statuses:
    """Read config.yml. The finished status is the first whose name means done, or else the last in the list."""
    fields = _fields(text, name, "statuses|default_status", 1)
    words = fields.get("statuses") or list(Statuses())
    done = next((word for word in words if state_of(word) == "done" and "review" not in word.lower()), words[-1])
    return Statuses(open=(fields.get("default_status") or words)[0], done=done)


def is_task_file(text: str) -> bool:
    found = _FRONT_MATTER.match(text)
    return bool(found and re.search(r"(?im)^id *:", found[1]) and _STATUS.search(found[1]))


def read_entries(folder: Path, name: str) -> tuple[Entry, ...]:
    """Return the tasks in the backlog's folder, by priority and id. `name` is the path to show for the folder."""
    statuses = parse_statuses(read_text(folder, CONFIG) or "", f"{name}/{CONFIG}")
    ranked: dict[str, tuple[int, Entry]] = {}
    for subfolder, state in _SUBFOLDERS.items():
        for file, text in _task_files(folder, subfolder):
            try:
                rank, entry = parse_task(text, f"{name}/{file}", statuses)
            except FileError:
                if state is None:
                    raise
                continue
            if entry.key in ranked and state is None:
                raise FileError(entry.file, f"{ranked[entry.key][1].file} has the id `{entry.id}` too")
            ranked.setdefault(entry.key, (rank, structs.replace(entry, state=state or entry.state)))
    entries = [entry for _, entry in sorted(ranked.values(), key=lambda each: (each[0], _in_number_order(each[1].key)))]
    needed = {key for entry in entries for key in entry.depends}
    entries = [each for each in entries if each.key in needed or not each.file.startswith(f"{name}/drafts/")]
    # An archived subtask does not make its parent a mere group.
    return without_parents([structs.replace(each, parent="") if each.state == "dropped" else each for each in entries])


def _task_files(folder: Path, subfolder: str) -> Iterator[tuple[str, str]]:
    for file in (f"{subfolder}/{each}" for each in list_names(folder / subfolder) if each.lower().endswith(".md")):
        text = read_text(folder, file) or ""
        if text.lstrip().startswith("---") or re.search(r"/\w+-\d", file):  # a readme is neither
            yield file, text


def parse_task(text: str, name: str, statuses: Statuses) -> tuple[int, Entry]:
    """Return a task file's rank and entry."""
    if (found := _FRONT_MATTER.match(text)) is None:
        raise FileError(name, "expected front matter between two lines of `---`")
    fields = _fields(found[1], name, _TASK_KEYS, text.count("\n", 0, found.start(1)) + 1)
    task_id, status = (" ".join(fields.get(key, ())) for key in ("id", "status"))
    if not task_id:
        raise FileError(name, "expected an `id` in its front matter")
    entry = Entry(
        key=_key(task_id),
        id=task_id,
        title=" ".join(fields.get("title", ())),
        details=re.sub(r"(?m)^<!-- [A-Z:_]+ -->\n?", "", found[2]).strip(),
        state="done" if alnum_key(status) == alnum_key(statuses.done) else state_of(status),
        depends=tuple(_key(each.strip()) for value in fields.get("dependencies", ()) for each in value.split(",")),
        parent=_key("".join(fields.get("parent_task_id") or fields.get("parent", ()))),
        file=name,
    )
    return rank_of("".join(fields.get("priority", ()))), entry


def with_status(text: str, status: str) -> str:
    """Return a task file with the status in its front matter replaced."""
    if (found := _FRONT_MATTER.match(text)) is None:
        return text
    value = status if re.fullmatch(r"\w[\w ]*", status) else json.dumps(status)
    fields = _STATUS.sub(lambda _: f"status: {value}", found[1], count=1)
    return text[: found.start(1)] + fields + text[found.end(1) :]


def _fields(text: str, name: str, keys: str, first_line: int) -> dict[str, list[str]]:
    """Parse only these keys, each as a list. The tool accepts others that are not valid YAML, as in `assignee: @jo`."""
    lines, is_wanted = [], False
    for line in text.split("\n"):
        if line[:1].isalpha():
            is_wanted = bool(re.match(rf"(?i)(?:{keys}) *:", line))
        lines.append(line if is_wanted else "")
    mapping = parse_yaml("\n".join(lines), name, first_line).value
    nodes = mapping.items() if isinstance(mapping, dict) else ()
    values = {key.lower(): node.value if isinstance(node.value, list) else [node] for key, node in nodes}
    return {
        key: [each.value for each in found if each.value and isinstance(each.value, str)]
        for key, found in values.items()
    }


def _key(task_id: str) -> str:
    """Return the number in an id, which one repository may write as `task-7`, `TASK-007`, `back-7` and `7`."""
    found = re.fullmatch(r"(?i)(draft-)?(?:[a-z]+-)?([0-9]+(?:\.[0-9]+)*)", task_id)
    return (found[1] or "").lower() + re.sub(r"(?<![0-9])0+(?=[0-9])", "", found[2]) if found else task_id.lower()


def _in_number_order(key: str) -> str:
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(12), key)
