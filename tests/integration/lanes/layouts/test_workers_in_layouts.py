"""A night with two agents in the layouts that keep notes or journals beside their plan."""

import json

import pytest

from tests.support.clock import FakeClock
from tests.support.operator import Operator
from tests.support.plans import prompts, states

ROWS = "- [ ] W-1: Sand\n- [ ] W-2: Prime\n- [ ] ~~W-8: Gild~~\n"
REST = "\n## Done when\n\n- [ ] It is blue\n\n## Later\n\n- [ ] W-9: Varnish\n"
STORIES = ({"id": f"W-{number}", "passes": False, "title": "Paint"} for number in (1, 2))
PRD = '{"userStories": [\n' + ",\n".join(map(json.dumps, STORIES)) + "\n]}\n"
PROMPT = "# Task\n\n**Goal:** Paint the door\n"
LOOPS = {
    "stories": {"prd.json": PRD, "progress.txt": "# Log\n"},
    "loopkit": {
        ".claude/IMPLEMENTATION_PLAN.md": f"# Plan\n\nSTATUS: not_started\n\n## Steps\n\n{ROWS}{REST}\n## Verify Log\n",
        ".claude/MEMORY.md": "# Memory\n",
        "PROMPT.md": PROMPT,
    },
    "cairn": {"docs/todo.md": f"## P1\n\n{ROWS}\n## P2\n\n- [ ] W-9: Varnish\n\n## Shipped this cycle\n"},
}
# The last run changes nothing. Each verify run says that all is done, which only the last one may.
AGENT = """
    if [ -n "$CLAUDE_VERIFY_MODE" ]; then
        sed -i 's/^STATUS:.*/STATUS: done/' "$LOOP_TASK_FILE"; echo PASS; exit
    fi
    [ -n "$LOOP_ITEM" ] || exit 0
    sed -i -e "s/\\[ \\] $LOOP_ITEM:/[_] $LOOP_ITEM:/" -e "/^{.id.: .$LOOP_ITEM/s/false/true/" "$LOOP_TASK_FILE"
    git add -A; commit "$LOOP_ITEM.txt"
"""


@pytest.mark.long
@pytest.mark.parametrize(("loop", "land"), [(loop, "review" if loop == "cairn" else "auto") for loop in LOOPS])
def test_two_agents_get_through_the_plan_and_the_lane_ends(project, loop, land):
    project.commit(LOOPS[loop])
    project.agent(AGENT, workers=2, land=land)
    project.supervise(FakeClock())
    if land == "review":
        assert states(project) == dict.fromkeys(["W-1", "W-2"], "review")
        operator = Operator(project)
        for item in ("W-2", "W-1"):
            assert operator.decide("accept", f"main@{item}").state == "in_effect"
        project.supervise(FakeClock())

    assert states(project) == dict.fromkeys(["W-1", "W-2"], "landed")
    assert all(project.landed(f"W-{number}.txt") for number in (1, 2))
    assert project.git("status", "--porcelain") == ""
    method = prompts(project, "W-1")[0].partition("## How to work")[2]
    assert ("take no other item" in method, "main@W-1.md" in method) == (True, True)
    runs = [run.item for run in project.reader().record.runs() if not run.parent]
    if loop == "cairn":
        assert sorted(runs) == ["W-1", "W-2"]
        assert "no bounded task is left" in project.lane()["reason"]
        journals = {path.stem[11:]: path.read_text() for path in project.root.glob("docs/sessions/*")}
        assert ("W-2: Prime" in journals["loop-tui-W-2"], "Handoff" in journals["loop-tui"]) == (True, True)
    else:
        assert (sorted(runs), runs[-1], project.lane()["state"]) == (["", "W-1", "W-2"], "", "done")
    for notes in {"progress.txt", ".claude/MEMORY.md"} & LOOPS[loop].keys():
        assert all(item in project.read(notes) for item in ("W-1", "W-2"))
