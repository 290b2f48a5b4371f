"""Imports other machines' facts into the record, and pushes ours with a compare-and-swap on the ledger."""

import random
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import NamedTuple

import msgspec
from msgspec import structs

from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import PullRequestChanged, RunSettled, StoredFact, SupervisorStarted, WorkspaceSynced
from lanes.record.remote_state import RemoteLockInfo, RemoteState, load_remote_state, save_remote_state
from lanes.util.errors import LoopError
from lanes.util.locks import Lock
from runners.git.push_errors import PushError
from runners.process.wakeup import wake
from runners.remote import ledger, refs
from runners.remote.checkout_files import unsent_checkout_files
from runners.remote.outgoing import SHARED_KINDS, OutgoingFilter
from runners.remote.refs import FILES, LEDGER, LOCKS, MIRROR, PUSHED, SAVED, SHARED, WORK, GitRemoteError, RefUpdate
from runners.remote.sharing import SharedFactIndex
from runners.remote.task_copies import refresh_task_copies

MAX_REMOVED_TIPS = 5
MAX_REFUSALS = 3  # of a push while no ref has moved; another machine's push locks the refs briefly


class PushProposal(NamedTuple):
    """A fact and ref updates that take effect, locally too, only if the remote accepts them on top of what we know."""

    stored: StoredFact | None = None
    ref_updates: Sequence[RefUpdate] = ()


