"""Prices, cost estimates, and the cap that an agent is given."""

import pytest

from lanes.model.types import Price, Tokens
from runners.agents import AGENTS
from runners.agents.prices import GUESSED_PRICE, PriceList
from tests.support.samples.recordings import EXPECTED, NOW, lines_of, meter_of


def answer(number, tokens, model="claude-haiku-4-5"):
    return {"type": "assistant", "message": {"id": str(number), "model": model, "usage": {"input_tokens": tokens}}}


@pytest.mark.parametrize("name", ["claude-tool-commit-partial", "claude-success-partial"])
def test_without_its_result_the_estimate_is_what_claude_code_itself_reported(name):
    report = meter_of("claude", lines_of(name)[:-1]).report(-9, "", NOW)
    assert (report.usd, report.usd_estimated) == (pytest.approx(EXPECTED[f"{name}.jsonl"]["cost_usd"]), True)


def test_calls_after_a_result_are_added_to_it():
    result = {"type": "result", "total_cost_usd": 3, "usage": {"input_tokens": 7}}
    report = meter_of("claude", [answer(1, 7), result, answer(2, 100_000)]).report(-9, "", NOW)
    assert (report.usd, report.usd_estimated, report.tokens) == (3.1, True, Tokens(100_007))


def test_a_price_is_the_operators_or_the_published_one_or_else_a_guess():
    prices, tokens = PriceList({"Local-1": Price(2, 0, 0, 0), "gpt-5.4": Price(0, 0, 0, 0)}, "gpt-5.5"), Tokens(1000)
    for name in ("us.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5@20251001", "claude-haiku-4-5[1m]"):
        assert prices.estimate(name, tokens).known_usd == 0.001
    names = ("openai/GPT-5.5", "", "gpt-5-2025-08-07", "ollama/local-1", "gpt-5.4")
    assert [prices.estimate(name, tokens).known_usd for name in names] == [0.005, 0.005, 0.00125, 0.002, 0]
    assert 0 < prices.estimate("gpt-5.6-luna", Tokens(124_000)).known_usd < 0.2
    assert prices.estimate("nonesuch", tokens).guesses == {"nonesuch": GUESSED_PRICE.cost_of(tokens)}


def test_claude_codes_own_guess_is_marked_or_replaced_by_the_operators_price():
    usage = {"local": {"inputTokens": 1_000_000, "costUSD": 5, "costBasis": "unknown"}}
    meter = meter_of("claude", [{"type": "result", "total_cost_usd": 6, "modelUsage": usage}])
    assert (meter.report(0, "", NOW).usd, meter.report(0, "", NOW).guesses) == (6, {"local": 5})
    meter.prices = PriceList({"local": Price(2, 0, 0, 0)})
    assert (meter.report(0, "", NOW).usd, meter.report(0, "", NOW).guesses) == (3, {})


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
