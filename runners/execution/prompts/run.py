"""Builds a run's prompt: everything that an agent with no memory needs, with the most urgent first."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from lanes.layouts.base import AgentGuidance
from lanes.model.lesson_triggers import LessonTrigger
from lanes.model.spending.budget import METERED_DIMENSIONS, amounts_text
from lanes.model.types import Item, Persona
from lanes.reader.repo_state import RepoState
from lanes.record.facts import RunStarted
from lanes.record.histories.worker import SentSignal
from lanes.state.worker import Worker
from lanes.util.times import format_exact_duration, format_iso
from runners.admission.stuck import why_stuck
from runners.execution.prompts.item import earlier_messages, item_sections
from runners.execution.prompts.text import fenced, format_globs, join_sections
from runners.workspace.factory import workspace_class

_BRIEFING_CHARS = 1800  # for each section; Claude Code takes 10,000 characters from a hook
_STUCK_PROTOCOL = """\
Do not try a variant of what failed. Write down the exact error and what you have assumed, test the weakest assumption
in the cheapest way, and then take an approach of another kind. If that fails too, ask."""
_AUTONOMY_LEVELS = (
    "Do only the step that the operator has agreed to, or what their answer says instead.",
    "Take a bounded task, check it and commit it. Leave drafts, placeholders and half-done work alone.",
    "Take a bounded task, or finish half-done work. Write no new proposal, and promote none.",
    "Take a bounded task, finish half-done work, or turn a placeholder proposal into a draft.",
    "Take a bounded task, finish half-done work, or turn a placeholder proposal into a draft. Where the operator has"
    " given leave, the runner pushes what passes.",
)


class PromptInput(Struct, frozen=True, kw_only=True):
    """The parts of a prompt that are specific to one run."""

    branch: str
    started: RunStarted
    messages: Sequence[SentSignal] = ()
    fix_first: str = ""
    lessons: Sequence[LessonTrigger] = ()
    persona: Persona | None = None
    recent_runs: Sequence[str] = ()  # for the persona
    lane_statuses: Sequence[str] = ()  # a status line for each other lane, if this lane oversees them
    item: Item | None = None
    trigger_reason: str = ""  # which trigger started the run
    is_confined: bool = False  # the agent runs in the sandbox
    local_instructions: str = ""  # the operator's uncommitted ones, which the agent cannot find in its workspace


def build_prompt(worker: Worker, repo_state: RepoState, guidance: AgentGuidance, prompt_input: PromptInput) -> str:
    """Return the text of a run's prompt. Empty sections are left out."""
    stuck = why_stuck(worker.history.unproductive_runs)
    protocol = fenced(guidance.stuck_instructions or _STUCK_PROTOCOL)
    task, paths = worker.files.task, worker.spec.paths
    assert task
    sections = {
        "From the operator": "\n\n".join(map(_format_message, prompt_input.messages)),
        "The operator's conversation about this work": _conversations_section(worker),
        "The review of your work": _review_section(worker),
        "The operator's earlier words, which still hold": fenced("\n\n".join(earlier_messages(worker))),
        "Why to replan": _failures_section(worker) if prompt_input.started.plan_only else "",
        "The strategy": _strategy_section(worker),
        "Messages for this lane": fenced(guidance.pending_messages),
        "Mend this first": fenced(prompt_input.fix_first),
        "You are stuck": f"{stuck} Follow this protocol before anything else.\n{protocol}" if stuck else "",
        "Lessons that apply": "\n".join(fenced(trigger.message) for trigger in prompt_input.lessons),
        "Work that waits for the operator": _candidates_section(worker),
        "The brief": fenced(guidance.brief),
        f"Your task: {task.title}": fenced(task.contract or task.goal) or f"It is in `{paths.task}`.",
        **item_sections(worker, prompt_input.item, plan_only=prompt_input.started.plan_only),
        "The next step": "" if worker.spec.shares_checklist and task.items else fenced(task.next_step),
        "Why this run was started": fenced(prompt_input.trigger_reason),
        "What to move": fenced("\n".join(_target_lines(worker))),
        "Your persona": _persona_section(prompt_input.persona) if prompt_input.persona else "",
        f"Last {len(prompt_input.recent_runs)} Iterations (All Personas)": fenced("\n".join(prompt_input.recent_runs)),
        "Your autonomy": "" if worker.settings.autonomy is None else _autonomy_section(worker.settings.autonomy),
        "How the lanes stand": fenced("\n".join(prompt_input.lane_statuses)),
        "Where the last run stopped": fenced(task.handoff),
        "The checks": _checks_section(worker, repo_state),
        "What is yours to change": _ownership_section(worker, repo_state),
        "How to work": guidance.method,
        "This repository's own instructions": fenced(guidance.house_rules),
        "The operator's own instructions": fenced(prompt_input.local_instructions),
        "What the runner does for you": _runner_section(worker, repo_state, prompt_input),
    }
    limit = f" of at most {worker.run_count.limit}" if worker.run_count else ""
    opening = (
        f"You are run {prompt_input.started.number}{limit} in lane `{worker.spec.lane}` of an unattended loop. "
        "Nobody is watching, and nobody can reply during the run. "
        "Your work counts when it is committed and the checks pass; nothing that you say can stand in for that."
    )
    return join_sections(opening, sections)


