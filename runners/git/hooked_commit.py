"""Makes a commit with the repository's hooks, trying again where a person would."""

import os
from collections.abc import Callable, Sequence
from typing import TypeVar

from lanes.repo.commit_style import Message, messages_to_try
from lanes.repo.git import Git, GitError, git_dir_of
from lanes.util.files import file_signature
from lanes.util.text import one_line

MAX_FIX_ROUNDS = 2  # one fixer's change may give another something to fix

_Failure = TypeVar("_Failure")


def commit_with_retries(
    git: Git,
    messages: Sequence[Message],
    commit: Callable[[Message], _Failure | None],
    take_files: Callable[[], object],
) -> _Failure | None:
    """Call `commit` with a message until the hooks accept it, and return the last failure if they never do.

    A hook that has fixed files gets another try, and one that refuses the message gets the next one. `take_files`
    makes the files ready for a try, and returns a value that changes when they do.
    """
    draft = git_dir_of(git.folder) / "COMMIT_EDITMSG"  # git writes it only after `pre-commit` has passed
    message, *others = messages
    files, fixes = take_files(), 0
    while True:
        draft_before, files_before = file_signature(draft), files
        if (failure := commit(message)) is None:
            return None
        files = take_files()
        if files != files_before and fixes < MAX_FIX_ROUNDS:
            fixes += 1
        elif others and file_signature(draft) != draft_before and _has_message_hook(git):
            message, *others = others
        else:
            return failure


def commit_in_checkout(git: Git, subject: str, paths: Sequence[str]) -> None:
    """Commit these paths in the operator's checkout, and nothing else that is staged. Raise GitError on a refusal."""
    env = {"GIT_LITERAL_PATHSPECS": "1"} | git.fallback_identity

    def commit(message: Message) -> str | None:
        result = git.try_run("commit", "--quiet", *message.flags, "--", *paths, env=env, hooks=True)
        return one_line(result.errors or result.text or "a hook refused it") if result.status else None

    def contents() -> list[bytes]:
        return [file.read_bytes() for path in paths if (file := git.folder / path).is_file()]

    if cause := commit_with_retries(git, messages_to_try(git, subject), commit, contents):
        raise GitError(f"git commit failed in {git.folder}: {cause}", without_folder=f"git commit failed: {cause}")


def _has_message_hook(git: Git) -> bool:
    return os.access(git.folder / git("rev-parse", "--git-path", "hooks/commit-msg", hooks=True), os.X_OK)
