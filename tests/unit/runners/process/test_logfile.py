from itertools import pairwise

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from runners.process.logfile import LogLine, read_lines

PROPERTY = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
LONGEST = 8
logs = st.lists(st.sampled_from([b"\n", b"\n", b"a", b"bc", b"\xff", b"\r", b"defgh"]), max_size=40).map(b"".join)


def lines_in(data):
    parts = data.removesuffix(b"\n").split(b"\n") if data else []
    return [LogLine(part, truncated=len(part) > LONGEST) for part in parts]


def shortened(lines):
    """How much of a long line is kept depends on where the range ends."""
    return [(line.data[:LONGEST], line.truncated) for line in lines]


@PROPERTY
@given(logs, st.sets(st.integers(0, 100)))
def test_any_ranges_that_cover_a_log_give_each_line_once(tmp_path, data, cuts):
    path = tmp_path / "log"
    path.write_bytes(data)
    ranges = pairwise(sorted({0, len(data), *cuts}))
    found = [
        line for start, stop in ranges for line in read_lines(path, start, stop, max_length=LONGEST, closed=True)[0]
    ]
    assert shortened(found) == shortened(lines_in(data))


@PROPERTY
@given(logs, st.lists(st.tuples(st.integers(0, 12), st.integers(1, 12))))
def test_following_a_growing_log_gives_each_line_once(tmp_path, data, steps):
    path, written, offset, found = tmp_path / "log", 0, 0, []
    for growth, window in steps:
        written += growth
        path.write_bytes(data[:written])
        lines, offset = read_lines(path, offset, offset + window, max_length=LONGEST, closed=False)
        found += lines
    path.write_bytes(data)
    found += read_lines(path, offset, len(data), max_length=LONGEST, closed=True)[0]
    assert shortened(found) == shortened(lines_in(data))


def test_a_half_written_line_waits_until_the_log_is_closed(tmp_path):
    path = tmp_path / "log"
    path.write_bytes(b"one\ntw")
    assert read_lines(path, 0, 99, max_length=99, closed=False) == ([LogLine(b"one")], 4)
    assert read_lines(path, 4, 99, max_length=99, closed=True) == ([LogLine(b"tw", offset=4)], 6)


def test_a_missing_log_has_no_lines(tmp_path):
    assert read_lines(tmp_path / "log", 7, 99, max_length=99, closed=True) == ([], 7)
