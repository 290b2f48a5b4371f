"""Handlers that start lanes: the start plan shown beforehand, the form for a new task, and adding a lane."""

import asyncio
from collections.abc import Callable, Iterator, Sequence

from msgspec import structs

from lanes.model.budget import USD
from lanes.record.facts import StartOptions
from lanes.util.errors import HostUnreachable, LoopError, UsageError
from lanes.util.text import first_line, format_count, format_names
from lanes.views.snapshot import ExternalRunnerDifference, Reply, StartPlan
from lanes.views.wording import budget_limit_text
from runners.admission.autonomy import HOW_TO_CHANGE, LEVELS
from runners.api.editing import AddLane, GetNewLanePreview, GetNextPrompt
from runners.api.lanes import ChooseAutonomy, GetStartPlan, StartLanes, StartNewTask
from runners.client.multi_repo import local_name, repo_prefix
from runners.commands.init_settings import validate_task
from tui.actions.base import ActionContext
from tui.actions.lanes import can_start
from tui.dialogs import forms
from tui.dialogs.base import ChoiceDialog, DialogOption, FormDialog, FormField, TextDialog
from tui.handlers.base import NO, target_lanes
from tui.handlers.signals import LaneSignalHandlers
from widgets.base.document import Paragraph, labelled

SET_CAP = DialogOption("c", "Set cap")
PREVIEW = DialogOption("p", "preview the prompt")
MAX_BUDGETS = 3  # shown in the dialog that starts several lanes
MAX_GOAL_SHOWN = 120  # characters
MAX_LINTERS_SHOWN = 50  # characters, in the hint of a field
LINES_FOR_WHOLE_COMMAND = 36  # on a lower screen, the agent's command line would push out the rest of the plan


