"""Finds out whether a worker's worktrees and branch hold any work, or may be removed."""

from lanes.crew import branch_of, review_worktree_of, worktree_of
from lanes.history import History
from lanes.repo import Repo
from lanes.text import counted, listed
from runners.worktree import Worktree


def workspace_of(repo: Repo, worker: str) -> Worktree:
    return Worktree(repo, worktree_of(worker))


def worktrees_of(repo: Repo, worker: str) -> list[Worktree]:
    """Return those of the worker's main and review worktrees that exist."""
    return [each for each in (workspace_of(repo, worker), Worktree(repo, review_worktree_of(worker))) if each.exists()]


def unlanded_work(repo: Repo, base: str | None, worker: str, history: History, no_work: tuple[str, ...] = ()) -> str:
    """Describe the work that would be lost with the worker's worktrees and branch, or return "" if there is none.

    This asks git as well as the record, because someone may have worked there since the last sync.
    """
    if history.has_unlanded_work:
        return "it has work that has not landed"
    workspace, branch = workspace_of(repo, worker), branch_of(worker)
    tips = [repo.git.resolve(f"refs/heads/{branch}")]
    if workspace.exists():
        if dirty := sorted(set(workspace.git.dirty_paths()) - {*workspace.litter(), *no_work}):
            return f"{workspace.path} has uncommitted changes to {listed(dirty)}"
        tips.append(workspace.git.resolve("HEAD"))
    if not (heads := list(filter(None, tips))):
        return ""
    landed = (f"refs/heads/{base}", *history.landed_commits)
    ahead = int(repo.git("rev-list", "--count", "--ignore-missing", *heads, "--not", *landed))
    return f"{branch} or its worktree has {counted(ahead, 'commit')} that {base} lacks" if ahead else ""
