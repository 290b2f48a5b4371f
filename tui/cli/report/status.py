"""The `status` command: prints what each lane is doing."""

import time
from argparse import Namespace

from msgspec import structs, to_builtins

from lanes.model.spending.budget import BudgetBalance
from lanes.util.text import one_line
from lanes.util.times import format_optional_iso
from lanes.views import wording
from lanes.views.period.summarise import build_summary
from lanes.views.snapshot import LaneView, NextStart, Snapshot, WorkerView
from lanes.views.totals import count_active, totals_of
from lanes.views.work.change_text import joined
from lanes.views.workers import group_by_lane, listed_workers
from runners.admission.missing_sandbox import MISSING_SANDBOX
from runners.snapshot.build import take_snapshot
from tui.cli.common import evidence_json, open_reader, open_synced_reader, print_json, print_table, print_text


def status(args: Namespace) -> int:
    """Print the lanes as a table, one line or JSON. With `--check`, return 1 if anything needs the operator."""
    reader = open_reader(args) if args.short else open_synced_reader(args, warns=args.json)  # the table says it too
    now = time.time()
    repo_state = reader.read_repo()
    snapshot = take_snapshot(reader, now, repo_state=repo_state, commits=False)
    needing = build_summary(snapshot, now).needs_you
    needs = {each.lane: joined(each.title or each.item, each.figures, each.text) for each in reversed(needing)}
    if args.json:
        print_json(repos=[_repo_json(snapshot)])
    elif args.short:
        print_text(_short_status(snapshot, len(needing)))
    else:
        _print_lanes(snapshot, needs, now)
    if errors := repo_state.errors:
        return errors[0].exit_code
    return int(args.check and bool(snapshot.problems or needs))


def _short_status(snapshot: Snapshot, needs_you_count: int) -> str:
    """Return one line for a status bar.

    It includes no text from an agent or a file, because tmux would read a # in that as markup.
    """
    lanes = group_by_lane(snapshot.workers)
    states = [lane.state for lane in lanes if not lane.needs_you]
    cut_off = sum(lane.cut_off for lane in lanes)
    parts = [
        wording.needs_you_text(needs_you_count) if needs_you_count else "",
        "problem" if snapshot.problems else "",
        *wording.active_counts_text(count_active(snapshot.workers)),
        f"{cut_off} cut off" if cut_off else "",
    ]
    sandbox = "no sandbox" if wording.unconfined_lanes(snapshot.workers) else ""
    idle = "no loop" if not lanes else "done" if set(states) == {"done"} else "idle"
    spent = wording.spending_parts(snapshot, brief=True)[-1] if lanes else ""
    return " | ".join(filter(None, [*(parts if any(parts) else [idle]), sandbox, spent]))


def _print_lanes(snapshot: Snapshot, needs: dict[str, str], now: float) -> None:
    for line in (*(f"problem: {problem}" for problem in snapshot.problems), *snapshot.notices):
        print_text(line)
    if not snapshot.workers:
        print_text(wording.no_lanes_text(snapshot, " Begin one with `loop-tui init --goal TEXT`."))
        return
    if any(worker.sandbox == "unavailable" for worker in snapshot.workers):
        print_text(MISSING_SANDBOX)
    if unconfined := wording.unconfined_lanes([worker for worker in snapshot.workers if worker.sandbox == "off"]):
        print_text(wording.no_sandbox_text(unconfined))
    has_hosts = any(worker.host for worker in snapshot.workers)
    rows = [["LANE", "STATE", "FOR", "RUN", "ITEMS", "COST", *(["HOST"] if has_hosts else []), "NOW"]]
    for lane in wording.sort_lanes(group_by_lane(snapshot.workers)):
        figures = (
            wording.age_text(lane, now),
            wording.run_count_text(lane),
            wording.items_text(lane),
            wording.cost_text(lane),
        )
        doing = joined(*wording.row_text(lane, now))
        if lane.name in needs and not lane.needs_you:
            doing = joined(*dict.fromkeys(joined(needs[lane.name], doing).split(" · ")))
        seen = wording.seen_text(lane, now) if lane.host and not lane.cut_off else ""
        host = [", ".join(filter(None, (lane.host, seen)))] if has_hosts else []
        state = f"{lane.state} !" if lane.name in needs else lane.state
        rows.append([lane.name, state, *figures, *host, doing])
        rows += (_item_row(each, now, has_hosts=has_hosts) for each in listed_workers(lane)[1:])
    print_table(rows, right_aligned=(2, 3, 4, 5))
    print_text(" · ".join(wording.totals_parts(snapshot)))


