"""The `revise` command, which asks for changes to held or landed work."""

import time
from argparse import Namespace

from msgspec import structs

from lanes.model.review import LineComment
from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import LandingMarked, Signal
from lanes.record.run import Run
from lanes.util.errors import LoopError
from runners.commands.plan_edits import editing_plan
from runners.commands.revise import find_landed_run, follow_up_signals, parse_comment, revise_signal
from runners.signals.routing import route
from runners.signals.send import send_to_lanes
from tui.cli.common import open_reader, print_json, print_text
from tui.cli.operate.signal import select_worker
from tui.cli.sending import await_receipt, require_operator, send_and_report


def revise(args: Namespace) -> int:
    """Send the comments. Wait until they are taken, unless detached or a run is in flight."""
    reader, comments = open_reader(args), [parse_comment(each) for each in args.comments]
    require_operator(reader)
    worker = reader.read_named_worker(select_worker(reader, args))
    if landed := find_landed_run(reader, worker, args.run):
        return _add_follow_up(reader, landed, comments, args)
    worker = reader.read_named_worker(route(reader, worker.name, Signal("revise", args.run))[0])
    signal = revise_signal(reader.repo.git, worker, args.run, args.text, comments)
    signal = structs.replace(signal, no_sandbox=args.no_sandbox)
    wait = not args.detach and not (worker.is_supervised and worker.history.open_runs)
    return send_and_report(reader, [worker.name], signal, wait=wait, as_json=args.json)


def _add_follow_up(reader: RepoReader, run: Run, comments: list[LineComment], args: Namespace) -> int:
    lane = lane_of(run.lane)
    with editing_plan(reader, lane) as editor:
        item, signals = follow_up_signals(editor, reader.repo.git, run, args.text, comments)
        for signal in signals:
            sent_by_lane, push_error = send_to_lanes(
                reader, [lane], structs.replace(signal, no_sandbox=args.no_sandbox), time.time()
            )
            sent = sent_by_lane[lane][lane]
            if sent.is_pending and not (args.detach or push_error or editor.worker.history.open_runs):
                sent = await_receipt(reader, lane, sent)
            if sent.state == "refused":
                raise LoopError(f"{lane}: {sent.reason}")
    reader.record.add(run.lane, LandingMarked(run.id))
    if args.json:
        print_json(lane=lane, items=[item], state=sent.state, reason=sent.reason)
    else:
        text = f"{lane}: that work has landed, so your comments are now item {item}"
        print_text(f"{text}; {sent.follow_up}" if sent.follow_up else text)
    if push_error:
        raise LoopError(f"the new item is stored, but {push_error}")
    return 0
