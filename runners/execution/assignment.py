"""Chooses a run's lease, number, item and persona, and writes its prompt."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct, structs

from lanes.layouts.base import AgentGuidance
from lanes.layouts.shared.file_editor import RunInfo
from lanes.model.lesson_triggers import LessonTrigger
from lanes.model.spending.budget import Lease
from lanes.model.types import Item, Task
from lanes.record.facts import RunStarted
from lanes.record.histories.worker import SentSignal
from lanes.settings.agent import agent_name
from lanes.state.status import status_of
from lanes.util.files import read_tail, write_text
from lanes.util.masking import mask
from lanes.util.text import first_line
from lanes.views.work.items import title_of
from runners.agents import AGENTS
from runners.budget.grant import lease_for, reclaim_leases
from runners.context.recorder import Recorder
from runners.context.services import WorkerServices
from runners.context.shell import command_environment
from runners.context.worker_context import WorkerContext
from runners.execution.hook_config import build_hook_config
from runners.execution.lesson_counts import lessons_for_prompt
from runners.execution.prompts.personas import next_persona, recent_run_summaries
from runners.execution.prompts.run import PromptInput, build_prompt
from runners.hooks.config import HookConfig, HookLog
from runners.process.run_files import PROMPT, STDOUT
from runners.sandbox.policy import is_wanted
from runners.workspace.base import Workspace

MAX_LOCAL_INSTRUCTIONS_BYTES = 2**17


class Assignment(Struct, frozen=True):
    """Everything that is decided about a run before its agent starts."""

    started: RunStarted
    run_info: RunInfo
    guidance: AgentGuidance
    messages: Sequence[SentSignal]
    item: Item | None

    def with_start_time(self, timestamp: float) -> "Assignment":
        """Return a copy in which the run's start time is `timestamp`."""
        return structs.replace(self, run_info=structs.replace(self.run_info, started=timestamp, now=timestamp))


def wait_for_lease(services: WorkerServices, admit: Callable[[], RunStarted | None]) -> None:
    """Wait until `admit` returns the fact that starts a run, and record it. `admit` gives up by raising.

    This is for a reviewer or the planner, which go ahead of the workers that wait to begin a run.
    """
    context = services.context

    def try_grant() -> bool:
        reclaim_leases(context.reader, context.clock.now(), except_worker=context.name)
        return services.coordinator.grant_run(admit) is not None

    services.signals.wait_for(try_grant)


def assign_run(
    context: WorkerContext, workspace: Workspace, run: str, guidance: AgentGuidance, messages: Sequence[SentSignal]
) -> Assignment:
    """Return the next run's assignment, with a lease. Call it in the transaction that admitted the worker."""
    lease = lease_for(context.worker, is_attempt=True)
    assert lease
    return build_assignment(context, workspace.path, run, lease, guidance, messages)


def build_assignment(
    context: WorkerContext,
    folder: Path,
    run: str,
    lease: Lease | None,
    guidance: AgentGuidance,
    messages: Sequence[SentSignal],
) -> Assignment:
    """Build the assignment for a run in `folder`, without writing anything."""
    worker, now = context.worker, context.clock.now()
    agent, task = worker.settings.agent, worker.files.task
    assert task
    plan_only = any(sent.signal.name == "replan" for sent in messages)
    persona, item = next_persona(context), worker.item if worker.item and not (plan_only or worker.item.done) else None
    started = RunStarted(
        *(run, _next_run_number(context, task), context.options.slot, str(folder), agent_name(agent), agent.use),
        persona=persona.id if persona else "",
        head_start=not worker.history.runs
        and task.count is None
        and any(each.done or each.candidate for each in task.items),
        lease=lease,
        item=item.id if item else "",
        title=title_of(item) if item else "",
        plan_only=plan_only,
    )
    run_info = RunInfo(
        run=run,
        lane=context.spec.lane,
        number=started.number,
        settings=worker.settings,
        task=structs.replace(task, next_step=item.text, next_step_id=item.id) if item else task,
        started=now,
        now=now,
        log_path=context.repo.run_dir(run) / STDOUT,
        persona=persona,
        pending_messages=guidance.pending_messages,
        pushes=context.pushes,
    )
    return Assignment(started, run_info, guidance, messages, item)


