"""Handlers for the actions that change one item of a plan."""

from lanes.record.facts import Signal
from lanes.util.text import format_names
from lanes.views.items import ItemView
from runners.api.lanes import SendSignal
from tui.actions.base import ActionContext
from tui.dialogs import forms
from tui.dialogs.base import ChoiceDialog, DialogOption, FormField
from tui.handlers.base import NO, BaseHandlers, selected_lane, selected_subject
from widgets.base.document import Paragraph
from widgets.lanes.rows import item_heading


class ItemHandlers(BaseHandlers):
    """Adds, edits, skips, retries or moves up an item, or gives it another model."""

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
        text = [*item_heading(worker), Paragraph(" ".join(filter(None, effects)))]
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


def _selected_item(context: ActionContext) -> ItemView:
    assert context.item
    return context.item
