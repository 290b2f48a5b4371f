"""Ticks an entry in a Markdown backlog, and tells ticks from other changes to such a file."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import PurePosixPath

from lanes.backlogs import backlog_md
from lanes.backlogs.sources import Source, match_entries, tool_of_list
from lanes.backlogs.task_list import TaskList
from lanes.util.errors import FileError
from lanes.util.files import decode, edit_text, split_lines

_MARK = re.compile(r"^(?:(?P<bullet>[ \t>]*(?:[-*+•]|\d+[.)]) *)\[[^\[\]]{0,3}\]|(?i:status) *:[^\r\n]*)")


def with_source_mark(
    read: Callable[[str], bytes | None], source: Source, others: Iterable[Source], *, done: bool
) -> bytes | None:
    """Return the source's file with its entry ticked or open, or None if that changes nothing.

    `read` returns a file's contents, and `others` are the sources of the plan's other items. An entry that is gone, or
    a file that cannot be parsed, is no reason to hold up a landing.
    """
    with suppress(FileError):
        if not (source.can_be_ticked and (data := read(source.path))):
            return None
        if source.digest:
            marked = edit_text(data, lambda text: _with_box(text, source, others, done=done))
        else:
            config = f"{PurePosixPath(source.path).parent.parent}/{backlog_md.CONFIG}"
            statuses = backlog_md.parse_statuses(decode(read(config) or b""), config)
            entry = backlog_md.parse_task(decode(data), source.path, statuses)[1]
            if entry.key != source.key or (entry.state == "done") == done:
                return None
            marked = edit_text(
                data, lambda text: backlog_md.with_status(text, statuses.done if done else statuses.open)
            )
        return marked if marked != data else None
    return None


def _with_box(text: str, source: Source, others: Iterable[Source], *, done: bool) -> str:
    tasks = TaskList(text, source.path, tool_of_list(source.path))
    sources = [source, *(each for each in others if each.path == source.path)]
    entry = match_entries(sources, tasks.identities()).get(source)
    return tasks.with_mark(text, entry.key, done=done) if entry else text


def with_marks_of(data: bytes, reference: bytes) -> bytes:
    """Return a backlog's file with its boxes and its status as they are on the same lines of `reference`."""

    def unmarked(line: str) -> str:
        return _MARK.sub(lambda found: f"{found['bullet']}[]", line.rstrip("\r\n"), count=1)

    def edit(text: str) -> str:
        marks = defaultdict(list)
        for line in reversed(decode(reference).split("\n")):
            if found := _MARK.match(line):
                marks[unmarked(line)].append(found[0])
        lines = split_lines(text)
        for number, line in enumerate(lines):
            if (found := _MARK.match(line)) and (earlier := marks[unmarked(line)]):
                lines[number] = earlier.pop() + line[found.end() :]
        return "".join(lines)

    return data if data == reference else edit_text(data, edit)


def differs_only_in_marks(old: bytes | None, new: bytes | None) -> bool:
    return bool(old and new and with_marks_of(new, old) == old)
