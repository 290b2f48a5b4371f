"""The worker that holds the merge queue gathers a batch, checks it, and bisects it if it fails."""

import uuid
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lanes.record.facts import CheckResult
from lanes.record.run import IMPLEMENT, Run
from lanes.util.text import format_count
from runners.context.cancellable_git import run_post_merge_hook
from runners.context.shell import CheckFailure
from runners.git.base_branch import LandingBlocked
from runners.landing.batch.member import BatchMember, surely_keeps_tests
from runners.landing.batch.tickets import (
    Failed,
    Hung,
    Invitation,
    Landed,
    Link,
    Notice,
    Passed,
    QueueRequest,
    Ticket,
    move_lock,
    waiting_tickets,
)
from runners.landing.queues.merge_queue import WAITING_IN_QUEUE
from runners.process.wakeup import wake
from runners.test_reports import TestReport

ANSWER_SECONDS = 60.0  # how long the leader waits for a worker to answer
ARRIVAL_SECONDS = 2.0  # the longest that the leader waits for more changes to reach the queue
LINGER_SHARE = 0.2  # it waits for agents that are still at work for this share of the checks' usual length


class _Follower(NamedTuple):
    """A waiting worker to which the leader sends notices."""

    ticket: Ticket
    worker: str


class BatchLeader:
    """Leads one batch, of which its own change is the first. The caller must hold the queue's lock."""

    def __init__(self, own: BatchMember) -> None:
        self._own, self._queue, self._context = own, own.queue, own.context
        self._checker = own.verifier.checker
        self._links: list[Link] = []  # the batch's changes, in the order of their commits
        self._followers: dict[Link, _Follower] = {}  # for each link but the first, which is the leader's own

    def lead(self) -> None:
        """Land as much as passes. Whatever does not land is left as it was, for a later batch or a check of its own."""
        self._gather()
        if not self._followers:
            return
        # The first `landed` links are on the base. The first `failing` are known to fail together, and the first
        # `count` are checked next.
        landed, failing, count = 0, len(self._links) + 1, len(self._links)
        while landed < count < failing:
            links = self._links[landed:count]
            if isinstance(results := self._check(links), CheckFailure) and results.timed_out:
                self._disband(links)
                return
            if not isinstance(results, list):
                failing = count
            elif self._all_agree(links, results) and self._land(links):
                landed = count
            else:
                return
            count = max((landed + failing) // 2, 2)  # the leader's change alone gets an ordinary check afterwards
        if failing <= len(self._links):  # the change that fails must stay out of the next batch
            self._tell(self._followers[self._links[failing - 1]], Failed())

    def _disband(self, links: Sequence[Link]) -> None:
        """Send these changes out of the queue to be checked. Bisecting a hang would hold it for several time limits."""
        for link in links:
            if link in self._followers:
                self._tell(self._followers[link], Hung())
            else:
                self._own.was_in_hung_batch = True

    def _gather(self) -> None:
        """Start the batch with the leader's change, and invite each worker that waits, until no new one comes."""
        self._wait_for_others()
        repo, base = self._context.repo, self._queue.base.tip()
        invited: set[str] = set()
        if not waiting_tickets(repo, self._own.batch_key) or self._context.record.repo_history().base_failure:
            return
        if (first := self._own.join(base, base)) is None:
            return
        self._links.append(first)
        self._queue.recorder.set_phase("verifying", "in the merge queue, gathering the changes that wait")
        while tickets := [each for each in waiting_tickets(repo, self._own.batch_key) if each.name not in invited]:
            for ticket in tickets:
                invited.add(ticket.name)
                self._invite(ticket, base)

    def _wait_for_others(self) -> None:
        """Wait a moment for changes that may be about to arrive. One that just misses a check waits for all of it."""
        clock, began = self._context.clock, self._context.clock.monotonic()
        linger = LINGER_SHARE * self._checker.usual_seconds()

        def is_over() -> bool:
            waited = clock.monotonic() - began
            ends = [run.ended for run in self._runs_outside_queue()]
            has_just_ended = any(end and clock.now() - end < ARRIVAL_SECONDS for end in ends)
            may_end_soon = None in ends and waited < linger
            return waited > ARRIVAL_SECONDS or not (has_just_ended or may_end_soon)

        self._queue.services.signals.wait_for(is_over, recheck=0.1)

    def _runs_outside_queue(self) -> Iterator[Run]:
        """Yield the other workers' runs whose changes have yet to reach the queue."""
        for worker, history in self._context.record.histories().items():
            if worker != self._context.name and history.phase != WAITING_IN_QUEUE and not history.pending_landing:
                yield from (run for run in history.open_runs.values() if run.role == IMPLEMENT)

    def _invite(self, ticket: Ticket, base: str) -> None:
        """Have a waiting worker rebase its change onto the batch, and add it unless the worker leaves or is slow."""
        if (request := ticket.read_request()) is None:
            return
        follower, question = _Follower(ticket, request.worker), uuid.uuid4().hex
        self._tell(follower, Invitation(question, self._context.name, base, self._links[-1].new))
        if (answer := self._wait_for_answer(follower, question)) and answer.link:
            self._links.append(answer.link)
            self._followers[answer.link] = follower

    def _wait_for_answer(self, follower: _Follower, question: str) -> QueueRequest | None:
        """Return the request with which a worker says yes to a question, or None if it leaves or is too slow."""
        deadline = self._context.clock.monotonic() + ANSWER_SECONDS

        def is_over() -> bool:
            answer = follower.ticket.read_request()
            return answer is None or answer.answers == question or self._context.clock.monotonic() > deadline

        self._queue.services.signals.wait_for(is_over)
        answer = follower.ticket.read_request()
        return answer if answer and answer.answers == question else None

    def _check(self, links: Sequence[Link]) -> list[tuple[CheckResult, ...]] | CheckFailure | None:
        """Check the links together, once. Return the results for each, the failure, or None if a gate may object."""
        worker = self._context.worker
        old, tip = links[0].old, links[-1].new
        self._queue.recorder.note(
            self._own.verifier.run, "note", f"checking {format_count(len(links), 'change')} together"
        )
        shell = self._checker.shell_at(tip)
        if worker.settings.checks is None and {*worker.checks} - {*shell.detect_toolchain().checks}:
            return None  # a gate holds the change after which a check is no longer detected
        if failed := self._checker.check(shell, tip, may_retry=lambda _: False):
            return failed
        if not self._keeps_tests(old, tip, shell.report):
            return None
        shared, results = tuple(shell.results), []
        for link in links:
            start = len(shell.results)
            if failed := shell.run_all(link.item_checks, "done check"):
                return failed
            results.append((*shared, *shell.results[start:]))
        return results

    def _keeps_tests(self, old: str, new: str, after: TestReport) -> bool:
        """Return whether the tests are no weaker, and no change can have turned off one that another adds."""
        if (before := self._checker.report_of(old)) is None:
            return False
        skipped_before = {test.id for test in before.tests if test.state == "skipped"}
        if any(test.state == "skipped" and test.id not in skipped_before for test in after.tests):
            return False
        return surely_keeps_tests(self._queue.git, old, new, before, after)

    def _all_agree(self, links: Sequence[Link], results: Sequence[tuple[CheckResult, ...]]) -> bool:
        """Give each worker its results, and return whether all say that their changes may still land."""
        question = uuid.uuid4().hex
        for link, checks in zip(links, results, strict=True):
            passed = Passed(question, self._context.name, links[-1].new, len(links), checks)
            if link in self._followers:
                self._tell(self._followers[link], passed)
            elif not self._own.agrees_to_land(passed):
                return False
        return all(self._wait_for_answer(each, question) for each in self._followers_with(links))

    def _followers_with(self, links: Sequence[Link]) -> list[_Follower]:
        return [self._followers[link] for link in links if link in self._followers]

    def _land(self, links: Sequence[Link]) -> bool:
        """Move the base over the links. Return False if it cannot move, or a worker has left."""
        queue, followers = self._queue, self._followers_with(links)
        old, tip = links[0].old, links[-1].new
        queue.services.signals.raise_if_cancelled()
        try:
            queue.require_clear(old, tip)
            with move_lock(self._context.repo).acquired():
                if not (all(each.ticket.read_request() for each in followers) and queue.advance_base(old, tip)):
                    return False
        except LandingBlocked:
            return False
        self._own.note_landed()  # the leader's change is the first, so it has landed now or earlier
        self._own.verifier.record_base_passed(tip)
        for follower in followers:
            self._tell(follower, Landed())
        if checkout := queue.base.checkout_path():
            run_post_merge_hook(queue.services.processes, checkout)
        return True

    def _tell(self, follower: _Follower, notice: Notice) -> None:
        follower.ticket.write_notice(notice)
        wake(self._context.repo, follower.worker)
