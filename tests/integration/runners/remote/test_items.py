"""Items on machines that share a remote."""

from tests.support.machines import run_once
from tests.support.plans import ITEM_PRELUDE, TASK, prompts, states, write_plan


def test_a_rejection_an_answer_and_a_message_reach_their_items_on_another_machine(machines):
    script = 'case $I-$TRY in W-2-1) echo "Which port?" > BLOCKED.md;; *) finish;; esac'
    first = machines.set_up(ITEM_PRELUDE + script, workers=3, land="review")
    write_plan(first, {1: [], 2: [], 3: [], 4: [3]}).git("push", "--quiet", "origin", "main")
    run_once(machines.clone(), code=1)
    assert states(first) == {"W-1": "review", "W-2": "blocked", "W-3": "review", "W-4": "ready"}

    first.cli("reject", "--item", "W-1", "--reason", "Use pence")
    first.cli("answer", "--item", "W-2", "Use 8080")
    first.cli("steer", "--item", "W-4", "Keep it short")
    other = machines.clone()
    run_once(other, code=1)

    for item, text in (("W-1", "Use pence"), ("W-2", "Use 8080"), ("W-4", "Keep it short")):
        assert [each for each in ("W-1", "W-2", "W-4") if text in prompts(other, each)[-1]] == [item]
    for item in ("W-3", "W-4"):
        first.cli("accept", "--item", item)
    assert {name for name in machines.files() if name.startswith("W-")} == {"W-3.txt", "W-4.txt"}
    assert machines.git("show", f"main:{TASK}").count("[x]") == 2
