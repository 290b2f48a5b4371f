"""The `item` command and its actions, which change a lane's plan."""

import re
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterable
from pathlib import Path

from lanes.model.planning.new_item import NewItem
from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.record.signal_parsing import make_signal
from lanes.util.errors import LoopError
from lanes.util.files import decode
from runners.commands.plan_edits import PlanChange, PlanEditor, editing_plan
from runners.signals.routing import worker_of_item
from runners.signals.send import send_to_lanes
from tui.cli.common import open_reader, print_json, print_text
from tui.cli.operate.signal import select_one_lane
from tui.cli.sending import await_receipt, require_operator, send_and_report
from tui.editor import EditedCopy

_SIGNALS = {"skip": "skip_item", "retry": "retry_item", "first": "move_up", "model": "use_model"}


def send(args: Namespace) -> int:
    """Send the action's signal to one item."""
    reader = open_reader(args)
    signal = make_signal(_SIGNALS[args.action], reason=getattr(args, "model", ""))
    return send_and_report(reader, [worker_of_item(reader, args.lane, args.id)], signal, wait=False, as_json=args.json)


def add(args: Namespace) -> int:
    """Add an item to the end of a lane's plan."""
    reader, details = open_reader(args), args.details or args.details_option or ""
    lane = select_one_lane(reader, args)
    details = decode(sys.stdin.buffer.read()) if details == "-" else details
    item = NewItem(args.id, args.title, details, _split(args.depends), _split(args.paths), args.check)
    return _change_plan(reader, lane, args, lambda editor: editor.add([item]))


def edit(args: Namespace) -> int:
    """Let the operator edit a copy of one item, and put it into the plan. The copy is kept if that fails."""
    reader = open_reader(args)
    require_operator(reader)
    lanes = reader.read_repo().select_lanes([args.lane] if args.lane else None)
    lane = lane_of(lanes[0] if len(lanes) == 1 else worker_of_item(reader, None, args.id))
    plan = PlanEditor(reader, lane)
    before = plan.text_of(args.id)
    copy = EditedCopy(f"item{Path(plan.path).suffix}", before)
    after = copy.edit()
    try:
        status = _change_plan(reader, lane, args, lambda editor: editor.edit(args.id, before, after))
    except LoopError as error:
        if after.strip() not in ("", before.strip()):
            raise LoopError(f"{error}; your text is kept in {copy.path}") from error
        copy.remove()
        raise
    copy.remove()
    return status


def _split(values: Iterable[str]) -> tuple[str, ...]:
    """Return the names in comma-separated lists. A comma inside braces belongs to a glob."""
    return tuple(name.strip() for value in values for name in re.split(r",(?![^{}]*\})", value) if name.strip())


def _change_plan(reader: RepoReader, lane: str, args: Namespace, prepare: Callable[[PlanEditor], PlanChange]) -> int:
    """Send the change to the lane, and wait until the plan has it unless that would take as long as a run."""
    require_operator(reader)
    lane = lane_of(lane)
    with editing_plan(reader, lane) as editor:
        change = prepare(editor)
        if change.signal is None:
            raise LoopError(f"{lane}: {change.summary}")
        sent_by_lane, push_error = send_to_lanes(reader, [lane], change.signal, time.time())
    sent = sent_by_lane[lane][lane]
    waits = not (args.detach or push_error or (editor.worker.is_supervised and editor.worker.history.open_runs))
    if waits and sent.is_pending:
        sent = await_receipt(reader, lane, sent)
    if sent.state == "refused":
        raise LoopError(f"{lane}: the plan is unchanged: {sent.reason}")
    if args.json:
        print_json(lane=lane, items=change.ids, state=sent.state, reason=sent.reason)
    else:
        outcome = "the plan gets it as soon as the lane is free" if sent.is_pending else sent.reason
        print_text(f"{lane}: {change.summary}; {outcome}")
    if push_error:
        raise LoopError(f"the change is stored, but {push_error}")
    return int(waits and sent.is_pending)
