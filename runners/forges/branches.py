"""Fetches branches from the forge's git remote, into refs of our own."""

from typing import NamedTuple

from lanes.model.pull_request import FORGE_BRANCHES
from lanes.repo.git import GitAborted, GitError
from lanes.repo.paths import Repo
from lanes.util.locks import Lock
from runners.forges.address import RepoAddress, parse_address
from runners.forges.base import ForgeError, ForgeRefused
from runners.git.half_made_worktrees import fetch_environment
from runners.git.push_errors import summarise_git_error

FETCH_TIMEOUT = 300.0  # seconds

_FETCH_FLAGS = ("--quiet", "--prune", "--no-prune-tags", "--no-tags", "--no-write-fetch-head", "--refmap=")


class ForgeRemote(NamedTuple):
    """The git remote to which pull requests' branches are pushed."""

    repo: Repo
    name: str

    @classmethod
    def of(cls, repo: Repo, base: str | None, configured: str | None) -> "ForgeRemote":
        """Return the remote of the `remote` setting, or else the one that the base tracks, or else `origin`."""
        tracked = "" if configured else repo.git.try_run("config", f"branch.{base}.remote").text
        return cls(repo, configured or (tracked if tracked not in ("", ".") else "origin"))

    def address(self) -> RepoAddress | None:
        """Return where its repository is on the web, or None if there is no such remote or its URL does not tell."""
        git = self.repo.git
        if not (written := git.try_run("config", f"remote.{self.name}.url").text):
            return None
        return parse_address(git("remote", "get-url", "--", self.name)) or parse_address(written)  # `insteadOf` first

    def fetch_base(self, base: str) -> str:
        """Fetch the base, and return its commit. Raises ForgeError."""
        if (tip := self.fetch(base)) is None:
            raise ForgeRefused(f"{self.name} has no branch `{base}`; push it, or name another with `base:`")
        return tip

    def fetch(self, branch: str) -> str | None:
        """Fetch a branch, and return its commit, or None if the remote lacks it. Raises ForgeError."""
        git, ref = self.repo.git, f"{FORGE_BRANCHES}/{branch}"
        refspec = f"+refs/heads/{branch}*:{ref}*"  # a plain name would fail if the branch were missing
        self.repo.make_state_dir()
        try:
            with Lock(self.repo.state_dir / "forge-fetch.lock").acquired(), fetch_environment(self.repo) as env:
                fetch = ("fetch", *_FETCH_FLAGS, "--no-recurse-submodules", "--", self.name, refspec)
                result = git.try_run(*fetch, env=env, timeout=FETCH_TIMEOUT)
        except GitAborted:
            raise
        except GitError as error:
            raise ForgeError(f"could not fetch from {self.name}: {error.without_folder}") from error
        if result.status:
            raise ForgeError(f"could not fetch from {self.name}: {summarise_git_error(result.errors)}")
        return git.resolve(ref)
