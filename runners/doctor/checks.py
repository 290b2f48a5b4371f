"""The checks behind `loop-tui doctor`: everything that unattended runs depend on."""

import os
import sys
from collections.abc import Iterator

from lanes.formats.personas import read_personas
from lanes.formats.workflow_file import WORKFLOW_PATH, parse_crons
from lanes.layouts import LAYOUTS
from lanes.layouts.base import Layout
from lanes.model.doctor_finding import DoctorFinding, findings_for_rule
from lanes.model.worker_names import review_clone_name_of
from lanes.reader.ownership_overlaps import forbidden_overlaps
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.repo.git import OLDEST_VERSION
from lanes.settings.agent import RUNNER_VARIABLE, agent_from_variables
from lanes.state.status import status_of
from lanes.state.worker import Worker
from lanes.util.errors import FileError, LoopError
from lanes.util.files import read_text
from lanes.util.private_data import find_leaks
from lanes.util.text import format_count, format_names, one_line
from runners.doctor.agent_program import why_cannot_start, why_script_is_missing
from runners.doctor.confinement import check_sandbox
from runners.doctor.forge import check_forge
from runners.doctor.local_settings import check_local_settings
from runners.doctor.spending import check_payers, check_spending
from runners.doctor.start_plan import workdir_of
from runners.doctor.takeover import first_run_differences
from runners.doctor.trial_workspace import check_workspace
from runners.execution.run_agent import agent_command_line, display_command, find_program
from runners.git.base_branch import BaseBranch
from runners.maintenance.audit_record import audit_record
from runners.maintenance.disk_space import space_report
from runners.maintenance.network_folder import network_folder_warning
from runners.notify.notifier import send_test_event
from runners.process.kept_process import KeeperError, run_test_command
from runners.process.survive_logout import logout_warning, survive_logout_prefix
from runners.remote.sync import fetch_remote
from runners.remote.uncommitted_task import uncommitted_task_warnings
from runners.sandbox.policy import is_wanted
from runners.schedulers.jobs import configured_cron
from runners.schedulers.next_starts import missed_start_messages, schedules_by_lane
from runners.signals.external_schedules import external_schedule_warnings
from runners.signals.from_file import pending_filed_signals
from runners.snapshot.build import take_snapshot


def diagnose(reader: RepoReader, now: float, *, tries_checks: bool = False) -> list[DoctorFinding]:
    """Check the machine, the repository and every lane. This starts no agent, and set-up and checks only if asked."""
    repo_state = reader.read_repo()
    findings = [DoctorFinding("fail", "files", str(error)) for error in repo_state.errors]
    try:
        findings += _check_machine(reader)
        findings += _check_repository(reader, repo_state)
        findings += [
            *check_local_settings(reader.repo),
            *_check_notify(reader, repo_state),
            *_check_remote(reader, repo_state),
            *_check_damaged_records(reader),
        ]
        workers = [reader.read_worker(repo_state, spec) for spec in repo_state.specs.values()]
        findings += check_sandbox(reader.repo, workers, repo_state.settings.lane_defaults)
        findings += check_forge(reader.repo, repo_state, workers)  # it fetches the base for the workspace
        findings += check_workspace(reader, repo_state, workers, tries_checks=tries_checks)
        findings += check_payers(workers, reader.repo.root)
        findings += check_spending(workers, now)
        for worker in workers:
            findings += [
                *_check_lane(reader, repo_state, worker, now),
                *_check_personas(reader, worker),
                *_check_external_runner(reader, repo_state, worker),
            ]
        findings += _check_schedules(reader, repo_state, now)
        for layout in LAYOUTS.values():
            if own := [worker for worker in workers if worker.spec.layout == layout.name]:
                findings += _check_layout(reader, repo_state, layout, own)
    except LoopError as error:
        findings.append(DoctorFinding("fail", "git", str(error)))
    return findings


