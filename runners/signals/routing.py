"""Decides which worker gets a signal in a lane whose items have workers of their own."""

from msgspec import structs

from lanes.model.worker_names import is_item_worker, is_named_after_item, item_worker, lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import Signal
from lanes.record.signals.types import Recipient
from lanes.settings.values import suggestion
from lanes.state.items import LaneItems
from lanes.state.worker import Worker
from lanes.util.errors import UsageError
from lanes.util.text import format_names, one_line
from runners.signals.validate import why_not_accept_yet


def worker_of_item(reader: RepoReader, lane: str | None, item_id: str) -> str:
    """Return the worker of the item with this id, in any letter case. Raises UsageError if there is not exactly one."""
    repo_state = reader.read_repo()
    lanes = [reader.read_named_worker(lane_of(name)) for name in repo_state.select_lanes([lane] if lane else None)]
    if problem := next(
        (each.files.problem for each in lanes if each.spec.shares_checklist and each.files.problem), None
    ):
        raise UsageError(problem)
    workers: dict[str, list[str]] = {}
    for items in map(LaneItems, lanes):
        for item in items.own:
            workers.setdefault(item.id, []).append(items.worker_of(item.id))
    if not workers:
        raise UsageError("no lane here has items of its own; that takes a plan and the `workers` setting")
    found = workers.get(item_id) or [name for key in workers if key.lower() == item_id.lower() for name in workers[key]]
    if not found:
        raise UsageError(f"there is no item `{one_line(item_id, 60)}`; {suggestion(item_id, workers)}")
    if len(found) > 1:
        raise UsageError(f"several lanes have {item_id}; say which with --lane: {', '.join(map(lane_of, found))}")
    return found[0]


def route(reader: RepoReader, name: str, signal: Signal) -> tuple[str, Signal]:
    """Return the worker that gets a signal which was sent to this lane or item, and the signal as it is to get it."""
    lane, recipient = lane_of(name), signal.declared.recipient
    if not any(map(is_item_worker, (name, *reader.read_repo().histories_of(lane)))):
        return name, signal
    run = reader.record.run(signal.run) if signal.run else None
    owner = run.lane if run and lane_of(run.lane) == lane else None
    if recipient is Recipient.LANE or signal.refund or signal.strategy:
        return lane, structs.replace(signal, run="") if owner else signal
    if name != lane:
        return name, signal
    if owner and run and signal.name == "cancel":  # it is the lane's, unless it comes too late for its run
        return lane, structs.replace(signal, run="") if run.id in reader.record.history(owner).open_runs else signal
    return owner or _choose(reader, reader.read_named_worker(lane), signal), signal


def _choose(reader: RepoReader, lane: Worker, signal: Signal) -> str:
    """Return the one item that a signal can mean, or else the lane. Raises UsageError if it can mean several."""
    names: list[str] = []
    if signal.declared.recipient is Recipient.ASKER and not lane.block:
        names = list(lane.item_blocks)
    elif signal.declared.recipient is Recipient.WITH_WORK:
        held = [name for name, each in lane.histories.items() if each.candidates]
        names = held or [name for name, each in lane.histories.items() if each.has_unlanded_work]
    if len(names) > 1 and signal.name in ("accept", "verify"):  # neither carries words that could reach the wrong item
        return min(names, key=lambda name: why_not_accept_yet(reader.read_named_worker(name)) is not None)
    if len(names) > 1:
        raise UsageError(
            f"say which item with --item: {format_names([lane.histories[name].item for name in names], 8)}"
        )
    return names[0] if names else lane.name


def copies_for_items(reader: RepoReader, name: str, signal: Signal) -> dict[str, Signal]:
    """Return, by worker, the copies that the items get of a signal to their whole lane.

    A worker of release 0.1 gives up an item that is skipped, so the item's own worker gets a copy of that too.
    """
    if signal.name == "skip_item" and not is_named_after_item(name) and (item := reader.read_named_worker(name).item):
        return {item_worker(lane_of(name), item.id): signal}
    if is_item_worker(name) or signal.name not in ("resume", "run_now", "cancel"):
        return {}
    if signal.name == "cancel":  # an item in a conversation is outside its lane's process, so it answers for itself
        histories = reader.read_repo().histories_of(name).items()
        return {each: Signal("cancel") for each, history in histories if each != name and history.live_attach}
    items = map(reader.read_named_worker, reader.read_repo().worker_names(name)[1:])
    if signal.name == "run_now":
        return {each.name: signal for each in items if each.is_working and not each.history.open_runs}
    held = (each for each in items if each.history.hold or (each.block_is_ours and not each.is_run_budget_spent))
    return {each.name: Signal("resume") for each in held}
