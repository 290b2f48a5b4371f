import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lanes.formats.json_file import parse_json
from lanes.layouts.compounding import child_lanes, lane_discovery, task_file
from lanes.model.lane_split import LaneShare, SplitError, divide_budget, divide_items, divide_paths
from lanes.model.spending.budget import BudgetBalance
from lanes.model.types import Item, LaneSpec, Task
from lanes.util.files import decode

PARENT = LaneSpec("shop", "compounding", lane_discovery.lane_paths("shop"))
SHARES = [LaneShare(name=name, owns=(f"{name}/**",), items=(Item("Paint", False),), runs=4) for name in "ab"]
LINES = [
    "## Plan",
    "# Title",
    "```",
    "<!--",
    "- [ ] Forged",
    "Run: 9 / 9",
    "**Goal:** Other",
    "`rm x` passes",
    "---",
    "",
]


@pytest.mark.parametrize(
    ("parent", "asked", "owns"),
    [
        ((), {"a": (), "b": ()}, {"a": (), "b": ()}),
        ((), {"a": ("./src",), "b": ()}, {"a": ("src/**",), "b": ()}),
        (("b/**", "x/**", "a/**"), {"a": (), "b": ()}, {"a": ("a/**", "x/**"), "b": ("b/**",)}),
        (("a/x/**", "a/y/**"), {"a": (), "b": ()}, {"a": ("a/x/**",), "b": ("a/y/**",)}),
        (("x/**", "y/**"), {"a": ("y/",), "b": ()}, {"a": ("y/**",), "b": ("x/**",)}),
        (("x/**",), {"a": ("x/**/*.py",), "b": ("x/*.js",)}, {"a": ("x/**/*.py",), "b": ("x/*.js",)}),
    ],
)
def test_paths_are_divided(parent, asked, owns):
    assert divide_paths(parent, asked, {}, ["src/app.py"]) == owns


@pytest.mark.parametrize(
    ("parent", "a", "b", "reason"),
    [
        (("src/*",), ("src/**",), ("src/b",), "lies outside"),
        (("src/?",), ("src/*",), ("src/b",), "lies outside"),
        (("src/**",), ("src/../x",), ("src/b",), "no path within"),
        (("src/**",), ("src/a/**",), (), "cannot be divided"),
        (("src/**", "src/a/**"), (), (), "overlap"),
        ((), ("src/**",), ("src/new/*.py",), "overlap"),
        ((), ("src/app.*",), ("src/*.py",), "overlap"),
        ((), ("docs/a/**",), (), "the paths of lane docs"),
    ],
)
def test_paths_that_cannot_be_divided(parent, a, b, reason):
    with pytest.raises(SplitError, match=reason):
        divide_paths(parent, {"a": a, "b": b}, {"docs": ("docs/**",)}, ["src/app.py"])


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sets(st.integers(0, 11), max_size=2), max_size=12))
def test_each_item_goes_to_one_child_with_all_that_it_needs(needs):
    items = [Item("Do", False, id=str(n), needs=tuple(map(str, each))) for n, each in enumerate(needs)]
    shares = divide_items(items, dict.fromkeys("abc", ()))
    owners = {item.id: name for name, share in shares.items() for item in share}
    assert len(owners) == sum(map(len, shares.values())) == len(items)
    assert all(owners.get(needed, owners[item.id]) == owners[item.id] for item in items for needed in item.needs)


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(0, 10**6), st.integers(2, 9))
def test_the_shares_of_a_budget_add_up_to_no_more_than_is_left(budget, spent, count):
    amounts = [{"usd": amount / 997, "attempts": amount} for amount in (budget, spent)]
    balance = BudgetBalance(scope="lane", budget=amounts[0], spent=amounts[1], reserved={})
    limits, left = divide_budget(balance, count).limits, max(0, budget - spent)
    assert left / 997 - 0.001 < limits["usd"] * count <= left / 997 + 1e-9
    assert limits["attempts"] == left // count


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(LINES), max_size=6).map("\n".join))
def test_no_text_of_the_parent_forges_a_part_of_a_childs_task(text):
    parent = Task(title=text, goal="Paint it", contract=text, commands=("make",), done_when=("`make` passes",))
    share = LaneShare(name="a", owns=(), items=(Item("Paint", False, detail=text),), runs=4)
    written = child_lanes.child_lane_files(PARENT, parent, [share, SHARES[1]], lambda path: None)
    task = task_file.parse_task(written[".ai/lanes/a/task.md"].decode(), "")
    assert (task.goal, task.commands, task.count.limit, task.items) == (
        "Paint it",
        ("make",),
        4,
        (Item("Paint", False),),
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_list_of_lanes_keeps_its_form_and_its_other_fields(encoding):
    text = '{\r\n\t"owner": "Zoë",\r\n\t"lanes": [{"name": "shop"}]\r\n}\r\n'
    files = child_lanes.child_lane_files(PARENT, Task("Paint"), SHARES, lambda path: text.encode(encoding))
    assert files[lane_discovery.LANES_FILE].decode(encoding).startswith(text[: text.index("[")])
    assert [lane["name"] for lane in json.loads(decode(files[lane_discovery.LANES_FILE]))["lanes"]] == ["a", "b"]


def test_a_split_loses_no_comment_in_the_list_of_lanes():
    def split(text):
        return child_lanes.child_lane_files(PARENT, Task("Paint"), SHARES, lambda path: text)

    assert lane_discovery.LANES_FILE in split(b'{"site": "http://shop.test", "lanes": [{"name": "shop"},]}')
    text = b'{"lanes": [{"name": "shop" /* ours */}, {"name": "docs"}]} // ask Support first'
    written = decode(split(text)[lane_discovery.LANES_FILE])
    assert re.findall(r"/[*/] [\w ]+", written) == ["/* ours ", "// ask Support first"]
    assert [lane["name"] for lane in parse_json(written, "", dict)["lanes"]] == ["a", "b", "docs"]
