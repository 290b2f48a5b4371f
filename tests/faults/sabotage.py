"""Breaks the program on purpose, in one way for each promise. Under `proofs.py`, each fork imports this."""

import os
import select
import sys
import threading
import time
from pathlib import Path

from lanes.model.spending.budget import SpendTotals
from lanes.record.histories.worker import WorkerHistory
from lanes.state import status as state
from runners.admission.rules import StopDecision
from runners.commands import launch
from runners.context.shell import CloneShell
from runners.git import base_branch
from runners.landing import tests_gate
from runners.landing.batch import member
from runners.landing.batch.leader import BatchLeader
from runners.maintenance import repair_record
from runners.process import kept_process
from runners.sandbox import launcher
from runners.supervisor import loop
from runners.workspace.base import Workspace
from tui.cli.report import status


def die_with_the_screen():
    def follow(screen):
        select.select([screen], [], [])
        os._exit(1)

    def supervise(*args):
        threading.Thread(target=follow, args=[os.pidfd_open(int(os.environ["SCREEN"]))], daemon=True).start()
        return real(*args)

    if "--runs" in sys.argv:
        os.environ["SCREEN"] = str(os.getpid())
    elif "SCREEN" in os.environ:
        real, loop.Supervisor.supervise = loop.Supervisor.supervise, supervise


def cancel_only_the_group():
    weaker = "send_signal(-child.pid, signal.SIGKILL) if tree.child_alive else tree.end(grace)"
    keeper = Path(os.environ["SCRATCH"], f"{os.getpid()}-keeper.py")
    keeper.write_text(kept_process.KEEPER.read_text().replace("tree.end(grace)", weaker))
    kept_process.KEEPER = keeper


def save_nothing():
    Workspace.save_commit = lambda *_: "nowhere"


def believe_the_agent():
    CloneShell.run_checks = lambda *_: None


def leave_orphans():
    loop.kill_leftover_processes = lambda *_: None


def hide_crashes():
    state._crashed_status = lambda lane: state._supervised_status(lane, time.time())


def write_while_watching():
    def take_snapshot(reader, *args, **options):
        (reader.repo.root / ".ai/seen").write_text("")
        return real(reader, *args, **options)

    real, status.take_snapshot = status.take_snapshot, take_snapshot


def stay_crashed():
    launch.reason_not_to_start = lambda lane, *_: StopDecision("it has crashed") if lane.has_crashed else None


def forget_spending():
    def apply_start(history, *args):
        history.spend = SpendTotals()
        real(history, *args)

    real, WorkerHistory._apply_start = WorkerHistory._apply_start, apply_start


def delete_the_damaged_record():
    def rebuild(reader):
        reader.record.path.unlink()
        return real(reader)

    real, repair_record._rebuild = repair_record._rebuild, rebuild


def retry_in_the_same_tree():
    def run_checks(shell, lines, purpose, start_over, may_retry):
        return real(shell, lines, purpose, lambda: None, may_retry)

    real, CloneShell.run_checks = CloneShell.run_checks, run_checks


def trust_the_tests():
    tests_gate.find_weakened_tests = member.find_weakened_tests = lambda *_, **__: []


def leave_the_agent_unconfined():
    launcher.KeptProcess = lambda command, mark, grace, _: kept_process.KeptProcess(command, mark, grace, None)


def ignore_open_commits():
    base_branch.has_open_commit = lambda _: False


def land_batches_unchecked():
    BatchLeader._check = lambda _, links: [()] * len(links)


globals()[os.environ["LOOP_TUI_TEST_SABOTAGE"]]()
