"""The checks behind `loop-tui doctor`: everything that unattended runs depend on."""

import os
import sys
from collections.abc import Iterator

from lanes.agent_settings import RUNNER_VARIABLE, agent_from_variables
from lanes.crew import review_worktree_of
from lanes.errors import FileError, LoopError
from lanes.files import read_text
from lanes.findings import Finding, judged
from lanes.git import OLDEST_VERSION
from lanes.lane import Lane
from lanes.layouts import LAYOUTS
from lanes.layouts.base import Layout
from lanes.overlaps import clashes_of
from lanes.personas import read_personas
from lanes.privacy import leaks
from lanes.site import Site
from lanes.state import status_of
from lanes.survey import Survey
from lanes.text import counted, listed, one_line
from runners.agent_process import command_line, find_program, shown_command
from runners.base_branch import BaseBranch
from runners.contact import hear
from runners.filed_signals import unobeyed
from runners.launch import uncommitted_inputs
from runners.login_scope import logout_warning, outside_login
from runners.notifier import send_test
from runners.plans import workdir_of
from runners.record_audit import audit_record
from runners.schedulers.jobs import own_cron
from runners.schedulers.timetable import bookings, missed_starts
from runners.schedulers.workflow_file import WORKFLOW, parse_crons
from runners.snapshots import take_snapshot
from runners.space import space_report
from runners.takeover import first_differences, schedulers


def diagnose(survey: Survey, now: float) -> list[Finding]:
    """Check the machine, the repository and every lane. This starts no agent and runs nothing from the repository."""
    site = survey.site()
    findings = [Finding("fail", "files", str(error)) for error in site.errors]
    try:
        findings += _machine(survey)
        findings += _repository(survey, site)
        findings += [*_notify(survey, site), *_remote(survey, site), *_set_aside(survey)]
        lanes = [survey.lane(site, spec) for spec in site.specs.values()]
        for lane in lanes:
            findings += [*_lane(survey, site, lane, now), *_personas(survey, lane), *_harness(survey, site, lane)]
        findings += _schedules(survey, site, now)
        for layout in LAYOUTS.values():
            if own := [lane for lane in lanes if lane.spec.layout == layout.name]:
                findings += _system(survey, site, layout, own)
    except LoopError as error:
        findings.append(Finding("fail", "git", str(error)))
    return findings


def _machine(survey: Survey) -> Iterator[Finding]:
    version = survey.repo.git.version()
    found, needed = (".".join(map(str, each)) for each in (version, OLDEST_VERSION))
    yield (
        Finding("ok", "git", found)
        if version >= OLDEST_VERSION
        else Finding("fail", "git", f"{found}; {needed} is needed")
    )
    if sys.platform != "linux":
        yield Finding("warn", "system", "outside Linux, cancel can miss a process that has cleared its environment")
    if warning := logout_warning():
        yield Finding("warn", "logout", warning)
    elif outside_login():
        yield Finding("ok", "logout", "supervisors start in a systemd scope of their own, which outlives the login")
    for subject, folder in (("record", survey.repo.state_dir), ("worktrees", survey.repo.worktrees_dir)):
        nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        writable = nearest.is_dir() and os.access(nearest, os.W_OK)
        yield (
            Finding("ok", subject, str(folder)) if writable else Finding("fail", subject, f"cannot write in {nearest}")
        )
    yield from (Finding(level, "space", text) for level, text in space_report(survey))


def _repository(survey: Survey, site: Site) -> Iterator[Finding]:
    try:
        yield Finding("ok", "base", f"{site.base} at {BaseBranch(survey.repo, site.base).tip()[:7]}")
    except LoopError as error:
        yield Finding("fail", "base", str(error))
    if not site.specs:
        yield Finding("fail", "lanes", "there is no loop here yet; begin one with `loop-tui init --goal TEXT`")
    yield from (Finding("fail", "lanes", str(overlap)) for overlap in clashes_of(site.specs.values()))
    lessons, problems = survey.lessons()
    yield Finding("ok", "knowledge", counted(len(lessons), "entry", "entries"))
    yield from (Finding("warn", "knowledge", problem) for problem in problems)


