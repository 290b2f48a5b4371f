"""The files of a diff, and their patches."""

import os

from lanes.repo.git import Git
from runners.git.file_changes import DiffReader, file_patch


def listed(project, names, reason):
    git = Git(project.root)
    git("switch", "--create", "work")
    for name in names:
        (project.root / name).write_text(f"text {names.index(name)}\n")
    git("add", "--all")
    git("commit", "-m", "Work", env=git.fallback_identity)
    return DiffReader(git).between(git("rev-parse", "main"), git("rev-parse", "HEAD"), reason).files


def test_the_file_that_the_reason_names_comes_first_and_a_part_of_its_name_does_not(project):
    files = listed(project, ["a.py", "b.py", "data.py"], "it changes data.py.")
    assert [file.path for file in files] == ["data.py", "a.py", "b.py"]


def test_oddly_named_files_are_all_listed(project):
    names = ["new\nline", ":colon", "tab\there", os.fsdecode(b"caf\xe9")]
    last_lines = {file.path: file.patch.rpartition("\n")[2] for file in listed(project, names, "")}
    assert last_lines == {name: f"+text {index}" for index, name in enumerate(names)}


def test_a_file_that_becomes_a_link_and_files_beyond_the_limit_keep_their_own_patches(project, monkeypatch):
    monkeypatch.setattr("runners.git.file_changes.MAX_ANSWER_LINES", 4)
    project.commit({"a": "text\n"})
    (project.root / "a").unlink()
    (project.root / "a").symlink_to("target")
    project.write({"b": "1\n2\n3\n", "c": "last\n"})
    project.git("add", "--all")
    project.git("commit", "--quiet", "-m", "Link")
    git = Git(project.root)
    link, large, last = DiffReader(git).of_commits([git("rev-parse", "HEAD")]).files
    assert {"-text", "new file mode 120000", "+target"} <= set(link.patch.split("\n"))
    assert (large.patch, file_patch(git, large)[-2:], last.patch[-5:]) == (None, "+3", "+last")
    first = DiffReader(git).of_commits([git("rev-list", "--max-parents=0", "HEAD")])
    assert {file.change for file in first.files} <= {"added"}
