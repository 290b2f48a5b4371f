"""Chooses the base: it follows the operator's checkout while no work is pending, unless the settings pin it."""

from typing import NamedTuple

from lanes.model.worker_names import branch_of, lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record.facts import REPOSITORY, BaseChosen
from lanes.record.histories.worker import DECISION_SIGNALS
from lanes.util.errors import LoopError
from lanes.util.text import format_count, one_line


class BaseDeleted(LoopError):
    """The base branch is gone, and the operator has to name another. `offer` is the one that is checked out."""

    def __init__(self, base: str, offer: str | None) -> None:
        super().__init__(
            f"work lands on `{base}`, and that branch no longer exists; "
            f"choose another with `loop-tui base {offer or 'BRANCH'}`, or make `{base}` again"
        )
        self.base, self.offer = base, offer


class NextBase(NamedTuple):
    """Where work lands after the operator's next start, and why, if that is not the branch that is checked out."""

    branch: str | None
    why_it_stays: str | None = None


def require_base(reader: RepoReader) -> None:
    """Raise BaseDeleted if the recorded base is gone. A pinned one is the settings' concern."""
    repo, settings, base = reader.repo, reader.settings(), reader.record.repo_history().base
    is_free = base and not (settings.base or settings.remote) and base != repo.current_branch()
    if base and is_free and not repo.git.resolve(f"refs/heads/{base}"):
        branch = repo.current_branch()
        raise BaseDeleted(base, branch if branch and not _why_unfit(reader, reader.read_repo(), branch) else None)


def next_base(reader: RepoReader, *, for_new_task: bool = False) -> NextBase:
    """Return where work would land if the operator started a lane now, or began a new task."""
    repo_state, branch = reader.read_repo(), reader.repo.current_branch()
    if branch is None or repo_state.on_base or repo_state.errors:
        return NextBase(repo_state.base)
    why = _why_pinned(repo_state) or _why_unfit(reader, repo_state, branch) or _pending_work(repo_state)
    if not why:
        there = RepoReader(reader.repo, reader.record, assumed_base=branch).read_repo()
        why = f"the loop's files on {branch} cannot be read" if there.errors else _why_pinned(there)
    if not (why or for_new_task or any((reader.repo.root / s.paths.task).exists() for s in repo_state.specs.values())):
        why = f"{branch} has no task"
    return NextBase(repo_state.base, why) if why else NextBase(branch)


def follow_operator(reader: RepoReader, *, for_new_task: bool = False) -> str | None:
    """Make the branch that is checked out the base, if it may be. Return what to tell the operator, if anything.

    Call it only for what the operator starts: a scheduler's job must not land work on whatever is checked out.
    Raises BaseDeleted.
    """
    require_base(reader)
    old, branch = reader.read_repo().base, reader.repo.current_branch()
    if branch in (None, old):
        return None
    if (chosen := next_base(reader, for_new_task=for_new_task)).branch == old:
        return chosen.why_it_stays and f"work lands on {old}, and not on {branch}, as {chosen.why_it_stays}"
    assert chosen.branch
    return choose_base(reader, chosen.branch)


def choose_base(reader: RepoReader, branch: str) -> str:
    """Make the branch the base, and return what to tell the operator. Raises LoopError if it cannot be."""
    repo_state = reader.read_repo()
    repo_state.raise_if_errors()
    old = repo_state.base
    if branch == old and reader.repo.git.resolve(f"refs/heads/{branch}"):
        return f"work lands on {branch} already"
    with reader.record.transaction():  # a supervisor may be starting
        repo_state = reader.read_repo()
        why = _why_pinned(repo_state) or _why_unfit(reader, repo_state, branch)
        has_old = reader.repo.git.resolve(f"refs/heads/{old}") is not None
        if why := why or (_pending_work(repo_state) if has_old else None):
            raise LoopError(f"the base stays {old}, as {why}")
        left_behind = record_base(reader, branch)
    note = f"work now lands on {branch}" + (f", and no longer on {old}" if old else "")
    return note + (f"; {branch} lacks the work of {format_count(left_behind, 'earlier run')}" if left_behind else "")


def record_base(reader: RepoReader, branch: str) -> int:
    """Record the branch as the base. Return the number of runs whose work stays behind on an earlier base."""
    before, ahead = reader.read_repo(), RepoReader(reader.repo, reader.record, assumed_base=branch)
    absent = ahead.absent_landings(ahead.read_repo(), before.histories) or {}
    removed = {run for history in before.histories.values() for run in history.removed_runs}
    left_behind = tuple(run for run in absent if run not in removed)
    reader.record.add(REPOSITORY, BaseChosen(branch, left_behind))
    return len(left_behind)


def _why_pinned(repo_state: RepoState) -> str | None:
    if repo_state.settings.base:
        return "the `base` setting pins it"
    return "the `remote` setting shares it with other machines" if repo_state.settings.remote else None


def _why_unfit(reader: RepoReader, repo_state: RepoState, branch: str) -> str | None:
    """Return why the branch can be no base, or None if it can."""
    if branch in map(branch_of, repo_state.histories):
        return f"{branch} is an agent's own branch"
    exists = not reader.repo.git.try_run("show-ref", "--verify", "--quiet", f"refs/heads/{branch}").status
    return None if exists else f"there is no branch `{one_line(branch, 80)}` with a commit"


def _pending_work(repo_state: RepoState) -> str | None:
    """Describe the first thing that was begun for the present base and is not over, or return None."""
    for name, history in repo_state.histories.items():
        who = history.item if name != lane_of(name) and history.item else f"lane {lane_of(name)}"
        if history.supervisor or history.open_runs:
            return f"{who} has not stopped"
        if history.candidates:
            return f"{who} has work that is ready for review"
        if history.has_unlanded_work or history.check_retry or history.pending_signals(*DECISION_SIGNALS):
            return f"{who} has work that has not landed"
    return None
