"""Declares every setting of `.ai/loop.yaml`. To add one, add a field with a docstring, and run `make docs`.

A field is `name: Annotated[type, reader] = default`. The reader turns the YAML node into the value or refuses it; a
`Literal` of words needs none. Durations are in seconds. None stands for `auto` in `checks`, `setup` and `after_edit`,
and for `false` in `sandbox`. The struct that holds the field says where it may be set:

- EffectiveSettings: at the top of the file, for all lanes, or in one lane's section.
- LaneSection: only in a lane's section.
- RepoSettings: only at the top of the file.
"""

import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from msgspec import Struct, field, structs

from lanes.formats.cron import Cron, parse_cron
from lanes.formats.yaml_tree import YamlNode
from lanes.model.local_settings import LOCAL_SETTINGS_FILE
from lanes.model.pull_request import FORGE_TOKENS
from lanes.model.side_effects import GATE_BY_RULE, GATES
from lanes.model.spending.budget import DEFAULT_BUDGET, Amounts, Budget
from lanes.model.spending.metrics import PRECONDITIONS, RESUME_EVENTS, Metric, RunTrigger, Surface
from lanes.model.spending.reward import Reward
from lanes.model.types import Price
from lanes.model.workspace_kind import WORKSPACE_KINDS, WorkspaceKind, WorkspaceName
from lanes.settings import values as read
from lanes.settings.agent import AgentSettings, read_agent
from lanes.settings.budget import (
    DEFAULT_NO_REWARD,
    read_budget,
    read_lease,
    read_metric,
    read_no_reward,
    read_repository_budget,
    read_rewards,
    read_roi,
    read_surface,
    read_triggers,
)
from lanes.util.text import one_line

SETTINGS_FILES = (".ai/loop.yaml", LOCAL_SETTINGS_FILE)
DEFAULT_WAIT = 300
MAX_WORKERS = 64
LANE_NAME = r"(?!control$)[a-z][a-z0-9-]{0,30}"
LANE_NAME_RULE = "a lane's name is a-z, then up to 30 of a-z, 0-9 and -, and is not `control`"
CONTROL_LANE = "control"  # the lane that watches over the others
AUTONOMY_ASK_FIRST, AUTONOMY_PUBLISH = 0, 4  # the lowest level of autonomy, and the highest


class Checkpoint(Struct, frozen=True):
    """The numbers of commits in a day at which the lane pauses, or stops, for the operator."""

    pause: Annotated[int | None, read.positive_int] = None
    stop: Annotated[int | None, read.positive_int] = None


def _read_sandbox_paths(node: YamlNode) -> tuple[str, ...]:
    paths = read.texts(node)
    for path in paths:
        if not path.strip() or "\0" in path:
            raise read.InvalidValue(node, "expected a path, such as ~/.config/tool")
        if re.search(r"[*?$]", path):
            cause = f"`{one_line(path, 60)}` must be a plain path, with no glob or variable; a folder covers all in it"
            raise read.InvalidValue(node, cause)
        if os.path.expanduser(path).startswith("~"):  # noqa: PTH111 - never raises
            raise read.InvalidValue(node, f"`{one_line(path, 60)}` is in no user's home folder; write ~/ for yours")
    return paths


def _read_pass_env(node: YamlNode) -> tuple[str, ...]:
    names = read.texts(node)
    if not all(re.fullmatch(r"[A-Za-z_*][\w*]*", name) for name in names):
        raise read.InvalidValue(node, "expected names of variables, such as [NPM_TOKEN, AWS_*]; `env` sets a value")
    return names


_Paths = Annotated[tuple[str, ...], _read_sandbox_paths]


class SandboxSettings(Struct, frozen=True):
    """Paths that the sandbox treats differently from its defaults. A relative one starts at the checkout."""

    write: _Paths = ()
    hide: _Paths = ()
    read: _Paths = ()


def _read_sandbox(node: YamlNode) -> SandboxSettings | None:
    if isinstance(node.value, dict):
        return SandboxSettings(**read.fields(node, read.declared_readers(SandboxSettings)))
    try:
        return SandboxSettings() if node.value is None or read.boolean(node) else None
    except read.InvalidValue:
        raise read.InvalidValue(
            node, "expected true, false, or paths as in {write: [~/.tool], hide: [~/notes]}"
        ) from None


def _read_after_edit(node: YamlNode) -> dict[str, tuple[str, ...]] | None:
    if node.value is None or read.is_word(node, "auto"):
        return None
    return {glob: read.shell_lines(child) for glob, child in read.mapping(node).items()}


