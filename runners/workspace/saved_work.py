"""Finds the work under refs/loop/saved/ that exists nowhere else, and why it was saved."""

from collections.abc import Sequence, Set
from typing import NamedTuple

from msgspec import structs

from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record import release_0_1
from lanes.record.facts import CheckoutEntered, LandingStarted, RunSettled, RunStarted
from lanes.record.store import Record
from lanes.views.work.runs import SavedRef
from runners.git.saved_changes import ChangeIndex, index_changes

SAVED_REF_PREFIX = "refs/loop/saved/"


def list_saved_work(reader: RepoReader, repo_state: RepoState) -> tuple[SavedRef, ...]:
    """Return the saved work, newest first, except what the base or other saved work contains."""
    git = reader.repo.git
    fields = "--format=%(refname) %(objectname) %(committerdate:unix) %(subject)"
    listing = git("for-each-ref", "--sort=-committerdate", fields, SAVED_REF_PREFIX)
    rows = (line.split(" ", 3) for line in listing.split("\n") if line.count(" ") >= 2)
    refs = [
        SavedRef(
            ref, ref.removeprefix(SAVED_REF_PREFIX).partition("/")[0], commit, float(committed_at), "".join(subject)
        )
        for ref, commit, committed_at, *subject in rows
        if committed_at.isdigit()  # only commits have a date
    ]
    if not refs:
        return ()
    reasons = _SaveReasons(reader.record, repo_state.removals.keys())
    changes, landed = _index(reader, repo_state, refs, reasons)
    notes = [*{glob for spec in repo_state.specs.values() for glob in spec.paths.notes}]
    work = {commit: each.work_by_file(notes) for commit, each in changes.items()}

    def includes(whole: SavedRef, part: SavedRef) -> bool:
        return part.ref not in reasons.reverted and changes[whole.commit].includes(work[part.commit])

    kept: list[SavedRef] = []
    for saved in sorted(
        (structs.replace(each, reason=reasons.reason_for(each) or "") for each in refs), key=reasons.certainty_key
    ):
        holders = landed[repo_state.base_ref_of(saved.lane)]
        has_landed = saved.commit in reasons.landed or any(each.includes(work[saved.commit]) for each in holders)
        if saved.ref in reasons.reverted or not (has_landed or any(includes(each, saved) for each in kept)):
            kept = [*(each for each in kept if not includes(saved, each)), saved]
    return tuple(sorted(kept, key=lambda each: -each.committed_at))


def _index(
    reader: RepoReader, repo_state: RepoState, refs: Sequence[SavedRef], reasons: "_SaveReasons"
) -> tuple[dict[str, ChangeIndex], dict[str, list[ChangeIndex]]]:
    """Return the changes of each saved commit and, by the ref of each base, those that have landed there.

    A squash puts none of a pull request's commits on the base, so the heads that were merged stand for them.
    """
    git, changes, landed = reader.repo.git, dict[str, ChangeIndex](), dict[str, list[ChangeIndex]]()
    kept = git("for-each-ref", "--format=%(objectname)", "refs/loop/forge/pulls/").split() if reasons.merged else []
    heads = [each for each in kept if each in reasons.merged]
    for base in {repo_state.base_ref_of(each.lane) for each in refs}:
        tips = [each.commit for each in refs if repo_state.base_ref_of(each.lane) == base]
        found, on_base = index_changes(git, [*tips, *heads], git.resolve(base), reasons.undone)
        changes |= found
        landed[base] = [on_base, *(found[each] for each in heads)]
    return changes, landed


class _SaveReasons:
    """What the record shows about saved commits: why each was saved, and whether it landed or was reverted."""

    def __init__(self, record: Record, removed_runs: Set[str]) -> None:
        self.undone: set[str] = set()  # commits that landed, and were taken back by `undo` or with git
        self.landed: set[str] = set()
        self.merged: set[str] = set()  # the heads of pull requests
        self.reverted: set[str] = set()  # refs of in-place work: the base has both its commits and their revert
        self._exact_reasons: dict[str, str] = {}  # the reason for saving, by ref or by commit
        self._unlanded_runs: list[_UnlandedRun] = []
        starts: dict[str, tuple[float, str]] = {}
        sources: dict[str, str] = {}
        for stored in record.facts_of_kind(RunStarted, CheckoutEntered, LandingStarted, RunSettled):
            match fact := stored.fact:
                case RunStarted():
                    starts[fact.run] = stored.at, f"run {fact.number}"
                case CheckoutEntered() if fact.run in starts and fact.saved != fact.head:
                    self._exact_reasons[fact.saved] = f"uncommitted in your checkout before {starts[fact.run][1]}"
                case LandingStarted():
                    sources[fact.run] = fact.source
                case RunSettled(verdict="undone"):
                    self.undone.update(fact.commits)
                case RunSettled(verdict="accepted") if fact.run in removed_runs:
                    self.undone.update(fact.commits)
                case RunSettled(verdict="accepted") if fact.run in sources:
                    self.landed.add(sources.pop(fact.run))
                    self.merged.update(fact.commits[-1:] if fact.merged else ())
                case RunSettled(verdict="rejected") if (fact := release_0_1.with_saved_work_fields(fact)).saved_ref:
                    self._exact_reasons[fact.saved_ref] = fact.cause
                    if fact.reverted:
                        self.reverted.add(fact.saved_ref)
                case RunSettled(verdict=None | "failed_checks" | "conflict" | "candidate") if fact.run in starts:
                    started, run = starts[fact.run]
                    reason = f"{run}: {release_0_1.with_saved_work_fields(fact).cause or fact.reason}"
                    self._unlanded_runs.append(
                        _UnlandedRun(lane_of(stored.lane), started, stored.at, fact.commits, reason)
                    )

    def reason_for(self, saved: SavedRef) -> str | None:
        """Return why the work was saved, or None if the record does not show it."""
        if exact := self._exact_reasons.get(saved.ref) or self._exact_reasons.get(saved.commit):
            return exact
        own = [each for each in self._unlanded_runs if each.lane == saved.lane]
        # No fact names uncommitted work, so match it by its time, which git keeps in whole seconds.
        found = [each for each in own if saved.commit in each.commits] or [
            each for each in own if int(each.started) <= saved.committed_at <= each.ended
        ]
        return found[0].reason if found else None

    def certainty_key(self, saved: SavedRef) -> tuple[bool, bool]:
        """Return a sort key that puts the most certain reasons first. Of duplicates, the first is listed."""
        return saved.ref not in self._exact_reasons, not saved.reason


class _UnlandedRun(NamedTuple):
    lane: str
    started: float
    ended: float
    commits: Sequence[str]
    reason: str
