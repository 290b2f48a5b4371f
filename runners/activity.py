"""Reads a lane's activity as pages of events: run after run, the agent's output followed by the engine's notes.

The engine writes its notes only after the agent has ended, so the two files are read as one and share an offset.
External runs are included, each with its log or else with the summary that the loop's files give.
"""

from pathlib import Path

import msgspec

from lanes.events import Cursor, Event, Page, Placed, Spot
from lanes.files import modified
from lanes.record import Record
from lanes.repo import Repo
from lanes.run import Run, UnverifiedRun
from lanes.text import clip, one_line, plain
from runners.agents import AGENTS
from runners.logfile import Line, lines_in, read_bytes, read_lines, size_of
from runners.past_runs import GIT, Past, output_file

STDOUT, STDERR, NOTES = "stdout", "stderr", "notes.jsonl"
TRIMMED = "trimmed"  # in the folder of a run whose logs have lost their beginning
HEARTBEAT = "heartbeat"  # in a run's folder: the monotonic clock, when its supervisor last polled the run

WINDOW = 64 * 1024
WINDOWS_A_PAGE = 16  # limits how much one call reads while it looks for events to show
LONGEST_LINE = 2**20
LONGEST_TEXT = 4000
BEFORE_HEADING = -1  # the offset of the position before a run's heading

_Parsed = list[tuple[Line, list[Event]]]


def add_note(repo: Repo, run: str, event: Event) -> None:
    """Append an event to the engine's notes for the run."""
    repo.run_dir(run).mkdir(parents=True, exist_ok=True)
    with (repo.run_dir(run) / NOTES).open("ab") as file:
        file.write(msgspec.json.encode(_harmless(event, "")) + b"\n")


