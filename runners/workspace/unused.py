"""Finds out whether a worker's clones and branch hold any work, and removes those that do not."""

from lanes.model.worker_names import branch_of, clone_name_of, lane_of, review_clone_name_of
from lanes.reader.repo_state import RepoState
from lanes.record.histories.worker import WorkerHistory
from lanes.repo.paths import Repo
from lanes.util.text import format_count, format_names
from runners.sandbox.policy import sandbox_of
from runners.workspace.base import save_commit
from runners.workspace.carried.files import unchanged_carried_paths
from runners.workspace.clones.clone import Clone
from runners.workspace.clones.kept_files import KeptFiles, keep_work_outside_git


def open_clone(repo: Repo, repo_state: RepoState, worker: str, name: str) -> Clone | None:
    """Return the clone of this name, or None if there is none. No supervisor may be using it."""
    options = repo_state.histories[worker].options if worker in repo_state.histories else None
    clone = Clone(
        repo,
        name,
        sandbox_of(repo, repo_state.settings_of(worker), options),
        is_for_agent=name == clone_name_of(worker),
    )
    return clone if (clone.path / ".git").exists() and not clone.belongs_to_another_repository() else None


def existing_clones(repo: Repo, repo_state: RepoState, worker: str) -> list[Clone]:
    """Return those of the worker's main and review clones that exist."""
    names = (clone_name_of(worker), review_clone_name_of(worker))
    return [clone for name in names if (clone := open_clone(repo, repo_state, worker, name))]


def describe_unlanded_work(
    repo: Repo, repo_state: RepoState, worker: str, history: WorkerHistory, ignored_paths: tuple[str, ...] = ()
) -> str | None:
    """Describe the work that would be lost with the worker's clones and branch, or return None if there is none.

    This asks git as well as the record, because someone may have worked there since the last sync.
    """
    if history.has_unlanded_work:
        return "it has work that has not landed"
    branch, base = branch_of(worker), repo_state.base
    git, tips = repo.git, [repo.git.resolve(f"refs/heads/{branch}")]
    if clone := open_clone(repo, repo_state, worker, clone_name_of(worker)):
        not_work = {
            *clone.setup.unignored_products(),
            *ignored_paths,
            *unchanged_carried_paths(repo, worker, clone.path),
        }
        if dirty := sorted(set(clone.git.dirty_paths()) - not_work):
            return f"{clone.path} has uncommitted changes to {format_names(dirty)}"
        git, tips = clone.git, [*tips, clone.git.resolve("HEAD"), clone.git.resolve(f"refs/heads/{branch}")]
    if not (heads := list(filter(None, tips))):
        return None
    landed = filter(None, (repo.git.resolve(f"refs/heads/{base}"), *history.landed_commits))
    ahead = int(git("rev-list", "--count", "--ignore-missing", *heads, "--not", *landed))
    return f"{branch} or its workspace has {format_count(ahead, 'commit')} that {base} lacks" if ahead else None


def remove_unused(clone: Clone, worker: str) -> KeptFiles | None:
    """Remove a clone that has no unlanded work. Return what runs made there outside git, which is kept."""
    clone.ensure(clone.git("rev-parse", "HEAD"))
    kept = None
    if clone.path.name == clone_name_of(worker):
        save_stray_commits(clone, lane_of(worker))
        kept = keep_work_outside_git(clone, unchanged_carried_paths(clone.repo, worker, clone.path))
    clone.remove()
    return kept


def save_stray_commits(clone: Clone, lane: str) -> list[str]:
    """Save the stashes and other branches that an agent made in the clone, and return their refs."""
    return [save_commit(clone.repo, lane, clone.take_out(commit)) for commit in sorted(stray_commits(clone))]


def stray_commits(clone: Clone) -> set[str]:
    """Return the clone's stashes, and the tips of the other branches that were made there."""
    stashes = clone.git.try_run("rev-list", "--walk-reflogs", "refs/stash", "--").text.split()
    return {*stray_branch_tips(clone), *stashes}


def stray_branch_tips(clone: Clone) -> set[str]:
    """Return the tips of the clone's branches that HEAD lacks and that the repository did not give it."""
    tips = clone.git("for-each-ref", "--format=%(objectname)", "--no-merged=HEAD", "refs/heads").split()
    return {*tips} - {*clone.inheritance.mirrored_refs().values()}
