"""The wrapper's short cuts give the answers that git gives."""

from lanes.repo.git import Git


def test_refs_are_resolved_as_git_does_whether_loose_packed_symbolic_or_detached(project):
    linked = project.scratch / "linked"
    project.git("worktree", "add", "--quiet", "-b", "loop/api/0", linked)
    project.commit({"a": "1"})
    project.git("symbolic-ref", "refs/heads/alias", "refs/heads/main")
    names = ("HEAD", "refs/heads/main", "refs/heads/loop/api/0", "refs/heads/alias")
    changes = (["status"], ["pack-refs", "--all"], ["commit", "--allow-empty", "-m", "On"], ["switch", "--detach"])
    gits = [Git(project.root), Git(linked)]
    for change in changes:
        project.git(*change, cwd=linked)
        for git in gits:
            assert list(map(git.resolve, names)) == project.git("rev-parse", *names, cwd=git.folder).split()
            assert git.resolve("refs/heads/loop") is git.resolve("refs/heads/none") is None


def test_only_answers_about_full_ids_are_remembered(project, monkeypatch):
    git, first = Git(project.root), project.git("rev-parse", "HEAD")
    assert git.read_file("main", "README.md") == git.read_file(first, "README.md") == b"# shop\n"
    project.commit({"README.md": "later\n"})
    assert git.read_file("main", "README.md") == b"later\n"

    monkeypatch.setenv("PATH", "")
    assert git.read_file(first, "README.md") == b"# shop\n"


def test_a_commit_that_a_shallow_clone_cannot_reach_is_found_once_it_is_deepened(project):
    first, folder = project.git("rev-parse", "HEAD"), project.scratch / "shallow"
    project.git("branch", "first")
    project.commit({"a": "1"})
    project.git("clone", "--quiet", "--depth=1", "--no-single-branch", project.root.as_uri(), folder)
    git, tip = Git(folder), project.git("rev-parse", "HEAD")
    assert (git.has_commit(first), git.contains(tip, first)) == (True, False)
    project.git("fetch", "--quiet", "--unshallow", cwd=folder)
    assert git.contains(tip, first)