def _check_machine(reader: RepoReader) -> Iterator[DoctorFinding]:
    version = reader.repo.git.version()
    found, needed = (".".join(map(str, each)) for each in (version, OLDEST_VERSION))
    yield (
        DoctorFinding("ok", "git", found)
        if version >= OLDEST_VERSION
        else DoctorFinding("fail", "git", f"{found}; {needed} is needed")
    )
    yield _check_commands_start()
    if sys.platform != "linux":
        yield DoctorFinding(
            "warn", "system", "outside Linux, cancel can miss a process that has cleared its environment"
        )
    if warning := logout_warning():
        yield DoctorFinding("warn", "logout", warning)
    elif survive_logout_prefix():
        yield DoctorFinding(
            "ok", "logout", "lanes start in a systemd scope of their own, so they go on after you log out"
        )
    for subject, folder in (("record", reader.repo.state_dir), ("worktrees", reader.repo.workspaces_dir)):
        nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        writable = nearest.is_dir() and os.access(nearest, os.W_OK)
        yield (
            DoctorFinding("ok", subject, str(folder))
            if writable
            else DoctorFinding("fail", subject, f"cannot write in {nearest}")
        )
    if warning := network_folder_warning(reader.repo.state_dir):
        yield DoctorFinding("warn", "record", warning)
    yield from (DoctorFinding(level, "space", text) for level, text in space_report(reader))


def _check_commands_start() -> DoctorFinding:
    """Start a command the way that agents and checks are started, which some builds of Python cannot do."""
    try:
        run_test_command()
    except KeeperError as error:
        return DoctorFinding("fail", "commands", str(error))
    except OSError as error:
        return DoctorFinding("fail", "commands", str(KeeperError(str(error))))
    return DoctorFinding("ok", "commands", "a test command ran")


def _check_repository(reader: RepoReader, repo_state: RepoState) -> Iterator[DoctorFinding]:
    try:
        yield DoctorFinding("ok", "base", f"{repo_state.base} at {BaseBranch(reader.repo, repo_state.base).tip()[:7]}")
    except LoopError as error:
        yield DoctorFinding("fail", "base", str(error))
    if not (repo_state.specs or repo_state.errors):
        yield DoctorFinding("fail", "lanes", "there is no loop here yet; begin one with `loop-tui init --goal TEXT`")
    yield from (
        DoctorFinding("fail", "lanes", str(overlap)) for overlap in forbidden_overlaps(repo_state.specs.values())
    )
    lessons, problems = reader.read_lessons()
    yield DoctorFinding("ok", "knowledge", format_count(len(lessons), "entry", "entries"))
    yield from (DoctorFinding("warn", "knowledge", problem) for problem in problems)


def _check_damaged_records(reader: RepoReader) -> Iterator[DoctorFinding]:
    for path in sorted(reader.repo.state_dir.glob("record.damaged-*.db")):
        yield DoctorFinding(
            "warn", "record", f"a damaged record was set aside as {path}; delete it when you no longer want it"
        )


def _check_remote(reader: RepoReader, repo_state: RepoState) -> Iterator[DoctorFinding]:
    if remote := repo_state.settings.remote:
        error = fetch_remote(reader)
        yield DoctorFinding("fail" if error else "ok", "remote", error or f"{remote} answers")
        if (reader.repo.common_dir / "shallow").exists():
            yield DoctorFinding("fail", "remote", "this clone is shallow; run `git fetch --unshallow`")
        for lane in repo_state.specs:
            for warning in uncommitted_task_warnings(reader.repo, repo_state, lane):
                yield DoctorFinding("warn", "remote", warning)


def _check_notify(reader: RepoReader, repo_state: RepoState) -> Iterator[DoctorFinding]:
    """Check the notify command. The findings leave out its arguments, which often hold a secret URL."""
    if not (command := repo_state.settings.notify):
        return
    if not find_program(command[0], reader.repo, reader.repo.root):
        yield DoctorFinding("fail", "notify", f"`{one_line(command[0], 60)}` was not found")
    elif repo_state.history.notify_error:
        yield DoctorFinding("warn", "notify", repo_state.history.notify_error)
    else:
        yield DoctorFinding("ok", "notify", "set; `loop-tui doctor --notify` sends a test")


