"""Builds the ledger rows about spending: leases, budgets, ROI and pauses."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from lanes.budget import DIMENSIONS, MINUTES, REVIEW_MINUTES, TOKENS, USD, Amounts, Envelope, bounds
from lanes.crew import slot_of
from lanes.facts import Appraised, Entry, Held, Receipt
from lanes.run import NESTED, Run
from lanes.times import iso
from runners.ledgers.runs import lease_id
from runners.ledgers.sources import Row, Sources


def lease_rows(sources: Sources, runs: Iterable[Run]) -> Iterator[Row]:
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
                "owner": f"{run.lane}@{run.host}",
                "leased_at": iso(run.started),
                "released_at": iso(run.ended),
                "status": "leased" if run.ended is None else "expired" if run.outcome == "lost" else "released",
            }


def envelope_rows(sources: Sources) -> Iterator[Row]:
    """Yield a row for each lane's budget and cap, and one for the repository's budget."""
    site = sources.site
    for name, spec in site.specs.items():
        for envelope in sources.survey.lane(site, spec).envelopes if sources.covers(name) else ():
            if envelope.scope != "repository":
                row_id = f"ENV-{name}-cap" if envelope.scope == "cap" else f"ENV-{name}"
                yield _envelope_row(row_id, sources.loop_id(name), envelope)
    if site.envelope:
        yield _envelope_row("ENV-REPOSITORY", None, site.envelope)


def roi_rows(sources: Sources, entry: Entry) -> Iterator[Row]:
    """Yield the lane's spend, rewards and ROI for the week, if the fact is a RoiComputed."""
    if not isinstance(fact := entry.fact, Appraised):
        return
    began, site = bounds("week", entry.at)[0], sources.site
    in_week = [each for at, each in sources.rewards if at.lane == entry.lane and began <= at.at <= entry.at]
    undone = {each.run for each in in_week if each.withdrawn}
    counted = [each for each in in_week if each.counts and each.run not in undone]
    metrics = sources.survey.lane(site, site.specs[entry.lane]).metrics if entry.lane in site.specs else {}
    moved: dict[str, Row] = {}
    for each in counted:
        for name, (before, after) in each.evidence.metrics.items():
            first = moved.get(name, {"before": before})["before"]
            moved[name] = {"before": first, "after": after, "target": metrics[name].target if name in metrics else None}
    yield {
        "roi_id": f"ROI-{entry.lane}-{_week_of(entry.at)}",
        "created_at": iso(entry.at),
        "loop_id": sources.loop_id(entry.lane),
        "period": _week_of(entry.at),
        "spent": _in_full(fact.spent),
        "rewards": {
            reward: ["+".join(each.evidence.events) for each in counted if each.reward == reward]
            for reward in ("primary", "secondary", "weak", "negative")
        },
        "bridge_metrics": moved,
        "roi_score": fact.roi,
        "decision": fact.decision,
    }


def pause_rows(sources: Sources, entry: Entry) -> Iterator[Row]:
    """Yield a row if the fact is a no-reward pause, or the receipt of a signal with a refund and a new strategy."""
    fact, common = entry.fact, {"created_at": iso(entry.at), "loop_id": sources.loop_id(entry.lane)}
    if isinstance(fact, Held) and fact.cause == "no_reward":
        report = {"status": "paused_no_reward", "reason": fact.reason, "report": fact.report.split("\n")}
        yield {"pause_id": f"PAUSE-{entry.id[:12]}", **common, "slot": slot_of(entry.lane), **report}
    elif isinstance(fact, Receipt) and fact.state == "in_effect" and not slot_of(entry.lane):
        signal = sources.signals[fact.signal][1]
        if signal.refund and signal.strategy:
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


def last_of_each_week(entries: Iterable[Entry]) -> Iterable[Entry]:
    """Return only the last fact of each lane in each UTC week."""
    return {(entry.lane, _week_of(entry.at)): entry for entry in entries}.values()


def _week_of(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%G-W%V")


def _envelope_row(name: str, loop: str | None, envelope: Envelope) -> Row:
    return {
        "envelope_id": name,
        "loop_id": loop,
        "status": "exhausted" if envelope.used_up() else "active",
        "budget": {each: envelope.budget.get(each) for each in DIMENSIONS},
        "spent": _in_full(envelope.spent),
        "reserved": _in_full(envelope.reserved),
        "period": envelope.period,
        "refills_at": iso(envelope.refills),
    }


def _in_full(amounts: Amounts) -> Amounts:
    return {name: amounts.get(name, 0) for name in DIMENSIONS}
