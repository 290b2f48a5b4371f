"""Measures cancelling an agent that has four descendants, none of which ignores signals."""

import subprocess
import time
from collections.abc import Iterator
from statistics import median

import psutil

from benchmarks.bench import BenchContext
from benchmarks.fake_agent import TREE_COMMANDS
from benchmarks.figures import Baseline, Measurement
from benchmarks.peers import Peers
from benchmarks.processes import descendants, is_alive, wait_until
from benchmarks.sample_repo import FIRST_LANE, PROGRAM, SampleRepo
from benchmarks.sandbox import FAKE_AGENT, BenchSandbox

ROUNDS = 3
SURVIVAL_SECONDS = 3  # seconds, after which a live process counts as a survivor


def cancel(bench: BenchContext) -> Iterator[Measurement]:
    by_key = [_cancel_by_key(SampleRepo(bench.new_home(), 1)) for _ in range(ROUNDS)]
    by_command = [_cancel_by_command(SampleRepo(bench.new_home(), 1)) for _ in range(ROUNDS)]
    gone, shown, survivors = zip(*by_key, strict=True)
    gone_by_command, more_survivors = zip(*by_command, strict=True)
    ralph = Baseline("ralph-tui, on quitting", bench.measure_peer(_ralph_survivors))
    yield Measurement("Cancel: from the key until no process is left", median(gone), "ms", at_most=250)
    yield Measurement("  until the screen says cancelled", median(shown), "ms", at_most=250)
    yield Measurement("  from launching `signal cancel` until none is left", median(gone_by_command), "ms", at_most=250)
    yield Measurement("  survivors, of 5 processes", max(survivors + more_survivors), "", ralph, at_most=0)


def _cancel_by_key(repo: SampleRepo) -> tuple[float, float, int]:
    """Cancel from the screen. Return the ms until the processes are gone, the ms until it shows, and the survivors."""
    with repo.running() as (screen, _):
        tree = _spawn_tree(repo)
        screen.press("x")
        screen.wait_for(f"Cancel {FIRST_LANE}?")
        screen.read_for(1)
        began = screen.elapsed_ms()
        screen.press("y")
        gone = _time_until_gone(tree)
        shown = screen.wait_for("× cancelled") - began
        return gone, shown, sum(map(is_alive, tree))


def _cancel_by_command(repo: SampleRepo) -> tuple[float, int]:
    """Cancel with `signal cancel`. Return the ms until the processes are gone, and the number of survivors."""
    repo.start()
    tree = _spawn_tree(repo)
    argv = [str(PROGRAM), "signal", "cancel", "--all", "--wait"]
    with subprocess.Popen(argv, cwd=repo.root, env=repo.env, stdout=subprocess.DEVNULL):
        gone = _time_until_gone(tree)
    return gone, sum(map(is_alive, tree))


def _ralph_survivors(peers: Peers, sandbox: BenchSandbox) -> int:
    with peers.running_ralph(sandbox, 1) as screen:
        tree = _spawn_tree(sandbox)
        screen.press("q")
        screen.read_for(1)  # for its question
        screen.press("y")
        _time_until_gone(tree)
        return sum(map(is_alive, tree))


def _spawn_tree(sandbox: BenchSandbox) -> list[psutil.Process]:
    """Make the agent start its descendants, and return the agent and those processes."""
    sandbox.send_command("tree")
    wait_until(lambda: sum(each.name() == "sleep" for each in descendants("sleep")) == len(TREE_COMMANDS), "the tree")
    keepers = descendants("keeper.py")  # which have the agent among their arguments
    return [each for each in descendants(FAKE_AGENT.name, "sleep") if each not in keepers]


def _time_until_gone(tree: list[psutil.Process]) -> float:
    """Wait until the processes are gone or the timeout passes, and return the milliseconds waited."""
    began = time.monotonic()
    while any(map(is_alive, tree)) and time.monotonic() < began + SURVIVAL_SECONDS:
        time.sleep(0.002)
    return (time.monotonic() - began) * 1000
