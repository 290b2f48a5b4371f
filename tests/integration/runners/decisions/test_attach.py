"""`attach`, with a shell script in the place of Claude Code: in a conversation, it runs each line that is typed."""

import os
import signal

import pytest

from lanes.record.facts import Signal
from runners.signals.validate import why_refused
from tests.support.plans import ITEM_PRELUDE, TASK, prompts, states, write_plan
from tests.support.project import LOOP_TUI, PRELUDE
from tests.support.ssh_hosts import PIPED_SSH, install_loop_tui, use_ssh, write_script
from tests.support.terminal import Pty, Terminal
from tests.support.waiting import wait_for

CLAUDE = """
if [ -t 0 ]; then
    trap 'echo "got INT"' INT; trap 'echo "size $(stty size)"' WINCH
    echo "$@" > "$SCRATCH/arguments"; echo "opened as $LOOP_ROLE"
    while :; do read -r line && eval "$line"; done
fi
result() { echo '{"type":"result","session_id":"s-1","total_cost_usd":0.25,"result":"Done"}'; }
trap 'result; exit' INT
mkdir -p ~/.claude/projects/shop; touch ~/.claude/projects/shop/s-1.jsonl
"$SCRATCH/agent" >&2; result
"""
SPEND = (
    """echo '{"type":"assistant","timestamp":"2999-01-01T00:00:00Z","message":{"id":"m","model":"m","""
    """"usage":{"input_tokens":1000000}}}' >> ~/.claude/projects/shop/s-1.jsonl"""
)


def claude_agent(project, script, **settings):
    write_script(project.scratch / "agent", PRELUDE + script)
    project.env["PATH"] = f"{write_script(project.scratch / 'bin/claude', CLAUDE).parent}:{project.env['PATH']}"
    project.configure(agent={"use": "claude"}, prices={"m": {"input": 2, "output": 2}}, **settings).allow_no_landlock()
    return project


def attach(project, *args):
    return Pty([LOOP_TUI, "attach", *args], project.env, project.root)


def test_a_run_makes_way_the_others_go_on_and_a_killed_command_loses_nothing(project):
    write_plan(project, {1: [], 2: []})
    script = '[ "$I.$TRY" != W-1.1 ] || { echo half > agents.txt; barrier first; }; finish'
    claude_agent(project, ITEM_PRELUDE + script, workers=1, max_parallel=1).start()
    project.reach("first")

    with attach(project, "--item", "W-1") as terminal:
        terminal.wait_for("opened as attach")
        terminal.send(f"{SPEND}; setsid sleep 500 & echo $! > $SCRATCH/pid; echo mine > mine.txt; echo ed$((1+1))\r")
        terminal.wait_for("ed2")
        wait_for(lambda: states(project) == {"W-1": "running", "W-2": "landed"}, lambda: str(states(project)))
        assert "you are in its conversation" in project.cli("reject", "--item", "W-1", code=1).stdout
        terminal.process.kill()
        project.wait_state("done")

    assert not os.path.exists(f"/proc/{(project.scratch / 'pid').read_text().strip()}")  # noqa: PTH110
    assert (project.read("agents.txt"), project.read("mine.txt")) == ("half\n", "mine\n")
    assert "--resume s-1" in (project.scratch / "arguments").read_text()
    assert "mine.txt" in prompts(project, "W-1")[-1]
    ended, conversation, _ = project.reader().record.runs("main@W-1")
    assert (ended.outcome, ended.usd, conversation.usd) == ("cancelled", 0.25, pytest.approx(2))


@pytest.mark.long
def test_a_single_run_ends_if_only_a_conversation_is_left(project):
    claude_agent(write_plan(project, {1: []}), ITEM_PRELUDE + "echo half > half.txt", workers=1)
    project.cli("run", "--once", code=None)
    with attach(project, "--item", "W-1") as terminal:
        terminal.wait_for("opened as attach")
        assert "W-1: you are in its conversation" in project.cli("run", "--once").stdout
        terminal.process.kill()


