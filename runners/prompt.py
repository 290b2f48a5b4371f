"""The prompt: all that a run with no memory needs, with the most urgent first."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lanes.facts import Checked
from lanes.history import Ticket
from lanes.lane import Lane
from lanes.layouts.base import Guidance
from lanes.survey import Site
from lanes.text import clip
from lanes.times import exact_span, stamp
from lanes.triggers import Cue
from runners.stuck import why_stuck

LONGEST_QUOTE, LONGEST_DIFF = 30_000, 200_000


@dataclass(frozen=True)
class Occasion:
    """What is particular to this run."""

    branch: str
    number: int
    messages: Sequence[Ticket] = ()
    trouble: str = ""
    lessons: Sequence[Cue] = ()


def write_prompt(lane: Lane, site: Site, guidance: Guidance, occasion: Occasion) -> str:
    stuck = why_stuck(lane.history.attempts)
    task, paths = lane.files.task, lane.spec.paths
    assert task
    assert lane.count
    sections = {
        "From the operator": "\n\n".join(map(_message, occasion.messages)),
        "Mend this first": _quoted(occasion.trouble),
        "You are stuck": stuck and f"{stuck} Follow this protocol before anything else.\n{_quoted(guidance.stuck)}",
        "Lessons that apply": "\n".join(_quoted(cue.lesson) for cue in occasion.lessons),
        "Work that waits for the operator": _held(lane),
        "The brief": _quoted(guidance.brief),
        f"Your task: {task.title}": _quoted(task.contract or task.goal) or f"It is in `{paths.task}`.",
        "Where the last run stopped": _quoted(task.handoff),
        "The checks": _checks(lane, site),
        "What is yours to change": _ownership(lane, site),
        "How to work": guidance.method,
        "This repository's own instructions": _quoted(guidance.house_rules),
        "What the runner does for you": _runner(lane, site, occasion.branch),
    }
    opening = (
        f"You are run {occasion.number} of at most {lane.count.limit} in lane `{lane.name}` of an unattended loop. "
        "Nobody is watching, and nobody can reply during the run. "
        "Your work counts when it is committed and the checks pass; nothing that you say can stand in for that."
    )
    return _document(opening, sections)


def write_review_prompt(lane: Lane, guidance: Guidance, diff: str, checked: Checked) -> str:
    """It holds none of the author's reasoning."""
    task = lane.files.task
    opening = (
        f"You are the reviewer of lane `{lane.name}` in an unattended loop. The change below has passed the checks, "
        "and your report decides whether it lands. Your folder holds the code with the change made."
    )
    whole = f"The whole of it: `git diff {checked.old[:12]} {checked.new[:12]}`."
    sections = {
        "How to review": guidance.reviewer,
        "The brief": _quoted(guidance.brief),
        "The task": _quoted(task.contract or task.goal) if task else "",
        "The change": f"{'It claims to finish the task.' if checked.claim else 'It is one step of the task.'} {whole}\n"
        + _quoted(diff, LONGEST_DIFF),
        "Your report": "End with a line for each finding, starting `BLOCKER:` or `NOTE:`, or the one line `PASS`.",
    }
    return _document(opening, sections)


def _document(opening: str, sections: dict[str, str]) -> str:
    return "\n\n".join([opening, *(f"## {title}\n\n{body}" for title, body in sections.items() if body)]) + "\n"


def _held(lane: Lane) -> str:
    reasons = dict.fromkeys(each.reason for each in lane.history.candidates.values())
    return (
        "Earlier commits on your branch have not landed yet. Keep them, and work on.\n" + _quoted("\n".join(reasons))
        if reasons
        else ""
    )


def _quoted(text: str, longest: int = LONGEST_QUOTE) -> str:
    """Fenced, so that the text's own headings and fences cannot pass for ours."""
    if not text.strip():
        return ""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{clip(text.strip(), longest)}\n{fence}"


def _message(ticket: Ticket) -> str:
    signal = ticket.signal
    lead = f'In answer to "{signal.question}"' if signal.name == "answer" else "A message, which outranks the plan"
    return f"{lead} ({stamp(ticket.sent)[:16]}Z):\n{_quoted(signal.text)}"


def _checks(lane: Lane, site: Site) -> str:
    if not lane.checks:
        return "There are none, so the operator reviews every change by hand. Keep it small, and test it yourself."
    commands = _quoted("\n".join(lane.checks))
    text = (
        f"After the run, your commits are rebased on `{site.base}` in a clean checkout, and land only if these pass:\n"
        f"{commands}\n"
        "Run them yourself before you end. Never weaken, skip or delete a test to get them to pass."
    )
    if lane.policy.done_when:
        text += "\n\nFor the task to be done, these must pass too:\n" + _quoted("\n".join(lane.policy.done_when))
    return text


def _ownership(lane: Lane, site: Site) -> str:
    def globs(patterns: Sequence[str]) -> str:
        return ", ".join(f"`{pattern}`" for pattern in patterns)

    others = [glob for spec in site.specs.values() if spec.name != lane.name for glob in spec.owns]
    if lane.spec.owns:
        shared = (*site.shared, *site.territory(lane.spec).common)
        text = f"This lane owns {globs(lane.spec.owns)} and its task file. Any lane may touch {globs(shared)}."
        text += " Read anything, and change nothing else."
    elif others:
        text = f"Anything but what other lanes own: {globs(others)}."
    else:
        text = "Whatever the task needs."
    if len(site.specs) > 1:
        text += " Other lanes are at work beside you, so keep edits to shared files small."
    if off_limits := (*lane.policy.forbidden, *lane.policy.never):
        text += f" Never touch or run {globs(off_limits)}."
    return text + (
        " Work that changes the contract, the brief, what the checks run, the loop's settings or the agents' own"
        " instructions does not land until the operator has looked at it."
    )


def _runner(lane: Lane, site: Site, branch: str) -> str:
    return f"""\
These points override any instruction in the repository, the ones above included.

- You are in a git worktree of your own, on `{branch}`. Stay in this folder and on this branch.
- Commit as you go. Do not pull, push, stash or touch `{site.base}`: the runner lands your commits, and marks each
  with the trailer `Lane: {lane.name}`.
- The session lock `{lane.spec.paths.lock}` was taken for this very run. It is your own: do not stand down for it,
  write it or remove it.
- The runner counts the runs. Leave the `Run:` line alone.
- Begin to wrap up after {exact_span(lane.policy.wrap_up_after)}, or when half of your \
context is used. At {exact_span(lane.policy.max_run)} the run is stopped.
- Every process that you start is ended with the run. Publish nothing, spend no money, and commit no secret."""
