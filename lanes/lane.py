"""All that is known about a lane at one moment: its files, its history and its processes."""

import hashlib

from msgspec import Struct

from lanes.agent_settings import AgentSettings
from lanes.facts import Counted, Limited
from lanes.history import History
from lanes.model import Block, Count, LaneFiles, LanePaths, LaneSpec, Notice, SessionLock
from lanes.settings import Policy

LOCK_FRESH_FOR = 90 * 60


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
    def block_is_ours(self) -> bool:
        block, written = self.files.block, self.history.blocked
        return bool(block and written and block.text == written.text)

    @property
    def block(self) -> Block | None:
        """The block in force. Ours for a spent run budget lapses when the budget is raised."""
        for_budget = self.block_is_ours and self.history.blocked and self.history.blocked.for_budget
        return None if for_budget and not self.budget_spent else self.files.block

    @property
    def lock_is_ours(self) -> bool:
        return self.files.lock is not None and self.files.lock.stamp in self.history.stamps

    @property
    def done(self) -> bool:
        return self.files.claim is not None and self.history.verified_claim == claim_digest(self.files.claim)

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
    return " ".join([word for word in agent.command if not word.startswith("-")][:2]) if agent.command else agent.use


def reconciled(counted: Counted | None, in_file: Count | None) -> Counted | None:
    """The record counts runs, but a figure that someone has edited in the task file wins."""
    if in_file is None:
        return counted
    if counted is None:
        return Counted(in_file, in_file)
    used = counted.count.used if in_file.used == counted.seen.used else in_file.used
    limit = counted.count.limit if in_file.limit == counted.seen.limit else in_file.limit
    return Counted(Count(used, limit), in_file)
