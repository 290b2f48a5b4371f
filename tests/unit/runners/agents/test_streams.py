"""What holds for the output of every agent."""

import json

import msgspec
import pytest

from tests.fuzz.streams import assert_survives
from tests.support.samples.recordings import EXPECTED, NOW, OUTCOMES, RECORDINGS, lines_of, meter_of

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


@pytest.mark.parametrize(
    "line", [b'{"a":' * 100_000, b'{"type":"result","total_cost_usd":' + b"9" * 5000 + b"}"], ids=["deep", "long"]
)
def test_extreme_json_cannot_crash_a_parser(line):
    assert_survives([line])
