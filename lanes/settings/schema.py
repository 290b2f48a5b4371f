"""The settings of `.ai/loop.yaml`, with their defaults. Durations are in seconds."""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct, field, structs

from lanes.formats.cron import Cron
from lanes.model.budget import ATTEMPTS, Amounts, Budget
from lanes.model.metrics import Metric, RunTrigger, Surface
from lanes.model.reward import Reward
from lanes.model.side_effects import GATE_BY_RULE
from lanes.model.workspace_kind import WORKSPACE_KINDS, WorkspaceKind, WorkspaceName
from lanes.settings.agent import AgentSettings

SETTINGS_FILES = (".ai/loop.yaml", ".ai/loop.local.yaml")
LANE_NAME = r"(?!control$)[a-z][a-z0-9-]{0,30}"
LANE_NAME_RULE = "a lane's name is a-z, then up to 30 of a-z, 0-9 and -, and is not `control`"
CONTROL_LANE = "control"  # the lane that watches over the others
AUTONOMY_ASK_FIRST, AUTONOMY_PUBLISH = 0, 4  # the lowest level of autonomy, and the highest


class Checkpoint(Struct, frozen=True):
    """The numbers of commits in a day at which the lane pauses, or stops, for the operator."""

    pause: int | None = None
    stop: int | None = None


class EffectiveSettings(Struct, frozen=True):
    """The effective settings of one lane: all those that may differ from lane to lane."""

    agent: AgentSettings = AgentSettings()
    reviewer: AgentSettings | None = None
    checks: tuple[str, ...] | None = None  # None is `auto`
    done_when: tuple[str, ...] = ()
    setup: tuple[str, ...] | None = None
    copy: tuple[str, ...] = ()
    env: dict[str, str] = {}
    workspace: WorkspaceName = "worktree"
    land: Literal["auto", "review"] = "auto"
    wait: float = 300
    fail_wait: float = 3600
    back_off: Literal["doubling", "flat"] = "doubling"
    max_runs: int | None = None  # for a task file that holds no run budget
    verify_run: bool = False
    personas: str | None = None  # the path of their list, or `default`
    checkpoint: Checkpoint | None = None
    autonomy: int | None = None
    stop_on: tuple[str, ...] = ()
    min_run: float = 10
    max_run: float = 5400
    wrap_up: float = 3600
    stall: float = 1200
    result_grace: float = 15
    kill_grace: float = 10
    check_timeout: float = 1200
    budget: Budget | None = None  # the lane's own
    lease: Amounts = {}  # caps for one run, by dimension
    no_reward: Amounts = field(default_factory=lambda: {ATTEMPTS: 5})
    rewards: dict[str, Reward] = {}  # overrides of an event's default reward
    roi: dict[str, float] = {}  # overrides of the default weights
    priority: float = 0
    metrics: dict[str, Metric] = {}
    surfaces: dict[str, Surface] = {}
    triggers: tuple[RunTrigger, ...] = ()  # if set, the lane runs only while one fires or an item is ready
    requires: tuple[str, ...] = ()
    resume_when: tuple[str, ...] = ()  # if set, one must have happened for a no-reward pause to be lifted
    instruments: tuple[str, ...] = ()  # globs of the tools with which the lane works
    workers: int | None = None  # if set, even to 1, workers claim the items of the task's checklist
    forbidden: tuple[str, ...] = ()
    never: tuple[str, ...] = ()  # each is a command or a path
    allow: tuple[str, ...] = ()
    migrations: tuple[str, ...] = ("**/migrations/**", "**/db/migrate/**", "**/alembic/versions/**")
    max_diff_lines: int = 3000
    max_deleted_files: int = 20
    after_edit: dict[str, tuple[str, ...]] | None = None  # shell lines by glob; None is `auto`

    @property
    def workspace_kind(self) -> WorkspaceKind:
        return WORKSPACE_KINDS[self.workspace]

    @property
    def may_push(self) -> bool:
        return self.autonomy in (None, AUTONOMY_PUBLISH)

    @property
    def wrap_up_after(self) -> float:
        """The seconds after which a run is told to wrap up. It is always before `max_run`, however short that is."""
        return self.wrap_up if self.wrap_up < self.max_run else self.max_run * 2 / 3


SettingValues = Mapping[str, Any]  # some fields of LaneSettings


class LaneSection(Struct, frozen=True):
    """One lane's section under `lanes:`, holding only the values that it sets."""

    values: SettingValues
    owns: tuple[str, ...] | None = None
    cron: Cron | None = None


class RepoSettings(Struct, frozen=True):
    """The contents of the settings files: the repository's settings, the defaults for lanes, and each lane's
    section.
    """

    lane_values: SettingValues = {}
    base: str | None = None
    max_parallel: int = 5
    budget: Budget | None = None  # of all lanes together
    shared: tuple[str, ...] = ()
    push: bool = False
    remote: str | None = None
    sync_every: float = 15
    lock_expiry: float = 600
    notify: tuple[str, ...] = ()  # a command's arguments
    lanes: dict[str, LaneSection] = {}

    @property
    def lane_defaults(self) -> EffectiveSettings:
        """The lane settings that the top level of the files gives, before any lane's own."""
        return EffectiveSettings(**self.lane_values)

    def settings_of(
        self,
        lane: str,
        defaults: SettingValues | None = None,
        in_files: SettingValues | None = None,
        overrides: SettingValues | None = None,
    ) -> EffectiveSettings:
        """Return a lane's effective settings.

        From weakest to strongest: `defaults`, the top level of the settings files, `in_files` (the lane's loop files),
        the lane's section, and `overrides`. Below autonomy L4, `allow` cannot permit a push.
        """
        own = self.lanes[lane].values if lane in self.lanes else {}
        settings = EffectiveSettings(
            **{**(defaults or {}), **self.lane_values, **(in_files or {}), **own, **(overrides or {})}
        )
        if settings.may_push:
            return settings
        return structs.replace(settings, allow=tuple(name for name in settings.allow if not allows_push(name)))


def allows_push(allowance: str) -> bool:
    """Return whether this entry of `allow` permits pushing or publishing."""
    return GATE_BY_RULE.get(allowance, allowance) == "push_or_publish"
