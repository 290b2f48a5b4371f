"""Builds the Budget tab: what a lane may spend, and what each run's cost achieved."""

from lanes.model.spending.budget import DIMENSIONS, METERED_DIMENSIONS, USD, BudgetBalance, amount_text, amounts_text
from lanes.model.spending.reward import Reward, RewardEvidence
from lanes.util.text import clip, format_names, format_usd
from lanes.views import wording
from lanes.views.snapshot import ActiveRun, BudgetView, LaneView, MetricView, RunCostRow
from lanes.views.work.change_text import joined
from widgets.base.document import Paragraph, labelled, with_label

GAUGE_CELLS = 10
MAX_TITLE_LENGTH = 60
NEARLY_FULL = 0.8

_EIGHTHS = " ▏▎▍▌▋▊▉"
SCOPE_LABELS = {"lane": "Budget", "cap": "Cap", "repository": "All lanes"}
NO_BUDGET = "none; `budget:` in the settings sets one"
_REWARD_LOOKS: dict[Reward, tuple[str, str]] = {  # the words and the style
    "primary": ("progress", "good"),
    "secondary": ("some progress", "good"),
    "weak": ("little progress", "warn"),
    "none": ("no progress", "muted"),
    "negative": ("no progress", "bad"),
}
_EVENT_LABELS = {
    "accepted_patch": "",  # the verdict already shows this
    "metric_target_progress": "",  # the metric's figures already show this
    "validator_added": "new tests",
    "failure_cause_classified": "a confirmed lesson",
    "new_failure": "a new kind of failure",
    "non_reproducible_output": "a flaky check",
    "cost_without_new_evidence": "",  # "no progress" already says this
    "false_done_claim": "said it was done, and was not",
    "violated_gate": "did what it may not do unasked",
}


def gauge(share: float) -> str:
    """Return a text progress bar for a share between 0 and 1."""
    whole, eighths = divmod(int(max(0, min(share, 1)) * GAUGE_CELLS * 8), 8)
    return ("█" * whole + _EIGHTHS[eighths].strip()).ljust(GAUGE_CELLS, "░")


def spent_share(balance: BudgetBalance, name: str) -> tuple[float, str]:
    """Return the spent share of the budget's dimension `name`, and the style for that share."""
    return _with_style(1 if balance.exhausted_dimension([name]) else balance.spent.get(name, 0) / balance.budget[name])


def budget_tab(lane: LaneView, now: float, *, any_estimated: bool) -> list[Paragraph]:
    """Return the Budget tab of a whole lane. `any_estimated` says whether any lane's cost is an estimate."""
    budget_view = lane.budget_view
    no_budget_text = "none, as the lane is retired" if lane.state == "retired" else NO_BUDGET
    holds = [
        "the scope is frozen: work that adds items or changes the goal" if budget_view.frozen else "",
        "its next change, as you asked" if budget_view.escalated else "",
    ]
    budget_rows = [
        row
        for each in budget_view.balances
        for row in _balance_rows(each, now, any_estimated if each.scope == "repository" else lane.spent.estimated)
    ]
    return [
        *(budget_rows or labelled("Budget", [no_budget_text], "muted")),
        *labelled("Running", [_lease_text(run) for run in lane.active if run.lease]),
        *with_label("Progress", no_reward_gauges(budget_view)),
        *labelled("ROI", [roi_text(budget_view)]),
        *labelled("Approach", budget_view.strategies[-1:]),
        *labelled("You review", holds, "warn"),
        *with_label("Metrics", list(map(metric_row, budget_view.metrics))),
        *labelled("Surfaces", [f"{name}: {goal}" for name, goal in budget_view.surfaces.items() if goal]),
        *with_label("Spent on", run_cost_rows(budget_view.run_costs)),
    ]


def _with_style(share: float) -> tuple[float, str]:
    return share, "bad" if share >= 1 else "warn" if share >= NEARLY_FULL else "accent"