def send_test_notification(reader: RepoReader) -> DoctorFinding:
    """Send a test notification. Unlike `diagnose`, this runs a command from the settings."""
    if not (command := reader.read_repo().settings.notify):
        return DoctorFinding("fail", "notify", "there is no command to test; set `notify:` in .ai/loop.local.yaml")
    failure = send_test_event(reader, command)
    return (
        DoctorFinding("fail", "notify", failure)
        if failure
        else DoctorFinding("ok", "notify", "the command took a test event")
    )


def _check_lane(reader: RepoReader, repo_state: RepoState, worker: Worker, now: float) -> Iterator[DoctorFinding]:
    name, task, status = worker.name, worker.files.task, status_of(worker, now)
    unusable = status.state == "unreadable" or bool(task and task.unfilled)
    needs_attention = status.needs_you or (
        task is None and worker.files.claim is None and not worker.spec.is_control_lane
    )
    yield DoctorFinding(
        "fail" if unusable else "warn" if needs_attention else "ok", name, f"{status.state}: {status.reason}"
    )

    settings = worker.settings
    yield from _check_agents(reader, worker)
    variables = repo_state.variables_of(worker.spec.layout)
    if RUNNER_VARIABLE in variables and not repo_state.errors and agent_from_variables(variables) != settings.agent:
        yield DoctorFinding("warn", name, f"{RUNNER_VARIABLE} is set, but `agent:` in the settings goes before it")
    if not worker.checks:
        yield DoctorFinding("warn", name, "no checks: every change will wait for you; set `checks:` in .ai/loop.yaml")
    yield from (DoctorFinding("ok", name, f"check: {line}") for line in worker.checks)
    yield from (DoctorFinding("ok", name, f"set-up: {line}") for line in worker.setup)
    lacks_setup = settings.workspace_kind.needs_setup and repo_state.toolchain.setup and not worker.setup
    if lacks_setup and os.environ.get("VIRTUAL_ENV"):
        text = "`setup` is empty and a venv is active: with an editable install, the checks test your checkout's code"
        yield DoctorFinding("warn", name, text)
    if missing := [path for path in worker.settings.copy if not (reader.repo.root / path).exists()]:
        yield DoctorFinding("warn", name, f"`copy` names {format_names(missing)}, which is not there")


def _check_agents(reader: RepoReader, worker: Worker) -> Iterator[DoctorFinding]:
    name, settings, repo = worker.name, worker.settings, reader.repo
    reviewer = settings.reviewer or (settings.agent if settings.verify_run else None)
    writable = worker.spec.paths.reviewer_writes if settings.verify_run else ()
    for role, agent in (("agent", settings.agent), ("reviewer", reviewer)):
        if agent is None:
            continue
        is_reviewer = role == "reviewer"
        argv = agent_command_line(agent, skip_permissions=False, read_only=is_reviewer, writable=writable)
        workdir = (
            repo.workspaces_dir / review_clone_name_of(name) if is_reviewer else workdir_of(reader, name, settings)
        )
        shown = display_command(
            agent,
            repo,
            workdir,
            skip_permissions=False,
            read_only=is_reviewer,
            writable=writable,
            is_confined=is_wanted(settings, None),
        )
        if problem := why_cannot_start(argv[0], repo, settings, role):
            yield DoctorFinding("fail", name, f"{role}: {problem}. It would run as: {shown}")
        elif problem := why_script_is_missing(argv, repo, settings):  # the set-up may make it
            yield DoctorFinding("warn" if worker.setup else "fail", name, f"{role}: {problem}")
        else:
            yield DoctorFinding("ok", name, f"{role}: {shown}")


def _check_personas(reader: RepoReader, worker: Worker) -> Iterator[DoctorFinding]:
    if worker.settings.personas:
        try:
            personas = read_personas(reader.repo.root, reader.cache, worker.settings.personas)
        except FileError as error:
            yield DoctorFinding("fail", worker.name, f"personas: {error}")
        else:
            yield DoctorFinding(
                "ok", worker.name, f"personas: {format_names([persona.name for persona in personas], 6)}"
            )


