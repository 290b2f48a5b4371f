"""The Ralph layout's prompts for the agent, and the files of a new loop."""

import json
from collections.abc import Collection

from lanes.layouts.ralph.file_discovery import BLOCK_FILE
from lanes.layouts.ralph.prd import Prd
from lanes.layouts.shared.goal_text import write_goal
from lanes.layouts.shared.item_method import how_to_ask, item_rules
from lanes.util.text import one_line

NEW_PROGRESS = "# Ralph Progress Log\n\n---\n"

_BRANCH_RULE = (
    "Stay on the branch that is checked out, whatever the repository's files say of branches, and start no loop script."
)
_COMMON_RULES = f"""\
{_BRANCH_RULE} No
closing phrase ends the loop: the marks in the file do, and the checks test them. The mark of work that fails, is left
uncommitted or is rejected is taken back, so mend that work and mark it again. {how_to_ask(BLOCK_FILE)}"""


def stuck_instructions(notes: str) -> str:
    """Return the instructions for a stuck lane. `notes` is the file in which earlier runs left their notes."""
    return f"""\
What has been tried is not working. Read what earlier runs left in {notes}, reproduce the failure with the smallest
command that you can, and find its cause before you edit any more code. Write down what you rule out. Weakening a check
mends nothing."""


def method_for_stories(task: str, progress: str, prd: Prd | None) -> str:
    """Return the working method for a prd.json loop, followed by this run's story if it is known."""
    story, (key, done) = (prd.next_story, prd.done_mark) if prd else (None, ("passes", "true"))
    method = f"""\
{task} lists the user stories. Finish one in this run: the first by priority whose `{key}` is not {done}.

1. Read {progress}, beginning with its Codebase Patterns if it has any. It is all that earlier runs left you.
2. Build the story, until each of its acceptance criteria holds and the checks pass.
3. Set its `{key}` to {done}. Change nothing else in {task} but the story's `notes`.
4. Add to the end of {progress}: a line `## YYYY-MM-DD HH:MM:SS UTC - STORY-ID` with the time from `date -u`, bullets on
   what you did and learned, and a line `---`. Do so for a story that you could not finish, too. Then commit.

{_COMMON_RULES}"""
    if story is None:
        return method
    parts = [story.description, *story.criteria, story.notes and f"Notes: {story.notes}"]
    return "\n".join(
        [method, "", f"This run's story is {story.label}", *(f"- {one_line(p, 4000)}" for p in parts if p)]
    )


def method_for_plan(task: str) -> str:
    """Return the working method for a loop with a Markdown plan."""
    return f"""\
{task} is the plan, and all that one run leaves to the next. Finish one item in this run: the most important open one.

1. Read the plan, and search the code before you take something to be missing.
2. Build the item, and run the checks.
3. When they pass, tick the item, add any work that you have found as new items, and commit.

The loop ends when every item is ticked, or when the plan's own status line says done.

{_COMMON_RULES}"""


def method_for_item(task: str, progress: str | None, blocked: str, prd: Prd | None) -> str:
    """Return the working method for one item of a lane with `workers`. `prd` is None for a Markdown plan."""
    key, done = prd.done_mark if prd else ("", "")
    steps = [
        progress and f"Read {progress}, beginning with its Codebase Patterns if it has any.",
        "Search the code before you take something to be missing.",
        "Build your item, until all that it asks for holds and the checks pass.",
        f"Set its `{key}` to {done} in {task}." if prd else f"Change its box in {task} to `[_]`.",
        progress
        and f"Add to the end of {progress}, and change nothing above: a line `## YYYY-MM-DD HH:MM:SS UTC - ITEM-ID` "
        "with the time from `date -u`, bullets on what you did and learned, and a line `---`.",
        "Commit.",
    ]
    numbered = "\n".join(f"{number}. {step}" for number, step in enumerate(filter(None, steps), 1))
    return f"{numbered}\n\n{_BRANCH_RULE} {item_rules(task, blocked)}"


def method_for_last_run(task: str) -> str:
    """Return the working method for the run that tests the whole, in a lane with `workers`."""
    return f"""\
Test what has been built, as a whole, against the brief and {task}. Mend a small fault, and commit. For anything
larger that is missing, add an open item to {task}, in the form that the others have, and commit. If you add none, the
runner takes the task to be done, and tests that. No closing phrase is needed.

{_BRANCH_RULE} {how_to_ask(BLOCK_FILE)}"""


def new_prd(project: str, goal: str, checks: Collection[str]) -> str:
    story = {
        "id": "US-001",
        "title": one_line(goal) or "...",
        "description": goal,
        "acceptanceCriteria": [f"`{check}` passes" for check in checks],
        "priority": 1,
        "passes": False,
        "notes": "",
    }
    prd = {"project": project, "description": goal, "userStories": [story]}
    return json.dumps(prd, indent=2, ensure_ascii=False) + "\n"


def new_plan(goal: str) -> str:
    return f"# Plan\n\n- [ ] {write_goal(goal) or '...'}\n"
