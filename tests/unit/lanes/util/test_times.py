import time
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from lanes.util.times import format_duration, format_exact_duration, next_time_of_day, parse_duration, parse_timestamp

MORNING = datetime(2026, 3, 21, 9, 17, tzinfo=UTC).timestamp()


def test_durations():
    assert list(map(parse_duration, ["90", "0.5s", "5M", "1h 30m", "2d"])) == [90, 0.5, 300, 5400, 172800]
    assert set(map(parse_duration, ["", "m", "-1", "1h30", "5ms", "inf", "1e9"])) == {None}


def test_spans():
    assert list(map(format_duration, [-1, 59.9, 60, 3600, 21_000, 90_000])) == [
        "0s",
        "59s",
        "1m",
        "1h",
        "5h50m",
        "1d1h",
    ]
    assert list(map(format_exact_duration, [0.26, 2, 61, 120])) == ["0.3s", "2s", "1m01s", "2m"]


def test_the_next_morning_is_by_the_clock_when_summer_time_begins():
    evening = datetime(2026, 3, 28, 23, tzinfo=ZoneInfo("Europe/Berlin"))
    assert next_time_of_day(7, 0, evening) - evening.timestamp() == 7 * 3600


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-21T09:17:00.000Z",
        "2026-03-21t09:17z",
        "20260321T091700Z",
        "2026-03-21 09:17 UTC",
        "**2026-03-21  9:17 (utc)**",
        "2026/3/21 09:17",
        "2026.03.21, 09:17:00",
        "2026-03-21T10:17:00+01:00",
        "2026-03-21 14:47 +0530",
        "2026-03-21 04:17 UTC-5",
        "2026-03-21 10:17 CET",
        "21 March 2026 09:17",
        "21-Mar-2026 09:17",
        "March 21st, 2026 at 9:17\u202fAM",
        "Sat, 21 Mar 2026 09:17:00 GMT",
        "Sat Mar 21 02:17:00 PDT 2026",
        "09:17 UTC, 21 Mar. 2026",
        "21/03/2026 09:17",
        "3/21/2026 9:17 a.m.",
    ],
)
def test_a_moment_in_its_spellings(text):
    assert parse_timestamp(text) == MORNING


@pytest.mark.parametrize(
    "text",
    [
        "01/02/2026",
        "1.2.2026 09:17",
        "21/03/26",
        "2026-03-21 09:17 IST",
        "2026-02-30",
        "2026-03-21 25:00",
        "2026-03-21 13:00 pm",
        "ma 21 2026",
        "09:17",
        "March 2026",
        "2026-03-21 soon",
        "9999-01-01",
        "",
    ],
)
def test_what_is_no_moment_or_may_be_two(text):
    assert parse_timestamp(text) is None


def test_parts_that_are_left_out(monkeypatch):
    day = date(2026, 3, 21)
    assert parse_timestamp("2026-03-21") == parse_timestamp("12 am", day=day) == MORNING - 9 * 3600 - 17 * 60
    assert parse_timestamp("9:17 pm", day=day) == MORNING + 12 * 3600
    assert parse_timestamp("02/02/2026") == parse_timestamp("Feb 2 2026")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "XXX-2")
        time.tzset()
        read = parse_timestamp("11:17", day=day, local=True), parse_timestamp("09:17 UTC", day=day, local=True)
    time.tzset()
    assert read == (MORNING, MORNING)
