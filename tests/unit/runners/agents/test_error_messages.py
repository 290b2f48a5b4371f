import pytest

from lanes.util.times import parse_iso
from runners.agents import AGENTS

NOW = parse_iso("2026-12-25T01:00Z")  # a Friday


def report_of(words, status=1, dialect="text"):
    meter = AGENTS[dialect].create_meter()
    for line in words.encode().split(b"\n"):
        meter.feed(line)
    return meter.report(status, "", NOW)


@pytest.mark.parametrize("dialect", AGENTS)
@pytest.mark.parametrize(
    ("words", "reset"),
    [
        ("You've hit your limit · resets 1pm (Asia/Seoul)", "2026-12-25T04:00Z"),
        ("You\u2019ve hit your 5-hour limit · resets 12am (UTC)", "2026-12-26T00:00Z"),
        ("You've hit your session limit · resets 12:30pm (Asia/Kolkata)", "2026-12-25T07:00Z"),
        ("You've hit your weekly limit · resets Jan 2, 9am (Europe/Berlin)", "2027-01-02T08:00Z"),
        ("Opus weekly limit reached ∙ resets Dec 28 at 3:15 PM (America/New_York)", "2026-12-28T20:15Z"),
        ("You've hit your weekly limit · resets Mon 09:00", "2026-12-28T09:00Z"),
        ("\x1b[31m5-hour limit reached\x1b[0m\r\nYour limit will reset at 4am.\r\n", "2026-12-25T04:00Z"),
        ("You've hit your limit · resets 12:55am (UTC)", "2026-12-25T00:55Z"),
        ("Claude AI usage limit reached|1798207200", "2026-12-25T14:00Z"),
        ("You've hit your limit · resets 1pm (Mars/Olympus)", ""),
        ("You've hit your limit · resets Feb 31, 1pm", ""),
        ("You've hit your limit. Try again in 2 hours and 5 minutes.", "2026-12-25T03:05Z"),
        ("You've hit your limit. Try again in 1 month.", "2027-01-24T01:00Z"),
        ("You've hit your limit. It will reset after 1m500ms.", "2026-12-25T01:01:00.500Z"),
        ("You've hit your limit", ""),
    ],
)
def test_a_usage_limit_and_its_reset(words, reset, dialect):
    report = report_of(words, dialect=dialect)
    assert (report.outcome, report.resets_at) == ("usage_limit", parse_iso(reset))


@pytest.mark.parametrize(
    ("words", "outcome"),
    [
        ("Your usage allocation has been disabled by your admin", "billing_error"),
        ("You've hit your limit\nYour usage allocation was disabled by an admin", "billing_error"),
        ("Credit balance is too low", "billing_error"),
        ("Not logged in · Please run /login", "auth_error"),
        ("Error: Invalid API key", "auth_error"),
        ("API Error: Request rejected (429)", "rate_limited"),
        ("API Error: 529 Overloaded", "api_error"),
    ],
)
def test_other_causes_come_with_their_evidence(words, outcome):
    report = report_of(words)
    assert (report.outcome, report.detail, report.resets_at) == (outcome, words.split("\n")[-1], None)


@pytest.mark.parametrize(
    "words",
    [
        "FAILED tests/test_admin.py::test_access_is_disabled",
        "warning: memory usage tracking is disabled",
        "AssertionError: expected 'usage limit reached' in the page",
        "AssertionError: user is not logged in",
        "E   assert body == 'Invalid API key'",
        "error: call of overloaded 'pay(int)' is ambiguous",
        "FAILED tests/test_client.py::test_rate_limit_error",
        "You've hit your context limit",
        "You've hit your limit\none\ntwo\nthree",
    ],
)
def test_a_look_alike_is_a_plain_failure(words):
    assert report_of(words).outcome == "failed"


def test_a_run_that_succeeded_may_say_anything():
    words = "You've hit your limit · resets 1pm"
    assert report_of(words, status=0).outcome == "success"
    assert report_of(f'{{"type":"result","is_error":false,"result":"{words}"}}', 0, "claude").outcome == "success"


def test_a_failure_says_how_it_ended():
    assert report_of("boom", 3).detail == "exit 3: boom"
    assert "signal 9" in report_of("", -9).detail
    assert report_of("", 127).outcome == "launch_error"
