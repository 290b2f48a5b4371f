"""How a lane is put into words, the same on the screen and in `status`."""

from collections.abc import Sequence

from lanes.text import counted, first_line, money
from lanes.times import span
from lanes.views import LaneView, SignalView

_MOVING = ("running", "verifying", "stopping", "waiting", "limited")
_HELD = ("paused", "drained", "cancelled", "claimed", "idle")


def in_order(lanes: Sequence[LaneView]) -> list[LaneView]:
    """Those that need the operator first. Within a group a lane keeps its place, so that rows seldom move."""
    return sorted(lanes, key=lambda lane: (not lane.needs_you, lane.state not in _MOVING, lane.state not in _HELD))


def age(lane: LaneView, now: float) -> str:
    return "" if lane.since is None else span(now - lane.since)


def run_budget(lane: LaneView) -> str:
    return f"{lane.count.used}/{lane.count.limit}" if lane.count else "" if lane.used is None else str(lane.used)


def items(lane: LaneView) -> str:
    boxes = lane.task.items if lane.task else ()
    return f"{sum(item.done for item in boxes)}/{len(boxes)}" if boxes else ""


def cost(lane: LaneView) -> str:
    """A trailing + stands for the run in flight, whose cost is known only when it ends."""
    spent = lane.spent
    if spent.usd is not None and not lane.runs:
        return ""
    in_flight = lane.output_at is not None and spent.usd is not None and not spent.partial
    return money(spent.usd, partial=spent.partial) + "+" * in_flight


def total_cost(lanes: Sequence[LaneView]) -> str:
    known = [lane.spent.usd for lane in lanes if lane.spent.usd is not None and lane.runs]
    if not known and any(lane.spent.usd is None for lane in lanes):
        return "cost unknown"
    label = " API-equivalent" if any(lane.spent.subscription for lane in lanes) else ""
    return money(sum(known), partial=any(lane.spent.partial for lane in lanes)) + label


def totals(lanes: Sequence[LaneView]) -> list[str]:
    runs, landings = sum(lane.runs for lane in lanes), sum(lane.landings for lane in lanes)
    others = sum(lane.unverified_runs for lane in lanes)
    ours = [counted(runs, "run"), f"{landings} landed"] if runs or not others else []
    return [
        *ours,
        *[f"{others} unverified" if ours else counted(others, "unverified run")] * bool(others),
        total_cost(lanes),
    ]


def now_text(lane: LaneView, now: float) -> tuple[str, str]:
    """What the lane is doing, and a time that must stay in sight when the line is cut."""
    if lane.state == "running" and lane.doing and lane.output_at is not None:
        doing = f"{lane.doing.name} {first_line(lane.doing.text)}".strip()
        silence = now - lane.output_at
        return " · ".join(filter(None, (lane.request, doing))), f"{span(silence)} ago" if silence >= 4 else ""
    if lane.until is None or lane.state == "limited":
        return lane.reason, ""
    left = span(lane.until - now + 0.999)
    if lane.state == "stopping":
        return lane.reason, f"SIGKILL in {left}" if lane.until > now else "SIGKILL sent"
    return lane.reason, f"next in {left}"


def lock_text(lane: LaneView, now: float, *, brief: bool = False) -> str:
    lock = lane.lock
    if lock is None:
        return "free"
    holder = "ours" if brief and lock.ours else lock.holder
    return f"{'stale ' if lock.stale else ''}{span(now - lock.since)}, {holder}"


def receipt_state(signal: SignalView) -> str:
    if signal.state == "requested" and signal.name in ("answer", "steer", "replan"):
        return "stored for the next run"
    return signal.state.replace("_", " ")


def receipt_text(lane: str, signal: SignalView) -> str:
    text = f"{lane}: {signal.name.removesuffix('_after_current')} {receipt_state(signal)}"
    return f"{text} ({signal.reason})" if signal.reason else text
