import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lanes.formats.plans.checklist import parse_checklist, read_marks, ready_items, with_marks
from lanes.util.errors import FileError

BEFORE = "- [x] W-001: Sand\n- [x] W-002: Prime\n"


def last(row):
    item = parse_checklist(BEFORE + row, "plan.md")[-1]
    return item.id, "x" if item.done else "_" if item.candidate else " ", " ".join(item.needs)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("- [X] T7 [P] Paint", ("T7", "x", "")),
        ("\n4. [ ] Paint", ("Paint", " ", "")),
        ("- [x] **[2.3b]** Paint", ("2.3b", "x", "")),
        ("- [ ] 2.3 Paint", ("2.3", " ", "")),
        ("- [ ] **W-3: Paint**", ("W-3", " ", "")),
        ("- [x] ~~W-3: Paint~~ (dropped)", ("W-3", "x", "")),
        ("- [-] Sand again", ("Sand again", " ", "")),
        ("- [_] `W-3`: Paint {attempts=1}\n  Depends: `W-001`.", ("W-3", "_", "W-001")),
        ("- [x] **W-003** | layer 2 | Depends: W-001,W-002 | owner", ("W-003", "x", "W-001 W-002")),
        ("- [ ] W-3: Paint\n  - **Depends on:** W-001 and W-002 (for the tins)", ("W-3", " ", "W-001 W-002")),
        ("- [ ] W-3: Paint\n\n  Depends:\n  - W-001\n  - W-002", ("W-3", " ", "W-001 W-002")),
        ("- [ ] W-3: Paint (depends on: W-001) in blue", ("W-3", " ", "W-001")),
        ("- [ ] W-3: Paint. Depends: W-001. Then wait 2h", ("W-3", " ", "W-001")),
        ("- [ ] W-3: Paint | Depends: —", ("W-3", " ", "")),
        ("- [ ] W-3: Paint | Depends: N/A", ("W-3", " ", "")),
        ("- [ ] W-3: Paint | deps: none yet", ("W-3", " ", "")),
        ("- [ ] W-3: Update deps: rich, urllib3", ("W-3", " ", "")),
        ("- [ ] W-3: Paint\n  ```\n  Depends: libc6\n  ```", ("W-3", " ", "")),
        ("- [ ] S3 bucket\n- [ ] S3 policy", ("S3 policy", " ", "")),
        ("- [ ] Test\n  - [ ] Test", ("Test (2)", " ", "")),
        ("- ✅ Paint\n- [ ] ...\n\nall marked [x]\n```\n- [ ] W-9: Show\n```", ("W-002", "x", "")),
    ],
)
def test_rows(row, expected):
    assert last(row) == expected


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("- [ ] W-001: Again", "plan.md:3: `W-001` is on line 1 too"),
        ("- [ ] W-3: Paint\n  Depends: setup", "plan.md:3: `W-3` depends on `setup`, which is no item"),
        ("- [ ] W-3: Paint | Depends: W-3", "plan.md:3: the dependencies form a cycle: W-3 needs W-3"),
    ],
)
def test_refusals(row, message):
    with pytest.raises(FileError) as refusal:
        last(row)
    assert str(refusal.value) == message


def test_a_chain_of_three_megabytes():
    rows = (f"- [ ] `W-{n}`: Paint {'wall ' * 55}\n  Depends: `W-{n - 1}`.\n" for n in range(1, 10_000))
    data = ("- [x] `W-0`: Sand\n" + "".join(rows)).encode()
    assert len(data) > 3_000_000
    assert [item.id for item in ready_items(parse_checklist(data.decode(), ""))] == ["W-1"]
    assert with_marks(data, {"W-9999": "_"}) == data.replace(b"[ ] `W-9999`", b"[_] `W-9999`")


ROWS = st.lists(
    st.tuples(
        st.sampled_from(["- ", "* ", "+ ", "> - ", "• "]),
        st.sampled_from(" x_"),
        st.text("ab é[x]`*:\t\f\x85\u2028", max_size=12),
        st.sampled_from(["", "  - a [ ] note\n", "\n```\n- [ ] W-0: shown\n```\n", "\n<!-- - [x] W-1: old -->\n"]),
        st.sampled_from(" x_"),
    ),
    max_size=8,
)
SAVES = st.sampled_from([(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")])


@settings(derandomize=True, max_examples=120, deadline=None)
@given(ROWS, SAVES, st.sampled_from(["\n", "\r\n", "\r"]))
def test_only_the_marks_change(rows, save, end):
    def file(column):
        text = "".join(f"{row[0]}[{row[column]}] W-{n}: {row[2]}\n{row[3]}" for n, row in enumerate(rows))
        return save[0] + text.replace("\n", end).encode(save[1]) + b"\xff"

    wanted = {f"W-{n}": row[4] for n, row in enumerate(rows)}
    assert with_marks(file(1), wanted) == file(4)
    assert read_marks(file(4)) == wanted


@settings(derandomize=True, max_examples=120, deadline=None)
@given(st.lists(st.sampled_from([*"\n\r\t []x_*`:,(", "- [ ] ", "- [] ", "- [ x] ", "W-1", "Depends: ", "```", "> "])))
def test_any_text_keeps_its_items_when_all_are_ticked(parts):
    data = "".join(parts).encode()
    assert with_marks(data, read_marks(data)) == data or data.count(b"W-1") > 1
    assert read_marks(with_marks(data, {}, others="x")) == dict.fromkeys(read_marks(data), "x")
