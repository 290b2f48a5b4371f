"""Keeps a lane that opens pull requests up to date with the forge, between and beside its runs."""

import math

from msgspec import structs

from lanes.formats.plans.checklist import DONE
from lanes.repo.own_writes import logging_writes
from lanes.state.items import LaneItems
from lanes.util.files import read_bytes, write_bytes
from lanes.views.work.items import title_of
from runners.admission.rules import StopDecision
from runners.context.services import WorkerServices
from runners.decisions.pull_requests.polling import ForgeConnection
from runners.forges.base import ForgeError, ForgeRefused
from runners.forges.push_access import require_push_access


class ForgeWatcher:
    """Fetches the base and polls the lane's open pull requests. Each worker then acts on its own."""

    def __init__(self, services: WorkerServices) -> None:
        self._services, self._context = services, services.context
        self._connection = ForgeConnection(services.context)
        self._due_at = -math.inf  # on the monotonic clock
        self._has_access = False
        self._problem: str | None = None

    @property
    def _is_needed(self) -> bool:
        return self._context.worker.settings.opens_pull_requests and not self._context.spec.is_item

    @property
    def seconds_left(self) -> float:
        """The time until the next poll."""
        return max(0, self._due_at - self._context.clock.monotonic()) if self._is_needed else math.inf

    def catch_up(self) -> str | None:
        """Poll if that is due. Return why no run may start, or None if one may.

        An outage stops no run once the forge has answered, because checked work can wait for it.
        """
        if not self._is_needed:
            return None
        context = self._context
        if not self.seconds_left:
            try:
                with self._connection.noting_failures():
                    self._poll()
                self._connection.note_success()
                self._problem = None
            except ForgeError as error:
                self._problem = str(error) if isinstance(error, ForgeRefused) or not self._has_access else None
            interval = math.inf if context.options.once else context.repo_state.settings.poll_every
            self._due_at = context.clock.monotonic() + interval
        self._tick_merged_items()
        return self._problem

    def with_failure(self, stop: StopDecision) -> StopDecision:
        """Return the stop, as a failure if a `once` start could not reach the forge: it makes no second try."""
        context = self._context
        failure = context.record.repo_history().forge_failure if self._is_needed and context.options.once else None
        if failure is None:
            return stop
        reason = stop.reason if failure.error in stop.reason else f"{stop.reason}; {failure.error}"
        return structs.replace(stop, reason=reason, failed=True, summary="")

    def _poll(self) -> None:
        context, connection = self._context, self._connection
        if self._has_access:
            connection.fetch_base()
        else:
            connection.forge.require_access()
            require_push_access(connection.remote, connection.fetch_base())
        self._has_access = True
        context.reload()
        for name, history in context.worker.histories.items():
            if history.forge.pull_request:
                self._services.signals.raise_if_cancelled()
                connection.poll(name)

    def _tick_merged_items(self) -> None:
        """Tick the merged items that the plan shows as open. No commit has the ticks, so a checkout may lose them."""
        context = self._context
        items, root, task = LaneItems(context.reload()), context.repo.root, context.spec.paths.task
        open_items = ((item, items.history_of(item.id).forge.merged) for item in items.own if not item.done)
        if lost := [item.id for item, merged in open_items if merged and merged.title == title_of(item)]:
            with context.record.transaction(), logging_writes(root, task):  # a landing ticks in a transaction too
                if text := read_bytes(root, task):
                    write_bytes(
                        (root / task).resolve(), context.layout.with_item_marks(text, dict.fromkeys(lost, DONE))
                    )
            context.reload()
