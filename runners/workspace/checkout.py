"""Uses the operator's checkout as a lane's workspace. The engine never commits or resets in it."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path

from msgspec import structs

from lanes.layouts.base import Layout
from lanes.layouts.shared.file_editor import LaneFileEditor
from lanes.model.types import BlockRequest, LaneSpec
from lanes.record.facts import CheckoutEntered, WorkspaceSynced
from lanes.record.histories.worker import WorkerHistory
from lanes.record.store import Record
from lanes.repo.paths import Repo
from lanes.util.files import list_names, write_bytes
from lanes.util.globs import matches
from runners.git.merging.rebase import RUN_COMMITTER, Rebaser
from runners.git.rewrites import find_successors
from runners.hooks.operator_files import OPERATOR_FILES, OperatorFiles
from runners.workspace.base import Workspace
from runners.workspace.clones.setup_state import CACHES
from runners.workspace.untracked_copies import UntrackedCopies

_MAX_REFLOG_ENTRIES = 2000
_MAX_LISTED_FILES = 500  # of one ignored folder; a larger one is listed as a whole
_MADE_BY_TOOLS = (*CACHES, "build", "dist", "target", "coverage", "htmlcov")


class InPlaceWorkspace(Workspace):
    """The operator's checkout as a workspace, in which the lane's work must be told apart from the operator's."""

    def __init__(self, record: Record, spec: LaneSpec, branch: str) -> None:
        super().__init__(record.repo, record.repo.root)
        self.record, self.spec, self.branch = record, spec, branch
        self.rebaser = Rebaser(self.git, spec)
        self.copies_before_run = UntrackedCopies(self.repo, spec.name, "before-run")
        self.copies_during_run = UntrackedCopies(self.repo, spec.name, "during-run")
        self._list_path = self.repo.worker_file(spec.name, OPERATOR_FILES)

    @staticmethod
    def prompt_rules(lane: str, branch: str, base: str | None) -> tuple[str, ...]:
        return (
            f"You are in the operator's own checkout, on `{branch}`. Stay on this branch. Files that you found "
            "uncommitted or ignored may be the operator's: neither discard nor commit them, except the "
            "loop's own notes. "
            "Name your own files to git: no `git add -A`, `git restore .` or `git clean`.",
            f"Nobody commits for you. Commit your work by path, with the trailer `Lane: {lane}`. Do not pull, "
            "push, stash, or rewrite a commit that was there before you.",
        )

    @staticmethod
    def check_procedure(base: str | None) -> str:
        return "checked in a clean copy, and count"

    @staticmethod
    def commit_marker_variables(run: str) -> dict[str, str]:
        return {"GIT_REFLOG_ACTION": RUN_COMMITTER + run}  # the commits are never rewritten, so mark only the reflog

    @staticmethod
    def write_block(layout: Layout, editor: LaneFileEditor, request: BlockRequest, now: float) -> None:
        layout.write_block(editor, request, now)

    @staticmethod
    def is_work_submitted(commits: Sequence[str]) -> bool:
        return bool(commits)

    @staticmethod
    def copy_files_for_review(repo: Repo, worker: str, folder: Path) -> None:
        """Do nothing: in place, the reviewer judges only what is committed."""

    def repair(self, base: str) -> None:
        """Do nothing: a problem in the checkout may be the operator's doing, and is theirs to fix."""

    def persist_edits(self, paths: Sequence[str], message: str) -> None:
        """Leave the edits uncommitted, for the next run or the operator to commit."""

    def file_before_work(self, base: str, path: str) -> bytes | None:
        entered = self.record.history(self.spec.name).checkout_entered
        return self.git.read_file(entered.snapshot if entered else self.head(), path)

    def landable_commit(self) -> str:
        return self.head()

    def untracked_paths(self) -> list[str]:
        """Return the files that are neither committed nor ignored, staged or not. A nested repository is one path."""
        listed = self.git.list_paths("ls-files", "-z", "--others", "--exclude-standard")
        return sorted({path.rstrip("/") for path in (*listed, *self._staged_additions())} - self.non_work_paths())

    def _staged_additions(self) -> list[str]:
        return self.git.list_paths("diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", "HEAD")

    def is_loop_file(self, path: str) -> bool:
        """Return whether the path directs the loop or is written by it."""
        paths = self.spec.paths
        return self._is_lanes_to_write(path) or matches(path, (*paths.inputs, *paths.blueprints))

    def _is_lanes_to_write(self, path: str) -> bool:
        paths = self.spec.paths
        return matches(path, (paths.task, *paths.notes, *paths.own_files, *paths.done, *paths.blocked))

    def operator_files(self) -> OperatorFiles:
        """Return the operator's uncommitted files, as they were listed before the latest run."""
        return OperatorFiles.load(self._list_path)

    def list_and_copy_operator_files(self, leftovers: Collection[str]) -> None:
        """List the operator's uncommitted files, and copy all untracked ones. `leftovers` are those of earlier runs."""
        untracked = self.untracked_paths()
        uncommitted = {path.rstrip("/") for path in self.uncommitted_paths()}
        theirs = {path for path in uncommitted.difference(leftovers) if not self._is_lanes_to_write(path)}
        new = theirs.intersection(untracked)
        loop_files = set(filter(self.is_loop_file, new))
        ignored = {path for path in self._ignored_paths() if not self._is_lanes_to_write(path)}
        listed = OperatorFiles(*map(sorted, (theirs - new, new - loop_files, ignored, loop_files)))
        write_bytes(self._list_path, listed.encode())
        self.copies_during_run.retain(())
        self.copies_before_run.retain(untracked)
        self.copies_before_run.copy(untracked)

    def _ignored_paths(self) -> Iterator[str]:
        """Yield the ignored files that no tool would make again."""
        for path in self.git.list_paths("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"):
            if not any(matches(part, _MADE_BY_TOOLS) for part in path.split("/")[:-1]):
                files = list(islice(self._files_below(path.rstrip("/")), _MAX_LISTED_FILES + 1))
                yield from files if len(files) <= _MAX_LISTED_FILES else [path.rstrip("/")]

    def _files_below(self, path: str) -> Iterator[str]:
        file = self.path / path
        if matches(file.name, _MADE_BY_TOOLS):
            return
        if file.is_symlink() or not file.is_dir():
            yield path
        elif "CACHEDIR.TAG" not in (names := list_names(file)):
            for name in names:
                yield from self._files_below(f"{path}/{name}")

    def make_work_commit(self) -> str:
        """Return a commit of the files, without the operator's untracked ones. It is for comparing, not for a ref."""
        theirs = set(self.operator_files().untracked)
        return self._commit_with([path for path in self.untracked_paths() if path not in theirs])

    def make_tracked_commit(self) -> str:
        """Return a commit of the files that git tracks."""
        return self._commit_with([])

    def save_work(self) -> str:
        """Keep the tracked files and any done claim under a ref. Untracked files stay in the checkout alone."""
        return self.save_commit(
            self._commit_with([path for path in self.untracked_paths() if path in self.spec.paths.done])
        )

    def _commit_with(self, untracked: Sequence[str]) -> str:
        """Return a commit of the tracked files and these, made without touching the branch, the index or any file."""
        head = self.head()
        with tempfile.TemporaryDirectory(dir=self.git_dir) as folder:
            index = {"GIT_INDEX_FILE": f"{folder}/index"}
            if (self.git_dir / "index").exists():
                shutil.copy2(self.git_dir / "index", index["GIT_INDEX_FILE"])
            if unwanted := set(self._staged_additions()).difference(untracked):
                remove = ("update-index", "--force-remove", "-z", "--stdin")
                self.git(*remove, stdin=os.fsencode("\0".join(unwanted)), env=index)
            # A file that cannot be read, or a nested repository without a commit, must not keep the rest out.
            self.git.try_run("add", "--update", "--ignore-errors", env=index)
            if untracked:
                add = ("--literal-pathspecs", "add", "--ignore-errors", "--pathspec-from-file=-", "--pathspec-file-nul")
                self.git.try_run(*add, stdin=os.fsencode("\0".join(untracked)), env=index)
            tree = self.git("write-tree", env=index)
        if tree == self.rebaser.tree(head):
            return head
        message = f"Uncommitted work of lane {self.spec.lane}"
        return self.git("commit-tree", "-m", message, "-p", head, tree, env=self.git.fallback_identity)

    def scan_work(self, history: WorkerHistory, tip: str) -> WorkspaceSynced:
        """Return the lane's work that is not yet accepted: its commits up to `tip`, and its uncommitted files."""
        work = history.workspace
        if not (work and work.in_place):
            work = WorkspaceSynced(os.fspath(self.path), tip, 0, 0, in_place=True)
        if not work.pending:
            work = structs.replace(work, borrowed={})
        if not (work.pending or work.loose):
            work = structs.replace(work, found="", first_run="")
        if history.checkout_entered:
            work = self._with_run(work, history.checkout_entered, tip)
        landed = history.landed_source
        pending = tuple(
            commit for commit in dict.fromkeys(work.pending) if not (landed and self.git.contains(landed, commit))
        )
        work = self._following_rewrites(structs.replace(work, pending=pending, moved={}), history, tip)
        uncommitted = tuple(sorted(set(work.loose).intersection(self.uncommitted_paths()))) if work.loose else ()
        return self.with_pending_work(work, tip, work.pending, uncommitted)

    def _following_rewrites(self, work: WorkspaceSynced, history: WorkerHistory, tip: str) -> WorkspaceSynced:
        """Return `work` with each commit that has left the base replaced by its rewritten form, if it has one."""
        git = self.git
        lost = {old: find_successors(git, old, tip) for old in work.pending if not git.contains(tip, old)}
        if not lost and all(git.contains(tip, each.commit) for each in history.candidates.values()):
            return work
        unproven, originals = list(work.unproven), dict(work.originals)
        for old, successors in lost.items():
            for new, likeness in (each for each in successors if each.commit not in work.pending):
                if likeness == "edited" or old in work.unproven:
                    unproven.append(new)
                elif likeness == "within" or old in work.originals:
                    self.save_commit(old)
                    originals[new] = (*originals.get(new, ()), *work.originals.get(old, (old,)))

        def on_base(commits: Sequence[str]) -> list[str]:
            """Return the present form of these commits, oldest first."""
            found = {new for old in commits for new in ([each.commit for each in lost[old]] if old in lost else [old])}
            return sorted(found, key=lambda commit: -len(git.commits_between(commit, tip)))

        moved, earlier = {}, list[str]()
        for run, candidate in history.candidates.items():
            own = [old for old in work.pending if old not in earlier and git.contains(candidate.commit, old)]
            earlier += own
            if on_base(own) and not git.contains(tip, candidate.commit):
                moved[run] = on_base(earlier)[-1]
        return structs.replace(
            work,
            pending=tuple(on_base(work.pending)),
            unproven=tuple(unproven),
            originals=originals,
            moved=moved,
            red=work.red if on_base(work.pending[-1:]) else "",
        )

    def with_pending_work(
        self, work: WorkspaceSynced, tip: str, pending: tuple[str, ...], uncommitted: tuple[str, ...]
    ) -> WorkspaceSynced:
        """Return `work` with exactly these pending commits and uncommitted files."""
        onto = self.git.resolve(f"{pending[0]}^") or tip if pending else tip
        unproven = tuple(commit for commit in pending if commit in work.unproven)
        return structs.replace(
            work,
            onto=onto,
            commits=len(pending),
            files=len(uncommitted),
            pending=pending,
            loose=uncommitted,
            unproven=unproven,
            originals={commit: olds for commit, olds in work.originals.items() if commit in pending},
            red=work.red if pending else "",
        )

    def operator_paths(self, entered: CheckoutEntered) -> set[str]:
        """Return the tracked paths that had uncommitted edits when the run began, and not by the lane."""
        found = self.git.changed_paths(entered.head, entered.saved) if entered.head != entered.saved else []
        return {path for path in found if path not in entered.loose and not matches(path, self.spec.paths.notes)}

    def paths_changed_by(self, commits: Sequence[str]) -> set[str]:
        return {path for commit in commits for path in self.git.changed_paths(f"{commit}^", commit)}

    def _with_run(self, work: WorkspaceSynced, entered: CheckoutEntered, tip: str) -> WorkspaceSynced:
        """Return `work` with the commits and uncommitted files of the latest run added."""
        commits, marked = self._commits_since(entered, tip)
        # An agent in a container leaves no mark in the reflog, and its commits must still be judged.
        unproven = [] if marked or work.marks_commits else commits
        edited, listed = self.operator_paths(entered), self.operator_files()
        outside_git = {*listed.untracked, *listed.ignored, *listed.loop_files}

        def is_outside_git(path: str) -> bool:
            parts = path.rstrip("/").split("/")
            return any("/".join(parts[:end]) in outside_git for end in range(1, len(parts) + 1))

        borrowed = dict.fromkeys(sorted(edited & self.paths_changed_by(marked)), entered.saved) if edited else {}
        for commit in (*marked, *unproven) if outside_git else ():
            added = self.git.list_paths("diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", f"{commit}^", commit)
            borrowed |= dict.fromkeys(filter(is_outside_git, added), "")
        touched = {*self.changed_since(entered.snapshot), *self.uncommitted_paths()} - edited
        own = (path for path in touched if not (is_outside_git(path) or matches(path, self.spec.paths.notes)))
        return structs.replace(
            work,
            pending=(*work.pending, *marked, *unproven),
            unproven=(*work.unproven, *unproven),
            loose=(*work.loose, *own),
            found=work.found or entered.snapshot,
            first_run=work.first_run or entered.run,
            borrowed=borrowed | work.borrowed,
            marks_commits=work.marks_commits or bool(marked),
        )

    def _commits_since(self, entered: CheckoutEntered, tip: str) -> tuple[list[str], list[str]]:
        """Return all commits since the run began, and those that the reflog attributes to the run.

        The latter include commits that have been rewritten since, as by the operator's `git pull --rebase`.
        """
        commits = self.git("rev-list", "--reverse", "--first-parent", tip, "--not", entered.head).split()
        if not commits:
            return [], []
        log = self.git.try_run(
            "log", "-g", f"-{_MAX_REFLOG_ENTRIES}", "--format=%H %gs", f"refs/heads/{self.branch}", "--"
        )
        entries = [line.partition(" ")[::2] for line in log.text.split("\n")]
        ours: list[str] = []
        for (commit, action), (previous, _) in reversed(list(pairwise(entries))):
            if action.startswith(RUN_COMMITTER + entered.run):
                ours = [
                    each for each in ours if self.git.contains(commit, each) or not self.git.contains(previous, each)
                ]
                ours += self.git.commits_between(previous, commit)
        rewritten = [
            each for each in ours if not (self.git.contains(tip, each) or self.git.contains(entered.head, each))
        ]
        return commits, [*rewritten, *(commit for commit in commits if commit in ours)]
