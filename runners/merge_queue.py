"""The merge queue: one lane at a time rebases, checks, and lands the very commit that it checked."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from lanes.facts import REPOSITORY, BasePassed, Checked, Landing
from lanes.files import FileCache
from lanes.globs import matches
from lanes.lane import retro_claim
from lanes.locks import Lock
from lanes.model import Notice
from runners.base_branch import BaseBranch
from runners.books import Books
from runners.duty import Duty
from runners.replay import Replayed, Replayer
from runners.shell import Red, Shell
from runners.worktree import Worktree


@dataclass(frozen=True)
class FalseClaim:
    summary: str
    report: str


class MergeQueue:
    def __init__(self, duty: Duty) -> None:
        self.duty, self.git = duty, duty.repo.git
        self.base = BaseBranch(duty.repo, duty.site.base)
        self.worktree = Worktree(duty.repo, "_queue")

    @contextmanager
    def turn(self) -> Iterator[None]:
        """All else here needs the turn."""
        lock = Lock(self.duty.repo.state_dir / "landing.lock")
        if not lock.take():
            self.duty.announce("verifying", "in the merge queue, behind another lane")
            self.duty.wait_for(lock.take)
        try:
            yield
        finally:
            lock.release()

    def check_base(self) -> Red | None:
        duty, tip = self.duty, self.base.tip()
        recipe = (tip, duty.lane.setup, duty.lane.checks, duty.lane.policy.env, duty.lane.policy.copy)
        digest = hashlib.sha256(repr(recipe).encode()).hexdigest()
        if duty.record.history(REPOSITORY).base_passed == digest:
            return None
        red = self.check(tip, "", "base check")
        if red is None:
            duty.record.add(REPOSITORY, BasePassed(digest))
        return red

    def rebase(self, onto: str, source: str) -> Replayed:
        duty = self.duty
        duty.keep_count()
        history = duty.history()
        # Writing the count into a file that the operator is editing would hold up the landing.
        count = history.counted.count if history.counted and not self.base.has_edits(duty.spec.paths.task) else None
        return Replayer(self.git, duty.spec).replay(onto, source, landed=history.landed_commits, books=Books(count))

    def check(self, commit: str, run: str, purpose: str = "check") -> Red | None:
        self.worktree.show_only(commit, self.duty.site.toolchain.caches)
        shell = Shell(self.duty, self.worktree, run)
        return shell.set_up() or shell.all_of(self.duty.lane.checks, purpose)

    def claim_in(self, old: str, new: str) -> Notice | None:
        """The done claim that this change makes. The commit must have been checked."""
        paths = self.duty.spec.paths
        changed = self.git.changed_paths(old, new)
        files = self.duty.layout.read(self.worktree.path, paths, FileCache())
        if files.claim and files.claim.path in changed:
            return files.claim
        return retro_claim(paths) if paths.task in changed and self.git.file(new, paths.task) is None else None

    def disprove(self, old: str, new: str, run: str) -> FalseClaim | None:
        """Test a done claim against the contract on the base, which the run could not have edited."""
        duty = self.duty
        if not duty.history().progressed and not self.is_progress(old, new):
            summary = "the task has landed no change"
            return FalseClaim(summary, f"It is not done: {summary} beyond the loop's own notes.")
        required = dict.fromkeys((*duty.lane.policy.done_when, *self.contract_in(old)))
        lines = [line for line in required if line not in duty.lane.checks]
        red = Shell(duty, self.worktree, run).all_of(lines, "done check")
        return FalseClaim(red.summary, red.report) if red else None

    def contract_in(self, commit: str) -> tuple[str, ...]:
        """The commands that the task says must pass for it to be done."""
        return self.duty.layout.commands_in(self.git.file(commit, self.duty.spec.paths.task) or b"")

    def is_progress(self, old: str, new: str) -> bool:
        return any(not matches(path, self.duty.spec.paths.notes) for path in self.git.changed_paths(old, new))

    def land(self, run: str, source: str, checked: Checked) -> bool:
        """False when the base has moved, and the work must be checked again."""
        old, new = checked.old, checked.new
        self.base.require_clear(old, new)
        self.duty.go_on()
        landing = Landing(run, source, checked, self.is_progress(old, new))
        if self.duty.history().landing != landing:
            self.duty.add(landing)
        return self.base.advance(old, new)
