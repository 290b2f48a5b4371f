"""Everything that is known about one worker at one moment: its files, its history and its processes."""

import hashlib
from collections.abc import Collection

from msgspec import Struct, field, structs

from lanes.model.spending.budget import BudgetBalance
from lanes.model.spending.metrics import Metric, Surface
from lanes.model.types import (
    Block,
    Item,
    LaneFiles,
    LanePaths,
    LaneSpec,
    MarkerFile,
    RunCount,
    SessionLock,
    Task,
    TimedMarker,
)
from lanes.record.facts import RunsCounted, UsageLimited
from lanes.record.histories.lane import LaneHistory
from lanes.record.histories.worker import WorkerHistory
from lanes.settings.agent import AgentSettings, public_words
from lanes.settings.schema import EffectiveSettings
from lanes.state.external_processes import ExternalProcess

DEFAULT_EXTRA_RUNS = 30
LOCK_FRESH_FOR = 90 * 60


class ExternalRunner(Struct, frozen=True):
    """Another runner that is working on the lane, known from its process, its lock or its marker."""

    reason: str
    since: float | None
    until: float | None = None  # when its lock or marker expires


class Worker(Struct, frozen=True, kw_only=True):
    """One worker of a lane at one moment, as RepoReader read it."""

    spec: LaneSpec
    settings: EffectiveSettings
    checks: tuple[str, ...] = ()  # from the settings, or else detected
    setup: tuple[str, ...] = ()
    files: LaneFiles = LaneFiles()
    history: WorkerHistory
    runs_counted: RunsCounted | None = None  # the history's count, reconciled with the task file
    is_supervised: bool = False
    orphan_pid: int | None = None  # the pid of a child that outlived the supervisor
    output_at: float | None = None  # when the agent last wrote
    usage_limit: UsageLimited | None = None
    runner_process: ExternalProcess | None = None  # the repository's own runner, working on this lane
    other_runner_process: ExternalProcess | None = None  # another layout's runner, working in the same checkout
    pause_is_ours: bool = False
    lane_history: LaneHistory = field(default_factory=LaneHistory)
    histories: dict[str, WorkerHistory] = {}  # of all the lane's workers, by name
    balances: tuple[BudgetBalance, ...] = ()
    # In a lane with `workers`.
    checklist: tuple[Item, ...] = ()  # the whole plan, with the items of other lanes that share it
    item: Item | None = None  # the worker's own
    items_taken: frozenset[str] = frozenset()  # by other lanes
    lane_block: Block | None = None  # for an item's worker: what blocks the whole lane
    item_blocks: dict[str, Block] = {}  # for the lane's own worker: its items' blocks, by worker
    supervised_items: frozenset[str] = frozenset()  # for the lane's own worker: its items' workers that are alive

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def worker_histories(self) -> Collection[WorkerHistory]:
        return self.histories.values()

    @property
    def history_of_lane(self) -> WorkerHistory:
        """The history of the lane's own worker, which may be this one."""
        return self.histories[self.spec.lane] if self.spec.is_item else self.history

    @property
    def is_item_closed(self) -> bool:
        """Whether this is the worker of an item that has landed, is skipped or has left the plan."""
        is_open = self.item is not None and not (self.item.done or self.history.item_history.is_skipped)
        return self.spec.is_item and not (is_open or self.files.problem or self.files.task is None)

    @property
    def run_count(self) -> RunCount | None:
        """The used and total runs of the run budget, or None if there is none."""
        return self.runs_counted.count if self.runs_counted else None

    @property
    def has_crashed(self) -> bool:
        """Whether the record names a supervisor that is no longer alive."""
        return self.history.supervisor is not None and not self.is_supervised

    @property
    def is_working(self) -> bool:
        """Whether a live supervisor was started to run the agent, and not only to process signals and leftovers."""
        return self.is_supervised and self.history.supervisor is not None and self.history.supervisor.options.runs != 0

    @property
    def is_run_budget_spent(self) -> bool:
        return self.run_count is not None and self.run_count.used >= self.run_count.limit

    @property
    def extra_runs(self) -> int:
        """The number of runs that an answer adds to a spent run budget."""
        return self.settings.max_runs or DEFAULT_EXTRA_RUNS

    @property
    def block_is_ours(self) -> bool:
        block = self.files.block
        return block is not None and any(
            each.written_block and each.written_block.text == block.text for each in self.worker_histories
        )

    @property
    def block(self) -> Block | None:
        """The block in force, if any. One that we raised for a spent run budget lapses when the budget is raised."""
        for_budget = self.block_is_ours and self.history.written_block and self.history.written_block.for_budget
        return None if for_budget and not self.is_run_budget_spent else self.files.block

    @property
    def lock_is_ours(self) -> bool:
        lock = self.files.lock
        return lock is not None and any(lock.stamp in each.lock_stamps for each in self.worker_histories)

    @property
    def is_done(self) -> bool:
        """Whether the lane has a done claim that has passed the checks."""
        claim = self.files.claim
        return claim is not None and any(each.verified_claim == claim_digest(claim) for each in self.worker_histories)

    @property
    def is_verified(self) -> bool:
        """Whether the lane is done, with proof: a new test or a done check that failed before its work."""
        histories = self.worker_histories
        return self.is_done and max(each.proved_at for each in histories) > max(
            each.task_began_at for each in histories
        )

    @property
    def metrics(self) -> dict[str, Metric]:
        """The configured metrics, with any targets that signals have set."""
        targets = self.lane_history.targets
        return {
            name: structs.replace(metric, target=float(targets[name])) if name in targets else metric
            for name, metric in self.settings.metrics.items()
        }

    @property
    def surfaces(self) -> dict[str, Surface]:
        """The configured surfaces, with any goals that signals have set."""
        targets = self.lane_history.targets
        return {
            name: structs.replace(each, goal=targets.get(name, each.goal))
            for name, each in self.settings.surfaces.items()
        }

    def external_runner(self, now: float) -> ExternalRunner | None:
        """Return the external runner that has the lane now, if any."""
        marker = self._external_marker(now)
        if self.runner_process:
            reason = f"another loop's script is running (pid {self.runner_process.pid}: {self.runner_process.command})"
            return ExternalRunner(f"{marker.text} · {reason}" if marker else reason, self.runner_process.start_time())
        if lock := self.external_lock(now):
            return ExternalRunner(f"another runner holds {self.spec.paths.lock}", lock.at, lock.at + LOCK_FRESH_FOR)
        return ExternalRunner(f"{marker.text} ({marker.path})", marker.since, marker.until) if marker else None

    def _external_marker(self, now: float) -> TimedMarker | None:
        """Return another runner's unexpired marker on the lane, if any.

        A marker dated during our latest run is that run's own. Its time may be only to the minute.
        """
        marker, history = self.files.taken_marker, self.history
        if marker is None or marker.until <= now:
            return None
        run = next(iter(history.open_runs.values()), history.last_run)
        is_ours = run and marker.since is not None and run.started - 60 <= marker.since <= (run.ended or now)
        return None if is_ours else marker

    def external_lock(self, now: float) -> SessionLock | None:
        """Return another runner's session lock while it is fresh.

        A stamp far in the future counts as stale, because it would otherwise never expire.
        """
        lock = self.files.lock
        return lock if lock and not self.lock_is_ours and abs(now - lock.at) < LOCK_FRESH_FOR else None


