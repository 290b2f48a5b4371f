"""The work that is kept under refs/loop/saved/: what there is, and a way back to a branch."""

from lanes.errors import LoopError
from lanes.run_views import Saved, Size
from lanes.survey import Survey
from lanes.text import first_line, one_line
from lanes.views import Reply
from runners.requests import Query, Request
from runners.run_requests import patches

PREFIX = "refs/loop/saved/"


class SavedWork(Query[tuple[Saved, ...]], frozen=True):
    """Of a whole repository."""

    def answer(self, survey: Survey, now: float) -> tuple[Saved, ...]:
        listing = survey.repo.git(
            "for-each-ref", "--format=%(refname) %(objectname) %(committerdate:unix) %(subject)", PREFIX
        )
        rows = (line.split(" ", 3) for line in listing.split("\n") if line.count(" ") >= 2)
        return tuple(
            Saved(ref, ref.removeprefix(PREFIX).partition("/")[0], commit, float(made), "".join(subject))
            for ref, commit, made, *subject in rows
            if made.isdigit()  # only commits have a date
        )


class SizesOf(Query[dict[str, Size]], frozen=True):
    """By commit. Each costs calls to git, so ask for those in sight."""

    commits: tuple[str, ...]

    def answer(self, survey: Survey, now: float) -> dict[str, Size]:
        return {commit: _size(survey, commit) for commit in self.commits}


class SavedChanges(Query[str], frozen=True):
    commit: str

    def answer(self, survey: Survey, now: float) -> str:
        return patches(survey.repo.git, _beyond_base(survey, self.commit) or (self.commit,))


class Restore(Request, frozen=True):
    """The ref stays, and nothing is checked out."""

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
        done = git.attempt("branch", "--no-track", "--", self.branch, commit)  # which also never overwrites
        if done.status:
            raise LoopError(f"{name} was not made: {first_line(done.errors).removeprefix('fatal: ')}")
        return [Reply(f"restored to the branch {name}")]


def _beyond_base(survey: Survey, commit: str) -> tuple[str, ...]:
    git = survey.repo.git
    base = git.resolve(f"refs/heads/{survey.site().base}")
    return git.commits(base, commit) if base else ()


def _size(survey: Survey, commit: str) -> Size:
    """Of what the base lacks; where it has it all, of the last commit."""
    commits = _beyond_base(survey, commit)
    ends = (f"{commits[0]}^", commit) if commits else ("--root", "--no-commit-id", commit)
    rows = [
        line.split("\t") for line in survey.repo.git.attempt("diff-tree", "-r", "--numstat", *ends).text.splitlines()
    ]
    added, removed = (sum(int(row[side]) for row in rows if row[side].isdigit()) for side in (0, 1))
    return Size(len(commits), len(rows), added, removed)
