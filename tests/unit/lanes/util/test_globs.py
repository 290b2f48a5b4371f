import pytest

from lanes.util.globs import matches


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("src/**", "src/a/b.py", "src2/a.py"),
        ("src/", "src/a/b.py", "src2/a.py"),
        ("**/*.md", "a.md", "a.mdx"),
        ("src/*.py", "src/.a.py", "src/a/b.py"),
        ("a?c", "abc", "a/c"),
        ("app/[id]/{a,b}", "app/[id]/{a,b}", "app/i/a"),
        (".\\src\\*", "src/a", "lib/src/a"),
        ("/Makefile", "Makefile", "a/Makefile"),
    ],
)
def test_a_glob_matches_the_whole_path(glob, inside, outside):
    assert matches(inside, [glob])
    assert not matches(outside, [glob])
