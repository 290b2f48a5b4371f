"""What the operator's keys do to lanes: the dialog that each opens, and the request that comes of it."""

import asyncio
from collections.abc import Callable, Sequence

from textual.app import App

from lanes.facts import Orders, Signal, SignalName
from lanes.text import listed
from lanes.views import Begin, LaneView, Plan, Reply, Request, Send, Start
from runners.control import Control
from tui.actions import Context, can_start, is_going
from tui.dialogs import Choice, Field, Form, Option
from widgets.document import Paragraph, labelled

NO = Option("n", "No")


class Commands:
    """Each public method is named after an action, and runs as a worker."""

    def __init__(self, app: App[None], control: Control, tell: Callable[[Sequence[Reply]], None]) -> None:
        self._app, self._control, self._tell = app, control, tell

    async def start(self, context: Context) -> None:
        lane = context.lane.name if context.lane else ""
        plan = await asyncio.to_thread(self._control.plan, lane)
        if plan.needs_goal:
            await self._begin(plan)
        else:
            await self._start([plan])

    async def start_all(self, context: Context) -> None:
        names = [lane.name for lane in context.lanes if can_start(lane)]
        await self._start([await asyncio.to_thread(self._control.plan, name) for name in names])

    async def pause(self, context: Context) -> None:
        await self._signal([_lane(context)], "pause_after_current")

    async def drain(self, context: Context) -> None:
        await self._signal([_lane(context)], "drain")

    async def resume(self, context: Context) -> None:
        await self._signal([_lane(context)], "resume")

    async def run_now(self, context: Context) -> None:
        await self._signal([_lane(context)], "run_now")

    async def verify(self, context: Context) -> None:
        await self._signal([_lane(context)], "verify")

    async def reopen(self, context: Context) -> None:
        lane = _lane(context)
        text = [Paragraph(lane.reason, "text.bold"), Paragraph("Its claim is set aside, and the removal is committed.")]
        if await self._app.push_screen_wait(Choice(f"Reopen {lane.name}?", text, [Option("y", "Reopen"), NO])):
            await self._signal([lane], "reopen")

    async def pause_all(self, context: Context) -> None:
        await self._signal(list(filter(is_going, context.lanes)), "pause_after_current")

    async def drain_all(self, context: Context) -> None:
        await self._signal(list(filter(is_going, context.lanes)), "drain")

    async def cancel(self, context: Context) -> None:
        await self._cancel([_lane(context)])

    async def cancel_all(self, context: Context) -> None:
        await self._cancel(list(filter(is_going, context.lanes)))

    async def answer(self, context: Context) -> None:
        lane = _lane(context)
        text = [
            Paragraph(lane.question, "text.bold", "Question", label_style="warn"),
            *labelled("Best guess", [lane.guess]),
        ]
        await self._ask(lane, "answer", Form(f"Answer {lane.name}", "send", text, [Field(placeholder="Your answer")]))

    async def message(self, context: Context) -> None:
        lane = _lane(context)
        text = [Paragraph("It goes at the top of the lane's next prompt.", "muted")]
        await self._ask(lane, "steer", Form(f"Message {lane.name}", "send", text, [Field(placeholder="Your message")]))

    async def accept(self, context: Context) -> None:
        lane = _lane(context)
        run = lane.candidates[-1].run if lane.candidates else ""
        result = "is accepted" if lane.in_place else "lands"
        text = [
            *await self._work(lane, run),
            Paragraph(f"This waives the gates. It {result} if it passes the checks on the base."),
        ]
        if await self._app.push_screen_wait(
            Choice(f"Accept the work of {lane.name}?", text, [Option("y", "Accept"), NO])
        ):
            await self._request([Send(lane.name, Signal("accept", run))])

    async def reject(self, context: Context) -> None:
        lane = _lane(context)
        undoing = f"its commits are reverted on {lane.branch}" if lane.in_place else "the lane is reset"
        text = [*await self._work(lane, ""), Paragraph(f"It is saved under refs/loop/saved/, and {undoing}.")]
        reason = Field(placeholder="Why? The next run reads this")
        await self._ask(lane, "reject", Form(f"Reject the work of {lane.name}?", "reject", text, [reason]))

    async def _work(self, lane: LaneView, run: str) -> list[Paragraph]:
        summary = await asyncio.to_thread(self._control.diff, lane.name, run=run, patch=False)
        reasons = dict.fromkeys(candidate.reason for candidate in lane.candidates)
        return [
            *(Paragraph(text, "text.bold") for text in reasons or [lane.unlanded]),
            Paragraph(summary, "muted"),
            Paragraph(),
        ]

    async def _start(self, plans: list[Plan]) -> None:
        ready = [plan for plan in plans if not plan.refusal]
        if not ready:
            self._tell([Reply(f"{plan.lane}: {plan.refusal}", ok=False) for plan in plans])
            return
        for plan in ready:
            if plan.differences and not await self._take_over(plan):
                return
        options = [Option("y", "Start"), NO]
        if any(plan.warning for plan in ready):
            anyway = Option("o", "Start anyway")
            options = [Option("y", "Check again"), anyway, NO] if all(plan.checks for plan in ready) else [anyway, NO]
        lanes = tuple(plan.lane for plan in ready)
        skipped = labelled("Not now", [f"{plan.lane}: {plan.refusal}" for plan in plans if plan.refusal], "muted")
        if key := await self._app.push_screen_wait(
            Choice(f"Start {listed(lanes, 4)}?", _planned(ready) + skipped, options)
        ):
            await self._request([Start(lanes, Orders(allow_red=key == "o"))])

    async def _take_over(self, plan: Plan) -> bool:
        """A page of its own, since with the plan it would not fit a small screen."""
        subjects = (text.partition(": ") for text in plan.differences)
        text = [
            Paragraph(f"This differs from its own harness. Settings go in {plan.settings_file}.", "muted"),
            Paragraph(),
            *(Paragraph(_setting_apart(change), label=subject.capitalize()) for subject, _, change in subjects),
        ]
        options = [Option("y", "Go on"), NO]
        return bool(await self._app.push_screen_wait(Choice(f"Take over {plan.lane}?", text, options)))

    async def _begin(self, plan: Plan) -> None:
        detected = " && ".join(plan.checks)
        hint = f"{detected}  (detected; type to replace it)" if detected else "None was detected; type a command"
        fields = [
            Field("What should be true when the work is finished?", "The goal, in a sentence or two"),
            Field("Which check must pass for work to land?", hint, required=not detected),
        ]
        title = f"A new task for {plan.lane}" if plan.lane else "Begin a loop"
        problem = labelled("Problem", [plan.refusal], "bad")
        rest = [each for each in _planned([plan]) if each.label in ("Set-up", "Agent", "Stops")]
        rest += labelled("Commits", [plan.begins_with])
        if values := await self._app.push_screen_wait(Form(title, "start", [], fields, [*problem, *rest])):
            if plan.refusal:
                self._tell([Reply(plan.refusal, ok=False)])
            else:
                await self._request([Begin(values[0], values[1], plan.lane)])

    async def _cancel(self, lanes: list[LaneView]) -> None:
        names = listed([lane.name for lane in lanes], 4)
        runs = [f"run {lane.active[0].number} of {lane.name}" for lane in lanes if lane.active]
        what = (
            f"This ends {listed(runs, 4)} now, with every process that it started." if runs else "No run is in flight."
        )
        if theirs := [lane.name for lane in lanes if lane.state == "running" and lane.supervisor_pid is None]:
            refusal = f"Another runner has {listed(theirs, 4)}, and loop-tui ends only its own processes; try a pause."
            what = f"{what} {refusal}" if runs else refusal
        holds = "All work is kept, and nothing more runs until you resume." * (len(theirs) < len(lanes))
        options = [NO, Option("y", "Yes, cancel")]
        if await self._app.push_screen_wait(
            Choice(f"Cancel {names}?", [Paragraph(what), Paragraph(holds, "muted")], options, danger=True)
        ):
            # It names the run that was on the screen when the dialog opened, and so spares a later one.
            await self._request(
                [Send(lane.name, Signal("cancel", lane.active[0].id if lane.active else "")) for lane in lanes]
            )

    async def _ask(self, lane: LaneView, name: SignalName, form: Form) -> None:
        if values := await self._app.push_screen_wait(form):
            await self._request([Send(lane.name, Signal(name, text=values[0]))])

    async def _signal(self, lanes: list[LaneView], name: SignalName) -> None:
        await self._request([Send(lane.name, Signal(name)) for lane in lanes])

    async def _request(self, requests: list[Request]) -> None:
        # One thread for them all: once confirmed, they are all sent even if the screen is closed.
        self._tell(await asyncio.to_thread(lambda: [reply for each in requests for reply in self._control.act(each)]))