def _read_checkpoint(node: YamlNode) -> Checkpoint | None:
    checkpoint = Checkpoint(**read.fields(node, read.declared_readers(Checkpoint)))
    if checkpoint.pause and checkpoint.stop and checkpoint.pause >= checkpoint.stop:
        raise read.InvalidValue(node, "`pause` must come at fewer commits than `stop`")
    return checkpoint if checkpoint.pause or checkpoint.stop else None


def _read_price(node: YamlNode) -> Price:
    given = read.fields(node, dict.fromkeys(Price.__struct_fields__, read.non_negative))
    if not {"input", "output"} <= given.keys():
        raise read.InvalidValue(node, "expected dollars for a million tokens, such as {input: 2, output: 10}")
    return Price(**{"cache_read": given["input"], "cache_write": given["input"], **given})


def _read_autonomy(node: YamlNode) -> int | None:
    if node.value is None:
        return None
    if level := re.fullmatch(r"[Ll]?([0-4])", read.text(node)):
        return int(level[1])
    raise read.InvalidValue(node, "expected a level from L0 to L4")


def _read_personas(node: YamlNode) -> str:
    return "default" if read.is_word(node, "default") else read.repo_path(node)


def _read_cron(node: YamlNode) -> Cron:
    try:
        return parse_cron(read.text(node))
    except ValueError as error:
        raise read.InvalidValue(node, str(error)) from None


def _read_notify(node: YamlNode) -> tuple[str, ...]:
    words = read.texts(node)
    if words and not words[0].strip():
        raise read.InvalidValue(node, "expected a shell line or a list of arguments; to send nothing, use null")
    return ("/bin/sh", "-c", *words) if isinstance(node.value, str) else words


def _read_remote(node: YamlNode) -> str | None:
    name = read.optional_text(node)
    if name is not None and not re.fullmatch(r"\w[\w.-]*", name):
        raise read.InvalidValue(node, "expected the name of a git remote, such as origin; `git remote add` names a URL")
    return name


def _read_forge_url(node: YamlNode) -> str | None:
    url = read.optional_text(node)
    if url is not None and not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", url):
        raise read.InvalidValue(node, "expected the address of the forge's site, such as https://git.example.com")
    return url and url.rstrip("/")