def conversation_briefing(worker: Worker, branch: str, task_context: str, fix_first: str) -> str:
    """Return what an agent is told when the operator opens its conversation, which may be a new one."""
    opening = (
        "The operator has joined this conversation, so you are no longer unattended: do what they ask, and wait for "
        f"their reply. You are in a private clone, on `{branch}`. Stay on it, and do not pull or push. When they "
        "leave, they have the work checked and landed, or hand it to an unattended run."
    )
    item = worker.item
    sections = {
        "The item": fenced(f"{item.text}\n{item.detail}", _BRIEFING_CHARS) if item else "",
        "The question that stopped the work": fenced(worker.block.text, _BRIEFING_CHARS) if worker.block else "",
        "What is wrong with the work": fenced(fix_first, _BRIEFING_CHARS),
        "The task": fenced(task_context, 2 * _BRIEFING_CHARS),
    }
    return join_sections(opening, sections)


def _conversations_section(worker: Worker) -> str:
    parts = []
    for each in worker.history.conversations.closed:
        parts += [
            each.dialogue and f"This was said:\n{fenced(each.dialogue)}",
            f"These files changed:\n{fenced(chr(10).join(each.files))}" if each.files else "",
            each.parting.note and f"They left you this note:\n{fenced(each.parting.note)}",
        ]
    intro = (
        "The operator worked in your workspace, with an agent, and has left. Their words outrank the plan. What "
        "changed meanwhile is theirs, committed or not: keep it, and go on from there."
    )
    return "\n".join([intro, *filter(None, parts)]) if parts else ""


def _review_section(worker: Worker) -> str:
    review = worker.history.review
    if not (review.revision and review.is_revising):
        return ""
    intro = (
        "Your work is on your branch, and its reviewer asks for these changes. Each comment quotes the lines that it "
        "is about. Keep the rest, commit the changes, and say in your last message what you did about each."
    )
    texts = (review.revision.text, *map(str, review.revision.comments))
    if not any(texts):
        texts = ("See the operator's conversation about this work.",)
    return "\n".join([intro, *filter(None, map(fenced, texts))])


def _failures_section(worker: Worker) -> str:
    return fenced("\n".join(f"run {each.number}: {each.reason}" for each in worker.history.unproductive_runs[-10:]))


def _strategy_section(worker: Worker) -> str:
    *earlier, current = worker.lane_history.strategies[-4:] or [""]
    tried = "\nThese were tried before, and earned nothing:\n" + fenced("\n".join(earlier)) if earlier else ""
    return current and f"The operator has funded the lane on this condition. Follow it.\n{fenced(current)}{tried}"


def _target_lines(worker: Worker) -> Iterator[str]:
    """Yield a line for each metric and surface that the lane should improve."""
    values = worker.lane_history.latest_metrics.values if worker.lane_history.latest_metrics else {}
    for name, metric in worker.metrics.items():
        now = f"{values[name]:g}" if name in values else "not measured"
        yield f"{name}: now {now}, target {metric.target:g} or {metric.better}, measured by: {metric.command}"
    for name, surface in worker.surfaces.items():
        yield f"{name} ({surface.level}, in {', '.join(surface.paths)}): {surface.goal}".rstrip(": ")


def _persona_section(persona: Persona) -> str:
    return fenced(
        "\n\n".join(filter(None, (f"{persona.name} ({persona.id})", persona.description, persona.instructions)))
    )


def _autonomy_section(level: int) -> str:
    return f"Level L{level}. {_AUTONOMY_LEVELS[level]} What goes beyond that is a blocker: ask."


def _candidates_section(worker: Worker) -> str:
    """Return the section on the worker's candidates, or "" if it has none."""
    reasons = dict.fromkeys(each.reason for each in worker.history.candidates.values())
    return (
        "Earlier commits on your branch have not landed yet. Keep them, and work on.\n" + fenced("\n".join(reasons))
        if reasons
        else ""
    )


