"""Keeps the repository's ref to a worker's work: its branch, such as `loop/LANE/ITEM`."""

from lanes.model.types import LaneSpec
from lanes.repo.paths import Repo
from lanes.util.files import read_tail, write_text
from runners.git.base_branch import BaseBranch


class LaneBranch:
    """A worker's branch in the repository, which follows the branch in the worker's clone.

    The operator may check it out or commit on it. While it is checked out it stays where it is, and another ref keeps
    the work.
    """

    def __init__(self, repo: Repo, spec: LaneSpec) -> None:
        self._repo, self._branch = repo, BaseBranch(repo, spec.branch)
        self._spare_ref = f"refs/loop/tips/{spec.name}"
        self._file = repo.worker_file(spec.name, "branch")  # the clone's tip, and the branch's, when last moved

    def tip(self) -> str | None:
        """Return the last commit that the clone's branch is known to have had, or None if there is no branch."""
        found, (clone_tip, branch_tip) = self._repo.git.resolve(self._branch.ref), self._last_moved()
        return clone_tip if found == branch_tip and self._repo.git.has_commit(clone_tip) else found

    def published(self) -> str | None:
        """Return the clone's tip as it was when the branch was last moved to it, if that commit still exists."""
        clone_tip = self._last_moved()[0]
        return clone_tip if clone_tip and self._repo.git.has_commit(clone_tip) else None

    def moved_by_operator(self) -> str | None:
        """Return the branch's commit if somebody else has moved it."""
        found, (_, branch_tip) = self._repo.git.resolve(self._branch.ref), self._last_moved()
        return found if branch_tip and found != branch_tip else None

    def move_to(self, commit: str) -> None:
        git, (clone_tip, branch_tip) = self._repo.git, self._last_moved()
        found = git.resolve(self._branch.ref)
        if found == commit == clone_tip == branch_tip:
            return
        if found and found != commit and self._branch.checkout_path():
            git("update-ref", self._spare_ref, commit)
        else:
            (self._repo.common_dir / f"{self._branch.ref}.lock").unlink(missing_ok=True)
            git("update-ref", self._branch.ref, found := commit)
            if clone_tip != branch_tip:
                git("update-ref", "-d", self._spare_ref)
        write_text(self._file, f"{commit} {found}")

    def remove(self) -> None:
        """Delete the branch, unless the operator has it checked out. It must have no unlanded work."""
        if self._file.exists() and not self._branch.checkout_path():
            self._repo.git("update-ref", "-d", self._branch.ref)
            self._file.unlink()

    def _last_moved(self) -> tuple[str, str]:
        clone_tip, _, branch_tip = read_tail(self._file, 200).partition(" ")
        return clone_tip, branch_tip