class EffectiveSettings(Struct, frozen=True):
    """The effective settings of one lane: all those that may differ from lane to lane."""

    # The agent and its workspace
    agent: Annotated[AgentSettings, read_agent] = AgentSettings()
    """The coding agent."""
    reviewer: Annotated[AgentSettings | None, read.optional(read_agent)] = None
    """A second agent, which reviews work before it lands."""
    checks: Annotated[tuple[str, ...] | None, read.shell_lines_or_auto] = None
    """Shell lines that must pass for work to land."""
    done_when: Annotated[tuple[str, ...], read.shell_lines] = ()
    """Shell lines that must also pass for the task to be done."""
    test_reports: Annotated[tuple[str, ...], read.texts] = ()
    """Globs of the JUnit XML files that the checks write."""
    setup: Annotated[tuple[str, ...] | None, read.shell_lines_or_auto] = None
    """Shell lines that install dependencies. They run again when a manifest or lock file changes."""
    copy: Annotated[tuple[str, ...], read.repo_paths] = ()
    """Ignored files or folders to copy into each workspace."""
    env: Annotated[dict[str, str], read.environment] = {}
    """Variables for the agent, the set-up and the checks."""
    pass_env: Annotated[tuple[str, ...], _read_pass_env] = ()
    """Secret-looking variables to pass anyway. `*` matches any text."""
    sandbox: Annotated[SandboxSettings | None, _read_sandbox] = SandboxSettings()
    """`false`, or lists of paths under `write`, `read` and `hide`."""
    workspace: WorkspaceName = "worktree"
    """`worktree` is a private clone. `in-place` is your checkout."""
    land: Literal["auto", "review", "pr"] = "auto"
    """`auto` lands work, `review` holds it for you, and `pr` opens pull requests."""

    # When runs start and stop
    wait: Annotated[float | None, read.duration] = None
    """The time between runs. Unset, it is 5m, and only after a run that landed nothing."""
    fail_wait: Annotated[float, read.duration] = 3600
    """The longest wait after a failed run."""
    back_off: Literal["doubling", "flat"] = "doubling"
    """`doubling` waits 1m after a failure, then twice as long. `flat` always waits all of `fail_wait`."""
    max_runs: Annotated[int | None, read.optional(read.positive_int)] = None
    """The limit on runs, for a task without a `Run:` line."""
    verify_run: Annotated[bool, read.boolean] = False
    """Have a second run judge each run, before the checks."""
    personas: Annotated[str | None, read.optional(_read_personas)] = None
    """The path of a `personas.json`, or `default`. Runs take the personas in turn."""
    checkpoint: Annotated[Checkpoint | None, _read_checkpoint] = None
    """Wait for you after this many commits in a day, as in `{pause: 3, stop: 5}`."""
    autonomy: Annotated[int | None, _read_autonomy] = None
    """`L0` asks before each run. `L1` to `L3` allow more and more initiative. Below `L4`, nothing is pushed."""
    stop_on: Annotated[tuple[str, ...], read.choices("message", "red", "held")] = ()
    """Pause after any of `message`, `red` and `held`."""

    # The deadlines of one run
    min_run: Annotated[float, read.duration] = 10
    """A shorter run that changed nothing counts as failed."""
    max_run: Annotated[float, read.positive_duration] = 5400
    """A run is ended after this long."""
    wrap_up: Annotated[float, read.positive_duration] = 3600
    """When the agent is told to finish. If `max_run` comes first, two thirds of that is used."""
    stall: Annotated[float, read.positive_duration] = 1200
    """A run that is silent this long reads `stalled`."""
    result_grace: Annotated[float, read.duration] = 15
    """How long an agent may linger after its result."""
    kill_grace: Annotated[float, read.duration] = 10
    """The time from the first signal to SIGKILL."""
    check_timeout: Annotated[float, read.positive_duration] = 1200
    """The time limit for each line of `setup`, `checks` and `done_when`."""

    # Budgets, rewards and goals
    budget: Annotated[Budget | None, read_budget] = None
    """The lane's own budget. It is never inherited from the top level."""
    lease: Annotated[Amounts, read_lease] = {}
    """One run's limits: `max_usd`, `max_tokens`, `max_wall_clock_minutes`, `max_disk_gb`, `max_diff_kib`."""
    prices: Annotated[dict[str, Price], read.each_value(_read_price)] = {}
    """Dollars for a million tokens, by model."""
    no_reward: Annotated[Amounts, read_no_reward] = field(default_factory=DEFAULT_NO_REWARD.copy)
    """Pause after this many `attempts`, `usd`, `tokens` or `minutes` without progress. With `workers: N`, the default
    is N + 1 times as large."""
    rewards: Annotated[dict[str, Reward], read_rewards] = {}
    """Changes an event's class, as in `{accepted_patch: secondary}`."""
    roi: Annotated[dict[str, float], read_roi] = {}
    """Changes the weights of ROI, as in `{usd: 2}`."""
    priority: Annotated[float, read.number] = 0
    """The lane with the highest gets the next free agent."""
    metrics: Annotated[dict[str, Metric], read.each_value(read_metric)] = {}
    """Numbers to move, by name: `command`, `target`, and optionally `better: lower`."""
    surfaces: Annotated[dict[str, Surface], read.each_value(read_surface)] = {}
    """Paths whose changes are recorded, by name: `paths`, `goal`, `level`. The level `identity` holds changes."""
    triggers: Annotated[tuple[RunTrigger, ...], read_triggers] = ()
    """A lane with no item runs only on these: `metric_below_target`, `gate_failed`, `evidence_stale_days`."""
    requires: Annotated[tuple[str, ...], read.choices(*PRECONDITIONS)] = ()
    """Conditions that must hold before each run."""
    resume_when: Annotated[tuple[str, ...], read.choices(*RESUME_EVENTS)] = ()
    """Events, one of which must happen before a lane without progress can resume."""
    instruments: Annotated[tuple[str, ...], read.texts] = ()
    """Globs of the lane's own tools. Changes to them wait for you."""
    workers: Annotated[int | None, read.optional(read.positive_int)] = None
    """How many items run at once, up to 64. Even with 1, each item has its own branch."""

    # Gates and hooks
    forbidden: Annotated[tuple[str, ...], read.texts] = ()
    """Paths that may not be changed."""
    never: Annotated[tuple[str, ...], read.shell_lines] = ()
    """Commands that may not be run, and paths that may not be changed."""
    deny_force: Annotated[bool, read.boolean] = False
    """Have the hooks deny any command with a bare `--force`."""
    allow: Annotated[tuple[str, ...], read.choices(*GATES, *GATE_BY_RULE)] = ()
    """Gates and rules to turn off."""
    migrations: Annotated[tuple[str, ...], read.texts] = (
        "**/migrations/**",
        "**/db/migrate/**",
        "**/alembic/versions/**",
    )
    """Files that may be added, but not changed once they have landed."""
    max_diff_lines: Annotated[int, read.positive_int] = 3000
    """A larger change is held."""
    max_deleted_files: Annotated[int, read.positive_int] = 20
    """A change that deletes more files is held."""
    after_edit: Annotated[dict[str, tuple[str, ...]] | None, _read_after_edit] = None
    """Formatters for an edited `$FILE`, by glob. `auto` finds ruff, black, prettier, eslint or gofmt."""

    @property
    def workspace_kind(self) -> WorkspaceKind:
        return WORKSPACE_KINDS[self.workspace]

    @property
    def opens_pull_requests(self) -> bool:
        return self.land == "pr"

    @property
    def is_reviewed_by_people(self) -> bool:
        """Whether all the lane's work waits for a person, so that held work is no sign of trouble."""
        return self.land != "auto"

    def wait_after(self, *, landed: bool) -> float:
        """Return the seconds to wait after a run. Unless `wait` is set, work that landed is followed at once."""
        return self.wait if self.wait is not None else 0 if landed else DEFAULT_WAIT

    @property
    def may_push(self) -> bool:
        return self.autonomy in (None, AUTONOMY_PUBLISH)

    @property
    def wrap_up_after(self) -> float:
        """The seconds after which a run is told to wrap up. It is always before `max_run`, however short that is."""
        return self.wrap_up if self.wrap_up < self.max_run else self.max_run * 2 / 3


