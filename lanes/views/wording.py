"""Formats workers and lanes as text, so that the screen and `status` use the same words.

A function that takes a worker's view also takes the view of a whole lane.
"""

from collections.abc import Sequence

from lanes.model.review import LAST_RUN, READY_FOR_REVIEW
from lanes.model.spending.budget import DIMENSIONS, DISK, MINUTES, REVIEW_MINUTES, USD, BudgetBalance, amount_text
from lanes.model.worker_names import worker_label
from lanes.util.text import clip, first_line, format_count, format_names, format_usd
from lanes.util.times import format_clock_time, format_duration
from lanes.views.snapshot import LaneView, MetricView, SignalView, Snapshot, SpendView, WorkerView
from lanes.views.totals import WAITING_STATES, ActiveCounts, totals_of
from lanes.views.work.change_text import QUESTION, TO_REVIEW, joined
from lanes.views.work.items import state_counts

ACTIVE_STATES = ("running", "verifying", "stopping", *WAITING_STATES)
_HELD_STATES = ("paused", "drained", "cancelled", "claimed", "idle")
_SIGNAL_WORDS = {
    "pause_after_current": "pause",
    "skip_item": "skip",
    "retry_item": "retry",
    "move_up": "move up",
    "use_model": "model",
    "escalate_to_master": "escalate",
    "change_resource_envelope": "set budget",
    "change_bridge_target": "set target",
}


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


def no_lanes_text(snapshot: Snapshot, how_to_begin: str) -> str:
    """Return what to show in place of the lanes. An operator whose loop cannot be read is not told to begin one."""
    if snapshot.has_unreadable_files:
        return "No lane can be shown until the problem above is fixed."
    return f"There is no loop here yet.{how_to_begin}"


def period_text(since: float, now: float) -> str:
    """Name the period that ends now. A long one goes by its length, as its time of day could be taken for today's."""
    hours = round((now - since) / 3600)
    if now - since < 20 * 3600:
        return f"since {format_clock_time(since, now)}"
    return f"last {hours} hours" if hours < 48 else f"last {round(hours / 24)} days"


def needs_you_text(count: int) -> str:
    """Return text such as `2 need you`."""
    return f"{count} {'needs' if count == 1 else 'need'} you"


def active_counts_text(counts: ActiveCounts) -> list[str]:
    """Return counts such as `2 running` and `1 waiting`."""
    return [f"{count} {word}" for word, count in counts._asdict().items() if count]


def unconfined_lanes(workers: Sequence[WorkerView]) -> list[str]:
    """Return the names of the lanes that have no sandbox."""
    return list(dict.fromkeys(each.lane for each in workers if each.sandbox != "on" and each.state != "retired"))


def no_sandbox_text(lanes: list[str]) -> str:
    return f"no sandbox: the agents and checks of {format_names(lanes)} have all your rights"


def age_text(worker: WorkerView, now: float) -> str:
    """Return how long the worker has been in its state.

    For a worker that is cut off, the time stops when its state was last known.
    """
    return "" if worker.since is None else format_duration(((worker.cut_off and worker.known_at) or now) - worker.since)


def seen_text(worker: WorkerView, now: float) -> str:
    """Return how long ago another machine's worker was last seen, or "" for a local one."""
    return "" if worker.known_at is None else f"seen {format_duration(now - worker.known_at)} ago"


def host_text(worker: WorkerView, now: float) -> str:
    """Return the worker's host, whether it is cut off, and when its state was last known."""
    known = (
        ""
        if worker.known_at is None
        else f"as of {format_clock_time(worker.known_at, now)}, {format_duration(now - worker.known_at)} ago"
    )
    return joined(worker.host, "cut off" if worker.cut_off else "", known)


def run_count_text(worker: WorkerView) -> str:
    """Return the run count as `used/limit`, as `used` if there is no limit, or "" if there is no count."""
    return (
        f"{worker.count.used}/{worker.count.limit}" if worker.count else "" if worker.used is None else str(worker.used)
    )


def items_text(worker: WorkerView) -> str:
    """Return checklist progress as `done/total`. It is "" for an item's worker."""
    return f"{worker.item_counts.done}/{worker.item_counts.total}" if worker.item_counts and not worker.is_item else ""


