import re
import time

import pytest

from lanes.formats.cron import CronDays, next_start, parse_cron
from lanes.util.times import format_iso, parse_iso


@pytest.mark.parametrize(
    ("given", "text"),
    [
        (" 7\t*/3 * * 1-5 ", "7 */3 * * 1-5"),
        ("5/20 0-12/6,23 * * *", "5,25,45 0-12/6,23 * * *"),
        ("7 2 * JAN-mar Mon,fri", "7 2 * 1,2,3 1,5"),
        ("7 2 * * 6-7", "7 2 * * 0,6"),
        ("@Daily", "0 0 * * *"),
    ],
)
def test_it_is_spelled_as_every_cron_reads_it(given, text):
    assert parse_cron(given) == parse_cron(text)
    assert parse_cron(given).text == text


def test_days_and_weekdays_together_mean_either():
    assert parse_cron("7 2 1,15 * 1").days == (CronDays(of_month=(1, 15)), CronDays(of_week=(1,)))
    assert parse_cron("7 2 1-31 * 1").days == (CronDays(),)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        *((text, "five fields") for text in ("", "@reboot", "0 7 * * * *", "7 * * * *\n* * * * * rm")),
        ("60 * * * *", "bad minute"),
        ("*/0 * * * *", "bad minute"),
        ("7 2 30 2 *", "bad day-of-month"),
        ("7 2 * * moo", "bad day-of-week"),
        ("7 2 L * *", "not every scheduler"),
        ("7 2 * * 1#2", "not every scheduler"),
        ("7 2 */2 * 1", "schedulers disagree"),
    ],
)
def test_a_refusal_names_the_cause(given, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        parse_cron(given)


def test_the_next_start_goes_by_the_schedulers_clock_and_never_lies_behind(monkeypatch):
    def after(cron, moment, offset):
        return format_iso(next_start(cron, parse_iso(moment), offset))[:16]

    assert after("7 2 * * *", "2030-01-07T01:00Z", 2 * 3600) == "2030-01-08T00:07"
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
            time.tzset()
            assert after("7 9 * * *", "2030-03-30T12:00Z", None) == "2030-03-31T07:07"
            assert after("*/20 * * * *", "2030-10-27T01:10Z", None) > "2030-10-27T01:10"
    finally:
        time.tzset()