class Activity:
    """Reads one lane's events page by page, forwards or backwards, across its runs."""

    def __init__(
        self,
        record: Record,
        lane: str,
        past: Past | None = None,
        *,
        raw: bool = False,
        longest: int = LONGEST_TEXT,
        outputs: bool = False,
        only: str = "",
    ) -> None:
        """Read only our own runs unless `external_runs` is given, and only one run if `only_run` names it."""
        self.record, self.lane, self.raw, self.longest = record, lane, raw, longest
        self.past, self.outputs, self.only = past or Past(), outputs, only

    def before(self, cursor: Cursor | None, wanted: int) -> Page:
        """Return about `wanted` events that end at the cursor, or the latest ones if there is no cursor.

        The page is empty if it falls inside one very long line.
        """
        run = self.run(cursor.run if cursor else self.neighbour(None, earlier=True))
        if run is None:
            return Page()
        offset = min(cursor.offset, self.size(run)) if cursor else self.size(run)
        events: list[Placed] = []
        end = cursor
        for _ in range(WINDOWS_A_PAGE):
            if offset == BEFORE_HEADING:
                if (earlier := self.run(self.neighbour(run.id, earlier=True))) is None:
                    break
                run, offset = earlier, self.size(earlier)
            start = offset - WINDOW if offset > WINDOW else BEFORE_HEADING
            found, reached = self.read(run, start, offset)
            # A half-written last line may begin several windows back, and `page_after` must start from there.
            if end is None or (cursor is None and end.run == run.id and reached < offset):
                end = Cursor(run.id, reached)
            events[:0], offset = found, start
            if len(events) >= wanted:
                break
        more = offset != BEFORE_HEADING or self.neighbour(run.id, earlier=True) is not None
        return Page((), Cursor(run.id, offset), end, more_before=more).holding(events)

    def after(self, cursor: Cursor | None) -> Page:
        """Return the events after the cursor, or the earliest ones. Call again while the page has `more_after`."""
        if cursor is None:
            first = self.neighbour(None, earlier=False)
            cursor = beginning_of(first) if first else None
        # Look for a later run before reading the size: once one exists, this run's output is complete.
        later = self.neighbour(cursor.run, earlier=False) if cursor else None
        run = self.run(cursor.run) if cursor else None
        if cursor is None or run is None:
            successor = cursor and self.past.successor(cursor.run)
            return self.after(beginning_of(successor)) if successor else Page()
        size = self.size(run)
        if cursor.offset >= size and later:
            return self.after(beginning_of(later))
        start = cursor.offset if cursor.offset <= size else 0  # the file was cut short
        stop = min(size, max(start, 0) + 4 * WINDOW)
        events, reached = self.read(run, start, stop)
        if later:
            reached = max(reached, stop)  # a line that is still half-written will stay so
        more = (stop < size and reached >= stop) or (later is not None and reached >= size)
        return Page((), Cursor(run.id, start), Cursor(run.id, reached), more_after=more).holding(events)

    def latest(self, run: Run) -> Event | None:
        """Return the agent's latest event, ignoring tool results."""
        size = self.size(run) if isinstance(run, UnverifiedRun) else size_of(self._file(run, STDOUT))
        for reach in (WINDOW // 64, WINDOW // 8, WINDOW):
            events, _ = self.read(run, max(0, size - reach), size)
            if doing := [event for event, _ in events if event.kind != "result"]:
                return doing[-1]
        return None

    def neighbour(self, run: str | None, *, earlier: bool) -> str | None:
        """Return the id of the run before or after `run`. If `run` is None, return the last or the first."""
        if self.only:
            return None if run else self.only
        if self.past.runs:
            return self.past.neighbour(run, earlier=earlier)
        return self.record.neighbour(self.lane, run, earlier=earlier)

    def run(self, name: str | None) -> Run | None:
        """Return the external or recorded run with this id, if there is one."""
        return self.past.runs.get(name) or self.record.run(name) if name else None

    def log_of(self, run: Run) -> Path:
        return output_file(run) if isinstance(run, UnverifiedRun) else self._file(run, STDOUT)

    def file_with(self, run: Run, event: Event, spot: Spot) -> Path:
        """Return the file that holds the event: the run's log, a check's output or the engine's notes."""
        if isinstance(run, UnverifiedRun) or spot.offset < size_of(self.log_of(run)):
            return self.log_of(run)
        check = self._file(run, Path(event.call).name)
        return check if check.is_file() else self._file(run, NOTES)

    def _file(self, run: Run, name: str) -> Path:
        return self.record.repo.run_dir(run.id) / name

    def size(self, run: Run) -> int:
        """Return the length in bytes of the run's log, plus that of its notes once it has ended."""
        if isinstance(run, UnverifiedRun):
            return size_of(output_file(run)) if run.told.log else len(self._account(run))
        return size_of(self._file(run, STDOUT)) + (size_of(self._file(run, NOTES)) if run.ended else 0)

    def _account(self, run: UnverifiedRun) -> bytes:
        """Build a substitute log for an external run that has none, from its output, summary or commits."""
        told = run.told
        commits = [f"{sha[:7]} {self.past.subjects.get(sha, '')}" for sha in told.commits]
        lines = [told.output] if told.output else commits if told.source == GIT else [told.summary, *commits]
        return "".join(f"{line.rstrip()}\n" for line in lines if line).encode(errors="replace")

    def read(self, run: Run, start: int, stop: int) -> tuple[list[Placed], int]:
        """Return the events of the lines that begin in `start:stop`, and the offset at which to continue."""
        heading = []
        if start == BEFORE_HEADING:
            heading = [Event("run", _heading(run), run.started, call=run.id), *self._losses(run)]
        if isinstance(run, UnverifiedRun):
            events, reached = self._read_theirs(run, max(0, start), max(0, stop))
        else:
            events, reached = self._read_ours(run, max(0, start), stop)
        placed = [(event, Spot(run.id, BEFORE_HEADING, index, run.started)) for index, event in enumerate(heading)]
        return [
            (_harmless(event, "" if event.kind == "raw" else run.workdir, self.longest, outputs=self.outputs), spot)
            for event, spot in placed + self._placed(run, events)
        ], reached

    def _placed(self, run: Run, lines: _Parsed) -> list[Placed]:
        """Pair each event with its position and time.

        An event without a time takes that of the previous event, or else an estimate from its offset in the log.
        """
        log = self.log_of(run)
        pace = max(0, (run.ended or modified(log) or 0) - run.started) / max(1, size_of(log))
        first = next((event.at for _, events in lines for event in events if event.at), float("inf"))
        placed, last = [], None
        for line, events in lines:
            for index, event in enumerate(events):
                last = event.at or last
                at = last or min(first, run.started + pace * line.offset)
                placed.append((event, Spot(run.id, line.offset, index, at, line.cut)))
        return placed

    def _with_output(self, run: Run, note: Event) -> Event:
        if not (self.outputs and note.kind == "result"):
            return note
        log = self._file(run, Path(note.call).name)
        start = max(0, size_of(log) - LONGEST_LINE)
        output = read_bytes(log, start, LONGEST_LINE).decode("utf-8", "replace")
        if start:
            output = f"… its beginning is in {log}\n{output}"
        return msgspec.structs.replace(note, output=output)

    def _losses(self, run: Run) -> list[Event]:
        """Return a note if the run's logs are on another machine, removed or trimmed."""
        if run.ended is None or isinstance(run, UnverifiedRun):
            return []
        if not run.workdir:
            return [Event("note", f"{run.reason or run.outcome}; its transcript stays on {run.host}", run.ended)]
        if run.process and not self._file(run, STDOUT).exists():
            return [Event("note", f"its logs have been removed; {run.reason or run.outcome}", run.ended)]
        is_cut = self._file(run, TRIMMED).exists()
        return [Event("note", "only the end of its longest logs is kept (MAX_LOG_MB)", run.started)] if is_cut else []

    def _read_ours(self, run: Run, reached: int, stop: int) -> tuple[_Parsed, int]:
        events: _Parsed = []
        split = size_of(self._file(run, STDOUT))
        if reached < split:
            lines, reached = read_lines(
                self._file(run, STDOUT), reached, min(stop, split), longest=LONGEST_LINE, closed=run.ended is not None
            )
            events += [(line, self._parse(run.dialect, line)) for line in lines]
        if run.ended and split <= reached < stop:
            lines, length = read_lines(
                self._file(run, NOTES), reached - split, stop - split, longest=LONGEST_LINE, closed=False
            )
            events += [
                (line._replace(offset=split + line.offset), [self._with_output(run, note)])
                for line in lines
                if (note := _note(line))
            ]
            reached = split + length
        return events, reached

    def _read_theirs(self, run: UnverifiedRun, start: int, stop: int) -> tuple[_Parsed, int]:
        if start >= stop:
            return [], start  # this also avoids opening a named pipe that has the log's name
        if run.told.log:
            closed = self.past.is_whole(run)
            lines, reached = read_lines(output_file(run), start, stop, longest=LONGEST_LINE, closed=closed)
        else:
            lines, reached = lines_in(self._account(run), start, stop, longest=LONGEST_LINE)
        return [(line, self._parse(run.dialect if run.told.log else "text", line)) for line in lines], reached

    def _parse(self, dialect: str, line: Line) -> list[Event]:
        if self.raw:
            text = line.data[: self.longest * 4].decode("utf-8", "replace").removesuffix("\r")
            return [Event("raw", f"{text}…" if line.cut else text)]
        if line.cut:
            beginning = line.data[:120].decode("utf-8", "replace")
            return [Event("note", f"a line of over {LONGEST_LINE // 2**20} MiB, whole in the log: {beginning}…")]
        return AGENTS[dialect].events(line.data)


def beginning_of(run: str) -> Cursor:
    return Cursor(run, BEFORE_HEADING)


def _heading(run: Run) -> str:
    persona = one_line(run.persona, 24)
    if isinstance(run, UnverifiedRun):
        title = "run" if run.told.number is None else f"run {run.number}"
        parts = [f"unverified {title}", persona, one_line(Path(run.told.log or run.told.source).name, 40)]
    else:
        parts = [
            f"review of run {run.number}" if run.parent else f"run {run.number}",
            persona,
            run.agent,
            "" if run.workdir else f"on {run.host}",
        ]
    return " · ".join(filter(None, parts))


def _note(line: Line) -> Event | None:
    try:
        return msgspec.json.decode(line.data, type=Event)
    except (msgspec.DecodeError, ValueError):
        return None  # cut short by a crash


def _harmless(event: Event, workdir: str, longest: int = LONGEST_TEXT, *, outputs: bool = False) -> Event:
    """Make the event safe to show: clip long text, remove control sequences, and drop the `workdir` prefix."""
    text = clip(event.text, longest)
    return msgspec.structs.replace(
        event,
        text=plain(text.replace(f"{workdir}/", "") if workdir else text, tabs=outputs),
        command=plain(clip(event.command, longest), tabs=True),
        name=plain(event.name),
        call=plain(event.call[:100]),
        output=plain(event.output, tabs=True) if outputs else "",
    )
