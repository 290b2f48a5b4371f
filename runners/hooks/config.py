"""The hook config, which is all that the hooks know about a run, and the log of what the hooks did."""

import json
import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lanes.model.lesson_triggers import LessonTrigger
from lanes.model.ownership import PathRules
from lanes.util.files import make_folder

CONFIG_FILE, LOG_FILE = "config.json", "ledger.jsonl"


class HookConfig(NamedTuple):
    """The settings and paths that the hooks need, fixed when the run starts and saved in the run's hooks folder."""

    workspace: str
    checkout: str
    base: str | None
    branch: str | None
    path_rules: PathRules
    lesson_triggers: Sequence[LessonTrigger]
    after_edit: Mapping[str, Sequence[str]]
    opening: str = ""  # given to the model at session start; empty while no task is armed
    checks: Sequence[str] = ()  # run by the Stop hook
    check_timeout: float = 0
    task: str = ""
    blocked: Sequence[str] = ()
    wrap_up_at: float | None = None  # on the monotonic clock
    writable: Sequence[str] | None = None  # for a reviewer: all that it may change
    own_files: Sequence[str] = ()  # globs of the lane's loop files in `protected_folders`
    is_confined: bool = False  # the agent runs in the sandbox
    operator_files: str = ""  # for a run in place: the file that lists the operator's uncommitted files
    protected_folders: Sequence[str] = ()  # where an agent's own tools may refuse to write
    handoff_step: str = "say where you stopped"  # in the layout's words, for the reminders
    deny_force: bool = False
    mcp_servers_off: Sequence[str] = ()  # servers of the project that the run does not connect to
    is_attended: bool = False  # the operator is in the conversation

    def save(self, folder: Path) -> None:
        make_folder(folder)
        (folder / CONFIG_FILE).write_text(json.dumps(self._asdict()))

    @classmethod
    def load(cls, folder: Path) -> "HookConfig":
        fields = json.loads((folder / CONFIG_FILE).read_text())
        fields |= {
            "path_rules": PathRules(*fields["path_rules"]),
            "lesson_triggers": [LessonTrigger(*trigger) for trigger in fields["lesson_triggers"]],
        }
        return cls(**fields)

    def for_reviewer(self, writable: Sequence[str]) -> "HookConfig":
        """Return this config for a reviewer, which may change only `writable`, and may stop while a check fails."""
        return self._replace(opening="", checks=(), task="", lesson_triggers=(), after_edit={}, writable=writable)

    def relative_path(self, path: str) -> str | None:
        """Return the path relative to the workspace, or None if it is outside."""
        return relative_to(path, self.workspace)


def relative_to(path: str, folder: str) -> str | None:
    """Resolve symlinks in `path` and return it relative to `folder`, or None if it is not below that folder."""
    try:
        real = os.path.realpath(path)
    except ValueError:  # no file can have this name
        return None
    return real[len(folder) + 1 :] if real.startswith(folder + os.sep) else None


class HookLog:
    """A log of what the hooks did in one run or session, with flags for things that must happen only once.

    Hooks run concurrently, so the log is append-only, and a flag is a file that is created exclusively.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def mark_once(self, name: str) -> bool:
        """Set the flag `name`, and return whether this call was the first to set it."""
        make_folder(self.folder)
        try:
            (self.folder / f"once-{name}").touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def is_marked(self, name: str) -> bool:
        """Return whether the flag `name` has been set by `mark_once`."""
        return (self.folder / f"once-{name}").exists()

    def add(self, kind: str, **fields: str) -> None:
        make_folder(self.folder)
        with (self.folder / LOG_FILE).open("a") as file:
            file.write(json.dumps({"what": kind, **fields}) + "\n")

    def rows(self, kind: str) -> list[dict[str, Any]]:
        """Return the rows of one kind, oldest first."""
        path = self.folder / LOG_FILE
        rows = []
        for line in path.read_text().splitlines() if path.exists() else ():
            try:
                rows.append(json.loads(line))
            except ValueError:
                continue  # a hook was killed while writing
        return [row for row in rows if row["what"] == kind]

    def mark_delivered(self, trigger: LessonTrigger, cause: str, agent_id: str = "") -> bool:
        """Mark a lesson as delivered to an agent, and return whether this is the first time.

        The main agent and each sub-agent get a lesson once, but it is logged as fired only once per run.
        """
        is_first = self.mark_once(_delivery_flag(trigger, agent_id))
        if is_first and self.mark_once(f"fired-{trigger.id}"):
            self.add("fired", id=trigger.id, at=str(time.time()), cause=cause[:200])
        return is_first

    def was_delivered(self, trigger: LessonTrigger, agent_id: str) -> bool:
        return self.is_marked(_delivery_flag(trigger, agent_id))

    def fired_lessons(self) -> dict[str, tuple[float, str]]:
        """Return, by lesson id, when each lesson fired and what triggered it."""
        return {row["id"]: (float(row["at"]), row["cause"]) for row in self.rows("fired") if "cause" in row}


def _delivery_flag(trigger: LessonTrigger, agent_id: str) -> str:
    return f"{trigger.id}-to-{''.join(filter(str.isalnum, agent_id))[:64]}" if agent_id else trigger.id
