"""Handlers for the actions that change one item of a plan."""

import asyncio
from collections.abc import Callable

from lanes.model.planning.new_item import NewItem
from lanes.record.facts import Signal
from lanes.util.text import format_names
from lanes.views.work.items import ItemView
from runners.api.base import Request
from runners.api.items import AddItem, EditItem, GetItem
from runners.api.lanes import SendSignal
from tui.actions.base import ActionContext
from tui.dialogs import forms
from tui.dialogs.base import ChoiceDialog, DialogOption, FormDialog, FormField
from tui.handlers.base import NO, BaseHandlers, selected_lane, selected_subject
from widgets.base.document import Paragraph, problem_row
from widgets.lanes.rows import item_heading
from widgets.pull_requests import closing_rows


class ItemHandlers(BaseHandlers):
    """Adds, edits, skips, retries or moves up an item, or gives it another model."""

    async def add_item(self, context: ActionContext) -> None:
        lane = selected_lane(context).name

        def request(new: NewItem) -> Request:
            return AddItem(lane, new.title, new.details, new.depends, new.paths, new.check)

        await self._submit_item(lane, f"Add an item to {lane}", "add", NewItem("", "", ""), request)

    async def edit_item(self, context: ActionContext) -> None:
        lane = selected_lane(context).name
        before = await asyncio.to_thread(self._repos.query, GetItem(lane, _selected_item(context).id))
        title = f"Edit {selected_subject(context).label}"
        await self._submit_item(lane, title, "save", before, lambda after: EditItem(lane, before, after))

    async def _submit_item(
        self, lane: str, title: str, verb: str, item: NewItem, request: Callable[[NewItem], Request]
    ) -> None:
        """Ask for an item's fields and send them. After a refusal ask again, with the reason, so no text is lost."""
        refusal, commits = "", await self._commit_rows(lane, "edit")
        while entered := await self._app.push_screen_wait(_item_form(title, verb, item, refusal, commits)):
            item, replies = entered, await self.execute([request(entered)])
            if not (refusal := next((reply.text for reply in replies if not reply.ok), "")):
                self._show_replies(replies)
                return

    async def retry_item(self, context: ActionContext) -> None:
        await self.request([SendSignal(_selected_item(context).worker, Signal("retry_item"))])

    async def move_up(self, context: ActionContext) -> None:
        await self.request([SendSignal(_selected_item(context).worker, Signal("move_up"))])

    async def skip_item(self, context: ActionContext) -> None:
        item, worker = _selected_item(context), selected_subject(context)
        dependents = [each.id for each in selected_lane(context).plan if item.id in each.depends and not each.is_closed]
        effects = [
            f"{format_names(dependents, 6)} will go on without it." if dependents else "",
            "Its work is saved under refs/loop/saved/." if item.branch else "",
            "A retry brings it back.",
        ]
        text = [*item_heading(worker), Paragraph(" ".join(filter(None, effects))), *closing_rows(worker)]
        if await self._app.push_screen_wait(
            ChoiceDialog(f"Skip {worker.label}?", text, [DialogOption("y", "Skip"), NO])
        ):
            await self.request([SendSignal(item.worker, Signal("skip_item"))])

    async def use_model(self, context: ActionContext) -> None:
        item, worker = _selected_item(context), selected_subject(context)
        text = [
            *item_heading(worker),
            Paragraph(f"Its agent is {item.agent}. The model applies from its next run on.", "muted"),
        ]
        field = FormField(placeholder="A model, or nothing for the lane's own", required=False, value=item.model)
        await self._send_from_form(
            worker, forms.reason_form("use_model", f"The model of {worker.label}", text, field, "set")
        )


def _item_form(title: str, verb: str, item: NewItem, refusal: str, commits: list[Paragraph]) -> FormDialog[NewItem]:
    fields = [
        FormField("Title", "What is to be done, in one line", value=item.title),
        FormField("Details", "What its agent should know (optional)", False, item.details),
        FormField("Depends", "Items that come first, such as W-1, W-2 (optional)", False, ", ".join(item.depends)),
        FormField("Paths", "Files or folders that it will change (optional)", False, ", ".join(item.paths)),
        FormField("Check", "A command that passes once it is done (optional)", False, item.check),
    ]

    def parse(values: list[str]) -> NewItem:
        depends, paths = (tuple(filter(None, map(str.strip, text.split(",")))) for text in values[2:4])
        return NewItem(item.id, values[0], values[1], depends, paths, values[4])

    text = [problem_row(refusal)] if refusal else []
    return FormDialog(title, verb, text, fields, commits, parse=parse, inline_labels=True)


def _selected_item(context: ActionContext) -> ItemView:
    assert context.item
    return context.item