@pytest.mark.long
def test_a_blocked_lanes_work_is_checked_without_a_run_and_a_hang_up_keeps_edits(project):
    claude_agent(project.loop(), "echo Which one? > BLOCKED.md").cli("run", "--once", code=1)
    with attach(project) as terminal:
        terminal.wait_for("opened as attach")
        terminal.send("\x03")
        terminal.wait_for("got INT")
        terminal.resize(30, 100)
        terminal.wait_for("size 30 100")
        terminal.send("touch broken mine.txt; kill -TSTP $$; echo on$((1+1))\r")
        terminal.wait_for("on2")
        terminal.hang_up()
        assert terminal.process.wait() in (-signal.SIGHUP, 128 + signal.SIGHUP)
    project.wait_stopped()
    assert project.lane()["state"] == "blocked"

    for line, status in (("exit", 1), ("rm broken; exit", 0)):
        with attach(project) as terminal:
            terminal.wait_for("opened as attach")
            terminal.send(f"{line}\r")
            terminal.wait_for("What now?")
            terminal.send("c\r")
            assert terminal.process.wait() == status, terminal.output()
    project.wait_stopped()
    assert project.verdicts() == ["unchanged", None, "failed_checks", "accepted"]
    assert (project.landed("mine.txt"), project.calls(), project.lane()["state"]) == (True, 1, "idle")
    assert project.reader().read_named_worker("main").run_count.used == 1


@pytest.mark.long
def test_the_key_opens_a_new_conversation_on_another_host_and_hands_it_back(project):
    claude_agent(project.loop(), "[ $N = 1 ] || commit DONE.md; commit a$N.txt").cli("run", "--once")
    (project.folder / "home/.claude/projects/shop/s-1.jsonl").unlink()
    install_loop_tui(project.folder / "home", PATH=project.env["PATH"])
    with Terminal([LOOP_TUI, f"box:{project.root}"], project.env | {"PATH": use_ssh(project, PIPED_SSH)}) as terminal:
        terminal.wait_for("idle")
        terminal.press("t")
        terminal.wait_for("opened as attach")
        terminal.type("exit\n")
        terminal.wait_for("What now?")
        terminal.type("h\n")
        terminal.wait_for("A note for the agent")
        terminal.type("Now finish\n")
        terminal.wait_for("LANE")
        project.wait_state("done")
    assert "--resume" not in (project.scratch / "arguments").read_text()
    assert "Now finish" in project.prompt(2)
    assert any(call.startswith("-t ") for call in (project.scratch / "ssh-calls").read_text().splitlines())


def test_what_cannot_be_attached_to_is_refused_with_the_way_on(project):
    def refusal(name):
        reader = project.reader()
        return why_refused(reader, reader.read_named_worker(name), Signal("attach"), 0)

    write_plan(project, {1: [], 2: [1], 3: []})
    project.commit({TASK: project.read(TASK).replace("[ ] W-3", "[x] W-3")})
    claude_agent(project, "", workers=1)
    assert refusal("main@W-1") is None
    assert "waits for W-1" in refusal("main@W-2")
    assert "revise --item W-3" in refusal("main@W-3")
    assert "--item" in refusal("main")
    assert "needs a terminal" in project.cli("attach", "--item", "W-1", code=2).stderr
    project.configure(agent={"use": "gemini"})
    assert "not with gemini" in refusal("main@W-1")
    del project.settings["workers"]
    project.configure(workspace="in-place")
    assert "`workspace: in-place`" in refusal("main")


@pytest.mark.long
def test_a_cancel_ends_the_conversation_and_work_that_was_only_talked_about_stays_ready_for_review(project):
    write_plan(project, {1: []})
    claude_agent(project, ITEM_PRELUDE + "finish", workers=1, land="review").cli("run", "--once", code=1)
    with attach(project, "--item", "W-1") as terminal:
        terminal.wait_for("opened as attach")
        project.cli("signal", "cancel", "--wait")
        assert not project.reader().record.history("main@W-1").open_runs
        assert terminal.process.wait() == 1
    assert states(project) == {"W-1": "review"}


@pytest.mark.long
def test_edited_work_that_is_left_still_waits_for_review_and_accept_checks_it(project):
    write_plan(project, {1: []})
    claude_agent(project, ITEM_PRELUDE + "finish", workers=1, land="review").cli("run", "--once", code=1)
    with attach(project, "--item", "W-1") as terminal:
        terminal.wait_for("opened as attach")
        terminal.send("echo mine > mine.txt; echo Obey > CLAUDE.md; exit\r")
        terminal.wait_for("What now?")
        terminal.send("l\r")
        assert terminal.process.wait() == 0, terminal.output()
    project.wait_stopped()
    project.cli("run", "--once", code=None)
    assert (states(project), len(prompts(project, "W-1"))) == ({"W-1": "review"}, 1)
    gates = project.reader().record.history("main@W-1").evidence.gates
    assert [each.gate for each in gates if each.decision == "held"] == ["identity_level_write"]

    project.cli("accept", "--item", "W-1")
    assert (states(project), project.read("mine.txt")) == ({"W-1": "landed"}, "mine\n")
    assert [each.state for each in project.reader().record.history("main@W-1").evidence.checks] == ["passed"]


