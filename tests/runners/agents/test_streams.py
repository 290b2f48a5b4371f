"""What holds for the output of every agent."""

import json

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lanes.text import plain
from lanes.times import clock_time, iso
from runners.agents import AGENTS
from tests.support.recordings import EXPECTED, NOW, OUTCOMES, RECORDINGS, events_in, lines_of, meter_of

MUTATED = (
    *("claude-usage-limit", "claude-permission-denied", "codex-tool-commit", "codex-usage-limit"),
    *("opencode-permission-denied", "opencode-success", "opencode-401"),
)
REFUSED = {"claude-permission-denied", "codex-default-sandbox", "codex-hooks", "opencode-permission-denied"}
RESETS = {"codex-usage-limit": 1_798_207_200}  # "try again at 2:00 PM"


def test_every_recording_has_an_expected_result():
    assert {path.name for path in RECORDINGS.glob("*.jsonl")} == set(EXPECTED)


@pytest.mark.parametrize("name", [name.removesuffix(".jsonl") for name in EXPECTED])
def test_a_recording_gives_its_outcome_and_figures(name):
    expected, meter = EXPECTED[f"{name}.jsonl"], meter_of(name.split("-")[0], lines_of(name))
    report = meter.report(expected["exit_code"], expected.get("stderr", ""), NOW)
    assert report.outcome == OUTCOMES.get(expected["outcome"], expected["outcome"])
    assert bool(report.denials) == (name in REFUSED or expected["outcome"] == "success_with_denials")
    assert msgspec.to_builtins(report.tokens) == expected["tokens"]
    assert report.usd_estimated == (expected["cost_usd"] is None and expected["tokens"] is not None)
    assert report.usd > 0 if report.usd_estimated else report.usd == pytest.approx(expected["cost_usd"])
    assert report.resets_at == expected.get("resets_at", RESETS.get(name))
    assert report.subscription == (name == "claude-usage-limit")


def assert_survives(lines, agents=AGENTS):
    for agent in agents:
        for event in events_in(agent, lines):
            assert isinstance(event.text, str)
            assert event.at is None or (iso(event.at) and clock_time(event.at, NOW))
        meter, stderr = meter_of(agent, lines), b"\n".join(lines)[:300].decode(errors="replace")
        assert isinstance(meter.substitution(["--model", "opus", "--permission-mode", "plan"]), str)
        for report in filter(None, (meter.report(1, stderr, NOW), meter.outage(stderr, NOW))):
            assert report.detail == plain(report.detail)
            assert report.resets_at is None or clock_time(report.resets_at, NOW)
            assert msgspec.json.decode(msgspec.json.encode(report), type=type(report)) == report


def with_one_value_replaced(value, odd):
    yield odd
    if isinstance(value, dict):
        for key, child in value.items():
            yield from ({**value, key: other} for other in with_one_value_replaced(child, odd))
    elif isinstance(value, list) and value:
        yield from ([other, *value[1:]] for other in with_one_value_replaced(value[0], odd))


@pytest.mark.parametrize("odd", [None, True, -1, 9e14, float("nan"), "\ud800\x1b[2J", "9999-12-31T23:59-23:00", [[]]])
def test_no_field_of_a_real_stream_can_crash_a_parser(odd):
    for name in MUTATED:
        *lines, result = lines_of(name)
        for line in (*lines, result):
            for mutant in with_one_value_replaced(json.loads(line), odd):
                assert_survives(
                    [json.dumps(mutant).encode(), *([] if line is result else [result])], [name.split("-")[0]]
                )


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.binary() | st.binary().map(lambda data: b'{"type":"result","result":"' + data + b'"}'), max_size=4))
def test_no_bytes_can_crash_a_parser(lines):
    assert_survives(lines)


@pytest.mark.parametrize(
    "line", [b'{"a":' * 100_000, b'{"type":"result","total_cost_usd":' + b"9" * 5000 + b"}"], ids=["deep", "long"]
)
def test_extreme_json_cannot_crash_a_parser(line):
    assert_survives([line])


def names_in(value):
    if isinstance(value, dict):
        for key, child in value.items():
            yield from (key, *([child] if key in ("type", "role", "status") and isinstance(child, str) else []))
            yield from names_in(child)


WORDS = sorted(
    {word for name in MUTATED if "claude" not in name for line in lines_of(name) for word in names_in(json.loads(line))}
    | {"retry", "next", "result", "message", "content", "stats", "tool_call", "tool_result", "ok", "final", "costUsd"}
)
KINDS = ["item.completed", "turn.failed", "error", "retry", "step_finish", "tool_use", "tool_call", "result", "message"]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=9) | st.sampled_from(WORDS),
    lambda values: st.lists(values, max_size=2) | st.dictionaries(st.sampled_from(WORDS), values, max_size=6),
    max_leaves=12,
)


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.tuples(st.sampled_from(KINDS), st.dictionaries(st.sampled_from(WORDS), VALUES, max_size=6)), max_size=3)
)
def test_no_event_made_of_known_words_can_crash_a_parser(events):
    assert_survives([json.dumps({**fields, "type": kind}).encode() for kind, fields in events])
