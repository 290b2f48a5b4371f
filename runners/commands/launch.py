"""Starts supervisors for lanes, or reports why they were not started."""

import time
from collections.abc import Sequence

from msgspec import Struct, structs

from lanes.model.conversation import IN_CONVERSATION
from lanes.model.local_settings import LOCAL_SETTINGS_FILE
from lanes.model.worker_names import lane_of
from lanes.reader.budgets import with_budgets
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record.facts import Signal, StartOptions
from lanes.record.histories.worker import MESSAGE_SIGNALS
from lanes.repo.commit_style import styled
from lanes.repo.git import Git, GitError
from lanes.state.worker import Worker
from lanes.util.errors import LoopError
from lanes.util.files import read_tail
from lanes.util.text import last_line
from lanes.util.times import format_clock_time, format_duration
from runners.admission.awaited_decision import awaited_decision
from runners.admission.missing_sandbox import MISSING_SANDBOX, is_sandbox_missing
from runners.admission.other_workers import OtherWorkers
from runners.admission.rules import AdmissionInput, StopDecision, admit
from runners.budget.caps import restore_caps, set_cap
from runners.commands.init.detection import uncommitted_init_files
from runners.gates.secrets import describe_added_known_secret
from runners.git.fast_forward import undo_failed_fast_forward
from runners.git.hooked_commit import commit_in_checkout
from runners.process.detach import DetachedSupervisor
from runners.remote.sync import push_remote
from runners.signals.routing import copies_for_items
from runners.signals.send import send_to_lane


class LaunchResult(Struct, frozen=True):
    """The result of trying to start one lane."""

    lane: str
    supervisor_id: str | None  # None when no supervisor was started
    reason: str = ""
    failed: bool = False


def uncommitted_inputs(reader: RepoReader, repo_state: RepoState, workers: Sequence[Worker]) -> list[str]:
    """Return the workers' loop files that have uncommitted edits, which `--commit-task` would commit."""
    patterns = {
        pattern
        for worker in workers
        if worker.settings.workspace_kind.engine_commits
        for pattern in worker.spec.paths.inputs
    }
    return reader.repo.git.dirty_paths(*sorted(patterns)) if patterns and repo_state.on_base else []


def files_to_commit(reader: RepoReader, repo_state: RepoState, workers: Sequence[Worker]) -> list[str]:
    """Return all that `--commit-task` commits when it starts these workers."""
    if not (repo_state.on_base and any(each.settings.workspace_kind.engine_commits for each in workers)):
        return []
    paths = {*uncommitted_inputs(reader, repo_state, workers), *uncommitted_init_files(reader.repo)}
    return sorted(paths - {LOCAL_SETTINGS_FILE})


def _make_empty_first_commit(git: Git) -> None:
    """Give a repository with no commit one that has no file, and leave alone whatever the operator has staged."""
    tree, signing = git("mktree", stdin=b""), git.signing_flags()
    commit = git("commit-tree", *signing, "-m", styled(git, "Begin the repository"), tree, env=git.fallback_identity)
    git("update-ref", "HEAD", commit, "")


def commit_paths(reader: RepoReader, paths: list[str]) -> None:
    """Commit these paths. Anything else that is staged stays staged."""
    git = reader.repo.git
    paths = [path for path in paths if path != LOCAL_SETTINGS_FILE]
    if not paths:
        return
    for path in (path for path in paths if (reader.repo.root / path).is_file()):
        data = (reader.repo.root / path).read_bytes()
        if secret := describe_added_known_secret(git.read_file("HEAD", path) or b"", data):
            raise LoopError(f"{path} holds {secret}, so it is not committed; put secrets in {LOCAL_SETTINGS_FILE}")
    literal = {"GIT_LITERAL_PATHSPECS": "1"}
    if present := [path for path in paths if (reader.repo.root / path).exists()]:
        git("add", "--", *present, env=literal)
    commit_in_checkout(git, "Update the loop's task", paths)


