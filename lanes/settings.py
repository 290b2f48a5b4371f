"""What can be set in `.ai/loop.yaml`, with the defaults. Durations are seconds."""

from typing import Literal

from msgspec import Struct

from lanes.agent_settings import AgentSettings

SETTINGS_FILES = (".ai/loop.yaml", ".ai/loop.local.yaml")
LANE_NAME = r"(?!control$)[a-z][a-z0-9-]{0,30}"
LANE_NAME_RULE = "a lane's name is a-z, then up to 30 of a-z, 0-9 and -, and is not `control`"


class Policy(Struct, frozen=True):
    """The settings that may differ from lane to lane."""

    agent: AgentSettings = AgentSettings()
    reviewer: AgentSettings | None = None
    checks: tuple[str, ...] | None = None  # None is `auto`
    done_when: tuple[str, ...] = ()
    setup: tuple[str, ...] | None = None
    copy: tuple[str, ...] = ()
    env: dict[str, str] = {}
    workspace: Literal["worktree"] = "worktree"
    land: Literal["auto", "review"] = "auto"
    wait: float = 300
    fail_wait: float = 3600
    min_run: float = 10
    max_run: float = 5400
    wrap_up: float = 3600
    stall: float = 1200
    result_grace: float = 15
    kill_grace: float = 10
    check_timeout: float = 1200
    no_reward: int = 5  # runs without progress, after which the lane stops
    forbidden: tuple[str, ...] = ()
    never: tuple[str, ...] = ()  # each is a command or a path
    allow: tuple[str, ...] = ()
    migrations: tuple[str, ...] = ("**/migrations/**", "**/db/migrate/**", "**/alembic/versions/**")
    max_diff_lines: int = 3000
    max_deleted_files: int = 20
    after_edit: dict[str, tuple[str, ...]] | None = None  # shell lines by glob; None is `auto`

    @property
    def wrap_up_after(self) -> float:
        """Early enough to be of use, however short `max_run` is."""
        return self.wrap_up if self.wrap_up < self.max_run else self.max_run * 2 / 3


class LaneSettings(Struct, frozen=True):
    policy: Policy
    owns: tuple[str, ...] | None = None


class Settings(Struct, frozen=True):
    policy: Policy = Policy()
    base: str | None = None
    max_parallel: int = 5
    shared: tuple[str, ...] = ()
    push: bool = False
    lanes: dict[str, LaneSettings] = {}

    def policy_of(self, lane: str) -> Policy:
        return self.lanes[lane].policy if lane in self.lanes else self.policy
