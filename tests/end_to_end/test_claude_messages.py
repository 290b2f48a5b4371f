"""A message reaches the model of the real Claude Code CLI in mid-run."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.end_to_end.test_claude_hooks import END, bash, run_once, times


@pytest.mark.long
def test_a_message_reaches_the_model_once_at_the_tool_call_during_which_it_was_sent(project):
    project.loop().configure(agent={"use": "claude", "model": "claude-sonnet-4-6"})
    slow = project.scratch / "slow"
    slow.write_text(f"cd {project.scratch}; : > at-tool; until [ -e open-tool ]; do sleep 0.05; done")

    with ThreadPoolExecutor() as pool:
        run = pool.submit(run_once, project, [bash(f"sh {slow}"), bash("true"), END])
        try:
            project.reach("tool")
            project.cli("steer", "--lane", "main", "Use pears")
            project.wait_until(lambda lane: lane.history.sent_signals[0].state == "acknowledged")
        finally:
            project.open("tool")

    assert times("Use pears", run.result()) == [0, 1, 1]
    (sent,) = project.reader().record.history("main").sent_signals
    assert sent.state == "in_effect"
    assert sent.reason.startswith("delivered to run 1 at a tool call")
