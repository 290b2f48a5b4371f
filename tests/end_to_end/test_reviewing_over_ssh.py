"""A morning's review in a real terminal, through a real sshd, with the real Claude Code and a scripted model."""

import json
import subprocess

from tests.support.plans import item_agent, prompts, states, write_plan
from tests.support.project import LOOP_TUI
from tests.support.real_agents.attaching import enter_conversation, leave_conversation, prepare_for_attach, say
from tests.support.real_agents.claude import ScriptedClaude
from tests.support.sshd import Sshd
from tests.support.terminal import Terminal


def bash(line):
    return {"tools": [{"name": "Bash", "input": {"command": line}}]}


def finish(item, line):
    return bash(f"{line}; sed -i 's/\\[ \\] {item}/[_] {item}/' .ai/task.md")


TURNS = [
    finish("W-3", "printf 'rate = 20\\nlimit = 5\\n' > tax.py"),
    {"text": "I doubt the rate"},
    finish("W-4", "echo draft > manual.txt"),
    {"text": "The manual is a draft"},
    bash("printf 'rate = 19\\nlimit = 50\\n' > tax.py"),
    {"text": "Both are changed"},
    {"text": "It lacks an index"},
    bash("echo index >> manual.txt"),
    {"text": "The index is in"},
]


def test_read_comment_accept_mark_as_seen_and_attach(project, tmp_path):
    project.allow_no_landlock()
    item_agent(write_plan(project, {1: [], 2: [], 3: [], 4: []}), "finish", workers=2).cli("run", "--once", code=None)
    project.configure(agent={"use": "claude"}, workers=1, land="review")
    with ScriptedClaude(tmp_path, TURNS) as claude, Sshd() as sshd:
        env = prepare_for_attach(claude, project)
        for _ in range(2):
            subprocess.run(claude.inside([LOOP_TUI, "run", "--once"]), env=env, cwd=project.root, capture_output=True)
        assert list(states(project).values()) == ["landed", "landed", "review", "review"]

        with Terminal(sshd.command(claude.inside([LOOP_TUI]), env, project.root), {}, size=(100, 36)) as terminal:

            def write(key, title, text):
                terminal.press(key)
                terminal.wait_for(title)
                terminal.type(f"{text}\r")
                terminal.wait_gone(title)

            terminal.wait_for("2 landed changes to read")
            terminal.press("2")
            terminal.wait_for(
                lambda screen: "Agent says  I doubt the rate" in screen and "Build part 3 · +2 −0" in screen
            )
            terminal.press("Enter")
            write("c", "Comment on tax.py:1", "It is 19")
            terminal.press("j", "j")
            write("c", "Comment on tax.py:2", "Too low")
            write("C", "Request changes: Build part 3", "")
            terminal.press("Escape")

            terminal.wait_for("! revised")
            terminal.press("g", "j")
            second_look = ("Both are changed", "since your review", "It is 19", "- limit = 5", "+ limit = 50")
            terminal.wait_for(lambda screen: all(text in screen for text in second_look))
            terminal.press("A")
            terminal.wait_for("Accept main W-3?")
            terminal.press("y")
            terminal.wait_for("landed, seen")
            project.wait_stopped()

            terminal.press("g", "j", "j")
            terminal.wait_for("Landed ")
            terminal.press("s")
            terminal.wait_for("1 landed change to read")
            terminal.press("s")
            terminal.wait_gone("unseen changes")
            terminal.wait_gone("not seen")

            terminal.press("g")
            terminal.wait_for("Agent says  The manual is a draft")
            terminal.press("t")
            enter_conversation(terminal)
            say(terminal, "What is missing?", until="It lacks an index")
            leave_conversation(terminal, "h", "Add it")
            terminal.wait_for("q quit")
            project.wait_until(
                lambda lane: any(run.summary == "The index is in" for run in project.reader().record.runs())
            )
            project.wait_stopped()
            terminal.press("q")
            assert terminal.exit_code() == 0
        heard = json.dumps(claude.requests())

    assert all(json.dumps(text)[1:-1] in heard for text in ("tax.py:1\n> rate = 20\nIt is 19", "> limit = 5\nToo low"))
    assert project.git("show", "main:tax.py") == "rate = 19\nlimit = 50"
    assert not any(each.review.unseen for each in project.reader().read_repo().histories.values())
    assert "Add it" in prompts(project, "W-4")[-1]
    assert project.git("show", "loop/main/W-4:manual.txt") == "draft\nindex"
