"""Finds the work in a workspace's nested repositories and submodules, which no commit of the workspace holds."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lanes.repo.git import Git, GitResult, split_names
from lanes.util.files import list_names
from lanes.util.text import format_count, format_names
from runners.workspace.clones.clone import Clone
from runners.workspace.clones.setup_state import is_cache, is_within

GITLINK_MODE = "160000"


class NestedWork(NamedTuple):
    """Work that cannot land from where it is: its folder, what is wrong, and what the agent must do about it."""

    path: str
    problem: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.path} {self.problem}"


class NestedRepository:
    """A repository inside a workspace. Its git commands start as the workspace's do, and so are as confined."""

    def __init__(self, git: Git, path: str) -> None:
        self._git, self.path, self.folder = git, path, git.folder / path

    def try_run(self, *args: str) -> GitResult:
        return self._git.try_run("-C", self.path, "--git-dir=.git", "--work-tree=.", *args)

    @property
    def is_checked_out(self) -> bool:
        return not self.folder.is_symlink() and (self.folder / ".git").exists()

    @property
    def git_dir(self) -> Path:
        return Path(os.path.realpath(self.try_run("rev-parse", "--absolute-git-dir").text or self.folder / ".git"))

    def submodules(self) -> list["NestedRepository"]:
        """Return its own submodules that are checked out."""
        paths = _gitlinks(split_names(self.try_run("ls-files", "-sz").text))
        return [each for path in paths if (each := NestedRepository(self._git, f"{self.path}/{path}")).is_checked_out]

    def uncommitted_paths(self) -> list[str]:
        flags = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
        rows = split_names(self.try_run("status", *flags).text)
        return [row[3:] for row in rows if not (row.startswith("??") and is_cache(row[3:]))]

    def unpushed_commits(self, tips: Sequence[str], known: Sequence[str]) -> list[str]:
        """Return the commits up to `tips` that no remote has, as far as this repository knows, other than `known`."""
        return self.try_run(
            "rev-list", "--ignore-missing", *tips, "--not", "--remotes", "FETCH_HEAD", *known, "--"
        ).text.split()


def submodule_paths(git: Git, commit: str | None = None) -> set[str]:
    """Return the paths that `.gitmodules` lists, in the commit or else in the working tree."""
    source = ("--blob", f"{commit}:.gitmodules") if commit else ("--file", ".gitmodules")
    listed = git.try_run("config", "-z", *source, "--get-regexp", r"^submodule\..*\.path$")
    return {row.partition("\n")[2] for row in split_names(listed.text)}


def find_nested_work(clone: Clone, base: str | None) -> list[NestedWork]:
    """Return the work in the clone's nested repositories and submodules.

    What set-up made is no work, and nor is a submodule's commit on `base`.
    """
    untracked = [path.rstrip("/") for path in clone.setup.unignored_files() if path.endswith("/")]
    linked = _gitlinks(clone.git.list_paths("ls-files", "-sz"))
    if not (untracked or linked):
        return []
    submodules = submodule_paths(clone.git).intersection(linked)
    found: list[NestedWork] = []
    products = clone.setup.load().products
    for path in (*untracked, *linked):
        nested = NestedRepository(clone.git, path)
        if path in submodules:
            found += _submodule_work(clone, nested, base and clone.repo.git.resolve(f"{base}:{path}"))
        elif nested.is_checked_out and not (is_within(path, products) or _is_empty(nested)):
            remedy = f"Remove {path}/.git and any entry of {path} in the index, then commit the files themselves."
            found.append(NestedWork(path, "is a nested repository, so its files do not land", remedy))
    return found


def unpushed_submodule(path: str, count: int) -> NestedWork:
    """Describe a submodule with commits that nobody else can fetch."""
    return NestedWork(
        path,
        f"is a submodule with {format_count(count, 'commit')} that no remote has",
        "Only the operator can publish them: ask, or make the change outside the submodule and drop the commits.",
    )


def commits_made_in(clone: Clone, nested: NestedRepository, tips: Sequence[str], pinned: str | None) -> list[str]:
    """Return a submodule's commits up to `tips` that neither a remote nor the operator's copy of it has.

    `pinned` is its commit on the base.
    """
    commits = nested.unpushed_commits(tips, [pinned] if pinned else [])
    if commits and (git_dir := nested.git_dir).is_relative_to(own := clone.git_dir.resolve()):
        original = clone.repo.common_dir / git_dir.relative_to(own)
        ids = "".join(f"{commit}\n" for commit in commits).encode()
        rows = clone.repo.git.try_run(f"--git-dir={original}", "cat-file", "--batch-check", stdin=ids).text
        known = {row.split()[0] for row in rows.splitlines() if row.split()[1] == "commit"}
        return [commit for commit in commits if commit not in known]
    return commits


def embed_git_dirs(clone: Clone, nested: NestedRepository) -> None:
    """Move a submodule's git folder, and those of its submodules, into it, so that it works without the clone."""
    for inner in nested.submodules():
        embed_git_dirs(clone, inner)
    link, git_dir = nested.folder / ".git", nested.git_dir
    if link.is_file() and git_dir.is_relative_to(clone.git_dir.resolve() / "modules"):
        link.unlink()
        git_dir.rename(link)
        clone.git.try_run("config", "--file", str(link / "config"), "--unset", "core.worktree")


def _submodule_work(clone: Clone, nested: NestedRepository, pinned: str | None) -> Iterator[NestedWork]:
    remedy = "Nothing in a submodule lands: make the change outside it and clean it, or ask the operator."
    if not nested.is_checked_out:
        names = [] if nested.folder.is_symlink() else list_names(nested.folder)
        if files := [name for name in names if not is_cache(name)]:
            yield NestedWork(nested.path, f"is a submodule that is not checked out, with {format_names(files)}", remedy)
        return
    if files := nested.uncommitted_paths():
        yield NestedWork(nested.path, f"is a submodule with {format_names(files)} uncommitted", remedy)
    if commits := commits_made_in(clone, nested, ("HEAD", "--branches", "refs/stash"), pinned):
        yield unpushed_submodule(nested.path, len(commits))
    for inner in nested.submodules():
        entry = nested.try_run("rev-parse", "--verify", "--quiet", f"HEAD:{inner.path[len(nested.path) + 1 :]}")
        yield from _submodule_work(clone, inner, entry.text or None)


def _is_empty(nested: NestedRepository) -> bool:
    return list_names(nested.folder) == [".git"] and not nested.try_run("rev-list", "-1", "--all").text


def _gitlinks(index_rows: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(row.partition("\t")[2] for row in index_rows if row.startswith(GITLINK_MODE)))
