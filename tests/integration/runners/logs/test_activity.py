import json
import tracemalloc
import uuid

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lanes.model.events import Event
from lanes.record.facts import RunEnded, RunStarted
from lanes.record.store import Record
from lanes.repo.paths import Repo
from runners.logs import activity
from runners.logs.activity import WINDOW, ActivityReader, add_note
from runners.process.run_files import NOTES, STDOUT


class Lane:
    """A lane's runs, written as the engine would write them."""

    def __init__(self, record):
        self.record, self.name, self.runs = record, uuid.uuid4().hex, []
        self.activity = ActivityReader(record, self.name)

    def start(self, output=b"", dialect="text"):
        self.runs.append(uuid.uuid4().hex)
        self.record.add(self.name, RunStarted(self.runs[-1], len(self.runs), 0, "/tree", "bot", dialect))
        self.file().parent.mkdir(parents=True)
        return self.write(output)

    def file(self, name=STDOUT):
        return self.record.repo.run_dir(self.runs[-1]) / name

    def write(self, data, name=STDOUT):
        with self.file(name).open("ab") as file:
            file.write(data)
        return self

    def end(self, *notes):
        self.record.add(self.name, RunEnded(self.runs[-1], "success"))
        for note in notes:
            add_note(self.record.repo, self.runs[-1], Event("note", note))
        return self

    def forward(self, cursor=None):
        found = []
        while True:
            page = self.activity.page_after(cursor)
            found, cursor = found + texts(page), page.end
            if not page.more_after:
                return found

    def backward(self, cursor=None, wanted=1):
        found = []
        while True:
            page = self.activity.page_before(cursor, wanted)
            found, cursor = texts(page) + found, page.start
            if not page.more_before:
                return found


def texts(page):
    return [event.text for event in page.events]


@pytest.fixture
def record(tmp_path):
    (tmp_path / ".git").mkdir()
    record = Record(Repo(tmp_path))
    yield record
    record.close()


@pytest.fixture
def lane(record):
    return Lane(record)


widths = st.lists(st.integers(0, 40), max_size=5)


@settings(derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(widths, widths, st.booleans()), min_size=1, max_size=3), st.integers(3, 50), st.data())
def test_paging_either_way_from_any_place_gives_each_line_once(record, monkeypatch, runs, window, data):
    monkeypatch.setattr(activity, "WINDOW", window)
    lane, everything = Lane(record), []
    for number, (output, notes, line_end) in enumerate(runs, 1):
        lines = [f"{number}.{index}" + "é" * width for index, width in enumerate(output + notes)]
        lane.start("\n".join(lines[: len(output)]).encode() + b"\n" * line_end).end(*lines[len(output) :])
        everything += [f"run {number} · bot", *lines]
    assert lane.forward() == everything
    assert lane.backward(wanted=data.draw(st.integers(1, 9))) == everything
    size = sum(path.stat().st_size for path in lane.file().parent.iterdir())
    place = activity.LogCursor(lane.runs[-1], data.draw(st.integers(0, size)))
    assert lane.backward(place) + lane.forward(place) == everything


def test_a_lane_without_runs_has_no_activity(lane):
    assert lane.forward() == lane.backward() == []


@pytest.mark.parametrize("length", [3, 3 * WINDOW])
def test_a_half_written_line_comes_once_when_it_is_whole(lane, length):
    page = lane.start(b"one\ntwo" + b" " * length).activity.page_before(None, 1)
    assert texts(page) == ["run 1 · bot", "one"]
    assert lane.forward(page.end) == []
    lane.write(b"\nthree\n")
    assert lane.forward(page.end) == ["two", "three"]


def test_a_follower_goes_on_to_the_notes_and_the_next_run(lane):
    cursor = lane.start(b"one\nlast wor").activity.page_after(None).end
    lane.end("landed").start(b"two\n")
    assert lane.forward(cursor) == ["last wor", "landed", "run 2 · bot", "two"]


def test_a_note_cut_short_by_a_crash_does_not_hide_later_runs(lane):
    lane.start().end("whole").write(b'{"kind":"note","text":"\xc3', NOTES).start(b"two\n")
    assert lane.forward() == lane.backward() == ["run 1 · bot", "whole", "run 2 · bot", "two"]


def test_a_truncated_log_is_read_from_its_beginning(lane):
    cursor = lane.start(b"a long first line\n").activity.page_after(None).end
    lane.file().write_bytes(b"new\n")
    assert lane.forward(cursor) == ["new"]
    assert lane.backward(cursor) == ["run 1 · bot", "new"]


@pytest.mark.parametrize("dialect", ["text", "claude"])
def test_output_stays_text(lane, dialect):
    lane.start(b"[/] [x]\n\x1b[31mred\x1b[0m\x1b]0;title\x07\nbad \xff\x00\x1b\n10%\r100%\r\n", dialect)
    assert lane.forward()[1:] == ["[/] [x]", "red", "bad \ufffd\ufffd\ufffd", "100%"]


def test_a_tool_call_is_harmless_and_names_paths_from_the_workspace(lane):
    call = {"type": "tool_use", "name": "Ed\x1b[2Jit", "id": "\ud800", "input": {"file_path": "/tree/src/a.py"}}
    line = json.dumps({"type": "assistant", "message": {"content": [call]}})
    lane.start(line.encode() + b"\n", "claude")
    run = lane.record.run(lane.runs[0])
    assert lane.activity.latest_event(run) == Event("tool", "src/a.py", name="Edit", call="\ufffd")
    assert texts(ActivityReader(lane.record, lane.name, raw=True).page_after(None))[1:] == [line]


def test_a_50_mb_line_is_one_short_event_and_is_never_held(lane):
    lane.start(b"one\n" + b"x" * 50_000_000 + b"\ntwo\n")
    tracemalloc.start()
    try:
        forward, backward = lane.forward(), lane.backward()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert forward == backward
    assert [text[:14] for text in forward[1:]] == ["one", "a line of over", "two"]
    assert peak < 10_000_000
