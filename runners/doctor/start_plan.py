"""Describes what starting a lane would do, without doing any of it."""

import shlex
from pathlib import Path

from msgspec import structs

from lanes.model.spending.budget import USD
from lanes.reader.budgets import has_costs, with_budgets
from lanes.reader.discovery import MAIN_LANE
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record import release_0_1
from lanes.record.budget_balances import default_balance
from lanes.record.facts import StartOptions
from lanes.settings.agent import AgentSettings
from lanes.settings.schema import AUTONOMY_ASK_FIRST, EffectiveSettings
from lanes.state.worker import Worker
from lanes.util.text import format_count, format_names
from lanes.util.times import format_exact_duration
from lanes.views.snapshot import StartPlan
from runners.admission.autonomy import level_to_offer
from runners.admission.rules import needs_preflight
from runners.commands.init.subproject import find_subproject, is_first_loop
from runners.commands.launch import files_to_commit, reason_not_to_start
from runners.doctor.agent_program import why_cannot_start
from runners.doctor.confinement import sandbox_summary
from runners.doctor.spending import budget_text, no_cost_text, who_pays
from runners.doctor.takeover import first_run_differences, overriding_settings_file
from runners.execution.run_agent import agent_command_line, display_command
from runners.git.base_choice import next_base
from runners.maintenance.network_folder import network_folder_warning
from runners.process.survive_logout import logout_warning
from runners.remote.uncommitted_task import uncommitted_task_warnings
from runners.sandbox import landlock
from runners.sandbox.policy import is_wanted
from runners.signals.external_schedules import external_schedule_warnings

_STOP_ON_TEXT = {"message": "on a message", "red": "when the checks fail", "held": "when a change waits for you"}


def build_start_plan(reader: RepoReader, name: str, now: float) -> StartPlan:
    """Describe what starting the lane would do. With no name, describe the repository's first lane, not yet made."""
    old_base, (base, why_it_stays) = reader.read_repo().base, next_base(reader, for_new_task=not name)
    if base != old_base:
        reader = RepoReader(reader.repo, reader.record, assumed_base=base)
    base_note = f". The base was {old_base}, and follows you" if old_base and base != old_base else ""
    if why_it_stays:
        base_note = f". Not on {reader.repo.current_branch()}, as {why_it_stays}"
    repo_state = reader.read_repo()
    worker = with_budgets(repo_state, reader.read_named_worker(name), now, ignore_cap=True) if name else None
    settings = worker.settings if worker else repo_state.settings.lane_defaults
    checks = repo_state.toolchain.checks if settings.checks is None else settings.checks
    argv = agent_command_line(settings.agent, skip_permissions=False)
    needs_goal = worker is None or _has_nothing_to_do(worker)
    offered_checks = repo_state.toolchain.offered_checks if settings.checks is None else ()
    setup = _setup_commands(repo_state, settings)
    subproject = find_subproject(reader.repo.root, reader.repo.opened_in) if needs_goal else None
    if subproject and is_first_loop(repo_state):
        checks, offered_checks = tuple(subproject.checks([])), subproject.offered_checks
        if settings.setup is None:
            setup = tuple(subproject.setup(repo_state, checks)) or setup
    refusal = None
    if repo_state.errors:
        refusal = str(repo_state.errors[0])
    elif worker and not needs_goal:
        refusal = _start_refusal(worker, now)
    refusal = refusal or why_cannot_start(argv[0], reader.repo, settings)
    shared, budget = repo_state.balance, repo_state.settings.budget
    if worker is None and shared is None and budget:  # every lane has a bound of its own, which a new one will lack
        shared = default_balance(
            budget, repo_state.histories, repo_state.specs, {}, repo_state.settings.max_parallel, now
        )
    balances = (
        worker.balances if worker else [shared] if shared and (has_costs(settings) or not shared.is_default) else []
    )
    defaults = [budget_text(name, each, now) for each in balances if each.is_default]
    cap = worker.lane_history.cap if worker else None
    is_empty = not reader.repo.git.resolve("HEAD")
    is_confined = is_wanted(settings, None) and landlock.is_available()
    return StartPlan(
        lane=name,
        goal=worker.files.task.goal or worker.files.task.title if worker and worker.files.task else "",
        command=display_command(
            settings.agent,
            reader.repo,
            workdir_of(reader, name, settings),
            skip_permissions=False,
            read_only=False,
            is_confined=is_confined,
        ),
        short_command=_short_command(settings.agent, argv[0]),
        checks=checks,
        offered_checks=offered_checks,
        setup=setup,
        landing=_landing_text(repo_state, settings, bool(checks)) + base_note,
        stops=_stops_text(None if needs_goal else worker, settings),
        budgets=tuple(budget_text(name, each, now) for each in balances if not each.is_default),
        default_budgets=tuple(defaults),
        has_dollar_limit=any(USD in each.budget for each in balances),
        no_cost_warning=no_cost_text(settings),
        cap=cap.usd if cap else None,
        payers=tuple(who_pays([settings], reader.repo.root)),
        subscription=worker is not None and worker.history.subscription,
        makes_first_commit=is_empty,
        first_commit=tuple(files_to_commit(reader, repo_state, [worker])) if is_empty and worker else (),
        until=_until_of_refused_start(worker, now) if worker else None,
        sandbox=sandbox_summary(reader.repo, settings),
        is_confined=is_confined,
        review=_review_text(settings),
        pauses=_pauses_text(settings),
        scheduler_warnings=(
            *(external_schedule_warnings(reader, repo_state, name) if worker else ()),
            *filter(None, [logout_warning(), network_folder_warning(reader.repo.state_dir)]),
            *uncommitted_task_warnings(reader.repo, repo_state, name),
        ),
        external_runner_differences=tuple(first_run_differences(reader, repo_state, name)) if worker else (),
        settings_file=overriding_settings_file(reader.repo.root),
        warning=_start_warning(worker) if worker else None,
        refusal=refusal,
        project=subproject.folder if subproject else "",
        needs_goal=needs_goal,
        offered_autonomy=level_to_offer(repo_state, name) if worker else None,
    )


