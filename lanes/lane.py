"""All that is known about a lane at one moment: its files, its history and its processes."""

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
    """Someone else has the lane."""

    reason: str
    since: float | None
    until: float | None = None  # when its mark lapses


class Lane(Struct, frozen=True, kw_only=True):
    spec: LaneSpec
    policy: Policy
    checks: tuple[str, ...] = ()  # the policy's, or those detected
    setup: tuple[str, ...] = ()
    files: LaneFiles = LaneFiles()
    history: History
    counted: Counted | None = None  # the history's, brought in step with the task file
    supervised: bool = False
    orphan: int | None = None  # the pid of a child that outlived the supervisor
    output_at: float | None = None  # when the agent last wrote
    limit: Limited | None = None
    harness: Neighbour | None = None  # the repository's own, at work on this lane
    harness_beside: Neighbour | None = None  # one of another layout, at work in the same checkout
    pause_is_ours: bool = False
    account: Account = field(default_factory=Account)
    crew: tuple[History, ...] = ()  # of all the lane's workers
    envelopes: tuple[Envelope, ...] = ()
    checklist: tuple[Item, ...] = ()  # all of it, where workers share one
    items_taken: frozenset[str] = frozenset()  # by other workers

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def count(self) -> Count | None:
        return self.counted.count if self.counted else None

    @property
    def crashed(self) -> bool:
        return self.history.shift is not None and not self.supervised

    @property
    def is_working(self) -> bool:
        """Its supervisor is there to run the agent, and not only to tidy up."""
        return self.supervised and self.history.shift is not None and self.history.shift.orders.runs != 0

    @property
    def budget_spent(self) -> bool:
        return self.count is not None and self.count.used >= self.count.limit

    @property
    def more_runs(self) -> int:
        """How many an answer adds to a spent run budget."""
        return self.policy.max_runs or MORE_RUNS

    @property
    def block_is_ours(self) -> bool:
        block = self.files.block
        return block is not None and any(each.blocked and each.blocked.text == block.text for each in self.crew)

    @property
    def block(self) -> Block | None:
        """The block in force. Ours for a spent run budget lapses when the budget is raised."""
        for_budget = self.block_is_ours and self.history.blocked and self.history.blocked.for_budget
        return None if for_budget and not self.budget_spent else self.files.block

    @property
    def lock_is_ours(self) -> bool:
        lock = self.files.lock
        return lock is not None and any(lock.stamp in each.stamps for each in self.crew)

    @property
    def done(self) -> bool:
        claim = self.files.claim
        return claim is not None and any(each.verified_claim == claim_digest(claim) for each in self.crew)

    @property
    def next_item(self) -> Item | None:
        """The one in hand, or else the first that is ready. One that waits for the operator is not worked on."""
        history, scope = self.history, self.spec.paths.scope
        if history.candidates and history.item_offered:
            return None
        if held := next((item for item in self.checklist if item.id == history.item_in_hand and not item.done), None):
            return held
        free = (item for item in ready(self.checklist) if item.id not in self.items_taken)
        return next((item for item in free if scope is None or item.id in scope), None)

    @property
    def metrics(self) -> dict[str, Metric]:
        """With the targets that signals have set."""
        targets = self.account.targets
        return {
            name: structs.replace(metric, target=float(targets[name])) if name in targets else metric
            for name, metric in self.policy.metrics.items()
        }

    @property
    def surfaces(self) -> dict[str, Surface]:
        targets = self.account.targets
        return {
            name: structs.replace(each, goal=targets.get(name, each.goal))
            for name, each in self.policy.surfaces.items()
        }

    def rival(self, now: float) -> Rival | None:
        taken = self._taken(now)
        if self.harness:
            reason = f"its own harness runs it (pid {self.harness.pid}: {self.harness.command})"
            return Rival(f"{taken.text} · {reason}" if taken else reason, self.harness.started())
        if lock := self.foreign_lock(now):
            return Rival(f"another runner holds {self.spec.paths.lock}", lock.at, lock.at + LOCK_FRESH_FOR)
        return Rival(f"{taken.text} ({taken.path})", taken.since, taken.until) if taken else None

    def _taken(self, now: float) -> Term | None:
        """A mark from the time of our latest run is that run's own. Marks may give only the minute."""
        taken, history = self.files.taken, self.history
        if taken is None or taken.until <= now:
            return None
        run = next(iter(history.open_runs.values()), history.last_run)
        is_ours = run and taken.since is not None and run.started - 60 <= taken.since <= (run.ended or now)
        return None if is_ours else taken

    def foreign_lock(self, now: float) -> SessionLock | None:
        """Another runner's lock, while it is fresh. A stamp from the far future would otherwise never age."""
        lock = self.files.lock
        return lock if lock and not self.lock_is_ours and abs(now - lock.at) < LOCK_FRESH_FOR else None


def retro_claim(paths: LanePaths) -> Notice:
    """Removing the task file says that the task is done."""
    return Notice(paths.task, "")


def claim_digest(claim: Notice) -> str:
    return hashlib.sha256(f"{claim.path}\n{claim.text}".encode()).hexdigest()[:16]


def account_of(agent: AgentSettings) -> str:
    """Lanes that run the same program share its account, and so its usage limit."""
    words = [word for word in agent.command if not word.startswith("-") and "=" not in word]  # a key may be set there
    return " ".join(words[:2]) if agent.command else agent.use


def counted_runs(history: History, task: Task | None, policy: Policy, *, claimed: bool) -> Counted | None:
    """The run budget is the task file's, or else the setting's, which begins anew with each task."""
    if task is None or task.count:
        return reconciled(history.counted, task.count if task else None)
    if policy.max_runs is None:
        return None
    is_new_task = history.verified_claim is not None and not claimed
    return reconciled(None if is_new_task else history.counted, Count(0, policy.max_runs))


def reconciled(counted: Counted | None, in_file: Count | None) -> Counted | None:
    """The record counts runs, but a figure that someone has edited in the task file wins."""
    if in_file is None:
        return counted
    if counted is None:
        return Counted(in_file, in_file)
    used = counted.count.used if in_file.used == counted.seen.used else in_file.used
    limit = counted.count.limit if in_file.limit == counted.seen.limit else in_file.limit
    return Counted(Count(used, limit), in_file)
