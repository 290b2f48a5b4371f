"""Builds the ledger rows about spending: leases, budgets, ROI and pauses."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from lanes.model.spending.budget import (
    DIMENSIONS,
    MINUTES,
    REVIEW_MINUTES,
    TOKENS,
    USD,
    Amounts,
    BudgetBalance,
    period_bounds,
)
from lanes.model.worker_names import is_item_worker
from lanes.record.facts import EnginePaused, Receipt, RoiComputed, StoredFact
from lanes.record.run import NESTED, Run
from lanes.util.times import format_optional_iso
from runners.ledgers.runs import lease_id
from runners.ledgers.sources import LedgerRow, LedgerSources


def lease_rows(sources: LedgerSources, runs: Iterable[Run]) -> Iterator[LedgerRow]:
    """Yield a row for the lease of each run. Nested runs have no lease of their own."""
    for run in runs:
        if run.lease and run.role != NESTED and sources.covers(run.lane):
            yield {
                "lease_id": lease_id(run.id),
                "loop_id": sources.loop_id(run.lane),
                "attempt_id": run.id,
                "role": run.role,
                "ttl_minutes": run.lease.ttl / 60,
                **{f"max_{name}": run.lease.amounts.get(name) for name in (USD, TOKENS, MINUTES)},
                "max_diff_kib": run.lease.max_diff_kib,
                "workspace": run.workdir,
                "owner": f"{run.lane.replace('@', '/')}@{run.host}",
                "leased_at": format_optional_iso(run.started),
                "released_at": format_optional_iso(run.ended),
                "status": "leased" if run.ended is None else "expired" if run.outcome == "lost" else "released",
            }


def budget_rows(sources: LedgerSources) -> Iterator[LedgerRow]:
    """Yield a row for each lane's budget and cap, and one for the repository's budget."""
    repo_state = sources.repo_state
    for name, spec in repo_state.specs.items():
        for balance in sources.reader.read_worker(repo_state, spec).balances if sources.covers(name) else ():
            if balance.scope != "repository":
                row_id = f"ENV-{name}-cap" if balance.scope == "cap" else f"ENV-{name}"
                yield _budget_row(row_id, sources.loop_id(name), balance)
    if repo_state.balance:
        yield _budget_row("ENV-REPOSITORY", None, repo_state.balance)


def roi_rows(sources: LedgerSources, stored: StoredFact) -> Iterator[LedgerRow]:
    """Yield the lane's spend, rewards and ROI for the week, if the fact is a RoiComputed."""
    if not isinstance(fact := stored.fact, RoiComputed):
        return
    week_start, repo_state = period_bounds("week", stored.at)[0], sources.repo_state
    in_week = [each for row, each in sources.rewards if row.lane == stored.lane and week_start <= row.at <= stored.at]
    undone = {each.run for each in in_week if each.withdrawn or each.run in repo_state.removals}
    counted = [each for each in in_week if each.counts and each.run not in undone]
    spec = repo_state.specs.get(stored.lane)
    metrics = sources.reader.read_worker(repo_state, spec).metrics if spec else {}
    moved: dict[str, LedgerRow] = {}
    for each in counted:
        for name, (before, after) in each.evidence.metrics.items():
            first = moved.get(name, {"before": before})["before"]
            moved[name] = {"before": first, "after": after, "target": metrics[name].target if name in metrics else None}
    yield {
        "roi_id": f"ROI-{stored.lane}-{_week_of(stored.at)}",
        "created_at": format_optional_iso(stored.at),
        "loop_id": sources.loop_id(stored.lane),
        "period": _week_of(stored.at),
        "spent": _with_all_dimensions(fact.spent),
        "rewards": {
            reward: ["+".join(each.evidence.events) for each in counted if each.reward == reward]
            for reward in ("primary", "secondary", "weak", "negative")
        },
        "bridge_metrics": moved,
        "roi_score": fact.roi,
        "decision": fact.decision,
    }


def pause_rows(sources: LedgerSources, stored: StoredFact) -> Iterator[LedgerRow]:
    """Yield a row if the fact is a no-reward pause, or the receipt of a signal that lifts one."""
    fact, common = stored.fact, {"created_at": format_optional_iso(stored.at), "loop_id": sources.loop_id(stored.lane)}
    if isinstance(fact, EnginePaused) and fact.cause == "no_reward":
        report = {"status": "paused_no_reward", "reason": fact.reason, "report": fact.report.split("\n")}
        yield {"pause_id": f"PAUSE-{stored.id[:12]}", **common, "slot": sources.slot_of(stored), **report}
    elif isinstance(fact, Receipt) and fact.state == "in_effect" and not is_item_worker(stored.lane):
        signal = sources.signals[fact.signal][1]
        if signal.lifts_no_reward_pause:
            yield {
                "resume_id": f"RESUME-{fact.signal[:12]}",
                **common,
                "status": "eligible",
                "reason": signal.text or signal.name,
                "refund": signal.refund,
                "new_resource_envelope": {
                    "max_total_usd": signal.refund.get(USD),
                    "max_human_review_minutes": signal.refund.get(REVIEW_MINUTES),
                },
                "required_strategy_change": [signal.strategy],
                "expected_reward": [],
            }


def last_of_each_week(stored_facts: Iterable[StoredFact]) -> Iterable[StoredFact]:
    """Return only the last fact of each lane in each UTC week."""
    return {(stored.lane, _week_of(stored.at)): stored for stored in stored_facts}.values()


def _week_of(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%G-W%V")


def _budget_row(name: str, loop: str | None, balance: BudgetBalance) -> LedgerRow:
    return {
        "envelope_id": name,
        "loop_id": loop,
        "status": "exhausted" if balance.exhausted_dimension() else "active",
        "budget": {each: balance.budget.get(each) for each in DIMENSIONS},
        "spent": _with_all_dimensions(balance.spent),
        "reserved": _with_all_dimensions(balance.reserved),
        "period": balance.period,
        "refills_at": format_optional_iso(balance.refills),
    }


def _with_all_dimensions(amounts: Amounts) -> Amounts:
    return {name: amounts.get(name, 0) for name in DIMENSIONS}
