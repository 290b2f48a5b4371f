"""Handlers for the operator's decisions on a lane's question, its held or landed work and its claim to be done."""

import asyncio
from collections.abc import Sequence

from msgspec import structs

from lanes.model.worker_names import worker_label
from lanes.record.facts import Signal
from lanes.record.signal_parsing import make_signal
from lanes.util.text import first_line
from lanes.views.snapshot import WorkerView
from lanes.views.work.change_text import work_text
from runners.api.lanes import SendSignal
from runners.api.work.changes import GetWorkerChanges
from runners.api.work.runs import GetRunDetail
from tui.actions.base import ActionContext
from tui.dialogs import forms
from tui.dialogs.base import ChoiceDialog, DialogOption, FormDialog, FormField
from tui.handlers.base import NO, BaseHandlers, accept_choice, selected_lane, selected_subject
from widgets.base.document import Paragraph, labelled
from widgets.diffs.drawing import file_size_text
from widgets.lanes.rows import item_heading, stack_rows
from widgets.pull_requests import accept_effect, closing_rows, merge_rows

MAX_LISTED = 6  # commits or files in a dialog


class DecisionHandlers(BaseHandlers):
    """Answers a question, accepts, rejects or undoes work, and verifies or reopens a lane."""

    async def answer(self, context: ActionContext) -> None:
        asker = context.item_worker or next(each for each in selected_lane(context).workers if each.question)
        text = [
            *item_heading(asker),
            Paragraph(asker.question, "text.bold", "Question", label_style="warn"),
            *labelled("Best guess", [asker.guess]),
        ]
        answer = FormField(placeholder="Your answer")
        form = forms.reason_form("answer", f"Answer {asker.label}", text, answer, "send")
        if signal := await self._app.push_screen_wait(form):
            await self.request([SendSignal(asker.name, structs.replace(signal, question=first_line(asker.question)))])

    async def accept(self, context: ActionContext) -> None:
        worker = _worker_with_work(context)
        run = worker.candidates[-1].run if worker.candidates else ""
        verb = "Accept"
        effect = [Paragraph(f"It {accept_effect(worker)} if the checks still pass, whatever a gate says.")]
        if merged := worker.pull_request_to_merge:
            verb, effect = "Merge", merge_rows(merged)
        text = [*await self._describe_work(worker, run), *effect]
        dialog = accept_choice(f"{verb} the work of {worker.label}?", text, verb, is_final=merged is not None)
        if await self._app.push_screen_wait(dialog):
            await self.request([SendSignal(worker.name, Signal("accept", run))])

    async def reject(self, context: ActionContext) -> None:
        worker = _worker_with_work(context)
        consequence = worker.workspace_kind.on_reject.format(branch=worker.branch)
        text = [
            *await self._describe_work(worker, ""),
            Paragraph(f"It is saved under refs/loop/saved/, and {consequence}."),
            *closing_rows(worker),
        ]
        reason = FormField(placeholder="Why? The next run reads this")
        await self._send_from_form(
            worker, forms.reason_form("reject", f"Reject the work of {worker.label}?", text, reason, "reject")
        )

    async def undo_run(self, worker: str, run: str) -> None:
        """Ask why a landed run is to be reverted, and send the `undo`."""
        detail = await asyncio.to_thread(self._repos.query, GetRunDetail(worker, run))
        effect = (
            "The revert lands only if the checks pass. Items that the run finished are opened again, and the task no "
            "longer counts as done."
        )
        text = [
            *labelled("Work", [work_text(detail.run)], "text.bold"),
            *labelled("Reverts", _first_few(detail.commits)),
            Paragraph(),
            Paragraph(effect, "muted"),
        ]
        form = FormDialog(
            f"Undo run {detail.run.number} of {worker_label(worker, detail.run.item)}?",
            "undo",
            text,
            [FormField(placeholder="Why? The next run reads it")],
            parse=lambda values: make_signal("undo", run=run, reason=values[0]),
            danger=True,
        )
        if signal := await self._app.push_screen_wait(form):
            await self.request([SendSignal(worker, signal)])

    async def verify(self, context: ActionContext) -> None:
        await self.request([SendSignal(selected_subject(context).name, Signal("verify"))])

    async def reopen(self, context: ActionContext) -> None:
        lane = selected_lane(context)
        text = [
            Paragraph(lane.reason, "text.bold"),
            Paragraph("It no longer counts as done, and its next run goes on with the task."),
        ]
        text += await self._commit_rows(lane.name, "reopen")
        if await self._app.push_screen_wait(
            ChoiceDialog(f"Reopen {lane.name}?", text, [DialogOption("y", "Reopen"), NO])
        ):
            await self._send_signal([lane], "reopen")

    async def _describe_work(self, worker: WorkerView, run: str) -> list[Paragraph]:
        """Describe the worker's unlanded work for a dialog: why it is held, and a summary of its diff."""
        [changes] = await asyncio.to_thread(self._repos.query, GetWorkerChanges(worker.name, run, whole=True))
        files = [f"{file.path}  {file_size_text(file).plain}" for file in changes.files]
        reasons = dict.fromkeys(candidate.reason for candidate in worker.candidates)
        return [
            *item_heading(worker),
            *(
                Paragraph(text, "", "Waits") if worker.is_item and reasons else Paragraph(text, "text.bold")
                for text in reasons or [worker.unlanded]
            ),
            *stack_rows(worker),
            Paragraph(changes.title, "muted"),
            *labelled("Commits", _first_few(changes.commits), "muted"),
            *labelled("Files", _first_few(files, changes.omitted_files), "muted"),
            Paragraph(),
        ]


def _first_few(texts: Sequence[str], left_out: int = 0) -> list[str]:
    more = len(texts[MAX_LISTED:]) + left_out
    return [*texts[:MAX_LISTED], *([f"and {more} more"] if more else [])]


def _worker_with_work(context: ActionContext) -> WorkerView:
    """Return the worker whose work is to be accepted or rejected.

    That is the selected item's. For a lane, the order of preference is: held work that is built on no other, other
    held work, work in a pull request, and any unlanded work.
    """

    def place(each: WorkerView) -> tuple[bool, ...]:
        is_on_forge = all(held.in_pull_request for held in each.candidates)
        return not each.candidates, is_on_forge, bool(each.built_on), not each.unlanded

    return context.item_worker or min(selected_lane(context).workers, key=place)
