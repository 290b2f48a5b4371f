"""The worker that holds the merge queue gathers a batch, checks it, and bisects it if it fails."""

import uuid
from typing import NamedTuple

from lanes.record.facts import CheckResult
from lanes.util.text import format_count
from runners.context.cancellable_git import run_post_merge_hook
from runners.git.base_branch import LandingBlocked
from runners.landing.batch.member import BatchMember, surely_keeps_tests
from runners.landing.batch.tickets import Failed, Invitation, Link, Notice, Passed, Ticket, move_lock, waiting_tickets
from runners.process.wakeup import wake
from runners.test_reports import TestReport

ANSWER_SECONDS = 60.0  # for which the batch waits for one worker to rebase


class _Follower(NamedTuple):
    """A worker that has joined the leader's batch."""

    ticket: Ticket
    worker: str
    link: Link


class BatchLeader:
    """Leads one batch, of which its own change is the first. The caller must hold the queue's lock."""

    def __init__(self, own: BatchMember) -> None:
        self._own, self._queue, self._context = own, own.queue, own.context
        self._checker = own.verifier.checker
        self._links: list[Link] = []
        self._followers: list[_Follower] = []  # with the links after the first
        self.passed: Passed | None = None  # once the leader's own change has landed

    def lead(self) -> None:
        """Land as much as passes. Whatever does not land is left as it was, for a later batch or a check of its own."""
        self._gather()
        if not self._followers:
            return
        landed, failing, count = 0, len(self._links) + 1, len(self._links)  # each is a number of links from the first
        while count > landed and count > 1:  # the leader's change alone is checked like any other
            if (results := self._check(landed, count)) is None:
                failing = count
            elif self._land(landed, count, results):
                landed = count
            else:
                return
            count = (landed + failing) // 2
        if landed and failing <= len(self._links):
            self._tell(self._followers[failing - 2], Failed())

    def _gather(self) -> None:
        repo, base = self._context.repo, self._queue.base.tip()
        invited: set[str] = set()
        if not waiting_tickets(repo, self._own.recipe) or self._context.record.repo_history().base_failure:
            return
        if (first := self._own.join(base, base)) is None:
            return
        self._links.append(first)
        self._queue.recorder.set_phase("verifying", "in the merge queue, gathering the changes that wait")
        while tickets := [each for each in waiting_tickets(repo, self._own.recipe) if each.name not in invited]:
            for ticket in tickets:
                invited.add(ticket.name)
                if follower := self._invite(ticket, base):
                    self._followers.append(follower)
                    self._links.append(follower.link)

    def _invite(self, ticket: Ticket, base: str) -> _Follower | None:
        """Have a waiting worker rebase its change onto the batch. Return None if it leaves instead, or is too slow."""
        invitation = Invitation(uuid.uuid4().hex, self._context.name, base, self._links[-1].new)
        deadline = self._context.clock.monotonic() + ANSWER_SECONDS
        if (request := ticket.read_request()) is None:
            return None
        ticket.write_notice(invitation)
        wake(self._context.repo, request.worker)

        def is_over() -> bool:
            answer = ticket.read_request()
            return answer is None or answer.answers == invitation.id or self._context.clock.monotonic() > deadline

        self._queue.services.signals.wait_for(is_over)
        answer = ticket.read_request()
        return (
            _Follower(ticket, answer.worker, answer.link)
            if answer and answer.link and answer.answers == invitation.id
            else None
        )

    def _check(self, landed: int, count: int) -> list[tuple[CheckResult, ...]] | None:
        """Check the links up to `count` once. Return the results for each that has not landed, or None on a failure."""
        links, worker = self._links[landed:count], self._context.worker
        old, tip = links[0].old, links[-1].new
        self._queue.recorder.note(
            self._own.verifier.run, "note", f"checking {format_count(len(links), 'change')} together"
        )
        shell = self._checker.shell_at(tip)
        if worker.settings.checks is None and {*worker.checks} - {*shell.detect_toolchain().checks}:
            return None  # a gate holds the change after which a check is no longer detected
        if self._checker.check_once(shell, tip) or not self._keeps_tests(old, tip, shell.report):
            return None
        shared, results = tuple(shell.results), []
        for link in links:
            start = len(shell.results)
            if shell.run_all(link.item_checks, "done check"):
                return None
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

    def _land(self, landed: int, count: int, results: list[tuple[CheckResult, ...]]) -> bool:
        """Move the base over the links up to `count`. Return False if it cannot move, or a worker has left."""
        queue, followers = self._queue, self._followers[max(landed - 1, 0) : count - 1]
        old, tip = self._links[landed].old, self._links[count - 1].new
        queue.services.signals.raise_if_cancelled()
        try:
            queue.require_clear(old, tip)
            with move_lock(self._context.repo).acquired():
                if not (all(each.ticket.read_request() for each in followers) and queue.advance_base(old, tip)):
                    return False
        except LandingBlocked:
            return False
        self._own.verifier.record_base_passed(tip)
        notices = [Passed(tip, count - landed, each) for each in results]
        if not landed:
            self.passed = notices.pop(0)
        for follower, notice in zip(followers, notices, strict=True):
            self._tell(follower, notice)
        if checkout := queue.base.checkout_path():
            run_post_merge_hook(queue.services.processes, checkout)
        return True

    def _tell(self, follower: _Follower, notice: Notice) -> None:
        follower.ticket.write_notice(notice)
        wake(self._context.repo, follower.worker)
