"""What a provider's refusals mean, who pays, and which of its variables a scheduled job may have."""

import json
from datetime import UTC, datetime

import pytest

from lanes.model.types import Tokens
from lanes.settings.agent import AgentSettings
from runners.agents import AGENTS, payers
from runners.agents.prices import PriceList
from runners.schedulers.provider_variables import provider_settings, provider_variables
from tests.support.samples.recordings import NOW, meter_of

CALL = {"type": "assistant", "message": {"id": "1", "model": "claude-haiku-4-5", "usage": {"input_tokens": 9}}}
INIT = {"type": "system", "subtype": "init", "apiKeySource": "none"}
EXTRA = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "isUsingOverage": True}}
QUOTA = "You exceeded your current quota, please check your plan and billing details."
SPEND_LIMIT = "API Error: 400 You have reached your specified API usage limits. You will regain access on "


def claude(text, status, error="unknown", reason="api_error"):
    result = {"is_error": True, "terminal_reason": reason, "api_error_status": status, "result": text}
    return [{"type": "assistant", "error": error}, {"type": "result", **result}]


def gemini(text):
    return [{"type": "result", "status": "error", "error": {"message": f"[API Error: {text}]"}}]


def codex(text):
    return [{"type": "turn.failed", "error": {"message": text}}]


@pytest.mark.parametrize(
    ("agent", "lines", "status", "outcome", "resets_at"),
    [
        ("claude", claude("The model may not exist", 404, "model_not_found"), 1, "launch_error", None),
        ("claude", claude("API Error: 400 The model identifier is invalid", 400), 1, "launch_error", None),
        ("claude", claude("Too long", 0, reason="prompt_too_long"), 1, "launch_error", None),
        ("claude", [CALL, *claude("Too long", 0, reason="prompt_too_long")], 1, "failed", None),
        ("claude", [EXTRA, CALL, *claude("API Error: 500", 500, "server_error")], 1, "api_error", None),
        ("claude", [EXTRA, CALL], -9, "failed", None),
        (
            "claude",
            claude(f"{SPEND_LIMIT}2027-01-20 at 06:30 UTC.", 400),
            1,
            "usage_limit",
            datetime(2027, 1, 20, 6, 30, tzinfo=UTC).timestamp(),
        ),
        ("claude", claude(f"{SPEND_LIMIT}2027-13-40 at 00:00 UTC.", 400), 1, "usage_limit", None),
        ("codex", codex("The model `gpt-0` does not exist or you do not have access to it."), 1, "launch_error", None),
        ("codex", codex("unexpected status 404 Not Found: no such route"), 1, "launch_error", None),
        (
            "codex",
            [{"type": "item.completed", "item": {"type": "reasoning"}}, *codex("A full context window")],
            1,
            "failed",
            None,
        ),
        ("gemini", gemini("You have exhausted your daily quota on this model."), 1, "usage_limit", None),
        (
            "gemini",
            gemini("You have exhausted your capacity. It will reset after 2h1m5s."),
            1,
            "usage_limit",
            NOW + 7265,
        ),
        ("gemini", gemini("API key not valid. Please pass a valid API key."), 144, "auth_error", None),
        ("gemini", gemini("Request contains an invalid argument."), 144, "launch_error", None),
        ("gemini", gemini("Your project has exceeded its monthly spending cap."), 173, "usage_limit", None),
        ("gemini", gemini(f"{QUOTA} Please retry in 3600.5s."), 173, "usage_limit", NOW + 3600),
        ("gemini", gemini(f"{QUOTA}\nSuggested retry after 60s."), 173, "rate_limited", None),
        ("gemini", gemini(f"{QUOTA} Quota exceeded, limit: 0"), 173, "billing_error", None),
        ("gemini", gemini("fetch failed"), 1, "api_error", None),
        ("hermes", [b"It looks like Hermes isn't configured yet", b"Run: hermes setup"], 1, "auth_error", None),
        ("hermes", [b"A warning", b"Failed to initialize agent: A package is required"], 1, "launch_error", None),
        ("hermes", [b"Troubleshooting:", b"HTTP 401: invalid x-api-key"], 1, "auth_error", None),
        ("gemini", [], 41, "auth_error", None),
        ("gemini", [], 55, "launch_error", None),
    ],
)
def test_what_no_retry_cures_blocks_and_a_limit_waits_for_its_date(agent, lines, status, outcome, resets_at):
    report = meter_of(agent, lines).report(status, "", NOW)
    assert (report.outcome, report.resets_at) == (outcome, resets_at)


def test_a_refused_command_line_is_a_launch_error():
    stderr = "usage: hermes [-h]\n              {chat}\nhermes: error: unrecognized arguments: --fast\n"
    assert meter_of("hermes", []).report(2, stderr, NOW).outcome == "launch_error"
    assert meter_of("hermes", [b"I ran a tool"]).report(2, stderr, NOW).outcome == "failed"