SettingValues = Mapping[str, Any]  # some fields of EffectiveSettings


class LaneSection(Struct, frozen=True):
    """One lane's section under `lanes:`, holding only the values that it sets."""

    values: SettingValues
    owns: Annotated[tuple[str, ...] | None, read.texts] = None
    """The paths that belong to the lane."""
    cron: Annotated[Cron | None, read.optional(_read_cron)] = None
    """When a schedule starts the lane."""


class RepoSettings(Struct, frozen=True):
    """The contents of the settings files: the repository's settings, the lanes' defaults and each lane's section."""

    lane_values: SettingValues = {}
    lanes: dict[str, LaneSection] = {}
    """Each lane's own settings. It adds to the lanes in `.ai/lanes.json`."""

    base: Annotated[str | None, read.optional_text] = None
    """The branch on which work lands. Unset, it follows your checkout."""
    max_parallel: Annotated[int, read.positive_int] = 5
    """The most agents at once, over all lanes."""
    budget: Annotated[Budget | None, read_repository_budget] = DEFAULT_BUDGET
    """The budget of all lanes together, or `none`."""
    shared: Annotated[tuple[str, ...], read.texts] = ()
    """Paths that any lane may change."""
    push: Annotated[bool, read.boolean] = False
    """Push the base after each landing."""
    remote: Annotated[str | None, _read_remote] = None
    """A git remote through which machines share the lanes."""
    sync_every: Annotated[float, read.positive_duration] = 15
    """How often that remote is fetched."""
    lock_expiry: Annotated[float, read.positive_duration] = 600
    """When another machine may take a silent machine's lane."""
    forge: Annotated[str | None, read.optional(read.choice("github", "gitea"))] = None
    """`github` or `gitea`, if it cannot be detected."""
    forge_url: Annotated[str | None, _read_forge_url] = None
    """The forge's web address, if the remote's URL does not lead to it."""
    poll_every: Annotated[float, read.positive_duration] = 60
    """How often the forge is asked for news."""
    notify: Annotated[tuple[str, ...], _read_notify] = ()
    """A shell line or a list of arguments, which gets each event as JSON."""

    @property
    def lane_defaults(self) -> EffectiveSettings:
        """The lane settings that the top level of the files gives, before any lane's own."""
        return EffectiveSettings(**self.lane_values)

    @property
    def forge_login(self) -> dict[str, str]:
        """The forge's tokens under the top level's `env`, which is where a scheduler's job gets them."""
        return {name: value for name, value in self.lane_defaults.env.items() if name in FORGE_TOKENS}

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
        values = {**(defaults or {}), **self.lane_values, **(in_files or {}), **own, **(overrides or {})}
        if workers := values.get("workers"):
            values["workers"] = workers = min(workers, MAX_WORKERS)
            # Each slot may meet a stuck item, which stops only itself, before the whole lane is paused.
            values.setdefault("no_reward", {name: limit * (workers + 1) for name, limit in DEFAULT_NO_REWARD.items()})
        settings = EffectiveSettings(**values)
        if settings.may_push:
            return settings
        return structs.replace(settings, allow=tuple(name for name in settings.allow if not allows_push(name)))


def allows_push(allowance: str) -> bool:
    """Return whether this entry of `allow` permits pushing or publishing."""
    return GATE_BY_RULE.get(allowance, allowance) == "push_or_publish"