def reason_not_to_start(worker: Worker, options: StartOptions, now: float) -> StopDecision | None:
    """Return why a new supervisor would stop at once, or None if that cannot be known without starting one."""
    supervisor = worker.history.supervisor
    if worker.history.live_attach:
        return StopDecision(f"{IN_CONVERSATION}; the lane goes on when you hand it back")
    if (
        supervisor
        and worker.is_working
        and not awaited_decision(supervisor.options.for_signal, worker.worker_histories)
    ):
        where = f"on {supervisor.host}" if supervisor.host else f"as pid {supervisor.process.pid}"
        return StopDecision(f"already running {where}, for {format_duration(now - supervisor.since)}")
    histories = worker.worker_histories
    pending = (sent for each in histories for sent in each.pending_signals())
    if any(sent.signal.name not in MESSAGE_SIGNALS for sent in pending) and not worker.runner_process:
        return None
    has_work_to_land = any(candidate.cleared for each in histories for candidate in each.candidates.values())
    if has_work_to_land or any(each.supervisor or each.check_retry or each.forge.pull_request for each in histories):
        return None
    shares_plan = worker.spec.paths.scope is not None  # another lane of this start may make an item ready
    admission = admit(worker, AdmissionInput(options, others=OtherWorkers(may_unblock_items=shares_plan)), now)
    return (
        admission
        if isinstance(admission, StopDecision) and not (admission.block_request or admission.refused)
        else None
    )


def launch(
    reader: RepoReader,
    names: Sequence[str],
    options: StartOptions,
    *,
    resume: bool,
    commit_task: bool,
    keeps_cap: bool = False,
    base_check_timeout: float = 0,
) -> list[LaunchResult]:
    """Start these lanes in one process, and return a result for each. Sync with the remote first.

    `base_check_timeout` is how many seconds to wait for the check of the base. A start without a cap lifts the last
    one, unless it is scheduled or `keeps_cap`.

    A cap in `options` holds for all the lanes, also those that are running already or cannot start yet. Without one,
    the operator's start lifts the caps of the lanes that it does start. If no lane starts and none is running, a
    lane that had a cap keeps it. One that had none takes the new cap, which then bounds it when it is resumed.
    """
    undo_failed_fast_forward(reader.repo)
    repo_state = reader.read_repo()
    repo_state.raise_if_errors()
    names = list(dict.fromkeys(map(lane_of, names)))
    if repo_state.remote_state and repo_state.remote_state.error:
        return [LaunchResult(name, None, repo_state.remote_state.error, failed=True) for name in names]
    results = {
        name: LaunchResult(name, None, MISSING_SANDBOX, failed=True)
        for name in names
        if is_sandbox_missing(repo_state.settings_of(name), options) and _may_start(reader.read_named_worker(name))
    }
    allowed = [name for name in names if name not in results]
    starting: list[Worker] = []
    resumed: list[Worker] = []
    caps_before = {name: cap for name in allowed if (cap := reader.record.history(name).lane_history.cap)}
    runs_before = _latest_runs(reader, allowed)
    if options.cap is not None:
        set_cap(reader.record, allowed, options.cap, scheduled=options.scheduled)
    lifts_cap = options.cap is None and not (options.scheduled or keeps_cap)
    for name in allowed:
        worker = reader.read_named_worker(name)
        held = (
            worker.history.hold
            or worker.history.pending_signals("pause_after_current", "drain")
            or worker.pause_is_ours
        )
        is_stopped = held or worker.block_is_ours or (resume and copies_for_items(reader, name, Signal("resume")))
        if resume and is_stopped and not worker.runner_process:
            sent = send_to_lane(reader, name, Signal("resume"), time.time(), restart=False)[name]
            if sent.state == "refused" and (worker.is_working or (worker.history.hold and worker.history.hold.cause)):
                results[name] = LaunchResult(name, None, sent.reason, failed=True)
                continue
            if worker.is_working:
                results[name] = LaunchResult(
                    name, None, "resumed; it was still running" + _options_note(worker, options)
                )
                resumed.append(worker)
                continue
            worker = reader.read_named_worker(name)
        if lifts_cap and worker.lane_history.cap:
            worker = with_budgets(reader.read_repo(), worker, time.time(), ignore_cap=True)
        if stop := reason_not_to_start(worker, options, time.time()):
            results[name] = LaunchResult(name, None, stop.reason + _options_note(worker, options), stop.failed)
        else:
            starting.append(worker)

    if lifts_cap and (capped := [each.spec.lane for each in (*starting, *resumed) if each.lane_history.cap]):
        set_cap(reader.record, capped, None)
    if resume or options.cap is not None:
        push_remote(reader)
    repo_state = reader.read_repo()
    if commit_task and repo_state.on_base and any(each.settings.workspace_kind.engine_commits for each in starting):
        try:
            commit_paths(reader, files_to_commit(reader, repo_state, starting))
            if not reader.repo.git.resolve("HEAD"):  # the loop is private
                _make_empty_first_commit(reader.repo.git)
        except LoopError as error:
            if _is_still_stopped(reader, allowed, runs_before):
                restore_caps(reader.record, caps_before)
            if not isinstance(error, GitError):
                raise
            advice = "commit the loop's files yourself, or start without --commit-task"
            raise LoopError(f"{error.without_folder}; {advice}") from None
    starts = {
        worker.name: structs.replace(options, variables=repo_state.variables_of(worker.spec.layout))
        for worker in starting
    }
    ids = DetachedSupervisor(reader.repo, starts).wait_for_ids() if starts else {}
    deadline = time.monotonic() + base_check_timeout if base_check_timeout else None
    for name in starts:
        if supervisor_id := ids.get(name):
            results[name] = _await_admission(reader, name, supervisor_id, deadline)
        else:
            results[name] = _why_not_started(reader, name, options, has_failed=name not in ids)
    # A supervisor that has stopped without a refusal may be started again by a signal, and needs its cap then.
    is_refused = all(name not in starts or (results[name].failed and not results[name].supervisor_id) for name in names)
    if is_refused and _is_still_stopped(reader, allowed, runs_before) and restore_caps(reader.record, caps_before):
        push_remote(reader)
        note = "; its earlier cap stays" if options.cap else ""
        return [structs.replace(results[name], reason=results[name].reason + note) for name in names]
    return [results[name] for name in names]


