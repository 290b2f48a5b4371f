"""Imports other machines' facts into the record, and pushes ours with a compare-and-swap on the ledger."""

import random
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import NamedTuple

import msgspec
from msgspec import structs

from lanes.errors import LoopError
from lanes.facts import Entry, Settled, Synced
from lanes.heard import Heard, LockRef, keep_heard, last_heard
from lanes.locks import Lock
from lanes.survey import Survey
from runners.bell import ring
from runners.remote import ledger, refs
from runners.remote.copies import refresh_copies
from runners.remote.outward import SHARED_KINDS, Outward
from runners.remote.refs import LEDGER, LOCKS, MIRROR, SAVED, SHARED, WORK, Move, NoAnswer
from runners.remote.sharing import Sharing
from runners.worktree import see_worktrees_made

KEPT_REMOVALS = 5
REFUSALS = 3  # of a push while no ref has moved; another machine's push locks the refs briefly


class Proposal(NamedTuple):
    """A fact and ref updates that take effect, locally too, only if the remote accepts them on top of what we know."""

    entry: Entry | None = None
    moves: Sequence[Move] = ()


class Exchange:
    """Pulls and pushes facts and refs between this clone and its remote."""

    def __init__(self, survey: Survey, remote: str, timeout: float = refs.TIMEOUT) -> None:
        self.survey, self.record, self.repo, self.git = survey, survey.record, survey.repo, survey.repo.git
        self.remote, self.timeout = remote, timeout
        self._sharing = Sharing(self.record)

    @property
    def heard(self) -> Heard:
        """The remote's state as this clone last saw it."""
        return last_heard(self.repo, self.survey.cache)

    def briefly(self) -> "Exchange":
        return Exchange(self.survey, self.remote, refs.BRIEF)

    def pull(self, *, unless_within: float = 0) -> None:
        """Fetch from the remote and import the new facts. Raise GitRemoteError on failure.

        Do nothing if a process of this clone fetched successfully within the last `skip_if_newer_than` seconds.
        """
        with self._turn():
            heard = self.heard
            if heard.fetch_error or not 0 <= self.record.now() - (heard.at or 0) < unless_within:
                self._fetch()
                self._take_in()

    def push(self, propose: Callable[[], Proposal | None] = Proposal) -> Proposal | None:
        """Push our new facts together with what `propose` returns, and return the proposal that was accepted.

        `propose` runs inside a record transaction, and is called again after a lost race. If it returns None, nothing
        is sent. Raise GitRemoteError if the remote cannot be reached or keeps refusing.
        """
        refusals = 0
        while True:
            with self._turn():
                self._take_in()
                with self.record.transaction():
                    proposal, heard = propose(), self.heard
                    unshared, upto = self._sharing.unsent(*SHARED_KINDS), self.record.latest()
                if proposal is None:
                    return None
                error = self._send([*unshared, *filter(None, [proposal.entry])], proposal, upto)
                if not error:
                    return proposal
                refusals += (heard.ledger, heard.locks) == (self.heard.ledger, self.heard.locks)
                if refusals == REFUSALS:
                    self._note(push_error=f"{self.remote} does not take our refs: {error}")
                    raise NoAnswer(self.heard.push_error)
            time.sleep(random.uniform(0.05, 0.3))  # jitter, so that the losers of a race do not collide again

    def landed(self, base: str) -> None:
        """Note that we have pushed the commit `base` to the remote's base branch."""
        with suppress(NoAnswer), self._turn():  # on failure, the next fetch finds it out
            if not self.git.contains(self.heard.base, base):
                self._note(base=base, behind="")

    def _send(self, entries: list[Entry], proposal: Proposal, upto: int) -> str:
        """Make one attempt to push the facts and the proposal. Return the error, or "" on success."""
        heard = self.heard
        outward = map(Outward(self.record, self.survey.site()).of, entries) if entries else ()
        tip = ledger.append(self.git, heard.ledger, list(filter(None, outward)))
        work = {entry.lane: entry.fact.shared for entry in entries if isinstance(entry.fact, Synced)}
        moves = list(proposal.moves)
        if tip != heard.ledger:
            moves.append(Move(f"{SHARED}/{LEDGER}", tip, heard.ledger))
        rejected = {each.lane for each in entries if isinstance(each.fact, Settled) and each.fact.verdict == "rejected"}
        for worker in rejected:  # save rejected work on the remote, as its machine may be temporary
            if commit := heard.work.get(worker):
                moves.append(Move(f"{SHARED}/{SAVED}/{worker}/{commit[:12]}", commit))
        for worker, commit in work.items():
            # After a ledger was lost, we also send facts about work that we never had.
            if commit != heard.work.get(worker, "") and (not commit or self.git.has(commit)):
                moves.append(Move(f"{SHARED}/{WORK}/{worker}", commit, heard.work.get(worker, "")))
                heard = structs.replace(heard, work=heard.work | {worker: commit})
        if error := refs.push(self.git, self.remote, moves, self.timeout) if moves else "":
            self._fetch()
            if tip == heard.ledger or not self.git.contains(self.heard.ledger, tip):  # else only the reply was lost
                return error
        elif moves:
            if tip:
                self.git("update-ref", f"{MIRROR}/shared/{LEDGER}", tip)
            self._note(ledger=tip, work=heard.work)
        with self.record.transaction():
            if proposal.entry:
                self.record.store(proposal.entry)
            self._sharing.mark_sent(tip, entries, upto)
        self._note(push_error="")
        return ""

    def _fetch(self) -> None:
        began, base = self.record.now(), self.survey.site().base
        is_named = self.git.attempt("config", f"remote.{self.remote}.url").text
        error = refs.fetch(self.git, self.remote, base, self.timeout) if is_named else "see `git remote -v`"
        if "worktrees/" in error:  # a fetch reads each worktree's HEAD, and fails on a half-made one
            see_worktrees_made(self.repo)
            error = refs.fetch(self.git, self.remote, base, self.timeout)
        if error:
            self._note(fetch_error=f"the remote {self.remote} cannot be reached: {error}")
            raise NoAnswer(self.heard.fetch_error)
        rows = self.git("for-each-ref", "--format=%(refname:lstrip=3) %(objectname) %(subject)", MIRROR).split("\n")
        mirror = {name: (commit, subject) for name, commit, subject in (row.split(" ", 2) for row in rows if row)}
        # A lock that has gone is remembered: its holder's last facts may come only with the next fetch.
        locks = {worker: structs.replace(lock, commit="") for worker, lock in self.heard.locks.items()}
        work = {}
        for name, (commit, subject) in mirror.items():
            kind, _, worker = name.removeprefix("shared/").partition("/")
            if kind == WORK:
                work[worker] = commit
            elif kind == LOCKS:
                locks[worker] = LockRef("", "", 0, 0, commit)  # an unreadable lock has no holder
                with suppress(msgspec.DecodeError):
                    locks[worker] = structs.replace(msgspec.json.decode(subject, type=LockRef), commit=commit)
        tip, theirs = (mirror.get(name, ("", ""))[0] for name in (f"shared/{LEDGER}", f"heads/{base}"))
        ours = self.git.resolve(f"refs/heads/{base}") or ""
        behind = ours if theirs and theirs != ours and not self.git.contains(ours, theirs) else ""
        removed = self._removed(base, theirs)
        self._note(
            at=began, fetch_error="", ledger=tip, base=theirs, behind=behind, removed=removed, locks=locks, work=work
        )

    def _removed(self, base: str | None, theirs: str) -> tuple[str, ...]:
        """Return the former tips of the remote's base that someone has since rewound."""
        heard = self.heard
        former = heard.base or self.git.resolve(f"refs/remotes/{self.remote}/{base}")
        if not (theirs and former) or former == theirs or self.git.contains(theirs, former):
            return heard.removed
        return (*heard.removed, former)[-KEPT_REMOVALS:]

    def _take_in(self) -> None:
        tip, known = self.heard.ledger, self._sharing.ledger()
        if tip != known:
            is_sequel = not known or self.git.contains(tip, known)
            try:
                entries = list(ledger.read(self.git, tip, known if is_sequel else "")) if tip else []
            except LoopError as error:
                self._note(fetch_error=str(error))
                raise NoAnswer(str(error)) from None
            for lane in self._sharing.take_in(tip, entries, anew=not is_sequel):
                ring(self.repo, lane)
        refresh_copies(self.survey, self.heard)

    def _note(self, **news: object) -> None:
        if (heard := structs.replace(self.heard, **news)) != self.heard:
            keep_heard(self.repo, heard)

    def _turn(self) -> AbstractContextManager[None]:
        """Hold the lock that lets only one process of this clone use the remote at a time."""
        self.repo.make_state_dir()
        slow = NoAnswer(f"the remote {self.remote} is slow to answer another loop-tui here")
        return Lock(self.repo.state_dir / "remote.lock").held(self.timeout, slow)
