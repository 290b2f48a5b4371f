"""A lane's worktree and its branch, where the agent works and unlanded work waits."""

import os
import shutil
import tempfile
from collections.abc import Mapping

from lanes.facts import Synced
from lanes.history import History
from lanes.model import LaneSpec
from lanes.repo import Repo
from runners.replay import Conflict, Replayer
from runners.worktree import Worktree, within

_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class Workspace(Worktree):
    def __init__(self, repo: Repo, spec: LaneSpec, slot: int = 0) -> None:
        super().__init__(repo, f"{spec.name}-{slot}")
        self.spec, self.slot = spec, slot
        self.branch = f"loop/{spec.name}/{slot}"
        self.replayer = Replayer(repo.git, spec)
        self.set_aside: list[str] = []  # the refs of work that `gather` had to take out
        self.renumbered: dict[str, str] = {}  # knowledge entries that the last `sync` moved, old id to new

    def head(self) -> str:
        return self.git("rev-parse", "HEAD")

    def gather(self, base: str) -> None:
        """Make it a sound worktree on its own branch, whatever was done to it. No agent may be in it."""
        (self.repo.common_dir / f"refs/heads/{self.branch}.lock").unlink(missing_ok=True)
        tip = self.repo.git.resolve(f"refs/heads/{self.branch}")
        if not self.exists():
            self.create(tip or base)
        self.clear_stale_locks()
        for marker, operation in _OPERATIONS.items():
            if (self.git_dir / marker).exists():
                self.set_aside.append(self.save())
                if self.git.attempt(operation, "--abort").status:
                    self.git.attempt(operation, "--quit")
        if self.git.attempt("symbolic-ref", "--quiet", "HEAD").text != f"refs/heads/{self.branch}" or not tip:
            self._return_to_branch(tip, base)

    def _return_to_branch(self, tip: str | None, base: str) -> None:
        head = self.git.resolve("HEAD") or tip or base
        if tip and (self.git.contains(tip, head) or self.git.contains(base, head)):
            # It only went to look at something, so its work is on the branch.
            if self.git.attempt("checkout", "--quiet", "--detach", tip).status:
                self.set_aside.append(self.reset_to(tip))
            head = tip
        elif tip and not self.git.contains(head, tip):
            self.set_aside.append(self.pin(tip))
        self.git("update-ref", f"refs/heads/{self.branch}", head)
        self.git("symbolic-ref", "HEAD", f"refs/heads/{self.branch}")

    def uncommitted(self) -> list[str]:
        """Work that is not committed. What set-up made is none."""
        not_work = {*self.litter(), self.spec.paths.lock, *self.spec.paths.blocked}
        return [path for path in self.git.dirty_paths() if path not in not_work]

    def stage(self, env: Mapping[str, str] | None = None) -> None:
        durable = self.provision().durable
        # Each folder of dependencies is named once. git refuses a pathspec for an ignored path, even to exclude it.
        litter = {next((folder for folder in durable if within(path, (folder,))), path) for path in self.litter()}
        pathspecs = os.fsencode("\0".join([".", *(f":(exclude,literal){path}" for path in litter)]))
        add = ("add", "--all", "--pathspec-from-file=-", "--pathspec-file-nul")
        # A nested repository without a commit cannot be added, and must not keep the rest from being saved.
        if self.git.attempt(*add, "--ignore-errors", stdin=pathspecs, env=env).status > 1:
            self.git(*add, stdin=pathspecs, env=env)

    def snapshot(self) -> str:
        """A commit of everything here, made without touching the branch, the index or a file."""
        head = self.head()
        if not self.uncommitted():
            return head
        with tempfile.TemporaryDirectory() as folder:
            index = {"GIT_INDEX_FILE": f"{folder}/index"}
            if (self.git_dir / "index").exists():
                shutil.copy2(self.git_dir / "index", index["GIT_INDEX_FILE"])
            self.stage(index)
            tree = self.git("write-tree", env=index)
        message = f"Uncommitted work of lane {self.spec.name}"
        return self.git("commit-tree", "-m", message, "-p", head, tree, env=self.repo.git.identity)

    def pin(self, commit: str) -> str:
        ref = f"refs/loop/saved/{self.spec.name}/{commit[:12]}"
        self.repo.git("update-ref", ref, commit)
        return ref

    def save(self) -> str:
        return self.pin(self.snapshot())

    def differs_from(self, snapshot: str) -> bool:
        """Whether more than bookkeeping has changed since."""
        then = self.replayer.tree(snapshot)
        return self.replayer.without_bookkeeping(self.replayer.tree(self.snapshot()), then) != then

    def commit_path(self, path: str, message: str) -> None:
        """Commit an edit of the engine's own."""
        if self.git.dirty_paths(path):
            self.git.attempt("add", "--all", "--", path)
            if self.git.attempt("diff", "--cached", "--quiet", "--", path).status:
                self.git("commit", "--quiet", "--no-gpg-sign", "-m", message, "--", path, env=self.repo.git.identity)

    def reset_to(self, commit: str) -> str:
        """Discard all work above the commit, and return where it is saved."""
        saved = self.save()
        self.stage()
        self.git("reset", "--quiet", "--hard", commit)
        return saved

    def sync(self, base: str, history: History) -> tuple[Synced, list[str]]:
        """Rebase on the base, uncommitted files included. If that conflicts, change nothing and name the paths."""
        landed = [commit for commit in history.landed_commits if self.git.contains("HEAD", commit)]
        self.renumbered = {}
        try:
            onto, moved, conflicts = base, self._rebase(base, landed), []
        except Conflict as conflict:
            onto = history.workspace.onto if history.workspace else base
            moved, conflicts = {}, conflict.paths or ["a renamed folder"]
        commits = int(self.git("rev-list", "--count", "--no-merges", "HEAD", "--not", base, *landed))
        candidates = {run: moved[each.commit] for run, each in history.candidates.items() if each.commit in moved}
        return Synced(os.fspath(self.path), onto, commits, len(self.uncommitted()), candidates), conflicts

    def _rebase(self, base: str, landed: list[str]) -> dict[str, str]:
        """Returns where each commit that moved now is."""
        head, snapshot = self.head(), self.snapshot()
        replayed = self.replayer.replay(base, head, landed=landed, snapshot=snapshot if snapshot != head else None)
        if replayed.tip != head:
            tree = replayed.carried
            if tree or replayed.dropped:
                self.pin(snapshot)
            self.stage()
            self.git("read-tree", "--reset", "-u", tree or replayed.tip)
            self.git("reset", "--quiet", "--mixed", replayed.tip)
            self.renumbered = replayed.renumbered
        return {old: new for old, new in replayed.moved.items() if old != new}
