"""Adds a brief to the plan of an unfinished lane, which may be at work."""

from msgspec import structs

from lanes.backlogs.importing import plan_import
from lanes.backlogs.sources import landed_sources
from lanes.layouts import LAYOUTS
from lanes.model.local_settings import LOCAL_SETTINGS_FILE
from lanes.model.planning.new_item import NewItem
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import Signal
from lanes.state.planning import needs_first_plan
from lanes.util.errors import LoopError
from lanes.util.masking import mask
from lanes.util.text import first_line
from runners.commands.briefs.reading import Brief
from runners.commands.init.new_loop import brief_file_path, goal_and_brief_file, has_goal
from runners.commands.init.settings import LaneChoices, chosen_settings, edit_settings
from runners.commands.init.writer import InitWriter
from runners.commands.plan_edits import PlanChange, PlanEditor
from runners.signals.task_drafts import current_task_text


class PlanAddition:
    """One brief on its way into a lane's plan. Creating it writes nothing, and raises LoopError if it is refused.

    A list's entries become items, and prose goes to the planner. A goal, or prose for a lane without `workers`,
    becomes one item.
    """

    def __init__(self, reader: RepoReader, lane: str, brief: Brief, choices: LaneChoices) -> None:
        repo_state, worker = reader.read_repo(), reader.read_named_worker(lane)
        self._reader, self._worker, self._brief = reader, worker, brief._replace(goal=mask(brief.goal))
        layout, task = LAYOUTS[worker.spec.layout], current_task_text(reader.repo, repo_state, worker)
        if worker.files.problem or task is None:
            raise LoopError(worker.files.problem or f"lane {lane} has no task to add to")
        if choices.workers and not worker.settings.workers and (worker.is_working or worker.history.has_unlanded_work):
            raise LoopError(f"lane {lane} has begun with one agent; leave out the number, or begin a new lane")
        values = list(chosen_settings(repo_state, layout, lane, choices))
        self.settings = edit_settings(reader.repo.root, LOCAL_SETTINGS_FILE, values)
        self._is_planned = bool(worker.settings.workers or choices.workers) and not brief.is_plain_goal
        rows, title = layout.all_rows(task), first_line(self._brief.goal.lstrip("# "), 500)
        if brief.backlog:
            imported = plan_import(brief.backlog, rows, landed_sources(reader.repo.state_dir))
            self.is_new, self.summary = bool(imported.items), imported.summary
        else:
            is_kept = (reader.repo.root / brief_file_path(self._brief.goal)).exists() and any(
                brief_file_path(self._brief.goal) in row.detail for row in rows
            )
            is_listed = brief.is_plain_goal and any(row.title == title for row in rows)
            self.is_new = not (has_goal(worker, brief.goal) or is_kept or is_listed)
            what = "the planner proposes items for it, which you approve" if self._is_planned else "it is one new item"
            self.summary = what if self.is_new else "it has this brief already"
        if self.is_new and needs_first_plan(worker):
            raise LoopError(f"lane {lane} has no plan yet; approve one first, or begin a new lane")
        self._title = title

    def store(self) -> Signal | None:
        """Write the settings and the brief, and return the signal that adds it, or None if there is nothing new."""
        files = InitWriter(self._reader.repo, private=True)
        self._reader.repo.exclude_local_settings()
        signal = self._prepare(files) if self.is_new else None
        for path, data in self.settings.items():
            files.replace(path, data)
        return signal

    def _prepare(self, files: InitWriter) -> Signal | None:
        brief, path = self._brief, brief_file_path(self._brief.goal)
        editor, pointer = PlanEditor(self._reader, self._worker.name), f"It comes from the brief in {path}."
        # The lane's goal stays as it is, so the brief's own words need a file.
        needs_file = "\n" in brief.goal if brief.backlog else not brief.is_plain_goal
        change: PlanChange
        if brief.backlog:
            entries = (structs.replace(each, details=f"{each.details}\n\n{pointer}") for each in brief.backlog.entries)
            change = editor.add_backlog(
                structs.replace(brief.backlog, entries=tuple(entries)) if needs_file else brief.backlog
            )
        elif self._is_planned:
            request = (
                "Add items for this new brief, and leave the present items as they are. "
                f"End the details of each new item with: {pointer}\n\n{goal_and_brief_file(brief.goal)[0]}"
            )
            change = PlanChange(Signal("replan", text=request), "")
        else:
            change = editor.add([NewItem("", self._title, f"Read all of {path}, and build it." if needs_file else "")])
        if needs_file:
            files.write(path, f"{brief.goal}\n")
        return change.signal
