"""The part of `init --from issues:LABEL` that asks the operator about the issues of people without write access."""

import shutil
import sys
import termios
import textwrap

from lanes.backlogs.issues import digest_of_text
from lanes.model.planning.issue import Issue
from lanes.reader.repo_reader import RepoReader
from lanes.views.issues import approval_warning, size_of
from runners.commands.briefs.reading import Brief
from tui.cli.common import print_text
from tui.cli.questions import confirm
from tui.cli.sending import require_operator

_MARGIN = "  | "  # before each line of an issue, so that none can pass for one of ours


def with_approved_issues(reader: RepoReader, brief: Brief, lane: str | None) -> Brief:
    """Ask about each issue that needs approval, and that the plan of `lane` lacks. Return the brief with those taken.

    Without a terminal nothing is approved, and nothing of their text is printed, since an agent may read a log.
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty() and (issues := brief.issues_to_approve(reader, lane))):
        return brief
    require_operator(reader)
    return brief.with_approvals({each.number: digest_of_text(each) for each in issues if _ask(each)})


def _ask(issue: Issue) -> bool:
    width = max(20, shutil.get_terminal_size().columns - len(_MARGIN))
    print_text(f"\n{approval_warning(issue)}\n")
    for line in f"{issue.title}\n\n{issue.body}".rstrip("\n").split("\n"):
        for part in textwrap.wrap(line, width, break_on_hyphens=False) or [""]:
            print_text(f"{_MARGIN}{part}".rstrip())
    termios.tcflush(sys.stdin, termios.TCIFLUSH)  # what was typed before the text appeared is no answer to it
    return confirm(f"\nGive issue #{issue.number} ({size_of(issue)}) to an agent? [y/N] ")
