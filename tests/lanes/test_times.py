from datetime import datetime
from zoneinfo import ZoneInfo

from lanes.times import exact_span, next_time_of_day, parse_duration, span


def test_durations():
    assert list(map(parse_duration, ["90", "0.5s", "5M", "1h 30m", "2d"])) == [90, 0.5, 300, 5400, 172800]
    assert set(map(parse_duration, ["", "m", "-1", "1h30", "5ms", "inf", "1e9"])) == {None}


def test_spans():
    assert list(map(span, [-1, 59.9, 60, 3600, 21_000, 90_000])) == ["0s", "59s", "1m", "1h", "5h50m", "1d1h"]
    assert list(map(exact_span, [0.26, 2, 61, 120])) == ["0.3s", "2s", "1m01s", "2m"]


def test_the_next_morning_is_by_the_clock_when_summer_time_begins():
    evening = datetime(2026, 3, 28, 23, tzinfo=ZoneInfo("Europe/Berlin"))
    assert next_time_of_day(7, 0, evening) - evening.timestamp() == 7 * 3600
