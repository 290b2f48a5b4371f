import json
import shlex
from pathlib import Path

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lanes.agent_settings import AgentSettings
from lanes.text import plain
from lanes.times import clock_time, iso
from runners.agents import AGENTS

RECORDINGS = Path(__file__).with_name("recordings")
EXPECTED = json.loads((RECORDINGS / "expected.json").read_text())
# Only the engine knows whether it sent the signal.
OUTCOMES = {"interrupted": "failed", "killed": "failed", "success_with_denials": "success"}
NOW = 1_798_198_000
CLAUDE = AGENTS["claude"]


def recorded(name):
    return (RECORDINGS / f"claude-{name}.jsonl").read_bytes().splitlines()


def report_of(lines, status=0, stderr="", agent=CLAUDE):
    meter = agent.meter()
    for line in lines:
        meter.feed(line if isinstance(line, bytes) else json.dumps(line).encode())
    return meter.report(status, stderr, NOW)


def events_of(name):
    return [event for line in recorded(name) for event in CLAUDE.events(line)]


def test_every_recording_has_an_expected_result():
    assert {path.name for path in RECORDINGS.glob("*.jsonl")} == set(EXPECTED)


@pytest.mark.parametrize("name", EXPECTED)
def test_a_recording_gives_its_outcome_and_figures(name):
    expected = EXPECTED[name]
    report = report_of((RECORDINGS / name).read_bytes().splitlines(), expected["exit_code"], expected.get("stderr", ""))
    assert report.outcome == OUTCOMES.get(expected["outcome"], expected["outcome"])
    assert bool(report.denials) == (expected["outcome"] == "success_with_denials")
    assert msgspec.to_builtins(report.tokens) == expected["tokens"]
    assert report.usd == pytest.approx(expected["cost_usd"])
    assert not report.usd_estimated
    assert report.context_tokens == expected["context_tokens"]
    assert report.resets_at == expected.get("resets_at")
    assert report.subscription == (expected["outcome"] == "usage_limit")


@pytest.mark.parametrize("name", ["tool-commit", "max-budget", "sigint", "root-refused"])
def test_the_engine_records_what_the_recording_says(project, name):
    path = RECORDINGS / f"claude-{name}.jsonl"
    expected = EXPECTED[path.name]
    stderr = shlex.quote(expected.get("stderr", ""))
    script = f"cat {shlex.quote(str(path))}; printf %s {stderr} >&2; exit {expected['exit_code']}"
    project.loop().agent(script, format="claude").cli("run", "--once", code=None)
    [run] = project.runs()
    assert run["outcome"] == OUTCOMES.get(expected["outcome"], expected["outcome"])
    assert run["tokens"] == expected["tokens"]
    assert run["usd"] == pytest.approx(expected["cost_usd"])


def test_an_interruption_that_we_sent_is_cancelled_and_keeps_its_cost(project):
    path = shlex.quote(str(RECORDINGS / "claude-sigint.jsonl"))
    script = f"""
        last_words() {{ tail -n 1 {path}; exit 0; }}
        trap last_words INT
        sed '$d' {path}
        gate tool
    """
    project.loop().agent(script, format="claude", kill_grace=60).cli("run", "--detach")
    project.reach("tool")
    project.cli("signal", "cancel", "--all", "--wait")
    [run] = project.runs()
    assert (run["outcome"], run["usd"]) == ("cancelled", pytest.approx(0.0006))
    assert run["tokens"] == EXPECTED["claude-sigint.jsonl"]["tokens"]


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
    assert (report.outcome, report.usd) == ("failed", None)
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


def assert_survives(lines):
    for agent in AGENTS.values():
        for event in (event for line in lines for event in agent.events(line)):
            assert isinstance(event.text, str)
            assert event.at is None or (iso(event.at) and clock_time(event.at, NOW))
        report = report_of(lines, 1, agent=agent)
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
    for name in ("usage-limit", "permission-denied"):
        *lines, result = recorded(name)
        for line in (*lines, result):
            for mutant in with_one_value_replaced(json.loads(line), odd):
                assert_survives([json.dumps(mutant).encode(), *([] if line is result else [result])])


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.binary() | st.binary().map(lambda data: b'{"type":"result","result":"' + data + b'"}'), max_size=4))
def test_no_bytes_can_crash_a_parser(lines):
    assert_survives(lines)


@pytest.mark.parametrize(
    "line", [b'{"a":' * 100_000, b'{"type":"result","total_cost_usd":' + b"9" * 5000 + b"}"], ids=["deep", "long"]
)
def test_extreme_json_cannot_crash_a_parser(line):
    assert_survives([line])
