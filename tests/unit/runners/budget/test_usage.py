"""Prices, cost estimates, and the cap that an agent is given."""

import pytest

from lanes.model.types import Tokens
from runners.agents import AGENTS
from runners.agents.prices import FALLBACK_PRICE, price_of
from tests.support.samples.recordings import EXPECTED, NOW, lines_of, meter_of


def answer(number, tokens, model="claude-haiku-4-5"):
    return {"type": "assistant", "message": {"id": str(number), "model": model, "usage": {"input_tokens": tokens}}}


@pytest.mark.parametrize("name", ["claude-tool-commit-partial", "claude-success-partial"])
def test_without_its_result_the_estimate_is_what_claude_code_itself_reported(name):
    report = meter_of("claude", lines_of(name)[:-1]).report(-9, "", NOW)
    assert (report.usd, report.usd_estimated) == (pytest.approx(EXPECTED[f"{name}.jsonl"]["cost_usd"]), True)


def test_calls_after_a_result_are_added_to_it():
    result = {"type": "result", "total_cost_usd": 3, "usage": {"input_tokens": 7}}
    report = meter_of("claude", [answer(1, 7), result, answer(2, 500_000)]).report(-9, "", NOW)
    assert (report.usd, report.usd_estimated, report.tokens) == (3.5, True, Tokens(500_007))


def test_a_model_is_known_under_a_providers_name_but_not_by_a_likeness():
    for name in ("us.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5@20251001", "claude-haiku-4-5[1m]"):
        assert price_of(name).input == 1
    assert [price_of(name).output for name in ("openai/GPT-5.5", "gpt-5.4-mini", "gpt-5-2025-08-07")] == [30, 4.5, 10]
    assert {price_of(name) for name in ("", "gpt-5.5-pro", "gpt-5.9", "claude-opus-5-9")} == {FALLBACK_PRICE}


@pytest.mark.parametrize(
    ("given", "capped"),
    [
        ("/bin/claude -p", "/bin/claude --max-budget-usd 2 -p"),
        ("claude -p --max-budget-usd 1.5", "claude -p --max-budget-usd 1.5"),
        ("claude -p --max-budget-usd 9 --max-budget-usd=8", "claude -p --max-budget-usd 2 --max-budget-usd=2"),
        ("claude -p --max-budget-usd lots", "claude -p --max-budget-usd lots"),
        ("claude -p -- --max-budget-usd=9", "claude --max-budget-usd 2 -p -- --max-budget-usd=9"),
        ("./wrapper -p", None),
        ("claude --version", None),
    ],
)
def test_claude_code_is_given_the_lower_of_its_own_cap_and_the_lease(given, capped):
    assert AGENTS["claude"].with_cost_cap(given.split(), 2) == (capped and capped.split())
