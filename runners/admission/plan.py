"""Works out the state of each item of a lane's plan, and which of them start next."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from lanes.model.types import Item, ItemState
from lanes.record.facts import StartOptions, SupervisorStopped
from lanes.record.histories.worker import DECISION_SIGNALS, WorkerHistory
from lanes.record.run import IMPLEMENT
from lanes.state.items import LaneItems
from lanes.state.planning import waiting_proposals
from lanes.state.worker import Worker
from lanes.util.globs import globs_intersect
from lanes.util.text import first_line, format_count, format_names
from runners.admission.after_run import rest_after


class ItemStatus(NamedTuple):
    """An item's state, with the reason to show."""

    state: ItemState
    reason: str = ""
    waits_for: tuple[str, ...] = ()  # the items that must come first
    until: float | None = None  # when its wait ends by itself


class PlannedItem(NamedTuple):
    """One item, with its worker and how it stands."""

    item: Item
    worker: str
    history: WorkerHistory
    status: ItemStatus


class Plan:
    """A lane's items at one moment.

    `lane` is the lane's own worker. `options` are those of the start that asks, or None for a mere view.
    """

    def __init__(self, lane: Worker, now: float, options: StartOptions | None = None) -> None:
        self.lane, self.items, self._now = lane, LaneItems(lane), now
        supervisor = lane.history.supervisor if lane.is_working else None
        options = supervisor.options if supervisor else options
        # The operator's start ends the waits, and any start tries again what was refused.
        self._started_at = supervisor.since if supervisor else math.inf if options else 0
        self._waits_ended_at = max(
            lane.lane_history.woken_at,
            0 if options and options.scheduled else self._started_at,
            *(each.review.requested_at for each in lane.worker_histories),
        )
        self._changed_at = max(each.settled_at for each in lane.worker_histories)
        self._to_change = {key for each in waiting_proposals(lane) for key in each.fact.changes.affected_ids}
        self.rows = [
            PlannedItem(item, self.items.worker_of(item.id), self.items.history_of(item.id), self._status_of(item))
            for item in self.items.own
        ]

    def in_state(self, *states: ItemState) -> list[PlannedItem]:
        return [row for row in self.rows if row.status.state in states]

    @cached_property
    def chain_lengths(self) -> dict[str, int]:
        return self.items.chain_lengths()

    def next_to_start(self) -> Iterator[PlannedItem]:
        """Yield the ready items in the order in which to start them, without any whose paths overlap a running one's.

        Those that the operator moved up come first, then those that are begun, then those on the longest chain.
        A revision, or an item that is handed back, starts whatever it overlaps, because the operator is waiting for it.
        """
        taken = [path for row in self.in_state("running", "verifying") for path in row.item.listed("paths")]

        def place(row: PlannedItem) -> tuple[float, bool, int]:
            history = row.history
            return -history.item_history.moved_up_at, not history.has_unlanded_work, -self.chain_lengths[row.item.id]

        for row in sorted(self.in_state("ready"), key=place):
            paths = row.item.listed("paths")
            if row.history.is_owed_a_run or not _overlap(paths, taken):
                taken += paths
                yield row

    def slots_at_rest(self) -> dict[int, float]:
        """Return until when each slot rests after its last run, which it does only if `wait` is set."""
        runs = (each.last_run for each in self.lane.worker_histories)
        ends = sorted((run.ended, run.slot) for run in runs if run and run.ended and run.role == IMPLEMENT)
        rests = {slot: ended + (self.lane.settings.wait or 0) for ended, slot in ends if ended > self._waits_ended_at}
        return {slot: until for slot, until in rests.items() if until > self._now}

    def describe_standstill(self) -> str:
        """Say why no item can run."""
        held, blocked = (self.in_state(state) for state in ("review", "blocked"))
        parts = []
        if held:
            parts.append(f"{_names(held)} {'is' if len(held) == 1 else 'are'} ready for review")
        if blocked:
            parts.append(
                f"{_names(blocked)} {'is' if len(blocked) == 1 else 'are'} blocked: {blocked[0].status.reason}"
            )
        if waiting := self.in_state("waiting"):
            first = f"{waiting[0].item.id} {waiting[0].status.reason}"
            parts.append(
                f"{format_count(len(waiting), 'more item')} cannot start" if parts else f"no item is ready: {first}"
            )
        return "; ".join(parts) or "no item is left"

    def _status_of(self, item: Item) -> ItemStatus:
        history, worker = self.items.history_of(item.id), self.items.worker_of(item.id)
        if item.done:
            return ItemStatus("landed")
        if history.item_history.is_skipped:
            return ItemStatus("skipped")
        if item.id in self.lane.items_taken:
            return ItemStatus("waiting", "belongs to another lane")
        return (
            self._at_work(worker, history) or self._needing_operator(worker, history) or self._not_begun(item, history)
        )

    def _at_work(self, worker: str, history: WorkerHistory) -> ItemStatus | None:
        phase, supervisor = history.phase, history.supervisor
        is_lanes_own = worker == self.lane.name
        if supervisor and (history.open_runs or not is_lanes_own):
            if not (self.lane.is_supervised if is_lanes_own else worker in self.lane.supervised_items):
                return ItemStatus("blocked", "its loop-tui process died; start the lane again")
            if phase and phase.state == "verifying":
                return ItemStatus("verifying", phase.reason)
            if supervisor.options.runs != 0 or supervisor.options.attach:
                return ItemStatus(
                    "running", phase.reason if phase else "starting", until=phase.until if phase else None
                )
        if decisions := history.pending_signals(*DECISION_SIGNALS):
            return ItemStatus("verifying", f"`{decisions[0].signal.name}` is being carried out")
        return None

    def _needing_operator(self, worker: str, history: WorkerHistory) -> ItemStatus | None:
        if block := self.lane.item_blocks.get(worker):
            return ItemStatus("blocked", first_line(block.question) or f"{block.path} is empty")
        if history.has_finished_item:
            last = list(history.candidates.values())[-1]
            built_on = history.workspace.built_on if history.workspace else ()
            below = tuple(each for each in built_on if each in self.items.by_id and not self.items.is_closed(each))
            return ItemStatus("waiting" if last.cleared else "review", last.reason, below)
        if history.hold and worker != self.lane.name:
            return ItemStatus("blocked", history.hold.reason or f"it was {history.hold.state}; retry it to go on")
        stop = self._unanswered_stop(worker, history)
        return ItemStatus("blocked", stop.reason) if stop and stop.refused else None

    def _not_begun(self, item: Item, history: WorkerHistory) -> ItemStatus:
        dependencies, last = self.items.dependencies_of(item.id), history.last_run
        if item.id in self._to_change:
            return ItemStatus("waiting", "waits for your decision on a change to it")
        if dependencies.unmet:
            return ItemStatus("waiting", dependencies.reason, dependencies.unmet)
        stop = self._unanswered_stop(self.items.worker_of(item.id), history)
        if stop and stop.idle and not stop.runs and (history.since or 0) > self._changed_at:
            return ItemStatus("waiting", stop.reason, dependencies.held)
        is_blameless = last and (
            last.outcome in ("lost", "cancelled") or (last.outcome, last.verdict) == ("success", None)
        )
        if last and last.ended and last.ended > self._woken_at(history, self._waits_ended_at) and not is_blameless:
            rest = rest_after(last, history, self.lane.settings)
            if last.ended + rest.seconds > self._now:
                return ItemStatus("waiting", rest.reason, until=last.ended + rest.seconds)
        return ItemStatus("ready", "its next run gets the comments" if history.review.is_revising else "")

    def _unanswered_stop(self, worker: str, history: WorkerHistory) -> SupervisorStopped | None:
        """Return how the item's last supervisor stopped, unless a start or a signal has come since."""
        woken_at = self._woken_at(history, max(self._started_at, self.lane.lane_history.woken_at))
        return history.last_stop if worker != self.lane.name and (history.since or 0) >= woken_at else None

    @staticmethod
    def _woken_at(history: WorkerHistory, lane_woken_at: float) -> float:
        """Return when the operator last gave the item a reason to run at once."""
        signals = (sent for sent in history.sent_signals if sent.state != "refused")
        times = (sent.sent_at for sent in signals if sent.signal.declared.restarts or sent.signal.name == "run_now")
        return max([lane_woken_at, *times])


def _overlap(paths: Iterable[str], others: Iterable[str]) -> bool:
    """Return whether two lists of files, folders or globs can name the same file."""

    def globs(path: str) -> tuple[str, str]:
        return path.rstrip("/"), f"{path.rstrip('/')}/**"

    pairs = ((one, other) for path in paths for each in others for one in globs(path) for other in globs(each))
    return any(globs_intersect(one, other) for one, other in pairs)


def _names(rows: list[PlannedItem]) -> str:
    return format_names([first_line(row.item.id, 40) for row in rows])