class StartHandlers(LaneSignalHandlers):
    """Starts and adds lanes, after showing what a start will do."""

    async def start(self, context: ActionContext) -> None:
        """Start the marked lanes or the selected one, first asking for a goal or a refund if it needs one."""
        if context.marked:
            await self._confirm_and_start([await self._fetch_plan(lane.name) for lane in target_lanes(context)])
            return
        lane = context.lane
        if lane and lane.resume_requirement and not await self._meet_resume_requirement(lane):
            return
        plan = await self._fetch_plan("" if lane is None else repo_prefix(lane.name) if lane.is_watched else lane.name)
        if lane and lane.resume_requirement and plan.refusal:
            return  # the resume has started the lane, or its receipt says why not
        if plan.needs_goal:
            await self._start_new_task(plan)
        else:
            await self._confirm_and_start([plan])

    async def start_all(self, context: ActionContext) -> None:
        names = [lane.name for lane in context.lanes if can_start(lane) and not lane.on_demand]
        if not names:
            raise LoopError("Cannot start all: the lanes that can start are started only by name; select one")
        await self._confirm_and_start([await self._fetch_plan(name) for name in names])

    async def add_lane(self, context: ActionContext) -> None:
        """Add a lane to the selected lane's repository, then offer to start it."""
        prefix = repo_prefix(context.lane.name) if context.lane else next(iter(self._repos.controls))
        preview = await asyncio.to_thread(self._repos.query, GetNewLanePreview(prefix))
        if preview.refusal:
            raise LoopError(f"Cannot add a lane: {preview.refusal}")
        typed, problem = ["", "", ""], ""
        while values := await self._app.push_screen_wait(forms.new_lane_form(preview, prefix, typed, problem)):
            name, goal, check = typed = values
            (reply,) = await asyncio.to_thread(self._repos.execute, AddLane(prefix + name, goal, check))
            if reply.ok:
                self._show_replies([reply])
                await self._confirm_and_start([await self._fetch_plan(prefix + name)])
                return
            problem = reply.text

    async def _fetch_plan(self, lane: str) -> StartPlan:
        try:
            plan = await asyncio.to_thread(self._repos.query, GetStartPlan(lane))
        except HostUnreachable as error:  # the lanes of other machines can still start
            return StartPlan(lane=lane, refusal=str(error))
        has_room = self._app.size.height >= LINES_FOR_WHOLE_COMMAND
        return structs.replace(plan, lane=lane, command=plan.command if has_room else plan.short_command)

    async def _confirm_and_start(self, plans: list[StartPlan]) -> None:
        """Show the plans, and start the lanes that can start if the operator confirms."""
        ready = [plan for plan in plans if not plan.refusal]
        if not ready:
            self._show_replies([Reply(f"{plan.lane}: {plan.refusal}", ok=False) for plan in plans])
            return
        for index, plan in enumerate(ready):
            if plan.offered_autonomy is not None:
                if not await self._choose_autonomy(plan.lane, plan.offered_autonomy):
                    return
                ready[index] = await self._fetch_plan(plan.lane)
        for plan in ready:
            if plan.external_runner_differences and not await self._confirm_takeover(plan):
                return
        choices = [DialogOption("y", "Start")]
        if any(plan.warning for plan in ready):
            anyway = DialogOption("o", "Start anyway")
            choices = [DialogOption("y", "Check again"), anyway] if all(plan.checks for plan in ready) else [anyway]
        lanes = tuple(plan.lane for plan in ready)
        skipped = labelled("Not now", [f"{plan.lane}: {plan.refusal}" for plan in plans if plan.refusal], "muted")
        cap = _last_cap(ready)
        while key := await self._app.push_screen_wait(
            ChoiceDialog(
                f"Start {format_names(lanes, 4)}?",
                _plan_rows(ready, cap) + skipped,
                [*choices, SET_CAP, NO],
                key_only_options=[PREVIEW],
            )
        ):
            if key == PREVIEW.key:
                await self._preview_prompts(lanes)
                continue
            if key != SET_CAP.key:
                await self.request([*_start_requests(lanes, StartOptions(allow_red=key == "o", cap=cap))])
                return
            answer = await self._app.push_screen_wait(forms.cap_form(cap))
            cap = answer[0] if answer else cap

    async def _preview_prompts(self, lanes: tuple[str, ...]) -> None:
        text: list[Paragraph] = []
        for lane in lanes:
            try:
                prompt = await asyncio.to_thread(self._repos.query, GetNextPrompt(lane))
            except (LoopError, OSError) as error:
                prompt = str(error)
            if len(lanes) > 1:
                text.append(Paragraph(f"── {lane}", "accent.bold"))
            text += [Paragraph(each, _prompt_style(each)) for each in prompt.split("\n")]
        await self._app.push_screen_wait(TextDialog(f"The next prompt of {format_names(lanes, 4)}", text))

    async def _choose_autonomy(self, lane: str, default: int) -> bool:
        """Ask for the lane's level of autonomy and record it. Return False if the question is dismissed."""
        text = [
            *(Paragraph(each, "text.bold" if n == default else "", label=f"L{n}") for n, each in enumerate(LEVELS)),
            Paragraph(),
            Paragraph(HOW_TO_CHANGE, "muted"),
        ]
        options = [DialogOption(str(n), f"L{n}") for n in dict.fromkeys([default, *range(len(LEVELS))])]
        key = await self._app.push_screen_wait(ChoiceDialog(f"How much may {lane} do on its own?", text, options))
        return key is not None and await self.request([ChooseAutonomy(lane, int(key))])

    async def _confirm_takeover(self, plan: StartPlan) -> bool:
        """Show how loop-tui differs from the lane's external runner, and return whether to go on.

        This is a separate dialog because it would not fit on a small screen together with the plan.
        """
        text = [
            Paragraph(f"This differs from its own harness. Settings go in {plan.settings_file}.", "muted"),
            Paragraph(),
            *map(_difference_row, plan.external_runner_differences),
        ]
        options = [DialogOption("y", "Go on"), NO]
        return bool(await self._app.push_screen_wait(ChoiceDialog(f"Take over {plan.lane}?", text, options)))

    async def _start_new_task(self, plan: StartPlan) -> None:
        """Ask for a goal, a check and a cap, then create the task and start it."""
        detected = " && ".join(plan.checks)
        hint = f"{detected}  (detected; type to replace it)" if detected else "None was detected; type a command"
        cap_hint = f"{'No cap but the budget' if plan.has_dollar_limit else 'No cap'}; type a figure to set one"
        fields = [
            FormField("What should be true when the work is finished?", "The goal, in a sentence or two"),
            FormField("Which check must pass for work to land?", hint, required=not detected),
            FormField("How many dollars may it spend tonight?", cap_hint, required=False),
        ]
        linters = " && ".join(plan.offered_checks)
        are_linters_below = len(linters) > MAX_LINTERS_SHOWN
        if linters:
            offer = f"No; type y to add {'the linters below' if are_linters_below else linters}"
            fields.append(FormField("Must the project's linters pass too?", offer, required=False))
        title = f"A new task for {plan.lane}" if plan.lane else "Begin a loop"
        title += f" in {plan.project}" if plan.project else ""
        problem = labelled("Problem", [plan.refusal], "bad")
        details = labelled("Billing", plan.payers)
        details += labelled("Linters", [linters if are_linters_below else ""])
        details += labelled("Budget", [*plan.budgets, *plan.default_budgets])
        details += labelled("Agent", [plan.command])
        details += labelled("Sandbox", [plan.sandbox], "" if plan.is_confined else "warn")
        details += labelled("Set-up", [" && ".join(plan.setup)])
        details += labelled("Stops", [plan.stops])
        details += labelled("Commits" if plan.makes_first_commit else "Writes", [plan.new_files])

        def parse(values: list[str]) -> StartNewTask:
            goal, check, cap, with_linters = [*values, ""][:4]
            validate_task(goal, [check])
            if with_linters.lower() not in ("", "y", "yes", "n", "no"):
                raise UsageError("type y to add the linters, or leave that field empty")
            more = (*(() if check else plan.checks), *plan.offered_checks) if with_linters.lower()[:1] == "y" else ()
            return StartNewTask(plan.lane, goal, check, forms.parse_cap(cap), more)

        if request := await self._app.push_screen_wait(
            FormDialog(title, "start", [], fields, [*problem, *details], parse=parse)
        ):
            if plan.refusal:
                self._show_replies([Reply(plan.refusal, ok=False)])
            elif plan.offered_autonomy is None or await self._choose_autonomy(plan.lane, plan.offered_autonomy):
                await self.request([request])


