"""Lists the work that is kept under refs/loop/saved/, and restores it to a branch."""

from lanes.reader.repo_reader import RepoReader
from lanes.util.errors import LoopError
from lanes.util.text import first_line, one_line
from lanes.views.snapshot import Reply
from lanes.views.work.runs import DiffSize, SavedRef
from runners.api.base import Query, Request
from runners.workspace.saved_work import SAVED_REF_PREFIX, list_saved_work


class ListSavedWork(Query[tuple[SavedRef, ...]], frozen=True):
    """Asks for the repository's saved work, newest first, except what the base or other saved work contains."""

    def answer(self, reader: RepoReader, now: float) -> tuple[SavedRef, ...]:
        return list_saved_work(reader, reader.read_repo())


class GetSavedSizes(Query[dict[str, DiffSize]], frozen=True):
    """Asks for the size of saved work, by commit. Each one takes calls to git, so ask only for visible rows."""

    commits: tuple[str, ...]

    def answer(self, reader: RepoReader, now: float) -> dict[str, DiffSize]:
        return {commit: _measure(reader, commit) for commit in self.commits}


class RestoreSavedWork(Request, frozen=True):
    """Creates a branch at a saved ref. The ref is kept, and nothing is checked out."""

    ref: str
    branch: str

    def execute(self, reader: RepoReader, now: float) -> list[Reply]:
        git, name = reader.repo.git, one_line(self.branch, 80)
        commit = git.resolve(self.ref) if self.ref.startswith(SAVED_REF_PREFIX) else None
        if commit is None:
            raise LoopError(f"{one_line(self.ref, 80)} is no longer saved")
        if self.branch.partition("/")[0] == "loop":
            raise LoopError("branches under loop/ are the lanes' own; choose another name")
        if git.try_run("check-ref-format", "--branch", self.branch).text != self.branch:
            raise LoopError(f"`{name}` cannot be the name of a branch")
        if git.resolve(f"refs/heads/{self.branch}"):
            raise LoopError(f"the branch {name} exists, and stays as it is; choose another name")
        result = git.try_run("branch", "--no-track", "--", self.branch, commit)  # this never overwrites a branch either
        if result.status:
            raise LoopError(f"{name} was not made: {first_line(result.errors).removeprefix('fatal: ')}")
        return [Reply(f"restored to the branch {name}")]


def commits_not_on_base(reader: RepoReader, commit: str) -> tuple[str, ...]:
    """Return the commits up to this one that the base lacks. If lanes have different bases, the nearest counts."""
    git = reader.repo.git
    bases = filter(None, map(git.resolve, reader.read_repo().base_refs))
    return min((git.commits_between(base, commit) for base in bases), key=len, default=())


def _measure(reader: RepoReader, commit: str) -> DiffSize:
    """Measure the commits that the base lacks or, if it has them all, the last commit."""
    commits = commits_not_on_base(reader, commit)
    ends = (f"{commits[0]}^", commit) if commits else ("--root", "--no-commit-id", commit)
    rows = [
        line.split("\t") for line in reader.repo.git.try_run("diff-tree", "-r", "--numstat", *ends).text.splitlines()
    ]
    added, removed = (sum(int(row[side]) for row in rows if row[side].isdigit()) for side in (0, 1))
    return DiffSize(len(commits), len(rows), added, removed)
