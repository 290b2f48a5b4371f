"""What the operator's keys do to lanes: the dialog that each opens, and the request that comes of it."""

import asyncio
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import structs
from textual.app import App

from lanes.budget import USD
from lanes.errors import LoopError
from lanes.facts import Orders, Signal, SignalName
from lanes.history import RESET
from lanes.signal_values import make_signal
from lanes.text import first_line, listed
from lanes.views import LaneView, Plan, Reply
from lanes.wording import limit_text
from runners.fleet import Fleet, local, prefix_of
from runners.lane_requests import Begin, DiffOf, PlanOf, Send, Start
from runners.requests import Request
from runners.steer_requests import AddLane, EditTask, PromptOf, ProspectOf, TaskOf, WorkspaceOf
from tui import signal_forms as forms
from tui.actions.base import Context
from tui.actions.lanes import can_start, is_going
from tui.dialogs import Choice, Field, Form, Option, Reader
from tui.handover import run_editor, run_shell
from widgets.document import Paragraph, labelled

NO = Option("n", "No")
SET_CAP = Option("c", "Set cap")
PREVIEW = Option("p", "preview the prompt")
MOST_BUDGETS = 3  # in the dialog that starts several lanes


class Commands:
    """But for `request`, each public method is named after an action, and runs as a worker."""

    def __init__(self, app: App[None], fleet: Fleet, tell: Callable[[Sequence[Reply]], None]) -> None:
        self._app, self._fleet, self._tell = app, fleet, tell

    async def start(self, context: Context) -> None:
        if context.marked:
            await self._start([await self._plan(lane.name) for lane in _chosen(context)])
            return
        lane = context.lane
        if lane and lane.obstacle and not await self._overcome(lane):
            return
        plan = await self._plan(lane.name if lane else "")
        if lane and lane.obstacle and plan.refusal:
            return  # the resume has started it, or its receipt says why not
        if plan.needs_goal:
            await self._begin(plan)
        else:
            await self._start([plan])

    async def start_all(self, context: Context) -> None:
        names = [lane.name for lane in context.lanes if can_start(lane) and not lane.on_demand]
        await self._start([await self._plan(name) for name in names])

    async def pause(self, context: Context) -> None:
        await self._signal(_chosen(context), "pause_after_current")

    async def drain(self, context: Context) -> None:
        await self._signal(_chosen(context), "drain")

    async def resume(self, context: Context) -> None:
        for lane in _chosen(context):
            if lane.obstacle:
                await self._overcome(lane)
        await self._signal([lane for lane in _chosen(context) if not lane.obstacle], "resume")

    async def run_now(self, context: Context) -> None:
        await self._signal(_chosen(context), "run_now")

    async def verify(self, context: Context) -> None:
        await self._signal([_lane(context)], "verify")

    async def reopen(self, context: Context) -> None:
        lane = _lane(context)
        text = [Paragraph(lane.reason, "text.bold"), Paragraph("Its claim is set aside, and the removal is committed.")]
        if await self._app.push_screen_wait(Choice(f"Reopen {lane.name}?", text, [Option("y", "Reopen"), NO])):
            await self._signal([lane], "reopen")

    async def replan(self, context: Context) -> None:
        lane = _lane(context)
        text = [Paragraph("Its next run may change only the plan, and is told of its recent failures.", "muted")]
        reason = Field(placeholder="What is wrong with the plan?")
        await self._ask(lane, forms.reason_form("replan", f"Replan {lane.name}", text, reason, "send"))

    async def force_sync(self, context: Context) -> None:
        await self._signal(_chosen(context), "force_sync")

    async def freeze_scope(self, context: Context) -> None:
        await self._signal(_chosen(context), "freeze_scope")

    async def unfreeze_scope(self, context: Context) -> None:
        await self._signal(_chosen(context), "unfreeze_scope")

    async def escalate_to_master(self, context: Context) -> None:
        lane = _lane(context)
        text = [Paragraph("Its next candidate waits for you, whatever the checks say.", "muted")]
        reason = Field(placeholder="Why, for the record (optional)", required=False)
        await self._ask(lane, forms.reason_form("escalate_to_master", f"Escalate {lane.name}", text, reason, "send"))

    async def change_resource_envelope(self, context: Context) -> None:
        await self._ask(_lane(context), forms.budget_form(_lane(context), self._fleet.now()))

    async def change_bridge_target(self, context: Context) -> None:
        await self._ask(_lane(context), forms.target_form(_lane(context)))

    async def split_loop(self, context: Context) -> None:
        await self._ask(_lane(context), forms.split_form(_lane(context)))

    async def retire_loop(self, context: Context) -> None:
        lane = _lane(context)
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
        await self._cancel(_chosen(context))

    async def cancel_all(self, context: Context) -> None:
        await self._cancel(list(filter(is_going, context.lanes)))

    async def answer(self, context: Context) -> None:
        lane = _lane(context)
        text = [
            Paragraph(lane.question, "text.bold", "Question", label_style="warn"),
            *labelled("Best guess", [lane.guess]),
        ]
        answer = Field(placeholder="Your answer")
        form = forms.reason_form("answer", f"Answer {lane.name}", text, answer, "send")
        if signal := await self._app.push_screen_wait(form):
            await self.request([Send(lane.name, structs.replace(signal, question=first_line(lane.question)))])

    async def message(self, context: Context) -> None:
        names = [lane.name for lane in _chosen(context)]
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

    async def edit_task(self, context: Context) -> None:
        name = _lane(context).name
        task = await asyncio.to_thread(self._fleet.ask, TaskOf(name))
        copy = Path(tempfile.mkdtemp(prefix="loop-tui-"), Path(task.path).name)
        copy.write_bytes(task.data)
        failure = run_editor(self._app, copy)
        text = copy.read_bytes() if copy.exists() else b""
        if text == task.data or not text.strip():
            remark = "the task is unchanged" if text.strip() else "an empty task is not taken"
            self._tell([Reply(f"{name}: {failure or remark}", ok=not failure)])
        elif failure or not await self.request([EditTask(name, task.data, text)]):
            raise LoopError(f"{name}: {failure or 'the edit was refused'}; your text is kept in {copy}")
        shutil.rmtree(copy.parent, ignore_errors=True)

    async def shell(self, context: Context) -> None:
        name = (context.row or _lane(context)).name
        place = await asyncio.to_thread(self._fleet.ask, WorkspaceOf(name))
        if place.busy:
            text = [
                Paragraph(f"{place.busy} is at work there.", "warn.bold"),
                Paragraph("What you change may be overwritten, or be taken for its work."),
                Paragraph(place.folder, "muted"),
            ]
            choice = Choice(f"Open a shell in the workspace of {name}?", text, [Option("y", "Open"), NO])
            if not await self._app.push_screen_wait(choice):
                return
        run_shell(self._app, place.folder, f"The workspace of {name}, {place.folder}. `exit` returns to loop-tui.")

    async def add_lane(self, context: Context) -> None:
        """To the repository of the selected lane."""
        place = prefix_of(context.lane.name) if context.lane else next(iter(self._fleet.controls))
        prospect = await asyncio.to_thread(self._fleet.ask, ProspectOf(place))
        if prospect.refusal:
            raise LoopError(f"Cannot add a lane: {prospect.refusal}")
        typed, problem = ["", "", ""], ""
        while values := await self._app.push_screen_wait(forms.lane_form(prospect, place, typed, problem)):
            name, goal, check = typed = values
            (reply,) = await asyncio.to_thread(self._fleet.act, AddLane(place + name, goal, check))
            if reply.ok:
                self._tell([reply])
                await self._start([await self._plan(place + name)])
                return
            problem = reply.text

    async def accept(self, context: Context) -> None:
        lane = _with_work(context)
        run = lane.candidates[-1].run if lane.candidates else ""
        result = "is accepted" if lane.in_place else "lands"
        text = [
            *await self._work(lane, run),
            Paragraph(f"This waives the gates. It {result} if it passes the checks on the base."),
        ]
        if await self._app.push_screen_wait(
            Choice(f"Accept the work of {lane.name}?", text, [Option("y", "Accept"), NO])
        ):
            await self.request([Send(lane.name, Signal("accept", run))])

    async def reject(self, context: Context) -> None:
        lane = _with_work(context)
        undoing = f"its commits are reverted on {lane.branch}" if lane.in_place else "the lane is reset"
        text = [*await self._work(lane, ""), Paragraph(f"It is saved under refs/loop/saved/, and {undoing}.")]
        reason = Field(placeholder="Why? The next run reads this")
        await self._ask(lane, forms.reason_form("reject", f"Reject the work of {lane.name}?", text, reason, "reject"))

    async def _plan(self, lane: str) -> Plan:
        return structs.replace(await asyncio.to_thread(self._fleet.ask, PlanOf(lane)), lane=lane)

    async def _work(self, lane: LaneView, run: str) -> list[Paragraph]:
        summary = await asyncio.to_thread(self._fleet.ask, DiffOf(lane.name, run, patch=False))
        reasons = dict.fromkeys(candidate.reason for candidate in lane.candidates)
        return [
            *(Paragraph(text, "text.bold") for text in reasons or [lane.unlanded]),
            Paragraph(summary, "muted"),
            Paragraph(),
        ]

    async def _overcome(self, lane: LaneView) -> bool:
        """Asks for what a resume of this lane takes, and sends it. Returns whether that went through."""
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

    async def _start(self, plans: list[Plan]) -> None:
        ready = [plan for plan in plans if not plan.refusal]
        if not ready:
            self._tell([Reply(f"{plan.lane}: {plan.refusal}", ok=False) for plan in plans])
            return
        for plan in ready:
            if plan.differences and not await self._take_over(plan):
                return
        options = [Option("y", "Start")]
        if any(plan.warning for plan in ready):
            anyway = Option("o", "Start anyway")
            options = [Option("y", "Check again"), anyway] if all(plan.checks for plan in ready) else [anyway]
        lanes = tuple(plan.lane for plan in ready)
        skipped = labelled("Not now", [f"{plan.lane}: {plan.refusal}" for plan in plans if plan.refusal], "muted")
        cap = min((plan.cap for plan in ready if plan.cap), default=None)
        while key := await self._app.push_screen_wait(
            Choice(
                f"Start {listed(lanes, 4)}?", _planned(ready, cap) + skipped, [*options, SET_CAP, NO], asides=[PREVIEW]
            )
        ):
            if key == PREVIEW.key:
                await self._preview(lanes)
                continue
            if key != SET_CAP.key:
                orders, places = Orders(allow_red=key == "o", cap=cap), dict.fromkeys(map(prefix_of, lanes))
                groups = {place: tuple(local(lane) for lane in lanes if prefix_of(lane) == place) for place in places}
                await self.request([Start(place, group, orders) for place, group in groups.items()])
                return
            answer = await self._app.push_screen_wait(forms.cap_form(cap))
            cap = answer[0] if answer else cap

    async def _preview(self, lanes: tuple[str, ...]) -> None:
        text: list[Paragraph] = []
        for lane in lanes:
            try:
                prompt = await asyncio.to_thread(self._fleet.ask, PromptOf(lane))
            except (LoopError, OSError) as error:
                prompt = str(error)
            text += [Paragraph(f"── {lane}", "accent.bold")] * (len(lanes) > 1)
            text += [Paragraph(each, _prompt_style(each)) for each in prompt.split("\n")]
        await self._app.push_screen_wait(Reader(f"The next prompt of {listed(lanes, 4)}", text))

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
            Field("How many dollars may it spend tonight?", "No cap; type a figure to set one", required=False),
        ]
        title = f"A new task for {plan.lane}" if plan.lane else "Begin a loop"
        problem = labelled("Problem", [plan.refusal], "bad")
        rest = [each for each in _planned([plan], None) if each.label in ("Set-up", "Agent", "Stops")]
        rest += labelled("Budget", plan.budgets)
        rest += labelled("Commits", [plan.begins_with])

        def read(values: list[str]) -> Begin:
            return Begin(plan.lane, values[0], values[1], forms.cap_in(values[2]))

        if begin := await self._app.push_screen_wait(Form(title, "start", [], fields, [*problem, *rest], read=read)):
            if plan.refusal:
                self._tell([Reply(plan.refusal, ok=False)])
            else:
                await self.request([begin])

    async def _cancel(self, lanes: list[LaneView]) -> None:
        names = listed([lane.name for lane in lanes], 4)
        runs = [f"run {each.active[0].number} of {each.name}" for lane in lanes for each in lane.workers if each.active]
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
            await self.request(
                [Send(lane.name, Signal("cancel", lane.active[0].id if lane.active else "")) for lane in lanes]
            )

    async def _ask(self, lane: LaneView, form: Form[Signal]) -> bool:
        signal = await self._app.push_screen_wait(form)
        return signal is not None and await self.request([Send(lane.name, signal)])

    async def _signal(self, lanes: list[LaneView], name: SignalName) -> None:
        await self.request([Send(lane.name, Signal(name)) for lane in lanes])

    async def request(self, requests: list[Request]) -> bool:
        # One thread for them all: once confirmed, they are all sent even if the screen is closed.
        replies = await asyncio.to_thread(lambda: [reply for each in requests for reply in self._fleet.act(each)])
        self._tell(replies)
        return all(reply.ok for reply in replies)


