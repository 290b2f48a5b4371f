"""Parses a Markdown plan and the prompt file that states its goal, and converts them to a task, block or claim."""

import hashlib
import re
from collections.abc import Iterable

from msgspec import Struct

from lanes.files import modified
from lanes.layouts.plans.status import Status, read_status
from lanes.layouts.plans.verify_log import Log, latest_verdict, passed, read_log
from lanes.layouts.reading import Reading
from lanes.markdown import Document, is_placeholder
from lanes.model import Block, Item, Notice, Task
from lanes.text import counted, first_line, one_line

_GOAL = r"(?:the )?(?:goal|task|(?:current )?objective|mission)s?\b"
_DONE = r"definition of done|done when|acceptance criteria"
_LABELS = f"{_GOAL}|{_DONE}|constraints"


class Plan(Struct, frozen=True):
    """A parsed Markdown plan."""

    name: str
    title: str
    status: Status | None
    items: tuple[Item, ...]
    steps: tuple[Item, ...]  # the items that are not placeholders
    open_steps: tuple[Item, ...]
    log: Log
    failure: str  # the text of the latest verdict in the log, if that verdict is a failure
    digest: str

    @property
    def state(self) -> str | None:
        return self.status.state if self.status else None


class Prompt(Struct, frozen=True):
    """The goal and the definition of done that a prompt file states."""

    goal: str = ""
    done_when: tuple[str, ...] = ()
    unfilled: bool = False  # the file is empty, or its goal is still a placeholder


def parse_plan(text: str, name: str) -> Plan:
    document = Document(text, name)
    items, log = document.items(), read_log(document)
    steps = tuple(item for item in items if not is_placeholder(item.text))
    title = document.headings[0].title if document.headings else ""
    verdict = latest_verdict(log.entries)
    return Plan(
        name=name,
        title=one_line(title),
        status=read_status(document, name),
        items=items,
        steps=steps,
        open_steps=tuple(step for step in steps if not step.done),
        log=log,
        failure=verdict.words if verdict and not passed(verdict) else "",
        digest=digest_of([title, *(step.text for step in steps)]),
    )


def parse_prompt(text: str, name: str) -> Prompt:
    """Parse a prompt file. If no goal is labelled, the first line of prose is the goal."""
    document = Document(text, name)
    stated = document.labelled(_GOAL, until=_LABELS)
    if stated is None and (heading := document.heading(rf"{_GOAL}[*_]*\s*(?::|$)")):
        rest = Document("\n".join(document.lines[heading.body_line :]), name)
        end = rest.headings[0].line if rest.headings else None
        stated = "\n".join(line for _, line in Document("\n".join(rest.lines[:end]), name).prose()).strip()
    words = [line for _, line in document.prose() if line.strip() and not line.startswith("#")]
    done = document.labelled(_DONE, until=_LABELS) or document.section(_DONE)
    clauses = [re.sub(r"^\[.\] ", "", " ".join(each.split())) for each in Document(done, name).bullets]
    return Prompt(
        goal=stated or "".join(words[:1]),
        done_when=tuple(each for each in clauses or [one_line(done, 2000)] if not is_placeholder(each)),
        unfilled=not text.strip() or bool(stated and is_placeholder(stated)),
    )


def task_of(plan: Plan, prompt: Prompt, prompt_name: str) -> Task:
    """Build the lane's Task from its plan and its prompt file."""
    unfilled = "its steps are not filled in" if plan.items and not plan.steps else ""
    verdict = latest_verdict(plan.log.entries)
    logged = counted(len(plan.log.entries), "entry", "entries")
    is_generic = re.fullmatch(r"(?i)(?:implementation|fix)?[ _]?plan(?:\.md)?|", plan.title)
    return Task(
        title=(first_line(prompt.goal) if is_generic and not prompt.unfilled else "") or plan.title,
        status=plan.status.shown if plan.status else "",
        goal=prompt.goal,
        done_when=prompt.done_when,
        items=plan.items,
        next_step=plan.open_steps[0].text if plan.open_steps else "",
        unfilled=f"the goal in {prompt_name} is not filled in" if prompt.unfilled else unfilled,
        details=(("Verified", f"{one_line(verdict.text.lstrip('#-* '))} ({logged} in the log)"),) if verdict else (),
    )


def block_of(plan: Plan, reading: Reading) -> Block | None:
    """Return a Block if the plan's status is `blocked`. Its question and its text come from the verify log."""
    if plan.status is None or plan.state != "blocked":
        return None
    last = plan.log.entries[-1].words if plan.log.entries else ""
    reason = last.partition("\n")[0].removeprefix("BLOCKED - ") if last.startswith("BLOCKED") else ""
    question = reason or one_line(plan.failure or last) or f"{plan.name} says: {one_line(plan.status.raw)}"
    guess = re.search(r"(?m)^ +- Best guess: (.*)", last)
    shown = f"\n\n{plan.log.title}:\n\n{plan.log.text}" if plan.log.text else ""
    since = modified(reading.root / plan.name)
    return Block(plan.name, f"{question}{shown}\n", since, question, guess[1] if guess else "")


def claim_of(reading: Reading, name: str, why: str, digest: str) -> Notice:
    """Return a done claim for the file `name`, with the reason and the task's digest as its text."""
    return Notice(name, f"{why} (task {digest})", modified(reading.root / name))


def digest_of(parts: Iterable[str]) -> str:
    """Return a short hash that tells one task's done claim from the next task's, whatever is logged in between."""
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:12]
