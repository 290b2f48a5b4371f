"""Commits and patches that are read through GitPython are right, run nothing, and leave no process."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from lanes.repo.git import Git
from lanes.repo.objects import read_patch
from lanes.repo.trailers import read_log

ODD_NAMES = ["plain.py", "two words", "new\nline", ":colon", 'a "quote" b/c', "*", "é.txt", os.fsdecode(b"caf\xe9")]


@pytest.fixture(params=["sha1", "sha256"])
def git(request, project):
    folder = project.scratch / "$HOME repo"
    project.git("init", "--quiet", "-b", "main", f"--object-format={request.param}", folder)
    git = Git(folder)
    commit(git, "First")
    return git


def commit(git, message, files=()):
    for name, text in dict(files).items():
        (git.folder / name).parent.mkdir(exist_ok=True)
        (git.folder / name).write_bytes(text)
    git("add", "--all")
    git("commit", "--allow-empty", "-m", message, env=git.fallback_identity)
    return git("rev-parse", "HEAD")


def patch(git, old, new, *names):
    return read_patch(git, old, new, [f":(literal){name}" for name in names])


def git_children():
    return [child for child in psutil.Process().children() if child.name() == "git"]


def test_the_log_follows_the_branch_and_skips_bookkeeping(git):
    second = commit(git, "Café\n\nLane: api")
    commit(git, "Count the run\n\nWritten-by: loop-tui")
    assert [(each.subject, lane) for each, lane in read_log(git, "main")] == [("Café", "api"), ("First", None)]

    git("reset", "--hard", second)
    third = commit(git, "Third\n\nLane: web")
    log = [each for each, _ in read_log(git, "main")]
    assert [each.sha for each in log[:2]] == [third, second]
    assert [each.at for each in log] == list(map(float, git("log", "--format=%ct").split()))


@pytest.mark.parametrize(("encoding", "subject"), [("ISO-8859-1", "Café"), ("no-such-encoding", "Caf\ufffd")])
def test_a_message_in_another_encoding_is_read(git, encoding, subject):
    options = ("-c", f"i18n.commitEncoding={encoding}", "commit", "--allow-empty", "--file=-")
    git(*options, stdin=b"Caf\xe9\n\nLane: api\n", env=git.fallback_identity)
    latest, lane = read_log(git, "main")[0]
    assert (latest.subject, lane) == (subject, "api")


def test_each_oddly_named_file_gets_its_own_patch(git):
    old = commit(git, "Old", dict.fromkeys(ODD_NAMES, b"old\n"))
    new = commit(git, "New", {name: b"new %d\n" % index for index, name in enumerate(ODD_NAMES)})
    for index, name in enumerate(ODD_NAMES):
        text = patch(git, old, new, name)
        assert (text.count("@@ -"), text.split("\n")[-2:]) == (1, ["-old", f"+new {index}"])


@pytest.mark.parametrize("name", ODD_NAMES)
def test_a_change_of_mode_alone_is_shown(git, name):
    old = commit(git, "Old", {name: b"echo\n"})
    (git.folder / name).chmod(0o755)
    assert patch(git, old, commit(git, "New"), name).endswith("old mode 100644\nnew mode 100755")


def test_renames_links_and_deletions_are_shown(git):
    lines = b"".join(b"line %d\n" % number for number in range(20))
    old = commit(git, "Old", {"before": lines, "link": b"text\n", "gone": b"bye\n"})
    for name in ("before", "link", "gone"):
        (git.folder / name).unlink()
    (git.folder / "link").symlink_to("after")
    new = commit(git, "New", {"after": lines + b"more\n", ".gitmodules": b"[broken"})
    renamed = patch(git, old, new, "before", "after")
    assert (renamed.endswith(" line 19\n+more"), "-line" in renamed) == (True, False)
    assert {"-text", "new file mode 120000", "+after"} <= set(patch(git, old, new, "link").split("\n"))
    assert patch(git, old, new, "gone").endswith("@@ -1 +0,0 @@\n-bye")


def test_reading_from_many_threads_runs_none_of_the_repositorys_programs_and_leaves_no_process(git, project):
    old = commit(git, "Old", {".gitattributes": b"* diff=own filter=own\n", "a": b"old\n"})
    new = commit(git, "New", {"a": b"new\n"})
    program, ran = project.scratch / "program", project.scratch / "ran"
    program.write_text(f"#!/bin/sh\ntouch '{ran}'\n")
    program.chmod(0o755)
    settings = ("diff.own.textconv", "diff.own.command", "diff.external", "filter.own.smudge", "filter.own.clean")
    for setting in (*settings, "core.fsmonitor", "core.pager"):
        git("config", setting, str(program))
    before = git_children()

    def read(_):
        return patch(git, old, new, "a").split("\n")[-2:], len(read_log(git, "main"))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, range(4))) == [(["-old", "+new"], 3)] * 4
    assert (ran.exists(), git_children()) == (False, before)
    subprocess.run(["git", "diff", old, new], cwd=git.folder, env=project.env, capture_output=True, check=True)
    assert ran.exists()  # plain git does run them