def _lane(context: Context) -> LaneView:
    assert context.lane
    return context.lane


def _setting_apart(change: str) -> str:
    """On a line of its own, a setting can be copied whole."""
    text, found, settings = change.partition(" with `")
    return f"{text} with\n  " + settings.removesuffix("`").replace("` and `", "\n  ") if found else change


def _planned(plans: list[Plan]) -> list[Paragraph]:
    def row(label: str, texts: Callable[[Plan], Sequence[str]], style: str = "") -> list[Paragraph]:
        return labelled(label, list(dict.fromkeys(text for plan in plans for text in texts(plan))), style)

    edits = sorted({path for plan in plans for path in plan.uncommitted})
    return [
        *row("Warning", lambda plan: [plan.warning, *plan.schedulers], "warn"),
        *row("Goal", lambda plan: [plan.goal] if len(plans) == 1 else [], "text.bold"),
        *row("Agent", lambda plan: [plan.command]),
        *row("Set-up", lambda plan: [" && ".join(plan.setup)]),
        *row("Checks", lambda plan: [" && ".join(plan.checks)]),
        *row("Review", lambda plan: [plan.review]),
        *row("Lands", lambda plan: [plan.landing]),
        *row("Pauses", lambda plan: [plan.pauses]),
        *row("Stops", lambda plan: [plan.stops]),
        *row("Cost", lambda plan: [plan.cost]),
        *labelled("Commits", [f"your edits to {listed(edits)}, first" if edits else ""], "warn"),
    ]
