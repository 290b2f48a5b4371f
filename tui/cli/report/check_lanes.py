"""The `check-lanes` command: checks that commits keep to their lane's paths."""

from argparse import Namespace
from collections import Counter

from msgspec import to_builtins

from lanes.reader.ownership_audit import AuditedCommit, audit_commits
from lanes.reader.ownership_overlaps import forbidden_overlaps
from lanes.repo.git import Git
from lanes.util.text import format_count, one_line
from tui.cli.common import open_reader, print_json, print_text

_MAX_VIOLATIONS_SHOWN = 10  # violations printed for one commit; the JSON has them all
_RESULT_LABELS = {
    "ok": "ok",
    "failed": "failed",
    "no_trailer": "without a trailer",
    "skipped": "skipped (shallow clone)",
}


def check_lanes(args: Namespace) -> int:
    """Print the commits that fail the audit and the lanes whose paths overlap. Return 1 if there are any."""
    reader = open_reader(args)
    repo_state = reader.read_repo()
    repo_state.raise_if_errors()
    repo_state.select_lanes(None)  # refuses a repository with no loop
    commits = audit_commits(Git(reader.repo.root), repo_state, args.range)
    overlaps = forbidden_overlaps(repo_state.specs.values())
    results = Counter[str](commit.result for commit in commits)
    ok = not (overlaps or results["failed"])
    if args.json:
        print_json(ok=ok, range=args.range, commits=to_builtins(commits), overlaps=to_builtins(overlaps))
        return 0 if ok else 1

    for commit in commits:
        _print_commit(commit)
    for overlap in overlaps:
        print_text(f"overlap     {one_line(str(overlap))}")
    tally = ", ".join(f"{results[result]} {words}" for result, words in _RESULT_LABELS.items() if result in results)
    print_text(f"{format_count(len(commits), 'commit')}: {tally}" if commits else "No commits to check.")
    return 0 if ok else 1


def _print_commit(commit: AuditedCommit) -> None:
    if commit.result != "ok":
        lane = f" (Lane: {commit.lane})" if commit.lane else ""
        print_text(f"{commit.result.replace('_', ' '):<10}  {commit.sha[:8]}  {one_line(commit.subject + lane)}")
    for violation in commit.violations[:_MAX_VIOLATIONS_SHOWN]:
        print_text(f"{'':22}{one_line(violation.reason)}")
    if len(commit.violations) > _MAX_VIOLATIONS_SHOWN:
        print_text(f"{'':22}and {len(commit.violations) - _MAX_VIOLATIONS_SHOWN} more")
