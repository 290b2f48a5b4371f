"""Creates, repairs and removes our private clones, which lie outside the operator's checkout.

A clone borrows the repository's objects, and shares nothing else with it. Every git command that reads a clone's
settings or hooks runs inside the sandbox. Its `.git` is a file that names a folder beside it, so that an agent
that deletes all its files still loses no commit.
"""

import filecmp
import os
import shutil
import time
from functools import cached_property
from pathlib import Path

from msgspec import structs

from lanes.repo.paths import CHECKOUT_POINTER, REPOSITORY_ID, Repo
from lanes.util.files import list_names, read_text, remove_tree, write_bytes, write_text
from lanes.util.locks import Lock
from runners.git.half_made_worktrees import fetch_environment
from runners.sandbox.confined_git import ConfinedGit
from runners.sandbox.policy import Sandbox
from runners.workspace.clones.inheritance import Inheritance, copy_lfs_objects, ignore_pattern
from runners.workspace.clones.linked_worktree import LinkedWorktree
from runners.workspace.clones.setup_state import STATE_FILE, SetupTracker
from runners.workspace.directory import WorkingDirectory

QUEUE_CLONE = "_queue"  # the merge queue's clone; no lane can have this name
_FETCHING = "loop-tui-fetching"  # in the git folder during a fetch, which may be killed with a commit half copied
_CHECKING_OUT = "loop-tui-incomplete"  # in the git folder while the files are being made or removed
_FIRST_SETUP = "loop-tui-first-setup"  # in the git folder; has the modification time of the first set-up's state
_COPIED = "loop-tui-copied"  # in the git folder; touched after files are copied from the checkout
_FETCH_SETTINGS = ("-c", "protocol.version=2", "-c", "protocol.file.allow=always")
_FETCH_FLAGS = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-write-commit-graph")


