"""Checks and carries out what the operator has filled in on the form for a brief."""

from functools import cached_property

from lanes.backlogs.importing import Import
from lanes.layouts import DEFAULT_LAYOUT, LAYOUTS
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import Signal
from lanes.util.errors import LoopError
from lanes.util.text import format_count, one_line
from lanes.views.dialogs import BriefDraft, BriefOutline
from runners.commands.briefs.adding import PlanAddition
from runners.commands.briefs.placement import Places
from runners.commands.briefs.reading import brief_from_form, brief_from_issues
from runners.commands.init.new_loop import LoopInitializer
from runners.commands.init.settings import LaneChoices, settings_for
from runners.commands.init.subproject import find_subproject, is_first_loop
from runners.commands.issues import fetch_issues

DEFAULT_WORKERS = 4


def outline_of(reader: RepoReader, draft: BriefDraft, *, is_final: bool) -> BriefOutline:
    """Say what would become of the draft. If it `is_final`, make every check that carrying it out would make."""
    try:
        task = DraftedTask(reader, draft, asks_forge=is_final)
        if holder := task.other_holder:
            advice = "choose it under Lane to add what is new" if task.brief.backlog else "press s on it to start it"
            return BriefOutline(problem=f"lane {holder} has this brief already; {advice}", is_taken=True)
        if task.brief.label and not is_final:
            plan = f"The open issues labelled {one_line(task.brief.label, 60)} become the plan"
            return BriefOutline(f"{plan}. They are closed only if work goes into pull requests.", task.workers or 1)
        if issues := task.issues_to_approve:
            return BriefOutline(issues_to_approve=issues)
        if is_final:
            task.validate()
        return BriefOutline(task.describe(), task.workers or 1)
    except (LoopError, OSError) as error:
        return BriefOutline(problem=str(error))


class DraftedTask:
    """A draft, with its brief read and its lane chosen. Only `write` changes anything."""

    def __init__(self, reader: RepoReader, draft: BriefDraft, *, asks_forge: bool = True) -> None:
        self._reader, self._draft, self._repo_state = reader, draft, reader.read_repo()
        self._repo_state.raise_if_errors()
        self._subproject = find_subproject(reader.repo.root, reader.repo.opened_in)
        brief, places = brief_from_form(reader.repo, draft.text, draft.backlog), Places(reader, self._repo_state)
        if brief.label and asks_forge:
            issues = fetch_issues(reader, brief.label)
            brief = brief_from_issues(brief.label, issues).with_approvals(dict(draft.approved))
        self.brief = brief._replace(goal=self._subproject.goal(brief.goal)) if self._subproject else brief
        holder = places.lane_that_has(self.brief)
        self._is_added = draft.placement == "after"
        self.other_holder = holder.name if holder and not (self._is_added and holder.name == draft.lane) else None
        lane = reader.read_named_worker(draft.lane) if draft.lane else None
        self._layout = LAYOUTS[lane.spec.layout] if lane else DEFAULT_LAYOUT
        self._is_private = not (lane and places.tracked_files(lane))
        self._lanes = [lane.name] if lane else places.new_lanes(brief, private=True)
        self._settings = settings_for(self._repo_state, self._layout, self._lanes[0] if self._lanes else "main")
        self._is_running = bool(lane and lane.is_working)
        waiting = brief.issues_to_approve(reader, draft.lane if self._is_added else None)
        self.issues_to_approve = tuple(each for each in waiting if each.number not in draft.declined)

    @cached_property
    def _import(self) -> Import | None:
        """The items with which it begins a task. Raises LoopError if it is a list that has none."""
        is_unfetched = self.brief.label and not self.brief.issues
        return None if self._is_added or is_unfetched else self.brief.first_import(self._reader.repo)

    @property
    def workers(self) -> int:
        """How many agents take items. 0 is one agent that works on the task as a whole."""
        typed, settings = self._draft.workers, self._settings
        if self._is_added or not (self._import or self._layout is DEFAULT_LAYOUT):
            return (typed if typed != 1 or settings.workers else 0) or settings.workers or 0
        if self.brief.is_plain_goal or not settings.workspace_kind.allows_workers:
            return typed if typed and typed > 1 else 0
        usual = min(DEFAULT_WORKERS, self._repo_state.settings.max_parallel)
        usual = min(usual, len(self._import.items)) if self._import else usual
        return typed or settings.workers or self._repo_state.settings.lane_defaults.workers or usual

    def describe(self) -> str:
        if self._is_added:
            return f"For {self._draft.lane}: {self._addition().summary}."
        lane = f" Its lane is {self._lanes[0]}." if self._lanes and not self._draft.lane else ""
        if self._import:
            free = sum(not item.depends for item in self._import.items)
            return f"The plan is {self._import.summary}; {free} can start at once.{lane}"
        size = (
            "A goal" if self.brief.is_plain_goal else f"A brief of {format_count(len(self.brief.goal.split()), 'word')}"
        )
        if self.workers and self._layout is DEFAULT_LAYOUT:
            return f"{size}. A paid run proposes a plan, for you to approve.{lane}"
        return f"{size}. Work starts at once.{lane}"

    def validate(self) -> None:
        """Raise LoopError if `write` would refuse."""
        if self._is_added:
            if self._is_running and self._draft.until:
                raise LoopError(f"lane {self._draft.lane} is running, so its end time stays; leave `Work until` empty")
            self._addition()
        else:
            self._initializer().validate(self.brief.goal, self._shared_checks, self._lanes)

    def write(self) -> tuple[str, Signal | None]:
        """Write the task or the addition. Return its lane, and the signal that the lane still needs, if any."""
        if self.other_holder:
            raise LoopError(f"lane {self.other_holder} has this brief already")
        if self._is_added:
            return self._draft.lane, self._addition().store()
        initializer = self._initializer()
        initializer.initialize(self.brief.goal, self._shared_checks, self._lanes)
        if self._subproject:
            self._subproject.write_settings(initializer.files, self._repo_state, self._checks)
        return self._reader.read_repo().select_lanes(self._lanes)[0], None

    @property
    def _checks(self) -> tuple[str, ...]:
        checks = [*filter(None, [self._draft.check])]
        if self._subproject and (checks or is_first_loop(self._repo_state)):
            checks = self._subproject.checks(checks)
        return tuple(dict.fromkeys([*checks, *self._draft.more_checks]))

    @property
    def _shared_checks(self) -> tuple[str, ...]:
        """The checks for all lanes. Only a first loop chooses those; a later one's are its own."""
        return self._checks if is_first_loop(self._repo_state) else ()

    @property
    def _choices(self) -> LaneChoices:
        return LaneChoices(
            self.workers, self._draft.model, self._draft.land, () if self._shared_checks else self._checks
        )

    def _addition(self) -> PlanAddition:
        return PlanAddition(self._reader, self._draft.lane, self.brief, self._choices)

    def _initializer(self) -> LoopInitializer:
        items = self._import.items if self._import else ()
        return LoopInitializer(
            self._reader, self._layout, private=self._is_private, beside=True, items=items, choices=self._choices
        )
