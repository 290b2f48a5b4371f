"""What we write: the files of a new loop, a block, and the working method for the prompt."""

import re
from collections.abc import Collection

from lanes.model import LanePaths
from lanes.text import counted, one_line, plain
from lanes.times import stamp

RUN_LIMIT = 30

INDEX = """\
# Knowledge index

Each entry in `.ai/knowledge/` has a line here: its id, its trigger and its lesson, parted by ` · `.

"""

LOG = """\
# Task log

A line for each finished task: date · task · result · runs · lesson.

"""


def task(goal: str, checks: Collection[str]) -> str:
    goal = one_line(goal, 20_000)
    clauses = [f"- {_code(check)} passes" for check in checks if check.isprintable()]
    done_when = "\n".join([*clauses, "- The goal is met, and a test shows it wherever one can."])
    return f"""\
# TASK: {one_line(goal, 70) or "<a short name>"}

Run: 0 / {RUN_LIMIT}

Status: not started

## Contract
**Goal:** {goal or "<what should be true when this is finished>"}
**Done when:**
{done_when}

**Constraints:** What works today keeps working.

## Plan

## Decisions

## Confirmed

## Guesses

## Tried

## Handoff
"""


def _code(command: str) -> str:
    ticks = max(re.findall("`+", command), default="") + "`"
    return f"{ticks} {command} {ticks}" if "`" in command else f"`{command}`"


def block(question: str, tried: str, guess: str) -> str:
    """It reads back as it was written, which is how the engine knows a block for its own."""
    question, guess = plain(question), plain(guess)
    indented = "\n".join(f"    {line}".rstrip() for line in plain(tried).split("\n"))
    return f"# Blocked\n\n## Question\n{question}\n\n## Best guess\n{guess}\n\n## What was tried\n\n{indented}\n"


def log_line(at: float, lane: str, title: str, runs: int) -> str:
    name = ": ".join(dict.fromkeys(filter(None, (lane, one_line(title, 120))))) or "task"
    return f"{stamp(at)[:10]} · {name} · done · {counted(runs, 'run')} · no lesson noted"


def method(paths: LanePaths) -> str:
    return f"""\
Start by reading `{paths.task}` and `.ai/index.md`. You remember nothing of earlier runs: those two files do.
When an error or a file matches a line of the index, open that entry in `.ai/knowledge/` before you act.

If the task has no plan yet, write one into it as `- [ ]` steps. Then take the next step, run the checks, commit,
and tick it. A few finished steps are worth more than many begun. In the task file, put what a command proved under
Confirmed, what you only believe under Guesses, and what failed, with the reason, under Tried.

End the run in one of three ways, and commit before you do:

- **Hand off**, when there is more to do. Rewrite the task file's Status line and its Handoff section so that a
  stranger could go on: where you stopped, the very next step, and anything half done.
- **Finish**, when every "Done when" clause holds. Write `{paths.done[0]}`: what was built, how you tested it, and
  what you are unsure of. Add a line to `.ai/log.md`. A lesson that would save a later task time goes into
  `.ai/knowledge/K-NNNN.md` (YAML front matter with id, type, status and triggers, then the lesson), with a line
  `K-NNNN · trigger · lesson` in the index. The claim is tested, and a false one is taken back.
- **Ask**, when only the operator can decide, or two different approaches have both failed. Write
  `{paths.blocked[0]}` with the headings "Question", "Best guess" and "What was tried". Make the question one line
  that can be answered from a phone. The lane stops until it is answered, so settle small matters yourself and note
  them under Decisions."""
