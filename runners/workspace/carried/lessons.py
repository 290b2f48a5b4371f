"""Renumbers the new lessons among carried files, as a rebase does for committed ones."""

from collections.abc import Mapping

from lanes.knowledge.read import INDEX_FILE, KNOWLEDGE_DIR, number_from_path
from lanes.model.types import LanePaths
from lanes.repo.git import Git
from runners.git.merging.lesson_renumbering import LessonRenumbering
from runners.git.trees import TreeEditor, TreeEntry

Files = Mapping[str, bytes | None]


def is_lesson(path: str) -> bool:
    """Return whether the path is a lesson's file or the index."""
    return path == INDEX_FILE or (path.startswith(KNOWLEDGE_DIR) and number_from_path(path) is not None)


class CarriedLessonRenumbering:
    """Chooses new numbers for the lessons that `ours` adds to `origin`, if `theirs` has taken them meanwhile."""

    def __init__(self, git: Git, paths: LanePaths, *, origin: Files, ours: Files, theirs: Files) -> None:
        self._trees, self._empty = TreeEditor(git, paths), git("mktree")
        self._blobs: dict[bytes, TreeEntry] = {}
        start = self._tree(origin)
        self._renumbering = LessonRenumbering(
            self._trees, origin=start, start=start, end=self._tree(ours), onto=self._tree(theirs)
        )
        self.new_ids = self._renumbering.new_ids

    def changes_to(self, files: Files) -> dict[str, bytes | None]:
        """Return the files that change if the lane's version `files` uses the new numbers."""
        tree = self._tree(files)
        differences = self._trees.differences(tree, self._renumbering.apply(tree))
        return {path: self._trees.read(new) if new.is_regular else None for path, (_, new) in differences.items()}

    def _tree(self, files: Files) -> str:
        present = {path: data for path, data in files.items() if data is not None}
        for data in set(present.values()) - self._blobs.keys():
            self._blobs[data] = self._trees.write_blob(None, data)
        return self._trees.edit(self._empty, {path: self._blobs[data] for path, data in present.items()})
