"""Runs faults and the soak test in their own pid, mount and network namespaces."""

import argparse
import os
import subprocess
import sys
import tempfile
import traceback
from collections import Counter

from tests.faults.isolation import IS_ISOLATED, run_isolated
from tests.faults.proofs import PROOFS, prove
from tests.faults.seeds import Fault, fault_of, landing_steps, run_fault
from tests.faults.soak import soak


def parse_faults(words):
    """Yield the faults that the arguments name: seeds, ranges of seeds, or printed faults."""
    for word in words:
        if ":" in word:
            yield Fault.parse(word)
        else:
            first, _, last = word.partition("-")
            yield from map(fault_of, range(int(first), int(last or first) + 1))


def run_one(fault, keep):
    with fault.scenario() as scenario:
        try:
            run_fault(fault, scenario)
        except BaseException:
            if keep:
                copy = tempfile.mkdtemp(prefix=f"seed-{fault.seed}-", dir=keep)
                subprocess.run(["cp", "-a", scenario.folder, scenario.scratch, copy], check=False)
            raise


def run_all(faults, keep):
    """Run each fault, print its result, and return how many failed."""
    counts, failed = Counter(), 0
    for fault in faults:
        counts[fault.kind.__name__] += 1
        try:
            run_one(fault, keep)
        except KeyboardInterrupt:
            raise
        except BaseException:  # pytest.fail raises no Exception
            failed += 1
            print(f"FAILED {fault}\n{traceback.format_exc(limit=-3)}", flush=True)
        else:
            print(f"ok {fault}", flush=True)
    print(f"{counts.total()} faults, {failed} failed:", ", ".join(f"{n} {kind}" for kind, n in counts.items()))
    return failed


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument(
        "faults", nargs="*", help="seeds, such as 17 or 0-999, or what follows `ok` or `FAILED` in the output"
    )
    parser.add_argument("--keep", metavar="FOLDER", type=os.path.abspath, help="copy the files of each failure there")
    parser.add_argument("--steps", action="store_true", help="list the steps of landing and settling")
    parser.add_argument(
        "--prove", nargs="*", choices=PROOFS, metavar="SABOTAGE", help="show that the checker notices these, or all"
    )
    parser.add_argument("--lanes", type=int, default=20, help="how many lanes the soak has")
    parser.add_argument("--runs", type=int, default=0, help="how many runs the soak makes in all; 0 skips it")
    args = parser.parse_args()
    if not IS_ISOLATED:
        return run_isolated(*sys.argv[1:]).returncode
    for step in landing_steps() if args.steps else ():
        print(*step, sep=", ")
    for sabotage in () if args.prove is None else args.prove or PROOFS:
        prove(sabotage)
    failed = args.faults and run_all(parse_faults(args.faults), args.keep)
    if args.runs:
        soak(args.lanes, args.runs // args.lanes)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
