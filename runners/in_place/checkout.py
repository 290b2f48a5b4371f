"""The operator's checkout as a lane's workplace. The engine commits nothing here, and resets nothing."""

import os
from collections.abc import Sequence
from itertools import pairwise

from lanes.facts import Entered, Synced
from lanes.globs import matches
from lanes.history import History
from lanes.model import LaneSpec
from lanes.record import Record
from runners.replay import RUN_COMMITTER, Replayer
from runners.workplace import Workplace

_REFLOG_READ = 2000


class Checkout(Workplace):
    def __init__(self, record: Record, spec: LaneSpec, branch: str) -> None:
        super().__init__(record.repo, record.repo.root)
        self.record, self.spec, self.branch, self.slot = record, spec, branch, 0
        self.replayer = Replayer(self.git, spec)

    def gather(self, base: str) -> None:
        """What is amiss here may be the operator's doing, and is theirs to mend."""

    def keep(self, paths: Sequence[str], message: str) -> None:
        """The edit stays uncommitted, for the next run or the operator to commit."""

    def origin(self, base: str) -> str:
        entered = self.record.history(self.spec.name).entered
        return entered.snapshot if entered else self.head()

    def offer(self) -> str:
        return self.head()

    def look_over(self, history: History, tip: str) -> Synced:
        """Which of the commits up to `tip`, and of the uncommitted files, are the lane's and not yet accepted."""
        known = history.workspace if history.workspace and history.workspace.in_place else None
        pending, loose = list(known.pending if known else ()), set(known.loose if known else ())
        found = known.found if known and (pending or loose) else ""
        if entered := history.entered:
            pending += self.commits_of(entered, tip)
            operators = self.git.changed_paths(entered.head, entered.snapshot)
            touched = {*self.changed_since(entered.snapshot), *set(self.uncommitted()).difference(operators)}
            loose |= {path for path in touched if not matches(path, self.spec.paths.notes)}
            found = found or entered.snapshot
        landed = history.landed_source
        pending = [
            commit
            for commit in dict.fromkeys(pending)
            if self.git.contains(tip, commit) and not (landed and self.git.contains(landed, commit))
        ]
        still_loose = tuple(sorted(loose.intersection(self.uncommitted()))) if loose else ()
        return self.synced(tip, tuple(pending), still_loose, found)

    def synced(self, tip: str, pending: tuple[str, ...], loose: tuple[str, ...], found: str) -> Synced:
        onto = self.git.resolve(f"{pending[0]}^") or tip if pending else tip
        return Synced(os.fspath(self.path), onto, len(pending), len(loose), {}, True, pending, loose, found)

    def commits_of(self, entered: Entered, tip: str) -> list[str]:
        """The commits since the run began, less those that the reflog shows someone else to have brought in."""
        commits = self.git("rev-list", "--reverse", "--first-parent", tip, "--not", entered.head).split()
        if not commits:
            return []
        log = self.git.attempt("log", "-g", f"-{_REFLOG_READ}", "--format=%H %gs", f"refs/heads/{self.branch}", "--")
        entries = [line.partition(" ")[::2] for line in log.text.split("\n")]
        ours: set[str] = set()
        for (commit, action), (previous, _) in pairwise(entries):
            if commit == entered.head and not action.startswith(RUN_COMMITTER):
                break
            if action.startswith(RUN_COMMITTER + entered.run):
                ours.update(self.git.commits(previous, commit))
        # An agent in a container leaves no mark, and no commit may go unjudged for that.
        return [commit for commit in commits if commit in ours] or commits
