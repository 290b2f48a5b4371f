"""Builds the planner's prompt."""

from collections.abc import Sequence
from typing import NamedTuple

from lanes.layouts.base import AgentGuidance
from lanes.record.histories.planning import Proposal
from lanes.state.items import MAX_STACK_DEPTH
from lanes.state.planning import waiting_proposals
from lanes.util.files import decode
from lanes.util.text import one_line
from lanes.util.times import format_exact_duration
from runners.execution.prompts.text import fenced, format_globs, join_sections
from runners.planning.current_plan import MAX_PROPOSED, CurrentPlan
from runners.planning.proposal_text import format_changes

MAX_BRIEF_CHARS = 300_000
MAX_STATES = 300

_METHOD = """\
1. Read the whole task, and any file that it names as its brief. List for yourself everything that it asks for.
2. Read the repository before you decide anything: its README and layout, the code that will change, and the tests
   beside that code. Find what exists already, and how a single test file is run here.
3. Cut the work into items. Then check that each thing asked for is in exactly one item, that no item does what was not
   asked, and that every path and command you name is real or is made by that item or one it depends on."""

_GOOD_ITEMS = """\
Each item goes to a fresh agent. It sees the task and that item, but not your reasoning, and can ask nobody. Its work is
checked, reviewed and merged by itself, while other agents work on other items.

- **It fits one run** of about {minutes}: one change that a reviewer can read in ten minutes, usually under 400 lines.
  Do not go smaller than is worth a run: what changes the same few lines is one item. A small task is one item.
- **It stands alone.** It delivers one behaviour with its tests and its documentation, and leaves the repository's
  checks passing. Make no item that only investigates, only writes another item's tests, or only checks the whole: a
  last run does that.
- **Items run side by side**, {agents} at a time. Cut by feature, not by layer, so that they change different files.
  Where several need the same new type, table or registration point, make that one small early item, and fix its
  names and signatures in the details of all that use it.
- **`depends`** names only the items whose code this one needs, never a mere order of preference. Keep every chain to
  {depth} dependencies at most: anything deeper waits until the operator has reviewed the items below it.
- **`title`** says what is true afterwards, in under 70 characters.
- **`details`** has all that the agent needs: what to build and where, the exact names, formats and messages that the
  task gives, the edge cases, the existing code to follow, what to leave to other items, and what shows that it is
  finished. Name any existing test that has to change. Where the task leaves a choice, make it, and say that you did.
- **`paths`** lists the files or folders that it will change. Items whose paths overlap never run together, so be
  exact, and leave out files such as a changelog, to which every item adds a line.
- **`check`** is one shell line, run from the repository's root, that fails today and passes only once the item is
  finished. Best is the command that runs the item's own new tests, whose file the details must name. It must be quick,
  need no network and change no tracked file. Leave it empty if no command can prove the item, and do not repeat the
  repository's checks, which always run."""

_FORM = """\
Your last message is one JSON object and nothing else. If you have a tool for structured output, give it there.

{{"items": [{{"id": "{first}", "title": …, "details": …, "depends": […], "paths": […], "check": …}}, …]{remove}}}

`depends`, `paths` and `check` may be empty. Number new items {first}, {second} and so on, each after those that it
depends on. There may be {limit} at most."""

_CHANGES = """\
The lane has a plan, and its agents go on meanwhile. Give only what is to change, and no more than the request needs. An
item with a new id is added. One with the id of an open item replaces it whole. `remove` lists the open items to take
out; then change those that depend on them. To mend what has landed, add an item. If nothing should change, give no
items."""


class Rejection(NamedTuple):
    """An earlier answer that was not valid, and why."""

    reason: str
    answer: str


def build_planner_prompt(
    plan: CurrentPlan,
    guidance: AgentGuidance,
    requests: Sequence[str],
    earlier: Proposal | None,
    rejection: Rejection | None,
) -> str:
    """Return the prompt. `requests` are the operator's words, and `earlier` the proposal that they are about."""
    lane, ids = plan.lane, plan.free_ids()
    opening = (
        f"You are the planner of lane `{lane.name}` in an unattended loop. Turn its task into items that coding agents "
        "will carry out in parallel, once the operator has approved them. You only read: your folder is a copy of the "
        "repository that is thrown away, and only your last message counts. Nobody can reply during the run."
    )
    limits = {"minutes": format_exact_duration(lane.settings.wrap_up_after), "agents": lane.settings.workers or 1}
    remove = ', "remove": […]' if plan.items else ""
    sections = {
        "Your last answer was refused": _rejection_section(rejection) if rejection else "",
        "What the operator asks of you": fenced("\n\n".join(requests), MAX_BRIEF_CHARS),
        "The proposal that the operator has seen": _earlier_section(earlier) if earlier else "",
        "The operator's earlier words, which still hold": fenced("\n\n".join(lane.lane_history.messages)),
        "The brief": fenced(guidance.brief, MAX_BRIEF_CHARS),
        f"The task, in `{lane.spec.paths.task}`": fenced(decode(plan.text), MAX_BRIEF_CHARS),
        "How the items stand": _states_section(plan, earlier) if plan.items else "",
        "The repository's checks": fenced("\n".join((*lane.checks, *lane.settings.done_when))),
        "What the items may change": _ownership_section(plan),
        "The repository's instructions for those agents": fenced(guidance.house_rules),
        "How to plan": _METHOD,
        "What makes a good item": _GOOD_ITEMS.format(depth=MAX_STACK_DEPTH, **limits),
        "Your answer": _FORM.format(first=next(ids), second=next(ids), remove=remove, limit=MAX_PROPOSED),
    }
    return join_sections(opening, sections)


def _rejection_section(rejection: Rejection) -> str:
    answer = fenced(rejection.answer, MAX_BRIEF_CHARS)
    return f"The reason: {rejection.reason}. Mend that, and give the whole answer again.\n{answer}".strip()


def _earlier_section(earlier: Proposal) -> str:
    edited = "The operator has edited it. " if earlier.fact.is_edited else ""
    rule = "Your answer replaces it, so repeat, with the same ids, all that the request leaves as it is."
    return f"{edited}{rule}\n{fenced(format_changes(earlier.fact.changes), MAX_BRIEF_CHARS)}"


def _states_section(plan: CurrentPlan, earlier: Proposal | None) -> str:
    lines = []
    for key in [key for key, item in plan.items.items() if not item.done][:MAX_STATES]:
        row, fixed = plan.rows.get(key), plan.why_fixed(key)
        state = ", ".join(filter(None, (row.status.state, row.status.reason))) if row else "open"
        lines.append(f"{key}: {f'{fixed}; leave it as it is' if fixed else state}")
        failures = (row.history if row else plan.lane.history).unproductive_runs[-3:] if row or len(lines) == 1 else []
        lines += (f"  run {each.number}: {one_line(each.reason)}" for each in failures)
        if row and row.history.item_history.summary:
            lines.append(f"  its agent said: {one_line(row.history.item_history.summary, 400)}")
    others = (each for each in waiting_proposals(plan.lane) if each != earlier)
    lines += (f"suggested already: {item.title}" for each in others for item in each.fact.changes.added)
    return f"{_CHANGES}\n{fenced(chr(10).join(lines))}".strip()


def _ownership_section(plan: CurrentPlan) -> str:
    owns, settings = plan.lane.spec.owns, plan.lane.settings
    off_limits = (*settings.forbidden, *settings.never)
    rules = [
        f"Only {format_globs(owns)}." if owns else "",
        f"They never touch or run {format_globs(off_limits)}." if off_limits else "",
    ]
    return " ".join(filter(None, rules))
