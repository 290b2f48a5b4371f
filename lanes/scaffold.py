"""Sets up a loop, or begins a finished lane's next task. What it replaces is first archived or saved."""

import json
import re
import shutil
import tempfile
import time
from collections.abc import Collection, Sequence
from functools import cached_property
from os.path import lexists
from pathlib import Path
from typing import Protocol, runtime_checkable

from lanes.card import BEGIN, INSTRUCTION_FILES, instruction_files, with_card
from lanes.census import MAIN
from lanes.errors import FileError, LoopError, UsageError
from lanes.facts import Counted
from lanes.files import names_in, read_text, write_bytes
from lanes.globs import matches
from lanes.knowledge_edits import appended
from lanes.lane import Lane
from lanes.layouts import DEFAULT_LAYOUT, LAYOUTS
from lanes.layouts.base import SOLE, Layout
from lanes.model import Count, LanePaths, LaneSpec, Notice
from lanes.settings import LANE_NAME, LANE_NAME_RULE, SETTINGS_FILES
from lanes.survey import Site, Survey
from lanes.text import counted, listed, one_line
from lanes.yaml_tree import parse_yaml

ARCHIVE = ".ai/archive"


@runtime_checkable
class Rounds(Protocol):
    """A layout in which a finished task names the work that comes next."""

    def follow_ups(self, claim: Notice) -> tuple[str, ...]: ...

    def next_round(
        self, root: Path, paths: LanePaths, goal: str, checks: Collection[str], steps: Sequence[str]
    ) -> dict[str, str]: ...


def layout_for(site: Site, lanes: Sequence[str] = ()) -> Layout:
    """The layout of these lanes, or of all, if they have the same one. Otherwise the default."""
    in_use = {site.specs[name].layout if name in site.specs else DEFAULT_LAYOUT.name for name in lanes or site.specs}
    return LAYOUTS[in_use.pop()] if len(in_use) == 1 else DEFAULT_LAYOUT


def specs_of(site: Site, layout: Layout) -> dict[str, LaneSpec]:
    """The layout's lanes that have a task."""
    return {name: spec for name, spec in site.specs.items() if spec.layout == layout.name and not spec.oversees}


def name_of_new_lane(site: Site, layout: Layout) -> str:
    return layout.name if site.specs else MAIN


