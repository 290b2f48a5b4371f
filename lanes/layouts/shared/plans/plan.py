"""Parses a Markdown plan and the prompt file that states its goal, and converts them to a task, block or claim."""

import hashlib
import re
from collections.abc import Iterable

from msgspec import Struct

from lanes.formats.markdown import MarkdownDocument, is_placeholder
from lanes.layouts.shared.file_reader import LaneFileReader
from lanes.layouts.shared.goal_text import read_goal
from lanes.layouts.shared.plans.status import PlanStatus, read_status
from lanes.layouts.shared.plans.verify_log import VerifyLog, entry_passed, latest_verdict, read_verify_log
from lanes.model.types import Block, Item, MarkerFile, Task
from lanes.util.files import modified_time
from lanes.util.text import first_line, format_count, one_line

_GOAL = r"(?:the )?(?:goal|task|(?:current )?objective|mission)s?\b"
_DONE = r"definition of done|done when|acceptance criteria"
_LABELS = f"{_GOAL}|{_DONE}|constraints"


class MarkdownPlan(Struct, frozen=True):
    """A parsed Markdown plan."""

    name: str
    title: str
    status: PlanStatus | None
    items: tuple[Item, ...]
    steps: tuple[Item, ...]  # the items that are not placeholders
    open_steps: tuple[Item, ...]
    log: VerifyLog
    failure: str  # the text of the latest verdict in the log, if that verdict is a failure
    digest: str
    is_empty: bool

    @property
    def state(self) -> str | None:
        return self.status.state if self.status else None


class PromptFile(Struct, frozen=True):
    """The goal and the definition of done that a prompt file states."""

    goal: str = ""
    done_when: tuple[str, ...] = ()
    unfilled: bool = False  # the file is empty, or its goal is still a placeholder


def parse_plan(text: str, name: str) -> MarkdownPlan:
    document = MarkdownDocument(text, name)
    items, log = document.items(), read_verify_log(document)
    steps = tuple(item for item in items if not is_placeholder(item.text))
    title = document.headings[0].title if document.headings else ""
    verdict = latest_verdict(log.entries)
    return MarkdownPlan(
        name=name,
        title=one_line(title),
        status=read_status(document, name),
        items=items,
        steps=steps,
        open_steps=tuple(step for step in steps if not step.done),
        log=log,
        failure=verdict.body if verdict and not entry_passed(verdict) else "",
        digest=task_digest([title, *(step.text for step in steps)]),
        is_empty=not text.strip(),
    )


def parse_prompt(text: str, name: str) -> PromptFile:
    """Parse a prompt file. If no goal is labelled, the first line of prose is the goal."""
    document = MarkdownDocument(text, name)
    stated = document.labelled_value(_GOAL, until=_LABELS)
    if stated is None and (heading := document.find_heading(rf"{_GOAL}[*_]*\s*(?::|$)")):
        rest = MarkdownDocument("\n".join(document.lines[heading.body_line :]), name)
        end = rest.headings[0].line if rest.headings else None
        stated = "\n".join(
            line for _, line in MarkdownDocument("\n".join(rest.lines[:end]), name).prose_lines()
        ).strip()
    prose_lines = [line for _, line in document.prose_lines() if line.strip() and not line.startswith("#")]
    done = document.labelled_value(_DONE, until=_LABELS) or document.section(_DONE)
    clauses = [re.sub(r"^\[.\] ", "", " ".join(each.split())) for each in MarkdownDocument(done, name).bullets]
    return PromptFile(
        goal=read_goal(stated or "") or "".join(prose_lines[:1]),
        done_when=tuple(each for each in clauses or [one_line(done, 2000)] if not is_placeholder(each)),
        unfilled=not text.strip() or bool(stated and is_placeholder(stated)),
    )


def build_task(plan: MarkdownPlan, prompt: PromptFile, prompt_name: str) -> Task:
    """Build the lane's Task from its plan and its prompt file."""
    unfilled = "its steps are not filled in" if plan.items and not plan.steps else None
    verdict = latest_verdict(plan.log.entries)
    logged = format_count(len(plan.log.entries), "entry", "entries")
    is_generic = re.fullmatch(r"(?i)(?:implementation|fix)?[ _]?plan(?:\.md)?|", plan.title)
    return Task(
        title=(first_line(prompt.goal) if is_generic and not prompt.unfilled else "") or plan.title,
        status=plan.status.display_text if plan.status else "",
        goal=prompt.goal,
        done_when=prompt.done_when,
        items=plan.items,
        next_step=plan.open_steps[0].text if plan.open_steps else "",
        unfilled=f"the goal in {prompt_name} is not filled in" if prompt.unfilled else unfilled,
        notice=f"{plan.name} is empty" if plan.is_empty else None,
        details=(("Verified", f"{one_line(verdict.text.lstrip('#-* '))} ({logged} in the log)"),) if verdict else (),
    )


def build_block(plan: MarkdownPlan, file_reader: LaneFileReader) -> Block | None:
    """Return a Block if the plan's status is `blocked`. Its question and its text come from the verify log."""
    if plan.status is None or plan.state != "blocked":
        return None
    last = plan.log.entries[-1].body if plan.log.entries else ""
    reason = last.partition("\n")[0].removeprefix("BLOCKED - ") if last.startswith("BLOCKED") else ""
    question = reason or one_line(plan.failure or last) or f"{plan.name} says: {one_line(plan.status.raw)}"
    guess = re.search(r"(?m)^ +- Best guess: (.*)", last)
    shown = f"\n\n{plan.log.title}:\n\n{plan.log.text}" if plan.log.text else ""
    since = modified_time(file_reader.root / plan.name)
    return Block(plan.name, f"{question}{shown}\n", since, question, guess[1] if guess else "")


def build_done_claim(file_reader: LaneFileReader, name: str, reason: str, digest: str) -> MarkerFile:
    """Return a done claim for the file `name`, with the reason and the task's digest as its text."""
    return MarkerFile(name, f"{reason} (task {digest})", modified_time(file_reader.root / name))


def task_digest(parts: Iterable[str]) -> str:
    """Return a short hash that tells one task's done claim from the next task's, whatever is logged in between."""
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:12]
