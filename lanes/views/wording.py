"""Formats lanes as text, so that the screen and `status` use the same words."""

from collections.abc import Sequence

from lanes.model.budget import DIMENSIONS, MINUTES, REVIEW_MINUTES, USD, BudgetBalance, amount_text
from lanes.util.text import first_line, format_count, format_usd
from lanes.util.times import format_clock_time, format_duration
from lanes.views.snapshot import LaneView, MetricView, SignalView

_WAITING_STATES = ("waiting", "limited")
ACTIVE_STATES = ("running", "verifying", "stopping", *_WAITING_STATES)
_HELD_STATES = ("paused", "drained", "cancelled", "claimed", "idle")


def sort_lanes(lanes: Sequence[LaneView]) -> list[LaneView]:
    """Sort lanes for display: those that need the operator, then active, held, other and retired ones.

    The sort is stable, so that rows seldom move.
    """
    return sorted(
        lanes,
        key=lambda lane: (
            not lane.needs_you,
            lane.state not in ACTIVE_STATES,
            lane.state not in _HELD_STATES,
            lane.state == "retired",
        ),
    )


def needs_you_text(count: int) -> str:
    """Return text such as `2 need you`."""
    return f"{count} {'needs' if count == 1 else 'need'} you"


def active_counts_text(states: Sequence[str]) -> list[str]:
    """Return counts such as `2 running` and `1 waiting`. A lane at a usage limit counts as waiting."""
    waiting = sum(state in _WAITING_STATES for state in states)
    counts = {"running": sum(state in ACTIVE_STATES for state in states) - waiting, "waiting": waiting}
    return [f"{count} {word}" for word, count in counts.items() if count]


def age_text(lane: LaneView, now: float) -> str:
    """Return how long the lane has been in its state.

    For a lane that is cut off, the time stops when its state was last known.
    """
    return "" if lane.since is None else format_duration(((lane.cut_off and lane.known_at) or now) - lane.since)


def seen_text(lane: LaneView, now: float) -> str:
    """Return how long ago another machine's lane was last seen, or "" for a local lane."""
    return "" if lane.known_at is None else f"seen {format_duration(now - lane.known_at)} ago"


def host_text(lane: LaneView, now: float) -> str:
    """Return the lane's host, whether it is cut off, and when its state was last known."""
    known = (
        ""
        if lane.known_at is None
        else f"as of {format_clock_time(lane.known_at, now)}, {format_duration(now - lane.known_at)} ago"
    )
    return " · ".join(filter(None, [lane.host, "cut off" if lane.cut_off else "", known]))


def run_count_text(lane: LaneView) -> str:
    """Return the run count as `used/limit`, as `used` if there is no limit, or "" if there is no count."""
    return f"{lane.count.used}/{lane.count.limit}" if lane.count else "" if lane.used is None else str(lane.used)


def items_text(lane: LaneView) -> str:
    """Return checklist progress as `done/total`. Only a lane's first worker shows it."""
    return f"{lane.item_counts.done}/{lane.item_counts.total}" if lane.item_counts and not lane.slot else ""


def cost_text(lane: LaneView) -> str:
    """Return the lane's cost. A trailing + stands for the run in progress, whose cost is known only when it ends."""
    spent = lane.spent
    if spent.usd is not None and not lane.runs:
        return ""
    in_flight = lane.output_at is not None and spent.usd is not None and not spent.partial
    prefix = "~" if spent.estimated else ""
    suffix = "+" if in_flight else ""
    return prefix + format_usd(spent.usd, partial=spent.partial) + suffix


def total_cost_text(lanes: Sequence[LaneView], balance: BudgetBalance | None) -> str:
    """Return the cost of all lanes or, if the repository has a dollar budget, what is spent of it this period."""
    known = [lane.spent.usd for lane in lanes if lane.spent.usd is not None and lane.runs]
    mark = "~" if any(lane.spent.estimated for lane in lanes) else ""
    partial = any(lane.spent.partial for lane in lanes)
    label = " API-equivalent" if any(lane.spent.subscription for lane in lanes) else ""
    if balance and USD in balance.budget:
        spent = format_usd(balance.spent.get(USD, 0), partial=partial)
        return f"{mark}{spent} of {budget_limit_text(USD, balance.budget[USD])}{_period_suffix(balance)}{label}"
    if not known and any(lane.spent.usd is None for lane in lanes):
        return "cost unknown"
    return mark + format_usd(sum(known), partial=partial) + label


def budget_limit_text(dimension: str, amount: float) -> str:
    """Format a limit of the budget dimension `name`, with no trailing `.00`."""
    return amount_text(dimension, amount).removesuffix(".00")


def usage_text(dimension: str, used: float, limit: float) -> str:
    """Format how much of a limit is used, such as `$4.10 of $30` or `2 of 5 runs`."""
    part, whole = amount_text(dimension, used), budget_limit_text(dimension, limit)
    is_in_seconds = (
        dimension in (MINUTES, REVIEW_MINUTES) and limit < 1 <= used
    )  # only the limit is, so keep both units
    return f"{part if is_in_seconds else part.partition(' ')[0]} of {whole}"


