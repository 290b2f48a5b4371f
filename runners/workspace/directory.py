"""A folder in which commands run: one of our clones, or the operator's checkout."""

from pathlib import Path

from lanes.repo.git import Git, git_dir_of
from lanes.repo.paths import Repo


class WorkingDirectory:
    """A working tree of the repository."""

    def __init__(self, repo: Repo, path: Path) -> None:
        self.repo, self.path, self.git = repo, path, Git(path)

    @property
    def git_dir(self) -> Path:
        return git_dir_of(self.path)
