"""Breaks the product on purpose, once for each promise, for `proofs.py`. Each fork of the product imports this."""

import os
import select
import sys
import threading
import time
from pathlib import Path

from lanes import state
from lanes.budget import Tab
from lanes.history import History
from runners import job, launch, record_rescue, supervisor
from runners.rules import Stop
from runners.shell import Shell
from runners.workplace import Workplace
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
    weaker = "send(-child, signal.SIGKILL) if tree.child_alive else tree.end(grace)"
    keeper = Path(os.environ["SCRATCH"], f"{os.getpid()}-keeper.py")
    keeper.write_text(job.KEEPER.read_text().replace("tree.end(grace)", weaker))
    job.KEEPER = keeper


def save_nothing():
    Workplace.pin = lambda *_: "nowhere"


def believe_the_agent():
    Shell.check = lambda *_: None


def leave_orphans():
    supervisor.end_leftovers = lambda *_: None


def hide_crashes():
    state._crashed = lambda lane: state._supervised(lane, time.time())


def write_while_watching():
    def take_snapshot(survey, *args, **options):
        (survey.repo.root / ".ai/seen").write_text("")
        return real(survey, *args, **options)

    real, status.take_snapshot = status.take_snapshot, take_snapshot


def stay_crashed():
    launch.would_stop = lambda lane, *_: Stop("it has crashed") if lane.crashed else None


def forget_spending():
    def begin_shift(history, *args):
        history.spend = Tab()
        real(history, *args)

    real, History._begin_shift = History._begin_shift, begin_shift


def delete_the_damaged_record():
    def rescue(survey):
        survey.record.path.unlink()
        return real(survey)

    real, record_rescue._rescue = record_rescue._rescue, rescue


globals()[os.environ["LOOP_TUI_TEST_SABOTAGE"]]()