def cost_text(worker: WorkerView) -> str:
    """Return the worker's cost. A trailing + stands for the run in progress, whose cost is known only when it ends."""
    spent = worker.spent
    if spent.usd == 0 and not worker.runs:
        return ""
    is_running = worker.output_at is not None or any(run.lease for run in worker.active)
    suffix = "+" if is_running and spent.usd is not None and not spent.partial else ""
    return format_usd(spent.usd, partial=spent.partial, estimated=spent.estimated) + suffix


def _total_cost_text(spent: SpendView, balance: BudgetBalance | None, *, brief: bool) -> str:
    """Return the total cost, as in `$4.10 of $30` if there is a `balance`. Pass one only if it has spent that total.

    `brief` leaves out the label that says that the figure is API-equivalent.
    """
    label = " API-equivalent" if not brief and spent.subscription else ""
    if spent.usd is None and not balance:
        return "cost unknown"
    limit = f" of {budget_limit_text(USD, balance.budget[USD])}{_period_suffix(balance)}" if balance else ""
    return format_usd(spent.usd or 0, partial=spent.partial, estimated=spent.estimated) + limit + label


def budget_limit_text(dimension: str, amount: float) -> str:
    """Format a limit of one budget dimension, with no trailing `.00`."""
    return amount_text(dimension, amount).removesuffix(".00")


def usage_text(dimension: str, used: float, limit: float) -> str:
    """Format how much of a limit is used, such as `$4.10 of $30` or `2 of 5 runs`."""
    return " of ".join(usage_parts(dimension, used, limit))


def usage_parts(dimension: str, used: float, limit: float) -> tuple[str, str]:
    """Format the amount used and its limit. The first has no unit after it, unless the limit's is another."""
    part, whole = amount_text(dimension, used), budget_limit_text(dimension, limit)
    has_two_units = dimension in (MINUTES, REVIEW_MINUTES) and limit < 1 <= used  # only the limit is in seconds
    has_two_units |= dimension == DISK and used > 0 and part.split()[-1] != whole.split()[-1]
    return part if has_two_units else part.partition(" ")[0], whole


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


def caps_of(workers: Sequence[WorkerView]) -> list[BudgetBalance]:
    """Return the caps that the workers are under, each once."""
    caps = ((worker.name.rpartition("/")[0], worker.budget_view.balance("cap")) for worker in workers)
    return list({(repository, cap.cap_id): cap for repository, cap in caps if cap}.values())


def applies_to_any(balance: BudgetBalance, workers: Sequence[WorkerView]) -> bool:
    """Return whether the repository's budget bounds any of the workers. The default does not if none reports a cost."""
    return not balance.is_default or any(worker.budget_view.balance("repository") for worker in workers)


def spending_parts(snapshot: Snapshot, *, brief: bool = False) -> list[str]:
    """Return the total cost, followed by the use of each budget and cap that this figure does not show."""
    workers, balance, spent = snapshot.workers, snapshot.balance, totals_of(snapshot).spent
    other, limit = [], None
    if balance and balance.is_default and not _covers_all_costs(workers):
        if applies_to_any(balance, workers):
            other.append(f"{_dollars_used_text([balance])}{_period_suffix(balance)} by default")
        balance = None
    if balance and USD in balance.budget:
        is_unknown = spent.usd is None and spent.partial
        if not is_unknown and format_usd(balance.spent.get(USD, 0)) == format_usd(spent.usd or 0):
            limit = balance
        else:  # as when the night has run into a new period
            other.append(_dollars_used_text([balance]) + _period_suffix(balance))
    if balance and (name := main_dimension(balance)) != USD:
        other.append(usage_text(name, balance.spent.get(name, 0), balance.budget[name]) + _period_suffix(balance))
    if caps := caps_of(workers):
        other.append(f"{_dollars_used_text(caps)} {'cap' if len(caps) == 1 else f'in {len(caps)} caps'}")
    total = _total_cost_text(spent, limit, brief=brief)
    is_repeated = caps and total == format_usd(sum(cap.spent.get(USD, 0) for cap in caps))
    needs_label = other and limit is None and spent.usd is not None
    return other if is_repeated else [f"{total} in all" if needs_label else total, *other]


