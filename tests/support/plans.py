"""Lanes whose items have workers of their own."""

import textwrap

from lanes.formats.checklist import read_marks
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
