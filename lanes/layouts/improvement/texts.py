"""The improvement layout's prompts for the agent, and the files of a new loop."""

from lanes.layouts.improvement import file_names
from lanes.layouts.shared.escaping import escape_line
from lanes.layouts.shared.goal_text import write_goal

DEFAULT_GOAL = "Leave the project a little better with every iteration."

GITIGNORE = "# These belong to one checkout.\n" + "".join(
    f"{name.removeprefix(f'{file_names.FOLDER}/')}\n" for name in file_names.UNTRACKED
)

_METHOD_WITHOUT_SCRIPTS = f"""\
1. If the last iteration was left open, look at what it left, and finish it or revert it before anything else.
2. Read `{file_names.SUCCINCT}`, so that you repeat nothing. A row marked NOT LANDED did not count.
3. As your persona, choose one improvement that fits into this run, make it, and test it.
4. Commit it as `<type>(<persona id>): <summary>`, where the type is `feat`, `fix`, `refactor`, `test` or `docs`.
   If the two changelogs have uncommitted entries, add them to that commit as they are.
5. End with a few sentences on what you changed and why. They go into the changelog.

The runner keeps both changelogs, `counter.txt`, `.state.json` and `IN-PROGRESS.md`. Edit none of them, and call no
script to start or to finish the iteration."""

_METHOD_WITH_SCRIPTS = f"""\
This repository's scripts hand out the persona and keep the changelogs: \
begin with `{file_names.BOOKKEEPING_SCRIPTS[0]}`, and
call `{file_names.BOOKKEEPING_SCRIPTS[1]}` before you commit. Do one iteration, and end.

No other iteration is running. If `start.sh` says that one is, that one was cut short: finish or revert its work,
and close it with `finish.sh`."""


def method(*, by_scripts: bool, has_task: bool, blocked: str) -> str:
    """Return the working method for the agent's prompt.

    `by_scripts` means that the repository's scripts keep the logs.
    """
    pointer = f"Read `{file_names.TASK}` and follow it. " if by_scripts and has_task else ""
    return (
        f"{pointer}{_METHOD_WITH_SCRIPTS if by_scripts else _METHOD_WITHOUT_SCRIPTS}\n\n"
        f"When you learn something that later iterations need, add it to `{file_names.AXIOMS}` in a line or two.\n"
        f"If nothing can be done without the operator, write `{blocked}` with the headings Question, Best guess and "
        "What was tried, and end."
    )


def new_task_file(goal: str) -> str:
    """Return the text of a new LOOP.md."""
    return f"""\
# Improvement loop

## Goal

{write_goal(goal, escape_line) or DEFAULT_GOAL}

## Rules

- An iteration makes one improvement, as the persona whose turn it is. `personas.json` gives the order.
- Whatever works today keeps working, and no test is weakened.
- A small change that is finished is worth more than a large one that is not.
"""
