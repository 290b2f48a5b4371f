"""Describes what starting a lane would do, without doing any of it."""

from pathlib import Path, PurePath

from msgspec import structs

from lanes.budget import USD, Envelope
from lanes.census import MAIN
from lanes.crew import worktree_of
from lanes.facts import Orders
from lanes.lane import Lane
from lanes.layouts import LAYOUTS
from lanes.scaffold import layout_for
from lanes.settings import ASK_FIRST, Policy
from lanes.site import Site
from lanes.survey import Survey
from lanes.text import counted, listed
from lanes.times import exact_span
from lanes.views import Plan
from lanes.wording import envelope_text
from runners.agent_process import command_line, find_program, shown_command
from runners.launch import uncommitted_inputs, would_stop
from runners.login_scope import logout_warning
from runners.rules import needs_preflight
from runners.takeover import first_differences, schedulers, settings_file

_STOP_ON = {"message": "on a message", "red": "on red work", "held": "on held work"}


def plan_for(survey: Survey, name: str, now: float) -> Plan:
    """Describe what starting the lane would do. With no name, describe the repository's first lane, not yet made."""
    site = survey.site()
    lane = survey.named(name) if name else None
    policy = lane.policy if lane else site.settings.policy
    checks = site.toolchain.checks if policy.checks is None else policy.checks
    argv = command_line(policy.agent, skip_permissions=False)
    needs_goal = lane is None or _has_nothing_to_do(lane)
    refusal = str(site.errors[0]) if site.errors else _refusal(lane, now) if lane and not needs_goal else ""
    if not refusal and not find_program(argv[0], survey.repo, survey.repo.root, policy.env.get("PATH")):
        refusal = f"`{argv[0]}` was not found; install it, or set `agent:` in .ai/loop.yaml"
    envelopes = [each for each in (lane.envelopes if lane else [site.envelope]) if each and each.scope != "cap"]
    return Plan(
        lane=name,
        goal=lane.files.task.goal or lane.files.task.title if lane and lane.files.task else "",
        command=shown_command(
            policy.agent, survey.repo, workdir_of(survey, name, policy), skip_permissions=False, read_only=False
        ),
        checks=checks,
        setup=_setup(site, policy),
        landing=_landing(site, policy, bool(checks)),
        stops=_stops(None if needs_goal else lane, policy),
        budgets=tuple(_budget(name, each, now) for each in envelopes),
        limits_dollars=any(USD in each.budget for each in envelopes),
        cap=lane.history.orders.cap if lane and lane.history.orders else None,
        subscription=lane is not None and lane.history.subscription,
        uncommitted=tuple(uncommitted_inputs(survey, site, [lane])) if lane else (),
        review=_review(policy),
        pauses=_pauses(policy),
        schedulers=(*(schedulers(survey, site, name) if lane else ()), *filter(None, [logout_warning()])),
        differences=tuple(first_differences(survey, site, name)) if lane else (),
        settings_file=settings_file(survey.repo.root),
        warning=_warning(lane) if lane else "",
        refusal=refusal,
        begins_with=_begins_with(site, lane) if needs_goal else "",
        needs_goal=needs_goal,
    )


def workdir_of(survey: Survey, lane: str, policy: Policy) -> Path:
    """Return the folder in which the lane's agent would work: the checkout or the lane's worktree."""
    return survey.repo.root if policy.in_place else survey.repo.worktrees_dir / worktree_of(lane or MAIN)


def _setup(site: Site, policy: Policy) -> tuple[str, ...]:
    """Return the set-up commands. Detected ones are skipped in place, since the operator's checkout is set up."""
    detected = () if policy.in_place else site.toolchain.setup
    return detected if policy.setup is None else policy.setup


def _has_nothing_to_do(lane: Lane) -> bool:
    files = lane.files
    if files.problem or lane.history.candidates or lane.history.shift:
        return False
    if lane.spec.oversees:
        return False
    return files.claim is not None or files.task is None or bool(files.task.unfilled)


def _begins_with(site: Site, lane: Lane | None) -> str:
    layout = LAYOUTS[lane.spec.layout] if lane else layout_for(site, [])
    files = [*layout.common_files(), *layout.method_files(), *layout.agent_commands()]
    split_paths = (PurePath(name).parts for name in files)
    places = sorted({f"{parts[0]}/" if len(parts) > 1 else parts[0] for parts in split_paths})
    task = f"the task in {lane.spec.paths.task}" if lane else "the task"
    others = f", loop files in {listed(places)}" if places else ""
    card = ", a card for agents" if layout.card() else ""
    return task + others + card


def _refusal(lane: Lane, now: float) -> str:
    if (hold := lane.history.hold) and (hold.cause == "no_reward" or hold.state == "retired"):
        return hold.reason or "it is retired"
    # Starting from the screen resumes, which lifts a hold and a block of our own.
    files = structs.replace(lane.files, block=None) if lane.block_is_ours and not lane.budget_spent else lane.files
    resumed = structs.replace(lane, files=files, history=structs.replace(lane.history, hold=None))
    stop = would_stop(resumed, Orders(), now)
    return stop.reason if stop else ""


def _warning(lane: Lane) -> str:
    if not needs_preflight(lane.history):
        return ""
    if not lane.checks:
        return "No checks were found, so every change will wait for you."
    stop = lane.history.stop
    return stop.reason.partition("; mend it")[0] if stop and stop.refused else ""


def _landing(site: Site, policy: Policy, checked: bool) -> str:
    if policy.in_place:
        judge = "the checks and the gates judge it" if checked else "you accept or reject it"
        if checked and policy.land == "review":
            judge += ", then you do"
        return f"at once: it works in your checkout and commits on {site.base}; {judge} afterwards"
    if not checked:
        return f"on {site.base}, only when you accept it"
    bars = "the checks, the gates and the reviewer" if policy.reviewer else "the checks and the gates"
    return f"on {site.base}, when {bars} pass" + (" and you accept it" if policy.land == "review" else "")


def _review(policy: Policy) -> str:
    return "a second run verifies each run's work, at its own cost" if policy.verify_run else ""


def _pauses(policy: Policy) -> str:
    checkpoint = policy.checkpoint
    pauses = ["before each run"] if policy.autonomy == ASK_FIRST else []
    if checkpoint and checkpoint.pause:
        pauses.append(f"at {counted(checkpoint.pause, 'commit')} a day")
    pauses += [_STOP_ON[cause] for cause in policy.stop_on]
    last = f"stops for the day at {counted(checkpoint.stop, 'commit')}" if checkpoint and checkpoint.stop else ""
    return "; ".join(filter(None, (", ".join(pauses), last)))


def _stops(lane: Lane | None, policy: Policy) -> str:
    budget = ", or at its run limit" if lane is None else "; it has no run limit"
    if lane and lane.count:
        budget = f", or after {counted(max(0, lane.count.limit - lane.count.used), 'more run')}"
    pace = f"A run may take {exact_span(policy.max_run)}, then waits {exact_span(policy.wait)}."
    return f"when done, blocked or stuck{budget}. {pace}"


def _budget(lane: str, envelope: Envelope, now: float) -> str:
    return f"{lane if envelope.scope == 'lane' else 'all lanes'}: {envelope_text(envelope, now)}"
