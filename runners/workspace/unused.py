"""Finds out whether a worker's worktrees and branch hold any work, or may be removed."""

from lanes.model.worker_names import branch_of, review_worktree_of, worktree_of
from lanes.record.history import WorkerHistory
from lanes.repo.paths import Repo
from lanes.util.text import format_count, format_names
from runners.workspace.worktree import Worktree


def main_worktree(repo: Repo, worker: str) -> Worktree:
    return Worktree(repo, worktree_of(worker))


def existing_worktrees(repo: Repo, worker: str) -> list[Worktree]:
    """Return those of the worker's main and review worktrees that exist."""
    return [each for each in (main_worktree(repo, worker), Worktree(repo, review_worktree_of(worker))) if each.exists()]


def describe_unlanded_work(
    repo: Repo, base: str | None, worker: str, history: WorkerHistory, ignored_paths: tuple[str, ...] = ()
) -> str | None:
    """Describe the work that would be lost with the worker's worktrees and branch, or return None if there is none.

    This asks git as well as the record, because someone may have worked there since the last sync.
    """
    if history.has_unlanded_work:
        return "it has work that has not landed"
    workspace, branch = main_worktree(repo, worker), branch_of(worker)
    tips = [repo.git.resolve(f"refs/heads/{branch}")]
    if workspace.exists():
        if dirty := sorted(set(workspace.git.dirty_paths()) - {*workspace.setup_leftovers(), *ignored_paths}):
            return f"{workspace.path} has uncommitted changes to {format_names(dirty)}"
        tips.append(workspace.git.resolve("HEAD"))
    if not (heads := list(filter(None, tips))):
        return None
    landed = (f"refs/heads/{base}", *history.landed_commits)
    ahead = int(repo.git("rev-list", "--count", "--ignore-missing", *heads, "--not", *landed))
    return f"{branch} or its worktree has {format_count(ahead, 'commit')} that {base} lacks" if ahead else None
