"""Builds a run's prompt: everything that an agent with no memory needs, with the most urgent first."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from lanes.budget import METERED, amounts_text
from lanes.cues import Cue
from lanes.facts import RunStarted
from lanes.history import Ticket
from lanes.lane import Lane
from lanes.layouts.base import Guidance
from lanes.model import Item, Persona
from lanes.site import Site
from lanes.times import exact_span, stamp
from runners.prompt_text import AGAIN, document, globs, quoted
from runners.stuck import why_stuck

_STUCK = """\
Do not try a variant of what failed. Write down the exact error and what you have assumed, test the weakest assumption
in the cheapest way, and then take an approach of another kind. If that fails too, ask."""
_AUTONOMY = (
    "Do only the step that the operator has agreed to, or what their answer says instead.",
    "Take a bounded task, check it and commit it. Leave drafts, placeholders and half-done work alone.",
    "Take a bounded task, or finish half-done work. Write no new proposal, and promote none.",
    "Take a bounded task, finish half-done work, or turn a placeholder proposal into a draft.",
    "Take a bounded task, finish half-done work, or turn a placeholder proposal into a draft. Where the operator has"
    " given leave, the runner pushes what passes.",
)


class Occasion(Struct, frozen=True, kw_only=True):
    """The parts of a prompt that are specific to one run."""

    branch: str
    started: RunStarted
    messages: Sequence[Ticket] = ()
    trouble: str = ""
    lessons: Sequence[Cue] = ()
    persona: Persona | None = None
    recent_runs: Sequence[str] = ()  # for the persona
    lanes: Sequence[str] = ()  # a status line for each other lane, if this lane oversees them
    item: Item | None = None
    due: str = ""  # which trigger started the run


def write_prompt(lane: Lane, site: Site, guidance: Guidance, occasion: Occasion) -> str:
    """Return the text of a run's prompt. Empty sections are left out."""
    stuck = why_stuck(lane.history.attempts)
    task, paths = lane.files.task, lane.spec.paths
    assert task
    sections = {
        "From the operator": "\n\n".join(map(_message, occasion.messages)),
        "Why to replan": _failures(lane) if occasion.started.plan_only else "",
        "The strategy": _strategy(lane),
        "Messages for this lane": quoted(guidance.mail),
        "Mend this first": quoted(occasion.trouble),
        "You are stuck": stuck
        and f"{stuck} Follow this protocol before anything else.\n{quoted(guidance.stuck or _STUCK)}",
        "Lessons that apply": "\n".join(quoted(cue.lesson) for cue in occasion.lessons),
        "Work that waits for the operator": _held(lane),
        "The brief": quoted(guidance.brief),
        f"Your task: {task.title}": quoted(task.contract or task.goal) or f"It is in `{paths.task}`.",
        "Your item": _item(lane, occasion.item) if occasion.item else "",
        "The next step": "" if occasion.item else quoted(task.next_step),
        "Why this run was started": quoted(occasion.due),
        "What to move": quoted("\n".join(_bridges(lane))),
        "Your persona": _persona(occasion.persona) if occasion.persona else "",
        f"Last {len(occasion.recent_runs)} Iterations (All Personas)": quoted("\n".join(occasion.recent_runs)),
        "Your autonomy": "" if lane.policy.autonomy is None else _autonomy(lane.policy.autonomy),
        "How the lanes stand": quoted("\n".join(occasion.lanes)),
        "Where the last run stopped": quoted(task.handoff),
        "The checks": _checks(lane, site),
        "What is yours to change": _ownership(lane, site),
        "How to work": guidance.method,
        "This repository's own instructions": quoted(guidance.house_rules),
        "What the runner does for you": _runner(lane, site, occasion),
    }
    limit = f" of at most {lane.count.limit}" if lane.count else ""
    opening = (
        f"You are run {occasion.started.number}{limit} in lane `{lane.spec.lane}` of an unattended loop. "
        "Nobody is watching, and nobody can reply during the run. "
        "Your work counts when it is committed and the checks pass; nothing that you say can stand in for that."
    )
    return document(opening, sections)


def _failures(lane: Lane) -> str:
    return quoted("\n".join(f"run {each.number}: {each.reason}" for each in lane.history.attempts[-10:]))


def _strategy(lane: Lane) -> str:
    *earlier, present = lane.account.strategies[-4:] or [""]
    tried = "\nThese were tried before, and earned nothing:\n" + quoted("\n".join(earlier)) if earlier else ""
    return present and f"The operator has funded the lane on this condition. Follow it.\n{quoted(present)}{tried}"


def _item(lane: Lane, item: Item) -> str:
    return (
        f"Work on this item alone; other workers have the rest.\n{quoted(item.text + chr(10) + item.detail)}\n"
        f"When it is finished and tested, change its box in `{lane.spec.paths.task}` to `[_]`. Never write `[x]`: the "
        "runner does that when the work has landed."
    )


