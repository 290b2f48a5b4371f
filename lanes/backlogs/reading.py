"""Finds a repository's backlogs, and recognises and reads the one at a path."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import structs

from lanes.backlogs import backlog_md, beads, task_master
from lanes.backlogs.entries import Backlog
from lanes.backlogs.sources import LIST_FOLDERS, PASTED, shown_path, tool_of_list
from lanes.backlogs.task_list import TaskList
from lanes.util.errors import FileError
from lanes.util.files import list_names, modified_time, read_text
from lanes.util.text import format_names

_TASK_LIST = "tasks.md"
_CHECKLISTS = ("todo.md", "tasks.md", "backlog.md")  # at the root
_COMPANIONS = ("requirements.md", "spec.md", "proposal.md", "design.md", "plan.md")
_FILES_IN_FOLDER = (_TASK_LIST, "tasks.json", "tasks/tasks.json", "issues.jsonl")


def find_backlogs(root: Path) -> list[Backlog]:
    """Return the repository's backlogs that have open entries, the one that was changed last first.

    Nothing in these files says which is current. One that cannot be read is left out.
    """
    found = []
    for path in sorted(_known_places(root), key=lambda path: -_changed_at(path)):
        with suppress(FileError):
            found.append(read_backlog(root, path))
    return [backlog for backlog in found if backlog and backlog.open_count]


def _known_places(root: Path) -> list[Path]:
    lists = (root / top / name / _TASK_LIST for top in LIST_FOLDERS.values() for name in list_names(root / top))
    checklists = (root / name for name in list_names(root) if name.lower() in _CHECKLISTS)
    files = (*lists, root / task_master.PATH, root / beads.PATH, *checklists)
    folders = (root / name for name in backlog_md.FOLDERS)
    return [*(path for path in files if path.is_file()), *filter(_is_backlog_md, folders)]


def _changed_at(path: Path) -> float:
    return modified_time(path / backlog_md.TASKS) or modified_time(path) or 0


def read_backlog(root: Path, path: Path) -> Backlog | None:
    """Read the backlog that is in this file or folder. Return None for any other file, such as a brief.

    Raises FileError if the path is missing, a backlog is broken, or a folder has no backlog or several.
    """
    with _with_shown_paths():
        return _read_path(root.resolve(), (root / path).resolve())


@contextmanager
def _with_shown_paths() -> Iterator[None]:
    """Give a FileError from the block the path by which the operator knows the file."""
    try:
        yield
    except FileError as error:
        raise FileError(shown_path(str(error.path)), error.cause, error.line) from None


def _read_path(root: Path, path: Path) -> Backlog | None:
    if path.is_dir():
        return _read_folder(root, path)
    name = _name_in_plan(root, path)
    try:
        text = read_text(path.parent, path.name)
    except FileError as error:
        raise FileError(path, error.cause) from None
    if text is None:
        raise FileError(path, "there is no such file")
    if path.suffix.lower() == ".jsonl":
        if not text.strip():
            raise FileError(name, "is empty")
        return Backlog(tool=beads.TOOL, path=name, name="issues", entries=beads.parse_entries(text, name))
    if path.name == "tasks.json" or (path.suffix.lower() == ".json" and re.search(r'"tasks"\s*:', text)):
        return _read_task_master(path, text, name)
    if path.parent.name == backlog_md.TASKS and backlog_md.is_task_file(text):
        return _read_one_task(root, path, text, name)
    return _read_task_list(text, name, path)


def parse_pasted(text: str) -> Backlog | None:
    """Parse typed or pasted text as a backlog. Return None if it is not a checklist. Raises FileError."""
    with _with_shown_paths():
        return _read_task_list(text, PASTED, None)


def _read_folder(root: Path, folder: Path) -> Backlog | None:
    for each in (folder, *([folder.parent] if folder.name == backlog_md.TASKS else [])):
        if _is_backlog_md(each):
            return _read_backlog_md(root, each)
    inside = [path for path in _known_places(root) if path.is_relative_to(folder)]
    own = [folder / name for name in _FILES_IN_FOLDER if (folder / name).is_file()]
    if len(paths := own[:1] or inside) > 1:
        paths = [root / each.path for each in find_backlogs(root) if root / each.path in inside] or paths
    if len(paths) > 1:
        names = format_names([str(path.relative_to(root)) for path in paths], 5)
        raise FileError(_name_in_plan(root, folder), f"has several backlogs; name one: {names}")
    if not (backlog := read_backlog(root, paths[0]) if paths else None):
        raise FileError(folder, "is a folder that has no backlog; name a file")
    return backlog


def _is_backlog_md(folder: Path) -> bool:
    names = [name for name in list_names(folder / backlog_md.TASKS) if name.endswith(".md")]
    with suppress(FileError):
        return any(backlog_md.is_task_file(read_text(folder / backlog_md.TASKS, name) or "") for name in names)
    return False


def _read_backlog_md(root: Path, folder: Path) -> Backlog:
    name = _name_in_plan(root, folder)
    return Backlog(tool=backlog_md.TOOL, path=name, name="tasks", entries=backlog_md.read_entries(folder, name))


def _read_one_task(root: Path, path: Path, text: str, name: str) -> Backlog:
    """Read one task of Backlog.md, or its subtasks. The other open tasks are postponed."""
    whole = _read_backlog_md(root, path.parent.parent)
    key = backlog_md.parse_task(text, name, backlog_md.Statuses())[1].key
    entries = (
        each
        if key in (each.key, each.parent) or each.state in ("done", "dropped")
        else structs.replace(each, state="postponed")
        for each in whole.entries
    )
    return structs.replace(whole, entries=tuple(entries))


def _read_task_master(path: Path, text: str, name: str) -> Backlog:
    wanted = task_master.DEFAULT_TAG
    if path.parent.parent.name == ".taskmaster" and (state := read_text(path.parent.parent, task_master.STATE_FILE)):
        wanted = task_master.current_tag(state, f".taskmaster/{task_master.STATE_FILE}")
    tag, entries = task_master.parse_entries(text, name, wanted)
    return Backlog(tool=task_master.TOOL, path=name, name=tag, entries=entries)


def _read_task_list(text: str, name: str, path: Path | None) -> Backlog | None:
    tasks = TaskList(text, name, tool_of_list(path.as_posix() if path else ""))
    if tasks.tool == "Markdown" and not tasks.is_mostly_tasks:
        return None
    if not (entries := tasks.entries()):
        raise FileError(name, "has no task; a task is a line such as `- [ ] 1.1 Add the form`")
    short = "list" if path is None else path.parent.name if path.name == _TASK_LIST and "/" in name else path.stem
    backlog = Backlog(tool=tasks.tool, path=name, name=short, entries=entries)
    if tasks.tool == "Markdown":
        intro = (
            f"Build the open items of {name}." if path and not name.startswith("(") else "Build the items of the plan."
        )
        return structs.replace(backlog, brief="\n\n".join(filter(None, (intro, tasks.other_text))))
    folder = path.parent if path and name.startswith("(") else Path(name).parent
    companions = [str(folder / each) for each in _COMPANIONS if path and (path.parent / each).is_file()]
    pointer = f"\n\nBefore you build one, read {', '.join(companions)}." if companions else ""
    return structs.replace(backlog, brief=backlog.goal + pointer)


def _name_in_plan(root: Path, path: Path) -> str:
    """Return the path from the root. A file outside the repository gets a label that is not a real path."""
    if path.is_relative_to(root):
        return path.relative_to(root).as_posix()
    return f"(outside {hashlib.sha256(bytes(path.parent)).hexdigest()[:6]}) {path.name}"
