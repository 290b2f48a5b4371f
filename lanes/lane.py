"""Everything that is known about one worker at one moment: its files, its history and its processes."""

import hashlib

from msgspec import Struct, field, structs

from lanes.account import Account
from lanes.agent_settings import AgentSettings
from lanes.bridge import Metric, Surface
from lanes.budget import Envelope
from lanes.checklist import ready
from lanes.facts import Counted, Limited
from lanes.history import History
from lanes.model import Block, Count, Item, LaneFiles, LanePaths, LaneSpec, Notice, SessionLock, Task, Term
from lanes.neighbours import Neighbour
from lanes.settings import Policy

MORE_RUNS = 30
LOCK_FRESH_FOR = 90 * 60


class Rival(Struct, frozen=True):
    """Another runner that is working on the lane, known from its process, its lock or its marker."""

    reason: str
    since: float | None
    until: float | None = None  # when its lock or marker expires


class Lane(Struct, frozen=True, kw_only=True):
    """One worker of a lane at one moment, as RepoReader read it."""

    spec: LaneSpec
    policy: Policy
    checks: tuple[str, ...] = ()  # from the settings, or else detected
    setup: tuple[str, ...] = ()
    files: LaneFiles = LaneFiles()
    history: History
    counted: Counted | None = None  # the history's count, reconciled with the task file
    supervised: bool = False
    orphan: int | None = None  # the pid of a child that outlived the supervisor
    output_at: float | None = None  # when the agent last wrote
    limit: Limited | None = None
    harness: Neighbour | None = None  # the repository's own runner, working on this lane
    harness_beside: Neighbour | None = None  # another layout's runner, working in the same checkout
    pause_is_ours: bool = False
    account: Account = field(default_factory=Account)
    crew: tuple[History, ...] = ()  # of all the lane's workers
    envelopes: tuple[Envelope, ...] = ()
    checklist: tuple[Item, ...] = ()  # the whole checklist, if workers share one
    items_taken: frozenset[str] = frozenset()  # by other workers

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def count(self) -> Count | None:
        """The used and total runs of the run budget, or None if there is none."""
        return self.counted.count if self.counted else None

    @property
    def crashed(self) -> bool:
        """Whether the record names a supervisor that is no longer alive."""
        return self.history.shift is not None and not self.supervised

    @property
    def is_working(self) -> bool:
        """Whether a live supervisor was started to run the agent, and not only to process signals and leftovers."""
        return self.supervised and self.history.shift is not None and self.history.shift.orders.runs != 0

    @property
    def budget_spent(self) -> bool:
        return self.count is not None and self.count.used >= self.count.limit

    @property
    def more_runs(self) -> int:
        """The number of runs that an answer adds to a spent run budget."""
        return self.policy.max_runs or MORE_RUNS

    @property
    def block_is_ours(self) -> bool:
        block = self.files.block
        return block is not None and any(each.blocked and each.blocked.text == block.text for each in self.crew)

    @property
    def block(self) -> Block | None:
        """The block in force, if any. One that we raised for a spent run budget lapses when the budget is raised."""
        for_budget = self.block_is_ours and self.history.blocked and self.history.blocked.for_budget
        return None if for_budget and not self.budget_spent else self.files.block

    @property
    def lock_is_ours(self) -> bool:
        lock = self.files.lock
        return lock is not None and any(lock.stamp in each.stamps for each in self.crew)

    @property
    def done(self) -> bool:
        """Whether the lane has a done claim that has been verified."""
        claim = self.files.claim
        return claim is not None and any(each.verified_claim == claim_digest(claim) for each in self.crew)

    @property
    def next_item(self) -> Item | None:
        """The item to work on: the current one, or else the first that is ready and not taken.

        None while the worker's finished item waits for the operator.
        """
        history, scope = self.history, self.spec.paths.scope
        if history.candidates and history.item_offered:
            return None
        if held := next((item for item in self.checklist if item.id == history.item_in_hand and not item.done), None):
            return held
        free = (item for item in ready(self.checklist) if item.id not in self.items_taken)
        return next((item for item in free if scope is None or item.id in scope), None)

    @property
    def metrics(self) -> dict[str, Metric]:
        """The configured metrics, with any targets that signals have set."""
        targets = self.account.targets
        return {
            name: structs.replace(metric, target=float(targets[name])) if name in targets else metric
            for name, metric in self.policy.metrics.items()
        }

    @property
    def surfaces(self) -> dict[str, Surface]:
        """The configured surfaces, with any goals that signals have set."""
        targets = self.account.targets
        return {
            name: structs.replace(each, goal=targets.get(name, each.goal))
            for name, each in self.policy.surfaces.items()
        }

    def rival(self, now: float) -> Rival | None:
        """Return the external runner that has the lane now, if any."""
        taken = self._taken(now)
        if self.harness:
            reason = f"its own harness runs it (pid {self.harness.pid}: {self.harness.command})"
            return Rival(f"{taken.text} · {reason}" if taken else reason, self.harness.started())
        if lock := self.foreign_lock(now):
            return Rival(f"another runner holds {self.spec.paths.lock}", lock.at, lock.at + LOCK_FRESH_FOR)
        return Rival(f"{taken.text} ({taken.path})", taken.since, taken.until) if taken else None

    def _taken(self, now: float) -> Term | None:
        """Return another runner's unexpired marker on the lane, if any.

        A marker dated during our latest run is that run's own. Its time may be only to the minute.
        """
        taken, history = self.files.taken, self.history
        if taken is None or taken.until <= now:
            return None
        run = next(iter(history.open_runs.values()), history.last_run)
        is_ours = run and taken.since is not None and run.started - 60 <= taken.since <= (run.ended or now)
        return None if is_ours else taken

    def foreign_lock(self, now: float) -> SessionLock | None:
        """Return another runner's session lock while it is fresh.

        A stamp far in the future counts as stale, because it would otherwise never expire.
        """
        lock = self.files.lock
        return lock if lock and not self.lock_is_ours and abs(now - lock.at) < LOCK_FRESH_FOR else None


def retro_claim(paths: LanePaths) -> Notice:
    """Return the done claim that is implied when the task file has been removed."""
    return Notice(paths.task, "")


def claim_digest(claim: Notice) -> str:
    return hashlib.sha256(f"{claim.path}\n{claim.text}".encode()).hexdigest()[:16]


def account_of(agent: AgentSettings) -> str:
    """Return the key of the agent's account. Lanes that run the same program share it, and so its usage limit."""
    # Options and assignments are left out, because they may hold an API key.
    words = [word for word in agent.command if not word.startswith("-") and "=" not in word]
    return " ".join(words[:2]) if agent.command else agent.use


def counted_runs(history: History, task: Task | None, policy: Policy, *, claimed: bool) -> Counted | None:
    """Return the run count against the task file's run budget, or else against `max_runs`.

    The count against `max_runs` starts again with each task.
    """
    if task is None or task.count:
        return reconciled(history.counted, task.count if task else None)
    if policy.max_runs is None:
        return None
    is_new_task = history.verified_claim is not None and not claimed
    return reconciled(None if is_new_task else history.counted, Count(0, policy.max_runs))


def reconciled(counted: Counted | None, in_file: Count | None) -> Counted | None:
    """Merge the record's run count with the task file's. A figure that someone has edited in the file wins."""
    if in_file is None:
        return counted
    if counted is None:
        return Counted(in_file, in_file)
    used = counted.count.used if in_file.used == counted.seen.used else in_file.used
    limit = counted.count.limit if in_file.limit == counted.seen.limit else in_file.limit
    return Counted(Count(used, limit), in_file)
