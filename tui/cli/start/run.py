"""The `run` command: starts supervisors for lanes."""

import time
from argparse import Namespace
from datetime import datetime
from typing import NamedTuple

from lanes.model.worker_names import lane_of
from lanes.reader.budgets import with_budgets
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import StartOptions
from lanes.record.histories.worker import WorkerHistory
from lanes.state.status import status_of
from lanes.util.errors import UsageError
from lanes.util.text import format_names
from lanes.util.times import next_time_of_day, parse_time_of_day
from lanes.views.wording import no_sandbox_text
from lanes.views.workers import urgency_key
from runners.commands.launch import LaunchResult, launch
from runners.doctor.spending import bounds_before_start, who_pays
from runners.doctor.takeover import first_run_differences, overriding_settings_file
from runners.git.base_choice import follow_operator
from runners.git.fast_forward import undo_failed_fast_forward
from runners.ledgers.writing import write_ledgers
from runners.maintenance.network_folder import network_folder_warning
from runners.process.survive_logout import logout_warning
from runners.remote.sync import sync_before_start
from runners.remote.uncommitted_task import uncommitted_task_warnings
from runners.sandbox.policy import is_wanted
from runners.signals.external_schedules import external_schedule_warnings
from runners.signals.from_file import send_filed_signals
from tui.cli.common import open_repaired_reader, print_json, print_text
from tui.cli.deleted_base import ask_if_base_is_deleted
from tui.cli.report.transcript import LaneTranscript
from tui.cli.setup.doctor import doctor, is_validate_only
from tui.cli.start.autonomy import settle_autonomy
from tui.cli.start.foreground import ForegroundFollower
from tui.cli.start.scheduled_start import job_time_limit, record_refused_starts, record_scheduled_start

DETACH_BASE_CHECK_TIMEOUT = 5  # seconds to wait for the base's checks, so that a quick failure is seen before leaving


class _RunCounts(NamedTuple):
    """How many runs a worker has had: on its work, and of the planner."""

    work: int = 0
    planner: int = 0

    @classmethod
    def of(cls, history: WorkerHistory) -> "_RunCounts":
        return cls(history.runs, history.lane_history.planning.runs)


def run(args: Namespace) -> int:
    """Start the lanes and, without `--detach`, follow them until they stop. Return 1 if any failed."""
    if is_validate_only():
        return doctor(args)
    options = StartOptions(
        runs=1 if args.once else args.runs,
        once=args.once,
        until=_parse_until(args.until),
        skip_permissions=args.skip_permissions,
        allow_red=args.allow_red,
        no_sandbox=args.no_sandbox,
        cap=args.cap,
        scheduled=bool(args.scheduled),
        followed=not args.detach,
        limit=job_time_limit(args),
    )
    if (args.scheduled or args.timeout) and not args.once:
        raise UsageError("--scheduled and --timeout are for a scheduler's job; add --once")
    reader = open_repaired_reader(args)
    record_scheduled_start(reader, args)
    undo_failed_fast_forward(reader.repo)  # otherwise we might read a half-written task file
    sync_before_start(reader)
    repo_state = reader.read_repo()
    repo_state.raise_if_errors()
    ask_if_base_is_deleted(reader, may_ask=not (args.json or args.scheduled))
    reader.read_repo().select_lanes(args.lanes)  # a mistyped name must not move the base
    base_note = None if args.scheduled else follow_operator(reader)
    if base_note and not args.json:
        print_text(f"base: {base_note}")
    repo_state = reader.read_repo()
    repo_state.raise_if_errors()
    names = [name for name in repo_state.select_lanes(args.lanes) if args.lanes or name not in repo_state.on_demand]
    if not args.json:
        settle_autonomy(reader, repo_state, names, may_ask=not args.scheduled)
        repo_state = reader.read_repo()
    file_signals = send_filed_signals(reader, time.time(), restart=False)
    for line in (
        () if args.json else (*file_signals.descriptions, *(f"warning: {problem}" for problem in file_signals.problems))
    ):
        print_text(line)
    if file_signals.descriptions:
        write_ledgers(reader)
    runs_before = {name: _RunCounts.of(history) for name, history in reader.record.histories().items()}
    transcripts = {lane_of(name): LaneTranscript.from_now(reader.record, repo_state, name) for name in names}
    warnings = {
        name: [
            *external_schedule_warnings(reader, repo_state, name),
            *filter(None, [logout_warning(), network_folder_warning(reader.repo.state_dir)]),
            *([] if args.commit_task else uncommitted_task_warnings(reader.repo, repo_state, name)),
        ]
        for name in names
    }
    differences = {
        name: list(map(str, first_run_differences(reader, repo_state, name, skip_permissions=args.skip_permissions)))
        for name in names
    }
    if not args.json:
        _print_warnings(reader, warnings, differences)
        _print_bounds(reader, names, options, keeps_cap=args.resume or options.scheduled)
        if unconfined := [name for name in names if not is_wanted(repo_state.settings_of(name), options)]:
            print_text(no_sandbox_text(unconfined))

    base_check_timeout = DETACH_BASE_CHECK_TIMEOUT if args.detach else 0
    launches = launch(
        reader,
        names,
        options,
        resume=args.resume,
        commit_task=args.commit_task,
        keeps_cap=args.resume,
        base_check_timeout=base_check_timeout,
    )
    record_refused_starts(reader, args, launches)
    if not args.json:
        for each in launches:
            verb = "started" if each.supervisor_id else "refused" if each.failed else "not started"
            print_text(": ".join(filter(None, (each.lane, verb, each.reason))))
    supervisor_ids = {each.lane: each.supervisor_id for each in launches if each.supervisor_id}
    if args.detach:
        if supervisor_ids and not args.json:
            print_text("Watch with `loop-tui`; stop with `loop-tui signal drain --all`.")
    elif supervisor_ids:
        followed = [transcripts[lane] for lane in supervisor_ids]
        ended = ForegroundFollower(reader, supervisor_ids, followed, quiet=args.json).follow()
        launches = [ended.get(each.lane, each) for each in launches]
    if args.json:
        print_json(
            lanes=[
                _as_json(reader, each, runs_before, detached=args.detach)
                | {"warnings": warnings.get(each.lane, []), "differences": differences.get(each.lane, [])}
                for each in launches
            ],
            base={"branch": repo_state.base, "note": base_note},
        )
    return int(any(each.failed for each in launches))