def _balance_rows(balance: BudgetBalance, now: float, estimated: bool) -> list[Paragraph]:
    """Return a row with a gauge for each dimension that the budget limits."""
    rows: list[Paragraph] = []
    for name in (name for name in DIMENSIONS if name in balance.budget):
        reserved, (share, style) = balance.reserved.get(name), spent_share(balance, name)
        mark = "~" if estimated and name == USD else ""
        parts = [mark + wording.usage_text(name, balance.spent.get(name, 0), balance.budget[name])]
        parts += [f"{amount_text(name, reserved)} reserved"] if reserved else []
        parts += [] if rows else [wording.refill_text(balance, now)]
        rows.append(Paragraph(" · ".join(parts), "", "", gauge(share), style))
    if len(balance.lanes) > 1:
        rows.append(Paragraph(f"for {format_names(balance.lanes, 4)} together", "muted"))
    if balance.is_default:
        rows.append(Paragraph("the default; `budget:` in the settings replaces it", "muted"))
    return with_label(SCOPE_LABELS[balance.scope], rows)


def _lease_text(run: ActiveRun) -> str:
    assert run.lease
    amounts = amounts_text({name: amount for name, amount in run.lease.amounts.items() if name in METERED_DIMENSIONS})
    diff = f"a diff of {run.lease.max_diff_kib:g} KiB" if run.lease.max_diff_kib else ""
    limits = ", ".join(filter(None, (amounts, diff)))
    who = f"the review of run {run.number}" if run.role == "review" else f"run {run.number}"
    who = "the planner" if run.role == "plan" else who
    return f"{who}{run.item and f' on {run.item}'} " + (
        f"may spend up to {limits}" if limits else "has no limit but its time"
    )


def no_reward_gauges(budget_view: BudgetView, *, only_used: bool = False) -> list[Paragraph]:
    """Return a row for each no-reward threshold, with a gauge of how near the lane is to pausing.

    `only_used` leaves out the thresholds towards which nothing has been spent.
    """
    rows = []
    for name, threshold in budget_view.no_reward_thresholds.items():
        used = budget_view.spend_since_reward.get(name, 0)
        if only_used and not used:
            continue
        share, style = _with_style(used / threshold)
        text = f"{wording.usage_text(name, used, threshold)} without progress, before it pauses"
        rows.append(Paragraph(text, "" if used else "muted", "", gauge(share), style))
    return rows


def roi_text(budget_view: BudgetView) -> str:
    """Return this week's return on the cost, or "" if there is none or the lane's loop system has no such term."""
    roi = budget_view.roi if budget_view.shows_roi else None
    return f"{roi.roi:.2f} this week · last decision: {roi.decision.replace('_', ' ')}" if roi else ""


def metric_row(metric: MetricView) -> Paragraph:
    return Paragraph(wording.metric_text(metric), "", "", *(("✓", "good") if metric.met else ("○", "muted")))


def run_cost_rows(run_costs: tuple[RunCostRow, ...]) -> list[Paragraph]:
    """Return a row for each run: its cost in the margin, then what it worked on and what came of that."""
    costs = [format_usd(each.usd, estimated=each.estimated) for each in run_costs]
    width, rows = max(map(len, costs), default=0), []
    for each, cost in zip(run_costs, costs, strict=True):
        words, style = _progress_look(each)
        title = "" if each.title and each.title in each.reason else clip(each.title, MAX_TITLE_LENGTH) or each.item
        parts = (title, f"run {each.number}", words, each.reason, *_evidence_phrases(each.evidence))
        rows.append(Paragraph(joined(*parts), label="", mark=cost.rjust(width), mark_style=style))
    return rows


def _progress_look(run_cost: RunCostRow) -> tuple[str, str]:
    """Return words and a style for the run's reward if it counts, or else for why it does not."""
    if run_cost.reward_counts and run_cost.reward:
        return _REWARD_LOOKS[run_cost.reward]
    if run_cost.is_candidate:
        return "not landed yet", "info"
    return "not counted" if run_cost.evidence else "", "muted"


def _evidence_phrases(evidence: RewardEvidence | None) -> list[str]:
    """Return phrases for the evidence's events, changed metrics and files."""
    if evidence is None:
        return []
    return [
        *(_EVENT_LABELS.get(event, event) for event in evidence.events),
        *(f"{name} {old:g} → {new:g}" for name, (old, new) in evidence.metrics.items() if old != new),
        format_names(evidence.files, 2),
    ]
