"""Handlers for the signals that hold, resume and steer a lane."""

from lanes.facts import Signal
from lanes.history import RESET
from lanes.signal_values import make_signal
from lanes.text import listed
from lanes.views import LaneView
from runners.lane_requests import Send
from tui import signal_forms as forms
from tui.actions.base import Context
from tui.actions.lanes import is_going
from tui.commands.base import NO, Sender, chosen_lanes, selected_lane
from tui.dialogs import Choice, Field, Option
from widgets.document import Paragraph


class Signals(Sender):
    """Sends each signal, after a form or a confirmation if it needs one."""

    async def pause(self, context: Context) -> None:
        await self._signal(chosen_lanes(context), "pause_after_current")

    async def drain(self, context: Context) -> None:
        await self._signal(chosen_lanes(context), "drain")

    async def resume(self, context: Context) -> None:
        for lane in chosen_lanes(context):
            if lane.obstacle:
                await self._overcome(lane)
        await self._signal([lane for lane in chosen_lanes(context) if not lane.obstacle], "resume")

    async def run_now(self, context: Context) -> None:
        await self._signal(chosen_lanes(context), "run_now")

    async def replan(self, context: Context) -> None:
        lane = selected_lane(context)
        text = [Paragraph("Its next run may change only the plan, and is told of its recent failures.", "muted")]
        reason = Field(placeholder="What is wrong with the plan?")
        await self._ask(lane, forms.reason_form("replan", f"Replan {lane.name}", text, reason, "send"))

    async def force_sync(self, context: Context) -> None:
        await self._signal(chosen_lanes(context), "force_sync")

    async def freeze_scope(self, context: Context) -> None:
        await self._signal(chosen_lanes(context), "freeze_scope")

    async def unfreeze_scope(self, context: Context) -> None:
        await self._signal(chosen_lanes(context), "unfreeze_scope")

    async def escalate_to_master(self, context: Context) -> None:
        lane = selected_lane(context)
        text = [Paragraph("Its next candidate waits for you, whatever the checks say.", "muted")]
        reason = Field(placeholder="Why, for the record (optional)", required=False)
        await self._ask(lane, forms.reason_form("escalate_to_master", f"Escalate {lane.name}", text, reason, "send"))

    async def change_resource_envelope(self, context: Context) -> None:
        await self._ask(selected_lane(context), forms.budget_form(selected_lane(context), self._fleet.now()))

    async def change_bridge_target(self, context: Context) -> None:
        await self._ask(selected_lane(context), forms.target_form(selected_lane(context)))

    async def split_loop(self, context: Context) -> None:
        await self._ask(selected_lane(context), forms.split_form(selected_lane(context)))

    async def retire_loop(self, context: Context) -> None:
        lane = selected_lane(context)
        text = [
            Paragraph("It finishes what is in flight, releases its budget and never starts again."),
            Paragraph("Its work and its history are kept. To stop it only for now, drain it.", "muted"),
        ]
        options = [NO, Option("y", "Yes, retire")]
        if await self._app.push_screen_wait(Choice(f"Retire {lane.name}?", text, options, danger=True)):
            await self._signal([lane], "retire_loop")

    async def pause_all(self, context: Context) -> None:
        await self._signal(list(filter(is_going, context.lanes)), "pause_after_current")

    async def drain_all(self, context: Context) -> None:
        await self._signal(list(filter(is_going, context.lanes)), "drain")

    async def cancel(self, context: Context) -> None:
        await self._cancel(chosen_lanes(context))

    async def cancel_all(self, context: Context) -> None:
        await self._cancel(list(filter(is_going, context.lanes)))

    async def message(self, context: Context) -> None:
        names = [lane.name for lane in chosen_lanes(context)]
        text = [
            Paragraph(
                "A running agent with hooks gets it at its next tool call. Otherwise it tops the next prompt.", "muted"
            )
        ]
        form = forms.reason_form(
            "steer", f"Message {listed(names, 4)}", text, Field(placeholder="Your message"), "send"
        )
        if signal := await self._app.push_screen_wait(form):
            await self.request([Send(name, signal) for name in names])

    async def _overcome(self, lane: LaneView) -> bool:
        """Ask for what the lane needs in order to resume, and send it. Return whether that succeeded."""
        assert lane.obstacle
        report = lane.obstacle.report
        match lane.obstacle.cause:
            case "no_reward":
                return await self._ask(lane, forms.revival_form(lane, report))
            case "budget":
                return await self._ask(lane, forms.refund_form(lane, report))
            case "last_commit":
                text = [Paragraph(report, "text.bold"), Paragraph("A reset counts today's commits from zero again.")]
                choice = Choice(f"Reset the count of {lane.name}?", text, [Option("y", "Reset and resume"), NO])
                reset = Send(lane.name, make_signal("resume", values={RESET: "true"}))
                return bool(await self._app.push_screen_wait(choice)) and await self.request([reset])

    async def _cancel(self, lanes: list[LaneView]) -> None:
        """Confirm, saying which runs will end and which cannot be ended from here, then cancel the lanes."""
        names = listed([lane.name for lane in lanes], 4)
        workers = [each for lane in lanes for each in lane.workers if each.active]
        runs = [f"run {each.active[0].number} of {each.name}" for each in workers if not each.cut_off]
        what = (
            f"This ends {listed(runs, 4)} now, with every process that it started." if runs else "No run is in flight."
        )
        if theirs := [lane.name for lane in lanes if lane.state == "running" and lane.supervisor_pid is None]:
            refusal = f"Another runner has {listed(theirs, 4)}, and loop-tui ends only its own processes; try a pause."
            what = f"{what} {refusal}" if runs else refusal
        holds = "All work is kept, and nothing more runs until you resume." if len(theirs) < len(lanes) else ""
        text = [Paragraph(what), Paragraph(holds, "muted")]
        if away := [lane.name for lane in lanes if lane.cut_off]:
            warning = Paragraph(f"{listed(away, 4)} cannot be reached, and may go on.", "warn.bold")
            text = [*text, warning] if len(away) < len(lanes) else [warning]
        options = [NO, Option("y", "Yes, cancel")]
        if await self._app.push_screen_wait(Choice(f"Cancel {names}?", text, options, danger=True)):
            # The signal names the run that was shown when the dialog opened, so a later run is not cancelled.
            await self.request(
                [Send(lane.name, Signal("cancel", lane.active[0].id if lane.active else "")) for lane in lanes]
            )
