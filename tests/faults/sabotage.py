"""Breaks the product on purpose, once for each promise, for `proofs.py`. Each fork of the product imports this."""

import os
import select
import sys
import threading
import time
from pathlib import Path

from lanes import state
from lanes.budget import SpendTotals
from lanes.history import WorkerHistory
from runners import job, launch, record_rescue, supervisor
from runners.rules import StopDecision
from runners.shell import WorktreeShell
from runners.workplace import Workspace
from tui.cli import status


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
        real, supervisor.Supervisor.supervise = supervisor.Supervisor.supervise, supervise


def cancel_only_the_group():
    weaker = "send_signal(-child.pid, signal.SIGKILL) if tree.child_alive else tree.end(grace)"
    keeper = Path(os.environ["SCRATCH"], f"{os.getpid()}-keeper.py")
    keeper.write_text(job.KEEPER.read_text().replace("tree.end(grace)", weaker))
    job.KEEPER = keeper


def save_nothing():
    Workspace.save_commit = lambda *_: "nowhere"


def believe_the_agent():
    WorktreeShell.run_checks = lambda *_: None


def leave_orphans():
    supervisor.kill_leftover_processes = lambda *_: None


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
    def begin_shift(history, *args):
        history.spend = SpendTotals()
        real(history, *args)

    real, WorkerHistory._apply_start = WorkerHistory._apply_start, begin_shift


def delete_the_damaged_record():
    def rescue(reader):
        reader.record.path.unlink()
        return real(reader)

    real, record_rescue._rebuild = record_rescue._rebuild, rescue


globals()[os.environ["LOOP_TUI_TEST_SABOTAGE"]]()
