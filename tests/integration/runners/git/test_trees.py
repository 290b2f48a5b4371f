"""A tree that is edited in the object store equals the one that git's index gives."""

import pytest

from lanes.repo.git import Git
from runners.git.trees import TreeEditor

FILES = {"a.txt": "", "src/b.txt": "", "src/deep/c.txt": "", "odd\tname/é": ""}


@pytest.mark.parametrize(
    "changes",
    [
        {"src/deep/c.txt": "new", "new/er/d.txt": "new", "odd\tname/é": "new"},
        {"src/deep/c.txt": None, "gone/x": None, "a.txt/x": None, "odd\tname": None},
        {"a.txt": None, "a.txt/x": "new"},
        {"src/deep/c.txt": None, "src/deep": "new"},
        dict.fromkeys([*FILES, "README.md", ".ai/task.md", "module"]),
    ],
)
def test_an_edit_gives_the_same_tree_as_the_index(project, changes):
    project.loop().commit(FILES)
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    git, before = Git(project.root), project.git("write-tree")
    trees = TreeEditor(git, project.reader().read_named_worker("main").spec.paths)
    entries = {path: text and trees.write_blob(None, text.encode()) for path, text in changes.items()}
    for path, entry in entries.items():
        how = ("--add", "--cacheinfo", *entry) if entry else ("--force-remove",)
        project.git("update-index", *how, path)
    assert trees.edit(before, entries) == project.git("write-tree")
