"""The base class of the pages that show a diff: reads it, and carries out the diff viewer's actions."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec import structs

from lanes.model.review import LineComment, Review
from lanes.util.errors import HostUnreachable, LoopError
from lanes.util.text import format_count
from lanes.views.snapshot import Reply
from lanes.views.work.change_text import WorkView
from lanes.views.work.changes import Changes
from runners.api.work.changes import ChangesQuery, GetFilePatch
from runners.client.multi_repo import repo_prefix
from tui.actions.base import ActionContext
from tui.keymap import key_hint
from tui.pages.base import Page, PageHost
from widgets.base.document import Paragraph
from widgets.diffs.diff_view import DiffView
from widgets.diffs.document import USUAL_CONTEXT, ShownChanges, ShownFile, parse_changes
from widgets.diffs.rows import CodeRow, CommentRow, FileRow

if TYPE_CHECKING:
    from runners.api.work.review import RequestChanges
    from tui.review.comments import DraftEditor

WHOLE_FILE = 1_000_000  # lines of context
NEXT_CONTEXT = {USUAL_CONTEXT: 15, 15: WHOLE_FILE, WHOLE_FILE: USUAL_CONTEXT}


def work_heading(work: WorkView | None) -> list[Paragraph]:
    """Return the line above a diff that says what was built."""
    return [Paragraph(work.text, "text.bold")] if work and work.text else []


class DiffPage(Page):
    """A page with a diff viewer, which has a cursor while it is zoomed."""

    def __init__(self, host: PageHost, *, id: str) -> None:
        super().__init__(host, id=id)
        self.diff_view = DiffView(classes="detail")
        self.diff_view.keys = {name: key_hint(name) for name in ("fold", "revise", "whole_change")}
        self._diff_subject: Hashable = None
        self._wanted_diff: tuple[ChangesQuery, str] | None = None  # with its change token
        self._reading_diffs: set[str] = set()  # the repositories that have yet to answer, by prefix
        self._shows_whole = self._shows_commits = False

    def show_diff(
        self, query: ChangesQuery, change_token: str, intro: Sequence[Paragraph] = (), *, subject: Hashable = None
    ) -> None:
        """Show the query's answer below `intro`, and read it again whenever the token changes.

        The viewer starts afresh for another `subject`, which is the query unless given.
        """
        view = self.diff_view
        if (subject := subject or query) != self._diff_subject:
            self._diff_subject, self._shows_whole, self._shows_commits = subject, False, False
            self._wanted_diff = None
            view.show((), rewind=True)
        wanted = structs.replace(query, whole=self._shows_whole, by_commit=self._shows_commits), change_token
        if wanted != self._wanted_diff:
            self._wanted_diff = wanted
            self._read_wanted_diff()
        drafts = {each.run: self.host.drafts.get(each.worker, each.run) for each in self.shown_changes if each.run}
        intro = intro if view.works else [*intro, Paragraph("Reading the diff…", "muted")]
        view.show_around(intro, drafts, has_cursor=self.zoomed)

    @property
    def shown_changes(self) -> list[Changes]:
        return [work.changes for work in self.diff_view.works]

    def _read_wanted_diff(self) -> None:
        """Ask for the diff. A repository gets one query at a time, so that a held key does not queue them up."""
        if self._wanted_diff and (prefix := repo_prefix(self._wanted_diff[0].lane)) not in self._reading_diffs:
            self._reading_diffs.add(prefix)
            self.run_worker(self._read_diff(self._wanted_diff, self._diff_subject))

    async def _read_diff(self, wanted: tuple[ChangesQuery, str], subject: Hashable) -> None:
        query, prefix, asked_at = wanted[0], repo_prefix(wanted[0].lane), time.monotonic()
        try:
            works, drafts = await asyncio.to_thread(self._query_diff, query)
        except (LoopError, OSError) as error:
            kept = list(self.diff_view.works) if isinstance(error, HostUnreachable) else []  # the banner says so
            works, drafts = kept or parse_changes([Changes(title=str(error))]), []
        finally:
            self._reading_diffs.discard(prefix)
        if subject == self._diff_subject:
            for work, draft in zip(works, drafts, strict=False):
                if work.changes.run:
                    self.host.drafts.adopt(work.changes, draft, asked_at)
            if [work.changes for work in works] != self.shown_changes:  # otherwise what is unfolded stays so
                self.diff_view.show(works)
            if self.display:
                self.host.redraw()
        if self._wanted_diff and self._wanted_diff is not wanted and repo_prefix(self._wanted_diff[0].lane) == prefix:
            self._read_wanted_diff()

    def _query_diff(self, query: ChangesQuery) -> tuple[list[ShownChanges], list[Review]]:
        """Return the parsed work, and its drafts apart from it, as they change without the work changing."""
        answer, prefix = self.host.repos.query(query), repo_prefix(query.lane)
        named = [structs.replace(each, worker=prefix + each.worker, draft=Review()) for each in answer]
        return parse_changes(named), [each.draft for each in answer]

    def on_diff_view_picked(self) -> None:
        self.host.redraw()

    # The action context

    def add_detail(self, context: ActionContext) -> ActionContext:
        view = self.diff_view
        if not (view.display and self.detail is view and self.table.selected is not None):
            return context
        work, row = view.work, view.row if self.zoomed else None
        modes = {
            "diff": True,
            "diff_read": work is not None,
            "diff_cursor": self.zoomed,
            "diff_files": view.file is not None or bool(work and work.files),
            "revised": bool(work and work.changes.has_since_review),
            "takes_comments": bool(work and work.changes.state),
            "on_draft": isinstance(row, CommentRow) and row.is_draft,
        }
        context = structs.replace(context, modes=context.modes | {mode for mode, is_on in modes.items() if is_on})
        return structs.replace(context, hints=self._diff_hints(context))

    def decision_hints(self) -> Mapping[str, str]:
        """Return the footer's labels for the page's decisions on the work that is shown, by action."""
        return {}

    def _diff_hints(self, context: ActionContext) -> dict[str, str]:
        """Return what a reader most likely wants next, which a narrow footer must have room for."""
        view, decisions = self.diff_view, self.decision_hints()
        count = len(self.shown_draft.comments) + bool(self.shown_draft.note)
        revise = {"revise": f"send {format_count(count, 'comment')}" if count else "request changes"}
        whole = {"whole_change": "since review" if self._shows_whole else "whole change"}
        files = {"next_file": "next file"} if len(view.files) > 1 else {}
        talk = {"attach": "talk to agent"} if "markable" in context.modes else {}
        first = dict(list(decisions.items())[:1])
        if not self.zoomed:
            return {"zoom": "read"} | first | revise | dict(decisions) | whole | files | talk
        if view.is_selecting:
            return {"comment": "comment on these lines", "down": "extend", "back": "cancel"}
        if "on_draft" in context.modes:
            return {"comment": "edit", "delete_comment": "delete"} | revise | {"back": "back"}
        fold = (
            {"fold": "unfold" if view.row.file.is_folded else "fold"}
            if isinstance(view.row, FileRow) and view.row.file
            else {}
        )
        more = {"select_lines": "range", "more_context": "context", "open_file": "editor"}
        lead = fold or {"comment": "comment"}
        return lead | revise | first | {"back": "back"} | whole | dict(decisions) | files | more | talk

    @property
    def shown_draft(self) -> Review:
        """The draft for the work that the cursor is in."""
        work = self.diff_view.work
        return self.host.drafts.get(work.changes.worker, work.changes.run) if work and work.changes.run else Review()

    # Reading

    def back(self) -> bool:
        if self.detail is self.diff_view and self.diff_view.is_selecting:
            self.diff_view.select_range(False)
            return True
        return super().back()

    def scroll_detail(self, pages: int) -> None:
        if self.detail is self.diff_view:
            self.diff_view.scroll_page(pages)
        else:
            super().scroll_detail(pages)

    def do_next_file(self) -> None:
        self.diff_view.go_to_file(1)

    def do_previous_file(self) -> None:
        self.diff_view.go_to_file(-1)

    def do_next_edit(self) -> None:
        self.diff_view.go_to_edit(1)

    def do_previous_edit(self) -> None:
        self.diff_view.go_to_edit(-1)

    def do_sides(self) -> None:
        self.diff_view.toggle_sides()

    def do_old_side(self) -> None:
        self.diff_view.choose_side(old=True)

    def do_new_side(self) -> None:
        self.diff_view.choose_side(old=False)

    def do_by_commit(self) -> None:
        self._shows_commits = not self._shows_commits

    def do_whole_change(self) -> None:
        self._shows_whole, self._shows_commits = not (self._shows_whole or self._shows_commits), False

    async def do_fold(self) -> None:
        """Fold or unfold the cursor's file. With no cursor, unfold the first folded one, or fold the notes again."""
        view = self.diff_view
        file = self._current_file if self.zoomed else next((each for each in view.files if each.is_folded), None)
        for each in [file] if file else [each for each in view.files if each.change.is_notes]:
            if each.items is None:
                await self._read_patch(each, USUAL_CONTEXT)
            each.is_folded = not each.is_folded
        view.lay_out_again()
        if file and not self.zoomed:
            view.go_to_row(lambda row: row.file is file)
        self.host.redraw()

    async def do_more_context(self) -> None:
        file = self._current_file
        if not file.change.new or file.change.change in ("added", "deleted"):
            raise LoopError(f"There is no more of {file.change.path} to show")
        await self._read_patch(file, NEXT_CONTEXT[file.context])
        file.is_folded = False
        self.diff_view.lay_out_again()
        amount = "the whole file" if file.context == WHOLE_FILE else f"{file.context} lines around each change"
        self.host.show_replies([Reply(f"{file.change.path}: {amount}")])

    async def _read_patch(self, file: ShownFile, context: int) -> None:
        query = GetFilePatch(self._diff_lane, structs.replace(file.change, patch=None), context)
        file.set_patch(await asyncio.to_thread(self.host.repos.query, query), context)

    @property
    def _current_file(self) -> ShownFile:
        return self.diff_view.file or self.diff_view.files[-1]

    @property
    def _diff_lane(self) -> str:
        assert self._wanted_diff
        return self._wanted_diff[0].lane

    # Comments and edits. Their modules are imported late, as the first frame needs no dialog.

    def _draft_editor(self) -> "DraftEditor":
        from tui.review.comments import DraftEditor

        assert self.diff_view.work
        return DraftEditor(self.app, self.host.drafts, self.diff_view.work.changes)

    def do_select_lines(self) -> None:
        view = self.diff_view
        if view.is_selecting or isinstance(view.row, CodeRow):
            view.select_range(not view.is_selecting)
        else:
            self.host.show_replies([Reply("Move to a line of code first", ok=False)])

    def do_comment(self) -> Awaitable[None] | None:
        view, row = self.diff_view, self.diff_view.row
        is_on_draft = isinstance(row, CommentRow) and row.is_draft and not view.is_selecting
        comment = row.comment if is_on_draft and isinstance(row, CommentRow) else view.selection()
        if self.zoomed and comment:
            return self._write_comment(comment)
        if self.zoomed and is_on_draft:
            return self.do_revise()
        self.zoom(True)
        advice = f"Move to a line and press {key_hint('comment')}, or press {key_hint('revise')} for a general note"
        self.host.show_replies([Reply(advice)])
        return None

    async def _write_comment(self, comment: LineComment) -> None:
        view = self.diff_view
        await self._draft_editor().write_comment(comment, at_top=view.is_cursor_in_lower_half)
        view.leave_range()
        self.host.redraw()

    def do_delete_comment(self) -> None:
        row = self.diff_view.row
        assert isinstance(row, CommentRow)
        self._draft_editor().delete(row.comment)

    async def do_revise(self) -> None:
        assert self.diff_view.work
        changes, editor = self.diff_view.work.changes, self._draft_editor()
        send = self.review_sender()
        request = await editor.confirm_request()
        self.host.redraw()
        if request and await send(request):
            self.host.drafts.forget(changes)
            self.host.redraw()

    def review_sender(self) -> Callable[["RequestChanges"], Awaitable[bool]]:
        """Return the function that sends a request for changes to the work that is shown now."""

        async def send(request: "RequestChanges") -> bool:
            await self.host.drafts.save()  # or a late save would bring back the draft that the request removes
            return await self.host.handlers.request([request])

        return send

    async def do_open_file(self) -> None:
        from tui.review.editing import edit_at_line

        view, file = self.diff_view, self._current_file
        work = next(work for work in view.works if file in work.files)
        each = code.line() if (code := view.nearest_code()) else None
        line = 1 if each is None else each.old if file.change.change == "deleted" else each.new
        host = self.host
        host.show_replies(
            await edit_at_line(self.app, host.repos, host.drafts, self._diff_lane, work.changes, file.change, line)
        )
        host.redraw()
