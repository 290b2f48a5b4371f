"""Checks that git can push a branch. git has credentials of its own, so the forge's login does not tell."""

import re

from lanes.repo.git import GitAborted, GitError
from runners.forges.base import ForgeError, ForgeRefused
from runners.forges.branches import ForgeRemote
from runners.forges.rest import TIMEOUT
from runners.git.push_errors import read_push_error

_TRIAL_BRANCH = "refs/heads/loop/push-check"
_NO_CREDENTIALS = (
    r"(?i)could not read (?:username|password)|authentication failed|permission denied|error: 40[13]"
    r"|host key verification failed|repository.* not found"
)


def require_push_access(remote: ForgeRemote, commit: str) -> None:
    """Raise ForgeError unless a dry run of pushing the commit to a new branch succeeds. It changes nothing there.

    The remote checks the credentials, but none of its rules for branches and commits. Gitea lets a reader pass.
    """
    flags = ("--dry-run", "--quiet", "--force", "--no-follow-tags", "--recurse-submodules=no")
    failed = f"git cannot push to {remote.name}"
    try:
        result = remote.repo.git.try_run(
            "push", *flags, "--", remote.name, f"{commit}:{_TRIAL_BRANCH}", timeout=TIMEOUT
        )
    except GitAborted:
        raise
    except GitError as error:
        raise ForgeError(f"{failed}: {error.without_folder}") from error
    if not result.status:
        return
    cause = read_push_error(result.errors)
    if cause.is_lasting or re.search(_NO_CREDENTIALS, result.errors):
        advice = "give git a credential helper or an SSH key that may write there and needs no prompt"
        raise ForgeRefused(f"{failed}: {cause.text.rstrip('.')}; {advice}")
    raise ForgeError(f"{failed}: {cause.text}")
