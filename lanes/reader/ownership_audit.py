"""Checks that each commit changed only paths that the lane in its trailer may change."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from lanes.model.ownership import SHARED_OWNER, PathRules, owner_of
from lanes.reader.repo_state import RepoState
from lanes.repo.git import Git
from lanes.repo.trailers import lane_in_trailer
from lanes.settings.schema import CONTROL_LANE
from lanes.util.errors import UsageError
from lanes.util.globs import matches
from lanes.util.text import first_line

DEFAULT_COMMITS = 50


class OwnershipViolation(Struct, frozen=True):
    """One way in which a commit broke the rules of path ownership."""

    kind: Literal["unknown_lane", "other_lane", "unowned"]
    reason: str
    path: str | None = None
    owner: str | None = None


class AuditedCommit(Struct, frozen=True):
    """The result of auditing one commit."""

    sha: str
    subject: str
    lane: str | None
    result: Literal["ok", "failed", "no_trailer", "skipped"]
    violations: tuple[OwnershipViolation, ...] = ()


def audit_commits(git: Git, repo_state: RepoState, revisions: str | None) -> list[AuditedCommit]:
    """Audit the commits in a range, or else the latest ones. Returns them newest first, without merges."""
    if revisions is None and not git.resolve("HEAD"):
        return []
    wanted = (f"--max-count={DEFAULT_COMMITS}", "HEAD") if revisions is None else ("--end-of-options", revisions)
    log = git.try_run("log", "-z", "--no-merges", "--format=%H %P%n%B", *wanted, "--")
    if log.status:
        raise UsageError(f"`{revisions}` is no range of commits here; give one like main~20..main")
    entries = [entry.partition("\n") for entry in log.text.split("\0") if entry]
    paths = _paths_by_commit(git, [ids.split()[0] for ids, _, _ in entries])
    is_shallow = git("rev-parse", "--is-shallow-repository") == "true"

    commits = []
    for ids, _, message in entries:
        sha, *parents = ids.split()
        subject, lane = first_line(message), lane_in_trailer(message)
        if is_shallow and not parents:  # it would seem to add every file
            commits.append(AuditedCommit(sha, subject, lane, "skipped"))
        elif lane is None:
            commits.append(AuditedCommit(sha, subject, lane, "no_trailer"))
        else:
            violations = _violations(repo_state, lane, paths.get(sha, []))
            commits.append(AuditedCommit(sha, subject, lane, "failed" if violations else "ok", violations))
    return commits


def _paths_by_commit(git: Git, commits: list[str]) -> dict[str, list[str]]:
    commit_lines = "".join(f"{commit}\n" for commit in commits).encode()
    raw = git("diff-tree", "--stdin", "--root", "-r", "-z", "--raw", "--no-renames", stdin=commit_lines)
    paths: dict[str, list[str]] = {}
    fields, commit = iter(raw.split("\0")), ""
    for field in fields:
        if field.startswith(":"):
            paths.setdefault(commit, []).append(next(fields))
        else:
            commit = field
    return paths


def _violations(repo_state: RepoState, lane: str, paths: list[str]) -> tuple[OwnershipViolation, ...]:
    if lane == CONTROL_LANE:  # also the trailer of the operator's own commits
        return ()
    if lane not in repo_state.specs:
        return (OwnershipViolation("unknown_lane", f"there is no lane `{lane}`"),)
    return tuple(_path_violations(repo_state.path_rules(repo_state.specs[lane]), paths))


def _path_violations(path_rules: PathRules, paths: list[str]) -> Iterator[OwnershipViolation]:
    for path in paths:
        is_allowed = matches(path, (*path_rules.common, *path_rules.owns.get(path_rules.lane, ())))
        owner = SHARED_OWNER if is_allowed else owner_of(path, path_rules.owns, path_rules.shared)
        if owner not in (None, SHARED_OWNER, path_rules.lane):
            yield OwnershipViolation("other_lane", f"{path} belongs to lane {owner}", path, owner)
        elif owner is None and path_rules.is_confined:
            yield OwnershipViolation("unowned", f"{path} belongs to no lane", path)
