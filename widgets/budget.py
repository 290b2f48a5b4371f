"""Builds the Budget tab: what a lane may spend, and what each run's cost achieved."""

from lanes import wording
from lanes.budget import DIMENSIONS, METERED, USD, Envelope, amount_text, amounts_text
from lanes.reward import Evidence, Reward
from lanes.text import listed, money
from lanes.views import ActiveRun, Economy, LaneView, MetricView, Purchase
from widgets.document import Paragraph, labelled, under

GAUGE_CELLS = 10
NEARLY_FULL = 0.8

_EIGHTHS = " ▏▎▍▌▋▊▉"
SCOPES = {"lane": "Budget", "cap": "Cap", "repository": "All lanes"}
_REWARDS: dict[Reward | None, str] = {
    "primary": "good",
    "secondary": "good",
    "weak": "warn",
    "none": "muted",
    "negative": "bad",
    None: "info",
}
_EVENTS = {
    "accepted_patch": "",  # the verdict already shows this
    "metric_target_progress": "",  # the metric's figures already show this
    "validator_added": "a new validator",
    "failure_cause_classified": "a confirmed lesson",
    "new_failure": "a new kind of failure",
    "non_reproducible_output": "a flaky check",
    "cost_without_new_evidence": "nothing new",
    "false_done_claim": "a false done claim",
    "violated_gate": "a violated gate",
}


def gauge(share: float) -> str:
    """Return a text progress bar for a share between 0 and 1."""
    whole, eighths = divmod(int(max(0, min(share, 1)) * GAUGE_CELLS * 8), 8)
    return ("█" * whole + _EIGHTHS[eighths].strip()).ljust(GAUGE_CELLS, "░")


def fullness(envelope: Envelope, name: str) -> tuple[float, str]:
    """Return the spent share of the budget's dimension `name`, and the style for that share."""
    return _filled(1 if envelope.used_up([name]) else envelope.spent.get(name, 0) / envelope.budget[name])


def budget_tab(lane: LaneView, now: float, *, any_estimated: bool) -> list[Paragraph]:
    """Return the Budget tab of a whole lane. `any_estimated` says whether any lane's cost is an estimate."""
    economy, several = lane.economy, len(lane.workers) > 1
    none = "released; the lane is retired" if lane.state == "retired" else "none; `budget:` in the settings sets one"
    holds = [
        "the scope is frozen: work that adds items or changes the contract" if economy.frozen else "",
        "escalated: its next candidate" if economy.escalated else "",
    ]
    envelopes = [
        row
        for each in economy.envelopes
        for row in _envelope(each, now, any_estimated if each.scope == "repository" else lane.spent.estimated)
    ]
    return [
        *(envelopes or labelled("Budget", [none], "muted")),
        *labelled("Lease", [_lease(run, several) for run in lane.active if run.lease]),
        *under("No reward", drought_gauges(economy)),
        *labelled("ROI", [roi_text(economy)]),
        *labelled("Strategy", economy.strategies[-1:]),
        *labelled("For you", holds, "warn"),
        *under("Metrics", list(map(metric_row, economy.metrics))),
        *labelled("Surfaces", [f"{name}: {goal}" for name, goal in economy.surfaces.items() if goal]),
        *under("Bought", purchase_rows(economy.purchases, several)),
    ]


def _filled(share: float) -> tuple[float, str]:
    return share, "bad" if share >= 1 else "warn" if share >= NEARLY_FULL else "accent"


def _envelope(envelope: Envelope, now: float, estimated: bool) -> list[Paragraph]:
    """Return a row with a gauge for each dimension that the budget limits."""
    rows: list[Paragraph] = []
    for name in (name for name in DIMENSIONS if name in envelope.budget):
        reserved, (share, style) = envelope.reserved.get(name), fullness(envelope, name)
        mark = "~" if estimated and name == USD else ""
        parts = [mark + wording.share_text(name, envelope.spent.get(name, 0), envelope.budget[name])]
        parts += [f"{amount_text(name, reserved)} reserved"] if reserved else []
        parts += [] if rows else [wording.refill_text(envelope, now)]
        rows.append(Paragraph(" · ".join(parts), "", "", gauge(share), style))
    return under(SCOPES[envelope.scope], rows)


def _lease(run: ActiveRun, several: bool) -> str:
    assert run.lease
    amounts = amounts_text({name: amount for name, amount in run.lease.amounts.items() if name in METERED})
    diff = f"a diff of {run.lease.max_diff_kib:g} KiB" if run.lease.max_diff_kib else ""
    limits = ", ".join(filter(None, (amounts, diff)))
    who = f"the review of run {run.number}" if run.role == "review" else f"run {run.number}"
    if several:
        who = f"worker {run.slot + 1}, {who}"
    return f"{who}{run.item and f' on {run.item}'}: " + (f"up to {limits}" if limits else "no limit but its time")


def drought_gauges(economy: Economy) -> list[Paragraph]:
    """Return a row for each no-reward threshold, with a gauge of how near the lane is to pausing."""
    rows = []
    for name, most in economy.thresholds.items():
        used = economy.drought.get(name, 0)
        share, style = _filled(used / most)
        text = f"{wording.share_text(name, used, most)} before it pauses"
        rows.append(Paragraph(text, "" if used else "muted", "", gauge(share), style))
    return rows


def roi_text(economy: Economy) -> str:
    appraisal = economy.appraisal
    return f"{appraisal.roi:.2f} this week · last decision: {appraisal.decision.replace('_', ' ')}" if appraisal else ""


def metric_row(metric: MetricView) -> Paragraph:
    return Paragraph(wording.metric_text(metric), "", "", *(("✓", "good") if metric.met else ("○", "muted")))


def purchase_rows(purchases: tuple[Purchase, ...], several: bool) -> list[Paragraph]:
    """Return a row for each run's cost, reward and evidence. With `several_workers`, each names its worker."""
    heads = [
        (
            f"{each.worker} run {each.number}" if several else f"run {each.number}",
            ("~" if each.estimated else "") + money(each.usd),
            _worth(each),
        )
        for each in purchases
    ]
    widths = [max(map(len, column)) for column in zip(*heads, strict=True)]
    return [
        Paragraph(
            " · ".join(filter(None, (each.item, each.reason, *_proof(each.evidence)))),
            label="",
            mark=f"{run:{widths[0]}} {cost:>{widths[1]}} {worth:{widths[2]}}",
            mark_style=_REWARDS[each.reward] if each.counts or each.waits else "muted",
        )
        for each, (run, cost, worth) in zip(purchases, heads, strict=True)
    ]


def _worth(purchase: Purchase) -> str:
    """Return the run's reward if it counts, or else a word for why it does not."""
    if purchase.counts and purchase.reward:
        return purchase.reward
    return "waits" if purchase.waits else "excused" if purchase.evidence else ""


def _proof(evidence: Evidence | None) -> list[str]:
    """Return phrases for the evidence's events, changed metrics and files."""
    if evidence is None:
        return []
    return [
        *(_EVENTS.get(event, event) for event in evidence.events),
        *(f"{name} {old:g} → {new:g}" for name, (old, new) in evidence.metrics.items() if old != new),
        listed(evidence.files, 2),
    ]
