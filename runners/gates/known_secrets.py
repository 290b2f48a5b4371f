"""Looks for known secret values in work that no gate has judged yet."""

from lanes.repo.exposed_secrets import note_exposed_secrets
from lanes.repo.git import Git
from lanes.repo.paths import Repo
from lanes.util.masking import find_known_secrets
from runners.gates.commit_range import CommitRange
from runners.gates.secrets import describe_added_known_secret


def find_added_known_secret(git: Git, old: str, new: str) -> str | None:
    """Say which file gains which known secret between two commits, or return None if none does."""
    commit_range = CommitRange(git, old, new)
    for edit in commit_range.with_contents(commit_range.net_diff.changes):
        if kind := describe_added_known_secret(edit.before, edit.after):
            return f"{edit.change.path} holds {kind}"
    return None


def note_secrets_in_work(repo: Repo, old: str, new: str) -> None:
    """Note where the commits in `old..new` hold known secrets, so that every viewer masks them in diffs."""
    commit_range = CommitRange(repo.git, old, new)
    objects = {commit for commit, message in commit_range.messages.items() if find_known_secrets(message)}
    for edit in commit_range.with_contents(change for diff in commit_range.commit_diffs for change in diff.changes):
        if edit.change.after and find_known_secrets(edit.new_text):
            objects.add(edit.change.after.blob)
    for object_id in objects:
        note_exposed_secrets(repo, object_id)
