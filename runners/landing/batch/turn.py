"""Takes a change to the front of the merge queue, unless it lands in a batch on the way."""

from collections.abc import Iterator
from contextlib import contextmanager

from lanes.repo.git import GitAborted
from lanes.util.locks import Lock
from runners.context.signal_watcher import Interrupted
from runners.landing.batch.leader import BatchLeader
from runners.landing.batch.member import BatchMember
from runners.landing.batch.tickets import (
    Failed,
    Hung,
    Invitation,
    Landed,
    Link,
    Notice,
    Passed,
    Question,
    QueueRequest,
    Ticket,
    hold_ticket,
)
from runners.landing.queues.merge_queue import WAITING_IN_QUEUE
from runners.process.wakeup import wake


class QueueTurn:
    """One change's way through the queue."""

    def __init__(self, member: BatchMember) -> None:
        self._member, self._queue, self._context = member, member.queue, member.context
        self._lock: Lock = self._queue.base.landing_lock()
        self._has_lock = False
        self._notice: Notice | None = None  # the latest that was acted on
        self._link: Link | None = None  # the change as it is in the latest batch that it joined

    @contextmanager
    def taken(self) -> Iterator[bool]:
        """Yield whether the change has landed in a batch. If not, the lock is held, unless the batch has hung."""
        try:
            try:
                self._wait_or_lead()
            except (Interrupted, GitAborted):
                if not self._member.has_landed():  # otherwise it is too late to stop, and the verdict must say so
                    raise
            if has_landed := self._member.has_landed():
                self._queue.release(self._lock)
            yield has_landed
        finally:
            self._queue.release(self._lock)

    def _wait_or_lead(self) -> None:
        """Return once the change has landed, its batch has hung, or it holds the lock for a check of its own."""
        if not self._try_lock():
            self._wait_with_ticket()
        if self._member.has_landed() or self._member.was_in_hung_batch:
            return
        if not self._has_lock:
            self._queue.recorder.enter_phase(WAITING_IN_QUEUE)
            self._queue.services.signals.wait_for(self._try_lock)
        elif not self._member.needs_own_check:
            BatchLeader(self._member).lead()

    def _wait_with_ticket(self) -> None:
        """Follow the leaders' notices, until the lock is ours, the change has landed, or it needs its own check."""
        with hold_ticket(self._context.repo, QueueRequest(self._context.name, self._member.batch_key)) as ticket:
            self._queue.recorder.enter_phase(WAITING_IN_QUEUE)  # a leader that sees this must find the ticket

            def is_over() -> bool:
                self._try_lock()  # first, because a leader's last notice comes just before it frees the lock
                return not self._follow_notice(ticket) or self._has_lock

            self._queue.services.signals.wait_for(is_over)
        if isinstance(self._notice, Question):  # its leader may wait for an answer that will not come
            wake(self._context.repo, self._notice.leader)

    def _try_lock(self) -> bool:
        self._has_lock = self._lock.try_acquire()
        return self._has_lock

    def _follow_notice(self, ticket: Ticket) -> bool:
        """Act on the ticket's notice if it is new. Return whether to keep the ticket."""
        if (notice := ticket.read_notice()) == self._notice:
            return True
        self._notice = notice
        match notice:
            case Landed():
                self._member.note_landed()
            case Failed():
                self._member.needs_own_check = True
            case Hung():
                self._member.was_in_hung_batch = True
            # If we have the lock, the leader that asked has gone.
            case Invitation() | Passed() if not self._has_lock and self._says_yes(notice):
                ticket.write_request(QueueRequest(self._context.name, self._member.batch_key, self._link, notice.id))
                wake(self._context.repo, notice.leader)
                return True
        return False

    def _says_yes(self, question: Invitation | Passed) -> bool:
        if isinstance(question, Passed):
            return self._member.agrees_to_land(question)
        if self._member.has_landed():  # this invitation has replaced the notice that said so
            return False
        self._link = self._member.join(question.base, question.onto)
        if self._link:
            self._queue.recorder.set_phase("verifying", "in the merge queue, checked together with other changes")
        return self._link is not None
