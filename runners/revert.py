"""Reverts a lane's commits on the base, with a commit that lands only if it passes the checks."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from lanes.commits import BOOKKEEPING, with_trailer
from lanes.errors import LoopError
from lanes.git import Git
from lanes.text import counted, first_line, listed
from runners.base_branch import Obstructed
from runners.examination import Examination
from runners.merge_queue import MergeQueue


class NotReverted(LoopError):
    """The commits could not be reverted, and the base is unchanged."""


def revert(
    queue: MergeQueue,
    commits: Sequence[str],
    borrowed: Mapping[str, str],
    why: str,
    *,
    decision: Literal["reject", "undo"] = "reject",
    amend: Callable[[Path], Sequence[str]] | None = None,
) -> str:
    """Land a commit that reverts `commits` and return it, or the base's tip if there is nothing to revert.

    The lane's notes are kept. So are the operator's edits in `operator_files`, which maps each path to a commit to
    restore it from. `amend` may edit the reverted files in a folder before they are committed, and returns the paths it
    changed.
    """
    duty = queue.duty
    subject = f"Revert {counted(len(commits), 'rejected commit' if decision == 'reject' else 'landed commit')}"
    while True:
        with queue.turn():
            tip = queue.base.tip()
            if earlier := _revert_of(queue.git, commits, tip):  # it landed just before a crash
                return earlier
            queue.worktree.show_only(tip, duty.site.toolchain.caches)
            git, paths = queue.worktree.git, duty.spec.paths
            for commit in reversed(commits):
                if error := _undo(git, commit, ".", *(f":(exclude,glob){glob}" for glob in paths.notes)):
                    raise NotReverted(f"{commit[:8]} cannot be reverted, as later commits build on it: {error}")
            for path, snapshot in borrowed.items():
                git.attempt(
                    "--literal-pathspecs", "restore", "--staged", "--worktree", f"--source={snapshot}", "--", path
                )
            if amend and (amended := amend(queue.worktree.path)):
                git("--literal-pathspecs", "add", "--all", "--force", "--", *amended)
            if not git.attempt("diff", "--cached", "--quiet").status:
                return tip
            message = f"{subject}\n\n{first_line(why)}\n\n" + "\n".join([*map(_mention, commits), "", BOOKKEEPING])
            git(
                "commit",
                "--quiet",
                "-F",
                "-",
                stdin=with_trailer(message, duty.spec.lane).encode(),
                env=queue.git.identity,
            )
            new = git("rev-parse", "HEAD")
            examination = Examination(queue, "")
            red = examination.check(queue.shell_at(new, ""))
            # A reject may leave the base failing as it did before, because that work was never accepted.
            # An undo may not, because the landed work may be what fixed the base.
            if red and not (decision == "reject" and examination.base_shares(red, f"{commits[0]}^")):
                raise NotReverted(f"the revert fails a check, so nothing is changed: {red.summary}")
            try:
                queue.require_clear(tip, new)
                if queue.advance(tip, new):
                    return new
            except Obstructed as obstruction:
                raise NotReverted(
                    f"the revert passes the checks, but waits for {obstruction}; {decision} again then"
                ) from None


def _mention(commit: str) -> str:
    return f"This reverts commit {commit}."


def _revert_of(git: Git, commits: Sequence[str], tip: str) -> str:
    """Return the commit with which we have reverted `commits` already, or "" if there is none."""
    patterns = (f"--grep={line}" for line in (_mention(commits[0]), _mention(commits[-1]), BOOKKEEPING))
    return git("rev-list", "-1", "--fixed-strings", "--all-match", *patterns, tip, "--not", commits[-1])


def _undo(git: Git, commit: str, *pathspecs: str) -> str:
    """Apply the reverse of `commit` to the index and files. On failure, change nothing and return why, else ""."""
    patch = git.attempt("diff-tree", "-p", "--binary", commit, f"{commit}^", "--", *pathspecs).output
    if not patch:
        return ""
    tree = git("write-tree")
    done = git.attempt("apply", "--3way", "--whitespace=nowarn", stdin=patch)
    if not done.status:
        return ""
    conflicts = git.names("diff", "-z", "--name-only", "--diff-filter=U")
    git("read-tree", "--reset", "-u", tree)
    errors = (each.removeprefix("error: ") for each in done.errors.splitlines() if each.startswith("error: "))
    return f"it conflicts in {listed(conflicts)}" if conflicts else first_line(next(errors, "git apply failed"))
