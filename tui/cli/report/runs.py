"""The `runs` command: lists the recorded runs."""

import time
from argparse import Namespace

from msgspec import to_builtins

from lanes.model.worker_names import item_label, lane_of
from lanes.record.run import NESTED, Run, UnverifiedRun
from lanes.repo.paths import Repo
from lanes.util.text import format_usd, one_line
from lanes.util.times import format_clock_time, format_exact_duration, format_optional_iso
from runners.logs.external_runs import all_runs
from tui.cli.common import evidence_json, open_synced_reader, print_json, print_table, print_text


def runs(args: Namespace) -> int:
    """Print the runs of the chosen lanes, oldest first, as a table or JSON."""
    reader = open_synced_reader(args)
    repo_state = reader.read_repo()
    # A lane's runs can be listed after the lane itself is gone.
    recorded = [name for name, history in reader.record.histories().items() if history.latest_run_id]
    if unrecorded := [name for name in args.lanes or () if name not in (*recorded, *map(lane_of, recorded))]:
        repo_state.select_lanes(unrecorded)
    workers = [name for name in recorded if lane_of(name) in (args.lanes or ())]
    names = dict.fromkeys([*args.lanes, *workers] if args.lanes else [*recorded, *repo_state.specs])
    found = sorted(
        (repo_state.as_it_stands(run) for name in names for run in all_runs(reader, repo_state, name)),
        key=lambda run: run.started,
    )
    if args.json:
        print_json(runs=[_as_json(reader.repo, run) for run in found])
    elif found:
        _print_runs(found)
        if any(run.usd_estimated for run in found):
            print_text("~ estimated from its tokens, or else charged at its lease")
        if any(run.subscription for run in found):
            print_text("* API-equivalent: the run was on a subscription")
    else:
        print_text("No run is recorded yet. Start one with `loop-tui run`.")
    return 0


def _print_runs(found: list[Run]) -> None:
    header = ["ID", "LANE", "ITEM", "STARTED", "TOOK", "OUTCOME", "VERDICT", "REWARD", "COST"]
    rows = [[*header, "WHAT CAME OF IT"], *map(_as_row, found)]
    if not any(row[2] for row in rows[1:]):
        rows = [[*row[:2], *row[3:]] for row in rows]
    print_table(rows, right_aligned=[rows[0].index(name) for name in ("TOOK", "COST")])


def _as_row(run: Run) -> list[str]:
    took = "" if run.ended is None else format_exact_duration(run.ended - run.started)
    cost = format_usd(run.usd, estimated=run.usd_estimated) + ("*" if run.subscription else "")
    started = format_clock_time(run.started, time.time())
    verdict = "unverified" if isinstance(run, UnverifiedRun) else run.verdict or ("to recheck" if run.retry_at else "")
    reward = run.rewarded.reward or "" if run.rewarded else ""
    what = ": ".join(filter(None, (f"nested in {run.parent}" if run.role == NESTED else run.persona, run.reason)))
    where = [lane_of(run.lane), one_line(item_label(run.lane, run.item), 24)]
    return [run.id, *where, started, took, run.outcome or "", verdict, reward, cost, what]


def _as_json(repo: Repo, run: Run) -> dict[str, object]:
    external = run.past_run if isinstance(run, UnverifiedRun) else None
    # External and old runs have only the flag, and no basis of their own.
    basis = "estimated" if run.usd_estimated and run.basis == "reported" else run.basis
    return {
        "id": run.id,
        "lane": lane_of(run.lane),
        "slot": run.slot,
        "item": item_label(run.lane, run.item) or None,
        "number": external.number if external else run.number,
        "verified": external is None,
        "source": external.source if external else "record",
        "persona": run.persona or None,
        "started": format_optional_iso(run.started),
        "ended": format_optional_iso(run.ended),
        "outcome": run.outcome,
        "detail": run.detail,
        "verdict": run.verdict or ("to_recheck" if run.retry_at else None),
        "reason": run.reason,
        "retry_at": format_optional_iso(run.retry_at),
        "reward": run.rewarded.reward if run.rewarded else None,
        "reward_counts": run.rewarded.counts if run.rewarded else None,
        "reward_withdrawn": run.rewarded.withdrawn.reward if run.rewarded and run.rewarded.withdrawn else None,
        "evidence": to_builtins(run.rewarded.evidence) if run.rewarded else None,
        "lease": to_builtins(run.lease),
        "charged": run.charged,
        "nested_charged": run.nested_charges,
        "cost_basis": None if run.usd is None else basis,
        "usd": run.usd,
        "usd_estimated": run.usd_estimated,
        "subscription": run.subscription,
        "tokens": to_builtins(run.tokens),
        "role": run.role,
        "parent": run.parent,
        "host": run.host or None,
        "commits": run.commits,
        "dir": None if external else str(repo.run_dir(run.id)),
        "denials": run.denials,
        "lessons": run.lessons_fired.lessons if run.lessons_fired else [],
        **evidence_json(run.evidence),
    }