def _item_row(worker: WorkerView, now: float, *, has_hosts: bool) -> list[str]:
    title = f"└ {one_line(worker.item_title or worker.item, 40)}"
    state = f"{worker.state} !" if worker.needs_you else worker.state
    figures = wording.age_text(worker, now), "", one_line(worker.item, 16), wording.cost_text(worker)
    host = [""] if has_hosts else []
    return [title, state, *figures, *host, joined(*wording.row_text(worker, now))]


def _repo_json(snapshot: Snapshot) -> dict[str, object]:
    unreadable = [worker.reason for worker in snapshot.workers if worker.state == "unreadable"]
    return {
        "path": snapshot.path,
        "state_dir": snapshot.state_dir,
        "base": snapshot.base,
        "problems": list(dict.fromkeys([*snapshot.problems, *unreadable])),
        "notices": snapshot.notices,
        "knowledge": {"entries": len(snapshot.lessons)},
        "budget": _balance_json(snapshot.balance),
        "totals": {**to_builtins(totals_of(snapshot)), **count_active(snapshot.workers)._asdict()},
        "lanes": [_lane_json(lane) for lane in group_by_lane(snapshot.workers)],
    }


def _lane_json(lane: LaneView) -> dict[str, object]:
    budget_view, roi, lock = lane.budget_view, lane.budget_view.roi, lane.lock
    report = (
        lane.resume_requirement.report
        if lane.resume_requirement and lane.resume_requirement.cause == "no_reward"
        else None
    )
    return {
        "name": lane.name,
        "layout": lane.layout,
        **_worker_fields_json(lane),
        "items": to_builtins(lane.item_counts),
        "schedule": _schedule_json(lane.schedule),
        **evidence_json(lane.evidence),
        "lock": {**to_builtins(lock), "since": format_optional_iso(lock.since)} if lock else None,
        "budget": _balance_json(budget_view.balance("lane")),
        "cap": _balance_json(budget_view.balance("cap")),
        "no_reward": {
            "spent": budget_view.spend_since_reward,
            "thresholds": budget_view.no_reward_thresholds,
            "report": report,
        },
        "roi": roi and {"value": roi.roi, "decision": roi.decision, "rewards": roi.rewards},
        "metrics": to_builtins(budget_view.metrics),
        "strategy": budget_view.strategies[-1] if budget_view.strategies else None,
        "frozen": budget_view.frozen,
        "escalated": budget_view.escalated,
        "workers": [
            {"name": each.name, "slot": each.slot, "item": each.item or None, **_worker_fields_json(each)}
            for each in lane.workers
        ],
    }


def _worker_fields_json(worker: WorkerView) -> dict[str, object]:
    """Return the JSON fields that a lane and each of its workers have in common."""
    return {
        "state": worker.state,
        "reason": worker.reason,
        "needs_you": worker.needs_you,
        "verified": worker.is_verified,
        "since": format_optional_iso(worker.since),
        "until": format_optional_iso(worker.until),
        "run": to_builtins(worker.count) if worker.count else {"used": worker.used, "limit": None},
        "landings": worker.landings,
        "spent": to_builtins(worker.spent),
        "host": worker.host or None,
        "known_at": format_optional_iso(worker.known_at),
        "cut_off": worker.cut_off,
        "workdir": worker.workdir,
        "sandbox": worker.sandbox,
        "branch": worker.branch,
        "unlanded": worker.unlanded or None,
        "work": worker.work and structs.asdict(worker.work),
        "candidates": to_builtins(worker.candidates),
        "pull_request": to_builtins(worker.pull_request),
        "supervisor_pid": worker.supervisor_pid,
        "active": [
            {**to_builtins(run), "started": format_optional_iso(run.started), "item": run.item or None}
            for run in worker.active
        ],
        "signals": [
            {**to_builtins(signal), "sent": format_optional_iso(signal.sent), "item": signal.item or None}
            for signal in worker.signals
        ],
    }


def _schedule_json(schedule: NextStart | None) -> dict[str, object] | None:
    if schedule is None:
        return None
    return {
        **to_builtins(schedule),
        "next": format_optional_iso(schedule.next),
        "missed": format_optional_iso(schedule.missed),
    }


def _balance_json(balance: BudgetBalance | None) -> dict[str, object] | None:
    if balance is None:
        return None
    parts = {"limits": balance.budget, "spent": balance.spent, "reserved": balance.reserved, "free": balance.free}
    figures = {key: {name: round(part.get(name, 0), 9) for name in balance.budget} for key, part in parts.items()}
    return {"period": balance.period, "refills": format_optional_iso(balance.refills), **figures}
