"""Turns the operator's comments into a `revise` of held work or, for landed work, into a new item."""

import re
from collections.abc import Sequence

from msgspec import structs

from lanes.model.planning.new_item import NewItem
from lanes.model.review import LineComment, review_text
from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import Signal
from lanes.record.landings import is_landing
from lanes.record.run import Run
from lanes.repo.git import Git
from lanes.state.worker import Worker
from lanes.util.errors import LoopError, UsageError
from lanes.util.files import decode
from lanes.util.text import one_line
from runners.commands.plan_edits import PlanEditor

MAX_TEXT_LENGTH, MAX_COMMENTS, MAX_QUOTED_LINES, MAX_QUOTED_LENGTH = 20_000, 200, 30, 300

_COMMENT = re.compile(r"(.+?):(\d{1,9})(?:-(\d{1,9}))?:(.*)", re.DOTALL)


def parse_comment(typed: str) -> LineComment:
    """Parse PATH:LINE:TEXT, in which LINE may be a range such as 10-14. Raises UsageError."""
    if not (found := _COMMENT.fullmatch(typed)):
        raise UsageError(f"`{one_line(typed, 60)}`: expected PATH:LINE:TEXT, such as shop/cart.py:12:Name this")
    line, last_line = int(found[2]), int(found[3] or found[2])
    if not 0 < line <= last_line:
        raise UsageError(f"`{one_line(typed, 60)}`: lines count from 1, and a range goes from the first to the last")
    return LineComment(found[1].removeprefix("./"), line, found[4].strip(), last_line if last_line > line else 0)


def find_landed_run(reader: RepoReader, worker: Worker, run_id: str) -> Run | None:
    """Return the landed run that comments are about, or None if they are about work that has not landed.

    With no `run_id` that is the latest landing of an item that has landed.
    """
    repo_state = reader.read_repo()
    if run_id:
        runs = reader.record.runs_by_id([run_id])
    else:
        runs = reader.record.runs(worker.name) if worker.item and worker.item.done else []
    of_lane = (repo_state.as_it_stands(run) for run in reversed(runs) if lane_of(run.lane) == worker.spec.lane)
    return next((run for run in of_lane if is_landing(run.verdict, len(run.commits))), None)


def revise_signal(git: Git, worker: Worker, run: str, text: str, comments: Sequence[LineComment]) -> Signal:
    """Return the signal that asks for changes to held work. Raises UsageError if a comment does not fit it."""
    _require_text(text, comments)
    candidates = worker.history.candidates
    if held := candidates.get(run or next(reversed(candidates), "")):  # otherwise the signal is refused, with why
        comments = [_with_code(git, held.commit, each) for each in comments]
    return Signal("revise", run, text.strip(), comments=tuple(comments))


def follow_up_signals(
    editor: PlanEditor, git: Git, run: Run, text: str, comments: Sequence[LineComment]
) -> tuple[str, list[Signal]]:
    """Add an item for the comments on a landed run. Return its id, and the signals that put it into the plan."""
    _require_text(text, comments)
    with_code = tuple(_with_code(git, run.commits[-1], each) for each in comments)
    name = run.title or (run.change and run.change.subject) or f"run {run.number}"
    intro = f"This work has landed as commit {run.commits[-1][:12]}. Its reviewer asks for these changes."
    change = editor.add(
        [NewItem("", one_line(f"Follow up: {name}", 150), f"{intro}\n\n{review_text(text, with_code)}")]
    )
    if change.signal is None:
        raise LoopError(change.summary)
    claim = editor.worker.files.claim
    return change.ids[0], [change.signal, *([Signal("reopen")] if claim and claim.path != editor.path else [])]


def _require_text(text: str, comments: Sequence[LineComment]) -> None:
    if not (text.strip() or comments):
        raise UsageError("say what is to change, in a comment or a general note")
    if empty := next((each for each in comments if not each.text.strip()), None):
        raise UsageError(f"the comment on {one_line(empty.place, 80)} is empty")
    if len(comments) > MAX_COMMENTS:
        raise UsageError(f"a review takes at most {MAX_COMMENTS} comments")
    if any(len(each) > MAX_TEXT_LENGTH for each in (text, *(comment.text for comment in comments))):
        raise UsageError(f"a comment or a note takes at most {MAX_TEXT_LENGTH:,} characters")


def _with_code(git: Git, commit: str, comment: LineComment) -> LineComment:
    """Return the comment with the first of its lines, which are read at `commit` unless it has them."""
    if comment.code or comment.is_removed:
        lines = comment.code.split("\n")
    elif (data := git.read_file(commit, comment.path)) is None:
        raise UsageError(f"the work has no file {one_line(comment.path, 80)}; give its path from the repository's root")
    else:
        lines = decode(data).removesuffix("\n").split("\n")
        if max(comment.line, comment.last_line) > len(lines):
            raise UsageError(f"{one_line(comment.place, 80)}: the file ends at line {len(lines)}")
        lines = lines[comment.line - 1 : max(comment.line, comment.last_line)]
    quoted = (each.removesuffix("\r")[:MAX_QUOTED_LENGTH] for each in lines[:MAX_QUOTED_LINES])
    return structs.replace(comment, code="\n".join(quoted))
