"""Sends failed CI and reviewers' comments back to the agent, and replies to the comments once it has acted."""

from msgspec import structs

from lanes.model.pull_request import MAX_CI_REPAIRS, ForgeComment, PullRequest, PullRequestStatus
from lanes.model.review import LineComment
from lanes.record.facts import PullRequestChanged, Signal
from lanes.repo.git import Git
from lanes.state.pull_requests import REPLY_MARK, is_ci_to_repair, is_our_reply, new_comments
from lanes.util.files import decode
from lanes.util.text import format_count, one_line
from runners.context.worker_context import WorkerContext
from runners.decisions.pull_requests.description import reply_text
from runners.decisions.pull_requests.work_versions import is_only_rebased
from runners.decisions.revise import begin_revision
from runners.forges.base import Forge, ForgeRefused
from runners.settlement.base import Settlement

MAX_JOBS, MAX_LOG_CHARS, MAX_QUOTED_LINES = 3, 6000, 30


def send_back(settlement: Settlement, forge: Forge, ours: PullRequest, status: PullRequestStatus) -> None:
    """Begin a revision with the new comments and failures. The same transaction marks them as sent."""
    assert ours.pushed
    run = ours.pushed.run
    comments, is_red = new_comments(ours, status), is_ci_to_repair(ours, status)
    if not (comments or is_red):
        return
    notes = [
        f"{each.author} writes{each.path and f' about {each.path}'}:\n{each.text}" for each in comments if not each.line
    ]
    causes = [format_count(len(comments), "comment")] if comments else []
    ids = tuple(each.id for each in comments)
    ours = structs.replace(ours, taken_comments=(*ours.taken_comments, *ids), unanswered=ids, revised_head=status.head)
    if is_red:
        notes.insert(0, _ci_report(forge, status))
        ours = structs.replace(ours, ci_repairs=ours.ci_repairs + 1, repaired_head=status.head)
        causes.insert(0, f"CI fails (try {ours.ci_repairs} of {MAX_CI_REPAIRS})")
    on_lines = tuple(_line_comment(settlement.git, each, status.head) for each in comments if each.line)
    request = Signal("revise", run, "\n\n".join(notes), comments=on_lines)
    reason = f"pull request #{status.number} came back: {' and '.join(causes)}"
    begin_revision(settlement, request, "", reason, PullRequestChanged(ours))


def reply_to_comments(settlement: Settlement, forge: Forge, ours: PullRequest, status: PullRequestStatus) -> None:
    """Reply to each comment that the pushed work answers, unless a reply from before a crash is there."""
    assert ours.pushed
    run = settlement.context.record.run(ours.pushed.run)
    replies = [each.text.rstrip() for each in status.comments if is_our_reply(each)]
    text = reply_text(_result_of_revision(settlement.context, ours), run.summary if run else "")
    for comment in (each for each in status.comments if each.id in ours.unanswered):
        mark = REPLY_MARK.format(comment.id)
        if any(each.endswith(mark) for each in replies):
            continue
        try:
            forge.reply(status.number, comment, f"{text}\n\n{mark}")
        except ForgeRefused as refusal:  # as in a locked conversation; the pull request's other steps must go on
            if refusal.is_about_login:
                raise
            settlement.recorder.note(ours.pushed.run, "bad", f"could not reply to {comment.author}: {refusal}")
    settlement.recorder.add(PullRequestChanged(structs.replace(ours, unanswered=())))


def _result_of_revision(context: WorkerContext, ours: PullRequest) -> str:
    """Return the sentence that tells a reviewer whether the agent changed anything, and in which commit."""
    assert ours.pushed
    head, before = ours.pushed.head, ours.pushed_before
    if head == ours.revised_head:
        return f"The agent changed nothing, so the head is still {head}."
    if before and before.head == ours.revised_head and is_only_rebased(context, before, ours.pushed):
        return f"The agent changed nothing. {head} is the same work on a newer base."
    return f"Addressed in {head}."


def _ci_report(forge: Forge, status: PullRequestStatus) -> str:
    parts = ["CI fails on the pull request, though the checks passed here. Find the cause, and mend it."]
    for job in status.failed_jobs[:MAX_JOBS]:
        log = forge.read_job_log(status.head, job).strip()[-MAX_LOG_CHARS:]
        heading = f"Job {one_line(job.name)}: {one_line(job.summary, 1000) or 'failed'}"
        parts.append(f"{heading}\nThe end of its log:\n{log}" if log else heading)
    if others := status.failed_jobs[MAX_JOBS:]:
        parts.append(f"These fail too: {one_line(', '.join(job.name for job in others), 1000)}")
    return "\n\n".join(parts)


def _line_comment(git: Git, comment: ForgeComment, head: str) -> LineComment:
    """Return the comment with its lines. They are read from git, so that the forge supplies only the comment's text."""
    commit = comment.commit if comment.commit and git.has_commit(comment.commit) else head
    data = None if comment.is_removed else git.read_file(commit, comment.path)
    lines = decode(data or b"").splitlines()[comment.line - 1 : max(comment.line, comment.last_line)]
    code = "\n".join(line[:300] for line in lines[:MAX_QUOTED_LINES])
    return LineComment(comment.path, comment.line, comment.text, comment.last_line, comment.is_removed, code)
