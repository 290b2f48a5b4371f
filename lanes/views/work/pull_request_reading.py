"""Reads the views of a pull request and of its comments from a worker's history."""

from lanes.model.pull_request import ForgeComment, MergedPullRequest
from lanes.record.histories.worker import WorkerHistory
from lanes.record.run import Run
from lanes.state.pull_requests import is_our_reply
from lanes.state.status import has_lasting_ci_failure
from lanes.util.text import one_line
from lanes.views.work.pull_requests import CommentView, PullRequestView

MAX_COMMENTS, MAX_FAILED_JOBS = 30, 5
MAX_URL_LENGTH = 2000


def pull_request_of(history: WorkerHistory) -> PullRequestView | None:
    """Return the worker's open pull request, or else its latest, or None if it has had none in this task."""
    ours, status = history.forge.pull_request, history.forge.status
    if status and status.state != "open":
        return PullRequestView(number=status.number, url=_address(status.url), state=status.state)
    if not (ours and ours.number):
        return merged_view(history.forge.merged)
    latest = next(reversed(history.candidates.values()), None)
    is_up_to_date = bool(latest and latest.is_delivered and not history.review.is_revising)
    if status is None:
        return PullRequestView(number=ours.number, url=None, base=ours.base, is_up_to_date=is_up_to_date)
    jobs = (": ".join(filter(None, (job.name, job.summary))) for job in status.failed_jobs[:MAX_FAILED_JOBS])
    return PullRequestView(
        number=ours.number,
        url=_address(status.url),
        base=status.base,
        ci=status.ci,
        ci_tries=ours.ci_repairs,
        failed_jobs=tuple(map(one_line, jobs)),
        review=status.review,
        has_conflict=status.has_conflict,
        is_up_to_date=is_up_to_date,
        needs_you=has_lasting_ci_failure(history),
    )


def merged_view(merged: MergedPullRequest | None) -> PullRequestView | None:
    return PullRequestView(number=merged.number, url=_address(merged.url), state="merged") if merged else None


def pull_request_with(run_id: str, history: WorkerHistory | None) -> PullRequestView | None:
    """Return the pull request in which the run's work waits, if it waits in one."""
    held = history.candidates.get(run_id) if history else None
    return pull_request_of(history) if history and held and held.is_delivered else None


def pull_request_of_run(run: Run, history: WorkerHistory | None) -> PullRequestView | None:
    """Return the pull request with which the run's work has landed, or in which it waits."""
    return merged_view(run.merged) or pull_request_with(run.id, history)


def comment_views(history: WorkerHistory) -> tuple[CommentView, ...]:
    """Return the comments on the worker's latest pull request, oldest first.

    If there are too many, the latest are kept. Those of people with write access are kept before any other.
    """
    ours, status = history.forge.pull_request, history.forge.status
    if not (ours and status):
        return ()
    ranked = sorted(status.comments, key=lambda each: each.may_write)
    kept = {each.id for each in ranked[-MAX_COMMENTS:]}
    return tuple(_comment_view(each, each.id in ours.taken_comments) for each in status.comments if each.id in kept)


def _comment_view(comment: ForgeComment, was_sent: bool) -> CommentView:
    lines = f"{comment.line}-{comment.last_line}" if comment.last_line > comment.line else str(comment.line or "")
    author, place = one_line(comment.author, 40), one_line(":".join(filter(None, (comment.path, lines))), 200)
    if was_sent:
        return CommentView(author, place, comment.text, "sent")
    if not comment.may_write:  # anyone can write the mark of a reply
        return CommentView(author, place, comment.text, "withheld")
    if is_our_reply(comment):
        return CommentView(author, place, comment.text.rstrip().rpartition("\n")[0], "reply")
    return CommentView(author, place, comment.text, "asks_nothing" if comment.asks_nothing else "to_send")


def _address(url: str) -> str | None:
    """Return the address as one printable line, since it ends up in a clipboard and then perhaps in a shell."""
    return one_line(url, MAX_URL_LENGTH) or None
