"""Formats lanes as text, so that the screen and `status` use the same words."""

from collections.abc import Sequence

from lanes.budget import DIMENSIONS, MINUTES, REVIEW_MINUTES, USD, Envelope, amount_text
from lanes.text import counted, first_line, money
from lanes.times import clock_time, span
from lanes.views import LaneView, MetricView, SignalView

_RESTING = ("waiting", "limited")
MOVING = ("running", "verifying", "stopping", *_RESTING)
_HELD = ("paused", "drained", "cancelled", "claimed", "idle")


def in_order(lanes: Sequence[LaneView]) -> list[LaneView]:
    """Sort lanes for display: those that need the operator, then active, held, other and retired ones.

    The sort is stable, so that rows seldom move.
    """
    return sorted(
        lanes,
        key=lambda lane: (
            not lane.needs_you,
            lane.state not in MOVING,
            lane.state not in _HELD,
            lane.state == "retired",
        ),
    )


def needing(count: int) -> str:
    """Return text such as `2 need you`."""
    return f"{count} {'needs' if count == 1 else 'need'} you"


def going(states: Sequence[str]) -> list[str]:
    """Return counts such as `2 running` and `1 waiting`. A lane at a usage limit counts as waiting."""
    resting = sum(state in _RESTING for state in states)
    counts = {"running": sum(state in MOVING for state in states) - resting, "waiting": resting}
    return [f"{count} {word}" for word, count in counts.items() if count]


def age(lane: LaneView, now: float) -> str:
    """Return how long the lane has been in its state.

    For a lane that is cut off, the time stops when its state was last known.
    """
    return "" if lane.since is None else span(((lane.cut_off and lane.known_at) or now) - lane.since)


def seen_text(lane: LaneView, now: float) -> str:
    """Return how long ago another machine's lane was last seen, or "" for a local lane."""
    return "" if lane.known_at is None else f"seen {span(now - lane.known_at)} ago"


def host_text(lane: LaneView, now: float) -> str:
    """Return the lane's host, whether it is cut off, and when its state was last known."""
    known = "" if lane.known_at is None else f"as of {clock_time(lane.known_at, now)}, {span(now - lane.known_at)} ago"
    return " · ".join(filter(None, [lane.host, "cut off" if lane.cut_off else "", known]))


def run_budget(lane: LaneView) -> str:
    """Return the run count as `used/limit`, as `used` if there is no limit, or "" if there is no count."""
    return f"{lane.count.used}/{lane.count.limit}" if lane.count else "" if lane.used is None else str(lane.used)


def items(lane: LaneView) -> str:
    """Return checklist progress as `done/total`. Only a lane's first worker shows it."""
    return f"{lane.boxes.done}/{lane.boxes.total}" if lane.boxes and not lane.slot else ""


def cost(lane: LaneView) -> str:
    """Return the lane's cost. A trailing + stands for the run in progress, whose cost is known only when it ends."""
    spent = lane.spent
    if spent.usd is not None and not lane.runs:
        return ""
    in_flight = lane.output_at is not None and spent.usd is not None and not spent.partial
    prefix = "~" if spent.estimated else ""
    suffix = "+" if in_flight else ""
    return prefix + money(spent.usd, partial=spent.partial) + suffix


def total_cost(lanes: Sequence[LaneView], envelope: Envelope | None) -> str:
    """Return the cost of all lanes or, if the repository has a dollar budget, what is spent of it this period."""
    known = [lane.spent.usd for lane in lanes if lane.spent.usd is not None and lane.runs]
    mark = "~" if any(lane.spent.estimated for lane in lanes) else ""
    partial = any(lane.spent.partial for lane in lanes)
    label = " API-equivalent" if any(lane.spent.subscription for lane in lanes) else ""
    if envelope and USD in envelope.budget:
        spent = money(envelope.spent.get(USD, 0), partial=partial)
        return f"{mark}{spent} of {limit_text(USD, envelope.budget[USD])}{_per(envelope)}{label}"
    if not known and any(lane.spent.usd is None for lane in lanes):
        return "cost unknown"
    return mark + money(sum(known), partial=partial) + label


def limit_text(name: str, amount: float) -> str:
    """Format a limit of the budget dimension `name`, with no trailing `.00`."""
    return amount_text(name, amount).removesuffix(".00")


def share_text(name: str, used: float, limit: float) -> str:
    """Format how much of a limit is used, such as `$4.10 of $30` or `2 of 5 runs`."""
    part, whole = amount_text(name, used), limit_text(name, limit)
    is_in_seconds = name in (MINUTES, REVIEW_MINUTES) and limit < 1 <= used  # only the limit is, so keep both units
    return f"{part if is_in_seconds else part.partition(' ')[0]} of {whole}"


