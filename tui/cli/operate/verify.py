"""The `verify` command: tests a lane's done claim, or checks its work without landing it."""

import time
from argparse import Namespace

from lanes.record.facts import EvidenceRecorded, Signal
from lanes.util.errors import LoopError
from runners.remote.sync import fetch_remote, push_remote
from runners.signals.send import send_to_worker
from tui.cli.common import evidence_json, open_reader, print_json, print_table, print_text
from tui.cli.deleted_base import ask_if_base_is_deleted
from tui.cli.operate.signal import select_one_lane
from tui.cli.sending import await_receipt


def verify(args: Namespace) -> int:
    """Send the `verify` signal, wait for the result and print the checks. Return 1 unless it passed."""
    reader = open_reader(args)
    name = select_one_lane(reader, args)
    reader.read_repo().raise_if_errors()
    ask_if_base_is_deleted(reader, may_ask=not args.json)
    before = reader.read_named_worker(name)
    if before.is_supervised and before.history.open_runs and not args.json:
        print_text(f"{name}: waiting for the run in flight to end")
    fetch_remote(reader)
    sent = send_to_worker(reader, name, Signal("verify", no_sandbox=args.no_sandbox), time.time())
    if error := push_remote(reader):
        raise LoopError(error)
    sent = await_receipt(reader, name, sent)
    recorded = reader.read_named_worker(name).history.evidence
    evidence = recorded if recorded and recorded.signal == sent.id else EvidenceRecorded("")
    passed = sent.state == "in_effect"
    if args.json:
        print_json(lane=name, passed=passed, reason=sent.reason, **evidence_json(evidence))
    else:
        print_table([[each.state.replace("_", " "), each.line, each.summary] for each in evidence.checks])
        print_text(f"{name}: {sent.reason}")
    return int(not passed)
