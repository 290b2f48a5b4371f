"""`attach` with the real Claude Code, against a scripted model."""

import json

import pytest

from tests.support.plans import prompts, states, write_plan
from tests.support.project import LOOP_TUI
from tests.support.real_agents.attaching import enter_conversation, leave_conversation, prepare_for_attach, say
from tests.support.real_agents.claude import ScriptedClaude
from tests.support.terminal import Terminal


def bash(line):
    return {"tools": [{"name": "Bash", "input": {"command": line}}]}


@pytest.mark.long
def test_the_operator_continues_the_agents_conversation_and_hands_it_back(project, tmp_path):
    write_plan(project, {1: []}).configure(agent={"use": "claude"}, workers=1, land="review")
    turns = [
        bash("echo 1 > a.txt; sed -i 's/\\[ \\] W-1/[_] W-1/' .ai/task.md"),
        {"text": "First pass done"},
        bash("git push"),
        bash("echo 2 > b.txt"),
        {"text": "Second pass done"},
        bash("git add b.txt; git commit -m Second"),
        {"text": "Third pass done"},
    ]
    project.allow_no_landlock()
    with ScriptedClaude(tmp_path, turns) as claude:
        env = prepare_for_attach(claude, project)
        command = ["/bin/sh", "-c", '"$0" run --once; exec "$0" attach --item W-1', LOOP_TUI]
        with Terminal(claude.inside(command), env, project.root) as terminal:
            assert "First pass done" in enter_conversation(terminal)
            say(terminal, "Add a second file", until="Second pass done")
            assert states(project) == {"W-1": "running"}
            leave_conversation(terminal, "h", "Commit it")
            assert terminal.exit_code() == 0
        project.wait_until(lambda _: project.verdicts() == [None, None, "candidate"])
        project.wait_stopped()
        heard = [json.dumps(request["messages"]) for request in claude.requests() if request.get("tools")]

    assert all(text in heard[3] for text in ("First pass done", "The operator has joined", "Denied by loop-tui"))
    conversation = project.reader().record.runs()[1]
    assert (conversation.tokens.total, conversation.usd > 0) == (3 * 120, True)
    told = prompts(project, "W-1")[-1]
    assert all(text in told for text in ("Operator: Add a second file\nAgent: Second pass done", "b.txt", "Commit it"))
    project.cli("accept", "--item", "W-1")
    assert project.landed("a.txt")
    assert project.landed("b.txt")
