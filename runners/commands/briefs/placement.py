"""Says where a brief can go: into a new lane, into a finished lane, or into the plan of an unfinished one."""

from itertools import count

from lanes.backlogs.importing import plan_import
from lanes.backlogs.reading import find_backlogs
from lanes.backlogs.sources import PASTED
from lanes.layouts import DEFAULT_LAYOUT, LAYOUTS
from lanes.layouts.base import UNNAMED_LANE
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.settings.schema import CONTROL_LANE, EffectiveSettings
from lanes.state.planning import needs_first_plan
from lanes.state.worker import Worker
from lanes.views.dialogs import BriefOptions, BriefPlace, Placement
from runners.commands.briefs.reading import Brief
from runners.commands.init.new_loop import has_goal, takes_goal
from runners.commands.init.settings import takes_model
from runners.commands.init.subproject import find_subproject, is_first_loop
from runners.commands.init.writer import InitWriter
from runners.forges.branches import ForgeRemote
from runners.git.base_choice import next_base
from runners.git.loop_commits import files_committed_by
from runners.signals.task_drafts import current_task_text


class Places:
    """The lanes of a repository, as far as they can take a brief."""

    def __init__(self, reader: RepoReader, repo_state: RepoState) -> None:
        self._reader, self._repo_state, self._files = reader, repo_state, InitWriter(reader.repo)
        specs = (spec for spec in repo_state.specs.values() if not spec.is_control_lane)
        lanes = [each for spec in specs if not (each := reader.read_worker(repo_state, spec)).history.is_retired]
        self.finished = [lane for lane in lanes if takes_goal(reader.repo.root, lane)]
        self.unfinished = [lane for lane in lanes if lane not in self.finished]

    def lane_that_has(self, brief: Brief) -> Worker | None:
        """Return the unfinished lane that was given this brief, or entries of this backlog, before."""
        return next((lane for lane in self.unfinished if self._has(lane, brief)), None)

    def free_lane(self, *, private: bool) -> Worker | None:
        """Return a finished lane whose next task any brief may be, if there is one."""
        for lane in self.finished:
            is_general = lane.spec.layout == DEFAULT_LAYOUT.name and not lane.spec.owns
            is_waiting = any(each.candidates or each.supervisor for each in lane.worker_histories)
            is_untested = lane.files.claim and not lane.is_done and lane.history.runs
            if is_general and not (is_waiting or is_untested or (private and self.tracked_files(lane))):
                return lane
        return None

    def new_lanes(self, brief: Brief, *, private: bool) -> list[str]:
        """Return a list with the name of the brief's new lane. It is empty for the first, which needs no name."""
        repo_state, reader = self._repo_state, self._reader
        task = reader.lane_paths(repo_state, DEFAULT_LAYOUT, UNNAMED_LANE).task
        if not (repo_state.specs or (reader.repo.root / task).exists() or (private and self._files.tracked(task))):
            return []
        taken = {*repo_state.specs, *repo_state.histories, *LAYOUTS, CONTROL_LANE, "main"}
        names = (brief.lane_name + (f"-{number}" if number > 1 else "") for number in count(1))
        return [next(name for name in names if name not in taken)]

    def tracked_files(self, lane: Worker) -> list[str]:
        """Return the files in git that the lane's next task would replace."""
        layout = LAYOUTS[lane.spec.layout]
        return self._files.tracked(*layout.moves_to_archive(self._reader.repo.root, lane.spec.paths, lane.files.claim))

    def options(self, selected: str) -> BriefOptions:
        """Return what the form offers. The default place, which comes first, changes no file that is in git."""
        own = next((lane for lane in self.finished if lane.name == selected and not self.tracked_files(lane)), None)
        default = own or self.free_lane(private=True)
        finished = sorted(self.finished, key=lambda lane: (lane is not default, lane.name != selected))
        places = [self._place("next", lane) for lane in finished]
        places.insert(1 if default else 0, self._place("new", None))
        unfinished = sorted(self.unfinished, key=lambda lane: lane.name != selected)
        places += [self._place("after", lane) for lane in unfinished if lane.files.task and not needs_first_plan(lane)]
        backlogs = {each.path: each.open_count for each in find_backlogs(self._reader.repo.root)}
        base = next_base(self._reader, for_new_task=True).branch or "the base"
        return BriefOptions(places=tuple(places), backlogs=backlogs, base=base, forge_remote=self._forge_remote(base))

    def _forge_remote(self, base: str) -> str:
        """Return the remote that would get pull requests, or "" if its URL cannot be a forge's."""
        remote = ForgeRemote.of(self._reader.repo, base, self._repo_state.settings.remote)
        return remote.name if remote.address() else ""

    def _place(self, placement: Placement, lane: Worker | None) -> BriefPlace:
        settings = lane.settings if lane else self._repo_state.settings.lane_defaults
        # Whoever has asked to review one lane's work must not be surprised by the next one's.
        others = () if lane else (each.settings.land for each in (*self.finished, *self.unfinished))
        in_use = {settings.land, *others}
        return BriefPlace(
            placement=placement,
            lane=lane.name if lane else "",
            model=(settings.agent.model or "") if takes_model(settings.agent) else None,
            land=next((each for each in ("pr", "review") if each in in_use), settings.land),
            checks=self._checks(settings),
            changes=tuple(self.tracked_files(lane)) if lane and placement == "next" else (),
            commits=files_committed_by(self._reader.repo.git, lane, "edit") if lane and placement == "after" else (),
            is_running=bool(lane and lane.is_working),
        )

    def _checks(self, settings: EffectiveSettings) -> tuple[str, ...]:
        repo, repo_state = self._reader.repo, self._repo_state
        if is_first_loop(repo_state) and (subproject := find_subproject(repo.root, repo.opened_in)):
            return tuple(subproject.checks([]))
        return repo_state.toolchain.checks if settings.checks is None else settings.checks

    def _has(self, lane: Worker, brief: Brief) -> bool:
        if not (backlog := brief.backlog):
            return has_goal(lane, brief.goal)
        if backlog.path != PASTED:
            return lane.name == self._reader.lane_that_imports(self._repo_state, backlog.path)
        task = None if lane.files.problem else current_task_text(self._reader.repo, self._repo_state, lane)
        rows = LAYOUTS[lane.spec.layout].all_rows(task) if task else ()
        return plan_import(backlog, rows).known * 2 > backlog.open_count  # a new list may repeat a line of an old one
