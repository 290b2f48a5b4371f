"""The `tick` command: runs one pass of the scheduler."""

from argparse import Namespace

from msgspec import to_builtins

from lanes.record.facts import StartOptions
from lanes.util.errors import LoopError
from runners.commands.tick import Tick, manual_tick_marker
from runners.ledgers.writing import write_ledgers
from runners.process.survive_logout import logout_warning
from runners.remote.sync import sync_before_start
from tui.cli.common import open_repaired_reader, print_json, print_text
from tui.cli.report.transcript import LaneTranscript
from tui.cli.setup.doctor import doctor, is_validate_only
from tui.cli.start.foreground import ForegroundFollower
from tui.cli.start.scheduled_start import job_time_limit, record_refused_starts, record_scheduled_start


def tick(args: Namespace) -> int:
    """Run the pass and print its steps. Without `--detach`, follow the runs it started. Return 1 on any failure."""
    if is_validate_only():
        return doctor(args)
    reader = open_repaired_reader(args)
    record_scheduled_start(reader, args)
    if error := sync_before_start(reader):
        raise LoopError(error)
    repo_state = reader.read_repo()
    repo_state.raise_if_errors()
    only_lanes = repo_state.select_lanes(args.lanes) if args.lanes else ()
    if not args.json and (warning := logout_warning()):
        print_text(f"warning: {warning}")
    transcripts = {name: LaneTranscript.from_now(reader.record, repo_state, name) for name in repo_state.specs}
    one_pass = Tick(
        reader,
        StartOptions(
            1,
            once=True,
            no_sandbox=args.no_sandbox,
            scheduled=True,
            followed=not args.detach,
            limit=job_time_limit(args),
        ),
        only_lanes,
    )
    steps = []
    for step in one_pass.run_steps():
        steps.append(step)
        for index, text in enumerate([] if args.json else step.did or ["nothing to do"]):
            print_text(f"{'' if index else step.name:9}  {' '.join(text.splitlines())}")

    launches = one_pass.launches
    record_refused_starts(reader, args, launches.values())
    supervisor_ids = {name: each.supervisor_id for name, each in launches.items() if each.supervisor_id}
    if supervisor_ids and not args.detach:
        followed = [transcripts.get(name) or LaneTranscript.from_start(reader.record, name) for name in supervisor_ids]
        launches = launches | ForegroundFollower(reader, supervisor_ids, followed, quiet=args.json).follow()
        write_ledgers(reader, refresh=True)
    if args.json:
        lanes = [
            {"name": each.lane, "started": each.supervisor_id is not None, "reason": each.reason, "failed": each.failed}
            for each in launches.values()
        ]
        print_json(steps=to_builtins(steps), lanes=lanes)
    failed = one_pass.failed or any(each.failed for each in launches.values())
    if not (failed or args.scheduled or one_pass.was_locked_out):
        manual_tick_marker(reader.repo).touch()
    return int(failed)