def write_prompt_file(
    recorder: Recorder,
    workspace: Workspace,
    assignment: Assignment,
    hook_log: HookLog,
    *,
    fix_first: str,
    trigger_reason: str,
) -> HookConfig:
    """Write the run's prompt file, and return the configuration for its hooks.

    `fix_first` is what the agent must fix before anything else. `trigger_reason` says which trigger started the run.
    """
    context = recorder.context
    run = assignment.started.run
    search_path = command_environment(context, workspace, run).get("PATH")
    hook_config = build_hook_config(
        context.reader, context.repo_state, context.worker, workspace.path, workspace.branch, search_path
    )
    lessons = [
        trigger
        for trigger in lessons_for(assignment, hook_config.lesson_triggers, fix_first)
        if hook_log.mark_delivered(trigger, "the last failure" if trigger.matches_error(fix_first) else "the task")
    ]
    for trigger in lessons:
        recorder.note(run, "lesson", f"{trigger.title}  {first_line(trigger.text)} (was in the prompt)")
    prompt = prompt_for(
        context, assignment, workspace.branch, lessons, fix_first=fix_first, trigger_reason=trigger_reason
    )
    write_text(context.repo.run_dir(run) / PROMPT, mask(prompt))
    if assignment.started.plan_only:
        hook_config = hook_config._replace(
            path_rules=hook_config.path_rules._replace(only=context.spec.paths.notes), checks=()
        )
    return hook_config._replace(wrap_up_at=math.inf) if assignment.guidance.has_wrap_up_hook else hook_config


def lessons_for(assignment: Assignment, triggers: Sequence[LessonTrigger], fix_first: str) -> list[LessonTrigger]:
    """Return the lessons that match the last failure or the assigned work."""
    return lessons_for_prompt(triggers, fix_first, _work_text(assignment))


def prompt_for(
    context: WorkerContext,
    assignment: Assignment,
    branch: str,
    lessons: Sequence[LessonTrigger],
    *,
    fix_first: str,
    trigger_reason: str,
) -> str:
    """Return the text of the prompt for an assignment."""
    persona = None if assignment.guidance.assigns_persona else assignment.run_info.persona
    prompt_input = PromptInput(
        branch=branch,
        started=assignment.started,
        messages=assignment.messages,
        fix_first=fix_first,
        lessons=lessons,
        persona=persona,
        recent_runs=recent_run_summaries(context, persona),
        lane_statuses=_other_lane_statuses(context) if context.spec.is_control_lane else (),
        item=assignment.item,
        trigger_reason=trigger_reason,
        is_confined=is_wanted(context.worker.settings, context.options),
        local_instructions=_local_instructions(context),
    )
    return build_prompt(context.worker, context.repo_state, assignment.guidance, prompt_input)


def _local_instructions(context: WorkerContext) -> str:
    """Return the operator's uncommitted instructions for this agent, unless it will find them in its workspace."""
    settings, repo = context.worker.settings, context.repo
    name = AGENTS[settings.agent.use].local_instructions
    if name is None or settings.workspace_kind.has_ignored_files or name in settings.copy:
        return ""
    text = read_tail(repo.root / name, MAX_LOCAL_INSTRUCTIONS_BYTES)
    return "" if text and repo.git.list_paths("ls-files", "-z", "--", name) else text


def _next_run_number(context: WorkerContext, task: Task) -> int:
    """Return the run's number: the task's own iteration if it has one, otherwise the next in the count."""
    worker = context.worker
    if task.iteration is not None:
        return task.iteration
    return (worker.run_count.used if worker.run_count else worker.history.runs - worker.history.uncounted_runs) + 1


def _work_text(assignment: Assignment) -> str:
    """Return the text of the task, the open items and the messages, against which lessons are matched."""
    task = assignment.run_info.task
    item = assignment.item
    steps = [item.text, item.detail] if item else [each.text for each in task.items if not each.done]
    message_texts = (sent.signal.text for sent in assignment.messages)
    return "\n".join([task.title, task.goal, *task.done_when, *steps, task.next_step, task.handoff, *message_texts])


def _other_lane_statuses(context: WorkerContext) -> list[str]:
    specs = (spec for spec in context.repo_state.specs.values() if spec.name != context.name)
    states = (
        (spec, status_of(context.reader.read_worker(context.repo_state, spec), context.clock.now())) for spec in specs
    )
    return [f"{spec.name} ({spec.paths.task}): {each.state}, {each.reason}" for spec, each in states]
