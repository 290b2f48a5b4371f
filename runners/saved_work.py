"""Lists the work that is kept under refs/loop/saved/, and restores it to a branch."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs

from lanes.crew import lane_of
from lanes.errors import LoopError
from lanes.facts import Entered, Landing, RunStarted, Settled
from lanes.pattern import Pattern
from lanes.record import Record
from lanes.run_views import Saved, Size
from lanes.survey import Survey
from lanes.text import first_line, one_line
from lanes.views import Reply
from runners.requests import Query, Request
from runners.run_requests import patches
from runners.saved_changes import changes_of

PREFIX = "refs/loop/saved/"
_SAVED_AS = Pattern(rf"; saved as ({PREFIX}[^\s;]+)")


class SavedWork(Query[tuple[Saved, ...]], frozen=True):
    """Asks for the repository's saved work, newest first, except what the base or other saved work contains."""

    def answer(self, survey: Survey, now: float) -> tuple[Saved, ...]:
        git, site = survey.repo.git, survey.site()
        fields = "--format=%(refname) %(objectname) %(committerdate:unix) %(subject)"
        listing = git("for-each-ref", "--sort=-committerdate", fields, PREFIX)
        rows = (line.split(" ", 3) for line in listing.split("\n") if line.count(" ") >= 2)
        refs = [
            Saved(ref, ref.removeprefix(PREFIX).partition("/")[0], commit, float(made), "".join(subject))
            for ref, commit, made, *subject in rows
            if made.isdigit()  # only commits have a date
        ]
        if not refs:
            return ()
        origins = _Origins(survey.record)
        changes, on_base = changes_of(git, [each.commit for each in refs], git.resolve(f"refs/heads/{site.base}"))
        notes = [*{glob for spec in site.specs.values() for glob in spec.paths.notes}]
        work = {commit: each.work(notes) for commit, each in changes.items()}

        def includes(whole: Saved, part: Saved) -> bool:
            return part.ref not in origins.reverted and changes[whole.commit].include(work[part.commit])

        kept: list[Saved] = []
        for saved in sorted((structs.replace(each, why=origins.why(each)) for each in refs), key=origins.vagueness):
            has_landed = saved.commit in origins.landed or on_base.include(work[saved.commit])
            if saved.ref in origins.reverted or not (has_landed or any(includes(each, saved) for each in kept)):
                kept = [*(each for each in kept if not includes(saved, each)), saved]
        return tuple(sorted(kept, key=lambda each: -each.made))


class _Origins:
    """What the record shows about saved commits: why each was saved, and whether it landed or was reverted."""

    def __init__(self, record: Record) -> None:
        self.landed: set[str] = set()
        self.reverted: set[str] = set()  # refs of in-place work: the base has both its commits and their revert
        self._named: dict[str, str] = {}  # the reason for saving, by ref or by commit
        self._setbacks: list[_Setback] = []
        starts: dict[str, tuple[float, str]] = {}
        sources: dict[str, str] = {}
        for entry in record.entries_of(RunStarted, Entered, Landing, Settled):
            match fact := entry.fact:
                case RunStarted():
                    starts[fact.run] = entry.at, f"run {fact.number}"
                case Entered() if fact.run in starts and fact.snapshot != fact.head:
                    self._named[fact.snapshot] = f"uncommitted in your checkout before {starts[fact.run][1]}"
                case Landing():
                    sources[fact.run] = fact.source
                case Settled(verdict="accepted") if fact.run in sources:
                    self.landed.add(sources.pop(fact.run))
                case Settled(verdict="rejected") if found := _SAVED_AS.search(fact.reason):
                    self._named[found[1]] = fact.reason[: found.start()]
                    if "; reverted by" in fact.reason[found.end() :]:
                        self.reverted.add(found[1])
                case Settled(verdict=None | "failed_checks" | "conflict" | "candidate") if fact.run in starts:
                    began, run = starts[fact.run]
                    why = f"{run}: {fact.reason.partition('; its work is')[0]}"
                    self._setbacks.append(_Setback(lane_of(entry.lane), began, entry.at, fact.commits, why))

    def why(self, saved: Saved) -> str:
        """Return why the work was saved, or "" if the record does not show it."""
        if named := self._named.get(saved.ref) or self._named.get(saved.commit):
            return named
        own = [each for each in self._setbacks if each.lane == saved.lane]
        # No fact names uncommitted work, so match it by its time, which git keeps in whole seconds.
        found = [each for each in own if saved.commit in each.commits] or [
            each for each in own if int(each.began) <= saved.made <= each.ended
        ]
        return found[0].why if found else ""

    def vagueness(self, saved: Saved) -> tuple[bool, bool]:
        """Return a sort key that puts the most certain reasons first. Of duplicates, the first is listed."""
        return saved.ref not in self._named, not saved.why


class _Setback(NamedTuple):
    lane: str
    began: float
    ended: float
    commits: Sequence[str]
    why: str


class SizesOf(Query[dict[str, Size]], frozen=True):
    """Asks for the size of saved work, by commit. Each one takes calls to git, so ask only for visible rows."""

    commits: tuple[str, ...]

    def answer(self, survey: Survey, now: float) -> dict[str, Size]:
        return {commit: _size(survey, commit) for commit in self.commits}


class SavedChanges(Query[str], frozen=True):
    """Asks for the patches of a piece of saved work."""

    commit: str

    def answer(self, survey: Survey, now: float) -> str:
        return patches(survey.repo.git, _beyond_base(survey, self.commit) or (self.commit,))


class Restore(Request, frozen=True):
    """Creates a branch at a saved ref. The ref is kept, and nothing is checked out."""

    ref: str
    branch: str

    def carry_out(self, survey: Survey, now: float) -> list[Reply]:
        git, name = survey.repo.git, one_line(self.branch, 80)
        commit = git.resolve(self.ref) if self.ref.startswith(PREFIX) else None
        if commit is None:
            raise LoopError(f"{one_line(self.ref, 80)} is no longer saved")
        if self.branch.partition("/")[0] == "loop":
            raise LoopError("branches under loop/ are the lanes' own; choose another name")
        if git.attempt("check-ref-format", "--branch", self.branch).text != self.branch:
            raise LoopError(f"`{name}` cannot be the name of a branch")
        if git.resolve(f"refs/heads/{self.branch}"):
            raise LoopError(f"the branch {name} exists, and stays as it is; choose another name")
        done = git.attempt("branch", "--no-track", "--", self.branch, commit)  # this never overwrites a branch either
        if done.status:
            raise LoopError(f"{name} was not made: {first_line(done.errors).removeprefix('fatal: ')}")
        return [Reply(f"restored to the branch {name}")]


def _beyond_base(survey: Survey, commit: str) -> tuple[str, ...]:
    git = survey.repo.git
    base = git.resolve(f"refs/heads/{survey.site().base}")
    return git.commits(base, commit) if base else ()


def _size(survey: Survey, commit: str) -> Size:
    """Measure the commits that the base lacks or, if it has them all, the last commit."""
    commits = _beyond_base(survey, commit)
    ends = (f"{commits[0]}^", commit) if commits else ("--root", "--no-commit-id", commit)
    rows = [
        line.split("\t") for line in survey.repo.git.attempt("diff-tree", "-r", "--numstat", *ends).text.splitlines()
    ]
    added, removed = (sum(int(row[side]) for row in rows if row[side].isdigit()) for side in (0, 1))
    return Size(len(commits), len(rows), added, removed)
