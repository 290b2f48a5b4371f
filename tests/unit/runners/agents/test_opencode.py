import json

import pytest

from runners.agents import AGENTS
from runners.agents.opencode import PLUGIN
from tests.support.samples.recordings import EXPECTED, NOW, events_in, lines_of, meter_of

WORK = lines_of("opencode-tool-commit")
SILENT_WAIT = EXPECTED["opencode-429-long.jsonl"]["stderr"]


def report_of(lines, status=0):
    return meter_of("opencode", lines).report(status, "", NOW)


def test_each_finished_tool_is_a_call_and_its_result():
    assert [(event.kind, event.name, event.text) for event in events_in("opencode", WORK)] == [
        ("text", "", "Reading."),
        ("tool", "Read", "/repo/a.txt"),
        ("result", "", "1 line"),
        ("tool", "Edit", "/repo/a.txt"),
        ("result", "", "+1 −1"),
        ("tool", "Bash", 'git add -A && git commit -m "Edit a"'),
        ("result", "", "1 file changed, 1 insertion(+), 1 deletion(-)"),
        ("text", "", "Done."),
    ]
    assert report_of(WORK).final_message == "Done."


def test_a_cost_that_leaves_something_out_is_an_estimate_and_a_zero_is_unknown():
    delegated = report_of([{"type": "tool_use", "part": {"tool": "task"}}, *WORK])
    killed = report_of(WORK[:-1], -15)
    assert (delegated.outcome, delegated.usd_estimated) == ("success", True)
    assert (killed.outcome, killed.usd, killed.usd_estimated) == ("failed", pytest.approx(0.03294), True)
    free = report_of([{"type": "step_finish", "part": {"reason": "stop", "cost": 0, "tokens": {"reasoning": 5}}}])
    assert (free.usd, free.tokens.output) == (None, 5)


def test_exit_0_is_no_success_after_a_refusal_or_a_reply_that_was_cut_off():
    refused = report_of(lines_of("opencode-permission-denied"))
    assert refused.detail == (
        "it ended at a refusal: Write /home/user/outside.txt (`agent: {permissions: skip}` allows it)"
    )
    assert report_of([{"type": "step_finish", "part": {"reason": "length"}}]).detail == "it ended early: length"


def test_a_wait_that_only_its_log_shows_is_an_outage_until_it_works_again():
    assert meter_of("opencode", []).current_outage(SILENT_WAIT, NOW).outcome == "rate_limited"
    assert meter_of("opencode", WORK[:1]).current_outage(SILENT_WAIT, NOW) is None
    assert meter_of("opencode", []).current_outage(SILENT_WAIT.replace("primary", "subagent"), NOW) is None


@pytest.mark.parametrize(("wait", "outcome", "resets_at"), [(8, "api_error", None), (3600, "usage_limit", NOW + 3600)])
def test_only_a_long_wait_for_a_retry_is_a_limit(wait, outcome, resets_at):
    retry = {
        "type": "retry",
        "attempt": 1,
        "message": "Overloaded",
        "timestamp": NOW * 1000,
        "next": (NOW + wait) * 1000,
    }
    outage = meter_of("opencode", [retry]).current_outage("", NOW)
    assert (outage.outcome, outage.resets_at) == (outcome, resets_at)
    assert meter_of("opencode", [retry, WORK[0]]).current_outage("", NOW) is None


def test_our_configuration_is_laid_over_the_users_and_never_replaces_it():
    def config(theirs, access="work"):
        given = {"OPENCODE_CONFIG_CONTENT": theirs}
        return AGENTS["opencode"].environment(given, skip_permissions=False, access=access)["OPENCODE_CONFIG_CONTENT"]

    merged = json.loads(config('{"model": "a/b", "plugin": ["theirs"], "permission": "allow"}', "read"))
    assert (merged["model"], merged["plugin"]) == ("a/b", ["theirs", PLUGIN.as_uri()])
    assert merged["permission"] == {"*": "allow", "edit": "deny"}
    assert "permission" not in json.loads(config("", "notes"))
    assert config("{ // mine\n}") == "{ // mine\n}"
