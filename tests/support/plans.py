"""Lanes whose items have workers of their own."""

import json
import textwrap

from lanes.formats.plans.checklist import read_marks
from lanes.record.run import PLAN
from runners.process.run_files import PROMPT
from tests.support.project import TASK as TASK_TEXT

TASK = ".ai/task.md"
# For an agent's script. $I is the item, and $TRY counts its runs from 1.
ITEM_PRELUDE = """
I=${LOOP_ITEM:-last}; echo >> "$SCRATCH/calls-$I"; TRY=$(($(wc -l < "$SCRATCH/calls-$I")))
offer() { sed -i "s/\\[ \\] $I:/[_] $I:/" "$LOOP_TASK_FILE"; }
finish() { commit "$I.txt" "${1:-$TRY}"; offer; }
[ -n "$LOOP_ITEM" ] || { echo Done > DONE.md; exit; }
"""


def write_plan(project, needs, *, private=False, details={}):  # noqa: B006
    """Give the lane `main` the items W-1, W-2 and so on. `needs` maps each number to those that it depends on."""
    rows = (
        f"- [ ] W-{number}: Build part {number}\n  Depends: {', '.join(f'W-{each}' for each in needed) or 'none'}\n"
        + (f"  {details[number]}\n" if number in details else "")
        for number, needed in needs.items()
    )
    text = TASK_TEXT.format(name="main", used=0, limit=30, goal="Make it work") + "\n## Plan\n" + "".join(rows)
    if private:
        project.write({TASK: text, ".git/info/exclude": "/.ai/\n/DONE.md\n/BLOCKED.md\n"})
    else:
        project.commit({TASK: text})
    return project


def item_agent(project, script, **settings):
    """Make a shell script the agent of every item; see ITEM_PRELUDE. The lane's last run says that it is done."""
    return project.agent(ITEM_PRELUDE + textwrap.dedent(script), **settings)


def ticked(project, commit="main"):
    return {item for item, mark in read_marks(project.git("show", f"{commit}:{TASK}").encode()).items() if mark == "x"}


def states(project):
    return {item["id"]: item["state"] for item in project.report("items")["items"]}


def prompts(project, item):
    """Return the prompts of the item's runs, oldest first."""
    reader = project.reader()
    files = (reader.repo.run_dir(run.id) / PROMPT for run in reader.record.runs() if run.item == item)
    return [file.read_text() for file in files if file.exists()]  # another machine's are not here


def planned(number, *depends, **more):
    """Return the item W-NUMBER as the planner gives it."""
    ids = [f"W-{each}" for each in depends]
    return {"id": f"W-{number}", "title": f"Build part {number}", "details": "With tests", "depends": ids} | more


def planner_agent(project, *answers, before="", script="finish", **settings):
    """Make an agent whose planner's runs give these answers in turn, after the shell lines `before`.

    A list is the answer's items. $P counts the planner's runs from 1. The items' runs do `script`.
    """
    for number, answer in enumerate(answers, 1):
        answer = {"items": answer} if isinstance(answer, list) else answer
        (project.scratch / f"answer-{number}").write_text(answer if isinstance(answer, str) else json.dumps(answer))
    planner = f"""
if [ "$LOOP_ROLE" = plan ]; then
    echo >> "$SCRATCH/calls-planner"; P=$(($(wc -l < "$SCRATCH/calls-planner")))
    {before}
    cat "$SCRATCH/answer-$P"; exit
fi
"""
    return project.agent(planner + ITEM_PRELUDE + textwrap.dedent(script), **settings)


def planner_prompts(project):
    reader = project.reader()
    return [(reader.repo.run_dir(run.id) / PROMPT).read_text() for run in reader.record.runs() if run.role == PLAN]
