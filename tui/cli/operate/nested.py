"""The `nested` command: from inside a run, runs another command on that run's lease."""

import math
import sys
from argparse import Namespace

from lanes.model.spending.budget import METERED_DIMENSIONS
from lanes.record.signal_parsing import parse_pairs
from lanes.settings.agent_programs import OUTPUT_FORMATS
from lanes.settings.values import suggestion
from lanes.util.errors import UsageError
from lanes.util.text import one_line, to_printable
from runners.budget.nested_run import detect_output_format, run_nested
from tui.cli.common import open_reader


def nested(args: Namespace) -> int:
    """Run the command and return its exit status."""
    argv = args.argv[1:] if args.argv[:1] == ["--"] else args.argv
    if not (argv and argv[0]):
        raise UsageError("name the command, as in `loop-tui nested -- COMMAND`")
    if args.format and args.format not in OUTPUT_FORMATS:
        raise UsageError(f"--format {one_line(args.format, 40)}: {suggestion(args.format, OUTPUT_FORMATS)}")
    limits = {name: _parse_limit(name, value) for name, value in parse_pairs(args.max).items()}
    status, cause = run_nested(open_reader(args), argv, args.format or detect_output_format(argv), limits, args.purpose)
    if cause:
        print(f"loop-tui: {to_printable(cause)}", file=sys.stderr)
    return status


def _parse_limit(name: str, value: str) -> float:
    """Parse one `--max NAME=VALUE` amount. Raise UsageError unless the name is metered and the value is above zero."""
    if name not in METERED_DIMENSIONS:
        raise UsageError(f"--max takes no `{one_line(name, 40)}`; {suggestion(name, METERED_DIMENSIONS)}")
    try:
        amount = float(value)
    except ValueError:
        amount = 0
    if not 0 < amount < math.inf:
        raise UsageError(f"--max {name}={one_line(value, 40)}: expected a number above zero")
    return amount