class Clone(WorkingDirectory):
    """A private clone of the repository.

    The clone in which an agent works `is_for_agent`: it may hold work, and gets the checkout's sparse cone.
    """

    def __init__(self, repo: Repo, name: str, sandbox: Sandbox, *, is_for_agent: bool = False) -> None:
        super().__init__(repo, repo.workspaces_dir / name)
        self.sandbox = sandbox.allowing(self.path, self.git_dir)
        self.git = ConfinedGit(self.path, self.sandbox)
        self.setup = SetupTracker(self.git)
        self.inheritance = Inheritance(repo, self.git, self.git_dir, is_sparse=is_for_agent)
        self._may_hold_work = is_for_agent

    @property
    def git_dir(self) -> Path:
        return git_dir_beside(self.path)

    def exists(self) -> bool:
        return (self.git_dir / CHECKOUT_POINTER).is_file() and (self.git_dir / "HEAD").is_file()

    def ensure(self, commit: str) -> None:
        """Make the folder a working clone. A new one has a detached HEAD at `commit`.

        Files that are there already stay, and count as uncommitted changes: the agent may have destroyed the git
        folder, or this may be a linked worktree, as release 0.1 made. No process of ours may be in the folder.
        """
        repository_id = self._repository_id()
        self._set_aside_foreign_clone(repository_id)
        if self.exists():
            if not owner_id(self.git_dir):
                write_text(self.git_dir / REPOSITORY_ID, repository_id)
            if (self.git_dir / STATE_FILE).exists() and not (self.git_dir / _FIRST_SETUP).exists():
                shutil.copy2(self.git_dir / STATE_FILE, self.git_dir / _FIRST_SETUP)
            for name in ("index.lock", "HEAD.lock", "config.lock", "packed-refs.lock"):
                (self.git_dir / name).unlink(missing_ok=True)
            was_linked = self._link_git_dir()
            self.inheritance.update()
            if not (self.git_dir / "index").exists():  # or tracked files that git ignores would count as deleted
                self.git.try_run("reset", "--quiet", "--mixed")
            if not was_linked:  # whatever deleted the link may have deleted files too
                self.git.try_run("checkout-index", "--all", "--quiet")
            return
        linked = LinkedWorktree(self.repo, self.path)
        commit = linked.detach() or commit
        has_files = self._init(commit)
        self.git("update-ref", "--no-deref", "HEAD", commit)
        self.prefetch(commit)
        self.git("reset", "--quiet", "--mixed" if has_files else "--hard", commit)
        linked.finish()
        write_text(self.git_dir / REPOSITORY_ID, repository_id)
        write_bytes(self.git_dir / CHECKOUT_POINTER, os.fsencode(self.repo.root))
        (self.git_dir / _CHECKING_OUT).unlink(missing_ok=True)

    def _repository_id(self) -> str:
        """Return the repository's id, first giving it one if it has none."""
        if known := self.repo.stored_id():
            return known
        self.repo.make_state_dir()
        with Lock(self.repo.state_dir / "id.lock").acquired():
            chosen = self.repo.stored_id() or os.urandom(8).hex()
            write_text(self.repo.common_dir / REPOSITORY_ID, chosen)
        return chosen

    def belongs_to_another_repository(self) -> bool:
        """Return whether the clone was made for another repository that was at the same path."""
        return owner_id(self.git_dir) not in (None, self.repo.stored_id())

    def _set_aside_foreign_clone(self, repository_id: str) -> None:
        """Set aside the clone of another repository that was at the same path, and bring back this one's own."""
        if (owner := owner_id(self.git_dir)) and owner != repository_id:
            move_clone(self.path, set_aside_path(self.path, owner))
        if not self.git_dir.exists():
            move_clone(set_aside_path(self.path, repository_id), self.path)

    def first_setup_time(self) -> int:
        """Return when the first set-up ended, in nanoseconds, or 0. A later one may come after a run's writes."""
        return self._time_of_first(_FIRST_SETUP, STATE_FILE)

    def _time_of_first(self, *names: str) -> int:
        """Return the modification time of the first of these files that the git folder has, or 0."""
        files = (self.git_dir / name for name in names)
        return next((file.stat().st_mtime_ns for file in files if file.exists()), 0)

    def _init(self, commit: str) -> bool:
        """Give the folder a new git folder, and return whether it has files that may be work."""
        if (self.git_dir / _CHECKING_OUT).exists():
            remove_tree(self.path)  # it has only a part of a checkout
            remove_tree(self.git_dir)
        elif self.git_dir.exists():
            self._move_aside(self.git_dir)
        self.repo.workspaces_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.git_dir.mkdir(parents=True)
        self._link_git_dir()
        has_files = list_names(self.path) != [".git"]
        if not has_files:
            (self.git_dir / _CHECKING_OUT).touch()
        hash_name = "sha1" if len(commit) == 40 else "sha256"
        places = {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(self.path)}
        self.git("init", "--quiet", "--template=", f"--object-format={hash_name}", env=places)
        self.git.try_run("config", "--unset", "core.worktree")  # an absolute path, which a move would break
        self.inheritance.update(is_new=True)
        return has_files

    def _link_git_dir(self) -> bool:
        """Make `.git` the file that names the git folder, and return whether it was that already.

        A symbolic link would do for git, but Codex's own sandbox refuses one.
        """
        link, text = self.path / ".git", _git_link_text(self.path)
        if link.is_file() and link.read_bytes() == text:
            return True
        if os.path.lexists(link):
            self._move_aside(link)
        write_bytes(link, text)
        return False

    def _move_aside(self, git_dir: Path) -> None:
        """Move a git folder that is damaged or not ours out of the way. It may hold commits."""
        git_dir.rename(set_aside_path(self.path, str(time.time_ns())))

    def prefetch(self, commit: str) -> None:
        """Have a partial clone download the commit's files, which takes a login that the sandbox hides."""
        if self.inheritance.is_partial:
            self.repo.git.try_run("diff-tree", "-r", "--shortstat", self.repo.git("mktree"), commit)

    def remove(self) -> None:
        (self.git_dir / _CHECKING_OUT).touch()  # in case it is only half removed
        (self.git_dir / CHECKOUT_POINTER).unlink(missing_ok=True)
        remove_tree(self.path)
        remove_tree(self.git_dir)

    def take_out(self, commit: str) -> str:
        """Copy a commit that was made here into the repository's object store, and return it. No ref is changed."""
        marker = self.git_dir / _FETCHING
        if marker.exists() or not self.repo.git.has_commit(commit):
            marker.touch()
            copy_lfs_objects(self.git_dir, self.repo.common_dir)
            with fetch_environment(self.repo) as env:
                self._fetcher(*_FETCH_SETTINGS, "fetch", *_FETCH_FLAGS, "--", str(self.path), commit, env=env)
            marker.unlink()
        return commit

    @cached_property
    def _fetcher(self) -> ConfinedGit:
        """Git in the repository, confined because a fetch also starts git in the clone."""
        sandbox = structs.replace(self.sandbox, repo_logins=())  # git cannot work without its settings
        return ConfinedGit(self.repo.root, sandbox.allowing(self.repo.common_dir / "objects"))

    def check_out_clean(self, commit: str, caches: tuple[str, ...]) -> None:
        """Check out the commit and delete all other files but dependencies and `caches`.

        Use this only for a clone in which nobody works.
        """
        self.ensure(commit)
        self.prefetch(commit)
        self.git("checkout", "--quiet", "--force", "--detach", commit)
        self.inheritance.update_refs()
        kept = (*caches, *map(ignore_pattern, self.setup.load().durable))
        self.git("clean", "-ffdxq", *(f"--exclude={pattern}" for pattern in kept))
        if self.has_submodules:
            # Neither command reaches into a submodule. This fails only at a nested repository, which has no files here.
            restore = "git reset --hard -q && git clean -ffdq"
            self.git.try_run("submodule", "--quiet", "foreach", "--recursive", restore)

    @property
    def has_submodules(self) -> bool:
        return (self.path / ".gitmodules").exists()

    def copy_from_checkout(self, paths: tuple[str, ...]) -> None:
        """Copy untracked files from the operator's checkout. A copy that a run has changed is first set aside.

        This runs outside the sandbox, so a link that leads out of the clone is replaced, and never written through.
        """
        copied_at, aside = self._time_of_first(_COPIED, STATE_FILE), set_aside_path(self.path, str(time.time_ns()))

        def clear(path: Path) -> None:
            target = self.path / path
            if self._may_hold_work and os.path.lexists(target) and 0 < copied_at < target.lstat().st_ctime_ns:
                (aside / path).parent.mkdir(parents=True, exist_ok=True)
                target.rename(aside / path)
            remove_tree(target)

        def make_folder(path: Path) -> None:
            target = self.path / path
            if not (target.is_dir() and target.resolve().is_relative_to(self.path.resolve())):
                clear(path)
                target.mkdir()

        def copy(path: Path) -> None:
            source, target = self.repo.root / path, self.path / path
            if source.is_dir():
                make_folder(path)
                for entry in source.iterdir():
                    copy(path / entry.name)
            elif source.is_file() and not (target.is_file() and filecmp.cmp(source, target)):
                clear(path)
                shutil.copy2(source, target)

        for path in map(Path, paths):
            source = self.repo.root / path
            if source.exists() and os.path.realpath(source) != os.path.realpath(self.path / path):
                for parent in reversed(path.parents):
                    make_folder(parent)
                copy(path)
        if paths:
            write_bytes(self.git_dir / _COPIED, b"")


