"""How a lane is put into words, the same on the screen and in `status`."""

from collections.abc import Sequence

from lanes.budget import DIMENSIONS, MINUTES, REVIEW_MINUTES, USD, Envelope, amount_text
from lanes.text import counted, first_line, money
from lanes.times import clock_time, span
from lanes.views import LaneView, MetricView, SignalView

_RESTING = ("waiting", "limited")
MOVING = ("running", "verifying", "stopping", *_RESTING)
_HELD = ("paused", "drained", "cancelled", "claimed", "idle")


def in_order(lanes: Sequence[LaneView]) -> list[LaneView]:
    """Those that need the operator first. Within a group a lane keeps its place, so that rows seldom move."""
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
    return f"{count} need{'s' * (count == 1)} you"


def going(states: Sequence[str]) -> list[str]:
    """How many lanes go on by themselves. One that waits out a limit is not said to run."""
    resting = sum(state in _RESTING for state in states)
    counts = {"running": sum(state in MOVING for state in states) - resting, "waiting": resting}
    return [f"{count} {word}" for word, count in counts.items() if count]


def age(lane: LaneView, now: float) -> str:
    """Of a lane that is cut off, nobody knows that it still is in that state."""
    return "" if lane.since is None else span(((lane.cut_off and lane.known_at) or now) - lane.since)


def seen_text(lane: LaneView, now: float) -> str:
    return "" if lane.known_at is None else f"seen {span(now - lane.known_at)} ago"


def host_text(lane: LaneView, now: float) -> str:
    """Where it is, and how old our knowledge of it is."""
    known = "" if lane.known_at is None else f"as of {clock_time(lane.known_at, now)}, {span(now - lane.known_at)} ago"
    return " · ".join(filter(None, [lane.host, "cut off" * lane.cut_off, known]))


def run_budget(lane: LaneView) -> str:
    return f"{lane.count.used}/{lane.count.limit}" if lane.count else "" if lane.used is None else str(lane.used)


def items(lane: LaneView) -> str:
    return f"{lane.boxes.done}/{lane.boxes.total}" if lane.boxes and not lane.slot else ""


def cost(lane: LaneView) -> str:
    """A trailing + stands for the run in flight, whose cost is known only when it ends."""
    spent = lane.spent
    if spent.usd is not None and not lane.runs:
        return ""
    in_flight = lane.output_at is not None and spent.usd is not None and not spent.partial
    return "~" * spent.estimated + money(spent.usd, partial=spent.partial) + "+" * in_flight


def total_cost(lanes: Sequence[LaneView], envelope: Envelope | None) -> str:
    """Against the repository's budget, it is what that has been charged in its period."""
    known = [lane.spent.usd for lane in lanes if lane.spent.usd is not None and lane.runs]
    mark, partial = "~" * any(lane.spent.estimated for lane in lanes), any(lane.spent.partial for lane in lanes)
    label = " API-equivalent" if any(lane.spent.subscription for lane in lanes) else ""
    if envelope and USD in envelope.budget:
        spent = money(envelope.spent.get(USD, 0), partial=partial)
        return f"{mark}{spent} of {limit_text(USD, envelope.budget[USD])}{_per(envelope)}{label}"
    if not known and any(lane.spent.usd is None for lane in lanes):
        return "cost unknown"
    return mark + money(sum(known), partial=partial) + label


def limit_text(name: str, amount: float) -> str:
    return amount_text(name, amount).removesuffix(".00")


def share_text(name: str, used: float, limit: float) -> str:
    """Such as `$4.10 of $30` or `2 of 5 runs`."""
    part, whole = amount_text(name, used), limit_text(name, limit)
    is_in_seconds = name in (MINUTES, REVIEW_MINUTES) and limit < 1 <= used  # the limit alone
    return f"{part if is_in_seconds else part.partition(' ')[0]} of {whole}"


def gauged(envelope: Envelope) -> str:
    """The dimension that stands for the whole budget: one that is spent, else dollars, else the fullest."""
    fullest = min(envelope.budget, key=lambda name: envelope.left(name) / (envelope.budget[name] or 1))
    return envelope.used_up() or (USD if USD in envelope.budget else fullest)


def envelope_text(envelope: Envelope, now: float) -> str:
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
    """The money, and the fullest part of the budget if that is another."""
    other = []
    if envelope and (name := gauged(envelope)) != USD:
        other = [share_text(name, envelope.spent.get(name, 0), envelope.budget[name]) + _per(envelope)]
    return [total_cost(lanes, envelope), *other]


def totals(lanes: Sequence[LaneView], envelope: Envelope | None) -> list[str]:
    runs, landings = sum(lane.runs for lane in lanes), sum(lane.landings for lane in lanes)
    others = sum(lane.unverified_runs for lane in lanes)
    ours = [counted(runs, "run"), f"{landings} landed"] if runs or not others else []
    return [
        *ours,
        *[f"{others} unverified" if ours else counted(others, "unverified run")] * bool(others),
        *spending(lanes, envelope),
    ]


def now_text(lane: LaneView, now: float) -> tuple[str, str]:
    """What the lane is doing, and a time that must stay in sight when the line is cut."""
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
    """Only where the lane will not just stand down."""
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
    if signal.state == "requested" and signal.name == "steer":
        return "stored" if signal.reason else "stored for the next tool call or prompt"
    if signal.state == "requested" and signal.name in ("answer", "replan"):
        return "stored for the next run"
    return signal.state.replace("_", " ")


def receipt_text(lane: str, signal: SignalView) -> str:
    text = f"{lane}: {signal.name.removesuffix('_after_current')} {receipt_state(signal)}"
    return f"{text} ({signal.reason})" if signal.reason else text