def _lane(context: Context) -> LaneView:
    assert context.lane
    return context.lane


def _chosen(context: Context) -> list[LaneView]:
    return [lane for lane in context.lanes if lane.name in context.marked] or [_lane(context)]


def _with_work(context: Context) -> LaneView:
    """The worker whose work a decision is about: a further one that is selected, or the one that the lane offers."""
    row = context.row
    if row and row.slot and (row.candidates or row.unlanded):
        return row
    return min(_lane(context).workers, key=lambda each: (not each.candidates, not each.unlanded))


def _prompt_style(text: str) -> str:
    return "text.bold" if text.startswith("#") else "faint" if text.startswith("```") else ""


def _setting_apart(change: str) -> str:
    """On a line of its own, a setting can be copied whole."""
    text, found, settings = change.partition(" with `")
    return f"{text} with\n  " + settings.removesuffix("`").replace("` and `", "\n  ") if found else change


def _money(plans: list[Plan], cap: float | None) -> list[Paragraph]:
    basis = "; shown as API-equivalent, on your subscription" * any(plan.subscription for plan in plans)
    is_limited = cap or all(plan.limits_dollars for plan in plans)
    text = "no cap in dollars"
    if cap:
        text = f"{limit_text(USD, cap)}{' for each lane' * (len(plans) > 1)}, from this start on"
    elif is_limited:
        text = "no cap but the budget"
    # The repository's budget is each plan's last, and must not be among those left out.
    budgets = list(dict.fromkeys(text for plan in plans for text in reversed(plan.budgets)))
    more = f"and {len(budgets) - MOST_BUDGETS} more" * (len(budgets) > MOST_BUDGETS)
    return [
        *labelled("Tonight", [text + basis], "" if is_limited else "warn"),
        *labelled("Budget", [*budgets[:MOST_BUDGETS], more]),
    ]


def _planned(plans: list[Plan], cap: float | None) -> list[Paragraph]:
    def row(label: str, texts: Callable[[Plan], Sequence[str]], style: str = "") -> list[Paragraph]:
        return labelled(label, list(dict.fromkeys(text for plan in plans for text in texts(plan))), style)

    edits = sorted({path for plan in plans for path in plan.uncommitted})
    return [
        *row("Warning", lambda plan: [plan.warning, *plan.schedulers], "warn"),
        *row("Goal", lambda plan: [plan.goal] if len(plans) == 1 else [], "text.bold"),
        *_money(plans, cap),
        *row("Agent", lambda plan: [plan.command]),
        *row("Set-up", lambda plan: [" && ".join(plan.setup)]),
        *row("Checks", lambda plan: [" && ".join(plan.checks)]),
        *row("Review", lambda plan: [plan.review]),
        *row("Lands", lambda plan: [plan.landing]),
        *row("Pauses", lambda plan: [plan.pauses]),
        *row("Stops", lambda plan: [plan.stops]),
        *labelled("Commits", [f"your edits to {listed(edits)}, first" if edits else ""], "warn"),
    ]
