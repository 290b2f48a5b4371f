"""Runs `loop-tui` commands with the clock stopped, and prints their outputs as a JSON list.

    python stopped_clock.py SECONDS_SINCE_1970 "status --json" "runs --json"

It is a process of its own because the clock must be replaced before the product is imported.
"""

import io
import json
import sys
import time
from contextlib import redirect_stdout


def main(moment, *commands):
    time.time = lambda: float(moment)
    import loop_tui

    outputs = []
    for command in commands:
        sys.argv = ["loop-tui", *command.split()]
        with redirect_stdout(io.StringIO()) as output:
            assert loop_tui.main() == 0, command
        outputs.append(output.getvalue())
    print(json.dumps(outputs))


if __name__ == "__main__":
    main(*sys.argv[1:])
