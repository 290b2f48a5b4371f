"""Plays faults, and the soak, in namespaces of their own."""

import argparse
import os
import subprocess
import sys
import tempfile
import traceback
from collections import Counter

from tests.faults.isolation import IS_ISOLATED, run_isolated
from tests.faults.proofs import PROOFS, prove
from tests.faults.seeds import Fault, fault_of, landing_steps, play
from tests.faults.soak import soak


def faults_in(words):
    for word in words:
        if ":" in word:
            yield Fault.of(word)
        else:
            first, _, last = word.partition("-")
            yield from map(fault_of, range(int(first), int(last or first) + 1))


def play_one(fault, keep):
    with fault.scene() as scene:
        try:
            play(fault, scene)
        except BaseException:
            if keep:
                copy = tempfile.mkdtemp(prefix=f"seed-{fault.seed}-", dir=keep)
                subprocess.run(["cp", "-a", scene.folder, scene.scratch, copy], check=False)
            raise


def play_all(faults, keep):
    """Returns how many failed."""
    played, failed = Counter(), 0
    for fault in faults:
        played[fault.kind.__name__] += 1
        try:
            play_one(fault, keep)
        except KeyboardInterrupt:
            raise
        except BaseException:  # pytest.fail raises no Exception
            failed += 1
            print(f"FAILED {fault}\n{traceback.format_exc(limit=-3)}", flush=True)
        else:
            print(f"ok {fault}", flush=True)
    print(f"{played.total()} faults, {failed} failed:", ", ".join(f"{n} {kind}" for kind, n in played.items()))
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
    parser.add_argument("--lanes", type=int, default=20, help="of the soak")
    parser.add_argument("--runs", type=int, default=0, help="of the soak, in all lanes together")
    args = parser.parse_args()
    if not IS_ISOLATED:
        return run_isolated(*sys.argv[1:]).returncode
    for step in landing_steps() if args.steps else ():
        print(*step, sep=", ")
    for sabotage in () if args.prove is None else args.prove or PROOFS:
        prove(sabotage)
    failed = args.faults and play_all(faults_in(args.faults), args.keep)
    if args.runs:
        soak(args.lanes, args.runs // args.lanes)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
