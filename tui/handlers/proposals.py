"""Handlers for a proposed plan: approving it, editing it, having the planner change it, and dropping it."""

import asyncio
from functools import partial

from msgspec import structs

from lanes.record.facts import Signal
from lanes.util.errors import LoopError
from lanes.views.inbox import InboxRow
from lanes.views.proposals import ProposalView
from lanes.views.snapshot import Reply
from runners.api.lanes import SendSignal
from runners.api.proposals import EditProposal, GetProposals
from tui.actions.base import ActionContext
from tui.dialogs import forms
from tui.dialogs.base import ChoiceDialog, DialogOption, FormField
from tui.dialogs.proposal import APPROVE, CHANGE, EDIT, ProposalDialog
from tui.editor import EditedCopy, EditorFailed
from tui.handlers.base import NO, BaseHandlers, selected_lane
from tui.terminal.suspend import run_editor
from widgets.base.document import Paragraph


class ProposalHandlers(BaseHandlers):
    """Shows a proposal until the operator decides on it or leaves it for later."""

    async def approve_plan(self, context: ActionContext) -> None:
        await self.show_proposal(selected_lane(context).name, _selected_proposal(context))

    async def drop_plan(self, context: ActionContext) -> None:
        """Stop the lane's planner if it is at work, and otherwise drop the proposal."""
        lane = selected_lane(context)
        if not lane.is_planning:
            await self._drop(lane.name, _find(await self._fetch(lane.name), _selected_proposal(context), lane.name))
            return
        text = [Paragraph("Its run ends now, and proposes nothing. The items go on.")]
        choice = ChoiceDialog(f"Stop the planner of {lane.name}?", text, [NO, DialogOption("y", "Yes, stop")])
        if await self._app.push_screen_wait(choice):
            await self._send_signal([lane], "drop_plan")

    async def show_proposal(self, lane: str, proposal: str) -> None:
        """Open the dialog for this proposal, or for the lane's first one if none is named."""
        views, problem = await self._fetch(lane), None
        view = _find(views, proposal, lane)
        if view.is_being_changed:
            raise LoopError(f"{lane}: the planner is changing that proposal")
        commits = await self._commit_rows(lane, "edit")
        while key := await self._app.push_screen_wait(ProposalDialog(lane, view, problem, commits)):
            problem = None
            if key == APPROVE:
                await self.request([SendSignal(lane, Signal("approve_plan", proposal=view.id))])
                return
            if key == EDIT:
                known, problem = {each.id for each in views} - {view.id}, await self._edit(lane, view)
                views = await self._fetch(lane)
                versions = [each for each in views if each.id not in known and each.origin == view.origin]
                view = _find(tuple(versions), "", lane, problem)
            elif await (self._ask_for_changes(lane, view) if key == CHANGE else self._drop(lane, view)):
                return

    async def _edit(self, lane: str, view: ProposalView) -> str | None:
        """Let the operator edit the proposal. Return why the edit was not taken, or None."""
        copy = EditedCopy("plan.md", view.draft or view.text)
        try:
            text = copy.edit(partial(run_editor, self._app))
        except EditorFailed as error:
            return str(error)
        replies: list[Reply] = [] if text == view.text else await self.execute([EditProposal(lane, view.id, text)])
        refusal = next((each.text for each in replies if not each.ok), None)
        if refusal and not await self._is_kept(lane, view):
            return f"{refusal} (a copy is in {copy.path})"
        copy.remove()
        self._show_replies([] if refusal else replies)
        return refusal

    async def _is_kept(self, lane: str, view: ProposalView) -> bool:
        """Return whether the repository has the refused edit, which it lacks if its host was out of reach."""
        try:
            return any(each.id == view.id and each.draft is not None for each in await self._fetch(lane))
        except (LoopError, OSError):
            return False

    async def _ask_for_changes(self, lane: str, view: ProposalView) -> bool:
        text = [Paragraph("The planner makes another paid run, and you see its new proposal.", "muted")]
        field = FormField(placeholder="What should change?")
        signal = await self._app.push_screen_wait(forms.reason_form("replan", "Ask for changes", text, field, "send"))
        if signal:
            await self.request([SendSignal(lane, structs.replace(signal, for_planner=True, proposal=view.id))])
        return signal is not None

    async def _drop(self, lane: str, view: ProposalView) -> bool:
        after = "The lane's next start makes a new plan." if view.origin == "first_plan" else "The plan stays as it is."
        choice = ChoiceDialog(f"Drop {view.summary}?", [Paragraph(after)], [NO, DialogOption("y", "Yes, drop")])
        if is_confirmed := bool(await self._app.push_screen_wait(choice)):
            await self.request([SendSignal(lane, Signal("drop_plan", proposal=view.id))])
        return is_confirmed

    async def _fetch(self, lane: str) -> tuple[ProposalView, ...]:
        return await asyncio.to_thread(self._repos.query, GetProposals(lane))


def _selected_proposal(context: ActionContext) -> str:
    return context.selection.item.proposal if isinstance(context.selection, InboxRow) else ""


def _find(views: tuple[ProposalView, ...], proposal: str, lane: str, problem: str | None = None) -> ProposalView:
    if view := next((each for each in views if proposal in ("", each.id)), None):
        return view
    raise LoopError(problem or f"{lane}: that proposal has been decided or replaced meanwhile")
