"""Claude Code's command line, and what is read from its recorded output."""

import msgspec
import pytest

from lanes.settings.agent import AgentSettings
from runners.agents import AGENTS
from tests.support.samples.recordings import EXPECTED, NOW, events_in, lines_of, meter_of

CLAUDE = AGENTS["claude"]


def recorded(name):
    return lines_of(f"claude-{name}")


def report_of(lines, status=0):
    return meter_of("claude", lines).report(status, "", NOW)


def events_of(name):
    return events_in("claude", recorded(name))


def test_tool_calls_are_paired_with_their_results():
    events = events_of("tool-commit")
    results = {event.call: event for event in events if event.kind == "result"}
    calls = [event for event in events if event.kind == "tool"]
    assert [(call.name, call.text, results[call.call].text) for call in calls] == [
        ("Read", "/repo/a.txt", "2 lines"),
        ("Write", "/repo/b.txt", "+1"),
        ("Edit", "/repo/a.txt", "+1 −1"),
        ("Bash", 'git add -A && git commit -m "Edit a, add b"', "commit 9695357"),
    ]
    assert all(call.at < results[call.call].at for call in calls)


@pytest.mark.parametrize("name", ["tool-commit", "tool-commit-partial"])
def test_text_comes_once_with_or_without_partial_messages(name):
    assert [(event.kind, event.text) for event in events_of(name) if event.kind in ("text", "thinking")] == [
        ("thinking", "Plan it."),
        ("text", "Reading and writing."),
        ("text", "Committing."),
        ("text", "Done."),
    ]


def test_only_a_sub_agents_events_are_nested():
    assert [(event.text, event.nested) for event in events_of("subagent")] == [
        ("Look", False),
        ("cat a.txt", True),
        ("hello", True),
        ("Sub says hello.", False),
        ("Done.", False),
    ]
    assert not any(event.nested for event in events_of("long-tool"))


def test_retries_warnings_and_failed_tools_are_events():
    first, second, error = events_of("529")
    assert (first.kind, first.text) == ("retry", "retry 1/2 in 0.6s: 529 overloaded")
    assert (second.kind, error.kind) == ("retry", "bad")
    assert "92% of the five-hour usage limit is used" in [event.text for event in events_of("usage-limit")]
    assert [event.failed for event in events_of("hooks") if event.kind == "result"] == [True, False, True]


def test_a_killed_run_has_the_real_output_count_of_its_partial_messages():
    report = report_of(recorded("tool-commit-partial")[:-1], -9)
    assert (report.outcome, report.usd_estimated) == ("failed", True)
    assert msgspec.to_builtins(report.tokens) == EXPECTED["claude-tool-commit-partial.jsonl"]["tokens"]


def test_interrupting_a_process_that_lingers_does_not_undo_its_result():
    assert report_of([*recorded("success"), recorded("sigint")[-1]]).outcome == "success"


@pytest.mark.parametrize(
    ("lines", "status"),
    [
        ([], 0),
        ([{"type": "result", "subtype": "error_during_execution"}], 0),
        ([b'{"type":"user","message":{"content":"Your credit balance is too low'], -9),
    ],
    ids=["no result", "an error without is_error", "a line cut short"],
)
def test_a_stream_without_a_good_result_is_a_plain_failure(lines, status):
    assert report_of(lines, status).outcome == "failed"


def test_a_reset_that_is_ages_away_is_unknown():
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": NOW * 1000}}
    report = report_of([limit], 1)
    assert (report.outcome, report.resets_at) == ("usage_limit", None)


def test_permissions_are_skipped_only_when_asked():
    careful = " ".join(CLAUDE.command(AgentSettings(), skip_permissions=False))
    assert "--permission-mode dontAsk --allowedTools=Bash,Edit,Write,Read,Glob,Grep,Agent" in careful
    assert "--max-turns 200" in careful
    assert "dangerously" not in careful
    assert "--dangerously-skip-permissions" in CLAUDE.command(AgentSettings(), skip_permissions=True)


@pytest.mark.parametrize(
    ("asked", "model", "mode", "told"),
    [
        ("--model sonnet --permission-mode dontAsk", "claude-sonnet-5-6", "dontAsk", ""),
        ("--model claude-sonnet-4-6[1m]", "us.anthropic.claude-sonnet-4-6-20260101-v1:0", "default", ""),
        ("--model opusplan", "claude-sonnet-4-6", "default", ""),
        ("--model opus", "a-gateway-model", "default", ""),
        ("--model sonnet --model=opus", "claude-sonnet-4-6", "default", "the model claude-sonnet-4-6, not opus"),
        ("--model claude-opus-4-1", "claude-opus-5-6", "default", "not claude-opus-4-1"),
        ("--dangerously-skip-permissions", "", "default", "in permission mode default, not bypassPermissions"),
    ],
)
def test_only_a_plainly_different_model_or_mode_is_a_substitution(asked, model, mode, told):
    init = {"type": "system", "subtype": "init", "model": model, "permissionMode": mode}
    said = meter_of("claude", [init]).settings_mismatch(asked.split())
    assert (told in said) if told else (said is None)
