"""The `runs` command: lists the recorded runs."""

import time
from argparse import Namespace

from msgspec import to_builtins

from lanes.layouts import LAYOUTS
from lanes.model.worker_names import item_label, lane_of
from lanes.record.run import NESTED, Run, UnverifiedRun
from lanes.repo.paths import Repo
from lanes.util.text import format_usd, one_line
from lanes.util.times import format_clock_time, format_exact_duration, format_optional_iso
from lanes.views.work.change_text import VERDICT_WORDS, needed_proof_text, proof_of, run_title, size_text, title_text
from lanes.views.work.pull_request_reading import pull_request_of_run
from lanes.views.work.pull_requests import IN_PULL_REQUEST, PullRequestView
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
    pulls = {run.id: pull for run in found if (pull := pull_request_of_run(run, repo_state.histories.get(run.lane)))}
    if args.json:
        print_json(runs=[_as_json(reader.repo, run, pulls.get(run.id)) for run in found])
    elif found:
        layouts = {name: LAYOUTS[spec.layout] for name, spec in repo_state.specs.items()}
        _print_runs(found, pulls, {name for name, layout in layouts.items() if layout.shows_roi})
        if any(run.usd_estimated for run in found):
            print_text("~ estimated from its tokens, or else charged at its spending limit")
        if any(run.subscription for run in found):
            print_text("* API-equivalent: the run was on a subscription")
    else:
        print_text("No run is recorded yet. Start one with `loop-tui run`.")
    return 0


def _print_runs(found: list[Run], pulls: dict[str, PullRequestView], reward_lanes: set[str]) -> None:
    """Print the table, without the columns that are empty in every row."""
    rows = [_as_row(run, pulls.get(run.id), shows_reward=lane_of(run.lane) in reward_lanes) for run in found]
    header = [title for title in rows[0] if any(row[title] for row in rows)]
    right_aligned = [index for index, title in enumerate(header) if title in ("TOOK", "COST")]
    print_table([header, *([row[title] for title in header] for row in rows)], right_aligned=right_aligned)


def _as_row(run: Run, pull: PullRequestView | None, *, shows_reward: bool) -> dict[str, str]:
    origin = f"nested in {run.parent}" if run.role == NESTED else run.persona
    return {
        "WORK": one_line(
            run_title(run.role, run.number, title_text(run.title, run.change), is_conversation=bool(run.attach)), 50
        ),
        "SIZE": size_text(run.change),
        "PROOF": needed_proof_text(run.change, proof_of(run)),
        "RESULT": IN_PULL_REQUEST if pull and pull.is_open else _result_word(run),
        "LANE": lane_of(run.lane),
        "ITEM": one_line(item_label(run.lane, run.item), 24),
        "STARTED": format_clock_time(run.started, time.time()),
        "TOOK": "" if run.ended is None else format_exact_duration(run.ended - run.started),
        "COST": format_usd(run.usd, estimated=run.usd_estimated) + ("*" if run.subscription else ""),
        "OUTCOME": run.outcome or "",
        "REWARD": run.rewarded.reward or "" if run.rewarded and shows_reward else "",
        "ID": run.id,
        "DETAILS": ": ".join(filter(None, (origin, pull.text if pull and pull.is_open else run.reason))),
    }


def _result_word(run: Run) -> str:
    if isinstance(run, UnverifiedRun):
        return "unverified"
    if run.verdict == "accepted" and not run.commits:
        return "accepted"
    return VERDICT_WORDS[run.verdict] if run.verdict else "to recheck" if run.retry_at else ""


def _as_json(repo: Repo, run: Run, pull: PullRequestView | None) -> dict[str, object]:
    external = run.past_run if isinstance(run, UnverifiedRun) else None
    # External and old runs have only the flag, and no basis of their own.
    basis = "estimated" if run.usd_estimated and run.basis == "reported" else run.basis
    return {
        "id": run.id,
        "lane": lane_of(run.lane),
        "slot": run.slot,
        "item": item_label(run.lane, run.item) or None,
        "title": title_text(run.title, run.change) or None,
        "change": to_builtins(run.change),
        "summary": run.summary or None,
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
        "pull_request": to_builtins(pull),
        "dir": None if external else str(repo.run_dir(run.id)),
        "denials": run.denials,
        "lessons": run.lessons_fired.lessons if run.lessons_fired else [],
        **evidence_json(run.evidence),
    }