def _set_aside(survey: Survey) -> Iterator[Finding]:
    for path in sorted(survey.repo.state_dir.glob("record.damaged-*.db")):
        yield Finding(
            "warn", "record", f"a damaged record was set aside as {path}; delete it when you no longer want it"
        )


def _remote(survey: Survey, site: Site) -> Iterator[Finding]:
    if remote := site.settings.remote:
        trouble = hear(survey)
        yield Finding("fail" if trouble else "ok", "remote", trouble or f"{remote} answers")
        if (survey.repo.common_dir / "shallow").exists():
            yield Finding("fail", "remote", "this clone is shallow; run `git fetch --unshallow`")


def _notify(survey: Survey, site: Site) -> Iterator[Finding]:
    """Check the notify command. The findings leave out its arguments, which often hold a secret URL."""
    if not (command := site.settings.notify):
        return
    if not find_program(command[0], survey.repo, survey.repo.root):
        yield Finding("fail", "notify", f"`{one_line(command[0], 60)}` was not found")
    elif site.history.notify_error:
        yield Finding("warn", "notify", site.history.notify_error)
    else:
        yield Finding("ok", "notify", "set; `loop-tui doctor --notify` sends a test")


def try_notify(survey: Survey) -> Finding:
    """Send a test notification. Unlike `diagnose`, this runs a command from the settings."""
    if not (command := survey.site().settings.notify):
        return Finding("fail", "notify", "there is no command to test; set `notify:` in .ai/loop.local.yaml")
    failure = send_test(survey, command)
    return Finding("fail", "notify", failure) if failure else Finding("ok", "notify", "the command took a test event")


def _lane(survey: Survey, site: Site, lane: Lane, now: float) -> Iterator[Finding]:
    name, task, status = lane.name, lane.files.task, status_of(lane, now)
    unusable = status.state == "unreadable" or bool(task and task.unfilled)
    attention = status.needs_you or (task is None and lane.files.claim is None and not lane.spec.oversees)
    yield Finding("fail" if unusable else "warn" if attention else "ok", name, f"{status.state}: {status.reason}")

    policy = lane.policy
    yield from _agents(survey, lane)
    variables = site.variables[lane.spec.layout]
    if RUNNER_VARIABLE in variables and not site.errors and agent_from_variables(variables) != policy.agent:
        yield Finding("warn", name, f"{RUNNER_VARIABLE} is set, but `agent:` in the settings goes before it")
    if not lane.checks:
        yield Finding("warn", name, "no checks: every change will wait for you; set `checks:` in .ai/loop.yaml")
    yield from (Finding("ok", name, f"check: {line}") for line in lane.checks)
    yield from (Finding("ok", name, f"set-up: {line}") for line in lane.setup)
    if os.environ.get("VIRTUAL_ENV") and site.toolchain.setup and not (lane.setup or policy.in_place):
        text = "`setup` is empty and a venv is active: with an editable install, the checks test your checkout's code"
        yield Finding("warn", name, text)
    if missing := [path for path in lane.policy.copy if not (survey.repo.root / path).exists()]:
        yield Finding("warn", name, f"`copy` names {listed(missing)}, which is not there")
    if edits := uncommitted_inputs(survey, site, [lane]):
        yield Finding("warn", name, f"uncommitted edits to {listed(edits)}; `run --commit-task` commits them")


def _agents(survey: Survey, lane: Lane) -> Iterator[Finding]:
    name, policy, repo = lane.name, lane.policy, survey.repo
    reviewer = policy.reviewer or (policy.agent if policy.verify_run else None)
    writable = lane.spec.paths.reviewer_writes if policy.verify_run else ()
    for role, agent in (("agent", policy.agent), ("reviewer", reviewer)):
        if agent is None:
            continue
        reviews = role == "reviewer"
        argv = command_line(agent, skip_permissions=False, read_only=reviews, writable=writable)
        workdir = repo.worktrees_dir / review_worktree_of(name) if reviews else workdir_of(survey, name, policy)
        shown = shown_command(agent, repo, workdir, skip_permissions=False, read_only=reviews, writable=writable)
        if find_program(argv[0], repo, repo.root, policy.env.get("PATH")):
            yield Finding("ok", name, f"{role}: {shown}")
        else:
            advice = f"install it, or set `{role}:` in .ai/loop.yaml"
            yield Finding("fail", name, f"{role}: `{argv[0]}` was not found; {advice}. It would run as: {shown}")


