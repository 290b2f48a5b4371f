import pytest

from lanes.knowledge.read import read_lessons
from lanes.util.files import FileCache

INDEX = """\
# Index

They look like `K-0009 · cue · lesson`, and not like `<!--`.
<!--
K-0008 · old · gone
-->
K-0010 · rounding · Round each line · then sum
- **K-0002**\u00a0·\u00a0Has no file
"""
ENTRY = """\
---
id: K-0010
type: Gotcha
triggers:
  errors: ["off by 0.01"]
  commands: []
  topics: tax
created: 2026-01-05
fired: 3
helped: many
---
# Round [/] each line

Then sum.
"""


def read(root, index, encoding="utf-8", newline="\n", **entries):
    (root / ".ai/knowledge").mkdir(parents=True)
    (root / ".ai/index.md").write_text(index, encoding, newline=newline)
    for name, text in entries.items():
        (root / f".ai/knowledge/{name.replace('_', '-')}.md").write_text(text, encoding, newline=newline)
    return read_lessons(root, FileCache())


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_the_index_and_the_entries_are_joined(tmp_path, encoding, newline):
    (bare, full), problems = read(tmp_path, INDEX, encoding, newline, K_0010=ENTRY, README="no entry")
    assert problems == []
    assert (bare.id, bare.summary, bare.path) == ("K-0002", "Has no file", "")
    assert (full.id, full.trigger, full.summary) == ("K-0010", "rounding", "Round each line · then sum")
    assert (full.type, full.created, full.fired, full.helped) == ("gotcha", "2026-01-05", 3, 0)
    assert full.triggers == {"errors": ("off by 0.01",), "topics": ("tax",)}


def test_an_entry_that_the_index_lacks_speaks_for_itself(tmp_path):
    (first, second), _ = read(tmp_path, "", K_0010=ENTRY, K_0011_tax="---\ntriggers: [vat, gst]\n---\nAsk.")
    assert (first.trigger, first.summary) == ("off by 0.01", "Round [/] each line")
    assert (second.id, second.triggers) == ("K-0011", {"topics": ("vat", "gst")})


@pytest.mark.parametrize(
    ("text", "problem"),
    [("Only prose", ":1: has no front matter"), ("---\nid: K-2\nevidence: a: b\n---\n", ":3: not valid YAML")],
)
def test_a_broken_entry_is_named_and_the_others_are_read(tmp_path, text, problem):
    (broken, sound), [message] = read(tmp_path, INDEX, K_0002=text, K_0010=ENTRY)
    assert message.startswith(".ai/knowledge/K-0002.md" + problem)
    assert (broken.summary, broken.problem, sound.fired) == ("Has no file", message, 3)


def test_an_index_line_without_leading_zeros_belongs_to_the_file_of_that_number(tmp_path):
    lessons, _ = read(tmp_path, "K-10 · rounding · From the index\n", K_0010=ENTRY)
    assert [(each.id, each.summary, each.fired) for each in lessons] == [("K-0010", "From the index", 3)]
