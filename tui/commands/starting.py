"""Handlers that start lanes: the start plan shown beforehand, the form for a new task, and adding a lane."""

import asyncio
from collections.abc import Callable, Sequence

from msgspec import structs

from lanes.budget import USD
from lanes.errors import LoopError, Unreachable
from lanes.facts import Orders
from lanes.text import listed
from lanes.views import Plan, Reply
from lanes.wording import limit_text
from runners.fleet import local, prefix_of
from runners.lane_requests import Begin, PlanOf, Start
from runners.steer_requests import AddLane, PromptOf, ProspectOf
from tui import signal_forms as forms
from tui.actions.base import Context
from tui.actions.lanes import can_start
from tui.commands.base import NO, chosen_lanes
from tui.commands.signals import Signals
from tui.dialogs import Choice, Field, Form, Option, Reader
from widgets.document import Paragraph, labelled

SET_CAP = Option("c", "Set cap")
PREVIEW = Option("p", "preview the prompt")
MOST_BUDGETS = 3  # shown in the dialog that starts several lanes


class Starting(Signals):
    """Starts and adds lanes, after showing what a start will do."""

    async def start(self, context: Context) -> None:
        """Start the marked lanes or the selected one, first asking for a goal or a refund if it needs one."""
        if context.marked:
            await self._start([await self._plan(lane.name) for lane in chosen_lanes(context)])
            return
        lane = context.lane
        if lane and lane.obstacle and not await self._overcome(lane):
            return
        plan = await self._plan(lane.name if lane else "")
        if lane and lane.obstacle and plan.refusal:
            return  # the resume has started the lane, or its receipt says why not
        if plan.needs_goal:
            await self._begin(plan)
        else:
            await self._start([plan])

    async def start_all(self, context: Context) -> None:
        names = [lane.name for lane in context.lanes if can_start(lane) and not lane.on_demand]
        await self._start([await self._plan(name) for name in names])

    async def add_lane(self, context: Context) -> None:
        """Add a lane to the selected lane's repository, then offer to start it."""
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

    async def _plan(self, lane: str) -> Plan:
        try:
            return structs.replace(await asyncio.to_thread(self._fleet.ask, PlanOf(lane)), lane=lane)
        except Unreachable as error:  # the lanes of other machines can still start
            return Plan(lane=lane, refusal=str(error))

    async def _start(self, plans: list[Plan]) -> None:
        """Show the plans, and start the lanes that can start if the operator confirms."""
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
            if len(lanes) > 1:
                text.append(Paragraph(f"── {lane}", "accent.bold"))
            text += [Paragraph(each, _prompt_style(each)) for each in prompt.split("\n")]
        await self._app.push_screen_wait(Reader(f"The next prompt of {listed(lanes, 4)}", text))

    async def _take_over(self, plan: Plan) -> bool:
        """Show how loop-tui differs from the lane's external runner, and return whether to go on.

        This is a separate dialog because it would not fit on a small screen together with the plan.
        """
        subjects = (text.partition(": ") for text in plan.differences)
        text = [
            Paragraph(f"This differs from its own harness. Settings go in {plan.settings_file}.", "muted"),
            Paragraph(),
            *(Paragraph(_setting_apart(change), label=subject.capitalize()) for subject, _, change in subjects),
        ]
        options = [Option("y", "Go on"), NO]
        return bool(await self._app.push_screen_wait(Choice(f"Take over {plan.lane}?", text, options)))

    async def _begin(self, plan: Plan) -> None:
        """Ask for a goal, a check and a cap, then create the task and start it."""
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


def _prompt_style(text: str) -> str:
    return "text.bold" if text.startswith("#") else "faint" if text.startswith("```") else ""


def _setting_apart(change: str) -> str:
    """Move each setting that the text mentions onto its own line, so that it can be copied whole."""
    text, found, settings = change.partition(" with `")
    return f"{text} with\n  " + settings.removesuffix("`").replace("` and `", "\n  ") if found else change


def _money(plans: list[Plan], cap: float | None) -> list[Paragraph]:
    """Return the dialog's rows for the spending cap and the budgets."""
    basis = "; shown as API-equivalent, on your subscription" if any(plan.subscription for plan in plans) else ""
    is_limited = cap or all(plan.limits_dollars for plan in plans)
    text = "no cap in dollars"
    if cap:
        text = f"{limit_text(USD, cap)}{' for each lane' if len(plans) > 1 else ''}, from this start on"
    elif is_limited:
        text = "no cap but the budget"
    # Reversed, because each plan lists the repository's budget last and it must survive the truncation.
    budgets = list(dict.fromkeys(text for plan in plans for text in reversed(plan.budgets)))
    more = f"and {len(budgets) - MOST_BUDGETS} more" if len(budgets) > MOST_BUDGETS else ""
    return [
        *labelled("Tonight", [text + basis], "" if is_limited else "warn"),
        *labelled("Budget", [*budgets[:MOST_BUDGETS], more]),
    ]


def _planned(plans: list[Plan], cap: float | None) -> list[Paragraph]:
    """Return the labelled rows that describe the plans, with repeated values shown once."""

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