def _latest_runs(reader: RepoReader, lanes: Sequence[str]) -> set[str]:
    """Return the id of the latest run of each of the lanes' workers."""
    histories = reader.record.histories().items()
    return {each.latest_run_id for name, each in histories if lane_of(name) in lanes and each.latest_run_id}


def _is_still_stopped(reader: RepoReader, lanes: Sequence[str], runs_before: set[str]) -> bool:
    """Return whether none of the lanes is at work, in a conversation, or has begun a run since `runs_before`."""
    workers = map(reader.read_named_worker, lanes)
    is_busy = any(each.is_working or each.history.live_attach for each in workers)
    return not is_busy and _latest_runs(reader, lanes) == runs_before


def _options_note(worker: Worker, options: StartOptions) -> str:
    """Say which limits of a start apply to a lane that is running already. Return "" for any other lane."""
    supervisor = worker.history.supervisor
    if not (supervisor and worker.is_working) or options.scheduled:
        return ""
    note, own = "; the new cap holds for it too" if options.cap else "", supervisor.options
    ignored = [
        *(["--until"] if options.until and options.until != own.until else []),
        *(["--runs"] if options.runs and not options.once and options.runs != own.runs else []),
    ]
    if not ignored:
        return note
    end = f"starts no run after {format_clock_time(own.until, time.time())}" if own.until else "has no end time"
    how = f"`loop-tui signal drain --lane {worker.spec.lane} --wait`, then start it again with --resume"
    return f"{note}; {' and '.join(ignored)} did not apply to it, and it {end}. To change that: {how}"


def _may_start(worker: Worker) -> bool:
    return not (worker.is_working or worker.is_done or worker.history.is_retired)


def _why_not_started(reader: RepoReader, name: str, options: StartOptions, *, has_failed: bool) -> LaunchResult:
    """Return the result for a lane that got no supervisor. `has_failed` says that its start ended in an error."""
    remote_state = reader.read_repo().remote_state
    if remote_state and remote_state.error:
        return LaunchResult(name, None, remote_state.error, failed=True)
    if has_failed:
        log = reader.repo.supervisor_log
        return LaunchResult(
            name, None, f"loop-tui could not start it: {last_line(read_tail(log, 2000))} ({log})", failed=True
        )
    stop = reason_not_to_start(reader.read_named_worker(name), options, time.time())
    return LaunchResult(name, None, stop.reason if stop else "it was just started from elsewhere")


def _await_admission(reader: RepoReader, name: str, supervisor_id: str, deadline: float | None) -> LaunchResult:
    """Wait until a new supervisor has been admitted or has stopped, and return the result.

    With a `deadline`, also wait until then for the check of the base.
    """
    while (history := reader.record.history(name)).supervisor and history.supervisor.id == supervisor_id:
        checking = deadline and history.phase and history.phase.state == "verifying" and not history.supervisor.runs
        if reader.has_died(name, history.supervisor) or (history.phase and not checking):
            return LaunchResult(name, supervisor_id)
        if checking and deadline and time.monotonic() > deadline:
            return LaunchResult(
                name, supervisor_id, "still checking the base; look at `loop-tui status` before you leave"
            )
        time.sleep(0.02)
    if history.last_stop and not history.last_stop.runs:
        return LaunchResult(name, None, history.last_stop.reason, history.last_stop.failed)
    return LaunchResult(name, supervisor_id)
