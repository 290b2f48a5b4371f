"""Many paths resolve together exactly as each does alone."""

from lanes.util.shell_paths import real_path, real_paths


def test_links_dots_and_missing_parts_resolve_as_they_do_alone(tmp_path):
    (tmp_path / "dotfiles/ssh").mkdir(parents=True)
    (tmp_path / "home").mkdir()
    for link, target in (("home/.ssh", "../dotfiles/ssh"), ("me", "home"), ("home/dangling", "gone"), ("loop", "loop")):
        (tmp_path / link).symlink_to(target)
    ends = (".ssh", ".ssh/", ".ssh/id", ".ssh/../key", "./.ssh//id", "dangling/a", "new/deep/file", "../loop/a")
    paths = [*(f"{tmp_path}/me/{end}" for end in ends), "/", "", "relative/file"]

    assert real_paths(paths) == [real_path(path) for path in paths]
    assert real_paths(paths)[2] == tmp_path.resolve() / "dotfiles/ssh/id"
