"""How a patch is parsed and laid out."""

import pytest

from lanes.model.review import LineComment, Review
from lanes.views.work.changes import Changes, FileChange
from widgets.diffs.document import parse_changes
from widgets.diffs.drawing import code_line, totals_text
from widgets.diffs.highlight import changed_words
from widgets.diffs.rows import CodeRow, CommentRow, RowBuilder, TextRow, code_pieces

PATCH = """\
--- a/cart.py
+++ b/cart.py
@@ -10,3 +10,4 @@ class Cart:
 def total(cart):
--- a line that looks like a header
-    return round(cart.sum * rate)
+    # Whole pence only.
+    check(cart)
+    return floor(cart.sum * rate)
\\ No newline at end of file"""


def rows_of(patch=PATCH, width=80, draft=None, **more):
    files = (
        FileChange("cart.py", "modified", 3, 2, patch=patch),
        FileChange("task.md", "modified", is_notes=True, patch=patch),
    )
    works = parse_changes([Changes(files=files, run="run", **more)])
    return RowBuilder(width, {"run": draft or Review()}, {}, None).build([], works)


def numbers(rows):
    return [(row.old and row.old.old, row.new and row.new.new) for row in rows if isinstance(row, CodeRow)]


def test_lines_are_numbered_and_paired_by_likeness_and_the_notes_are_folded():
    assert numbers(rows_of()) == [(10, 10), (11, None), (12, None), (None, 11), (None, 12), (None, 13)]
    assert numbers(rows_of(width=130)) == [(10, 10), (11, 11), (None, 12), (12, 13)]
    texts = [row.text.plain.strip(" ┄") for row in rows_of() if isinstance(row, TextRow)]
    assert texts == ["9 lines not changed  class Cart:", "There is no line break at the end."]


def test_only_the_words_that_changed_are_marked():
    assert changed_words("return round(a * b)", "return floor(a * b)") == (((7, 12),), ((7, 12),))
    assert changed_words("import os", "total = price + tax") == ((), ())


@pytest.mark.parametrize("width", [40, 81, 130])
def test_a_long_line_wraps_and_loses_nothing(width):
    code = "x=日本" * 60 + ";rm"
    [row] = (row for row in rows_of(f"@@ -1 +1 @@\n-a\n+{code}", width) if isinstance(row, CodeRow) and row.new)
    lines = [code_line(row, piece, width, is_selected=False, prefer_old=False) for piece in range(row.height)]
    assert {each.cell_len for each in lines} == {width}
    assert "".join(each.plain.replace("↳", "+").partition("+ ")[2].strip() for each in lines) == code


def test_a_comment_follows_its_text_and_is_never_dropped():
    comments = (
        LineComment("cart.py", 40, "moved", code="    check(cart)"),
        LineComment("cart.py", 2, "outside the hunks", code="import os"),
        LineComment("task.md", 10, "folded", code="def total(cart):"),
        LineComment("gone.py", 1, "no such file", code="x"),
    )
    rows = rows_of(draft=Review("note", comments))
    places = {row.comment and row.comment.text: index for index, row in enumerate(rows) if isinstance(row, CommentRow)}
    assert list(places) == [None, "no such file", "outside the hunks", "moved", "folded"]
    assert rows[places["moved"] - 1].new.new == 12


def test_code_wraps_after_a_space_where_one_is_near():
    assert code_pieces("return a + bcdefghijklmnopq", 12) == ["return a + ", "bcdefghijklm", "nopq"]


def test_the_files_are_numbered_as_they_are_counted():
    files = [
        FileChange(path, "modified", 1, new="c", is_notes=path == "task.md") for path in ("a", "b", "task.md", "a")
    ]
    works = parse_changes([Changes(files=tuple(files))])
    assert [file.place for file in works[0].files] == ["1 of 2", "2 of 2", "", "1 of 2"]
    assert totals_text(works).plain.startswith("2 files")