def implied_done_claim(paths: LanePaths) -> MarkerFile:
    """Return the done claim that is implied when the task file has been removed."""
    return MarkerFile(paths.task, "")


def claim_digest(claim: MarkerFile) -> str:
    return hashlib.sha256(f"{claim.path}\n{claim.text}".encode()).hexdigest()[:16]


def agent_account_key(agent: AgentSettings) -> str:
    """Return the key of the agent's account. Lanes that run the same program share it, and so its usage limit."""
    return " ".join(public_words(agent.command)[:2]) if agent.command else agent.use


def current_run_count(
    history: WorkerHistory,
    task: Task | None,
    settings: EffectiveSettings,
    *,
    claimed: bool,
    put_back: RunCount | None = None,
) -> RunsCounted | None:
    """Return the run count against the task file's run budget, or else against `max_runs`.

    The count against `max_runs` starts again with each task. `put_back` is a count that the file has only because the
    base went back. It is no edit, so the record's count stays: the runs were made, whatever became of their work.
    """
    if put_back and task and history.runs_counted:
        return reconcile_run_count(structs.replace(history.runs_counted, seen=put_back), task.count)
    if task is None or task.count:
        return reconcile_run_count(history.runs_counted, task.count if task else None)
    if settings.max_runs is None:
        return None
    is_new_task = history.verified_claim is not None and not claimed
    return reconcile_run_count(None if is_new_task else history.runs_counted, RunCount(0, settings.max_runs))


def reconcile_run_count(recorded: RunsCounted | None, in_file: RunCount | None) -> RunsCounted | None:
    """Merge the record's run count with the task file's. A figure that someone has edited in the file wins."""
    if in_file is None:
        return recorded
    if recorded is None:
        return RunsCounted(in_file, in_file)
    used = recorded.count.used if in_file.used == recorded.seen.used else in_file.used
    limit = recorded.count.limit if in_file.limit == recorded.seen.limit else in_file.limit
    return RunsCounted(RunCount(used, limit), in_file)
