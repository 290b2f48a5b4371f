"""Opens a file of a diff in the operator's editor, and makes sure that no edit is lost.

Work that is in the operator's checkout opens there. Anything else opens as a copy, because only its agent may change
a workspace, and a repository on another machine has no file here. Edits to the copy become comments.
"""

import asyncio
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path, PurePosixPath

from textual.app import App

from lanes.model.review import LineComment
from lanes.util.errors import LoopError
from lanes.util.text import format_count
from lanes.views.snapshot import Reply
from lanes.views.work.changes import Changes, FileChange
from runners.api.control import LocalControl
from runners.api.work.changes import GetFileToEdit
from runners.client.multi_repo import MultiRepo
from runners.commands.revise import MAX_COMMENTS, MAX_TEXT_LENGTH
from runners.execution.prompts.text import MAX_QUOTE_CHARS, fenced
from tui.editor import EditedCopy
from tui.keymap import key_hint
from tui.review.comments import DraftEditor
from tui.review.drafts import Drafts
from tui.terminal.suspend import run_editor

MAX_EDIT_LENGTH = min(MAX_TEXT_LENGTH, MAX_QUOTE_CHARS) // 2  # the rest is for the quoted lines


async def edit_at_line(
    app: App[None], repos: MultiRepo, drafts: Drafts, lane: str, changes: Changes, file: FileChange, line: int
) -> list[Reply]:
    """Open the file at this line, and return what to tell the operator. `lane` selects the repository."""
    if not file.new or file.binary or file.change == "passing":
        why = "is binary" if file.binary else "is not in this change's last commit"
        raise LoopError(f"Cannot open it: {file.path} {why}")
    is_deleted = file.change == "deleted"
    found = await asyncio.to_thread(
        repos.query, GetFileToEdit(lane, file.old if is_deleted else file.new, file.path, line)
    )
    is_here = isinstance(repos.control_for(lane), LocalControl) and not repos.read_only
    if found.checkout_path and is_here and not is_deleted and changes.state != "held":
        run_editor(app, Path(found.checkout_path), found.checkout_line)
        return [Reply(f"That was {file.path} in your checkout; any edit is yours to commit")]

    copy = EditedCopy(PurePosixPath(file.path).name, found.text)
    edited = copy.edit(lambda path: run_editor(app, path, line))
    if edited == found.text:
        copy.remove()
        return []
    editor = DraftEditor(app, drafts, changes)
    comments = list(comments_for_edit(file.path, found.text, edited, is_removed=is_deleted))
    fits = len(editor.draft.comments) + len(comments) <= MAX_COMMENTS
    if repos.read_only or changes.state is None:
        why = "This screen is read-only" if repos.read_only else "This work takes no comments"
    elif not (comments and fits and all(len(each.text) <= MAX_EDIT_LENGTH for each in comments)):
        why = "That edit does not fit into comments"
    else:
        editor.add(comments)
        if await drafts.save() is None:
            copy.remove()
            return [
                Reply(f"Your edit is now {format_count(len(comments), 'comment')}; press {key_hint('revise')} to send")
            ]
        why = "The comments for your edit are not saved yet"
    return [Reply(f"{why}. Your edited copy is kept in {copy.path}", ok=False)]


def comments_for_edit(path: str, before: str, after: str, *, is_removed: bool = False) -> Iterator[LineComment]:
    """Yield a comment that asks for each change between two versions of a file."""
    old, new = (text.removesuffix("\n").split("\n") for text in (before, after))
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        wanted = new[new_start:new_end]
        if kind == "equal":
            continue
        if kind == "insert":  # a comment needs a line, so it takes a neighbour along
            wanted = [old[start - 1], *wanted] if start else [*wanted, old[0]]
            start, end = max(0, start - 1), max(1, end)
        fence = fenced("\n".join(wanted)).partition("\n")[0] or "```"
        text = "\n".join(["Replace this with:", fence, *wanted, fence]) if wanted else "Delete this."
        yield LineComment(path, start + 1, text, end if end > start + 1 else 0, is_removed, "\n".join(old[start:end]))
