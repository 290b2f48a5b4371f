"""Rebases a lane's commits in git's object store, so that no working tree is ever left half-way.

Each commit gets its lane's trailer and loses the engine's bookkeeping: the run count, the lock, the block, the lessons'
counts and, in a lane with `workers`, the marks in the plan and its backlog, and an item's edits of the task file.
Bookkeeping therefore never shows as a change or causes a conflict.
"""

from collections.abc import Collection, Sequence
from functools import cached_property

from msgspec import Struct, structs

from lanes.backlogs.ticking import with_marks_of
from lanes.layouts import LAYOUTS
from lanes.model.planning.issue import without_closing_words
from lanes.model.types import LaneSpec
from lanes.repo.git import Git, GitError, split_names
from lanes.repo.trailers import with_trailer
from lanes.util.globs import matches
from lanes.util.text import one_line
from runners.git.bookkeeping import LandingEdits, apply_landing_edits, task_without_bookkeeping
from runners.git.journals import landed_journals, with_journals
from runners.git.merging.lesson_merge import align_lesson_changes, changes_restoring_counts
from runners.git.merging.lesson_renumbering import LessonRenumbering, lesson_files
from runners.git.merging.line_merge import merge_lines
from runners.git.trees import TreeChanges, TreeEditor

RUN_COMMITTER = "loop-tui run "  # starts the committer's name on an agent's own commits, which never land as they are


class RebaseConflict(Exception):
    """A commit does not apply cleanly. `paths` are the files that conflict."""

    def __init__(self, paths: list[str]) -> None:
        self.paths = paths


class SourceCommit(Struct, frozen=True):
    """A commit to be rebased."""

    sha: str
    parents: tuple[str, ...]
    tree: str
    author: dict[str, str]
    committer: str
    message: str


class RebaseResult(Struct):
    """The commits that a rebase produced."""

    tip: str
    commits: list[str] = []
    moved: dict[str, str] = {}  # where each original now is
    has_dropped_commits: bool = False  # some original has no commit of its own
    renumbered: dict[str, str] = {}  # lessons, old id to new
    uncommitted_tree: str | None = None  # the tree with the uncommitted work, if there is any and the tip has moved


