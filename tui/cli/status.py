"""`status`."""

import time
from argparse import Namespace

from msgspec import to_builtins

from lanes import wording
from lanes.times import iso
from lanes.views import LaneView, Snapshot
from runners.snapshots import take_snapshot
from tui.cli.common import evidence_json, say, say_json, say_table, survey_of


def status(args: Namespace) -> int:
    survey, now = survey_of(args), time.time()
    snapshot = take_snapshot(survey, now, commits=False)
    if args.json:
        say_json(repos=[_repo_json(snapshot)])
    else:
        _print(snapshot, now)
    if errors := survey.site().errors:
        return errors[0].exit_code
    return int(args.check and (bool(snapshot.problems) or any(lane.needs_you for lane in snapshot.lanes)))


def _print(snapshot: Snapshot, now: float) -> None:
    for line in (*(f"problem: {problem}" for problem in snapshot.problems), *snapshot.notices):
        say(line)
    if not snapshot.lanes:
        say("There is no loop here yet. Begin one with `loop-tui init --goal TEXT`.")
        return
    rows = [["LANE", "STATE", "FOR", "RUN", "ITEMS", "COST", "NOW"]]
    for lane in wording.in_order(snapshot.lanes):
        figures = (wording.age(lane, now), wording.run_budget(lane), wording.items(lane), wording.cost(lane))
        doing = " · ".join(filter(None, wording.now_text(lane, now)))
        rows.append([lane.name, lane.state + " !" * lane.needs_you, *figures, doing])
    say_table(rows, right=(2, 3, 4, 5))
    say(" · ".join(wording.totals(snapshot.lanes)))


def _repo_json(snapshot: Snapshot) -> dict[str, object]:
    unreadable = [lane.reason for lane in snapshot.lanes if lane.state == "unreadable"]
    return {
        "path": snapshot.path,
        "state_dir": snapshot.state_dir,
        "base": snapshot.base,
        "problems": list(dict.fromkeys([*snapshot.problems, *unreadable])),
        "notices": snapshot.notices,
        "knowledge": {"entries": len(snapshot.lessons)},
        "lanes": [_lane_json(lane) for lane in snapshot.lanes],
    }


def _lane_json(lane: LaneView) -> dict[str, object]:
    items, lock = lane.task.items if lane.task else (), lane.lock
    done, candidate = sum(item.done for item in items), sum(item.candidate and not item.done for item in items)
    return {
        "name": lane.name,
        "layout": lane.layout,
        "state": lane.state,
        "reason": lane.reason,
        "needs_you": lane.needs_you,
        "since": iso(lane.since),
        "until": iso(lane.until),
        "run": to_builtins(lane.count) if lane.count else {"used": lane.used, "limit": None},
        "items": {"done": done, "candidate": candidate, "total": len(items)} if items else None,
        "spent": to_builtins(lane.spent),
        "workdir": lane.workdir,
        "branch": lane.branch,
        "unlanded": lane.unlanded or None,
        "candidates": to_builtins(lane.candidates),
        **evidence_json(lane.examined),
        "lock": {**to_builtins(lock), "since": iso(lock.since)} if lock else None,
        "supervisor_pid": lane.supervisor_pid,
        "active": [{**to_builtins(run), "started": iso(run.started)} for run in lane.active],
        "signals": [{**to_builtins(signal), "sent": iso(signal.sent)} for signal in lane.signals],
    }
