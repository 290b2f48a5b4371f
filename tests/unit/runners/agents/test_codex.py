"""Codex's command line, and what is read from its recorded output."""

import pytest

from lanes.settings.agent import AgentSettings
from runners.execution.run_agent import agent_command_line
from tests.support.samples.recordings import NOW, events_in, lines_of, meter_of


def test_its_tool_calls_are_paired_with_their_results():
    assert [
        (event.kind, event.name, event.text, event.call) for event in events_in("codex", lines_of("codex-tool-commit"))
    ] == [
        ("text", "", "Editing.", ""),
        ("tool", "Edit", "/repo/a.txt", "item_1"),
        ("result", "", "", "item_1"),
        ("tool", "Bash", 'git add -A && git commit -m "Edit a"', "item_2"),
        ("result", "", "1 file changed, 1 insertion(+), 1 deletion(-)", "item_2"),
        ("text", "", "Done.", ""),
    ]
    assert [event.kind for event in events_in("codex", lines_of("codex-401"))] == ["retry"] * 5 + ["bad"]
    assert meter_of("codex", lines_of("codex-tool-commit")).report(0, "", NOW).final_message == "Done."


@pytest.mark.parametrize(
    ("message", "outcome", "wait"),
    [
        ("exceeded retry limit, last status: 429 Too Many Requests", "rate_limited", None),
        ("unexpected status 503 Service Unavailable", "api_error", None),
        ("stream disconnected before completion", "api_error", None),
        ("Quota exceeded. Check your plan and billing details.", "billing_error", None),
        ("Missing environment variable: `OPENAI_API_KEY`.", "auth_error", None),
        ("You've hit your usage limit. Try again in 2 days 3 hours 5 minutes.", "usage_limit", 183_900),
        ("You've hit your usage limit. Try again at Dec 26th, 2026 2:00 PM.", "usage_limit", 95_600),
        ("Codex ran out of room in the model's context window.", "launch_error", None),
    ],
)
def test_a_failed_turn_is_read_from_its_prose(message, outcome, wait):
    report = meter_of("codex", [{"type": "turn.failed", "error": {"message": message}}]).report(1, "", NOW)
    assert (report.outcome, report.detail, report.resets_at) == (outcome, message, wait and NOW + wait)


def test_an_option_that_it_does_not_know_is_a_launch_error_with_the_cause():
    stderr = "error: unexpected argument '--full-auto' found\n\nFor more information, try '--help'.\n"
    report = meter_of("codex", []).report(2, stderr, NOW)
    assert (report.outcome, report.detail) == ("launch_error", "error: unexpected argument '--full-auto' found")


def test_the_sandbox_fits_the_role_and_is_left_only_when_asked():
    def line(skip=False, read_only=False, writable=(), **settings):
        agent = AgentSettings("codex", **settings)
        return " ".join(agent_command_line(agent, skip_permissions=skip, read_only=read_only, writable=writable))

    assert "--sandbox workspace-write --add-dir {git_dir}" in line()
    assert "--sandbox read-only -c" in line(read_only=True)
    assert "--sandbox workspace-write -c" in line(read_only=True, writable=["plan.md"])
    assert "--sandbox" not in line(args=("-s", "danger-full-access"))
    assert "--model o9" in line(model="o9")
    assert "dangerously" not in line()
    assert "--dangerously-bypass-approvals-and-sandbox" in line(skip=True) == line(permissions="skip")