def _check_external_runner(reader: RepoReader, repo_state: RepoState, worker: Worker) -> Iterator[DoctorFinding]:
    name, layout = worker.name, worker.spec.layout
    warnings = list(LAYOUTS[layout].doctor_warnings(reader.layout_context(repo_state, layout), worker.spec))
    if runner := repo_state.external_runners.get(name):
        warnings.append(f"another loop's script is running (pid {runner.pid}: {runner.command}); stop it first")
    warnings += [
        *external_schedule_warnings(reader, repo_state, name),
        *map(str, first_run_differences(reader, repo_state, name)),
    ]
    yield from (DoctorFinding("warn", name, one_line(text, 2000)) for text in warnings)


def _check_schedules(reader: RepoReader, repo_state: RepoState, now: float) -> Iterator[DoctorFinding]:
    scheduled = schedules_by_lane(reader, repo_state)
    try:
        reader.cache.read(reader.repo.root, WORKFLOW_PATH, parse_crons)
    except FileError as error:
        yield DoctorFinding("warn", "schedule", f"{error}; GitHub starts no lane")
    for name in repo_state.specs:
        try:
            lane_cron = configured_cron(reader, repo_state, name)
        except FileError as error:
            lane_cron = None
            yield DoctorFinding("warn", name, str(error))
        for each in scheduled.get(name, ()):
            is_stale = lane_cron is not None and lane_cron.text != each.cron
            advice = ""
            if is_stale:
                advice = f"; its `cron` has changed since, so run `loop-tui schedule {each.scheduler} --install`"
            yield DoctorFinding(
                "warn" if is_stale else "ok", name, f"{each.scheduler} starts it at {each.cron}{advice}"
            )
    if any(scheduled.values()):
        missed = missed_start_messages(take_snapshot(reader, now, commits=False).workers, now)
        advice = "see that it runs and has the entry; `loop-tui schedule` takes --install and --remove"
        yield from (DoctorFinding("warn", "schedule", f"{text}; {advice}") for text in missed)


def _check_layout(
    reader: RepoReader, repo_state: RepoState, layout: Layout, workers: list[Worker]
) -> Iterator[DoctorFinding]:
    """Check the rules that are specific to one layout."""
    findings = [*layout.validate_files(reader.layout_context(repo_state, layout.name), workers)]
    if layout.ledger_folder:
        findings += [*audit_record(reader, workers), *_check_signals_file(reader)]
    if layout.public_folders:
        findings += _check_privacy(reader, layout, workers)
    yield from (DoctorFinding(each.level, each.subject, one_line(each.text, 2000)) for each in findings)


def _check_signals_file(reader: RepoReader) -> Iterator[DoctorFinding]:
    filed = pending_filed_signals(reader)
    yield from findings_for_rule(
        "signals", f"{len(filed.descriptions)} pending in the file, to be carried out before any run", filed.problems
    )


def _check_privacy(reader: RepoReader, layout: Layout, workers: list[Worker]) -> Iterator[DoctorFinding]:
    """Look for private data in the layout's files that git tracks or would add."""
    root = reader.repo.root
    places = {*layout.public_folders, *(path for worker in workers for path in worker.spec.paths.inputs)}
    options = (
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
        *(f"--exclude={each}" for each in layout.gitignore_patterns),
    )
    names = sorted(set(reader.repo.git.list_paths("ls-files", *options, "--", *sorted(places))))

    def found(name: str) -> list[str]:
        try:
            places = (f"{name}:{leak.line}: {leak.kind}" for leak in find_leaks(read_text(root, name) or "", root))
            return list(dict.fromkeys(places))
        except FileError as error:
            return [str(error)]

    problems = dict.fromkeys(problem for name in names for problem in found(name))
    yield from findings_for_rule(
        "privacy", f"no local path, private name or secret in {format_count(len(names), 'file')}", problems
    )
