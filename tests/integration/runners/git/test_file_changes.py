"""The list of a candidate's files."""

import os

from lanes.record.facts import Candidate
from lanes.record.history import WorkerHistory
from lanes.repo.git import Git
from runners.git.file_changes import candidate_changes


def listed(project, names, reason):
    git = Git(project.root)
    git("switch", "--create", "work")
    for name in names:
        (project.root / name).write_text("text\n")
    git("add", "--all")
    git("commit", "-m", "Work", env=git.fallback_identity)
    history = WorkerHistory()
    history.candidates["run"] = Candidate(git("rev-parse", "HEAD"), reason)
    return [file.path for file in candidate_changes(git, "main", history, "run", ()).files]


def test_the_file_that_the_reason_names_comes_first_and_a_part_of_its_name_does_not(project):
    assert listed(project, ["a.py", "b.py", "data.py"], "it changes data.py.") == ["data.py", "a.py", "b.py"]


def test_oddly_named_files_are_all_listed(project):
    names = ["new\nline", ":colon", "tab\there", os.fsdecode(b"caf\xe9")]
    assert sorted(listed(project, names, "")) == sorted(names)
