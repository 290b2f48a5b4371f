"""Words what the operator is told about issues, the same way on the screen and in a shell."""

from lanes.model.planning.issue import Issue
from lanes.util.text import format_count


def approval_warning(issue: Issue) -> str:
    return (
        f"Issue #{issue.number} is by {issue.author}, who has no write access. An agent will act on all of this text, "
        "which is shown with what the forge's page hides."
    )


def size_of(issue: Issue) -> str:
    return format_count(len(issue.title) + len(issue.body), "character")


def closing_text(*, opens_pull_requests: bool) -> str:
    """Say what becomes of an item's issue."""
    if opens_pull_requests:
        return "Each item's pull request closes its issue."
    return "The issues stay open, since only a pull request closes one."
