"""Coordinates a supervisor with other machines through a git remote."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from lanes.errors import LoopError
from lanes.facts import Entry, RunStarted, Started, Synced
from lanes.history import DECISIONS
from lanes.run import IMPLEMENT
from runners.base_branch import BaseBranch, Obstructed
from runners.duty import Duty, Interrupted
from runners.gates import secret_in
from runners.merge_queue import MergeQueue
from runners.remote import refs, work
from runners.remote.base import follow, is_behind, why_not_push
from runners.remote.exchange import Exchange, Proposal
from runners.remote.heartbeat import Heartbeat
from runners.remote.lane_lock import BEATS, LaneLock
from runners.remote.questions import share_block
from runners.remote.refs import Move, NoAnswer
from runners.slow_git import run_slowly
from runners.tenure import NotOurs, Tenure
from runners.workplace import Workplace
from runners.workspace import Workspace

RETRY_AFTER = 60.0  # seconds to wait after the remote has refused a push of the base
LAST_TRIES = 3  # tries of the final push, since a throwaway machine cannot send its facts later


class RemoteTenure(Tenure):
    """Holds the worker's lock on the remote, and makes each grant and landing depend on a successful push."""

    remote: str

    def __init__(self, duty: Duty, remote: str) -> None:
        super().__init__(duty)
        settings = duty.site.settings
        self.remote, self.exchange = remote, Exchange(duty.survey, remote)
        self.lock = LaneLock(duty.repo.git, duty.name, duty.clock, settings.lock_expiry)
        every = min(settings.sync_every, settings.lock_expiry / BEATS)
        self._heartbeat = Heartbeat(duty.repo, remote, self.lock, duty.clock, every)
        self._refusal: tuple[float, str] | None = None

    def begin(self, started: Started) -> Entry:
        duty, exchange = self.duty, self.exchange
        entry = duty.record.draft(duty.name, started)

        def claim() -> Proposal | None:
            shift, heard = duty.history().shift, exchange.heard
            if shift and shift.host and heard.is_alive(duty.name, shift, duty.site.settings.lock_expiry):
                return None
            return Proposal(entry, [self.lock.claim(entry.id, heard)])

        try:
            exchange.pull()
            won = exchange.push(claim)
        except NoAnswer as error:
            raise NotOurs from error
        if won is None:
            raise NotOurs
        self.lock.won(won.moves[0])
        self._heartbeat.start()
        if (known := duty.history().workspace) and known.shared != exchange.heard.work.get(duty.name, ""):
            with suppress(NoAnswer):  # a fetch during a push may see only some of its refs
                exchange.pull()
        return entry

    def end(self) -> None:
        if not self._heartbeat.is_alive():
            return
        self._heartbeat.stop()
        with suppress(LoopError, OSError):
            share_block(self.duty.survey, self.duty.spec)
        deadline = time.monotonic() + refs.BRIEF
        for attempt in range(LAST_TRIES):
            if attempt and time.monotonic() > deadline:
                return
            time.sleep(attempt / 2)
            with suppress(LoopError, OSError):
                self.exchange.push(lambda: Proposal(None, self.lock.release(self.exchange.heard)))
                return

    def tell(self) -> None:
        self._heartbeat.poke()

    def lost(self) -> str:
        if host := self.duty.history().host:
            return f"{host} has taken the lane"
        return f"its lock expired while {self.remote} could not be reached" if self.lock.has_lapsed else ""

    def catch_up(self) -> str:
        duty, exchange = self.duty, self.exchange
        if self.lock.has_lapsed and not (duty.history().host or exchange.heard.error):
            with suppress(NoAnswer):
                self._push_with_lock(lambda move: refs.push(duty.repo.git, self.remote, [move]))
        if duty.history().pending(*DECISIONS) and not exchange.heard.error:
            with suppress(NoAnswer):  # some decisions commit on the base, so it should be up to date
                exchange.briefly().pull(unless_within=1)
        if duty.history().host:
            raise NotOurs(self.lost())
        if duty.lane.policy.in_place:
            raise LoopError("it has work in your checkout; accept or reject that before you set `remote:`")
        share_block(duty.survey, duty.spec)
        work.forget_absent_candidates(duty)
        queue = MergeQueue(duty)
        try:
            if is_behind(queue.base, exchange.heard.base):
                with queue.turn():
                    self.follow_base(queue)
        except Obstructed as obstruction:
            return f"{queue.base.name} is behind {self.remote}, and moving it waits for {obstruction}"
        if self._refusal and duty.clock.monotonic() < self._refusal[0]:
            return self._refusal[1]
        return exchange.heard.error or self.lost() or self._objection()

    def grant(self, decide: Callable[[], RunStarted | None]) -> Entry | None:
        def propose() -> Proposal | None:
            started = None if self.lost() else decide()
            if started and started.role == IMPLEMENT and is_behind(self._base, self.exchange.heard.base):
                return None  # its item may have landed meanwhile
            return Proposal(self.duty.record.draft(self.duty.name, started)) if started else None

        try:
            won = None if self.exchange.heard.error else self.exchange.push(propose)
        except NoAnswer:
            return None
        return won.entry if won else None

    def follow_base(self, queue: MergeQueue) -> None:
        follow(queue.base, self.remote, self.exchange.heard.base, queue.require_clear)

    def advance(self, queue: MergeQueue, old: str, new: str) -> bool:
        base = queue.base
        if base.tip() != old:
            return False
        if not self._push_base(base, new):
            self.follow_base(queue)
            return False
        with suppress(Obstructed):  # it has landed, and the next `catch_up` says what keeps this clone behind
            base.advance(old, new)
        return True

    def share_base(self, base: BaseBranch) -> None:
        tip, theirs = base.tip(), self.exchange.heard.base
        if tip != theirs and base.repo.git.contains(tip, theirs):
            with suppress(Obstructed):  # `catch_up` reports it
                self._push_base(base, tip)

    def take_over(self, workspace: Workspace, base: str) -> None:
        if (known := self.duty.history().workspace) and known.is_elsewhere:
            work.adopt(self.duty, workspace, known, base)

    def hand_on(self, workspace: Workspace, synced: Synced) -> Synced:
        return work.pack(self.duty, workspace, synced, self._objection())

    def secure(self, workspace: Workplace) -> None:
        if isinstance(workspace, Workspace) and (known := self.duty.history().workspace):
            self.duty.add(self.hand_on(workspace, work.as_it_stands(self.duty, workspace, known)))

    @property
    def _base(self) -> BaseBranch:
        return BaseBranch(self.duty.repo, self.duty.site.base)

    def _objection(self) -> str:
        """Return why this clone's base must not be pushed, or "" if it may be."""
        duty, base, heard = self.duty, self._base, self.exchange.heard
        secrets = partial(secret_in, duty.repo.git, duty.site, duty.lane)
        version = base.tip(), heard.base, heard.removed, duty.lane.policy.allow
        return duty.survey.cache.derive("objection", version, lambda: why_not_push(base, self.remote, heard, secrets))

    def _push_base(self, base: BaseBranch, new: str) -> bool:
        """Move the remote's base and renew the lock in one atomic push. Return False if that base has moved."""
        duty, git = self.duty, base.repo.git

        def push(lock: Move) -> str:
            duty.go_on()
            arguments = refs.push_arguments(self.remote, [Move(base.ref, new), lock])
            return run_slowly(duty, duty.repo.root, f"pushing to {self.remote}", *arguments)

        if objection := self._objection():
            raise Obstructed(f"you: {objection}")
        with suppress(NoAnswer):  # send our facts first, so other machines can see the landing if we die after it
            self.exchange.briefly().push()
        try:
            error = self._push_with_lock(push)
        except NoAnswer:
            duty.go_on()
            raise Obstructed(f"the remote {self.remote}, which cannot be reached") from None
        theirs = self.exchange.heard.base
        if not error:
            self.exchange.briefly().landed(new)
        if not error or git.contains(theirs, new):  # the push may have succeeded and its reply been lost
            return True
        if cause := self.lost():
            raise Interrupted(cause)
        duty.go_on()
        if theirs and not git.contains(new, theirs):
            return False
        self._refusal = duty.clock.monotonic() + RETRY_AFTER, f"{self.remote} refuses {base.name}: {error}"
        raise Obstructed(f"{self.remote} to take it: {error}")

    def _push_with_lock(self, push: Callable[[Move], str]) -> str:
        """Call `push` with a renewal of the lock, and return its error message, or "" on success.

        After a failure, fetch from the remote. Try again if the lock's ref has moved but no other machine holds it.
        """
        while error := self.lock.advance(push):
            (self.exchange.briefly() if self.duty.interruption() else self.exchange).pull()
            if not self.lock.recognise(self.exchange.heard) or self.duty.history().host:
                break
        return error
