"""Sets up a loop, or starts a finished lane's next task. Files are archived or backed up before being replaced."""

import re
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from lanes.census import MAIN
from lanes.errors import LoopError, UsageError
from lanes.facts import Counted
from lanes.globs import matches
from lanes.lane import Lane
from lanes.layouts import DEFAULT_LAYOUT, LAYOUTS
from lanes.layouts.base import SOLE, Layout, Place
from lanes.layouts.versions import next_version
from lanes.model import Count, LanePaths, LaneSpec, Notice
from lanes.new_card import add_card
from lanes.new_files import NewFiles
from lanes.new_settings import add_setting
from lanes.settings import LANE_NAME, LANE_NAME_RULE
from lanes.site import Site
from lanes.survey import Survey
from lanes.text import counted, listed, one_line

ARCHIVE = ".ai/archive"


@runtime_checkable
class Rounds(Protocol):
    """A layout in which a finished task lists the follow-ups that make up the next round."""

    def follow_ups(self, claim: Notice) -> tuple[str, ...]:
        """Return the follow-ups listed in a done claim."""

    def archive_of(self, root: Path, paths: LanePaths, claim: Notice | None) -> dict[str, str]:
        """Return the archive path for each file of the finished round."""

    def next_round(
        self, root: Path, paths: LanePaths, goal: str, checks: Collection[str], steps: Sequence[str]
    ) -> dict[str, str]:
        """Return the text of each of the next round's files, by path."""


@runtime_checkable
class PartMethod(Protocol):
    """A layout whose method files depend on each other, so that the existing ones decide which others to write."""

    def method_files_beside(self, place: Place) -> dict[str, str]:
        """Return the method files to add to those that exist, as text by path."""


def goal_files(layout: Layout, root: Path, paths: LanePaths) -> list[str]:
    """Return the paths of the template files in which the goal goes, with the task file last."""
    blank, filled = (layout.task_files(root, paths, goal, ()) for goal in ("", "A goal"))
    return [*(path for path in blank if path != paths.task and blank[path] != filled.get(path)), paths.task]


def layout_for(site: Site, lanes: Sequence[str] = ()) -> Layout:
    """Return the layout that these lanes share, or the default if they differ. No `lanes` means all lanes."""
    in_use = {site.specs[name].layout if name in site.specs else DEFAULT_LAYOUT.name for name in lanes or site.specs}
    return LAYOUTS[in_use.pop()] if len(in_use) == 1 else DEFAULT_LAYOUT


def specs_of(site: Site, layout: Layout) -> dict[str, LaneSpec]:
    """Return the specs of the layout's lanes that have a task, by name."""
    return {name: spec for name, spec in site.specs.items() if spec.layout == layout.name and not spec.oversees}


def name_of_new_lane(site: Site, layout: Layout) -> str:
    """Return the name that a new unnamed lane gets: `main` if it is the first, otherwise the layout's name."""
    return layout.name if site.specs else MAIN