def _covers_all_costs(workers: Sequence[WorkerView]) -> bool:
    """Return whether the default budget applies to some worker, and the others have spent nothing."""
    outside = [worker for worker in workers if not worker.budget_view.balance("repository")]
    return len(outside) < len(workers) and not any(worker.spent.usd for worker in outside if worker.state != "retired")


def _dollars_used_text(balances: Sequence[BudgetBalance]) -> str:
    return usage_text(USD, sum(each.spent.get(USD, 0) for each in balances), sum(each.budget[USD] for each in balances))


def totals_parts(snapshot: Snapshot) -> list[str]:
    """Return the parts of the totals line: runs, landings, unverified runs and spending."""
    totals = totals_of(snapshot)
    runs, landings, external_runs = totals.runs, totals.landings, totals.unverified_runs
    own_parts = [format_count(runs, "run"), f"{landings} landed"] if runs or not external_runs else []
    parts = list(own_parts)
    if external_runs:
        parts.append(f"{external_runs} unverified" if own_parts else format_count(external_runs, "unverified run"))
    return [*parts, *spending_parts(snapshot)]


def state_word(worker: WorkerView) -> str:
    """Return the worker's state in the word that every screen has for it."""
    if worker.state == "blocked" and worker.question:
        return QUESTION
    return TO_REVIEW if worker.state == "review" else worker.state


def activity_text(worker: WorkerView, now: float, *, marks_log: bool = False) -> tuple[str, str]:
    """Return what the worker is doing and, separately, a time that must stay visible if the line is truncated.

    `marks_log` puts `log:` before an agent's own words, which could be taken for a question to the operator.
    """
    if worker.cut_off:
        return "cut off", seen_text(worker, now)
    if isinstance(worker, LaneView) and _is_described_by_items(worker):
        counts = state_counts(worker.plan).values()
        blocked = next((each for each in worker.workers if each.needs_you and each.state != "review"), None)
        cause = f"{blocked.item}: {blocked.reason}" if blocked else ""
        time = next_run_text(worker.until, now) if worker.state == "waiting" else ""
        return joined(worker.workers[0].pending_hold, *counts, cause) or worker.reason, time
    if worker.state == "running" and worker.latest_event and worker.output_at is not None:
        event_text = f"{worker.latest_event.name} {first_line(worker.latest_event.text)}".strip()
        if marks_log and worker.latest_event.kind in ("text", "thinking"):
            event_text = f"log: {event_text}"
        silence = now - worker.output_at
        age = f"{format_duration(silence)} ago" if silence >= 4 else ""
        return joined(worker.pending_hold, event_text), age
    if worker.until is None or worker.state == "limited":
        return worker.reason, _next_start_text(worker, now)
    if worker.state == "stopping":
        return worker.reason, f"SIGKILL in {_time_left(worker.until, now)}" if worker.until > now else "SIGKILL sent"
    return worker.reason, next_run_text(worker.until, now)


def next_run_text(until: float | None, now: float) -> str:
    """Return text such as `next in 4m`, or "" if the wait has no known end."""
    return "" if until is None else f"next in {_time_left(until, now)}"


def _time_left(until: float, now: float) -> str:
    return format_duration(until - now + 0.999)  # rounded up, so that it reads 0s only at the end