class Rebaser:
    """Rebases one lane's commits without using a working tree."""

    def __init__(self, git: Git, spec: LaneSpec) -> None:
        self.git, self.spec, self.layout = git, spec, LAYOUTS[spec.layout]
        self.trees = TreeEditor(git, spec.paths)
        self._landed_journals: dict[str, bytes] = {}  # those that have reached the base ahead of the work

    def rebase(
        self,
        onto: str,
        tip: str,
        *,
        landed: Sequence[str],
        edits: LandingEdits | None = None,
        snapshot: str | None = None,
    ) -> RebaseResult:
        """Rebase the commits of `tip` onto `onto`, skipping those up to `landed`, and apply the landing edits.

        `snapshot` is a child of `tip` that holds uncommitted work. Raise RebaseConflict if the work does not apply.
        """
        excluded = [onto, *(commit for commit in landed if self.git.contains(tip, commit))]
        originals = self._source_commits(tip, excluded)
        uncommitted = self._source_commits(snapshot, [tip]) if snapshot else []
        renumbering = self._renumbering([*originals, *uncommitted], tip, excluded)
        self._landed_journals = {}
        if self.spec.paths.journals and originals and originals[0].parents:
            start, end = self.tree(originals[0].parents[0]), originals[-1].tree
            self._landed_journals = landed_journals(self.trees, self.spec, start=start, end=end, onto=self.tree(onto))
        result = self._rebase_or_squash(originals, tip, excluded, renumbering, edits)
        if edits and (edits.accepted_item or edits.source) and result.tip == onto:  # its work was there already
            tree = apply_landing_edits(self.trees, self.layout, edits, self.tree(onto), self.tree(onto))
            if edits.accepted_item or tree != self.tree(onto):
                subject = f"Accept {one_line(edits.accepted_item or self.spec.paths.item_key, 60)}\n"
                result.tip = self._commit(SourceCommit("", (), "", {}, "", subject), tree, onto)
                result.commits.append(result.tip)
        if result.tip != tip:
            result.renumbered = renumbering.new_ids if renumbering else {}
            if uncommitted:
                self._landed_journals = {}  # uncommitted entries have not landed
                result.uncommitted_tree = self.apply_commit(uncommitted[0], self.tree(result.tip), renumbering)
        return result

    def tree(self, commit: str) -> str:
        return self.trees.tree_of(commit)

    def without_bookkeeping(self, tree: str, reference: str) -> str:
        """Return `tree` with the engine's bookkeeping reset to what it is in `reference`."""
        changes = self._bookkeeping_changes(tree, reference) | changes_restoring_counts(self.trees, tree, reference)
        return self.trees.edit(tree, changes)

    def without_paths(self, tip: str, excluded: list[str], paths: Collection[str]) -> str:
        """Return the history of `tip`, above `excluded`, rewritten so that no commit changes any of the paths."""
        rewritten: dict[str, str] = {}
        for original in self._source_commits(tip, excluded):
            parents = list(dict.fromkeys(rewritten.get(parent, parent) for parent in original.parents))
            parent_tree = self.tree(parents[0]) if parents else self.git("mktree")
            differences = self.trees.differences(parent_tree, original.tree)
            undone = {path: old if int(old.mode) else None for path, (old, _) in differences.items() if path in paths}
            if len(parents) == 1 and undone and len(undone) == len(differences):
                rewritten[original.sha] = parents[0]
            elif undone or tuple(parents) != original.parents:
                rewritten[original.sha] = self.git(
                    *("commit-tree", *(f"-p{parent}" for parent in parents), self.trees.edit(original.tree, undone)),
                    stdin=original.message.encode(errors="surrogateescape"),
                    env=self.git.fallback_identity | original.author | {"GIT_COMMITTER_NAME": original.committer},
                )
        return rewritten.get(tip, tip)

    def _bookkeeping_changes(self, tree: str, reference: str) -> TreeChanges:
        paths, trees = self.spec.paths, self.trees
        ours, theirs = trees.loop_files(tree), trees.loop_files(reference)
        kept = {path: theirs.get(path) for path in (paths.lock, *paths.blocked) if ours.get(path) != theirs.get(path)}
        task = ours.get(paths.task)
        if task and task != theirs.get(paths.task):
            data = task_without_bookkeeping(self.spec, trees.read(task), trees.read(theirs.get(paths.task)))
            kept[paths.task] = trees.write_blob(task, data)
        backlog = ours.get(paths.source)
        if backlog and backlog.is_regular and backlog != theirs.get(paths.source):
            data = with_marks_of(trees.read(backlog), trees.read(theirs.get(paths.source)))
            kept[paths.source] = trees.write_blob(backlog, data)
        return kept

    def _renumbering(self, originals: list[SourceCommit], tip: str, excluded: list[str]) -> LessonRenumbering | None:
        if not originals or not originals[0].parents:
            return None
        onto, end = self.tree(excluded[0]), originals[-1].tree
        knowledge = lesson_files(self.trees.loop_files(end))
        # Work that builds on a landed commit may still use the numbers which that landing changed.
        is_plain = len(excluded) == 1 and all(len(original.parents) == 1 for original in originals)
        reference = self.tree(originals[0].parents[0]) if is_plain else onto
        if knowledge == lesson_files(self.trees.loop_files(reference)):
            return None
        origin = self.git.try_run("merge-base", tip, excluded[0]).text
        start = self.git.try_run("merge-base", tip, *excluded).text if excluded[1:] else origin
        if not origin:
            return None
        return LessonRenumbering(self.trees, origin=self.tree(origin), start=self.tree(start), end=end, onto=onto)

    def _rebase_or_squash(
        self,
        originals: list[SourceCommit],
        tip: str,
        excluded: list[str],
        renumbering: LessonRenumbering | None,
        edits: LandingEdits | None,
    ) -> RebaseResult:
        """Rebase commit by commit, or as one squashed commit if there is a merge or a commit conflicts."""
        onto = excluded[0]
        if all(len(original.parents) <= 1 for original in originals):
            try:
                return self._rebase_each(onto, originals, renumbering, edits)
            except RebaseConflict:
                if len(originals) == 1:
                    raise
        # A merge, or a later commit, may hold the resolution that one commit alone lacks.
        fork = self._fork_point(tip, excluded)
        plain = [original.message.strip() for original in originals if len(original.parents) <= 1]
        squashed = structs.replace(originals[-1], parents=(fork,) if fork else (), message="\n\n".join(plain))
        return structs.replace(self._rebase_each(onto, [squashed], renumbering, edits), has_dropped_commits=True)

    def _fork_point(self, tip: str, excluded: list[str]) -> str | None:
        """Return a commit with all that `tip` has of the excluded histories. Of several sides, that is their merge."""
        fork, *others = self.git.try_run("merge-base", "--all", tip, *excluded).text.split() or [""]
        for other in others:
            merged = self.git.try_run("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", fork, other)
            tree, *conflicts = merged.text.rstrip("\0").split("\0")
            if merged.status:
                raise RebaseConflict(conflicts)
            fork = self.git(
                "commit-tree", "-m", "scratch", "-p", fork, "-p", other, tree, env=self.git.fallback_identity
            )
        return fork or None

    def _rebase_each(
        self,
        onto: str,
        originals: list[SourceCommit],
        renumbering: LessonRenumbering | None,
        edits: LandingEdits | None,
    ) -> RebaseResult:
        start = tree = self.tree(onto)
        trees = []
        for original in originals:
            tree = self.apply_commit(original, tree, renumbering)
            trees.append(tree)
        if tree == start:
            return RebaseResult(
                onto, moved={original.sha: onto for original in originals}, has_dropped_commits=bool(originals)
            )

        result, previous = RebaseResult(onto), start
        changes = [index for index, tree in enumerate(trees) if tree != (trees[index - 1] if index else start)]
        for index, (original, tree) in enumerate(zip(originals, trees, strict=True)):
            if tree != previous:
                final = tree
                if edits and index == changes[-1]:
                    final = apply_landing_edits(self.trees, self.layout, edits, start, tree)
                result.tip, previous = self._commit(original, final, result.tip, edits), tree
                result.commits.append(result.tip)
            result.moved[original.sha] = result.tip
        result.has_dropped_commits = len(changes) < len(originals)
        return result

    def apply_commit(self, original: SourceCommit, tree: str, renumbering: LessonRenumbering | None) -> str:
        parent = self.tree(original.parents[0]) if original.parents else self.git("mktree")
        own = (renumbering.apply(side) if renumbering else side for side in (parent, original.tree))
        if self._landed_journals:
            own = (with_journals(self.trees, self.spec, side, self._landed_journals) for side in own)
        before, after = (self.trees.edit(side, self._bookkeeping_changes(side, tree)) for side in own)
        before, after = align_lesson_changes(self.trees, before, after, tree)
        if before in (after, tree):
            return after if before == tree else tree
        # merge-tree finds the common ancestor by itself, so it is given a history that has the right one.
        ancestor = self._scratch_commit(before)
        sides = [self._scratch_commit(side, ancestor) for side in (tree, after)]
        merged = self.git.try_run("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", *sides)
        result, *conflicts = merged.text.rstrip("\0").split("\0")
        if merged.status == 1 and result:
            return self._with_notes_merged(result, conflicts, before, after, tree)
        if merged.status:
            raise GitError(f"git merge-tree failed (it needs git 2.38 or later): {merged.errors}")
        return result

    def _with_notes_merged(self, result: str, conflicts: list[str], *sides: str) -> str:
        """Resolve conflicts in the lane's notes, to which items add side by side. Raise RebaseConflict for any other.

        `sides` are the trees before and after the commit, and the tree that it is applied to.
        """
        trees, notes = self.trees, self.spec.paths.notes
        if not (self.spec.is_item and conflicts and all(matches(path, notes) for path in conflicts)):
            raise RebaseConflict(conflicts)
        changes: TreeChanges = {}
        for path in conflicts:
            before, after, ours = (self.git.read_file(side, path) or b"" for side in sides)
            merged = merge_lines(before, after, ours, adds_anywhere=True)
            if merged.conflicts:
                raise RebaseConflict(conflicts)
            changes[path] = trees.write_blob(None, merged.data)
        return trees.edit(result, changes)

    def _source_commits(self, tip: str, excluded: list[str]) -> list[SourceCommit]:
        if tip in excluded:
            return []
        fields = "--format=%H%n%P%n%T%n%an%n%ae%n%aI%n%cn%n%B"
        originals = []
        log = ("log", "-z", "--reverse", "--topo-order", fields, tip, "--not", *excluded, "--")
        for entry in split_names(self.git.run_cached([tip, *excluded], *log)):
            sha, parents, tree, name, email, date, committer, message = (entry + "\n").split("\n", 7)
            author = {"GIT_AUTHOR_NAME": name or "unknown", "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": date}
            originals.append(
                SourceCommit(sha, tuple(parents.split()), tree, author, committer, message.rstrip("\n") + "\n")
            )
        return originals

    def _commit(self, original: SourceCommit, tree: str, parent: str, edits: LandingEdits | None = None) -> str:
        message = with_trailer(original.message, self.spec.lane)
        message = without_closing_words(message) if edits and edits.closes_no_issue else message
        unchanged = (original.parents, original.tree, original.message) == ((parent,), tree, message)
        unchanged &= not original.committer.startswith(RUN_COMMITTER)
        if unchanged and self._signing_flags:  # nothing is signed in a workspace
            unchanged = "\ngpgsig" in self.git("cat-file", "commit", original.sha).partition("\n\n")[0]
        if unchanged and self.git.run_cached([original.sha], "rev-parse", f"{original.sha}^@") == parent:
            return original.sha
        return self.write_commit(original, tree, parent, message)

    def write_commit(self, original: SourceCommit, tree: str, parent: str, message: str) -> str:
        return self.git(
            *("commit-tree", *self._signing_flags, "-p", parent, tree),
            stdin=message.encode(errors="surrogateescape"),
            env=self.git.fallback_identity | original.author,
        )

    def _scratch_commit(self, tree: str, parent: str | None = None) -> str:
        parents = ("-p", parent) if parent else ()
        return self.git("commit-tree", "-m", "scratch", *parents, tree, env=self.git.fallback_identity)

    @cached_property
    def _signing_flags(self) -> list[str]:
        return self.git.signing_flags()
