"""Manages a worker's clone and branch, where the agent works and unlanded work waits."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from msgspec import structs

from lanes.layouts.base import Layout
from lanes.layouts.shared import block_file
from lanes.layouts.shared.file_editor import LaneFileEditor
from lanes.model.types import BlockRequest, LaneSpec
from lanes.model.worker_names import clone_name_of
from lanes.record.facts import WorkspaceSynced
from lanes.record.histories.worker import WorkerHistory
from lanes.record.store import Record
from lanes.repo.commit_style import styled
from lanes.repo.paths import Repo
from lanes.repo.trailers import BOOKKEEPING_TRAILER
from lanes.util.files import read_text, write_text
from lanes.util.masking import knows_secrets, mask_added
from runners.git.base_branch import BaseBranch
from runners.git.merging.rebase import RUN_COMMITTER, RebaseConflict, Rebaser
from runners.git.trees import TreeChanges
from runners.sandbox.policy import Sandbox
from runners.workspace.base import Workspace
from runners.workspace.carried.files import CarriedFiles, carried_contents, write_into_clone
from runners.workspace.carried.versions import Contents
from runners.workspace.clones.clone import Clone
from runners.workspace.clones.inheritance import ignore_pattern
from runners.workspace.clones.kept_files import KeptFiles, keep_work_outside_git, move_out
from runners.workspace.clones.relocation import adopt_after_move
from runners.workspace.clones.setup_state import is_within
from runners.workspace.lane_branch import LaneBranch
from runners.workspace.unfit_files import find_unfit_files, mask_loop_files
from runners.workspace.unused import save_stray_commits, stray_branch_tips

_REBASING = "loop-tui-rebasing"  # in the git folder while a rebase writes files; names the old head and work commit
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class CloneWorkspace(Clone, Workspace):
    """A workspace that is the worker's own clone, on its own branch.

    Every commit that a method returns has been copied into the repository.
    """

    def __init__(self, record: Record, spec: LaneSpec, base: BaseBranch, sandbox: Sandbox) -> None:
        super().__init__(record.repo, clone_name_of(spec.name), sandbox, is_for_agent=True)
        self.record, self.spec, self.branch = record, spec, spec.branch
        self.rebaser = Rebaser(self.repo.git, spec)
        self.carried = CarriedFiles(self.repo, spec, self.git, base)
        self.saved_refs: list[str] = []  # the refs of work that had to be taken off the branch
        self.unfit_files: dict[str, str] = {}  # what `repair` has kept out of git, with the reason for each
        self.displaced: list[KeptFiles] = []  # nested repositories that had to make way for the base's files
        self.foreign_tips: list[str] = []  # of the commits from elsewhere that `repair` has found on the branch
        self.renumbered: dict[str, str] = {}  # lessons that the last `sync` renumbered, old id to new
        self._ref, self._base = f"refs/heads/{spec.branch}", base
        self._lane_branch = LaneBranch(self.repo, spec)
        self._carried_at_start: Contents | None = None

    @staticmethod
    def prompt_rules(lane: str, branch: str, base: str | None) -> tuple[str, ...]:
        return (
            f"You are in a private clone of the repository, on `{branch}`. Stay in this folder, and end on this "
            "branch: only its commits count.",
            f"Commit as you go. Do not pull or push: the runner lands your commits on `{base}`, and marks each "
            f"with the trailer `Lane: {lane}`.",
            "Loop files that git does not track here need no commit: edit them, and the runner carries them back.",
        )

    @staticmethod
    def check_procedure(base: str | None) -> str:
        return f"rebased on `{base}` in a clean checkout, and land"

    @staticmethod
    def commit_marker_variables(run: str) -> dict[str, str]:
        return {"GIT_COMMITTER_NAME": RUN_COMMITTER + run}  # a landing rewrites it

    @staticmethod
    def write_block(layout: Layout, editor: LaneFileEditor, request: BlockRequest, now: float) -> None:
        editor.write(editor.paths.blocked[0], block_file.format_block(request))

    @staticmethod
    def is_work_submitted(commits: Sequence[str]) -> bool:
        return True  # the engine commits what the agent leaves uncommitted

    @staticmethod
    def copy_files_for_review(repo: Repo, worker: str, folder: Path) -> None:
        write_into_clone(repo, folder, carried_contents(repo, worker))

    def head(self) -> str:
        return self.take_out(super().head())

    def make_work_commit(self) -> str:
        return self.take_out(super().make_work_commit())

    def save_commit(self, commit: str) -> str:
        """Keep the commit under `refs/loop/saved`, without carried files, and return the ref.

        Known secrets are masked in a commit of uncommitted files, since that one is ours.
        """
        git, trees, head = self.repo.git, self.rebaser.trees, self.head()
        if knows_secrets() and commit != head and git.resolve(f"{commit}^") == head:
            masked: TreeChanges = {
                path: trees.write_blob(new, mask_added(trees.read(old), trees.read(new)))
                for path, (old, new) in trees.differences(head, commit).items()
                if new.is_regular and mask_added(trees.read(old), trees.read(new)) != trees.read(new)
            }
            if masked:
                tree = trees.edit(trees.tree_of(commit), masked)
                commit = git("commit-tree", "-m", "Uncommitted work", "-p", head, tree, env=git.fallback_identity)
        if self.carried.paths:
            commit = self.rebaser.without_paths(commit, [git.resolve(self._base.ref) or head], self.carried.paths)
        return super().save_commit(commit)

    def save_other_branches(self) -> None:
        """Save the commits that the agent made on other branches, which the next `sync` may overwrite."""
        for commit in stray_branch_tips(self):
            if not self.repo.git.has_commit(commit):
                self.saved_refs.append(self.save_commit(self.take_out(commit)))

    def begin_run(self) -> str:
        """Return a commit of the files before the agent starts, for `changed_since`."""
        self._carried_at_start = self.carried.contents
        return self.make_work_commit()

    def changed_since(self, snapshot: str) -> list[str]:
        before, after = self._carried_at_start or {}, self.carried.contents
        return [*super().changed_since(snapshot), *(path for path in after if after[path] != before.get(path))]

    def repair(self, base: str) -> None:
        history = self.record.history(self.spec.name)
        if history.workspace and history.workspace.workdir:
            adopt_after_move(self, Path(history.workspace.workdir))
        is_new, last_tip = not (self.path / ".git").exists(), self._lane_branch.tip()
        self.ensure(last_tip or base)
        if is_new:
            self.carried.restore()
        (self.git_dir / f"{self._ref}.lock").unlink(missing_ok=True)
        self._undo_interrupted_rebase()
        self.carried.collect()
        self._exclude_unfit_files()
        for marker, operation in _OPERATIONS.items():
            if (self.git_dir / marker).exists():
                self.saved_refs.append(self.save_work())
                if self.git.try_run(operation, "--abort").status:
                    self.git.try_run(operation, "--quit")
        tip = self.git.resolve(self._ref)
        if Repo(self.path).current_branch() != self.branch or not tip:
            self._return_to_branch(tip or last_tip, base)
        foreign = self._mark_foreign_commits(base, history)
        self._take_carried_files_out_of_commits([base, *history.landed_commits, *foreign])
        self.carried.restore()
        self._publish()

    def _exclude_unfit_files(self) -> None:
        """Have git ignore the new files that do not belong in a repository. Each is judged again every time."""
        self.inheritance.update_ignore_patterns(extra=())
        uncommitted = self.uncommitted_paths()
        mask_loop_files(self.git, self.spec, uncommitted)
        self.unfit_files = find_unfit_files(self.git, uncommitted)
        if self.unfit_files:
            self.inheritance.update_ignore_patterns(extra=map(ignore_pattern, self.unfit_files))
            self._unstage(self.unfit_files)

    def _unstage(self, paths: Iterable[str]) -> None:
        names, flags = os.fsencode("\0".join(paths)), ("--pathspec-from-file=-", "--pathspec-file-nul")
        self.git("--literal-pathspecs", "reset", "--quiet", "--no-refresh", *flags, stdin=names)

    def _take_carried_files_out_of_commits(self, excluded: list[str]) -> None:
        if self.carried.paths:
            head = self.head()
            known = list(filter(self.repo.git.has_commit, excluded))
            if (rewritten := self.rebaser.without_paths(head, known, self.carried.paths)) != head:
                self.git("update-ref", self._ref, rewritten)
            self._unstage(self.carried.paths)

    def _publish(self) -> None:
        """Move the worker's branch in the repository to the clone's, first taking in what the operator did to it."""
        moved, published = self._lane_branch.moved_by_operator(), self._lane_branch.published()
        if moved and published and not self.repo.git.contains(moved, published):  # they have dropped commits
            self.saved_refs.append(self.save_work())
            try:
                self._rebase(moved, [published])
            except RebaseConflict:
                self.reset_to(moved)
        elif moved and self.git.try_run("merge", "--quiet", "--ff-only", moved).status:
            self.saved_refs.append(self.save_commit(moved))
        self._lane_branch.move_to(self.head())

    def _mark_foreign_commits(self, base: str, history: WorkerHistory) -> tuple[str, ...]:
        """Record the commits from elsewhere that a run has put on the branch, so that they never land. Return the tips.

        Also save the branch's earlier tip if the run has rewritten or dropped it.
        """
        earlier, git = self._lane_branch.published(), self.repo.git
        if earlier is None or history.workspace is None or earlier == self.head():
            return ()
        is_unlanded = not any(git.contains(each, earlier) for each in (base, *history.landed_commits))
        if is_unlanded and not git.contains(self.head(), earlier):
            self.save_commit(earlier)
        if not (tips := self._find_foreign_tips(base, earlier)):
            return ()
        self.foreign_tips += tips
        if is_unlanded and any(git.contains(tip, earlier) for tip in tips):
            # All below a foreign tip is left out of a landing, and here that would be the lane's own earlier work.
            self.saved_refs.append(self.save_work())
            self.reset_to(earlier)
            return ()
        foreign = (*history.workspace.foreign, *tips)
        self.record.add(self.spec.name, structs.replace(history.workspace, foreign=foreign, moved={}))
        return tips

    def _find_foreign_tips(self, base: str, earlier_tip: str) -> tuple[str, ...]:
        """Return the newest commits above `earlier_tip` that came from another branch or repository."""
        commits = self.git("log", "--format=%H %cn", "HEAD", "--not", base, earlier_tip, "--").splitlines()
        # An agent may have pushed its own commits, which does not make them another's.
        unmarked = {row.partition(" ")[0] for row in commits if not row.partition(" ")[2].startswith(RUN_COMMITTER)}
        if not unmarked:
            return ()
        fetched = [row.partition("\t")[0] for row in (read_text(self.git_dir, "FETCH_HEAD") or "").splitlines()]
        tracked = self.git.try_run("rev-parse", "--remotes").text.split()
        others = {*self.inheritance.mirrored_refs().values(), *fetched, *tracked}
        exclusions = "".join(f"^{commit}\n" for commit in (base, *others)).encode()
        foreign = unmarked - {*self.git("rev-list", "--ignore-missing", "--stdin", "HEAD", stdin=exclusions).split()}
        return tuple(self.git("merge-base", "--independent", *foreign).split()) if foreign else ()

    def _undo_interrupted_rebase(self) -> None:
        """Restore the files from before an interrupted rebase. Half-written ones would otherwise count as work."""
        head, _, snapshot = (read_text(self.git_dir, _REBASING) or "").partition(" ")
        if head and head == self.git.resolve("HEAD") and self.git.has_commit(snapshot):
            self.saved_refs.append(self.save_work())
            self._check_out_files(snapshot, head)
        (self.git_dir / _REBASING).unlink(missing_ok=True)

    def _check_out_files(self, files: str, head: str) -> None:
        """Set the working files to the tree `files`, and HEAD and the index to `head`."""
        self._make_way_for(files)
        self.stage()
        self.git("read-tree", "--reset", "-u", files)
        self.git("reset", "--quiet", "--mixed", head)
        self.carried.restore()

    def _make_way_for(self, files: str) -> None:
        """Move out each untracked nested repository where the tree `files` has files. No commit has its files."""
        nested = [path.rstrip("/") for path in self.setup.unignored_files() if path.endswith("/")]
        kinds = {path: self.repo.git.try_run("cat-file", "-t", f"{files}:{path}").text for path in nested}
        if kept := move_out(self, [path for path in nested if kinds[path] in ("tree", "blob")]):
            self.displaced.append(kept)

    def _return_to_branch(self, tip: str | None, base: str) -> None:
        """Put HEAD back on the worker's branch. A HEAD that continues it becomes its tip; any other is saved."""
        head = self.git.resolve("HEAD") or tip or base
        if tip and not self.git.contains(head, tip):
            is_known = self.git.contains(tip, head) or self.git.contains(base, head)
            if not is_known or self.git.try_run("checkout", "--quiet", "--detach", tip).status:
                self.saved_refs.append(self.save_work())
                self.reset_to(tip)
            head = tip
        self.git("update-ref", self._ref, head)
        self.git("symbolic-ref", "HEAD", self._ref)

    def non_work_paths(self) -> set[str]:
        return {*self.setup.unignored_products(), *self.carried.paths, *super().non_work_paths()}

    def paths_not_to_stage(self) -> set[str]:
        durable = self.setup.load().durable
        # Each folder of dependencies is named once. git refuses a pathspec for an ignored path, even to exclude it.
        products = self.setup.unignored_products()
        carried = (
            self.git.dirty_paths(*(f":(literal){path}" for path in self.carried.paths)) if self.carried.paths else ()
        )
        return {*carried, *(next((each for each in durable if is_within(path, (each,))), path) for path in products)}

    def edit_files_before_run(self, message: str) -> AbstractContextManager[LaneFileEditor]:
        """With a journal, commit nothing yet, so that the entry which announces the run is in the agent's commit."""
        return self._edit_without_commit() if self.spec.paths.journals else self.edit_files(message)

    @contextmanager
    def _edit_without_commit(self) -> Iterator[LaneFileEditor]:
        editor = LaneFileEditor(self.path, self.spec.paths, self.repo.root)
        yield editor
        self.carried.exchange_with_checkout(editor.changed_paths)

    def persist_edits(self, paths: Sequence[str], message: str) -> None:
        """Commit the edits, marked as bookkeeping.

        Between runs, an edit to a carried file goes straight to the checkout, unless it has unlanded changes too.
        """
        if not paths:
            return
        waiting = self.carried.changed_paths()
        self.carried.collect(edited_by_engine=paths)
        if not self.record.history(self.spec.name).open_runs:
            self.carried.write_through([path for path in paths if path in self.carried.paths and path not in waiting])
        inside = [path for path in paths if not (path.startswith(("/", "../")) or path in self.carried.paths)]
        if dirty := self.git.dirty_paths(*inside) if inside else []:
            self.git.try_run("add", "--all", "--", *dirty)
            if staged := self.git.list_paths("diff", "--cached", "-z", "--name-only", "--no-renames", "--", *dirty):
                self.git(
                    "commit",
                    "--quiet",
                    "--no-gpg-sign",
                    "-m",
                    styled(self.repo.git, message),
                    "-m",
                    BOOKKEEPING_TRAILER,
                    "--",
                    *staged,
                    env=self.repo.git.fallback_identity,
                )

    def file_before_work(self, base: str, path: str) -> bytes | None:
        return self.carried.in_checkout(path) if path in self.carried.paths else self.repo.git.read_file(base, path)

    def landable_commit(self) -> str:
        return self.make_work_commit()

    def reset_to(self, commit: str) -> None:
        """Set HEAD and the files to the commit. The caller must have saved the work."""
        self.stage()
        self.git("reset", "--quiet", "--hard", commit)
        self.carried.restore()

    def replace_branch(self, commit: str) -> None:
        """Set the branch and the files to a commit of the repository. The caller must have saved the work."""
        self.prefetch(commit)
        self.reset_to(commit)
        self._lane_branch.move_to(commit)

    def discard(self, commit: str, last_kept_run: str | None) -> tuple[str, list[KeptFiles]]:
        """Remove the clone, so that the next run has a new one at `commit`. Return where all that it held is now."""
        saved = self.save_work()
        self.saved_refs += save_stray_commits(self, self.spec.lane)
        kept = [keep_work_outside_git(self, self.carried.paths), self.carried.discard_after(last_kept_run)]
        self.remove()
        self._lane_branch.move_to(commit)
        return saved, list(filter(None, kept))

    def sync(self, base: str, history: WorkerHistory) -> tuple[WorkspaceSynced, list[str]]:
        """Rebase onto the base, including uncommitted files. Return the new state and the conflicting paths.

        After a conflict nothing has changed.
        """
        self.prefetch(base)
        head = self.head()
        landed = [commit for commit in history.landed_commits if self.repo.git.contains(head, commit)]
        self.renumbered = {}
        try:
            onto, moved, conflicts = base, self._rebase(base, landed), []
        except RebaseConflict as conflict:
            onto = history.workspace.onto if history.workspace else base
            moved, conflicts = {}, conflict.paths or ["a renamed folder"]
        self._publish()
        self.carried.forget_runs_except(history.candidates)
        self.carried.refresh(lambda path: path in self.repo.git.changed_paths(onto, self.make_work_commit()))
        commits = self._count_commits_above(base, *landed)
        files = len(self.uncommitted_paths()) + len(self.carried.changed_paths())
        self.inheritance.update_refs({f"refs/heads/{self._base.name}": self._base.tip()})
        if history.workspace and history.workspace.onto not in landed and not conflicts:
            moved |= self._find_moved_candidates(base, history)
        candidates = {run: moved[each.commit] for run, each in history.candidates.items() if each.commit in moved}
        foreign = history.workspace.foreign if conflicts and history.workspace else ()
        return WorkspaceSynced(os.fspath(self.path), onto, commits, files, candidates, foreign), conflicts

    def _find_moved_candidates(self, base: str, history: WorkerHistory) -> dict[str, str]:
        """Return where held commits are now, after a rebase that a crash kept from being recorded.

        Left where they were, they would bring along the old version of the work that they were built on.
        """
        git, rebaser = self.repo.git, self.rebaser
        by_tree = {rebaser.tree(commit): commit for commit in git.commits_between(base, self.head())}
        moved = {}
        for held in (each.commit for each in history.candidates.values() if git.has_commit(each.commit)):
            with suppress(RebaseConflict, KeyError):
                moved[held] = by_tree[rebaser.tree(rebaser.rebase(base, held, landed=history.landed_commits).tip)]
        return {old: new for old, new in moved.items() if old != new}

    def _count_commits_above(self, *excluded: str) -> int:
        if (head := self.head()) in excluded:
            return 0
        count = ("rev-list", "--count", "--no-merges", head, "--not", *excluded)
        return int(self.repo.git.run_cached([head, *excluded], *count))

    def _rebase(self, base: str, landed: list[str]) -> dict[str, str]:
        """Rebase the branch and its files, and return the new id of each commit that moved."""
        head, snapshot = self.head(), self.make_work_commit()
        rebased = self.rebaser.rebase(base, head, landed=landed, snapshot=snapshot if snapshot != head else None)
        if rebased.tip != head:
            tree = rebased.uncommitted_tree
            if tree or rebased.has_dropped_commits or self.foreign_tips:
                self.save_commit(snapshot)
            write_text(self.git_dir / _REBASING, f"{head} {snapshot}")
            if snapshot == head:
                self._make_way_for(rebased.tip)
                self.git("reset", "--quiet", "--hard", rebased.tip)
                self.carried.restore()
            else:
                self._check_out_files(tree or rebased.tip, rebased.tip)
            (self.git_dir / _REBASING).unlink()
            self.renumbered = rebased.renumbered
        return {old: new for old, new in rebased.moved.items() if old != new}
