"""Measures cancelling an agent that has four descendants, none of which ignores signals."""

import subprocess
import time
from collections.abc import Iterator
from statistics import median

import psutil

from benchmarks.bench import Bench
from benchmarks.figures import Baseline, Figure
from benchmarks.peers import Peers
from benchmarks.processes import descendants, is_alive, wait_until
from benchmarks.sandbox import STAND_IN, Sandbox
from benchmarks.shop import FIRST, PROGRAM, Shop
from benchmarks.stand_in import TREE

ROUNDS = 3
PATIENCE = 3  # seconds, after which a live process counts as a survivor


def cancel(bench: Bench) -> Iterator[Figure]:
    by_key = [_by_key(Shop(bench.home(), 1)) for _ in range(ROUNDS)]
    by_command = [_by_command(Shop(bench.home(), 1)) for _ in range(ROUNDS)]
    gone, shown, survivors = zip(*by_key, strict=True)
    gone_by_command, more_survivors = zip(*by_command, strict=True)
    ralph = Baseline("ralph-tui, on quitting", bench.of_peer(_ralph_survivors))
    yield Figure("Cancel: from the key until no process is left", median(gone), "ms", at_most=250)
    yield Figure("  until the screen says cancelled", median(shown), "ms", at_most=250)
    yield Figure("  from launching `signal cancel` until none is left", median(gone_by_command), "ms", at_most=250)
    yield Figure("  survivors, of 5 processes", max(survivors + more_survivors), "", ralph, at_most=0)


def _by_key(shop: Shop) -> tuple[float, float, int]:
    """Cancel from the screen. Return the ms until the processes are gone, the ms until it shows, and the survivors."""
    with shop.at_work() as (screen, _):
        tree = _grow_tree(shop)
        screen.press("x")
        screen.wait_for(f"Cancel {FIRST}?")
        screen.watch(1)
        began = screen.age()
        screen.press("y")
        gone = _until_gone(tree)
        shown = screen.wait_for("× cancelled") - began
        return gone, shown, sum(map(is_alive, tree))


def _by_command(shop: Shop) -> tuple[float, int]:
    """Cancel with `signal cancel`. Return the ms until the processes are gone, and the number of survivors."""
    shop.start()
    tree = _grow_tree(shop)
    argv = [str(PROGRAM), "signal", "cancel", "--all", "--wait"]
    with subprocess.Popen(argv, cwd=shop.root, env=shop.env, stdout=subprocess.DEVNULL):
        gone = _until_gone(tree)
    return gone, sum(map(is_alive, tree))


def _ralph_survivors(peers: Peers, box: Sandbox) -> int:
    with peers.ralph_at_work(box, 1) as screen:
        tree = _grow_tree(box)
        screen.press("q")
        screen.watch(1)  # for its question
        screen.press("y")
        _until_gone(tree)
        return sum(map(is_alive, tree))


def _grow_tree(box: Sandbox) -> list[psutil.Process]:
    """Make the agent start its descendants, and return the agent and those processes."""
    box.order("tree")
    wait_until(lambda: sum(each.name() == "sleep" for each in descendants("sleep")) == len(TREE), "the tree")
    keepers = descendants("keeper.py")  # which have the agent among their arguments
    return [each for each in descendants(STAND_IN.name, "sleep") if each not in keepers]


def _until_gone(tree: list[psutil.Process]) -> float:
    """Wait until the processes are gone or the timeout passes, and return the milliseconds waited."""
    began = time.monotonic()
    while any(map(is_alive, tree)) and time.monotonic() < began + PATIENCE:
        time.sleep(0.002)
    return (time.monotonic() - began) * 1000
