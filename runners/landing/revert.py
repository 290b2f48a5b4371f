"""Reverts a lane's commits on the base, with a commit that lands only if it passes the checks."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from lanes.repo.commit_style import styled
from lanes.repo.git import Git
from lanes.repo.trailers import BOOKKEEPING_TRAILER, with_trailer
from lanes.util.errors import LoopError
from lanes.util.text import first_line, format_count, format_names, one_line
from lanes.views.work.items import title_of
from runners.git.base_branch import LandingBlocked
from runners.landing.queues.merge_queue import MergeQueue
from runners.landing.verification import Verifier
from runners.workspace.untracked_copies import copy_file

MAX_NAME_LENGTH = 50  # of the reverted work, in the subject


class RevertError(LoopError):
    """The commits could not be reverted, and the base is unchanged."""


def revert_commits(
    queue: MergeQueue,
    commits: Sequence[str],
    operator_files: Mapping[str, str],
    why: str,
    *,
    decision: Literal["reject", "undo"] = "reject",
    amend: Callable[[Path], Sequence[str]] | None = None,
) -> str:
    """Land a commit that reverts `commits` and return it, or the base's tip if there is nothing to revert.

    The lane's notes are kept. So are the operator's edits in `operator_files`, which maps each path to a commit to
    restore it from, or to "" if it was untracked and is to be so again. `amend` may edit the reverted files in a folder
    before they are committed, and returns the paths it changed.
    """
    context = queue.context
    subject = _subject(queue, commits)
    while True:
        with queue.locked():
            tip = queue.base.tip()
            if earlier := _find_existing_revert(queue.git, commits, tip):  # it landed just before a crash
                return earlier
            queue.clone.check_out_clean(tip, context.repo_state.toolchain.caches)
            git, paths = queue.clone.git, context.spec.paths
            kept = [f":(exclude,glob){glob}" for glob in paths.notes]
            kept += [f":(exclude,literal){paths.source}"] if paths.source else []  # a tick beside it would conflict
            for commit in reversed(commits):
                if error := _apply_reverse(git, commit, ".", *kept):
                    raise RevertError(f"{commit[:8]} cannot be reverted, as later commits build on it: {error}")
            for path, snapshot in operator_files.items():
                if snapshot:
                    git.try_run(
                        "--literal-pathspecs", "restore", "--staged", "--worktree", f"--source={snapshot}", "--", path
                    )
            if amend and (amended := amend(queue.clone.path)):
                git("--literal-pathspecs", "add", "--all", "--force", "--", *amended)
            if not git.try_run("diff", "--cached", "--quiet").status:
                return tip
            message = f"{styled(queue.git, subject)}\n\n{first_line(why)}\n\n" + "\n".join(
                [*map(_reverts_line, commits), "", BOOKKEEPING_TRAILER]
            )
            # The commit is made in the repository, because only there can it be signed.
            draft = git("commit-tree", "-m", "Draft", "-p", tip, git("write-tree"), env=queue.git.fallback_identity)
            tree, signing = f"{queue.clone.take_out(draft)}^{{tree}}", queue.git.signing_flags()
            new = queue.git(
                *("commit-tree", *signing, "-p", tip, tree),
                stdin=with_trailer(message, context.spec.lane).encode(),
                env=queue.git.fallback_identity,
            )
            verifier = Verifier(queue, "")
            failed = verifier.check(new)
            # A reject may leave the base failing as it did before, because that work was never accepted.
            # An undo may not, because the landed work may be what fixed the base.
            if failed and not (decision == "reject" and verifier.fails_on_base_too(failed, f"{commits[0]}^")):
                raise RevertError(f"the revert fails a check, so nothing is changed: {failed.summary}")
            try:
                queue.require_clear(tip, new)
                with _keeping(context.repo.root, [path for path, snapshot in operator_files.items() if not snapshot]):
                    if queue.advance_base(tip, new):
                        return new
            except LandingBlocked as blocked:
                raise RevertError(
                    f"the revert passes the checks, but waits for {blocked}; {decision} again then"
                ) from None


def _subject(queue: MergeQueue, commits: Sequence[str]) -> str:
    """Return the revert's subject, which names the item, or else the first of the commits."""
    if queue.context.spec.is_item and (item := queue.context.worker.item):
        return f"Revert {item.id}: {one_line(title_of(item), MAX_NAME_LENGTH)}"
    first = one_line(queue.git("show", "--no-patch", "--no-show-signature", "--format=%s", commits[0]), MAX_NAME_LENGTH)
    return f'Revert "{first}"' + (f" and {format_count(len(commits) - 1, 'more commit')}" if commits[1:] else "")


@contextmanager
def _keeping(checkout: Path, paths: Sequence[str]) -> Iterator[None]:
    """Put these files back, with their modes, if they leave the checkout during the block."""
    files = [checkout / path for path in paths if (checkout / path).is_file() or (checkout / path).is_symlink()]
    with tempfile.TemporaryDirectory() as folder:
        copies = {file: Path(folder, str(number)) for number, file in enumerate(files)}
        for file, copy in copies.items():
            copy_file(file, copy)
        try:
            yield
        finally:
            for file, copy in copies.items():
                if not os.path.lexists(file):
                    copy_file(copy, file)


def _reverts_line(commit: str) -> str:
    return f"This reverts commit {commit}."


def _find_existing_revert(git: Git, commits: Sequence[str], tip: str) -> str | None:
    """Return the commit with which we have reverted `commits` already, or None if there is none."""
    patterns = (
        f"--grep={line}" for line in (_reverts_line(commits[0]), _reverts_line(commits[-1]), BOOKKEEPING_TRAILER)
    )
    return git("rev-list", "-1", "--fixed-strings", "--all-match", *patterns, tip, "--not", commits[-1])


def _apply_reverse(git: Git, commit: str, *pathspecs: str) -> str | None:
    """Apply the reverse of `commit` to the index and files. On failure, change nothing and return why, else None."""
    patch = git.try_run("diff-tree", "-p", "--binary", commit, f"{commit}^", "--", *pathspecs).output
    if not patch:
        return None
    tree = git("write-tree")
    result = git.try_run("apply", "--3way", "--whitespace=nowarn", stdin=patch)
    if not result.status:
        return None
    conflicts = git.list_paths("diff", "-z", "--name-only", "--diff-filter=U")
    git("read-tree", "--reset", "-u", tree)
    errors = (each.removeprefix("error: ") for each in result.errors.splitlines() if each.startswith("error: "))
    return f"it conflicts in {format_names(conflicts)}" if conflicts else first_line(next(errors, "git apply failed"))
