"""The form that takes a brief and the few choices for its night: the first screen of a repository with no loop."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from datetime import datetime
from typing import ClassVar

from msgspec import structs
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widget import Widget

from lanes.backlogs.issues import digest_of_text
from lanes.settings.schema import MAX_WORKERS
from lanes.util.errors import LoopError, UsageError
from lanes.util.text import format_names, one_line
from lanes.util.times import next_time_of_day, parse_time_of_day
from lanes.views.dialogs import BriefDraft, BriefOptions, BriefOutline, BriefPlace
from lanes.views.snapshot import StartPlan
from tui.dialogs.base import Dialog
from tui.dialogs.forms import parse_cap
from tui.dialogs.issue_approval import IssueApprovalDialog
from widgets.base.choice import Choice
from widgets.base.document import Document, Paragraph, labelled, problem_row
from widgets.base.text_box import TextBox
from widgets.base.text_input import TextInput

OUTLINE_DELAY = 0.3  # seconds without a key before the brief is looked at
LABEL_WIDTH = 12
MAX_LINTERS_SHOWN = 45  # characters, in their field
_LAND_VALUES = ("auto", "review", "pr")
_HOW_TO_FILL_IN = "One line starts at once. More becomes a plan, which you approve first."

# Returns what would become of a draft. With True, it makes every check that a start would make.
GetOutline = Callable[[BriefDraft, bool], Awaitable[BriefOutline]]


class BriefForm(Dialog[BriefDraft]):
    """Takes a brief, and closes with the draft only once nothing is known to refuse it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", priority=True),
        Binding("up", "app.focus_previous"),
        Binding("down", "app.focus_next"),
        Binding("pageup", "move(-4)", priority=True),
        Binding("pagedown", "move(4)", priority=True),
    ]

    def __init__(
        self,
        title: str,
        plan: StartPlan,
        options: BriefOptions,
        get_outline: GetOutline,
        is_base_protected: Callable[[], Awaitable[bool]],
        *,
        text: str = "",
    ) -> None:
        super().__init__(title, "Enter start · Tab next field · ^J new line · PgDn more · Esc close")
        self._plan, self._options, self._get_outline = plan, options, get_outline
        self._ask_if_protected, self._is_protected = is_base_protected, False
        ways = "name a file, or type issues:LABEL" if options.forge_remote else "or name a file"
        self._brief = TextBox(text, f"Type a goal, paste a brief or a checklist, {ways}")
        self._summary, self._details = Document(id="summary"), Document(id="details")
        linters = " && ".join(plan.offered_checks)
        self._are_linters_below = len(linters) > MAX_LINTERS_SHOWN
        found = [f"{path} ({count} open)" for path, count in options.backlogs.items()]
        self._backlog = Choice([f"none; found {format_names(list(options.backlogs))}", *found])
        self._place = Choice(list(map(_place_text, options.places)))
        self._land = Choice(_land_texts(options))
        self._linters = Choice(
            [
                f"{word} {'those below' if self._are_linters_below else linters}"
                for word in ("leave out", "also require")
            ]
        )
        self._agents, self._model, self._cap, self._until = TextInput(), TextInput(), TextInput(), TextInput()
        self._check = TextInput(keeps_breaks=True)
        self._cap.placeholder = (
            f"{'the budget below' if plan.has_dollar_limit else 'any amount'}; type dollars for a cap"
        )
        self._is_submitting = False

    @property
    def text(self) -> str:
        return self._brief.text

    def body(self) -> Iterable[Widget]:
        rows = {
            "Backlog": self._backlog if self._options.backlogs else None,
            "Lane": self._place if len(self._options.places) > 1 else None,
            "Agents": self._agents,
            "Model": self._model,
            "Spend up to": self._cap,
            "Work until": self._until,
            "Work goes": self._land,
            "Check": self._check,
            "Linters": self._linters if self._plan.offered_checks else None,
        }
        yield Document([Paragraph("What should be true when the work is finished?", "text.bold")], classes="label")
        yield from (self._brief, self._summary)
        yield Vertical(*(Horizontal(_label(text), field) for text, field in rows.items() if field), id="fields")
        yield self._details

    def on_mount(self) -> None:
        self._show_place()
        self._show_outline(BriefOutline())
        self._update_outline()
        if self._options.forge_remote and self._chosen_place.land != "pr":
            self.run_worker(self._offer_pull_requests())

    async def _offer_pull_requests(self) -> None:
        """Point to pull requests once the forge says that it protects the base.

        The answer may come at any moment, so it changes no field: Enter does what the operator has seen.
        """
        with suppress(LoopError):
            self._is_protected = await self._ask_if_protected()
            self._show_details()

    def on_text_area_changed(self) -> None:
        self._update_outline()

    def on_input_changed(self, event: TextInput.Changed) -> None:
        if event.input is self._agents:
            self._update_outline()
        if event.input is self._cap:
            self._show_details()

    def on_choice_changed(self, event: Choice.Changed) -> None:
        if event.choice is self._place:
            self._show_place()
        if event.choice is self._land:
            self._show_details()
        if event.choice in (self._place, self._backlog):
            self._update_outline()

    def action_move(self, lines: int) -> None:
        box = self.query_one(Vertical)
        if lines < 0 or box.scroll_y >= box.max_scroll_y:
            self._details.move(max(-self._details.size.height, min(lines, self._details.size.height)))
        box.scroll_relative(y=lines, animate=False)  # in a small window the details begin out of view

    def action_submit(self) -> None:
        if not self._is_submitting:
            self._is_submitting = True
            self.workers.cancel_group(self, "outline")
            self.run_worker(self._submit())

    async def _submit(self) -> None:
        try:
            if draft := await self._checked(self._draft()):
                self.finish(draft)
            else:
                self._show_outline(BriefOutline("Nothing was started, and no issue is approved."))
        except LoopError as error:
            self._show_problem(str(error))
        self._is_submitting = False

    async def _checked(self, draft: BriefDraft) -> BriefDraft | None:
        """Return the draft with the operator's decisions on issues, or None if they go back to the form.

        Raise LoopError if it would be refused.
        """
        if self._plan.refusal:
            raise LoopError(self._plan.refusal)
        while issues := (outline := await self._get_outline(draft, True)).issues_to_approve:
            for position, issue in enumerate(issues, 1):
                is_approved = await self.app.push_screen_wait(
                    IssueApprovalDialog(issue, f"{position} of {len(issues)}")
                )
                if is_approved is None:
                    return None
                if is_approved:
                    draft = structs.replace(draft, approved=(*draft.approved, (issue.number, digest_of_text(issue))))
                else:
                    draft = structs.replace(draft, declined=(*draft.declined, issue.number))
        if outline.problem:
            raise LoopError(outline.problem)
        return draft

    @property
    def _chosen_place(self) -> BriefPlace:
        return self._options.places[self._place.index]

    def _draft(self) -> BriefDraft:
        """Return all the fields. Raise UsageError for one that cannot be read."""
        place, check = self._chosen_place, self._check.text.strip()
        with_linters = (*(() if check else place.checks), *self._plan.offered_checks)
        return structs.replace(
            self._brief_and_place(),
            workers=_parse_agents(self._agents.text.strip()),
            model=self._model.text.strip(),
            land=_LAND_VALUES[self._land.index],
            check=check,
            more_checks=with_linters if self._linters.index else (),
            cap=parse_cap(self._cap.text.strip()),
            until=_parse_until(self._until.text.strip()),
        )

    def _brief_and_place(self) -> BriefDraft:
        backlog, place = ["", *self._options.backlogs][self._backlog.index], self._chosen_place
        return BriefDraft(self.text, backlog, place.placement, place.lane)

    def _update_outline(self) -> None:
        async def update() -> None:
            await asyncio.sleep(OUTLINE_DELAY)
            try:
                draft = structs.replace(self._brief_and_place(), workers=_parse_agents(self._agents.text.strip()))
                is_empty = not (draft.text.strip() or draft.backlog)
                self._show_outline(BriefOutline() if is_empty else await self._get_outline(draft, False))
            except LoopError as error:
                self._show_problem(str(error))

        if not self._is_submitting:
            self.run_worker(update(), group="outline", exclusive=True)

    def _show_outline(self, outline: BriefOutline) -> None:
        self._agents.placeholder = f"{outline.workers} at once; type a number to change it"
        if outline.problem:
            self._show_problem(outline.problem)
        else:
            self._summary.show([Paragraph(outline.summary or _HOW_TO_FILL_IN, "" if outline.summary else "muted")])

    def _show_problem(self, problem: str) -> None:
        self._summary.show([problem_row(problem)])

    def _show_place(self) -> None:
        """Show the defaults and the consequences that depend on where the brief goes."""
        place = self._chosen_place
        model = f"{place.model}; type another" if place.model else "the agent's default; type a name for another"
        self._model.placeholder = "the one that the agent's command chooses" if place.model is None else model
        self._until.placeholder = (
            f"{place.lane} stops, as it was started" if place.is_running else "it is done; type a time such as 07:00"
        )
        checks = " && ".join(place.checks)
        self._check.placeholder = (
            f"{checks}  (type to replace it)" if checks else "none was found, so all work waits for you; type a command"
        )
        self._land.select(_LAND_VALUES.index(place.land))
        self._show_details()

    def _show_details(self) -> None:
        self._details.show(self._detail_rows(self._chosen_place))

    def _detail_rows(self, place: BriefPlace) -> list[Paragraph]:
        plan, base, remote = self._plan, self._options.base, self._options.forge_remote
        opens_pull_requests = _LAND_VALUES[self._land.index] == "pr"
        offer = f"{remote} protects {base}; under Work goes, choose pull requests"
        commits = ", ".join(place.commits)
        if plan.makes_first_commit:
            commits = "an empty first commit, which agents need; they see none of your files until you commit them"
        changes = f"changes {', '.join(place.changes)}, and commits nothing" if place.changes else ""
        is_private = not (commits or changes)
        checked = f"the forge's {base}" if opens_pull_requests else base
        first = f"the check runs on {checked}; if it fails, nothing is spent"
        rows = [
            *labelled("Problem", [plan.refusal], "bad"),
            *labelled("Protected", [offer if self._is_protected and not opens_pull_requests else ""], "warn"),
            *labelled("Sandbox", ["" if plan.is_confined else plan.sandbox], "warn"),
            *labelled("Cost", [plan.no_cost_warning if self._cap.text or plan.has_dollar_limit else ""], "warn"),
            *labelled("Billing", plan.payers),
            *labelled("Budget", [*plan.budgets, *plan.default_budgets]),
            *labelled("Commits", [commits], "warn"),
            *labelled("Git", [changes], "warn"),
            *labelled("Git", ["commits nothing; the loop's own files stay out of git" if is_private else ""]),
            *labelled("First", [first if place.checks else ""]),
            *labelled("Sandbox", [plan.sandbox if plan.is_confined else ""]),
            *labelled("Linters", [" && ".join(plan.offered_checks) if self._are_linters_below else ""]),
            *labelled("Set-up", [" && ".join(plan.setup)]),
            *labelled("Warning", plan.scheduler_warnings, "warn"),
            *labelled("Agent", [plan.short_command]),
            *labelled("Stops", [plan.stops]),
        ]
        return [structs.replace(row, label=(row.label or "").ljust(LABEL_WIDTH)) for row in rows]