class Scaffold:
    """Writes one layout's task files, method files, checks and operating card for `init`."""

    def __init__(self, survey: Survey, layout: Layout, *, force: bool = False, next_round: bool = False) -> None:
        self.survey, self.layout, self.root = survey, layout, survey.repo.root
        self.force, self.next_round = force, next_round
        self.files = NewFiles(survey.repo)
        self.written, self.remarks = self.files.written, self.files.remarks

    def build(self, goal: str, checks: Sequence[str], lanes: Sequence[str]) -> None:
        """Validate the request, then write a task for each lane and the layout's shared files.

        With no `checks`, use those in the settings or else the detected ones. With no `lanes`, use the existing ones.
        """
        site, layout = self.survey.site(), self.layout
        site.require_sound()
        if not site.on_base:
            raise LoopError(f"lanes work on {site.base}, so their tasks belong there; check out {site.base} first")
        self._require_names(site, lanes)
        self._require_room(site, lanes)
        for check in checks:
            if not check.isprintable():
                raise UsageError(f"the check `{one_line(check, 60)}` is not one line of text; put it in a script")
        # Read every lane before changing any, because one stop file may apply to all of them.
        specs = specs_of(site, layout)
        known = {name: self.survey.lane(site, specs[name]) for name in lanes or specs if name in specs}
        if self.next_round:
            known = self._ready_for_a_round(known, lanes)
        self._require_rest(site, known, goal)

        if checks:
            self._set_checks(site, checks)
        site = self.survey.site()
        for name in dict.fromkeys(lanes or known or [SOLE]):
            policy = site.policy_of(name or name_of_new_lane(site, layout))
            in_force = site.toolchain.checks if policy.checks is None else policy.checks
            self._begin_task(name, known.get(name), goal, checks or in_force)
        for path, text in layout.common_files().items():
            self.files.write(path, text)
        for path, text in (self._method_files(site) | layout.agent_commands()).items():
            self.files.write(path, text, replace=self.force)
        if card := layout.card():
            add_card(self.files, card, renew=self.force)
        self.survey.repo.exclude(layout.ignored)

    def _method_files(self, site: Site) -> dict[str, str]:
        if isinstance(self.layout, PartMethod) and not self.force:
            return self.layout.method_files_beside(self.survey.place(site, self.layout.name))
        return self.layout.method_files()

    def _require_names(self, site: Site, lanes: Sequence[str]) -> None:
        """Raise UsageError if a lane name is invalid, belongs to another layout, or this layout has no named lanes."""
        for name in lanes:
            if not re.fullmatch(LANE_NAME, name):
                raise UsageError(f"`{name}`: {LANE_NAME_RULE}")
            if name in site.specs and site.specs[name].layout != self.layout.name:
                raise UsageError(f"lane {name} is a {site.specs[name].layout} lane, and not a {self.layout.name} one")
            if name not in site.specs and self._paths(name).task == self._paths(SOLE).task:
                raise UsageError(f"the {self.layout.name} layout has no named lanes; leave out --lanes")

    def _require_room(self, site: Site, lanes: Sequence[str]) -> None:
        """Raise LoopError if the new files would hide an existing task or clash with another lane's or tool's
        files.
        """
        specs, sole = specs_of(site, self.layout), self._paths(SOLE)
        exists = (self.root / sole.task).exists()
        if exists and any(spec.paths.task == sole.task for spec in specs.values()) and set(lanes) - set(specs):
            place = self._paths("NAME").task
            raise LoopError(f"named lanes would hide the task in {sole.task}; move it to {place} first")
        if specs or lanes:
            return
        for path in self._task_names(sole):
            for other in site.specs.values():
                if path in (other.paths.task, *other.paths.inputs) and (self.root / path).exists():
                    raise LoopError(f"{path} belongs to lane {other.name}, and a {self.layout.name} lane needs it too")
        if exists and not self.force and not self.layout.read(self.root, sole, self.survey.cache).task:
            raise LoopError(f"{sole.task} is another tool's, and no {self.layout.name} task; move it, or add --force")

    def _require_rest(self, site: Site, known: dict[str, Lane], goal: str) -> None:
        """Raise LoopError if an affected lane is running, or if a task to be replaced has unfinished work."""
        for name, spec in site.specs.items():
            replaced = name in known and (self.force or (known[name].files.claim and (goal or self.next_round)))
            if not (replaced or self.force):
                continue
            lane = self.survey.lane(site, spec)
            if lane.supervised or lane.orphan or lane.rival(time.time()):
                raise LoopError(f"lane {name} is running; stop it first, and see `loop-tui status`")
            if replaced and (lane.history.candidates or lane.history.shift):
                raise LoopError(f"lane {name} still has work in flight or waiting for you; see `loop-tui status`")

    def _ready_for_a_round(self, known: dict[str, Lane], named: Sequence[str]) -> dict[str, Lane]:
        """Return the lanes that are done and list follow-ups. Raise if there is none, or a named lane is not one."""
        if not isinstance(self.layout, Rounds):
            raise UsageError(f"the {self.layout.name} layout has no rounds; give --goal to begin the next task")
        ready = {name: lane for name, lane in known.items() if self._follow_ups(lane)}
        for name in named or ([] if ready else sorted(known, key=lambda name: not known[name].files.claim)):
            if name not in ready:
                claim = known[name].files.claim if name in known else None
                why = f"{claim.path} lists no follow-ups; give --goal instead" if claim else "it is not done"
                raise LoopError(f"lane {name} has no next round: {why}")
        if not ready:
            raise LoopError("there is no finished lane here; begin one with --goal")
        if len({lane.files.claim for lane in ready.values()}) < len(ready):
            raise LoopError(f"one list of follow-ups stands for {listed(list(ready))}; give it to one with --lanes")
        return ready

    def _follow_ups(self, lane: Lane) -> tuple[str, ...]:
        return self.layout.follow_ups(lane.files.claim) if lane.files.claim and isinstance(self.layout, Rounds) else ()

    def _set_checks(self, site: Site, checks: Sequence[str]) -> None:
        given = site.settings.policy.checks
        if given != tuple(checks) and not (given is None and add_setting(self.files, "checks", checks)):
            self.remarks.append("kept `checks` as the settings have them; a new task has your check under Done when")

    def _begin_task(self, name: str, lane: Lane | None, goal: str, checks: Sequence[str]) -> None:
        """Write one lane's task files, after archiving a finished or unfilled task that they replace."""
        paths = lane.spec.paths if lane else self._paths(name)
        done, task = (lane.files.claim, lane.files.task) if lane else (None, None)
        if lane and done and not (goal or self.next_round):
            steps = self._follow_ups(lane)
            more = f", or --next to take up its {counted(len(steps), 'follow-up')}" if steps else ""
            self.remarks.append(f"lane {name} is finished; give --goal to begin its next task{more}")
            return
        if done or (goal and task and task.unfilled):
            self._archive(paths, done)
        if lane and self.next_round and isinstance(self.layout, Rounds):
            still_true = dict.fromkeys([*checks, *(task.commands if task else ())])
            files = self.layout.next_round(self.root, paths, goal, still_true, self._follow_ups(lane))
        else:
            files = self.layout.task_files(self.root, paths, goal, checks)
        goes_on = self.force and not done
        if goes_on and lane and lane.count and self.layout.count_in(files.get(paths.task, "").encode()):
            files[paths.task] = self.layout.with_count(files[paths.task].encode(), lane.count).decode()
        for path, text in files.items():
            # A task's other files record the work done on it, so they are never replaced.
            gives_orders = path == paths.task or matches(path, paths.blueprints)
            if not self.files.write(path, text, replace=self.force and gives_orders):
                is_unused = goal and gives_orders and not self.force
                hint = ", so your goal is not in it; --force replaces it" if is_unused else ""
                self.remarks.append(f"kept {path}{hint}")
        if lane and lane.history.counted and paths.task in self.written and not goes_on:
            count = self.layout.count_in(files[paths.task].encode()) or Count(0, lane.history.counted.count.limit)
            self.survey.record.add(name, Counted(count, count))

    def _paths(self, lane: str) -> LanePaths:
        return self.layout.paths(self.survey.place(self.survey.site(), self.layout.name), lane)

    def _task_names(self, paths: LanePaths) -> list[str]:
        """Return the paths of the files that the layout writes for a task."""
        return list(self.layout.task_files(self.root, paths, "", ()))

    def _archive(self, paths: LanePaths, claim: Notice | None) -> None:
        """Move a task's files and its done claim to the archive."""
        if isinstance(self.layout, Rounds):
            moves = self.layout.archive_of(self.root, paths, claim)
        else:
            folder = next_version(self.root, f"{ARCHIVE}/{self.layout.name}")
            names = (*self._task_names(paths), *([claim.path] if claim else []))
            moves = {path: f"{folder}/{Path(path).name}" for path in names}
        for path, archive in moves.items():
            self.files.move(path, archive)