class RemoteSync:
    """Pulls and pushes facts and refs between this clone and its remote."""

    def __init__(self, reader: RepoReader, remote: str, timeout: float = refs.TIMEOUT) -> None:
        self.reader, self.record, self.repo, self.git = reader, reader.record, reader.repo, reader.repo.git
        self.remote, self.timeout = remote, timeout
        self._sharing = SharedFactIndex(self.record)

    @property
    def remote_state(self) -> RemoteState:
        """The remote's state as this clone last saw it."""
        return load_remote_state(self.repo, self.reader.cache)

    def with_short_timeout(self) -> "RemoteSync":
        return RemoteSync(self.reader, self.remote, refs.SHORT_TIMEOUT)

    def pull(self, *, skip_if_newer_than: float = 0) -> None:
        """Fetch from the remote and import the new facts. Raise GitRemoteError on failure.

        Do nothing if a process of this clone fetched successfully within the last `skip_if_newer_than` seconds.
        """
        with self._locked():
            remote_state = self.remote_state
            if remote_state.fetch_error or not 0 <= self.record.now() - (remote_state.at or 0) < skip_if_newer_than:
                self._fetch()
                self._import_facts()

    def push(self, propose: Callable[[], PushProposal | None] = PushProposal) -> PushProposal | None:
        """Push our new facts together with what `propose` returns, and return the proposal that was accepted.

        `propose` runs inside a record transaction, and is called again after a lost race. If it returns None, nothing
        is sent. Raise GitRemoteError if the remote cannot be reached or keeps refusing.
        """
        refusals = 0
        while True:
            with self._locked():
                self._import_facts()
                with self.record.transaction():
                    proposal, remote_state = propose(), self.remote_state
                    unshared, upto = self._sharing.unsent(*SHARED_KINDS), self.record.last_sequence()
                if proposal is None:
                    return None
                stored_facts = [*unshared, *filter(None, [proposal.stored])]
                files = unsent_checkout_files(self.git, remote_state)
                error = self._send(stored_facts, proposal, upto, files)
                # The rule may be against a file in the work. Runs and their cost must reach the ledger all the same.
                if error and error.is_lasting:
                    bare = self._without_work(stored_facts, error)
                    error = self._send(bare, proposal, upto, None) if files or bare != stored_facts else error
                if not error:
                    return proposal
                if (remote_state.ledger, remote_state.locks) == (self.remote_state.ledger, self.remote_state.locks):
                    refusals += 1
                if refusals == MAX_REFUSALS:
                    self._update_state(push_error=f"{self.remote} does not take our refs: {error.text}")
                    raise GitRemoteError(self.remote_state.push_error)
            time.sleep(random.uniform(0.05, 0.3))  # jitter, so that the losers of a race do not collide again

    def note_base_pushed(self, base: str) -> None:
        """Note that we have pushed the commit `base` to the remote's base branch."""
        with suppress(GitRemoteError), self._locked():  # on failure, the next fetch finds it out
            if not self.git.contains(self.remote_state.base, base):
                self._update_state(base=base, behind="")

    def _without_work(self, stored_facts: list[StoredFact], refusal: PushError) -> list[StoredFact]:
        """Return the facts with their unlanded work withheld, so that other machines keep the previous version."""

        def withhold(stored: StoredFact) -> StoredFact:
            previous = self.remote_state.work.get(stored.lane, "")
            if not isinstance(stored.fact, WorkspaceSynced) or stored.fact.shared in ("", previous):
                return stored
            reason = f"{self.remote} refuses it: {refusal.text}"
            return structs.replace(stored, fact=structs.replace(stored.fact, shared=previous, withheld=reason))

        return list(map(withhold, stored_facts))

    def _send(
        self, stored_facts: list[StoredFact], proposal: PushProposal, upto: int, files: str | None
    ) -> PushError | None:
        """Make one attempt to push the facts, the proposal and the loop's files. Return the error, or None."""
        if proposal.stored and isinstance(proposal.stored.fact, SupervisorStarted):
            self._update_state(own_starts=self.remote_state.own_starts | {proposal.stored.lane: proposal.stored.id})
        remote_state = self.remote_state
        outgoing = (
            map(OutgoingFilter(self.record, self.reader.read_repo()).prepare, stored_facts) if stored_facts else ()
        )
        tip = ledger.append(self.git, remote_state.ledger, list(filter(None, outgoing)))
        work = {stored.lane: stored.fact.shared for stored in stored_facts if isinstance(stored.fact, WorkspaceSynced)}
        ref_updates = list(proposal.ref_updates)
        if tip != remote_state.ledger:
            ref_updates.append(RefUpdate(f"{SHARED}/{LEDGER}", tip, remote_state.ledger))
        if files:
            ref_updates.append(RefUpdate(f"{SHARED}/{FILES}", files, remote_state.files))
        ref_updates += self._pushed_work_updates(stored_facts)
        rejected = {
            each.lane for each in stored_facts if isinstance(each.fact, RunSettled) and each.fact.verdict == "rejected"
        }
        for worker in rejected:  # save rejected work on the remote, as its machine may be temporary
            if commit := remote_state.work.get(worker):
                ref_updates.append(RefUpdate(f"{SHARED}/{SAVED}/{worker}/{commit[:12]}", commit))
        for worker, commit in work.items():
            # After a ledger was lost, we also send facts about work that we never had.
            if commit != remote_state.work.get(worker, "") and (not commit or self.git.has_commit(commit)):
                ref_updates.append(RefUpdate(f"{SHARED}/{WORK}/{worker}", commit, remote_state.work.get(worker, "")))
                remote_state = structs.replace(remote_state, work=remote_state.work | {worker: commit})
        if error := refs.push(self.git, self.remote, ref_updates, self.timeout) if ref_updates else None:
            self._fetch()
            only_reply_lost = tip != remote_state.ledger and self.git.contains(self.remote_state.ledger, tip)
            if not only_reply_lost:
                return error
        elif ref_updates:
            if tip:
                self.git("update-ref", f"{MIRROR}/shared/{LEDGER}", tip)
            self._update_state(ledger=tip, work=remote_state.work, files=files or remote_state.files)
        with self.record.transaction():
            if proposal.stored:
                self.record.store(proposal.stored)
            self._sharing.mark_sent(tip, stored_facts, upto)
        self._update_state(push_error="")
        return None

    def _pushed_work_updates(self, stored_facts: list[StoredFact]) -> list[RefUpdate]:
        """Return a ref for each new head of a pull request, whose branch may be deleted once it is squashed."""
        changes = (
            (each.lane, each.fact.pull_request) for each in stored_facts if isinstance(each.fact, PullRequestChanged)
        )
        heads = {(worker, ours.pushed.head) for worker, ours in changes if ours and ours.pushed}
        return [
            RefUpdate(f"{SHARED}/{PUSHED}/{worker}/{head[:12]}", head)
            for worker, head in heads
            if self.git.has_commit(head)
        ]

    def _fetch(self) -> None:
        began, base = self.record.now(), self.reader.read_repo().base
        has_url = self.git.try_run("config", f"remote.{self.remote}.url").text
        error = refs.fetch(self.git, self.remote, base, self.timeout) if has_url else "see `git remote -v`"
        if error:
            self._update_state(fetch_error=f"the remote {self.remote} cannot be reached: {error}".rstrip("."))
            raise GitRemoteError(self.remote_state.fetch_error)
        rows = self.git("for-each-ref", "--format=%(refname:lstrip=3) %(objectname) %(subject)", MIRROR).split("\n")
        mirror = {name: (commit, subject) for name, commit, subject in (row.split(" ", 2) for row in rows if row)}
        # A lock that has gone is remembered: its holder's last facts may come only with the next fetch.
        locks = {worker: structs.replace(lock, commit="") for worker, lock in self.remote_state.locks.items()}
        work = {}
        for name, (commit, subject) in mirror.items():
            kind, _, worker = name.removeprefix("shared/").partition("/")
            if kind == WORK:
                work[worker] = commit
            elif kind == LOCKS:
                locks[worker] = RemoteLockInfo("", "", 0, 0, commit)  # an unreadable lock has no holder
                with suppress(msgspec.DecodeError):
                    locks[worker] = structs.replace(msgspec.json.decode(subject, type=RemoteLockInfo), commit=commit)
        names = f"shared/{LEDGER}", f"shared/{FILES}", f"heads/{base}"
        tip, files, remote_tip = (mirror.get(name, ("", ""))[0] for name in names)
        local_tip = self.git.resolve(f"refs/heads/{base}") or ""
        behind = (
            local_tip if remote_tip and remote_tip != local_tip and not self.git.contains(local_tip, remote_tip) else ""
        )
        removed = self._removed_tips(base, remote_tip)
        self._update_state(
            at=began,
            fetch_error="",
            ledger=tip,
            base=remote_tip,
            behind=behind,
            removed=removed,
            locks=locks,
            work=work,
            files=files,
        )

    def _removed_tips(self, base: str | None, remote_tip: str) -> tuple[str, ...]:
        """Return the former tips of the remote's base that someone has since rewound."""
        remote_state = self.remote_state
        former = remote_state.base or self.git.resolve(f"refs/remotes/{self.remote}/{base}")
        if not (remote_tip and former) or former == remote_tip or self.git.contains(remote_tip, former):
            return remote_state.removed
        return (*remote_state.removed, former)[-MAX_REMOVED_TIPS:]

    def _import_facts(self) -> None:
        tip, known = self.remote_state.ledger, self._sharing.imported_tip()
        if tip != known:
            is_continuation = not known or self.git.contains(tip, known)
            try:
                stored_facts = list(ledger.read(self.git, tip, known if is_continuation else "")) if tip else []
            except LoopError as error:
                self._update_state(fetch_error=str(error))
                raise GitRemoteError(str(error)) from None
            for lane in self._sharing.import_facts(tip, stored_facts, reset=not is_continuation):
                wake(self.repo, lane)
        refresh_task_copies(self.reader, self.remote_state)

    def _update_state(self, **changes: object) -> None:
        if (remote_state := structs.replace(self.remote_state, **changes)) != self.remote_state:
            save_remote_state(self.repo, remote_state)

    def _locked(self) -> AbstractContextManager[None]:
        """Hold the lock that lets only one process of this clone use the remote at a time."""
        self.repo.make_state_dir()
        slow = GitRemoteError(f"the remote {self.remote} is slow to answer another loop-tui here")
        return Lock(self.repo.state_dir / "remote.lock").acquired(self.timeout, slow)