def _personas(survey: Survey, lane: Lane) -> Iterator[Finding]:
    if lane.policy.personas:
        try:
            personas = read_personas(survey.repo.root, survey.cache, lane.policy.personas)
        except FileError as error:
            yield Finding("fail", lane.name, f"personas: {error}")
        else:
            yield Finding("ok", lane.name, f"personas: {listed([persona.name for persona in personas], 6)}")


def _harness(survey: Survey, site: Site, lane: Lane) -> Iterator[Finding]:
    name, layout = lane.name, lane.spec.layout
    warnings = list(LAYOUTS[layout].faults(survey.place(site, layout), lane.spec))
    if harness := site.harnesses.get(name):
        warnings.append(f"its own harness is running (pid {harness.pid}: {harness.command}); stop it to run the lane")
    warnings += [*schedulers(survey, site, name), *first_differences(survey, site, name)]
    yield from (Finding("warn", name, one_line(text, 2000)) for text in warnings)


def _schedules(survey: Survey, site: Site, now: float) -> Iterator[Finding]:
    booked = bookings(survey, site)
    try:
        survey.cache.read(survey.repo.root, WORKFLOW, parse_crons)
    except FileError as error:
        yield Finding("warn", "schedule", f"{error}; GitHub starts no lane")
    for name in site.specs:
        try:
            own = own_cron(survey, site, name)
        except FileError as error:
            own = None
            yield Finding("warn", name, str(error))
        for each in booked.get(name, ()):
            is_stale = own is not None and own.text != each.cron
            cure = ""
            if is_stale:
                cure = f"; its `cron` has changed since, so run `loop-tui schedule {each.scheduler} --install`"
            yield Finding("warn" if is_stale else "ok", name, f"{each.scheduler} starts it at {each.cron}{cure}")
    if any(booked.values()):
        missed = missed_starts(take_snapshot(survey, now, commits=False).lanes, now)
        cure = "see that it runs and has the entry; `loop-tui schedule` takes --install and --remove"
        yield from (Finding("warn", "schedule", f"{text}; {cure}") for text in missed)


def _system(survey: Survey, site: Site, layout: Layout, lanes: list[Lane]) -> Iterator[Finding]:
    """Check the rules that are specific to one layout."""
    findings = [*layout.validate(survey.place(site, layout.name), lanes)]
    if layout.ledgers:
        findings += [*audit_record(survey, lanes), *_filed_signals(survey)]
    if layout.public:
        findings += _privacy(survey, layout, lanes)
    yield from (Finding(each.level, each.subject, one_line(each.text, 2000)) for each in findings)


def _filed_signals(survey: Survey) -> Iterator[Finding]:
    filed = unobeyed(survey)
    yield from judged(
        "signals", f"{len(filed.taken)} pending in the file, to be taken before any lease", filed.problems
    )


def _privacy(survey: Survey, layout: Layout, lanes: list[Lane]) -> Iterator[Finding]:
    """Look for private data in the layout's files that git tracks or would add."""
    root, places = survey.repo.root, {*layout.public, *(path for lane in lanes for path in lane.spec.paths.inputs)}
    options = ("-z", "--cached", "--others", "--exclude-standard", *(f"--exclude={each}" for each in layout.ignored))
    names = sorted(set(survey.repo.git.names("ls-files", *options, "--", *sorted(places))))

    def found(name: str) -> list[str]:
        try:
            places = (f"{name}:{leak.line}: {leak.kind}" for leak in leaks(read_text(root, name) or "", root))
            return list(dict.fromkeys(places))
        except FileError as error:
            return [str(error)]

    faults = dict.fromkeys(fault for name in names for fault in found(name))
    yield from judged("privacy", f"no local path, private name or secret in {counted(len(names), 'file')}", faults)