def row_text(worker: WorkerView, now: float, width: int | None = None) -> tuple[str, str]:
    """Return the `activity_text`, led by any open pull request and the work that it is about.

    The title is left out for an item, whose row has it already. To fit a column of `width`, the description of the
    work is shortened, and its result stays whole.
    """
    doing, time = activity_text(worker, now, marks_log=True)
    pull = None if worker.cut_off else worker.open_pull_request
    work = (worker.work.figures if worker.is_item else worker.work.text) if worker.work else ""
    if pull and _only_waits_in_pull_request(worker):
        return joined(pull.text, work), time
    lead = pull.text if pull else ""
    if not (work and worker.work and worker.is_about_work and doing == worker.reason):
        return joined(lead, doing), time
    if width is not None and worker.state == "review" and doing == READY_FOR_REVIEW:  # the state says so
        doing = ""
    elif width is not None and not worker.is_item:
        doing = doing.removeprefix(LAST_RUN)
        room = max(width // 3, width - len(joined(lead, doing, time)) - len(" · "))
        work = work if len(work) <= room else clip(worker.work.title or work, room)
    return joined(lead, work, doing), time


def _only_waits_in_pull_request(worker: WorkerView) -> bool:
    """Return whether the reason for the worker's state adds nothing to the line about its pull request."""
    pull = worker.open_pull_request
    if not (pull and pull.is_up_to_date) or worker.until or worker.pending_hold:
        return False
    return worker.state in ("idle", "waiting", "review") and worker.needs_you == pull.needs_you


def _is_described_by_items(lane: LaneView) -> bool:
    """Return whether the lane's state is that of one of its items, and the lane has nothing more urgent to say."""
    own = lane.workers[0]
    has_own_news = own.needs_you or own.active or own.state not in ("idle", "waiting")
    return bool(lane.plan) and not has_own_news and any(each.state == lane.state for each in lane.workers[1:])


def _next_start_text(worker: WorkerView, now: float) -> str:
    """Describe a missed start, or else the next start if the worker is idle and so would really run."""
    if worker.schedule and worker.schedule.missed is not None:
        return f"missed {format_clock_time(worker.schedule.missed, now)}"
    would_run = worker.state == "idle" and not any(cap.exhausted_dimension() for cap in caps_of([worker]))
    return f"starts {format_clock_time(worker.schedule.next, now)}" if worker.schedule and would_run else ""


def schedule_text(worker: WorkerView, now: float) -> str:
    if (schedule := worker.schedule) is None:
        return ""
    missed = "" if schedule.missed is None else f" · missed {format_clock_time(schedule.missed, now)}"
    return f"{schedule.scheduler}, {schedule.cron} · next start {format_clock_time(schedule.next, now)}{missed}"


def unlanded_text(worker: WorkerView) -> str:
    """Return the worker's unlanded work with its branch, or "" if it has none. A lane names its items instead."""
    is_whole_lane = isinstance(worker, LaneView) and (worker.plan or len(worker.workers) > 1)
    return worker.unlanded if is_whole_lane or not worker.unlanded else f"{worker.unlanded} on {worker.branch}"


def built_on_text(worker: WorkerView) -> str:
    """Name the held items below an item's work, or return "" if there are none."""
    return f"{format_names(worker.built_on, 6)}, {comes_first_text(worker)}" if worker.built_on else ""


def comes_first_text(worker: WorkerView) -> str:
    """Return the clause that follows the names of the items below the worker's."""
    return "which must be merged before it" if worker.opens_pull_requests else "which must be accepted first"


def sent_back_text(worker: WorkerView) -> str:
    """Say what rejecting an item means for the held items that are built on it, or return "" if there are none."""
    names = format_names(worker.built_on_by, 6)
    return names and f"{names} must run again: {'it builds' if len(worker.built_on_by) == 1 else 'they build'} on this"


def lock_text(worker: WorkerView, now: float) -> str:
    lock = worker.lock
    if lock is None:
        return "free"
    return f"{'stale ' if lock.stale else ''}{format_duration(now - lock.since)}, {lock.holder}"


def receipt_state_text(signal: SignalView, *, verbose: bool = False) -> str:
    """Return the signal's state in words. A message that the agent has yet to get reads as "stored"."""
    if signal.state == "requested" and signal.name == "steer":
        return "stored" if signal.reason else "stored for the next tool call or prompt"
    if signal.state == "requested" and signal.name in ("answer", "replan"):
        return "stored for the next run"
    if signal.state == "requested" and verbose:
        return "requested, not acknowledged"
    return signal.state.replace("_", " ")


def signal_word(signal: SignalView) -> str:
    """Return the word by which the operator knows the signal."""
    return _SIGNAL_WORDS.get(signal.name, signal.name)


def receipt_text(lane: str, signal: SignalView) -> str:
    """Return a one-line receipt for a signal: the lane or item, the signal's name, its state and any reason."""
    text = f"{worker_label(lane, signal.item)}: {signal_word(signal)} {receipt_state_text(signal)}"
    return f"{text} ({signal.reason})" if signal.reason else text
