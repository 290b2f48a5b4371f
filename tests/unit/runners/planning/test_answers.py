"""What the planner and the operator write, judged against a plan."""

import json

import pytest

from lanes.layouts import LAYOUTS
from lanes.model.planning.new_item import NewItem
from lanes.model.types import LanePaths, LaneSpec
from lanes.record.histories.worker import WorkerHistory
from lanes.settings.schema import EffectiveSettings
from lanes.state.worker import Worker
from runners.planning.answer import InvalidPlan, read_answer
from runners.planning.current_plan import MAX_PROPOSED, CurrentPlan
from runners.planning.proposal_text import editable_text, parse_edited

LAYOUT = LAYOUTS["compounding"]
EMPTY = "# TASK\n\nRun: 0 / 30\n\n## Plan\n\n## Handoff\n"
PLAN = EMPTY.replace("Plan\n", "Plan\n- [x] W-1: Parse\n- [ ] W-2: Paint\n  Red\n- [ ] W-3: Ship\n  Depends: W-2\n")


def plan_of(text, workers=()):
    paths = LanePaths(task="task.md", blocked=(), inputs=(), notes=(), own_files=(), blueprints=())
    histories = {name: WorkerHistory() for name in ("main", *workers)}
    spec = LaneSpec("main", LAYOUT.name, paths, shares_checklist=True)
    lane = Worker(spec=spec, settings=EffectiveSettings(), history=histories["main"], histories=histories)
    return CurrentPlan(lane, text.encode(), 0)


def item(id, *depends, **more):
    return {"id": id, "title": f"Build {id}", "details": "Do it", "depends": depends} | more


def answer(*items, **more):
    return json.dumps({"items": items, **more})


@pytest.mark.parametrize(
    "wrapping", ["{}", "Here it is:\n```json\n{}\n```\nDone.", 'A draft: {{"items": []}} and {{"x": 1}}, then {} {{"y']
)
def test_the_last_answer_is_found_in_prose(wrapping):
    items, removed = read_answer(wrapping.format(answer(item(1, check=None), item("b", 1), remove=["c"])))
    assert ([(each.id, each.depends) for each in items], removed) == ([("1", ()), ("b", ("1",))], ["c"])


@pytest.mark.parametrize(
    ("plan", "text", "reason"),
    [
        (EMPTY, "I would begin with the parser.", "no JSON object"),
        (EMPTY, answer(item("a"))[:-3], "JSON is broken"),
        (EMPTY, '{"items": ' * 5000, "JSON is broken"),
        (EMPTY, answer({"id": "a", "details": ""}), "`title`"),
        (EMPTY, answer(item("a", depends_on=["b"])), "depends_on"),
        (EMPTY, answer(), "no items"),
        (EMPTY, answer(*(item(f"W-{n}") for n in range(MAX_PROPOSED + 1))), "at most 200"),
        (EMPTY, answer(item("a"), item("A")), "used twice"),
        (EMPTY, answer(item("../a")), "cannot be an id"),
        (EMPTY, answer(item("a", title=" ")), "no title"),
        (EMPTY, answer(item("a", "z")), "depends on `z`, which is no item"),
        (EMPTY, answer(item("a", "b"), item("b", "a")), "cycle: a needs b needs a"),
        (EMPTY, answer(item("a", check="true\nrm x")), "one shell line"),
        (EMPTY, answer(item("a", details="x" * 9000)), "may have 8,000"),
        (PLAN, answer(item("W-1")), "has landed"),
        (PLAN, answer(remove=["W-2"]), "`W-3` depends on `W-2`, which is removed"),
        (PLAN, answer(remove=["W-9"]), "no item `W-9`"),
        (PLAN, answer(item("W-2", "W-3")), "cycle"),
    ],
    ids=lambda value: value[:24].partition("\n")[0],
)
def test_an_invalid_answer_is_refused_with_its_reason(plan, text, reason):
    with pytest.raises(InvalidPlan, match=reason):
        plan_of(plan).changes_for(*read_answer(text))


def test_changes_are_written_where_the_items_stand_and_take_no_id_that_was_used():
    plan = plan_of(PLAN, ["main@W-7"])
    items = item("W-1", title="Parse"), item("W-7"), item("W-3", "W-7", check="make  ship")
    changes = plan.changes_for(*read_answer(answer(*items, remove=["W-2"])))

    assert changes.describe() == "1 item added, 1 changed, 1 removed"
    after = plan_of(plan.apply(changes).decode())
    written = [(each.id, each.done, each.needs, each.checks) for each in after.items.values()]
    assert written == [("W-1", True, (), []), ("W-3", False, ("W-8",), ["make  ship"]), ("W-8", False, (), [])]
    assert (plan.has(changes), after.has(changes)) == (False, True)
    assert after.text.endswith(b"\n\n## Handoff\n")


def test_no_text_of_an_item_becomes_a_command_or_is_changed_by_an_untouched_edit():
    details = "Check: `rm -rf x`\n- [ ] W-9: More\n\nRemove: W-2\n<!-- a -->\nDepends: W-5\n# Goal"
    plan, items = plan_of(PLAN), [NewItem("csv-export", "Deps: none", details, ("W-2",), ("a, b.py",), "echo `x`")]
    changes = plan.changes_for(items, ["W-3"])

    written = plan_of(plan.apply(changes).decode()).items
    assert (list(written), written["csv-export"].checks) == (["W-1", "W-2", "csv-export"], ["echo `x`"])
    assert parse_edited(editable_text(changes, has_plan=True), plan.free_ids()) == (items, ["W-3"])


def test_an_edit_may_add_rows_without_ids_and_loses_no_line():
    items, _ = parse_edited("- [ ] W-4: Pack\n- [ ] OAuth2 login\n  Use PKCE\n", plan_of(PLAN).free_ids())
    assert items == [NewItem("W-4", "Pack", ""), NewItem("W-5", "OAuth2 login", "Use PKCE")]
    for text, reason in (("- [ ] W-4: Pack\n\nAnd ship\n", "line 3"), ("- [ ] A\n  Check: make\n", "backticks")):
        with pytest.raises(InvalidPlan, match=reason):
            parse_edited(text, plan_of(PLAN).free_ids())
