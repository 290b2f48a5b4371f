"""Rebases a lane's commits in git's object store, so that no worktree is ever left half way.

On the way each commit gets its lane's trailer and loses the engine's bookkeeping (the run count, the lock and
the block), which therefore is never a change and never a conflict.
"""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from lanes.commits import with_trailer
from lanes.git import Git, GitError
from lanes.layouts import LAYOUTS
from lanes.model import Count, LaneSpec

Entries = dict[str, tuple[str, str]]  # path: mode and blob


class Conflict(Exception):
    def __init__(self, paths: list[str]) -> None:
        self.paths = paths


@dataclass(frozen=True)
class Original:
    sha: str
    parents: tuple[str, ...]
    tree: str
    author: dict[str, str]
    message: str


@dataclass
class Replayed:
    tip: str
    commits: list[str] = field(default_factory=list)
    moved: dict[str, str] = field(default_factory=dict)  # where each original now is
    dropped: bool = False  # some original has no commit of its own


class Replayer:
    def __init__(self, git: Git, spec: LaneSpec) -> None:
        self.git, self.spec, self.layout = git, spec, LAYOUTS[spec.layout]

    def replay(self, onto: str, tip: str, *, landed: Sequence[str], count: Count | None = None) -> Replayed:
        """Put what `tip` adds on top of `onto`, leaving out all up to `landed`, and write `count` into the task."""
        excluded = [onto, *(commit for commit in landed if self.git.contains(tip, commit))]
        originals = self._originals(tip, excluded)
        if all(len(original.parents) <= 1 for original in originals):
            try:
                return self._series(onto, originals, count)
            except Conflict:
                if len(originals) == 1:
                    raise
        # A merge, or a later commit, may hold the resolution that one commit alone lacks.
        fork = self.git.attempt("merge-base", tip, *excluded).text
        plain = [original.message.strip() for original in originals if len(original.parents) <= 1]
        whole = replace(originals[-1], parents=(fork,) if fork else (), message="\n\n".join(plain))
        return replace(self._series(onto, [whole], count), dropped=True)

    def carry(self, onto: str, snapshot: str) -> str:
        """The tree that results when the one change in `snapshot` is made on `onto`."""
        return self._apply(self._originals(snapshot, [f"{snapshot}^"])[0], self.tree(onto))

    def tree(self, commit: str) -> str:
        return self.git("rev-parse", f"{commit}^{{tree}}")

    def without_bookkeeping(self, tree: str, reference: str) -> str:
        """`tree`, with what the engine keeps as it is in `reference`."""
        paths = self.spec.paths
        ours, theirs = self._entries(tree), self._entries(reference)
        kept = {path: theirs.get(path) for path in (paths.lock, *paths.blocked) if ours.get(path) != theirs.get(path)}
        tree = self._edit(tree, kept)
        if paths.task in theirs and ours.get(paths.task) != theirs[paths.task]:
            return self._with_count(tree, self.layout.count_in(self.git.file(reference, paths.task) or b""))
        return tree

    def _series(self, onto: str, originals: list[Original], count: Count | None) -> Replayed:
        start = tree = self.tree(onto)
        trees = []
        for original in originals:
            tree = self._apply(original, tree)
            trees.append(tree)
        if tree == start:
            return Replayed(onto, moved={original.sha: onto for original in originals}, dropped=bool(originals))

        result, previous = Replayed(onto), start
        changes = [index for index, tree in enumerate(trees) if tree != (trees[index - 1] if index else start)]
        for index, (original, tree) in enumerate(zip(originals, trees, strict=True)):
            if tree != previous:
                final = self._with_count(tree, count) if index == changes[-1] else tree
                result.tip, previous = self._commit(original, final, result.tip), tree
                result.commits.append(result.tip)
            result.moved[original.sha] = result.tip
        result.dropped = len(changes) < len(originals)
        return result

    def _apply(self, original: Original, tree: str) -> str:
        parent = self.tree(original.parents[0]) if original.parents else self.git("mktree")
        before, after = (self.without_bookkeeping(side, tree) for side in (parent, original.tree))
        if before in (after, tree):
            return after if before == tree else tree
        # merge-tree finds the common ancestor by itself, so it is given a history that has the right one.
        ancestor = self._scratch_commit(before)
        sides = [self._scratch_commit(side, ancestor) for side in (tree, after)]
        merged = self.git.attempt("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", *sides)
        result, *conflicts = merged.text.rstrip("\0").split("\0")
        if merged.status == 1 and result:
            raise Conflict(conflicts)
        if merged.status:
            raise GitError(f"git merge-tree failed (it needs git 2.38 or later): {merged.errors}")
        return result

    def _with_count(self, tree: str, count: Count | None) -> str:
        path = self.spec.paths.task
        task = self.git.file(tree, path) if count else None
        if count is None or task is None or self.layout.count_in(task) == count:
            return tree
        blob = self.git("hash-object", "-w", "--stdin", stdin=self.layout.with_count(task, count))
        return self._edit(tree, {path: (self._entries(tree)[path][0], blob)})

    def _entries(self, tree: str) -> Entries:
        paths = self.spec.paths
        rows = (
            row.split("\t", 1) for row in self.git.names("ls-tree", "-z", tree, paths.task, paths.lock, *paths.blocked)
        )
        return {path: (details.split()[0], details.split()[2]) for details, path in rows}

    def _edit(self, tree: str, changes: dict[str, tuple[str, str] | None]) -> str:
        if not changes:
            return tree
        removed = ("0", "0" * len(tree))
        rows = "".join(f"{' '.join(entry or removed)}\t{path}\0" for path, entry in changes.items())
        with tempfile.TemporaryDirectory() as folder:
            index = {"GIT_INDEX_FILE": f"{folder}/index"}
            self.git("read-tree", tree, env=index)
            self.git("update-index", "-z", "--index-info", stdin=rows.encode(), env=index)
            return self.git("write-tree", env=index)

    def _originals(self, tip: str, excluded: list[str]) -> list[Original]:
        fields = "--format=%H%n%P%n%T%n%an%n%ae%n%aI%n%B"
        originals = []
        for entry in self.git.names("log", "-z", "--reverse", "--topo-order", fields, tip, "--not", *excluded, "--"):
            sha, parents, tree, name, email, date, message = (entry + "\n").split("\n", 6)
            author = {"GIT_AUTHOR_NAME": name or "unknown", "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": date}
            originals.append(Original(sha, tuple(parents.split()), tree, author, message.rstrip("\n") + "\n"))
        return originals

    def _commit(self, original: Original, tree: str, parent: str) -> str:
        message = with_trailer(original.message, self.spec.name)
        unchanged = (original.parents, original.tree, original.message) == ((parent,), tree, message)
        if unchanged and self.git.resolve(f"{original.sha}^") == parent and not self.git.resolve(f"{original.sha}^2"):
            return original.sha
        return self.git(
            *("commit-tree", *self._signing, "-p", parent, tree),
            stdin=message.encode(errors="surrogateescape"),
            env=self.git.identity | original.author,
        )

    def _scratch_commit(self, tree: str, parent: str | None = None) -> str:
        parents = ("-p", parent) if parent else ()
        return self.git("commit-tree", "-m", "scratch", *parents, tree, env=self.git.identity)

    @cached_property
    def _signing(self) -> list[str]:
        return ["-S"] if self.git.attempt("config", "--type=bool", "commit.gpgSign").text == "true" else []
