"""Plays faults and the soak test in their own pid, mount and network namespaces."""

import argparse
import os
import subprocess
import sys
import tempfile
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import msgspec

from tests.faults.isolation import IS_ISOLATED, run_isolated
from tests.faults.proofs import PROOFS, prove
from tests.faults.results import Result, tally
from tests.faults.seeds import first_seed_of_play, landing_steps, parse_play, play_of
from tests.faults.soak import soak


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument(
        "faults", nargs="*", help="seeds, such as 17 or 0-999, or what follows `ok` or `FAILED` in the output"
    )
    parser.add_argument("--cores", type=int, default=1, metavar="N", help="play N at a time")
    parser.add_argument("--keep", metavar="FOLDER", type=os.path.abspath, help="copy the files of each failure there")
    parser.add_argument("--steps", action="store_true", help="list the steps of landing and settling in one lane")
    parser.add_argument(
        "--prove", nargs="*", choices=PROOFS, metavar="SABOTAGE", help="show that the checker notices these, or all"
    )
    parser.add_argument("--lanes", type=int, default=20, help="how many lanes the soak has")
    parser.add_argument("--runs", type=int, default=0, help="how many runs the soak makes in all; 0 skips it")
    parser.add_argument("--jobs-in", type=Path, help=argparse.SUPPRESS)  # the folder through which players share jobs
    return parser.parse_args()


def named_plays(words):
    """Return each play that the arguments name, once: its first seed, or its printed line."""
    found = []
    for word in words:
        first, _, last = word.partition("-")
        found += [word] if ":" in word else map(first_seed_of_play, range(int(first), int(last or first) + 1))
    return list(dict.fromkeys(found))


@contextmanager
def keeping_failure(keep, play, project):
    try:
        yield
    except BaseException:
        if keep:
            copy = tempfile.mkdtemp(prefix=f"seed-{min(play.seeds)}-", dir=keep)
            subprocess.run(["cp", "-a", project.folder, project.scratch, copy], check=False)
        raise


def has_failed(name, action):
    """Call `action`, and print its error if it has one."""
    try:
        action()
    except KeyboardInterrupt:
        raise
    except BaseException:  # pytest.fail raises no Exception
        print(f"FAILED {name}\n{traceback.format_exc(limit=-3)}", flush=True)
        return True
    return False


def run_play(name, keep):
    play, strikes = parse_play(name) if isinstance(name, str) else play_of(name), []
    if not (failed := has_failed(play, partial(play.play, partial(keeping_failure, keep, play), strikes))):
        print(f"ok {play}", flush=True)
    return Result(play.seeds, strikes, failed)


def run_proof(sabotage):
    return Result([], [], has_failed(f"--prove {sabotage}", partial(prove, sabotage)))


def list_jobs(args):
    """Return the proofs and the plays, as functions that return a Result."""
    proofs = [partial(run_proof, each) for each in (() if args.prove is None else args.prove or PROOFS)]
    return proofs + [partial(run_play, name, args.keep) for name in named_plays(args.faults)]


def take_jobs(args):
    """Do each job that no other player has taken. A job's file is its claim, and then its result."""
    for number, job in enumerate(list_jobs(args)):
        try:
            (args.jobs_in / str(number)).touch(exist_ok=False)
        except FileExistsError:
            continue
        (args.jobs_in / str(number)).write_bytes(msgspec.json.encode(job()))


def share_jobs(args):
    """Have one player for each core do the jobs, print the tally, and return whether all went well."""
    with tempfile.TemporaryDirectory(prefix="faults-") as folder, ThreadPoolExecutor(args.cores) as pool:
        for player in [pool.submit(run_isolated, *sys.argv[1:], f"--jobs-in={folder}") for _ in range(args.cores)]:
            player.result()
        results = [
            msgspec.json.decode(data, type=Result) for data in map(Path.read_bytes, Path(folder).iterdir()) if data
        ]
    if args.faults:
        print(*tally([each for each in results if each.seeds]), sep="\n", flush=True)
    if unnoticed := sum(each.failed for each in results if not each.seeds):
        print(f"{unnoticed} of the proofs failed", flush=True)
    if unfinished := len(list_jobs(args)) - len(results):
        print(f"{unfinished} were not played to their end", flush=True)
    return not (unfinished or any(each.failed for each in results))


def main():
    args = parse_arguments()
    if not IS_ISOLATED:
        went_well = share_jobs(args) if list_jobs(args) else True
        has_more = args.steps or args.runs
        return int(bool(has_more and run_isolated(*sys.argv[1:]).returncode) or not went_well)
    if args.jobs_in:
        take_jobs(args)
        return 0
    for step in landing_steps() if args.steps else ():
        print(*step, sep=", ")
    if args.runs:
        soak(args.lanes, args.runs // args.lanes)
    return 0


if __name__ == "__main__":
    sys.exit(main())
