"""Handlers for the signals that hold, resume and steer a lane."""

from collections.abc import Sequence

from lanes.record.facts import Signal
from lanes.record.signal_parsing import make_signal
from lanes.record.signals.values import RESET_KEY
from lanes.util.text import format_names
from lanes.views.snapshot import LaneView, WorkerView
from runners.api.lanes import SendSignal
from tui.actions.base import ActionContext
from tui.actions.lanes import is_active
from tui.dialogs import forms
from tui.dialogs.base import ChoiceDialog, DialogOption, FormField
from tui.handlers.base import NO, BaseHandlers, selected_lane, target_lanes
from widgets.base.document import Paragraph
from widgets.lanes.rows import item_heading


class LaneSignalHandlers(BaseHandlers):
    """Sends each signal, after a form or a confirmation if it needs one."""

    async def pause(self, context: ActionContext) -> None:
        await self._send_signal(target_lanes(context), "pause_after_current")

    async def drain(self, context: ActionContext) -> None:
        await self._send_signal(target_lanes(context), "drain")

    async def resume(self, context: ActionContext) -> None:
        for lane in target_lanes(context):
            if lane.resume_requirement:
                await self._meet_resume_requirement(lane)
        await self._send_signal([lane for lane in target_lanes(context) if not lane.resume_requirement], "resume")

    async def run_now(self, context: ActionContext) -> None:
        await self._send_signal(target_lanes(context), "run_now")

    async def replan(self, context: ActionContext) -> None:
        lane = selected_lane(context)
        text = [Paragraph("Its next run may change only the plan, and is told of its recent failures.", "muted")]
        if lane.plan or lane.proposals:
            text = [Paragraph("The planner proposes changes for you to approve. The items go on meanwhile.", "muted")]
        reason = FormField(placeholder="What is wrong with the plan?")
        await self._send_from_form(lane, forms.reason_form("replan", f"Replan {lane.name}", text, reason, "send"))

    async def force_sync(self, context: ActionContext) -> None:
        await self._send_signal(target_lanes(context), "force_sync")

    async def freeze_scope(self, context: ActionContext) -> None:
        await self._send_signal(target_lanes(context), "freeze_scope")

    async def unfreeze_scope(self, context: ActionContext) -> None:
        await self._send_signal(target_lanes(context), "unfreeze_scope")

    async def escalate_to_master(self, context: ActionContext) -> None:
        lane = selected_lane(context)
        text = [Paragraph("Its next change waits for your review, whatever the checks say.", "muted")]
        reason = FormField(placeholder="Why, for the record (optional)", required=False)
        await self._send_from_form(
            lane, forms.reason_form("escalate_to_master", f"Escalate {lane.name}", text, reason, "send")
        )

    async def change_resource_envelope(self, context: ActionContext) -> None:
        await self._send_from_form(selected_lane(context), forms.budget_form(selected_lane(context), self._repos.now()))

    async def change_bridge_target(self, context: ActionContext) -> None:
        await self._send_from_form(selected_lane(context), forms.target_form(selected_lane(context)))

    async def split_loop(self, context: ActionContext) -> None:
        lane = selected_lane(context)
        await self._send_from_form(lane, forms.split_form(lane, await self._commit_rows(lane.name, "split")))

    async def retire_loop(self, context: ActionContext) -> None:
        lane = selected_lane(context)
        text = [
            Paragraph("It finishes what is in flight, releases its budget and never starts again."),
            Paragraph("Its work and its history are kept. To stop it only for now, drain it.", "muted"),
        ]
        options = [NO, DialogOption("y", "Yes, retire")]
        if await self._app.push_screen_wait(ChoiceDialog(f"Retire {lane.name}?", text, options, danger=True)):
            await self._send_signal([lane], "retire_loop")

    async def pause_all(self, context: ActionContext) -> None:
        await self._send_signal(list(filter(is_active, context.lanes)), "pause_after_current")

    async def drain_all(self, context: ActionContext) -> None:
        await self._send_signal(list(filter(is_active, context.lanes)), "drain")

    async def cancel(self, context: ActionContext) -> None:
        if (worker := context.item_worker) is None:
            await self._confirm_and_cancel(target_lanes(context))
            return
        text = [
            *item_heading(worker),
            Paragraph("This ends its run now, with every process that it started. The other items go on."),
            Paragraph("Its work is kept, and it waits until you retry or skip it.", "muted"),
        ]
        choice = ChoiceDialog(f"Cancel {worker.label}?", text, [NO, DialogOption("y", "Yes, cancel")], danger=True)
        if await self._app.push_screen_wait(choice):
            await self.request(
                [SendSignal(worker.name, Signal("cancel", worker.active[0].id if worker.active else ""))]
            )

    async def cancel_all(self, context: ActionContext) -> None:
        await self._confirm_and_cancel(list(filter(is_active, context.lanes)))

    async def message(self, context: ActionContext) -> None:
        targets: Sequence[WorkerView] = [context.item_worker] if context.item_worker else target_lanes(context)
        names = [each.label for each in targets]
        text = [
            *item_heading(targets[0]),
            *([Paragraph("Every item gets it, from now on.")] if any(each.plan for each in targets) else []),
            Paragraph(
                "A running agent with hooks gets it at its next tool call. Otherwise its next run reads it first.",
                "muted",
            ),
        ]
        form = forms.reason_form(
            "steer", f"Message {format_names(names, 4)}", text, FormField(placeholder="Your message"), "send"
        )
        if signal := await self._app.push_screen_wait(form):
            await self.request([SendSignal(each.name, signal) for each in targets])

    async def _meet_resume_requirement(self, lane: LaneView) -> bool:
        """Ask for what the lane needs in order to resume, and send it. Return whether that succeeded."""
        assert lane.resume_requirement
        report = lane.resume_requirement.report
        match lane.resume_requirement.cause:
            case "no_reward":
                return await self._send_from_form(
                    lane, forms.no_reward_form(lane, lane.resume_requirement.report_lines)
                )
            case "budget":
                return await self._send_from_form(lane, forms.refund_form(lane, report))
            case "last_commit":
                text = [Paragraph(report, "text.bold"), Paragraph("A reset counts today's commits from zero again.")]
                choice = ChoiceDialog(
                    f"Reset the count of {lane.name}?", text, [DialogOption("y", "Reset and resume"), NO]
                )
                reset = SendSignal(lane.name, make_signal("resume", values={RESET_KEY: "true"}))
                return bool(await self._app.push_screen_wait(choice)) and await self.request([reset])

    async def _confirm_and_cancel(self, lanes: list[LaneView]) -> None:
        """Confirm, saying which runs will end and which cannot be ended from here, then cancel the lanes."""
        names = format_names([lane.name for lane in lanes], 4)
        workers = [each for lane in lanes for each in lane.workers if each.active]
        runs = [f"run {each.active[0].number} of {each.label}" for each in workers if not each.cut_off]
        effect = (
            f"This ends {format_names(runs, 4)} now, with every process that it started."
            if runs
            else "No run is in flight."
        )
        if external := [lane.name for lane in lanes if lane.state == "running" and lane.supervisor_pid is None]:
            external_names = format_names(external, 4)
            refusal = f"Another runner has {external_names}, and loop-tui ends only its own processes; try a pause."
            effect = f"{effect} {refusal}" if runs else refusal
        hold_note = "All work is kept, and nothing more runs until you resume." if len(external) < len(lanes) else ""
        text = [Paragraph(effect), Paragraph(hold_note, "muted")]
        if unreachable := [lane.name for lane in lanes if lane.cut_off]:
            warning = Paragraph(f"{format_names(unreachable, 4)} cannot be reached, and may go on.", "warn.bold")
            text = [*text, warning] if len(unreachable) < len(lanes) else [warning]
        options = [NO, DialogOption("y", "Yes, cancel")]
        if await self._app.push_screen_wait(ChoiceDialog(f"Cancel {names}?", text, options, danger=True)):
            # The signal names the run that was shown when the dialog opened, so a later run is not cancelled. Among
            # several items one may end at any moment, which must not spare the others.
            shown = {lane.name: lane.active[0].id if lane.active and not lane.plan else "" for lane in lanes}
            await self.request([SendSignal(name, Signal("cancel", run)) for name, run in shown.items()])
