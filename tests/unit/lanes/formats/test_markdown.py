import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from lanes.formats.markdown import MarkdownDocument, is_placeholder
from lanes.formats.markdown_blocks import MAX_DEPTH, MAX_LINES
from lanes.util.errors import FileError


def marks(text):
    return "".join("x" if item.done else "_" if item.candidate else "o" for item in MarkdownDocument(text).items())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- [X] T7 [P] Paint", "x"),
        ("4. [ ] Paint", "o"),
        ("Still to do:\n4. [ ] Paint\n5) [x] Sand", "ox"),
        ("- [x] **[2.3b]** Paint", "x"),
        ("- [ ] Walls\n  - [x] North\n\t- [x] South", "oxx"),
        ("- [x] Walls\n        - [ ] North", "xo"),
        ("- [x] ~~Paint~~ (dropped)", "x"),
        ("- ✅ Paint\n- ⏳ Sand\n\n## Walls ✅", ""),
        ("Tick each task \\[x\\]\n\nall marked [x] now\n- [P] Paint\n- [x](link)", ""),
        ("- [ ] ...", "o"),
        ("- [_] `W-2`: Paint {attempts=1}\n  Depends: `W-1`.", "_"),
        ("- [x] **W-003** | layer 2 | Depends: W-001,W-002", "x"),
        ("- [_] Paint\n- [-] Sand\n- [~] Dust\n- [] Mop\n- [ x] Dry\n- [✓] Air", "_oooxx"),
        ("* [ ] a\n+ [x] b\n• [ ] c\n-[x] d\n> - [ ] e", "oxoxo"),
        ("-\xa0[\xa0]\xa0Paint\xa0it\n\xa0\xa0-\xa0[x]\xa0Sand\n\n2.\xa0[x]\xa0Dry", "oxx"),
        ("<details>\n- [ ] Paint\n</details>", "o"),
        ("- [ ] Paint\n  ---", "o"),
        ("```\n- [ ] a\n```\n~~~\n- [ ] b\n~~~\n<!--\n- [ ] c\n-->\n\n    - [ ] d\n\n- [x] e", "x"),
        ("```markdown\n- [ ] a\n```bash\n- [ ] b\n```\n- [x] c\n```\n- [ ] d", "x"),
        ("- [ ] a\n  ```\n  - [ ] b\n- [x] c", "ox"),
        ("- [ ] a\r\n- [x] b\r- [ ] c", "oxo"),
    ],
)
def test_checklist_rows(text, expected):
    assert marks(text) == expected


def test_a_row_has_its_first_line_and_its_place():
    document = MarkdownDocument("# Plan\n\n- [ ] Paint  \n  the wall\n- plain\n- [x] Sand\n")
    assert {line: item.text for line, item in document.rows.items()} == {2: "Paint", 5: "Sand"}
    assert document.bullets == ["[ ] Paint\nthe wall", "plain", "[x] Sand"]


def test_placeholders():
    assert all(map(is_placeholder, ["...", "…", "<first step>", "TBD", "_..._", ""]))
    assert not any(map(is_placeholder, ["Paint...", "<b> is dropped", "TODO list view"]))


def nested(depth):
    return "".join(f"{'  ' * level}- [ ] a\n" for level in range(depth))


def test_rows_count_down_to_the_limit_and_are_refused_past_it():
    assert marks(nested(MAX_DEPTH)) == "o" * MAX_DEPTH
    with pytest.raises(FileError, match=f"plan.md:{MAX_DEPTH + 1}: .* nested more than {MAX_DEPTH} deep"):
        MarkdownDocument(nested(MAX_DEPTH + 1), "plan.md")


@pytest.mark.parametrize("text", [">" * 3_000_000, "- " * 1_500_000 + "a", "\n" * (MAX_LINES + 1)], ids=range(3))
def test_a_file_past_the_limits_is_refused_by_name(text):
    with pytest.raises(FileError, match=r"^plan\.md"):
        MarkdownDocument(text, "plan.md")


def test_a_checklist_of_three_megabytes():
    row = "- [{}] `W-{}`: Paint the wall {{attempts=1}}\n  Depends: `W-1`, `W-2`.\n"
    assert marks("".join(row.format(" x_"[number % 3], number) for number in range(45_000))) == "ox_" * 15_000


LINES = st.tuples(
    st.lists(st.sampled_from(["  ", "- ", "1. ", "* ", "> "]), max_size=2).map("".join),
    st.sampled_from(["", "", "text", "7. year", "# A", "## B ##", "```", "````", "```sh", "~~~", "---", "===", "***"]),
).map("".join)


@seed(4)
@settings(max_examples=300, deadline=None, database=None)
@given(st.lists(LINES.filter(lambda line: "    " not in line), max_size=10).map("\n".join))
def test_the_structure_is_that_of_commonmark(text):
    tokens = MarkdownIt("commonmark").disable("inline").parse(text)
    headings, bullets, code = [], [], set()
    for index, token in enumerate(tokens):
        if token.type == "fence":
            code.update(range(*token.map))
        elif token.type == "heading_open":
            headings.append((*token.map, int(token.tag[1]), tokens[index + 1].content.split()))
        elif token.type == "list_item_open" and tokens[index + 1].type == "paragraph_open":
            bullets.append(tokens[index + 2].content.split())

    document = MarkdownDocument(text)
    assert [(each.line, each.body_line, each.level, each.title.split()) for each in document.headings] == headings
    assert [bullet.split() for bullet in document.bullets] == bullets
    written = {number for number, line in enumerate(document.lines) if line.strip(" >")}
    assert written - set(dict(document.prose_lines())) == written & code
