"""Sets up a loop, or begins a finished lane's next task. Nothing is ever overwritten."""

import json
import re
from collections.abc import Sequence

from lanes.errors import LoopError, UsageError
from lanes.facts import Counted
from lanes.files import edited, read_text
from lanes.layouts.base import Layout
from lanes.settings import LANE_NAME, LANE_NAME_RULE, SETTINGS_FILES
from lanes.survey import Site, Survey


class Scaffold:
    def __init__(self, survey: Survey, layout: Layout) -> None:
        self.survey, self.layout, self.root = survey, layout, survey.repo.root
        self.written: list[str] = []
        self.remarks: list[str] = []

    def build(self, goal: str, checks: Sequence[str], lanes: Sequence[str]) -> None:
        """With no `checks`, those of the settings or the detected ones. With no `lanes`, those that there are."""
        site = self.survey.site()
        site.require_sound()
        self._require_room(site, lanes)
        if checks:
            self._set_checks(site, checks)
        site = self.survey.site()
        for name in lanes or list(site.specs) or [""]:
            policy = site.settings.policy_of(name or "main")
            in_force = site.toolchain.checks if policy.checks is None else policy.checks
            self._begin_task(site, name, goal, checks or in_force)
        for path, text in self.layout.common_files().items():
            self._write(path, text)

    def _require_room(self, site: Site, lanes: Sequence[str]) -> None:
        for name in lanes:
            if not re.fullmatch(LANE_NAME, name):
                raise UsageError(f"`{name}`: {LANE_NAME_RULE}")
        sole = self.layout.paths(None).task
        has_sole_lane = any(spec.paths.task == sole for spec in site.specs.values())
        if not (self.root / sole).exists():
            return
        if not site.specs and not lanes:
            raise LoopError(
                f"{sole} is another tool's (it has no `Run: N / 30` line); move it, or name lanes with --lanes"
            )
        if has_sole_lane and set(lanes) - set(site.specs):
            raise LoopError(
                f"named lanes would hide the task in {sole}; move it to {self.layout.paths('NAME').task} first"
            )

    def _set_checks(self, site: Site, checks: Sequence[str]) -> None:
        name, given = SETTINGS_FILES[0], site.settings.policy.checks
        # JSON is YAML, and keeps a command from being read as anything but text.
        line = f"checks: {json.dumps(list(checks), ensure_ascii=False)}\n"
        text = read_text(self.root, name)
        if text is None:
            self._write(name, line)
        elif given == tuple(checks):
            return
        elif given is None and not re.search(r"^(checks\b|\{|\.\.\.|[\"']checks)", text, re.MULTILINE):
            path = self.root / name
            path.write_bytes(edited(path.read_bytes(), lambda old: old + "\n" * (old[-1:] not in ("", "\n")) + line))
            self.written.append(name)
        else:
            self.remarks.append(f"{name} sets `checks` already, so your check only decides when the task is done")

    def _begin_task(self, site: Site, name: str, goal: str, checks: Sequence[str]) -> None:
        paths = site.specs[name].paths if name in site.specs else self.layout.paths(name or None)
        lane = self.survey.lane(site, site.specs[name]) if name in site.specs else None
        if lane and goal and lane.files.claim:
            if lane.history.candidates or lane.history.shift:
                raise LoopError(f"lane {name} still has work in flight or waiting for you; see `loop-tui status`")
            self._archive(lane.files.claim.path, self.layout.archive_path(self.root, paths, "done"), paths.task)
            self._archive(paths.task, self.layout.archive_path(self.root, paths, "task"))
        elif lane and goal and lane.files.task and lane.files.task.unfilled:
            self._archive(paths.task, self.layout.archive_path(self.root, paths, "task"))
        elif lane and lane.files.claim:
            self.remarks.append(f"lane {name} is finished; give --goal to begin its next task")
            return
        text = self.layout.task_text(goal, checks)
        if not self._write(paths.task, text):
            self.remarks.append(f"kept {paths.task}" + (": the lane has a task already" if goal else ""))
        elif lane and lane.history.counted and (count := self.layout.count_in(text.encode())):
            self.survey.record.add(name, Counted(count, count))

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