def _last_cap(plans: Sequence[StartPlan]) -> float | None:
    """Return the cap to offer again: the lowest in each repository, added up."""
    caps: dict[str, list[float]] = {}
    for plan in plans:
        caps.setdefault(repo_prefix(plan.lane), []).extend(filter(None, [plan.cap]))
    return round(sum(min(each, default=0) for each in caps.values()), 6) or None


def _start_requests(lanes: Sequence[str], options: StartOptions) -> Iterator[StartLanes]:
    """Yield a request for each repository. They cannot share a cap, so each gets a part by its number of lanes."""
    for prefix in dict.fromkeys(map(repo_prefix, lanes)):
        own = tuple(local_name(lane) for lane in lanes if repo_prefix(lane) == prefix)
        yield StartLanes(
            prefix, own, structs.replace(options, cap=options.cap and options.cap * (len(own) / len(lanes)))
        )


def _goal_summary(goal: str) -> str:
    """Return the start of a goal, short enough to leave room for the rest of the plan."""
    if len(whole := " ".join(goal.split())) <= MAX_GOAL_SHOWN:
        return whole
    more = goal.strip().count("\n")
    return first_line(goal, MAX_GOAL_SHOWN - 20) + (f" (and {format_count(more, 'more line')})" if more else "")


def _prompt_style(text: str) -> str:
    return "text.bold" if text.startswith("#") else "faint" if text.startswith("```") else ""


def _difference_row(difference: ExternalRunnerDifference) -> Paragraph:
    """Return a difference's row, with each setting on a line of its own, so that it can be copied whole."""
    settings = "".join(f"\n  {setting}" for setting in difference.settings)
    text = f"{difference.change} with{settings}" if settings else difference.change
    return Paragraph(text, label=difference.subject.capitalize())


def _spending_rows(plans: list[StartPlan], cap: float | None) -> list[Paragraph]:
    """Return the dialog's rows for the spending cap and the budgets."""
    payers = list(dict.fromkeys(text for plan in plans for text in plan.payers))
    was_on_subscription = not payers and any(plan.subscription for plan in plans)
    basis = "; shown as API-equivalent, on your subscription" if was_on_subscription else ""
    is_limited = cap or all(plan.has_dollar_limit for plan in plans)
    text = "no cap in dollars"
    if cap:
        sharing = " for these lanes together" if len(plans) > 1 else ""
        if len({repo_prefix(plan.lane) for plan in plans}) > 1:
            sharing = " in all, divided among the repositories by their lanes"
        text = f"{budget_limit_text(USD, cap)}{sharing}, from this start on"
    elif is_limited:
        text = "no cap but the budget"
    # Reversed, because each plan lists the repository's budget last and it must survive the truncation.
    in_force = ((*plan.budgets, *(() if cap else plan.default_budgets)) for plan in plans)
    budgets = list(dict.fromkeys(text for texts in in_force for text in reversed(texts)))
    more = f"and {len(budgets) - MAX_BUDGETS} more" if len(budgets) > MAX_BUDGETS else ""
    return [
        *labelled("Billing", payers),
        *labelled("Tonight", [text + basis], "" if is_limited else "warn"),
        *labelled("Budget", [*budgets[:MAX_BUDGETS], more]),
    ]


def _plan_rows(plans: list[StartPlan], cap: float | None) -> list[Paragraph]:
    """Return the labelled rows that describe the plans, with repeated values shown once."""

    def row(label: str, texts: Callable[[StartPlan], Sequence[str | None]], style: str = "") -> list[Paragraph]:
        return labelled(label, list(dict.fromkeys(text for plan in plans for text in texts(plan))), style)

    return [
        *row("Warning", lambda plan: [plan.warning, *plan.scheduler_warnings], "warn"),
        *row("Goal", lambda plan: [_goal_summary(plan.goal)] if len(plans) == 1 else [], "text.bold"),
        *_spending_rows(plans, cap),
        *row("Agent", lambda plan: [plan.command]),
        *row("Sandbox", lambda plan: [plan.sandbox], "" if all(plan.is_confined for plan in plans) else "warn"),
        *row("Set-up", lambda plan: [" && ".join(plan.setup)]),
        *row("Checks", lambda plan: [" && ".join(plan.checks)]),
        *row("Review", lambda plan: [plan.review]),
        *row("Lands", lambda plan: [plan.landing]),
        *row("Pauses", lambda plan: [plan.pauses]),
        *row("Stops", lambda plan: [plan.stops]),
        *row(
            "Commits", lambda plan: ["the loop files, as the first commit" if plan.makes_first_commit else ""], "warn"
        ),
    ]
