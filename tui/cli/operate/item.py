"""The `item` command: changes the plan of a lane with `workers`."""

from argparse import Namespace

from lanes.record.signal_parsing import make_signal
from runners.signals.routing import worker_of_item
from tui.cli.common import open_reader
from tui.cli.operate.signal import send_and_report

_SIGNALS = {"skip": "skip_item", "retry": "retry_item", "first": "move_up", "model": "use_model"}


def item(args: Namespace) -> int:
    """Send the action's signal to one item."""
    reader = open_reader(args)
    signal = make_signal(_SIGNALS[args.action], reason=args.text)
    return send_and_report(reader, [worker_of_item(reader, args.lane, args.id)], signal, wait=False, as_json=args.json)
