"""Reads a lane's activity as pages of events: run after run, the agent's output followed by the engine's notes.

The engine writes its notes only after the agent has ended, so the two files are read as one and share an offset.
External runs are included, each with its log or else with the summary that the loop's files give.
"""

from itertools import groupby
from pathlib import Path

import msgspec

from lanes.model.events import Event, EventPage, LogCursor, LogPosition, PositionedEvent
from lanes.record.run import PLAN, Run, UnverifiedRun
from lanes.record.store import Record
from lanes.repo.paths import Repo
from lanes.util.files import make_folder, modified_time
from lanes.util.masking import mask_fields
from lanes.util.text import clip, one_line, to_printable
from runners.agents import AGENTS
from runners.logs.external_runs import GIT_SOURCE, ExternalRuns, output_file
from runners.process.logfile import LogLine, file_size, read_bytes, read_lines, split_lines
from runners.process.run_files import NOTES, STDOUT, TRIMMED

WINDOW = 64 * 1024
MAX_WINDOWS_PER_PAGE = 16  # limits how much one call reads while it looks for events to show
MAX_LINE_BYTES = 2**20
MAX_TEXT_LENGTH = 4000
BEFORE_HEADING = -1  # the offset of the position before a run's heading

_ParsedLines = list[tuple[LogLine, list[Event]]]


def add_note(repo: Repo, run: str, event: Event) -> None:
    """Append an event to the engine's notes for the run."""
    make_folder(repo.run_dir(run))
    with (repo.run_dir(run) / NOTES).open("ab") as file:
        file.write(msgspec.json.encode(_sanitise_event(mask_fields(event), "")) + b"\n")


