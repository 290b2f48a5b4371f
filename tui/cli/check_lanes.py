"""The `check-lanes` command: checks that commits keep to their lane's paths."""

from argparse import Namespace
from collections import Counter

from msgspec import to_builtins

from lanes.git import Git
from lanes.lane_audit import Audited, audit
from lanes.overlaps import clashes_of
from lanes.text import counted, one_line
from tui.cli.common import say, say_json, survey_of

_MOST_SHOWN = 10  # violations printed for one commit; the JSON has them all
_RESULTS = {"ok": "ok", "failed": "failed", "no_trailer": "without a trailer", "skipped": "skipped (shallow clone)"}


def check_lanes(args: Namespace) -> int:
    """Print the commits that fail the audit and the lanes whose paths overlap. Return 1 if there are any."""
    survey = survey_of(args)
    site = survey.site()
    site.require_sound()
    site.select(None)  # refuses a repository with no loop
    commits = audit(Git(survey.repo.root), site, args.range)
    clashes = clashes_of(site.specs.values())
    results = Counter[str](commit.result for commit in commits)
    ok = not (clashes or results["failed"])
    if args.json:
        say_json(ok=ok, range=args.range, commits=to_builtins(commits), overlaps=to_builtins(clashes))
        return 0 if ok else 1

    for commit in commits:
        _report(commit)
    for clash in clashes:
        say(f"overlap     {one_line(str(clash))}")
    tally = ", ".join(f"{results[result]} {words}" for result, words in _RESULTS.items() if result in results)
    say(f"{counted(len(commits), 'commit')}: {tally}" if commits else "No commits to check.")
    return 0 if ok else 1


def _report(commit: Audited) -> None:
    if commit.result != "ok":
        lane = f" (Lane: {commit.lane})" if commit.lane else ""
        say(f"{commit.result.replace('_', ' '):<10}  {commit.sha[:8]}  {one_line(commit.subject + lane)}")
    for violation in commit.violations[:_MOST_SHOWN]:
        say(f"{'':22}{one_line(violation.reason)}")
    if len(commit.violations) > _MOST_SHOWN:
        say(f"{'':22}and {len(commit.violations) - _MOST_SHOWN} more")
