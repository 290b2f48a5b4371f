"""Builds the prompts of a reviewer and of a verify run."""

from lanes.facts import Checked
from lanes.lane import Lane
from lanes.layouts.base import Guidance
from runners.prompt_text import document, globs, quoted

LONGEST_DIFF = 200_000

_REVIEWER = """\
Find the likeliest ways in which the change is wrong for a real user, and check each by reading the code or by running
it. Look for what the task asks and no test proves, for tests that pass without exercising anything, and for secrets."""


def write_review_prompt(lane: Lane, guidance: Guidance, diff: str, checked: Checked) -> str:
    """Return the reviewer's prompt: the brief, the task and the diff, but none of the author's reasoning."""
    task = lane.files.task
    opening = (
        f"You are the reviewer of lane `{lane.spec.lane}` in an unattended loop. The change below has passed the "
        "checks, and your report decides whether it lands. Your folder holds the code with the change made."
    )
    whole = f"The whole of it: `git diff {checked.old[:12]} {checked.new[:12]}`."
    sections = {
        "How to review": guidance.reviewer or _REVIEWER,
        "The brief": quoted(guidance.brief),
        "The task": quoted(task.contract or task.goal) if task else "",
        "The change": f"{'It claims to finish the task.' if checked.claim else 'It is one step of the task.'} {whole}\n"
        + quoted(diff, LONGEST_DIFF),
        "Your report": "End with a line for each finding, starting `BLOCKER:` or `NOTE:`, or the one line `PASS`.",
    }
    return document(opening, sections)


def write_verify_prompt(lane: Lane, guidance: Guidance, diff: str) -> str:
    """Return the verify run's prompt: the brief, the task, the checks and the diff."""
    task, writable = lane.files.task, lane.spec.paths.reviewer_writes
    opening = (
        f"You are the verify run of lane `{lane.spec.lane}` in an unattended loop. You report, and never mend. "
        "Your folder is a copy with the change made. "
        + (f"Change only {globs(writable)}, and commit nothing." if writable else "Change nothing.")
    )
    sections = {
        "How to verify": guidance.reviewer or _REVIEWER,
        "The brief": quoted(guidance.brief),
        "The task": quoted(task.contract or task.goal) if task else "",
        "The checks": quoted("\n".join((*lane.checks, *lane.policy.done_when))),
        "The change": quoted(diff, LONGEST_DIFF) or "The run committed nothing.",
        "Your report": "End with a line for each finding, starting `BLOCKER:` or `NOTE:`, or the one line `PASS`.",
    }
    return document(opening, sections)
