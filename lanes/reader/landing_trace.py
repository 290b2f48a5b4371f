"""Keeps track of which landed work is still on the base, with no call to git while the base stands still."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from lanes.model.worker_names import lane_of
from lanes.record import facts
from lanes.record.facts import Fact, StoredFact
from lanes.record.histories.worker import WorkerHistory
from lanes.record.landings import Landing, Removal, has_other_progress, read_landings
from lanes.record.store import OF_KINDS, Record, tags_of
from lanes.repo.paths import Repo
from lanes.util.files import write_bytes

if TYPE_CHECKING:
    from lanes.repo.reverts import LoggedCommit

_FILE = "landings.json"


class _Trace(Struct, frozen=True):
    """The landed work that one commit of the base lacks."""

    tip: str = ""
    last_verdict: str = ""  # the id of the last verdict that was considered
    removals: dict[str, Removal] = {}  # by run
    unsettled: frozenset[str] = frozenset()  # commits that have landed and await their verdict, as in a batch


class LandingTracer:
    """Follows the base from one commit to the next, and looks at all landings again only after a rewrite or a revert.

    Supervisors save their latest result in a file, which spares `status` and other supervisors the work.
    """

    def __init__(self, repo: Repo, record: Record) -> None:
        self._git, self._record, self._path = repo.git, record, repo.state_dir / _FILE
        self._trace = self._saved = _Trace()

    def new_verdicts(self) -> list[StoredFact]:
        """Return the verdicts for `removals`. Read them before the tip, because a landing moves the base first."""
        with suppress(OSError, msgspec.DecodeError):  # only a cache
            if (saved := msgspec.json.decode(self._path.read_bytes(), type=_Trace)) != self._saved:
                self._trace = self._saved = saved
        return self._record.facts_of_kind(facts.RunSettled, after=self._trace.last_verdict)

    def removals(
        self, tip: str, verdicts: list[StoredFact], histories: Mapping[str, WorkerHistory], notes: tuple[str, ...]
    ) -> dict[str, Removal]:
        """Return, by run, the landed work that `tip` lacks. Raises GitError if git cannot tell."""
        old = self._trace
        settled = {each.fact.run for each in verdicts if isinstance(each.fact, facts.RunSettled)}
        removals = {run: each for run, each in old.removals.items() if run not in settled}
        new = read_landings(verdicts)
        landed, unsettled = {commit for each in new for commit in each.commits}, old.unsettled
        if new or tip != old.tip:
            added = self._added_commits(old.tip, tip)
            unsettled |= _commits_of(self._begun_landings(old, histories), added or ())
            is_all_ours = added is not None and _are_only_landings(added, landed | unsettled)
            if not (is_all_ours and landed <= unsettled.union(each.sha for each in added or ())):
                removals = self._examine(tip, added, {each.run for each in new}, removals, histories, notes)
            if not is_all_ours:  # the base may have lost them, so they are examined when their verdicts come
                unsettled = frozenset()
        self._trace = _Trace(tip, verdicts[-1].id if verdicts else old.last_verdict, removals, unsettled - landed)
        return removals

    def save(self) -> None:
        """Store the latest result for other processes. Only a supervisor may call this."""
        if self._trace != self._saved:
            with suppress(OSError):
                write_bytes(self._path, msgspec.json.encode(self._trace))
                self._saved = self._trace

    def _begun_landings(self, old: _Trace, histories: Mapping[str, WorkerHistory]) -> Iterator[facts.LandingStarted]:
        """Yield the landings that may have moved the base since the trace, also those newer than `histories`."""
        yield from (each.pending_landing for each in histories.values() if each.pending_landing)
        latest = self._record.facts_of_kind(facts.LandingStarted, after=old.last_verdict) if old.last_verdict else ()
        yield from (each.fact for each in latest if isinstance(each.fact, facts.LandingStarted))

    def _added_commits(self, old: str, new: str) -> "list[LoggedCommit] | None":
        """Return the commits that the base has gained, or None if it has lost any."""
        from lanes.repo.reverts import list_commits  # `status` seldom needs it

        if old in ("", new):
            return [] if old else None
        added = list_commits(self._git, new, "--not", old)
        return added if any(old in commit.parents for commit in added) else None

    def _examine(
        self,
        tip: str,
        added: "list[LoggedCommit] | None",
        new_runs: Collection[str],
        removals: Mapping[str, Removal],
        histories: Mapping[str, WorkerHistory],
        notes: tuple[str, ...],
    ) -> dict[str, Removal]:
        """Return the removals, after asking git about each landing that the base's move may concern."""
        from lanes.reader.removed_work import RemovalFinder  # `status` seldom needs it

        landings = read_landings(self._record.facts_of_kind(facts.RunSettled, facts.RunRewarded), notes)
        recorded = {run for history in histories.values() for run in history.removed_runs}
        finder = RemovalFinder(self._git, tip, [*landings, *self._unsettled_landings(tip, histories)], notes)
        suspects = landings
        if added is not None and not (any(commit.reverted for commit in added) or finder.unnamed_reverts(added)):
            suspects = [each for each in landings if each.run in new_runs or each.run in removals]
        found, pruned = finder.find(suspects) if suspects else ({}, [])
        for each in pruned:
            if each.run in removals or each.run in recorded or finder.is_as_before(each):
                found[each.run] = removals.get(each.run) or Removal(each.worker, each.at)
        return found

    def _unsettled_landings(self, tip: str, histories: Mapping[str, WorkerHistory]) -> Iterator[Landing]:
        """Yield the work that is on the base and has no verdict yet, so that it is not taken for the operator's."""
        for worker, history in histories.items():
            if (started := history.pending_landing) and self._git.contains(tip, started.checked.new):
                commits = self._git.commits_between(started.checked.old, started.checked.new)
                yield Landing(started.run, worker, 0, commits)


