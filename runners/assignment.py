"""Chooses a run's lease, number, item and persona, and writes its prompt."""

import math
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct, structs

from lanes.budget import Lease
from lanes.cues import Cue
from lanes.facts import RunStarted
from lanes.files import write_text
from lanes.history import Ticket
from lanes.layouts.base import Guidance
from lanes.layouts.desk import Turn
from lanes.model import Item, Task
from lanes.state import status_of
from lanes.text import first_line
from runners.activity import STDOUT
from runners.agent_process import PROMPT
from runners.briefing import brief_for
from runners.broker import lease_for
from runners.duty import Duty
from runners.hooks.brief import Brief, Ledger
from runners.learning import lessons_for_prompt
from runners.leases import agent_name
from runners.personas import next_persona, recent_runs
from runners.prompt import Occasion, write_prompt
from runners.shell import environment
from runners.workplace import Workplace


class Assignment(Struct, frozen=True):
    """Everything that is decided about a run before its agent starts."""

    started: RunStarted
    turn: Turn
    guidance: Guidance
    messages: Sequence[Ticket]
    item: Item | None

    def begun_at(self, moment: float) -> "Assignment":
        """Return a copy in which the run's start time is `timestamp`."""
        return structs.replace(self, turn=structs.replace(self.turn, started=moment, now=moment))


def assign(duty: Duty, workspace: Workplace, run: str, guidance: Guidance, messages: Sequence[Ticket]) -> Assignment:
    """Return the next run's assignment, with a lease. Call it in the transaction that admitted the worker."""
    lease = lease_for(duty.lane, is_attempt=True)
    assert lease
    given = draw_up(duty, workspace.path, run, lease, guidance, messages)
    return structs.replace(given, started=structs.replace(given.started, slot=workspace.slot))


def draw_up(
    duty: Duty, folder: Path, run: str, lease: Lease | None, guidance: Guidance, messages: Sequence[Ticket]
) -> Assignment:
    """Build the assignment for a run in `folder`, without writing anything."""
    lane, agent, task, now = duty.lane, duty.lane.policy.agent, duty.lane.files.task, duty.clock.now()
    assert task
    plan_only = any(ticket.signal.name == "replan" for ticket in messages)
    persona, item = next_persona(duty), None if plan_only else lane.next_item
    started = RunStarted(
        *(run, _number(duty, task), duty.spec.slot, str(folder), agent_name(agent), agent.use),
        persona=persona.id if persona else "",
        head_start=not lane.history.runs
        and task.count is None
        and any(each.done or each.candidate for each in task.items),
        lease=lease,
        item=item.id if item else "",
        plan_only=plan_only,
    )
    turn = Turn(
        run=run,
        lane=duty.spec.lane,
        number=started.number,
        policy=lane.policy,
        task=task,
        started=now,
        now=now,
        log=duty.repo.run_dir(run) / STDOUT,
        persona=persona,
        mail=guidance.mail,
        pushes=duty.pushes,
    )
    return Assignment(started, turn, guidance, messages, item)


def instruct(duty: Duty, workspace: Workplace, given: Assignment, ledger: Ledger, *, trouble: str, due: str) -> Brief:
    """Write the run's prompt file, and return the configuration for its hooks.

    `fix_first` is what the agent must fix before anything else. `trigger_reason` says which trigger started the run.
    """
    run = given.started.run
    path = environment(duty, workspace, run).get("PATH")
    brief = brief_for(duty.survey, duty.site, duty.lane, workspace.path, workspace.branch, path)
    lessons = [
        cue
        for cue in lessons_for(given, brief.cues, trouble)
        if ledger.fire(cue, f"the {'last failure' if cue.error_in(trouble) else 'task'}, in the prompt")
    ]
    for cue in lessons:
        duty.note(run, "lesson", f"{cue.title}  {first_line(cue.text)} (in the prompt)")
    prompt = prompt_for(duty, given, workspace.branch, lessons, trouble=trouble, due=due)
    write_text(duty.repo.run_dir(run) / PROMPT, prompt)
    if given.started.plan_only:
        brief = brief._replace(territory=brief.territory._replace(only=duty.spec.paths.notes), checks=())
    return brief._replace(wrap_up_at=math.inf) if given.guidance.reminds else brief


def lessons_for(given: Assignment, cues: Sequence[Cue], trouble: str) -> list[Cue]:
    """Return the lessons that match the last failure or the assigned work."""
    return lessons_for_prompt(cues, trouble, _work_in(given))


def prompt_for(duty: Duty, given: Assignment, branch: str, lessons: Sequence[Cue], *, trouble: str, due: str) -> str:
    """Return the text of the prompt for an assignment."""
    persona = None if given.guidance.assigns_persona else given.turn.persona
    occasion = Occasion(
        branch=branch,
        started=given.started,
        messages=given.messages,
        trouble=trouble,
        lessons=lessons,
        persona=persona,
        recent_runs=recent_runs(duty, persona),
        lanes=_other_lanes(duty) if duty.spec.oversees else (),
        item=given.item,
        due=due,
    )
    return write_prompt(duty.lane, duty.site, given.guidance, occasion)


def _number(duty: Duty, task: Task) -> int:
    """Return the run's number: the task's own iteration if it has one, otherwise the next in the count."""
    lane = duty.lane
    if task.iteration is not None:
        return task.iteration
    return (lane.count.used if lane.count else lane.history.runs - lane.history.turned_away) + 1


def _work_in(given: Assignment) -> str:
    """Return the text of the task, the open items and the messages, against which lessons are matched."""
    task = given.turn.task
    steps = [given.item.text] if given.item else [item.text for item in task.items if not item.done]
    said = (ticket.signal.text for ticket in given.messages)
    return "\n".join([task.title, task.goal, *task.done_when, *steps, task.next_step, task.handoff, *said])


def _other_lanes(duty: Duty) -> list[str]:
    specs = (spec for spec in duty.site.specs.values() if spec.name != duty.name)
    states = ((spec, status_of(duty.survey.lane(duty.site, spec), duty.clock.now())) for spec in specs)
    return [f"{spec.name} ({spec.paths.task}): {each.state}, {each.reason}" for spec, each in states]