class Scaffold:
    def __init__(self, survey: Survey, layout: Layout, *, force: bool = False, next_round: bool = False) -> None:
        self.survey, self.layout, self.root = survey, layout, survey.repo.root
        self.force, self.next_round = force, next_round
        self.written: list[str] = []
        self.remarks: list[str] = []

    def build(self, goal: str, checks: Sequence[str], lanes: Sequence[str]) -> None:
        """With no `checks`, those of the settings or the detected ones. With no `lanes`, those that there are."""
        site, layout = self.survey.site(), self.layout
        site.require_sound()
        if not site.on_base:
            raise LoopError(f"lanes work on {site.base}, so their tasks belong there; check out {site.base} first")
        self._require_names(site, lanes)
        self._require_room(site, lanes)
        for check in checks:
            if not check.isprintable():
                raise UsageError(f"the check `{one_line(check, 60)}` is not one line of text; put it in a script")
        # Read before any is changed, because one stop file may stand for them all.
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
            self._write(path, text)
        for path, text in (layout.method_files() | layout.agent_commands()).items():
            self._write(path, text, replace=self.force)
        if card := layout.card():
            self._add_card(card)
        self.survey.repo.exclude(layout.ignored)

    def add_setting(self, key: str, values: Sequence[str]) -> bool:
        """False when the settings have the key already, or could not take one more line."""
        name, line = SETTINGS_FILES[0], setting_line(key, values) + "\n"
        if self._write(name, line):
            return True
        if not _can_append(read_text(self.root, name) or "", line):
            return False
        path = self.root / name
        path.write_bytes(appended(path.read_bytes(), line))
        self.written.append(name)
        return True

    def _add_card(self, card: str) -> None:
        names = instruction_files(self.root)
        if not names:
            if not any(self._write(name, with_card(b"", card).decode()) for name in INSTRUCTION_FILES):
                self.remarks.append("wrote no operating card: CLAUDE.md and AGENTS.md are no files of this repository")
            return
        holder = next((name for name in names if BEGIN in (read_text(self.root, name) or "")), None)
        path = self.root / (holder or names[0])
        old = path.read_bytes()
        new = with_card(old, card)
        if holder is None:
            with path.open("ab") as file:
                file.write(new[len(old) :])
            self.remarks.append(f"added the operating card to {names[0]}")
        elif self.force and new != old:
            shutil.copy2(path, self._place_to_save(holder))
            write_bytes(path, new)
            self.remarks.append(f"renewed the operating card in {holder}")

    def _require_names(self, site: Site, lanes: Sequence[str]) -> None:
        for name in lanes:
            if not re.fullmatch(LANE_NAME, name):
                raise UsageError(f"`{name}`: {LANE_NAME_RULE}")
            if name in site.specs and site.specs[name].layout != self.layout.name:
                raise UsageError(f"lane {name} is a {site.specs[name].layout} lane, and not a {self.layout.name} one")
            if name not in site.specs and self._paths(name).task == self._paths(SOLE).task:
                raise UsageError(f"the {self.layout.name} layout has no named lanes; leave out --lanes")

    def _require_room(self, site: Site, lanes: Sequence[str]) -> None:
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
        if given != tuple(checks) and not (given is None and self.add_setting("checks", checks)):
            self.remarks.append("kept `checks` as the settings have them; a new task has your check under Done when")

    def _begin_task(self, name: str, lane: Lane | None, goal: str, checks: Sequence[str]) -> None:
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
            # What else belongs to a task is an account of the work on it.
            gives_orders = path == paths.task or matches(path, paths.blueprints)
            if not self._write(path, text, replace=self.force and gives_orders):
                is_unused = goal and gives_orders and not self.force
                self.remarks.append(
                    f"kept {path}" + ", so your goal is not in it; --force replaces it" * bool(is_unused)
                )
        if lane and lane.history.counted and paths.task in self.written and not goes_on:
            count = self.layout.count_in(files[paths.task].encode()) or Count(0, lane.history.counted.count.limit)
            self.survey.record.add(name, Counted(count, count))

    def _paths(self, lane: str) -> LanePaths:
        return self.layout.paths(self.survey.place(self.survey.site(), self.layout.name), lane)

    def _task_names(self, paths: LanePaths) -> list[str]:
        return list(self.layout.task_files(self.root, paths, "", ()))

    def _archive(self, paths: LanePaths, claim: Notice | None) -> None:
        """A task with a file for its claim is numbered where it lies. Any other goes into a folder of its own."""
        if paths.done:
            moves = {paths.task: _next_version(self.root, f"{Path(paths.task).parent}/task", ".md")}
            if claim and claim.path != paths.task:
                moves[claim.path] = _next_version(self.root, f"{Path(paths.task).parent}/done", ".md")
        else:
            folder = _next_version(self.root, f"{ARCHIVE}/{self.layout.name}")
            moves = {path: f"{folder}/{Path(path).name}" for path in self._task_names(paths)}
        for path, archive in moves.items():
            if (self.root / path).exists():
                (self.root / archive).parent.mkdir(parents=True, exist_ok=True)
                (self.root / path).rename(self.root / archive)
                self.remarks.append(f"moved {path} to {archive}")

    @cached_property
    def _saved(self) -> Path:
        self.survey.repo.make_state_dir()
        folder = self.survey.repo.state_dir / "saved"
        folder.mkdir(exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=time.strftime("init-%Y%m%d-%H%M%S-", time.gmtime()), dir=folder))

    def _place_to_save(self, name: str) -> Path:
        place = self._saved / name
        place.parent.mkdir(parents=True, exist_ok=True)
        self.remarks.append(f"saved {name} as {place}")
        return place

    def _write(self, name: str, text: str, *, replace: bool = False) -> bool:
        path, data = self.root / name, text.encode(errors="replace")
        if replace and lexists(path) and not (path.is_file() and path.read_bytes() == data):
            shutil.move(path, self._place_to_save(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("xb") as file:
                file.write(data)
        except FileExistsError:
            return False
        self.written.append(name)
        return True


def _next_version(root: Path, stem: str, suffix: str = "") -> str:
    pattern = rf"{re.escape(Path(stem).name)}-v(\d+){re.escape(suffix)}"
    versions = (re.fullmatch(pattern, name) for name in names_in((root / stem).parent))
    return f"{stem}-v{max((int(found[1]) for found in versions if found), default=0) + 1}{suffix}"


def setting_line(key: str, values: Sequence[str]) -> str:
    # JSON is YAML, and keeps a command from being read as anything but text.
    return f"{key}: {json.dumps(list(values), ensure_ascii=False)}"


def _can_append(settings: str, line: str) -> bool:
    """Not when the key is there already, or the file is indented or in braces."""
    try:
        parse_yaml(appended(settings.encode(), line).decode(), "")
    except FileError:
        return False
    return True