def _format_message(sent: SentSignal) -> str:
    signal = sent.signal
    if signal.name == "replan":
        rule = "Replan. In this run change only the plan and the loop's notes, and no other file."
        return f"{rule} The reason:\n{fenced(signal.text)}" if signal.text else rule
    intro = f'In answer to "{signal.question}"' if signal.name == "answer" else "A message, which outranks the plan"
    is_redelivery = signal.name == "steer" and sent.was_handed_back
    caveat = ". An earlier run may have acted on it, so look before you repeat anything" if is_redelivery else ""
    return f"{intro} ({format_iso(sent.sent_at)[:16]}Z){caveat}:\n{fenced(signal.text)}"


def _checks_section(worker: Worker, repo_state: RepoState) -> str:
    if not worker.checks:
        return "There are none, so the operator reviews every change by hand. Keep it small, and test it yourself."
    commands = fenced("\n".join(worker.checks))
    procedure = workspace_class(worker.settings).check_procedure(repo_state.base)
    text = (
        f"After the run, your commits are {procedure} only if these pass:\n"
        f"{commands}\n"
        "Run them yourself before you end. Never weaken, skip or delete a test to get them to pass: the "
        "earlier tests are run on your code too. If a test contradicts the task, ask. Add tests that fail without "
        "your change."
    )
    if worker.settings.done_when:
        text += "\n\nFor the task to be done, these must pass too:\n" + fenced("\n".join(worker.settings.done_when))
    return text


def _ownership_section(worker: Worker, repo_state: RepoState) -> str:
    others = [
        glob
        for spec in repo_state.specs.values()
        if spec.name != worker.spec.lane and not worker.spec.is_control_lane
        for glob in spec.owns
    ]
    if worker.spec.owns:
        shared = (*repo_state.shared, *repo_state.path_rules(worker.spec).common)
        text = f"This lane owns {format_globs(worker.spec.owns)} and its task file."
        text += f" Any lane may touch {format_globs(shared)}. Read anything, and change nothing else."
    elif others:
        text = f"Anything but what other lanes own: {format_globs(others)}."
    else:
        text = "Whatever the task needs."
    if len(repo_state.specs) > 1:
        text += " Other lanes are at work beside you, so keep edits to shared files small."
    if off_limits := (*worker.settings.forbidden, *worker.settings.never):
        text += f" Never touch or run {format_globs(off_limits)}."
    if instruments := worker.settings.instruments:
        text += (
            f" {format_globs(instruments)} are your instruments. Where one fails you, record that with"
            " `loop-tui note` (see its --help), with evidence, and leave the change to a later run; it then"
            " waits for the operator."
        )
    return text + (
        " Work that changes the contract, the brief, what the checks run, the loop's settings or the agents' own"
        " instructions does not land until the operator has looked at it."
    )


def _runner_section(worker: Worker, repo_state: RepoState, prompt_input: PromptInput) -> str:
    branch, lease = prompt_input.branch, prompt_input.started.lease
    leased = (
        amounts_text({name: limit for name, limit in lease.amounts.items() if name in METERED_DIMENSIONS})
        if lease
        else ""
    )
    settings, lock, task = worker.settings, worker.spec.paths.lock, worker.files.task
    points = [
        *workspace_class(settings).prompt_rules(worker.spec.lane, branch, repo_state.base),
        "You run in a sandbox: you can write your workspace, `$TMPDIR` and package caches, and cannot read the "
        "operator's keys. If it refuses something that the task needs, do not work round it: ask, and name the path."
        if prompt_input.is_confined
        else "",
        "Other runs share this machine. For a server use port `$PORT`; the nine ports after it are yours too.",
        lock
        and f"The session lock `{lock}` was taken for this very run. It is your own: do not stand down for it, write "
        "it or remove it.",
        "The runner counts the runs. Leave the `Run:` line alone." if task and task.count else "",
        f"Begin to wrap up after {format_exact_duration(settings.wrap_up_after)}, or when half of your context is "
        f"used. At {format_exact_duration(settings.max_run)} the run is stopped.",
        leased and f"Your lease is {leased}. The run is stopped there, so commit early.",
        "The scope is frozen: add no item to the plan, and leave the contract as it is."
        if worker.lane_history.frozen
        else "",
        "Every process that you start is ended with the run. Publish nothing, spend no money, and commit no secret.",
    ]
    lines = (f"- {point}" for point in points if point)
    return "\n".join(["These points override any instruction in the repository, the ones above included.\n", *lines])