def workdir_of(reader: RepoReader, lane: str, settings: EffectiveSettings) -> Path:
    """Return the folder in which the lane's agent would work: the checkout or the lane's private clone."""
    return settings.workspace_kind.folder(reader.repo.root, reader.repo.workspaces_dir, lane or MAIN_LANE)


def _short_command(agent: AgentSettings, program: str) -> str:
    """Return the agent's program with what the settings choose for it, without the options that every run has."""
    if agent.command:
        return shlex.join([*agent.command, *agent.args])
    chosen = (
        shlex.join([program, *agent.args]),
        agent.model and f"model {agent.model}",
        agent.tools is not None and f"tools {format_names(agent.tools) or 'none'}",
        agent.permissions == "skip" and "permissions skipped",
    )
    return ", ".join(each for each in chosen if each) + " (`loop-tui doctor` prints its command line)"


def _setup_commands(repo_state: RepoState, settings: EffectiveSettings) -> tuple[str, ...]:
    """Return the set-up commands. Detected ones are skipped in place, since the operator's checkout is set up."""
    detected = repo_state.toolchain.setup_for(settings.checks or ()) if settings.workspace_kind.needs_setup else ()
    return detected if settings.setup is None else settings.setup


def _has_nothing_to_do(worker: Worker) -> bool:
    files = worker.files
    if files.problem or worker.history.candidates or worker.history.supervisor:
        return False
    if worker.spec.is_control_lane:
        return False
    return files.claim is not None or files.task is None or bool(files.task.unfilled)


def _until_of_refused_start(worker: Worker, now: float) -> float | None:
    stop, options = worker.history.last_stop, worker.history.local_options
    return options.until if stop and stop.refused and options and (options.until or 0) > now else None


def _start_refusal(worker: Worker, now: float) -> str | None:
    if (hold := worker.history.hold) and (hold.cause == "no_reward" or hold.state == "retired"):
        return hold.reason or "it is retired"
    # Starting from the screen resumes, which lifts a hold and a block of our own.
    files = (
        structs.replace(worker.files, block=None)
        if worker.block_is_ours and not worker.is_run_budget_spent
        else worker.files
    )
    resumed = structs.replace(worker, files=files, history=structs.replace(worker.history, hold=None))
    stop = reason_not_to_start(resumed, StartOptions(), now)
    return stop.reason if stop else None


def _start_warning(worker: Worker) -> str | None:
    if not needs_preflight(worker):
        return None
    if not worker.checks:
        return "No checks were found, so every change will wait for you."
    stop = worker.history.last_stop
    return release_0_1.stop_summary(stop) if stop and stop.refused else None


def _landing_text(repo_state: RepoState, settings: EffectiveSettings, has_checks: bool) -> str:
    if settings.workspace_kind.commits_to_base:
        who_judges = "the checks and the gates judge it" if has_checks else "you accept or reject it"
        if has_checks and settings.land == "review":
            who_judges += ", then you do"
        return f"at once: it works in your checkout and commits on {repo_state.base}; {who_judges} afterwards"
    where = f"on {repo_state.base},"
    if settings.opens_pull_requests:
        where = f"through pull requests for the forge's {repo_state.base}, each opened"
    if not has_checks:
        return f"{where} only when you accept it"
    requirements = "the checks, the gates and the reviewer" if settings.reviewer else "the checks and the gates"
    return f"{where} when {requirements} pass" + (" and you accept it" if settings.land == "review" else "")


def _review_text(settings: EffectiveSettings) -> str:
    return "a second run verifies each run's work, at its own cost" if settings.verify_run else ""


def _pauses_text(settings: EffectiveSettings) -> str:
    checkpoint = settings.checkpoint
    pauses = ["before each run"] if settings.autonomy == AUTONOMY_ASK_FIRST else []
    if checkpoint and checkpoint.pause:
        pauses.append(f"at {format_count(checkpoint.pause, 'commit')} a day")
    pauses += [_STOP_ON_TEXT[cause] for cause in settings.stop_on]
    daily_stop = (
        f"stops for the day at {format_count(checkpoint.stop, 'commit')}" if checkpoint and checkpoint.stop else ""
    )
    return "; ".join(filter(None, (", ".join(pauses), daily_stop)))


def _stops_text(worker: Worker | None, settings: EffectiveSettings) -> str:
    run_limit = ", or at its run limit" if worker is None else "; it has no run limit"
    if worker and worker.run_count:
        run_limit = f", or after {format_count(max(0, worker.run_count.limit - worker.run_count.used), 'more run')}"
    timing = (
        f"A run may take {format_exact_duration(settings.max_run)}, then waits "
        f"{format_exact_duration(settings.wait_after(landed=False))}"
        f"{' if nothing landed' if settings.wait is None else ''}."
    )
    return f"when done, blocked or stuck{run_limit}. {timing}"