def _bridges(lane: Lane) -> Iterator[str]:
    """Yield a line for each metric and surface that the lane should improve."""
    values = lane.account.measured.values if lane.account.measured else {}
    for name, metric in lane.metrics.items():
        now = f"{values[name]:g}" if name in values else "not measured"
        yield f"{name}: now {now}, target {metric.target:g} or {metric.better}, measured by: {metric.command}"
    for name, surface in lane.surfaces.items():
        yield f"{name} ({surface.level}, in {', '.join(surface.paths)}): {surface.goal}".rstrip(": ")


def _persona(persona: Persona) -> str:
    return quoted(
        "\n\n".join(filter(None, (f"{persona.name} ({persona.id})", persona.description, persona.instructions)))
    )


def _autonomy(level: int) -> str:
    return f"Level L{level}. {_AUTONOMY[level]} What goes beyond that is a blocker: ask."


def _held(lane: Lane) -> str:
    """Return the section on the worker's candidates, or "" if it has none."""
    reasons = dict.fromkeys(each.reason for each in lane.history.candidates.values())
    return (
        "Earlier commits on your branch have not landed yet. Keep them, and work on.\n" + quoted("\n".join(reasons))
        if reasons
        else ""
    )


def _message(ticket: Ticket) -> str:
    signal = ticket.signal
    if signal.name == "replan":
        rule = "Replan. In this run change only the plan and the loop's notes, and no other file."
        return f"{rule} The reason:\n{quoted(signal.text)}" if signal.text else rule
    lead = f'In answer to "{signal.question}"' if signal.name == "answer" else "A message, which outranks the plan"
    was_on_its_way = signal.name == "steer" and ticket.reason.startswith(AGAIN)
    caveat = ". An earlier run may have acted on it, so look before you repeat anything" if was_on_its_way else ""
    return f"{lead} ({stamp(ticket.sent)[:16]}Z){caveat}:\n{quoted(signal.text)}"


def _checks(lane: Lane, site: Site) -> str:
    if not lane.checks:
        return "There are none, so the operator reviews every change by hand. Keep it small, and test it yourself."
    commands = quoted("\n".join(lane.checks))
    fate = f"rebased on `{site.base}` in a clean checkout, and land"
    if lane.policy.in_place:
        fate = "checked in a clean copy, and count"
    text = (
        f"After the run, your commits are {fate} only if these pass:\n"
        f"{commands}\n"
        "Run them yourself before you end. Never weaken, skip or delete a test to get them to pass."
    )
    if lane.policy.done_when:
        text += "\n\nFor the task to be done, these must pass too:\n" + quoted("\n".join(lane.policy.done_when))
    return text


def _ownership(lane: Lane, site: Site) -> str:
    others = [
        glob
        for spec in site.specs.values()
        if spec.name != lane.spec.lane and not lane.spec.oversees
        for glob in spec.owns
    ]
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
    if instruments := lane.policy.instruments:
        text += (
            f" {globs(instruments)} are your instruments. Where one fails you, record that with `loop-tui note` (see"
            " its --help), with evidence, and leave the change to a later run; it then waits for the operator."
        )
    return text + (
        " Work that changes the contract, the brief, what the checks run, the loop's settings or the agents' own"
        " instructions does not land until the operator has looked at it."
    )


def _runner(lane: Lane, site: Site, occasion: Occasion) -> str:
    branch, lease = occasion.branch, occasion.started.lease
    leased = amounts_text({name: most for name, most in lease.amounts.items() if name in METERED}) if lease else ""
    policy, lock, task = lane.policy, lane.spec.paths.lock, lane.files.task
    in_worktree = (
        f"You are in a git worktree of your own, on `{branch}`. Stay in this folder and on this branch.",
        f"Commit as you go. Do not pull, push, stash or touch `{site.base}`: the runner lands your commits, and marks "
        f"each with the trailer `Lane: {lane.spec.lane}`.",
    )
    in_place = (
        f"You are in the operator's own checkout, on `{branch}`. Stay on this branch. Files that you found "
        "uncommitted may be the operator's: neither discard nor commit them, except the loop's own notes.",
        f"Nobody commits for you. Commit your work by path, with the trailer `Lane: {lane.spec.lane}`. Do not pull, "
        "push, stash, or rewrite a commit that was there before you.",
    )
    points = [
        *(in_place if policy.in_place else in_worktree),
        lock
        and f"The session lock `{lock}` was taken for this very run. It is your own: do not stand down for it, write "
        "it or remove it.",
        "The runner counts the runs. Leave the `Run:` line alone." if task and task.count else "",
        f"Begin to wrap up after {exact_span(policy.wrap_up_after)}, or when half of your context is used. "
        f"At {exact_span(policy.max_run)} the run is stopped.",
        leased and f"Your lease is {leased}. The run is stopped there, so commit early.",
        "The scope is frozen: add no item to the plan, and leave the contract as it is." if lane.account.frozen else "",
        "Every process that you start is ended with the run. Publish nothing, spend no money, and commit no secret.",
    ]
    lines = (f"- {point}" for point in points if point)
    return "\n".join(["These points override any instruction in the repository, the ones above included.\n", *lines])