class ActivityReader:
    """Reads one lane's events page by page, forwards or backwards, across its runs."""

    def __init__(
        self,
        record: Record,
        lane: str,
        external_runs: ExternalRuns | None = None,
        *,
        raw: bool = False,
        max_length: int = MAX_TEXT_LENGTH,
        with_outputs: bool = False,
        only_run: str = "",
    ) -> None:
        """Read only our own runs unless `external_runs` is given, and only one run if `only_run` names it."""
        self.record, self.lane, self.raw, self.max_length = record, lane, raw, max_length
        self.external_runs, self.with_outputs, self.only_run = external_runs or ExternalRuns(), with_outputs, only_run

    def page_before(self, cursor: LogCursor | None, wanted: int) -> EventPage:
        """Return about `wanted` events that end at the cursor, or the latest ones if there is no cursor.

        The page is empty if it falls inside one very long line.
        """
        run = self.find_run(cursor.run if cursor else self.adjacent_run(None, earlier=True))
        if run is None:
            return EventPage()
        offset = min(cursor.offset, self.size(run)) if cursor else self.size(run)
        events: list[PositionedEvent] = []
        end = cursor
        for _ in range(MAX_WINDOWS_PER_PAGE):
            if offset == BEFORE_HEADING:
                if (earlier := self.find_run(self.adjacent_run(run.id, earlier=True))) is None:
                    break
                run, offset = earlier, self.size(earlier)
            start = offset - WINDOW if offset > WINDOW else BEFORE_HEADING
            found, reached = self.read(run, start, offset)
            # A half-written last line may begin several windows back, and `page_after` must start from there.
            if end is None or (cursor is None and end.run == run.id and reached < offset):
                end = LogCursor(run.id, reached)
            events[:0], offset = found, start
            if len(events) >= wanted:
                break
        more = offset != BEFORE_HEADING or self.adjacent_run(run.id, earlier=True) is not None
        return EventPage((), LogCursor(run.id, offset), end, more_before=more).with_events(events)

    def page_after(self, cursor: LogCursor | None) -> EventPage:
        """Return the events after the cursor, or the earliest ones. Call again while the page has `more_after`."""
        if cursor is None:
            first = self.adjacent_run(None, earlier=False)
            cursor = cursor_at_start(first) if first else None
        # Look for a later run before reading the size: once one exists, this run's output is complete.
        later = self.adjacent_run(cursor.run, earlier=False) if cursor else None
        run = self.find_run(cursor.run) if cursor else None
        if cursor is None or run is None:
            successor = cursor and self.external_runs.successor(cursor.run)
            return self.page_after(cursor_at_start(successor)) if successor else EventPage()
        size = self.size(run)
        if cursor.offset >= size and later:
            return self.page_after(cursor_at_start(later))
        start = cursor.offset if cursor.offset <= size else 0  # the file was cut short
        stop = min(size, max(start, 0) + 4 * WINDOW)
        events, reached = self.read(run, start, stop)
        if later:
            reached = max(reached, stop)  # a line that is still half-written will stay so
        more = (stop < size and reached >= stop) or (later is not None and reached >= size)
        return EventPage((), LogCursor(run.id, start), LogCursor(run.id, reached), more_after=more).with_events(events)

    def latest_event(self, run: Run) -> Event | None:
        """Return the agent's latest event, ignoring tool results."""
        size = self.size(run) if isinstance(run, UnverifiedRun) else file_size(self._file(run, STDOUT))
        for tail_size in (WINDOW // 64, WINDOW // 8, WINDOW):
            events, _ = self.read(run, max(0, size - tail_size), size)
            if actions := [event for event, _ in events if event.kind != "result"]:
                return actions[-1]
        return None

    def adjacent_run(self, run: str | None, *, earlier: bool) -> str | None:
        """Return the id of the run before or after `run`. If `run` is None, return the last or the first."""
        if self.only_run:
            return None if run else self.only_run
        if self.external_runs.runs:
            return self.external_runs.adjacent_run(run, earlier=earlier)
        return self.record.adjacent_run(self.lane, run, earlier=earlier)

    def find_run(self, name: str | None) -> Run | None:
        """Return the external or recorded run with this id, if there is one."""
        return self.external_runs.runs.get(name) or self.record.run(name) if name else None

    def log_path(self, run: Run) -> Path:
        return output_file(run) if isinstance(run, UnverifiedRun) else self._file(run, STDOUT)

    def source_file(self, run: Run, event: Event, position: LogPosition) -> Path:
        """Return the file that holds the event: the run's log, a check's output or the engine's notes."""
        if isinstance(run, UnverifiedRun) or position.offset < file_size(self.log_path(run)):
            return self.log_path(run)
        check = self._file(run, Path(event.call).name)
        return check if check.is_file() else self._file(run, NOTES)

    def _file(self, run: Run, name: str) -> Path:
        return self.record.repo.run_dir(run.id) / name

    def size(self, run: Run) -> int:
        """Return the length in bytes of the run's log, plus that of its notes once it has ended."""
        if isinstance(run, UnverifiedRun):
            return file_size(output_file(run)) if run.past_run.log else len(self._summary_log(run))
        return file_size(self._file(run, STDOUT)) + (file_size(self._file(run, NOTES)) if run.ended else 0)

    def _summary_log(self, run: UnverifiedRun) -> bytes:
        """Build a substitute log for an external run that has none, from its output, summary or commits."""
        past_run = run.past_run
        commits = [f"{sha[:7]} {self.external_runs.subjects.get(sha, '')}" for sha in past_run.commits]
        if past_run.output:
            lines = [past_run.output]
        elif past_run.source == GIT_SOURCE:
            lines = commits
        else:
            lines = [past_run.summary, *commits]
        return "".join(f"{line.rstrip()}\n" for line in lines if line).encode(errors="replace")

    def read(self, run: Run, start: int, stop: int) -> tuple[list[PositionedEvent], int]:
        """Return the events of the lines that begin in `start:stop`, and the offset at which to continue."""
        heading = []
        if start == BEFORE_HEADING:
            heading = [Event("run", _heading(run), run.started, call=run.id), *self._missing_log_notes(run)]
        if isinstance(run, UnverifiedRun):
            events, reached = self._read_external_run(run, max(0, start), max(0, stop))
        else:
            events, reached = self._read_own_run(run, max(0, start), stop)
        positioned = [
            (event, LogPosition(run.id, BEFORE_HEADING, index, run.started)) for index, event in enumerate(heading)
        ]
        positioned += self._with_positions(run, _join_chunks(events))
        return [(self._sanitise(run, event), position) for event, position in mask_fields(positioned)], reached

    def _sanitise(self, run: Run, event: Event) -> Event:
        workdir = "" if event.kind == "raw" else run.workdir
        return _sanitise_event(event, workdir, self.max_length, with_outputs=self.with_outputs)

    def _with_positions(self, run: Run, lines: _ParsedLines) -> list[PositionedEvent]:
        """Pair each event with its position and time.

        An event without a time takes that of the previous event, or else an estimate from its offset in the log.
        """
        log = self.log_path(run)
        seconds_per_byte = max(0, (run.ended or modified_time(log) or 0) - run.started) / max(1, file_size(log))
        first = next((event.at for _, events in lines for event in events if event.at), float("inf"))
        positioned, last = [], None
        for line, events in lines:
            for index, event in enumerate(events):
                last = event.at or last
                at = last or min(first, run.started + seconds_per_byte * line.offset)
                positioned.append((event, LogPosition(run.id, line.offset, index, at, line.truncated)))
        return positioned

    def _with_output(self, run: Run, note: Event) -> Event:
        if not (self.with_outputs and note.kind == "result"):
            return note
        log = self._file(run, Path(note.call).name)
        start = max(0, file_size(log) - MAX_LINE_BYTES)
        output = read_bytes(log, start, MAX_LINE_BYTES).decode("utf-8", "replace")
        if start:
            output = f"… its beginning is in {log}\n{output}"
        return msgspec.structs.replace(note, output=output)

    def _missing_log_notes(self, run: Run) -> list[Event]:
        """Return a note if the run's logs are on another machine, removed or trimmed."""
        if run.ended is None or isinstance(run, UnverifiedRun):
            return []
        if not run.workdir:
            return [Event("note", f"{run.reason or run.outcome}; its transcript stays on {run.host}", run.ended)]
        if run.process and not self._file(run, STDOUT).exists():
            return [Event("note", f"its logs have been removed; {run.reason or run.outcome}", run.ended)]
        is_cut = self._file(run, TRIMMED).exists()
        return [Event("note", "only the end of its longest logs is kept (MAX_LOG_MB)", run.started)] if is_cut else []

    def _read_own_run(self, run: Run, reached: int, stop: int) -> tuple[_ParsedLines, int]:
        events: _ParsedLines = []
        stdout_size = file_size(self._file(run, STDOUT))
        if reached < stdout_size:
            lines, reached = read_lines(
                self._file(run, STDOUT),
                reached,
                min(stop, stdout_size),
                max_length=MAX_LINE_BYTES,
                closed=run.ended is not None,
            )
            events += [(line, self._parse(run.dialect, line)) for line in lines]
        if run.ended and stdout_size <= reached < stop:
            lines, length = read_lines(
                self._file(run, NOTES),
                reached - stdout_size,
                stop - stdout_size,
                max_length=MAX_LINE_BYTES,
                closed=False,
            )
            events += [
                (line._replace(offset=stdout_size + line.offset), [self._with_output(run, note)])
                for line in lines
                if (note := _parse_note(line))
            ]
            reached = stdout_size + length
        return events, reached

    def _read_external_run(self, run: UnverifiedRun, start: int, stop: int) -> tuple[_ParsedLines, int]:
        if start >= stop:
            return [], start  # this also avoids opening a named pipe that has the log's name
        if run.past_run.log:
            closed = self.external_runs.is_log_complete(run)
            lines, reached = read_lines(output_file(run), start, stop, max_length=MAX_LINE_BYTES, closed=closed)
        else:
            lines, reached = split_lines(self._summary_log(run), start, stop, max_length=MAX_LINE_BYTES)
        return [(line, self._parse(run.dialect if run.past_run.log else "text", line)) for line in lines], reached

    def _parse(self, dialect: str, line: LogLine) -> list[Event]:
        if self.raw:
            text = line.data[: self.max_length * 4].decode("utf-8", "replace").removesuffix("\r")
            return [Event("raw", f"{text}…" if line.truncated else text)]
        if line.truncated:
            beginning = line.data[:120].decode("utf-8", "replace")
            return [Event("note", f"a line of over {MAX_LINE_BYTES // 2**20} MiB, whole in the log: {beginning}…")]
        return AGENTS[dialect].parse_events(line.data)


def _join_chunks(lines: _ParsedLines) -> _ParsedLines:
    """Return the lines with each series of text chunks as one event, at the line of its first chunk."""
    joined: _ParsedLines = []
    for are_chunks, group in groupby(lines, lambda line: any(event.is_chunk for event in line[1])):
        series = list(group)
        if not are_chunks:
            joined += series
        elif text := "".join(event.text for _, events in series for event in events).strip():
            joined.append((series[0][0], [Event("text", text)]))
    return joined


def cursor_at_start(run: str) -> LogCursor:
    return LogCursor(run, BEFORE_HEADING)


def _heading(run: Run) -> str:
    persona = one_line(run.persona, 24)
    if isinstance(run, UnverifiedRun):
        title = "run" if run.past_run.number is None else f"run {run.number}"
        parts = [f"unverified {title}", persona, one_line(Path(run.past_run.log or run.past_run.source).name, 40)]
    else:
        name = "the planner" if run.role == PLAN else f"{'review of ' if run.parent else ''}run {run.number}"
        parts = [
            "your conversation" if run.attach else name,
            one_line(run.title, 60),
            persona,
            run.agent,
            "" if run.workdir else f"on {run.host}",
        ]
    return " · ".join(filter(None, parts))


def _parse_note(line: LogLine) -> Event | None:
    try:
        return msgspec.json.decode(line.data, type=Event)
    except (msgspec.DecodeError, ValueError):
        return None  # cut short by a crash


def _sanitise_event(
    event: Event, workdir: str, max_length: int = MAX_TEXT_LENGTH, *, with_outputs: bool = False
) -> Event:
    """Make the event safe to show: clip long text, remove control sequences, and drop the `workdir` prefix."""
    text = clip(event.text, max_length)
    return msgspec.structs.replace(
        event,
        text=to_printable(text.replace(f"{workdir}/", "") if workdir else text, keep_tabs=with_outputs),
        command=to_printable(clip(event.command, max_length), keep_tabs=True),
        name=to_printable(event.name),
        call=to_printable(event.call[:100]),
        output=to_printable(event.output, keep_tabs=True) if with_outputs else "",
    )