def main_dimension(balance: BudgetBalance) -> str:
    """Return the dimension that represents the budget: one that is used up, else dollars, else the fullest."""
    fullest = min(balance.budget, key=lambda name: balance.unspent(name) / (balance.budget[name] or 1))
    return balance.exhausted_dimension() or (USD if USD in balance.budget else fullest)


def balance_text(balance: BudgetBalance, now: float) -> str:
    """Return what is spent in each dimension of the budget, and when it refills."""
    names = (name for name in DIMENSIONS if name in balance.budget)
    usages = ", ".join(usage_text(name, balance.spent.get(name, 0), balance.budget[name]) for name in names)
    return f"{usages} spent; {refill_text(balance, now)}"


def refill_text(balance: BudgetBalance, now: float) -> str:
    return f"refills {format_clock_time(balance.refills, now)}" if balance.refills else "no refill"


def metric_text(metric: MetricView) -> str:
    value = "not measured yet" if metric.value is None else f"{metric.value:g}"
    return f"{metric.name}: {value} · target {'≥' if metric.better == 'higher' else '≤'} {metric.target:g}"


def _period_suffix(balance: BudgetBalance) -> str:
    return f"/{balance.period}" if balance.period else ""


def spending_parts(lanes: Sequence[LaneView], balance: BudgetBalance | None) -> list[str]:
    """Return the total cost, followed by the use of the budget's main dimension if that is not dollars."""
    other = []
    if balance and (name := main_dimension(balance)) != USD:
        other = [usage_text(name, balance.spent.get(name, 0), balance.budget[name]) + _period_suffix(balance)]
    return [total_cost_text(lanes, balance), *other]


def totals_parts(lanes: Sequence[LaneView], balance: BudgetBalance | None) -> list[str]:
    """Return the parts of the totals line: runs, landings, unverified runs and spending."""
    runs, landings = sum(lane.runs for lane in lanes), sum(lane.landings for lane in lanes)
    external_runs = sum(lane.unverified_runs for lane in lanes)
    own_parts = [format_count(runs, "run"), f"{landings} landed"] if runs or not external_runs else []
    parts = list(own_parts)
    if external_runs:
        parts.append(f"{external_runs} unverified" if own_parts else format_count(external_runs, "unverified run"))
    return [*parts, *spending_parts(lanes, balance)]


def activity_text(lane: LaneView, now: float) -> tuple[str, str]:
    """Return what the lane is doing and, separately, a time that must stay visible if the line is truncated."""
    if lane.cut_off:
        return "cut off", seen_text(lane, now)
    if lane.state == "running" and lane.latest_event and lane.output_at is not None:
        event_text = f"{lane.latest_event.name} {first_line(lane.latest_event.text)}".strip()
        silence = now - lane.output_at
        return " · ".join(
            filter(None, (lane.pending_hold, event_text))
        ), f"{format_duration(silence)} ago" if silence >= 4 else ""
    if lane.until is None or lane.state == "limited":
        return lane.reason, _next_start_text(lane, now)
    left = format_duration(lane.until - now + 0.999)
    if lane.state == "stopping":
        return lane.reason, f"SIGKILL in {left}" if lane.until > now else "SIGKILL sent"
    return lane.reason, f"next in {left}"


def _next_start_text(lane: LaneView, now: float) -> str:
    """Describe a missed start, or else the next start if the lane is idle and so would really run."""
    if lane.schedule and lane.schedule.missed is not None:
        return f"missed {format_clock_time(lane.schedule.missed, now)}"
    return f"starts {format_clock_time(lane.schedule.next, now)}" if lane.schedule and lane.state == "idle" else ""


def schedule_text(lane: LaneView, now: float) -> str:
    if (schedule := lane.schedule) is None:
        return ""
    missed = "" if schedule.missed is None else f" · missed {format_clock_time(schedule.missed, now)}"
    return f"{schedule.scheduler}, {schedule.cron} · next start {format_clock_time(schedule.next, now)}{missed}"


def lock_text(lane: LaneView, now: float, *, brief: bool = False) -> str:
    lock = lane.lock
    if lock is None:
        return "free"
    holder = "ours" if brief and lock.ours else lock.holder
    return f"{'stale ' if lock.stale else ''}{format_duration(now - lock.since)}, {holder}"


def receipt_state_text(signal: SignalView) -> str:
    """Return the signal's state in words. A message that the agent has yet to get reads as "stored"."""
    if signal.state == "requested" and signal.name == "steer":
        return "stored" if signal.reason else "stored for the next tool call or prompt"
    if signal.state == "requested" and signal.name in ("answer", "replan"):
        return "stored for the next run"
    return signal.state.replace("_", " ")


def receipt_text(lane: str, signal: SignalView) -> str:
    """Return a one-line receipt for a signal: the lane, the signal's name, its state and any reason."""
    text = f"{lane}: {signal.name.removesuffix('_after_current')} {receipt_state_text(signal)}"
    return f"{text} ({signal.reason})" if signal.reason else text