def test_geminis_thinking_and_cursors_tokens_are_counted():
    stats = {"total_tokens": 100, "input_tokens": 30, "output_tokens": 5}
    assert meter_of("gemini", [{"type": "result", "stats": stats}]).report(0, "", NOW).tokens == Tokens(30, 70)
    usage = {"inputTokens": 1, "outputTokens": 2, "cacheReadTokens": 3, "cacheWriteTokens": 4}
    assert meter_of("cursor", [{"type": "result", "usage": usage}]).report(0, "", NOW).tokens == Tokens(1, 2, 3, 4)


def test_neither_a_cloud_nor_extra_usage_is_a_subscription():
    streams = ([INIT], [INIT | {"served_by_anthropic": False}], [INIT, EXTRA])
    assert [meter_of("claude", lines).report(0, "", NOW).subscription for lines in streams] == [True, False, False]


CLAUDE_LOGIN = {".claude/.credentials.json": {"claudeAiOauth": {}}}


@pytest.mark.parametrize(
    ("agent", "env", "files", "words", "is_billed"),
    [
        ("claude", {}, CLAUDE_LOGIN, "your subscription", False),
        ("claude", {"ANTHROPIC_API_KEY": "x"}, CLAUDE_LOGIN, "ANTHROPIC_API_KEY, not to your subscription", True),
        ("claude", {"CLAUDE_CODE_USE_VERTEX": "1", "ANTHROPIC_API_KEY": "x"}, {}, "Vertex", True),
        ("claude", {}, {".claude/settings.json": {"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}}, "Bedrock", True),
        ("claude", {}, {".claude/settings.json": {"apiKeyHelper": "./key"}}, "apiKeyHelper", True),
        ("codex", {}, {".codex/auth.json": {"tokens": {"id_token": "x"}}}, "ChatGPT subscription", False),
        ("codex", {"CODEX_API_KEY": "x"}, {".codex/auth.json": {"tokens": {"id_token": "x"}}}, "CODEX_API_KEY", True),
        ("gemini", {"GOOGLE_GENAI_USE_VERTEXAI": "true"}, {}, "cloud provider", True),
    ],
)
def test_who_pays_is_read_from_the_variables_and_the_login(tmp_path, agent, env, files, words, is_billed):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(json.dumps(content))
    payer = payers(AgentSettings(agent), {"HOME": str(tmp_path), **env}, tmp_path / "workspace")[agent]
    assert (words in payer.text, payer.is_billed) == (True, is_billed)


def test_a_job_may_have_the_providers_variables_that_hold_no_secret():
    plain = {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_PROFILE": "work", "ANTHROPIC_BASE_URL": "http://gateway.test/v1"}
    plain |= {"https_proxy": "http://proxy.test:3128"}
    secret = {"HTTPS_PROXY": "http://me:word@proxy.test", "AWS_SECRET_ACCESS_KEY": "x", "OPENAI_API_KEY": "x"}
    env = {**plain, **secret, "EDITOR": "vi", "AWS_REGION": ""}
    assert (provider_settings(env), provider_variables(env)) == (plain, {*plain, *secret})


def test_a_job_gets_no_gateway_without_its_key_and_no_address_with_a_token():
    gateway = {"ANTHROPIC_BASE_URL": "https://gateway.test:8443/v1"}
    env = {**gateway, "ANTHROPIC_AUTH_TOKEN": "x"}
    assert (provider_settings(env), provider_settings(env, ["ANTHROPIC_AUTH_TOKEN"])) == ({}, gateway)
    for path in ("v1/live.abcDEF123456.ghiJKL789", "k3J9xQ2mZ8pL4vN7/v1"):
        assert provider_settings({"OPENAI_BASE_URL": f"https://gateway.test/{path}"}) == {}


def test_a_sum_of_short_calls_is_not_priced_as_one_long_prompt():
    one = PriceList().estimate("gpt-5.5", Tokens(50_001, 1_001))
    total = PriceList().estimate_total("gpt-5.5", Tokens(20 * 50_001, 20 * 1_001))
    assert (total.usd, total.guesses) == (pytest.approx(20 * one.usd), {})


@pytest.mark.parametrize(
    ("argv", "env", "settings", "guesses"),
    [
        ([], {}, {}, False),
        (["--model", "sonnet[1m]"], {"ANTHROPIC_MODEL": "glm-5"}, {}, False),
        (["--model=qwen3-coder"], {}, {}, True),
        ([], {"ANTHROPIC_MODEL": "glm-5"}, {}, True),
        ([], {}, {"model": "sonnet", "env": {"ANTHROPIC_DEFAULT_SONNET_MODEL": "glm-5"}}, True),
        ([], {"ANTHROPIC_DEFAULT_HAIKU_MODEL": "glm-5"}, {}, False),
    ],
)
def test_claude_code_guesses_the_price_of_another_makers_model(tmp_path, argv, env, settings, guesses):
    (tmp_path / ".claude").mkdir()
    (tmp_path / ".claude/settings.json").write_text(json.dumps(settings))
    assert AGENTS["claude"].guesses_price(argv, env | {"HOME": str(tmp_path / "home")}, tmp_path) == guesses
