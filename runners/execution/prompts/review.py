"""Builds the prompts of a reviewer and of a verify run."""

from lanes.layouts.base import AgentGuidance
from lanes.record.facts import CheckedCommit
from lanes.state.worker import Worker
from runners.execution.prompts.text import fenced, format_globs, join_sections

MAX_DIFF_CHARS = 200_000

_DEFAULT_INSTRUCTIONS = """\
Work out where the people who use this change would first see it fail. Confirm or dismiss each suspicion, from the code
or by a run. Report any requirement that has no test, any test that would pass without the change, and any secret."""


def build_review_prompt(worker: Worker, guidance: AgentGuidance, diff: str, checked: CheckedCommit) -> str:
    """Return the reviewer's prompt: the brief, the task and the diff, but none of the author's reasoning."""
    task = worker.files.task
    opening = (
        f"You are the reviewer of lane `{worker.spec.lane}` in an unattended loop. The change below has passed the "
        "checks, and your report decides whether it lands. Your folder holds the code with the change made."
    )
    scope = "It claims to finish the task." if checked.claim else "It is one step of the task."
    full_diff_hint = f"The whole of it: `git diff {checked.old[:12]} {checked.new[:12]}`."
    sections = {
        "How to review": guidance.reviewer_instructions or _DEFAULT_INSTRUCTIONS,
        "The brief": fenced(guidance.brief),
        "The task": fenced(task.contract or task.goal) if task else "",
        "The item": _item_section(worker),
        "The change": f"{scope} {full_diff_hint}\n" + fenced(diff, MAX_DIFF_CHARS),
        "Your report": "End with a line for each finding, starting `BLOCKER:` or `NOTE:`, or the one line `PASS`.",
    }
    return join_sections(opening, sections)


def build_verify_prompt(worker: Worker, guidance: AgentGuidance, diff: str) -> str:
    """Return the verify run's prompt: the brief, the task, the checks and the diff."""
    task, writable = worker.files.task, worker.spec.paths.reviewer_writes
    opening = (
        f"You are the verify run of lane `{worker.spec.lane}` in an unattended loop. You report, and never mend. "
        "Your folder is a copy with the change made. "
        + (f"Change only {format_globs(writable)}, and commit nothing." if writable else "Change nothing.")
    )
    sections = {
        "How to verify": guidance.reviewer_instructions or _DEFAULT_INSTRUCTIONS,
        "The brief": fenced(guidance.brief),
        "The task": fenced(task.contract or task.goal) if task else "",
        "The item": _item_section(worker),
        "The checks": fenced("\n".join((*worker.checks, *worker.settings.done_when))),
        "The change": fenced(diff, MAX_DIFF_CHARS) or "The run committed nothing.",
        "Your report": "End with a line for each finding, starting `BLOCKER:` or `NOTE:`, or the one line `PASS`.",
    }
    return join_sections(opening, sections)


def _item_section(worker: Worker) -> str:
    item = worker.item if worker.spec.is_item else None
    return f"The change is for this item alone.\n{fenced(item.text + chr(10) + item.detail)}" if item else ""
