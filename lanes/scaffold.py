"""Sets up a loop, or begins a finished lane's next task. Nothing is ever overwritten."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from lanes.card import BEGIN, INSTRUCTION_FILES, instruction_files, with_card
from lanes.errors import FileError, LoopError, UsageError
from lanes.facts import Counted
from lanes.files import names_in, read_text
from lanes.knowledge_edits import appended
from lanes.lane import Lane
from lanes.layouts.base import SOLE, Layout
from lanes.model import LanePaths
from lanes.settings import LANE_NAME, LANE_NAME_RULE, SETTINGS_FILES
from lanes.survey import Site, Survey
from lanes.text import one_line
from lanes.yaml_tree import parse_yaml


class Scaffold:
    def __init__(self, survey: Survey, layout: Layout) -> None:
        self.survey, self.layout, self.root = survey, layout, survey.repo.root
        self.written: list[str] = []
        self.remarks: list[str] = []

    def build(self, goal: str, checks: Sequence[str], lanes: Sequence[str]) -> None:
        """With no `checks`, those of the settings or the detected ones. With no `lanes`, those that there are."""
        site = self.survey.site()
        site.require_sound()
        if not site.on_base:
            raise LoopError(f"lanes work on {site.base}, so their tasks belong there; check out {site.base} first")
        self._require_room(site, lanes)
        for check in checks:
            if not check.isprintable():
                raise UsageError(f"the check `{one_line(check, 60)}` is not one line of text; put it in a script")
        # Read before any is changed, because one stop file may stand for them all.
        known = {name: self.survey.lane(site, site.specs[name]) for name in lanes or site.specs if name in site.specs}
        for name, lane in known.items():
            if goal and lane.files.claim and (lane.history.candidates or lane.history.shift):
                raise LoopError(f"lane {name} still has work in flight or waiting for you; see `loop-tui status`")
        if checks:
            self._set_checks(site, checks)
        site = self.survey.site()
        for name in dict.fromkeys(lanes or site.specs or [""]):
            policy = site.settings.policy_of(name or "main")
            in_force = site.toolchain.checks if policy.checks is None else policy.checks
            self._begin_task(name, known.get(name), goal, checks or in_force)
        layout = self.layout
        for path, text in (layout.common_files() | layout.method_files() | layout.agent_commands()).items():
            self._write(path, text)
        self._add_card()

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

    def _add_card(self) -> None:
        names = instruction_files(self.root)
        if not names:
            card = with_card(b"", self.layout.card()).decode()
            if not any(self._write(name, card) for name in INSTRUCTION_FILES):
                self.remarks.append("wrote no operating card: CLAUDE.md and AGENTS.md are no files of this repository")
        elif not any(BEGIN in (read_text(self.root, name) or "") for name in names):
            path = self.root / names[0]
            old = path.read_bytes()
            with path.open("ab") as file:
                file.write(with_card(old, self.layout.card())[len(old) :])
            self.remarks.append(f"added the operating card to {names[0]}")

    def _require_room(self, site: Site, lanes: Sequence[str]) -> None:
        for name in lanes:
            if not re.fullmatch(LANE_NAME, name):
                raise UsageError(f"`{name}`: {LANE_NAME_RULE}")
        sole = self._paths(SOLE).task
        has_sole_lane = any(spec.paths.task == sole for spec in site.specs.values())
        if not (self.root / sole).exists():
            return
        if not site.specs and not lanes:
            raise LoopError(
                f"{sole} is another tool's (it has no `Run: N / 30` line); move it, or name lanes with --lanes"
            )
        if has_sole_lane and set(lanes) - set(site.specs):
            raise LoopError(f"named lanes would hide the task in {sole}; move it to {self._paths('NAME').task} first")

    def _set_checks(self, site: Site, checks: Sequence[str]) -> None:
        given = site.settings.policy.checks
        if given != tuple(checks) and not (given is None and self.add_setting("checks", checks)):
            self.remarks.append("kept `checks` as the settings have them; a new task has your check under Done when")

    def _begin_task(self, name: str, lane: Lane | None, goal: str, checks: Sequence[str]) -> None:
        paths = lane.spec.paths if lane else self._paths(name)
        if lane and goal and lane.files.claim:
            self._archive(lane.files.claim.path, archive_path(self.root, paths, "done"), paths.task)
            self._archive(paths.task, archive_path(self.root, paths, "task"))
        elif lane and goal and lane.files.task and lane.files.task.unfilled:
            self._archive(paths.task, archive_path(self.root, paths, "task"))
        elif lane and lane.files.claim:
            self.remarks.append(f"lane {name} is finished; give --goal to begin its next task")
            return
        text = self.layout.task_files(self.root, paths, goal, checks)[paths.task]
        if not self._write(paths.task, text):
            self.remarks.append(f"kept {paths.task}" + (": the lane has a task already" if goal else ""))
        elif lane and lane.history.counted and (count := self.layout.count_in(text.encode())):
            self.survey.record.add(name, Counted(count, count))

    def _paths(self, lane: str) -> LanePaths:
        return self.layout.paths(self.survey.place(self.survey.site(), self.layout.name), lane)

    def _archive(self, path: str, archive: str, unless: str = "") -> None:
        if path != unless and (self.root / path).exists():
            (self.root / path).rename(self.root / archive)
            self.remarks.append(f"moved {path} to {archive}")

    def _write(self, name: str, text: str) -> bool:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("x", encoding="utf-8", errors="replace") as file:
                file.write(text)
        except FileExistsError:
            return False
        self.written.append(name)
        return True


def archive_path(root: Path, paths: LanePaths, kind: str) -> str:
    folder = Path(paths.task).parent
    rounds = (re.fullmatch(rf"{kind}-v(\d+)\.md", name) for name in names_in(root / folder))
    return f"{folder}/{kind}-v{max((int(found[1]) for found in rounds if found), default=0) + 1}.md"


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