def _print_warnings(reader: RepoReader, warnings: dict[str, list[str]], differences: dict[str, list[str]]) -> None:
    """Print each distinct warning, and how each lane's behaviour differs from that of its external runner."""
    for warning in dict.fromkeys(text for texts in warnings.values() for text in texts):
        print_text(f"warning: {warning}")
    lanes: dict[tuple[str, ...], list[str]] = {}
    for name, texts in differences.items():
        if texts:
            lanes.setdefault(tuple(texts), []).append(name)
    for shared, names in lanes.items():
        settings_file = overriding_settings_file(reader.repo.root)
        print_text(f"{format_names(names)}: this differs from your old loop (settings go in {settings_file}):")
        print_text("\n".join(f"  {text}" for text in shared))


def _parse_until(text: str | None) -> float | None:
    """Parse `--until` into the timestamp at which that time of day next occurs."""
    if text is None:
        return None
    found = parse_time_of_day(text)
    if found is None:
        raise UsageError(f"--until {text}: expected a time of day, such as 07:00")
    return next_time_of_day(*found, datetime.now())


def _print_bounds(reader: RepoReader, names: list[str], options: StartOptions, *, keeps_cap: bool) -> None:
    """Print who pays for this start, and what bounds it. A lane that is running already keeps its cap."""
    repo_state, now = reader.read_repo(), time.time()
    workers = [
        with_budgets(repo_state, each, now, ignore_cap=bool(options.cap) or not (keeps_cap or each.is_working))
        for each in map(reader.read_named_worker, names)
    ]
    for text in who_pays((each.settings for each in workers), reader.repo.root):
        print_text(f"billing: {text}")
    for text in bounds_before_start(workers, options.cap, now):
        print_text(f"budget: {text}")


def _as_json(
    reader: RepoReader, launched: LaunchResult, runs_before: dict[str, _RunCounts], *, detached: bool
) -> dict[str, object]:
    workers = [reader.read_named_worker(name) for name in reader.read_repo().worker_names(launched.lane)]
    histories = workers[0].histories if launched.supervisor_id else {}
    counts = [(runs_before.get(name, _RunCounts()), _RunCounts.of(each)) for name, each in histories.items()]
    runs = sum(after.work - before.work for before, after in counts)
    has_planned = any(after.planner > before.planner for before, after in counts)
    return {
        "name": launched.lane,
        "result": "ran" if runs or has_planned or (detached and launched.supervisor_id) else "stood_down",
        "reason": launched.reason or "started",
        "failed": launched.failed,
        "runs": runs,
        "state": min((status_of(each, time.time()) for each in workers), key=urgency_key).state,
    }