def _commits_of(landings: Iterable[facts.LandingStarted], added: "Iterable[LoggedCommit]") -> set[str]:
    """Return those of the `added` commits that belong to one of the landings."""
    parents = {each.sha: each.parents for each in added}
    found = set()
    for checked in (each.checked for each in landings):
        commit = checked.new
        while commit != checked.old and len(parents.get(commit, ())) == 1:
            found.add(commit)
            [commit] = parents[commit]
    return found


def _are_only_landings(added: "list[LoggedCommit]", landed: Collection[str]) -> bool:
    """Return whether each commit is one of `landed` or our own bookkeeping, and reverts nothing."""
    return all((each.sha in landed or each.is_bookkeeping) and not each.reverted for each in added)


def unrecorded_facts(
    record: Record,
    histories: Mapping[str, WorkerHistory],
    removals: Mapping[str, Removal],
    has_claim: Callable[[str], bool],
) -> Iterator[tuple[str, Fact]]:
    """Yield the facts, each with its worker, that bring the histories in step with the base."""
    for worker, history in histories.items():
        yield from ((worker, facts.LandingRestored(run)) for run in history.removed_runs if run not in removals)
        own = {run: each for run, each in removals.items() if each.worker == worker}
        if not (unrecorded := [run for run in own if run not in history.removed_runs]):
            continue
        lane = {name: each for name, each in histories.items() if lane_of(name) == lane_of(worker)}
        task_began_at = max(each.task_began_at for each in lane.values())
        of_task = [run for run in unrecorded if own[run].landed_at >= task_began_at and not own[run].by_lane]
        progress = None
        # A verified claim that has gone, though the run that made it is still there, has made room for the next task.
        claimed_by = [each.last_run.id for each in lane.values() if each.verified_claim and each.last_run]
        has_moved_on = claimed_by and removals.keys().isdisjoint(claimed_by) and not has_claim(lane_of(worker))
        if of_task and not has_moved_on:
            yield from ((name, _void(each.verified_claim)) for name, each in lane.items() if each.verified_claim)
            kinds = tags_of([facts.RunStarted, facts.LandingStarted, facts.RunSettled])
            progress = has_other_progress(
                record.facts_where(f"lane = ? AND {OF_KINDS}", worker, kinds), of_task[0], own
            )
        yield from ((worker, facts.LandingRemoved(run, progress)) for run in unrecorded)


def _void(claim: str) -> facts.ClaimVerified:
    message = "The operator took work that had landed off the base. Notes that call it finished are out of date."
    return facts.ClaimVerified(claim, "work on which it rested is no longer on the base", message)
