"""The `nested` command: from inside a run, runs another command on that run's lease."""

import math
import sys
from argparse import Namespace

from lanes.agent_settings import FORMATS
from lanes.budget import METERED
from lanes.errors import UsageError
from lanes.setting_values import suggestion
from lanes.signal_values import pairs
from lanes.text import one_line, plain
from runners.nested import format_of, run_nested
from tui.cli.common import survey_of


def nested(args: Namespace) -> int:
    """Run the command and return its exit status."""
    argv = args.argv[1:] if args.argv[:1] == ["--"] else args.argv
    if not (argv and argv[0]):
        raise UsageError("name the command, as in `loop-tui nested -- COMMAND`")
    if args.format and args.format not in FORMATS:
        raise UsageError(f"--format {one_line(args.format, 40)}: {suggestion(args.format, FORMATS)}")
    most = {name: _limit(name, value) for name, value in pairs(args.max).items()}
    status, cause = run_nested(survey_of(args), argv, args.format or format_of(argv), most, args.purpose)
    if cause:
        print(f"loop-tui: {plain(cause)}", file=sys.stderr)
    return status


def _limit(name: str, value: str) -> float:
    """Parse one `--max NAME=VALUE` amount. Raise UsageError unless the name is metered and the value is above zero."""
    if name not in METERED:
        raise UsageError(f"--max takes no `{one_line(name, 40)}`; {suggestion(name, METERED)}")
    try:
        amount = float(value)
    except ValueError:
        amount = 0
    if not 0 < amount < math.inf:
        raise UsageError(f"--max {name}={one_line(value, 40)}: expected a number above zero")
    return amount
