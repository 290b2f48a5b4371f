from pathlib import Path

import pytest

from tui.editor import edit_file
from tui.review.editing import comments_for_edit


def test_each_edit_becomes_a_comment_on_its_lines():
    comments = comments_for_edit("a.md", "a\nb\nc\nd\ne\nf\n", "top\na\n  ```\nd\ne\n")
    assert [(each.place, each.code, each.text) for each in comments] == [
        ("a.md:1", "a", "Replace this with:\n```\ntop\na\n```"),
        ("a.md:2-3", "b\nc", "Replace this with:\n````\n  ```\n````"),
        ("a.md:6", "f", "Delete this."),
    ]


@pytest.mark.parametrize(
    ("editor", "arguments"),
    [("vim", "+7 '/a b'"), ("/bin/code --wait", "--goto '/a b:7'"), ("hx", "'/a b:7'"), ("zed", "--wait '/a b:7'")],
)
def test_the_editor_is_told_the_line_in_its_own_way(monkeypatch, editor, arguments):
    monkeypatch.setenv("VISUAL", editor)
    commands = []
    edit_file(Path("/a b"), lambda argv: commands.append(argv[-1]), 7)
    assert commands == [f"{editor} {arguments}"]