def owner_id(git_dir: Path) -> str | None:
    """Return the id of the repository for which the clone with this git folder was made, if that is known."""
    found = read_text(git_dir, REPOSITORY_ID)
    return found if found and found.isalnum() else None


def set_aside_path(workspace: Path, suffix: str) -> Path:
    """Return a path beside the workspace for something that was in the way. `clean` names these."""
    return workspace.with_name(f"{workspace.name}.aside-{suffix}")


def move_clone(source: Path, target: Path) -> None:
    """Move a clone with its git folder, or finish such a move. The git folder goes last, as it names the owner."""
    if source.exists() and not target.exists():
        shutil.move(source, target)
    if git_dir_beside(source).exists() and not git_dir_beside(target).exists():
        if (target / ".git").is_file():
            write_bytes(target / ".git", _git_link_text(target))
        git_dir_beside(target).parent.mkdir(exist_ok=True)
        shutil.move(git_dir_beside(source), git_dir_beside(target))


def _git_link_text(workspace: Path) -> bytes:
    return os.fsencode(f"gitdir: ../{git_dir_beside(workspace).relative_to(workspace.parent)}\n")


def git_dir_beside(workspace: Path) -> Path:
    """Return the git folder of the clone at this path."""
    return workspace.parent / "_git" / workspace.name
