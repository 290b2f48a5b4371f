"""Runs the git commands that call the user's hooks or use the network, under a keeper so a cancel ends them."""

import os
from collections.abc import Mapping
from pathlib import Path

from lanes.repo.git import QUIET_ENVIRONMENT, TIMEOUT, Git
from lanes.util.files import read_tail
from lanes.util.text import first_line
from runners.context.process_runner import ProcessRunner, time_limit
from runners.git.half_made_worktrees import fetch_environment
from runners.git.push_errors import PushError, read_push_error
from runners.process.kept_process import Command


def run_post_merge_hook(processes: ProcessRunner, checkout: Path) -> None:
    """Run the user's post-merge hook, if there is one.

    It runs apart from the merge, because the merge must not be interrupted and the hook may take a long time.
    """
    hook = Git(checkout)("rev-parse", "--git-path", "hooks/post-merge", hooks=True)
    if os.access(checkout / hook, os.X_OK):
        run_cancellable_git(processes, checkout, "your post-merge hook", "hook", "run", "post-merge", "--", "0")


def push_branch(processes: ProcessRunner, branch: str) -> PushError | None:
    """Push the branch to its upstream. Return the error, or None on success."""
    ref, (remote, target) = f"refs/heads/{branch}", _upstream(processes.context.repo.git, branch)
    error = run_push(processes, remote, "push", "--quiet", "--", remote, f"{ref}:{target}")
    return error._replace(text=f"could not push {branch} to {remote}: {error.text}") if error else None


def run_push(processes: ProcessRunner, remote: str, *args: str) -> PushError | None:
    """Run git with the arguments of a push. Return the error, or None on success."""
    error = run_cancellable_git(processes, processes.context.repo.root, f"pushing to {remote}", *args)
    if error is None:
        return None
    refusal = read_push_error(read_tail(_log_file(processes), 8000))
    return refusal if refusal.is_lasting else PushError(error)


def _log_file(processes: ProcessRunner) -> Path:
    return processes.context.repo.worker_file(processes.context.name, "git.log")


def fetch_upstream(processes: ProcessRunner, branch: str) -> tuple[str | None, str | None]:
    """Fetch the branch's remote, and return its upstream commit and an error message.

    Return `(None, None)` if there is no remote.
    """
    git = processes.context.repo.git
    remote, target = _upstream(git, branch)
    if remote not in git("remote").split("\n"):
        return None, None
    with fetch_environment(processes.context.repo) as env:
        fetch = ("fetch", "--quiet", "--", remote)
        error = run_cancellable_git(processes, git.folder, f"fetching from {remote}", *fetch, env=env)
    if error:
        return None, f"could not fetch from {remote}: {error}"
    return git.resolve(f"refs/remotes/{remote}/{target.removeprefix('refs/heads/')}"), None


def _upstream(git: Git, branch: str) -> tuple[str, str]:
    """Return the branch's remote and the ref that it tracks, by default `origin` and the same name."""
    remote = git.try_run("config", f"branch.{branch}.remote").text or "origin"
    return remote, git.try_run("config", f"branch.{branch}.merge").text or f"refs/heads/{branch}"


def run_cancellable_git(
    processes: ProcessRunner, folder: Path, activity: str, *args: str, env: Mapping[str, str] | None = None
) -> str | None:
    """Run git under a keeper, showing `activity` as the worker's status. Return its error, or None on success."""
    log = _log_file(processes)
    log.unlink(missing_ok=True)
    processes.recorder.set_phase("verifying", activity)
    command = Command(Git.command(*args, hooks=True), folder, {**os.environ, **QUIET_ENVIRONMENT, **(env or {})}, log)
    result = processes.run(command, time_limit(TIMEOUT, "it timed out"), sandbox=None)
    return (
        None
        if result.status == 0
        else (result.early_stop and result.early_stop.reason) or first_line(read_tail(log, 2000)) or "git failed"
    )
