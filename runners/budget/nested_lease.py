"""The supervisor's side of `loop-tui nested`: gives a nested run its share of the lease, and charges it."""

import time

from msgspec import Struct

from lanes.model.events import Event
from lanes.model.spending.budget import (
    METERED_DIMENSIONS,
    MINUTES,
    TOKENS,
    USD,
    Amounts,
    overrun_reason,
    subtract_amounts,
    sum_amounts,
)
from lanes.record.facts import NestedRunStarted
from lanes.record.histories.worker import HOLD_SIGNALS, WorkerHistory
from lanes.record.store import Record
from lanes.settings.agent_programs import OUTPUT_FORMATS, TEXT_FORMAT
from lanes.util.errors import LoopError, UsageError
from lanes.util.files import write_text
from lanes.util.text import format_usd, one_line
from runners.agents.base import AgentReport
from runners.agents.prices import PriceList
from runners.budget.charge import new_run_id, record_nested_end
from runners.budget.lease_monitor import RunTree
from runners.budget.usage import SESSIONS_PATH_FILE, Billing, UsageReader
from runners.logs.activity import add_note
from runners.process.channel import Channel
from runners.process.run_files import STDERR, STDOUT

MAX_DEPTH, MAX_NESTED_RUNS = 3, 8  # limits for the nested runs on one lease
NO_RUN_MESSAGE = "`nested` works only inside a run that is in flight, whose LOOP_RUN_ID it reads"


class StartNested(Struct, frozen=True, tag_field="kind", tag="start"):
    """A request for a share of the lease of `parent`. Its answer is a NestedGrant."""

    parent: str
    agent: str
    agent_kind: str
    limits: Amounts
    purpose: str
    sessions_path: str  # where the agent keeps its own session files, if it does


class NestedGrant(Struct, frozen=True):
    """A nested run that may start, and the seconds that its command gets to end when it is stopped."""

    started: NestedRunStarted
    kill_grace: float


class EndNested(Struct, frozen=True, tag_field="kind", tag="end"):
    """A request to charge a nested run whose command has ended."""

    run: str
    report: AgentReport


def shared_log_name(run: str, log: str) -> str:
    """Return the name in the channel's folder under which a nested run writes one of its logs."""
    return f"{run}.{log}"


def start_nested(record: Record, worker: str, root: str, request: StartNested) -> NestedRunStarted:
    """Take a share of the caller's lease, make the nested run's logs, and record its start."""
    repo, parent, run = record.repo, request.parent, new_run_id(time.time())
    if request.agent_kind not in OUTPUT_FORMATS or not all(amount > 0 for amount in request.limits.values()):
        raise UsageError("the format is unknown, or a limit is not above zero")
    used = _used_by(record, worker, root, parent)  # outside the transaction, because a log may be long
    with record.transaction():
        history, tree = record.history(worker), RunTree(record, root)
        _require_may_nest(history, root, parent)
        caller, lease = history.nested_runs.get(parent), history.open_runs[root].lease
        depth = caller.depth + 1 if caller else 1
        if depth > MAX_DEPTH:
            raise LoopError(f"runs nest at most {MAX_DEPTH} deep")
        if len(tree.started) >= MAX_NESTED_RUNS:
            raise LoopError(f"a run may start at most {MAX_NESTED_RUNS} nested runs")
        leased = caller.lease if caller else lease.amounts_to_share if lease else {}
        used = sum_amounts([used, tree.charged(parent)])
        share = _compute_share(request.agent_kind, leased, used, tree.reserved(parent), request.limits)
        agent, purpose = one_line(request.agent), one_line(request.purpose)
        started = NestedRunStarted(run, parent, root, depth, agent, request.agent_kind, share, purpose)
        for log in (STDOUT, STDERR):
            write_text(repo.run_dir(run) / log, "")
            Channel(repo, worker, root).share(repo.run_dir(run) / log, shared_log_name(run, log))
        if request.sessions_path:
            write_text(repo.run_dir(run) / SESSIONS_PATH_FILE, request.sessions_path)
        Billing(PriceList(Billing.load(repo.run_dir(root)).prices.own)).save(repo.run_dir(run))
        record.add(worker, started)
    _log(record, root, f"nested run started: {agent}" + (f" ({purpose})" if purpose else ""))
    return started


def end_nested(record: Record, worker: str, root: str, request: EndNested) -> None:
    """Charge a nested run, unless that has been done."""
    if ended := record_nested_end(record, worker, request.run, request.report):
        cost = "cost unknown" if ended.usd is None else format_usd(ended.usd)
        _log(record, root, f"nested run ended: {ended.outcome.replace('_', ' ')} · {cost}")


def _log(record: Record, root: str, text: str) -> None:
    add_note(record.repo, root, Event("note", text, time.time()))


def _used_by(record: Record, worker: str, root: str, parent: str) -> Amounts:
    history = record.history(worker)
    _require_may_nest(history, root, parent)
    agent_kind, began = history.open_runs[root].dialect, history.open_runs[root].started
    for stored in record.facts_of_kind(NestedRunStarted) if parent != root else ():
        if isinstance(stored.fact, NestedRunStarted) and stored.fact.run == parent:
            agent_kind, began = stored.fact.dialect, stored.at
    usage = UsageReader(record.repo, parent, agent_kind)
    while not usage.catch_up():
        pass
    return usage.used() | {MINUTES: max(0, time.time() - began) / 60}


def _compute_share(agent_kind: str, leased: Amounts, used: Amounts, reserved: Amounts, limits: Amounts) -> Amounts:
    """Return the nested run's share: what is left of the caller's lease, capped by `limits`."""
    leased = {name: leased[name] for name in METERED_DIMENSIONS if name in leased}
    if cause := overrun_reason(leased, used):
        raise LoopError(f"the run has nothing left to share: {cause}")
    # Concurrent runs use the same wall-clock minutes, so none are reserved.
    left = subtract_amounts(leased, sum_amounts([used, reserved | {MINUTES: 0}]))
    if exhausted := next((name for name, amount in left.items() if amount < 1e-6), None):
        raise LoopError(f"other nested runs hold all the {exhausted} that is left; wait, or give each of them a --max")
    unmetered = [name for name in (USD, TOKENS) if name in left and name not in limits]
    if agent_kind == TEXT_FORMAT and unmetered:
        options = " ".join(f"--max {name}=N" for name in unmetered)
        raise UsageError(
            "plain text tells no cost, so this would be charged all that the run has left; "
            f"name its --format, or say what to charge with {options}"
        )
    return left | {name: min(amount, left.get(name, amount)) for name, amount in limits.items()}


def _require_may_nest(history: WorkerHistory, root: str, parent: str) -> None:
    """Raise LoopError unless the calling run is in flight and its worker has no hold, current or pending."""
    if root not in (run.id for run in history.active_runs) or parent not in (root, *history.nested_runs):
        raise LoopError(NO_RUN_MESSAGE)
    if history.hold:
        raise LoopError(f"no nested run starts while the lane is {history.hold.state}")
    if waiting := history.pending_signals(*HOLD_SIGNALS, "split_loop"):
        raise LoopError(f"no nested run starts, because the operator has sent {waiting[0].signal.name}")
