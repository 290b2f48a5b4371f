"""Warns of a task that other machines will never get. Without `land: pr`, only commits travel."""

from lanes.reader.repo_state import RepoState
from lanes.repo.paths import Repo


def uncommitted_task_warnings(repo: Repo, repo_state: RepoState, lane: str) -> list[str]:
    """Return a warning if `remote:` is set and the lane's task file is not on the base as it is in the checkout."""
    remote, spec = repo_state.settings.remote, repo_state.spec_of(lane)
    if not (remote and spec and repo_state.on_base and (repo.root / spec.paths.task).exists()):
        return []
    task = spec.paths.task
    if repo.git.read_file("HEAD", task) is None:
        problem = f"{task} is not committed"
    elif not repo_state.settings_of(lane).opens_pull_requests and repo.git.dirty_paths(f":(literal){task}"):
        problem = f"{task} has uncommitted edits"
    else:
        return []
    return [f"{problem}, so other machines get neither the task nor its progress through {remote}; commit it"]
