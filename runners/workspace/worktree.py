"""Creates, cleans and removes our git worktrees, which lie outside the operator's checkout."""

import hashlib
import os
import re
import shutil
import time
from pathlib import Path

import msgspec

from lanes.repo.git import Git, git_dir_of
from lanes.repo.paths import CHECKOUT_POINTER, Repo
from lanes.settings import toolchain
from lanes.util.files import list_names, read_tail, write_text
from lanes.util.locks import Lock

QUEUE_WORKTREE = "_queue"  # the merge queue's worktree; no lane can have this name
_DEPENDENCY_FOLDERS = (".venv", "venv", ".tox", "node_modules", "vendor", ".bundle", "deps", ".deps")


class SetupState(msgspec.Struct, frozen=True):
    """What the set-up commands last produced in a worktree, as stored on disk."""

    digest: str = ""
    durable: tuple[str, ...] = ()  # dependencies and copied files, which are not built from a commit's code
    built: tuple[str, ...] = ()  # all else that it made, which may be stale for any other commit
    loose: tuple[str, ...] = ()  # the files in `built` that git does not ignore; they do not count as work

    @property
    def products(self) -> tuple[str, ...]:
        return *self.durable, *self.built


def _worktrees_lock(repo: Repo) -> Lock:
    """Return the lock for adding and removing worktrees. git fails if it meets one that is half made."""
    return Lock(repo.state_dir / "worktrees.lock")


def prune_half_made_worktrees(repo: Repo) -> None:
    """Wait for any worktree that we are creating, and unregister those that a killed git left without a commit."""
    admin_root = repo.common_dir / "worktrees"
    with _worktrees_lock(repo).acquired():
        for admin_dir in (admin_root / name for name in list_names(admin_root)):
            is_ours = Path(read_tail(admin_dir / "gitdir", 4096).strip()).is_relative_to(repo.worktrees_dir)
            if is_ours and set(read_tail(admin_dir / "HEAD", 100).strip()) == {"0"}:
                shutil.rmtree(admin_dir)


class WorkingDirectory:
    """A working tree of the repository."""

    def __init__(self, repo: Repo, path: Path) -> None:
        self.repo, self.path, self.git = repo, path, Git(path)

    @property
    def git_dir(self) -> Path:
        return git_dir_of(self.path)


class Worktree(WorkingDirectory):
    """A git worktree that loop-tui owns."""

    def __init__(self, repo: Repo, name: str) -> None:
        super().__init__(repo, repo.worktrees_dir / name)

    def exists(self) -> bool:
        return (self.git_dir / CHECKOUT_POINTER).is_file()

    def create(self, commit: str) -> None:
        """Create the worktree with a detached HEAD. A folder in its place may hold work, so it is moved aside."""
        if self.path.exists():
            self.path.rename(self.path.with_name(f"{self.path.name}.aside-{time.time_ns()}"))
        self.repo.worktrees_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _worktrees_lock(self.repo).acquired():
            # Forcing twice replaces git's registration of an earlier worktree at this path.
            self.repo.git("worktree", "add", "--quiet", "--force", "--force", "--detach", str(self.path), commit)
        (self.git_dir / CHECKOUT_POINTER).write_bytes(os.fsencode(self.repo.root))

    def remove(self) -> None:
        """Remove the worktree. git refuses if the operator has locked it."""
        with _worktrees_lock(self.repo).acquired():
            self.repo.git("worktree", "remove", "--force", str(self.path))

    def clear_stale_locks(self) -> None:
        """Delete git's leftover lock files. Call this only when no process of ours is in the worktree."""
        for name in ("index.lock", "HEAD.lock"):
            (self.git_dir / name).unlink(missing_ok=True)

    def check_out_clean(self, commit: str, caches: tuple[str, ...]) -> None:
        """Check out the commit and delete all other files but dependencies and `caches`.

        Use this only for a worktree in which nobody works.
        """
        if not self.exists():
            self.create(commit)
        self.clear_stale_locks()
        self.git("checkout", "--quiet", "--force", "--detach", commit)
        products = ("/" + re.sub(r"([*?\[\\ ])", r"\\\1", path) for path in self.setup_state().durable)
        self.git("clean", "-ffdxq", *(f"--exclude={pattern}" for pattern in (*caches, *products)))

    def untracked_paths(self, copies: tuple[str, ...]) -> set[str]:
        """Return the untracked paths, including ignored ones.

        Compiled Python is left out, because if it were kept it could be loaded in place of a changed source file.
        """
        paths = [path.rstrip("/") for path in self.git.list_paths("ls-files", "-z", "--others", "--directory")]
        # A folder that was made only to hold a copy may come to hold work too, so its entries are listed instead.
        parents = {str(folder) for copy in copies for folder in Path(copy).parents}
        for path in paths:
            if path in parents:
                paths.extend(f"{path}/{name}" for name in list_names(self.path / path))
        return {path for path in paths if path not in parents and "__pycache__" not in path}

    def unignored_files(self) -> list[str]:
        """Return the untracked files that git would add."""
        return self.git.list_paths("ls-files", "-z", "--others", "--exclude-standard")

    def setup_leftovers(self) -> list[str]:
        """Return the files that set-up created and that git would add."""
        known = self.setup_state()
        loose = set(known.loose)
        found = self.unignored_files() if known.durable or loose else []
        return [path for path in found if path in loose or is_within(path, known.durable)]

    def copy_from_checkout(self, paths: tuple[str, ...]) -> None:
        """Copy untracked files from the operator's checkout."""
        for path in paths:
            source, target = self.repo.root / path, self.path / path
            if source.is_dir():
                shutil.copytree(source, target, dirs_exist_ok=True, ignore_dangling_symlinks=True)
            elif source.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(source, target)

    def setup_state(self) -> SetupState:
        """Return what set-up last produced here, or an empty state if that is unknown."""
        try:
            return msgspec.json.decode((self.git_dir / "loop-tui-setup").read_bytes(), type=SetupState)
        except (OSError, msgspec.DecodeError):
            return SetupState()

    def save_setup_state(self, digest: str, products: set[str], keep: tuple[str, ...]) -> None:
        """Store what set-up produced. `keep` names durable paths, besides the usual dependency folders."""
        names = {*_DEPENDENCY_FOLDERS, *keep}
        durable = {
            path
            for path in products
            if is_within(path, keep) or path.endswith(".egg-info") or names & set(path.split("/"))
        }
        built = tuple(sorted(products - durable))
        known = self.setup_state()
        new = tuple(path for path in built if path not in known.built)
        loose = [*known.loose, *(path for path in (self.unignored_files() if new else ()) if is_within(path, new))]
        state = SetupState(digest, tuple(sorted(durable)), built, tuple(loose))
        write_text(self.git_dir / "loop-tui-setup", msgspec.json.encode(state).decode())

    def setup_digest(self, recipe: object) -> str:
        """Return a digest of the recipe, dependency files and submodules. Set-up must run again when it changes."""
        digest = hashlib.sha256(repr(recipe).encode())
        for path in toolchain.dependency_files(self.path):
            digest.update(os.fsencode(path.name) + path.read_bytes())
        if (self.path / ".gitmodules").exists():
            digest.update(
                os.fsencode("".join(row for row in self.git.list_paths("ls-files", "-sz") if row.startswith("16")))
            )
        return digest.hexdigest()


def is_within(path: str, folders: tuple[str, ...]) -> bool:
    """Return whether the path is one of the folders or lies inside one."""
    return any(path == folder or path.startswith(f"{folder}/") for folder in folders)
