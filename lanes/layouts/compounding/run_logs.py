"""Reads and extends the loop's own logs of its runs: runs.jsonl, and the log that cron appends to."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from lanes.formats.json_file import json_lines, parse_json
from lanes.layouts.shared.file_editor import LaneFileEditor, RunInfo
from lanes.model.types import PastRun, Task
from lanes.repo.git import Git
from lanes.util.errors import FileError
from lanes.util.files import MAX_BYTES, decode, line_end, modified_time, read_tail, read_text
from lanes.util.text import first_line, format_count, one_line, to_printable
from lanes.util.times import format_iso, parse_timestamp

RUNS_FILE = "runs.jsonl"
CRON_LOG = ".ai/loop-cron.log"

_MAX_RUNS = 500
_MAX_OUTPUT = 64 * 1024
_LEADING_TIMESTAMP = r"[\s=#-]*\[?(?P<time>[^\]=]{10,40}?)(?:\]|[\s=#-]*$)|(?P<iso>\d{4}-\d\d-\d\dT\S+?):? "
_NOTHING_TO_DO = re.compile(r"(?:\S+ exists: )?nothing to do\.?", re.IGNORECASE)


class _RunRow(Struct):
    at: str
    lane: str
    pushed: bool
    units: tuple[str | int | float, ...] | None = None
    tests: object = None
    note: str | None = None


def parse_runs(text: str, name: str) -> tuple[PastRun, ...]:
    """Parse the latest rows of runs.jsonl, oldest first. Invalid rows are skipped."""
    runs = []
    for line in text.strip().split("\n")[-_MAX_RUNS:]:
        try:
            row = parse_json(line, name, _RunRow)
        except FileError:
            continue
        if (at := parse_timestamp(row.at)) is not None:
            counts = row.tests if isinstance(row.tests, dict) else {}
            tests = ", ".join(f"{counts[key]} {key}" for key in ("passed", "failed") if type(counts.get(key)) is int)
            pushed = "pushed" if row.pushed else "not pushed" if row.units else ""
            parts = (", ".join(map(str, row.units or ())) or "idle", tests, pushed, row.note)
            number = re.match(r"run (\d{1,9})\b", row.note or "", re.IGNORECASE)
            summary = one_line(" · ".join(filter(None, parts)))
            # A row records only when its run ended.
            runs.append(
                PastRun(source=name, started=at, ended=at, number=int(number[1]) if number else None, summary=summary)
            )
    return tuple(sorted(runs, key=lambda run: run.started))


def invalid_rows_warning(text: str, name: str) -> str | None:
    """Return a warning about the latest rows that `parse_runs` skips, or None if it skips none."""
    invalid = []
    for number, line in list(json_lines(text))[-_MAX_RUNS:]:
        with suppress(FileError):
            if parse_timestamp(parse_json(line, name, _RunRow).at) is not None:
                continue
        invalid.append(number)
    if not invalid:
        return None
    expected = "expected one whole object on each line, with `at` (a time), `lane` and `pushed`"
    return f"{name}:{invalid[0]}: {expected}; the history leaves out {format_count(len(invalid), 'line')}"


def editor_for_file(editor: LaneFileEditor, name: str) -> LaneFileEditor | None:
    """Return the editor for the copy of this file that should be extended, or None if there is none.

    An untracked file exists only in the operator's checkout.
    """
    for each in (editor, editor.in_checkout):
        path = each.root / name
        if path.is_file() and path.stat().st_size <= MAX_BYTES:
            # If the agent removed a tracked file, do not change the checkout's copy outside a landing.
            return each if each is editor or not Git(each.root).list_paths("ls-files", "-z", "--", name) else None
    return None


def with_row(text: str, lane: str, run_info: RunInfo, task: Task | None) -> str:
    """Append the run's row to the text of runs.jsonl.

    `task` is the task as the run left it. The row's units are the steps that the run ticked, or else its commit
    subjects.
    """
    before = {item.text for item in run_info.task.items if item.done}
    ticked = [item.text for item in (task.items if task else ()) if item.done and item.text not in before]
    row = {
        "at": f"{format_iso(run_info.now)[:19]}Z",
        "lane": lane,
        "units": [one_line(unit, 120) for unit in ticked or [commit.subject for commit in run_info.commits]],
        "pushed": run_info.pushes,
        "session": run_info.run,
        "note": f"run {run_info.number}, by loop-tui",
    }
    end = line_end(text)
    if text and not text.endswith(("\n", "\r")):
        text += end
    return text + json.dumps(row, ensure_ascii=False) + end


def read_cron_runs(root: Path) -> list[PastRun]:
    """Split the cron log into runs.

    The runner does not mark its runs in the log. A line with a timestamp starts a run, and everything above the first
    such line is one run.
    """
    last_written = modified_time(root / CRON_LOG)
    if last_written is None or not (root / CRON_LOG).is_file():
        return []
    entries = list(_split_into_runs(_read_cron_log(root)))
    runs = []
    for index, (at, lines) in enumerate(entries[-_MAX_RUNS:], max(0, len(entries) - _MAX_RUNS) + 1):
        output = to_printable("\n".join(line for line in lines if not _NOTHING_TO_DO.fullmatch(line.strip()))).strip()
        if output:
            following = entries[index][0] if index < len(entries) else None
            summary = first_line(output) if at else "what cron's runs printed; the log does not date them"
            started = at or following or last_written
            runs.append(PastRun(source=CRON_LOG, started=started, summary=summary, output=output[-_MAX_OUTPUT:]))
    return runs


def lane_named_in(output: str, lanes: Sequence[str]) -> str:
    """Return the first lane that the output names, or else `lanes[0]`. All lanes print to the same cron log."""
    named = re.findall(r"(?:\blanes?[:=/ ] ?)[`*]*([a-z][a-z0-9-]*)", output.lower())
    return next((name for name in named if name in lanes), lanes[0])


def _read_cron_log(root: Path) -> str:
    try:
        return read_text(root, CRON_LOG) or ""
    except FileError:  # nothing rotates this log, so it may be too large to read whole
        return decode(read_tail(root / CRON_LOG, MAX_BYTES // 8).encode()).partition("\n")[2]


def _split_into_runs(text: str) -> Iterator[tuple[float | None, list[str]]]:
    """Yield the start time and the lines of each run in the cron log. The first has no time."""
    at: float | None = None
    lines: list[str] = []
    for line in text.split("\n"):
        found = re.match(_LEADING_TIMESTAMP, line[:100]) if ":" in line[:60] else None
        moment = found and parse_timestamp(found["time"] or found["iso"], local=True)
        if found and moment:
            # Some loggers date every line, so a timestamp within a minute of the run's start continues that run.
            if at is None or abs(moment - at) >= 60:
                yield at, lines
                at, lines = moment, []
            lines.append(line[found.end() :].strip())
        else:
            lines.append(line)
    yield at, lines
