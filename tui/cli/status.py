"""The `status` command: prints what each lane is doing."""

import time
from argparse import Namespace

from msgspec import to_builtins

from lanes import wording
from lanes.budget import Envelope
from lanes.crew_views import whole_lanes
from lanes.summing_up import morning_of
from lanes.times import iso
from lanes.views import Appointment, LaneView, Snapshot
from runners.snapshots import take_snapshot
from tui.cli.common import evidence_json, fresh_survey_of, say, say_json, say_table, survey_of


def status(args: Namespace) -> int:
    """Print the lanes as a table, one line or JSON. With `--check`, return 1 if anything needs the operator."""
    survey, now = (survey_of if args.short else fresh_survey_of)(args), time.time()
    snapshot = take_snapshot(survey, now, commits=False)
    needs = {each.lane: each.text for each in morning_of(snapshot, now).needs_you}
    if args.json:
        say_json(repos=[_repo_json(snapshot)])
    elif args.short:
        say(_in_short(snapshot, len(needs)))
    else:
        _print(snapshot, needs, now)
    if errors := survey.site().errors:
        return errors[0].exit_code
    return int(args.check and bool(snapshot.problems or needs))


def _in_short(snapshot: Snapshot, needy: int) -> str:
    """Return one line for a status bar.

    It includes no text from an agent or a file, because tmux would read a # in that as markup.
    """
    lanes = whole_lanes(snapshot.lanes)
    states = [lane.state for lane in lanes if not lane.needs_you]
    cut_off = sum(lane.cut_off for lane in lanes)
    parts = [
        wording.needing(needy) if needy else "",
        "problem" if snapshot.problems else "",
        *wording.going([lane.state for lane in lanes if not (lane.needs_you or lane.cut_off)]),
        f"{cut_off} cut off" if cut_off else "",
    ]
    idle = "no loop" if not lanes else "done" if set(states) == {"done"} else "idle"
    spent = wording.spending(lanes, snapshot.envelope)[-1].removesuffix(" API-equivalent") if lanes else ""
    return " | ".join(filter(None, [*(parts if any(parts) else [idle]), spent]))


def _print(snapshot: Snapshot, needs: dict[str, str], now: float) -> None:
    for line in (*(f"problem: {problem}" for problem in snapshot.problems), *snapshot.notices):
        say(line)
    if not snapshot.lanes:
        say("There is no loop here yet. Begin one with `loop-tui init --goal TEXT`.")
        return
    has_hosts = any(lane.host for lane in snapshot.lanes)
    rows = [["LANE", "STATE", "FOR", "RUN", "ITEMS", "COST", *(["HOST"] if has_hosts else []), "NOW"]]
    for lane in wording.in_order(whole_lanes(snapshot.lanes)):
        figures = (wording.age(lane, now), wording.run_budget(lane), wording.items(lane), wording.cost(lane))
        doing = " · ".join(filter(None, wording.now_text(lane, now)))
        if lane.name in needs and not lane.needs_you and needs[lane.name] != doing:
            doing = f"{needs[lane.name]} · {doing}"
        seen = wording.seen_text(lane, now) if lane.host and not lane.cut_off else ""
        host = [", ".join(filter(None, (lane.host, seen)))] if has_hosts else []
        state = f"{lane.state} !" if lane.name in needs else lane.state
        rows.append([lane.name, state, *figures, *host, doing])
    say_table(rows, right=(2, 3, 4, 5))
    say(" · ".join(wording.totals(snapshot.lanes, snapshot.envelope)))


def _repo_json(snapshot: Snapshot) -> dict[str, object]:
    unreadable = [lane.reason for lane in snapshot.lanes if lane.state == "unreadable"]
    return {
        "path": snapshot.path,
        "state_dir": snapshot.state_dir,
        "base": snapshot.base,
        "problems": list(dict.fromkeys([*snapshot.problems, *unreadable])),
        "notices": snapshot.notices,
        "knowledge": {"entries": len(snapshot.lessons)},
        "budget": _envelope_json(snapshot.envelope),
        "lanes": [_lane_json(lane) for lane in whole_lanes(snapshot.lanes)],
    }


def _lane_json(lane: LaneView) -> dict[str, object]:
    economy, appraisal, lock = lane.economy, lane.economy.appraisal, lane.lock
    report = lane.obstacle.report if lane.obstacle and lane.obstacle.cause == "no_reward" else None
    return {
        "name": lane.name,
        "layout": lane.layout,
        **_work_json(lane),
        "items": to_builtins(lane.boxes),
        "schedule": _schedule_json(lane.schedule),
        **evidence_json(lane.examined),
        "lock": {**to_builtins(lock), "since": iso(lock.since)} if lock else None,
        "budget": _envelope_json(economy.envelope("lane")),
        "cap": _envelope_json(economy.envelope("cap")),
        "no_reward": {"spent": economy.drought, "thresholds": economy.thresholds, "report": report},
        "roi": appraisal and {"value": appraisal.roi, "decision": appraisal.decision, "rewards": appraisal.rewards},
        "metrics": to_builtins(economy.metrics),
        "strategy": economy.strategies[-1] if economy.strategies else None,
        "frozen": economy.frozen,
        "escalated": economy.escalated,
        "workers": [{"name": each.name, "slot": each.slot, **_work_json(each)} for each in lane.workers],
    }


def _work_json(lane: LaneView) -> dict[str, object]:
    """Return the JSON fields that a lane and each of its workers have in common."""
    return {
        "state": lane.state,
        "reason": lane.reason,
        "needs_you": lane.needs_you,
        "since": iso(lane.since),
        "until": iso(lane.until),
        "run": to_builtins(lane.count) if lane.count else {"used": lane.used, "limit": None},
        "spent": to_builtins(lane.spent),
        "host": lane.host or None,
        "known_at": iso(lane.known_at),
        "cut_off": lane.cut_off,
        "workdir": lane.workdir,
        "branch": lane.branch,
        "unlanded": lane.unlanded or None,
        "candidates": to_builtins(lane.candidates),
        "supervisor_pid": lane.supervisor_pid,
        "active": [{**to_builtins(run), "started": iso(run.started), "item": run.item or None} for run in lane.active],
        "signals": [{**to_builtins(signal), "sent": iso(signal.sent)} for signal in lane.signals],
    }


def _schedule_json(schedule: Appointment | None) -> dict[str, object] | None:
    if schedule is None:
        return None
    return {**to_builtins(schedule), "next": iso(schedule.next), "missed": iso(schedule.missed)}


def _envelope_json(envelope: Envelope | None) -> dict[str, object] | None:
    if envelope is None:
        return None
    parts = {"limits": envelope.budget, "spent": envelope.spent, "reserved": envelope.reserved, "free": envelope.free}
    figures = {key: {name: round(part.get(name, 0), 9) for name in envelope.budget} for key, part in parts.items()}
    return {"period": envelope.period, "refills": iso(envelope.refills), **figures}