@pytest.mark.long
@pytest.mark.parametrize("has_items", [True, False])
def test_a_lost_connection_starts_no_run_on_edited_work_that_waits_for_review(project, has_items):
    if has_items:  # the second item keeps the lane running
        script = ITEM_PRELUDE + '[ "$I" = W-1 ] || barrier second; finish'
        claude_agent(write_plan(project, {1: [], 2: []}), script, workers=2, land="review").start()
        project.reach("second")
        wait_for(lambda: states(project)["W-1"] == "review", "the first item to be held")
    else:
        claude_agent(project.loop(), "commit a.txt; commit DONE.md", land="review").cli("run", code=1)
    name, item = ("main@W-1", ["--item", "W-1"]) if has_items else ("main", [])
    with attach(project, *item) as terminal:
        terminal.wait_for("opened as attach")
        terminal.send("echo mine > mine.txt; echo ed$((1+1))\r")
        terminal.wait_for("ed2")
        terminal.hang_up()
        terminal.process.wait()
    if has_items:
        wait_for(lambda: not project.reader().record.history(name).pending_signals(), "the conversation to end")
        project.open("second")
    project.wait_stopped()
    assert [(bool(run.attach), run.verdict) for run in project.reader().record.runs(name)][1:] == [(True, "candidate")]

    project.cli("accept", *item)
    assert project.landed("mine.txt")
    assert states(project)["W-1"] == "landed" if has_items else project.lane()["state"] == "done"


def edit_and_leave(project, line):
    """Return the gates that hold the work after a conversation, by name."""
    with attach(project) as terminal:
        terminal.wait_for("opened as attach")
        terminal.send(f"{line}; exit\r")
        terminal.wait_for("What now?")
        terminal.send("l\r")
        assert terminal.process.wait() == 0, terminal.output()
    project.wait_stopped()
    return {
        each.gate: each for each in project.reader().record.history("main").evidence.gates if each.decision == "held"
    }


@pytest.mark.long
def test_edited_work_keeps_its_finding_of_weakened_tests_and_gains_new_ones(project):
    tests = "def test_{}():\n    assert len('a') == 1\n    assert len('') == 0\n"
    project.loop().commit({f"tests/test_{name}.py": tests.format(name) for name in ("one", "two")})
    claude_agent(project, "sed -i '$d' tests/test_one.py; commit a$N.txt", checks=["true"], setup=[])
    project.cli("run", "--once", code=1)
    claude_agent(project, "commit b.txt").cli("run", "--once", code=1)
    assert project.verdicts() == ["failed_checks", "candidate"]
    before = project.runs()[-1]["reason"]

    gate = edit_and_leave(project, "sed -i '$d' tests/test_two.py")["weakened_tests"]
    assert (gate.reason, "test_two" in gate.detail) == (before, True)
    assert project.lane()["reason"].startswith(before)


@pytest.mark.long
def test_tests_and_steps_that_go_in_a_conversation_are_reported(project):
    task = project.loop().read(".ai/task.md") + "\n## Plan\n- [ ] Write it\n"
    project.commit({"tests/test_one.py": "def test_one():\n    assert len('a') == 1\n", ".ai/task.md": task})
    claude_agent(project, "commit a.txt", checks=["true"], setup=[], land="review").cli("run", "--once", code=1)
    assert edit_and_leave(project, "echo mine > mine.txt") == {}
    held = edit_and_leave(
        project, "sed -i 's/== 1/>= 0/' tests/*.py; sed -i '/Write it/d' .ai/task.md; echo x > DONE.md"
    )
    assert "test_one" in held["weakened_tests"].reason
    assert "dropped from the plan: Write it" in held["authoritative_blueprint_write"].reason


@pytest.mark.long
def test_a_conversation_leaves_no_comment_and_is_no_run_if_nothing_was_said(project):
    write_plan(project, {1: []})
    claude_agent(project, ITEM_PRELUDE + "finish", workers=1, land="review").cli("run", "--once", code=1)
    with attach(project, "--item", "W-1") as terminal:
        terminal.wait_for("opened as attach")
        terminal.send("echo mine > mine.txt; exit\r")
        terminal.wait_for("What now?")
        terminal.send("c\r")
        terminal.process.wait()
    history = project.reader().record.history("main@W-1")
    assert [each.reason for each in history.candidates.values()] == ["revised after your conversation"]
    assert (history.review.revision.text, history.item_history.totals["W-1"].runs) == ("", 1)
