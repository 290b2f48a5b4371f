"""A message reaches the run in flight through its hooks, or else the next prompt, and again if that run ends badly."""

import pytest

from lanes.record.facts import Signal
from runners.process.run_files import NOTES
from runners.signals.send import send_to_worker
from tests.support.project import LOOP_TUI

# `hook EVENT [FIELDS]` keeps the reply. `steer TEXT` waits for the operator to send that.
HOOKED = f"""
folder=$(dirname "$1")
hook() {{ echo "{{\\"hook_event_name\\": \\"$1\\"$2}}" | {LOOP_TUI} _hook "$folder" >> "$SCRATCH/told-$N"; }}
steer() {{ barrier "$1"; }}
"""


def hooked(project, script, **settings):
    project.loop().agent(HOOKED + script, **settings)
    project.settings["agent"]["command"].append("{hook_settings}")
    project.configure()


def steer(project, *words):
    for word in words:
        project.reach(word)
        send_to_worker(project.reader(), "main", Signal("steer", text=word), 0)
        project.wait_until(lambda lane: lane.history.sent_signals[-1].state == "acknowledged")
        project.open(word)
    project.wait_stopped()


def told(project, number):
    return (project.scratch / f"told-{number}").read_text().splitlines()


def test_a_message_comes_by_a_hook_or_in_the_next_prompt_and_again_after_a_failure(project):
    hooked(
        project,
        """
        if [ $N = 1 ]; then
            steer Apples; hook PostToolUse ', "agent_id": "sub"'; test -s "$SCRATCH/told-1" && exit 9
            hook PostToolUse; hook PostToolUse
            steer Pears; hook Stop
            steer Plums
        elif [ $N = 2 ]; then
            steer Figs; hook PostToolUse; hook PreToolUse ', "tool_name": "Read", "tool_input": {}'; exit 1
        fi
        commit a.txt
        """,
        fail_wait=0,
    )
    reader = project.reader()
    send_to_worker(reader, "main", Signal("steer", text="Dates"), 0)
    project.start("--runs", "3")
    steer(project, "Apples", "Pears", "Plums", "Figs")

    words = ("Dates", "Apples", "Pears", "Plums", "Figs")
    assert [[word for word in words if word in reply] for reply in told(project, 1)] == [["Apples"], ["Pears"]]
    assert '"decision": "block"' in told(project, 1)[1]
    prompts = [[word for word in words if word in project.prompt(number)] for number in (1, 2, 3)]
    assert prompts == [["Dates"], ["Plums"], ["Plums", "Figs"]]  # run 2 failed
    assert ["may have acted on it" in project.prompt(number) for number in (1, 3)] == [False, True]
    assert [sent.reason.rpartition(", at ")[0] for sent in reader.record.history("main").sent_signals] == [
        "given to run 1 in its prompt",
        "delivered to run 1 at a tool call",
        "delivered to run 1 as it was about to stop",
        "given to run 3 in its prompt",
        "given to run 3 in its prompt",
    ]
    notes = (reader.repo.run_dir(reader.record.runs()[0].id) / NOTES).read_text()
    assert "your message was delivered at a tool call: Apples" in notes


@pytest.mark.long
def test_a_lane_that_stops_on_a_message_stops_though_its_agent_has_had_it(project):
    hooked(project, "steer Apples; hook PostToolUse; commit a.txt", stop_on=["message"])
    project.start("--runs", "2")
    steer(project, "Apples")
    assert "Apples" in told(project, 1)[0]
    assert project.calls() == 1
    assert project.reader().read_named_worker("main").history.hold.reason == "a message from the operator: Apples"
