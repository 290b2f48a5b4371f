"""Handlers that start lanes: the start plan shown beforehand, the form for a new task, and adding a lane."""

import asyncio
import threading
from collections.abc import Callable, Iterator, Sequence

from msgspec import structs

from lanes.model.spending.budget import USD
from lanes.record.facts import StartOptions
from lanes.repo.git import should_abort
from lanes.util.errors import HostUnreachable, LoopError
from lanes.util.text import first_line, format_count, format_names
from lanes.util.times import format_clock_time
from lanes.views.dialogs import BriefDraft, BriefOutline
from lanes.views.snapshot import ExternalRunnerDifference, Reply, StartPlan
from lanes.views.wording import budget_limit_text
from runners.admission.autonomy import HOW_TO_CHANGE, LEVELS
from runners.api.base import Answer, Query
from runners.api.briefs import GetBriefOptions, GetBriefOutline, IsBaseProtected, StartNewTask
from runners.api.editing import AddLane, GetNewLanePreview, GetNextPrompt
from runners.api.lanes import ChooseAutonomy, GetStartPlan, StartLanes
from runners.client.multi_repo import local_name, repo_prefix
from tui.actions.base import ActionContext
from tui.actions.lanes import can_start
from tui.dialogs import forms
from tui.dialogs.base import ChoiceDialog, DialogOption, TextDialog
from tui.handlers.base import NO, target_lanes
from tui.handlers.signals import LaneSignalHandlers
from widgets.base.document import Paragraph, labelled

SET_CAP = DialogOption("c", "Set cap")
PREVIEW = DialogOption("p", "preview the prompt")
MAX_BUDGETS = 3  # shown in the dialog that starts several lanes
MAX_GOAL_SHOWN = 120  # characters
LINES_FOR_WHOLE_COMMAND = 36  # on a lower screen, the agent's command line would push out the rest of the plan


class StartHandlers(LaneSignalHandlers):
    """Starts and adds lanes, after showing what a start will do."""

    _unsent_brief = ""  # what was on the form when it was closed, or its start was refused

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

    async def new_brief(self, context: ActionContext) -> None:
        """Take a brief for the selected lane's repository, whatever its lanes are doing."""
        prefix = repo_prefix(context.lane.name) if context.lane else next(iter(self._repos.controls))
        await self._start_new_task(await self._fetch_plan(prefix))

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
        cap, until = _last_cap(ready), ready[0].until if len(ready) == 1 else None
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
                await self.request([*_start_requests(lanes, StartOptions(allow_red=key == "o", cap=cap, until=until))])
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
            Paragraph(f"This differs from your old loop. Settings go in {plan.settings_file}.", "muted"),
            Paragraph(),
            *map(_difference_row, plan.external_runner_differences),
        ]
        options = [DialogOption("y", "Go on"), NO]
        return bool(await self._app.push_screen_wait(ChoiceDialog(f"Take over {plan.lane}?", text, options)))

    async def _start_new_task(self, plan: StartPlan) -> None:
        """Ask for a brief and the choices for its night, then write the task and start it."""
        from tui.dialogs.brief_form import BriefForm  # its text area is slow to import

        prefix = repo_prefix(plan.lane)

        async def get_outline(draft: BriefDraft, is_final: bool) -> BriefOutline:
            return await self._query_while_wanted(GetBriefOutline(prefix, draft, is_final))

        async def is_base_protected() -> bool:
            return await self._query_while_wanted(IsBaseProtected(prefix, options.base))

        options = await asyncio.to_thread(self._repos.query, GetBriefOptions(plan.lane))
        title = "A new brief" if any(place.lane for place in options.places) else "Begin a loop"
        title += f" in {plan.project or prefix.rstrip('/')}" if plan.project or prefix else ""
        form = BriefForm(title, plan, options, get_outline, is_base_protected, text=self._unsent_brief)
        draft = await self._app.push_screen_wait(form)
        self._unsent_brief = form.text
        if draft is None:
            return
        level = plan.offered_autonomy if plan.lane == prefix + draft.lane else None
        if level is not None and not await self._choose_autonomy(plan.lane, level):
            return
        replies = await self.execute([StartNewTask(prefix, draft)])
        if all(reply.ok for reply in replies) or (await get_outline(draft, False)).is_taken:
            self._unsent_brief = ""
        else:
            replies.append(Reply("Your brief is kept; `new brief` opens it again.", ok=False))
        self._show_replies(replies)

    async def _query_while_wanted(self, query: Query[Answer]) -> Answer:
        """Answer a query that may ask the forge. A cancel ends that call, so that quitting does not wait for it."""
        is_over = threading.Event()
        token = should_abort.set(lambda _: "nobody waits for it" if is_over.is_set() else None)  # the thread copies it
        try:
            return await asyncio.to_thread(self._repos.query, query)
        finally:
            is_over.set()
            should_abort.reset(token)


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


def _first_commit_text(plan: StartPlan) -> str:
    if not plan.makes_first_commit:
        return ""
    return f"as the first commit: {', '.join(plan.first_commit)}" if plan.first_commit else "an empty first commit"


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
        text = "no cap; only the budget limits spending"
    # Reversed, because each plan lists the repository's budget last and it must survive the truncation.
    in_force = ((*plan.budgets, *(() if cap else plan.default_budgets)) for plan in plans)
    budgets = list(dict.fromkeys(text for texts in in_force for text in reversed(texts)))
    more = f"and {len(budgets) - MAX_BUDGETS} more" if len(budgets) > MAX_BUDGETS else ""
    return [
        *labelled("Billing", payers),
        *labelled("Tonight", [text + basis], "" if is_limited else "warn"),
        *labelled(
            "", list(dict.fromkeys(each.no_cost_warning for each in plans if cap or each.has_dollar_limit)), "warn"
        ),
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
            "Until", lambda plan: [format_clock_time(plan.until, plan.until)] if plan.until and len(plans) == 1 else []
        ),
        *row("Commits", lambda plan: [_first_commit_text(plan)], "warn"),
    ]