def _label(text: str) -> Document:
    label = Document([Paragraph(text, "text.bold")], classes="label")
    label.styles.width = LABEL_WIDTH + 1
    return label


def _land_texts(options: BriefOptions) -> list[str]:
    """Return the wording of `_LAND_VALUES`, without pull requests where there can be none."""
    base = options.base
    texts = [f"onto {base}, as soon as the checks pass", f"to you for review, and then onto {base}"]
    if options.forge_remote or any(place.land == "pr" for place in options.places):
        texts.append(f"into pull requests for {base} on {options.forge_remote or 'the forge'}")
    return texts


def _place_text(place: BriefPlace) -> str:
    return {
        "new": "a new one, beside the others",
        "next": f"{place.lane}, as its next task",
        "after": f"{place.lane}, added to its unfinished plan",
    }[place.placement]


def _parse_agents(text: str) -> int | None:
    if text and not (text.isdecimal() and len(text) < 4 and 1 <= int(text) <= MAX_WORKERS):
        raise UsageError(f"Agents: expected a number from 1 to {MAX_WORKERS}, not `{one_line(text, 20)}`")
    return int(text) if text else None


def _parse_until(text: str) -> float | None:
    found = parse_time_of_day(text)
    if text and found is None:
        raise UsageError(f"Work until: expected a time of day such as 07:00, not `{one_line(text, 20)}`")
    return next_time_of_day(*found, datetime.now()) if found else None
