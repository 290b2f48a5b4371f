"""Runs the rows that are named, or all, and prints their figures. It exits 1 only if a row could not be run."""

import argparse
import os
import platform
import signal
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.bench import BenchContext
from benchmarks.figures import HEADING, MeasurementError
from benchmarks.peers import BUN, RALPH, TOOLONG, Peers
from benchmarks.processes import adopt_orphans, kill_descendants
from benchmarks.rows import ROWS


def main() -> int:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--peers", type=Path, metavar="FOLDER", help="measure the peers too, installed there")
    args = parser.parse_args()
    if unknown := [name for name in args.rows if name not in ROWS]:
        parser.error(f"there is no row `{unknown[0]}`; the rows are {', '.join(ROWS)}")
    if sys.platform != "linux":
        parser.error("the benchmarks need Linux")

    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    print(f"Peers: {RALPH} on {BUN}, {TOOLONG}" if args.peers else "No peers; PEERS=1 measures them too", end="\n\n")
    print(HEADING)
    adopt_orphans()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    began = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="loop-tui-bench-") as scratch:
        bench = BenchContext(Path(scratch), args.peers and Peers(args.peers.resolve()))
        ran = [_run_row(name, bench) for name in args.rows or ROWS]
    print(f"\nIt took {time.monotonic() - began:.0f} s.")
    return int(not all(ran))


def _run_row(name: str, bench: BenchContext) -> bool:
    print(f"[{name}]", flush=True)
    try:
        for figure in ROWS[name](bench):
            print(figure, flush=True)
    except MeasurementError as error:
        print(f"  FAILED: {error}", flush=True)
        return False
    finally:
        kill_descendants()
    return True


try:
    sys.exit(main())
except KeyboardInterrupt:
    sys.exit(130)