def gauged(envelope: Envelope) -> str:
    """Return the dimension that represents the budget: one that is used up, else dollars, else the fullest."""
    fullest = min(envelope.budget, key=lambda name: envelope.left(name) / (envelope.budget[name] or 1))
    return envelope.used_up() or (USD if USD in envelope.budget else fullest)


def envelope_text(envelope: Envelope, now: float) -> str:
    """Return what is spent in each dimension of the budget, and when it refills."""
    names = (name for name in DIMENSIONS if name in envelope.budget)
    shares = ", ".join(share_text(name, envelope.spent.get(name, 0), envelope.budget[name]) for name in names)
    return f"{shares} spent; {refill_text(envelope, now)}"


def refill_text(envelope: Envelope, now: float) -> str:
    return f"refills {clock_time(envelope.refills, now)}" if envelope.refills else "no refill"


def metric_text(metric: MetricView) -> str:
    value = "not measured yet" if metric.value is None else f"{metric.value:g}"
    return f"{metric.name}: {value} · target {'≥' if metric.better == 'higher' else '≤'} {metric.target:g}"


def _per(envelope: Envelope) -> str:
    return f"/{envelope.period}" if envelope.period else ""


def spending(lanes: Sequence[LaneView], envelope: Envelope | None) -> list[str]:
    """Return the total cost, followed by the use of the budget's main dimension if that is not dollars."""
    other = []
    if envelope and (name := gauged(envelope)) != USD:
        other = [share_text(name, envelope.spent.get(name, 0), envelope.budget[name]) + _per(envelope)]
    return [total_cost(lanes, envelope), *other]


def totals(lanes: Sequence[LaneView], envelope: Envelope | None) -> list[str]:
    """Return the parts of the totals line: runs, landings, unverified runs and spending."""
    runs, landings = sum(lane.runs for lane in lanes), sum(lane.landings for lane in lanes)
    others = sum(lane.unverified_runs for lane in lanes)
    ours = [counted(runs, "run"), f"{landings} landed"] if runs or not others else []
    parts = list(ours)
    if others:
        parts.append(f"{others} unverified" if ours else counted(others, "unverified run"))
    return [*parts, *spending(lanes, envelope)]


def now_text(lane: LaneView, now: float) -> tuple[str, str]:
    """Return what the lane is doing and, separately, a time that must stay visible if the line is truncated."""
    if lane.cut_off:
        return "cut off", seen_text(lane, now)
    if lane.state == "running" and lane.doing and lane.output_at is not None:
        doing = f"{lane.doing.name} {first_line(lane.doing.text)}".strip()
        silence = now - lane.output_at
        return " · ".join(filter(None, (lane.request, doing))), f"{span(silence)} ago" if silence >= 4 else ""
    if lane.until is None or lane.state == "limited":
        return lane.reason, _next_start(lane, now)
    left = span(lane.until - now + 0.999)
    if lane.state == "stopping":
        return lane.reason, f"SIGKILL in {left}" if lane.until > now else "SIGKILL sent"
    return lane.reason, f"next in {left}"


def _next_start(lane: LaneView, now: float) -> str:
    """Describe a missed start, or else the next start if the lane is idle and so would really run."""
    if lane.schedule and lane.schedule.missed is not None:
        return f"missed {clock_time(lane.schedule.missed, now)}"
    return f"starts {clock_time(lane.schedule.next, now)}" if lane.schedule and lane.state == "idle" else ""


def schedule_text(lane: LaneView, now: float) -> str:
    if (schedule := lane.schedule) is None:
        return ""
    missed = "" if schedule.missed is None else f" · missed {clock_time(schedule.missed, now)}"
    return f"{schedule.scheduler}, {schedule.cron} · next start {clock_time(schedule.next, now)}{missed}"


def lock_text(lane: LaneView, now: float, *, brief: bool = False) -> str:
    lock = lane.lock
    if lock is None:
        return "free"
    holder = "ours" if brief and lock.ours else lock.holder
    return f"{'stale ' if lock.stale else ''}{span(now - lock.since)}, {holder}"


def receipt_state(signal: SignalView) -> str:
    """Return the signal's state in words. A message that the agent has yet to get reads as "stored"."""
    if signal.state == "requested" and signal.name == "steer":
        return "stored" if signal.reason else "stored for the next tool call or prompt"
    if signal.state == "requested" and signal.name in ("answer", "replan"):
        return "stored for the next run"
    return signal.state.replace("_", " ")


def receipt_text(lane: str, signal: SignalView) -> str:
    """Return a one-line receipt for a signal: the lane, the signal's name, its state and any reason."""
    text = f"{lane}: {signal.name.removesuffix('_after_current')} {receipt_state(signal)}"
    return f"{text} ({signal.reason})" if signal.reason else text
