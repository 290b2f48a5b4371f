"""Takes a change to the front of the merge queue, unless it lands in a batch on the way."""

from collections.abc import Iterator
from contextlib import contextmanager

from lanes.repo.git import GitAborted
from lanes.util.locks import Lock
from runners.context.signal_watcher import Interrupted
from runners.landing.batch.leader import BatchLeader
from runners.landing.batch.member import BatchMember
from runners.landing.batch.tickets import Failed, Invitation, Notice, Passed, Request, Ticket, hold_ticket
from runners.landing.merge_queue import WAITING_IN_QUEUE
from runners.process.wakeup import wake


class QueueTurn:
    """One change's way through the queue."""

    def __init__(self, member: BatchMember) -> None:
        self._member, self._queue, self._context = member, member.queue, member.context
        self._lock: Lock = self._queue.base.landing_lock()
        self._has_lock = False
        self._notice: Notice | None = None  # the latest that was acted on
        self.passed: Passed | None = None  # how it was checked, unless the batch's leader died before it could say

    @contextmanager
    def taken(self) -> Iterator[None]:
        """Enter with the change landed, or else holding the queue's lock. `BatchMember.has_landed` says which."""
        try:
            try:
                self._wait_or_lead()
            except (Interrupted, GitAborted):
                if not self._member.has_landed:  # otherwise it is too late to stop, and the verdict must say so
                    raise
            if self._member.has_landed:
                self._lock.release()
            yield
        finally:
            self._lock.release()

    def _wait_or_lead(self) -> None:
        member, signals = self._member, self._queue.services.signals
        if not self._try_lock():
            self._queue.recorder.enter_phase(WAITING_IN_QUEUE)
            with hold_ticket(self._context.repo, Request(self._context.name, member.recipe)) as ticket:
                # Both are tried, because the last leader's notice comes just before it frees the lock.
                signals.wait_for(lambda: self._try_lock() | self._is_ticket_done(ticket))
            if isinstance(self._notice, Invitation):  # its leader waits for an answer that will not come
                wake(self._context.repo, self._notice.leader)
        if member.has_landed:
            return
        if not self._has_lock:
            self._queue.recorder.enter_phase(WAITING_IN_QUEUE)
            signals.wait_for(self._try_lock)
        elif not member.must_go_alone:
            leader = BatchLeader(member)
            try:
                leader.lead()
            finally:
                self.passed = leader.passed

    def _try_lock(self) -> bool:
        self._has_lock = self._lock.try_acquire()
        return self._has_lock

    def _is_ticket_done(self, ticket: Ticket) -> bool:
        """Act on a new notice. Return whether the change has landed, or has to be checked alone."""
        member, notice = self._member, ticket.read_notice()
        if notice == self._notice:
            return False
        self._notice = notice
        if isinstance(notice, Passed):
            self.passed = notice
        member.must_go_alone |= isinstance(notice, Failed)
        if not isinstance(notice, Invitation) or self._has_lock or member.has_landed:
            return True
        if (link := member.join(notice.base, notice.onto)) is None:
            return True
        ticket.write_request(Request(self._context.name, member.recipe, link, notice.id))
        self._queue.recorder.set_phase("verifying", "in the merge queue, checked together with other changes")
        wake(self._context.repo, notice.leader)
        return False
