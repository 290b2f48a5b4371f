"""Shows a pull request and its comments in the details of any screen, and says what a decision does to it."""

from lanes.util.text import format_count
from lanes.views.snapshot import WorkerView
from lanes.views.work.change_text import joined
from lanes.views.work.pull_requests import CommentView, PullRequestView
from widgets.base.document import Paragraph, labelled, with_label

LABEL = "PR"

_USES = {  # the words and the style
    "sent": ("sent to the agent", "muted"),
    "to_send": ("to be sent to the agent", "muted"),
    "withheld": ("not sent to the agent: a bot, or no write access", "warn"),
    "asks_nothing": ("asks for nothing", "muted"),
    "reply": ("loop-tui's reply", "muted"),
}


def pull_request_style(pull: PullRequestView) -> str:
    """Return the style of its line in a row."""
    if pull.needs_you:
        return "bad"
    return "warn" if pull.has_objection else "good" if pull.review == "approved" else "muted"


def pull_request_rows(pull: PullRequestView | None, worker: WorkerView | None = None) -> list[Paragraph]:
    """Return its state, its whole address and any failed jobs. With `worker`, say so if nothing follows it now."""
    if pull is None:
        return []
    is_stale = pull.is_open and worker is not None and worker.state == "idle"
    return [
        Paragraph(joined(pull.text, pull.base and f"into {pull.base}"), pull_request_style(pull), LABEL),
        *labelled("", [pull.url]),
        *labelled("", ["Its lane is not running, so this may be out of date." if is_stale else ""], "muted"),
        *labelled("CI fails", pull.failed_jobs),
    ]


def comment_rows(worker: WorkerView) -> list[Paragraph]:
    """Return each comment below its author. A mark before every line keeps its text apart from ours."""
    return with_label("Comments", [row for comment in worker.comments for row in _rows_of(comment)])


def _rows_of(comment: CommentView) -> list[Paragraph]:
    use, style = _USES[comment.use]
    heading = joined(f"{comment.author} on {comment.place}" if comment.place else comment.author, use)
    text_style = "muted" if comment.use in ("withheld", "reply") else ""
    return [
        Paragraph(heading, style, ""),
        Paragraph(comment.text.strip(), text_style, "", "│", "faint", repeat_mark=True),
    ]


def comment_count_text(worker: WorkerView) -> str:
    """Return text such as `3 comments, 1 not sent to the agent`, or "" if there are none."""
    withheld = sum(each.use == "withheld" for each in worker.comments)
    count = format_count(len(worker.comments), "comment") if worker.comments else ""
    return f"{count}, {withheld} not sent to the agent" if withheld else count


def merge_rows(*pulls: PullRequestView) -> list[Paragraph]:
    """Return what a dialog says of accepting the work that is in these pull requests."""
    unready = (each for each in pulls if not each.is_ready)
    names = f"pull request{'s' if pulls[1:] else ''} {', '.join(f'#{each.number}' for each in pulls)}"
    return [
        *(Paragraph(f"#{each.number} is not ready: {each.progress_text}.", "warn") for each in unready),
        Paragraph(f"This merges {names}, unless the forge refuses. A merge cannot be undone here."),
    ]


def accept_effect(worker: WorkerView) -> str:
    """Complete "It ... if the checks still pass", for work that is not in a pull request."""
    if not worker.opens_pull_requests:
        return worker.workspace_kind.on_accept
    pull = worker.open_pull_request
    return f"is pushed to pull request #{pull.number}" if pull else "is pushed and becomes a pull request"


def closing_rows(worker: WorkerView) -> list[Paragraph]:
    """Return what a dialog says of giving up all of the worker's work, if it has an open pull request."""
    pull = worker.open_pull_request
    return [Paragraph(f"This closes pull request #{pull.number}.", "warn")] if pull else []
