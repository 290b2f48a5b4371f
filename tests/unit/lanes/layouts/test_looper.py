import json
import os
import re
import textwrap
import time

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from lanes.layouts import LAYOUTS
from lanes.layouts.base import LayoutContext
from lanes.layouts.looper.lane_discovery import lane_name
from lanes.layouts.looper.records import parse_records
from lanes.model.spending.budget import Budget
from lanes.model.spending.metrics import Metric, RunTrigger, Surface
from lanes.settings.schema import LANE_NAME, EffectiveSettings
from lanes.util.errors import FileError, LoopError
from lanes.util.files import FileCache

LAYOUT = LAYOUTS["looper"]
HIVE = ".b3ehive/looper"
LOOPS, ENVELOPES, SPEC = f"{HIVE}/loops.yaml", f"{HIVE}/resource_envelopes.json", "Docs/looper/LOOP_SPEC.md"
PLAN = "Docs/Stage1_Blueprint.md"
ITEMS = "# Walls\n\n- [x] W-1: Sand\n- [ ] W-2: Prime\n  Depends: W-1\n- [ ] W-3: Paint\n"
FULL = """\
loop_id: LOOP-WALL-CARE
attach_to:
  bridge_surface_ids: [finish]
  bridge_metric_ids: [cracks, praise]
  dag_node_ids: [W-2]
purpose: Keep the walls whole
trigger:
  any:
    - metric_below_target: cracks
    - gate_failed: unit_test
    - evidence_stale_days: 7
    - moon_is_full: true
preconditions: {validator_exists: true, no_active_conflict: false, ladder_present: true}
resource_envelope_ref: ENV-WALL-WEEKLY
max_parallel_attempts: 3
owned_paths: [src/**, tests/]
forbidden_paths: [.ops/**]
validators:
  expensive: [{command: make all}]
  cheap: [{command: sh tools/lint.sh src/wall.py}]
lease: {max_usd: 3, max_diff_kib: 256}
reward_model:
  primary_rewards: [metric_target_progress, customer_smiled]
  negative_rewards: [non_reproducible_output]
pause_resume:
  pause_when: [no_reward_budget_exhausted]
  pause_threshold: {attempts_without_reward: 4}
  resume_when: [new_validator_added]
"""
BRIDGES = """\
# Bridges
```yaml
surfaces:
  finish: {bridge_level: Artifact, target_refs: ["src/wall.py#top"], movement_goal: Smooth}
  creed: {bridge_level: identity, target_refs: [CREED.md]}
signals:
  shine: {surface_id: finish, signal_type: qualitative, reward_weight: 4}
```
~~~
- {metric_id: cracks, command: ./count, target: 0, direction: down, reward_weight: 2}
- {metric_id: praise, target: 9}
~~~
<!--
```yaml
metric_id: cracks
```
-->
"""


class Shop:
    def __init__(self, root):
        self.root, self.layout_context = root, LayoutContext(root, FileCache(), {})

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return self

    def roster(self):
        return LAYOUT.find_lanes(self.layout_context, (), ())

    def lanes(self):
        assert self.roster().problem is None
        return {spec.name: spec for spec in self.roster().lanes}

    def files(self, lane):
        return LAYOUT.read_lane_files(self.root, self.lanes()[lane].paths, self.layout_context.cache)

    def items(self):
        return {name: [item.id for item in self.files(name).task.items] for name in self.lanes()}


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


def envelope(**more):
    return json.dumps({"envelope_id": "ENV-WALL-WEEKLY", "budget": {"usd": 30}, "spent": {"usd": 12}} | more)


def test_a_whole_loop_spec_becomes_policies(shop):
    files = {LOOPS: FULL, "Docs/looper/BRIDGE_SURFACES.md": BRIDGES, ENVELOPES: envelope(), PLAN: ITEMS}
    lane = shop.write(files | {"tools/lint.sh": "", "src/wall.py": "", "count": ""}).lanes()["wall-care"]
    settings = EffectiveSettings(**lane.file_settings)
    assert (lane.goal, lane.owns) == ("Keep the walls whole", ("src/**", "tests/**"))
    assert settings == EffectiveSettings(
        checks=("sh tools/lint.sh src/wall.py", "make all"),
        forbidden=(".ops/**",),
        workers=3,
        budget=Budget({"usd": 18}, "week", "ENV-WALL-WEEKLY", {"usd": 30}),
        lease={"usd": 3, "max_diff_kib": 256},
        no_reward={"attempts": 4, "usd": 7.5},
        rewards={"metric_target_progress": "primary", "accepted_patch": "weak", "non_reproducible_output": "negative"},
        resume_when=("new_validator_added",),
        requires=("validator_exists",),
        triggers=(
            *(RunTrigger("metric_below_target", "cracks"), RunTrigger("gate_failed", "unit_test")),
            RunTrigger("evidence_stale_days", "7.0"),
        ),
        metrics={"cracks": Metric("./count", 0, "lower")},
        surfaces={
            "finish": Surface(("src/wall.py",), "artifact", "Smooth"),
            "creed": Surface(("CREED.md",), "identity"),
        },
        priority=4,
        instruments=settings.instruments,
    )
    assert settings.instruments[:3] == ("tools/lint.sh", "count", "Docs/looper/**")
    assert LAYOUT.loop_id(shop.layout_context, lane) == "LOOP-WALL-CARE"
    warnings, method = (
        "\n".join(LAYOUT.doctor_warnings(shop.layout_context, lane)),
        LAYOUT.build_guidance(shop.layout_context, lane, settings).method,
    )
    assert f"{LOOPS}:12: no program can act on the trigger `moon_is_full`" in warnings
    assert all(name in warnings and name in method for name in ("ladder_present", "customer_smiled", "praise"))


A, B = {"purpose": "Sand"}, {"purpose": "Paint", "max_parallel_attempts": 2}
LISTED = [{"loop_id": "LOOP-A"} | A, {"loop_id": "LOOP-B"} | B]


@pytest.mark.parametrize(
    "files",
    [
        {LOOPS: yaml.dump(LISTED)},
        {LOOPS: yaml.dump({"LOOP-A": A, "LOOP-B": B})},
        {LOOPS: yaml.dump({"version": 1, "loops": LISTED})},
        {LOOPS: yaml.dump({"looper": {"loop_specs": {"LOOP-A": A, "LOOP-B": B}}})},
        {LOOPS: yaml.dump_all(LISTED, explicit_start=True).replace("\n", "\r\n").encode("utf-16")},
        {LOOPS: json.dumps(LISTED, indent="\t").encode("utf-8-sig")},
        {LOOPS: "x: &x {Purpose: Sand}\nloops:\n- {<<: *x, id: LOOP-A}\n- " + json.dumps(LISTED[1])},
        {
            SPEC: "".join(
                f"1. A loop\n\n   ```YAML\n{textwrap.indent(yaml.dump(each), '   ')}   ```\n" for each in LISTED
            )
        },
        {
            SPEC: '```yaml\n- {loop_id: LOOP-A, purpose: Old}\n```\n```json\n{"lease_id": "L", "loop_id": "C"}\n```\n',
            LOOPS: yaml.dump([LISTED[0], {"loop_id": "LOOP-B", "purpose": "Old"}]),
            ".cron/looper/loops.local.yaml": yaml.dump(LISTED[1]),
        },
    ],
)
def test_every_outer_shape(shop, files):
    assert {name: lane.goal for name, lane in shop.write(files).lanes().items()} == {"a": "Sand", "b": "Paint"}


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        (
            SPEC,
            "# Spec\n\n```yaml\nloop_id: A\n---\nloop_id: B\nmax_parallel_attempts: x\n```\n",
            ":7: expected a whole",
        ),
        (LOOPS, "loop_id: A\npurpose: [\n", ":3: not valid YAML"),
        (LOOPS, "- purpose: Sand\n", ":1: a loop needs a `loop_id`"),
        (LOOPS, "loop_id: A\nvalidators:\n  cheap:\n    - run: make\n", ":4: a validator needs a `command`"),
        (LOOPS, "loop_id: A\nchecklist: ../plan.md\n", ":2: `../plan.md` must be a path inside"),
        (LOOPS, "- loop_id: LOOP-A\n- loop_id: A\n", ":2: A and LOOP-A would both be lane `a`"),
        (ENVELOPES, '{"envelope_id": "E", "loop_id": "A",\n"budget": {"usdd": 1}}', ":2: unknown setting `usdd`"),
        (ENVELOPES, '{"envelope_id": "E",,\n}', "not valid JSON"),
    ],
)
def test_a_broken_file_is_named_and_the_lanes_stay_as_they_were(shop, name, text, problem):
    before = shop.write({LOOPS: "loop_id: A\n"}).roster().lanes
    discovered = shop.write({name: text}).roster()
    assert discovered.problem.startswith(name)
    assert (problem in discovered.problem, discovered.lanes) == (True, before)


@pytest.mark.parametrize(
    ("command", "is_blank"),
    [("<lint command>", True), ("pytest <test path>", True), ("sort <in >out", False), ("grep '<b c>' a", False)],
)
def test_a_placeholder_is_unfilled(shop, command, is_blank):
    shop.write({LOOPS: f"loop_id: A\nvalidators:\n  cheap: [{json.dumps(command)}]\n"})
    assert shop.files("a").task.unfilled == (f"{LOOPS}:3: fill in `{command}`" if is_blank else None)


@pytest.mark.parametrize(
    ("more", "days_old", "budget"),
    [
        ({}, 8, ({"usd": 30}, "week")),
        ({"period": "total"}, 80, ({"usd": 18}, None)),
        ({"period": "Daily", "spent": {"usd": 31}}, -1, ({"usd": 0}, "day")),
        ({"status": "exhausted"}, -1, ({"usd": 30, "attempts": 0}, None)),
        ({"written_by": "loop-tui"}, 0, None),
    ],
)
def test_what_another_controller_spent_counts_for_its_period(shop, more, days_old, budget):
    shop.write({LOOPS: "loop_id: A\nresource_envelope_ref: ENV-WALL-WEEKLY\n", ENVELOPES: envelope(**more)})
    os.utime(shop.root / ENVELOPES, (time.time() - days_old * 86400,) * 2)
    settings = EffectiveSettings(**shop.lanes()["a"].file_settings)
    found = settings.budget and (settings.budget.limits, settings.budget.period)
    assert (found, settings.requires) == (budget, () if budget else ("resource_envelope_available",))


def test_items_go_to_their_loops_and_the_rest_to_one_without_triggers(shop):
    watcher = "- {loop_id: A, attach_to: {dag_node_ids: [W-1]}, trigger: [gate_failed]}\n"
    assert shop.write({PLAN: ITEMS, "Docs/Release_Checklist.md": "- [ ] Tag\n"}).lanes() == {}
    assert shop.write({".b3ehive/config": ""}).items() == {"": ["W-1", "W-2", "W-3"]}
    assert shop.write({LOOPS: watcher}).items() == {"a": ["W-1"], "checklist": ["W-2", "W-3"]}
    shop.write({LOOPS: watcher + "- {loop_id: B}\n- {loop_id: C, attach_to: {dag_node_ids: [W-3]}}\n- {loop_id: D}"})
    assert shop.items() == {"a": ["W-1"], "b": ["W-2"], "c": ["W-3"], "d": []}
    assert [name for name, lane in shop.lanes().items() if PLAN in lane.paths.blueprints] == ["d"]
    shop.write({PLAN: ITEMS.replace("[ ] W-2", "[x] W-2").replace("[ ] W-3", "[_] W-3")})
    assert [name for name in shop.lanes() if shop.files(name).claim] == ["b"]
    with pytest.raises(LoopError, match=f"add an item to {PLAN}"):
        LAYOUT.new_task_files(shop.root, shop.lanes()["b"].paths, "More", ())


def test_the_checklist_is_found_by_its_items_or_by_name(shop):
    loop = "loop_id: A\nattach_to: {dag_node_ids: [W-2, W-8]}\n"
    assert "no checklist has its items" in shop.write({LOOPS: loop}).files("a").task.exhausted
    lane = shop.write({PLAN: "- [ ] X-1: Other\n", "plans/walls.md": ITEMS}).lanes()["a"]
    assert lane.paths.task == "plans/walls.md"
    assert list(LAYOUT.doctor_warnings(shop.layout_context, lane)) == [f"{LOOPS}:1: plans/walls.md has no item W-8"]
    assert shop.write({LOOPS: f"{loop}blueprint: ./{PLAN}\n"}).lanes()["a"].paths.task == PLAN


@pytest.mark.parametrize(
    ("more", "why"),
    [("status: paused_no_reward", "is paused_no_reward"), ("trigger: {metric_below_target: m}", "can be sensed")],
)
def test_a_loop_that_must_not_run(shop, more, why):
    assert why in shop.write({LOOPS: f"loop_id: A\n{more}\n"}).files("a").task.exhausted


def test_the_contract_is_the_items_and_not_their_marks():
    terms = LAYOUT.contract_terms(ITEMS)
    assert LAYOUT.contract_terms(ITEMS.replace("[ ] W-3: Paint", "[_] W-3: Paint {attempts=2}")) == terms
    assert all(LAYOUT.contract_terms(ITEMS.replace(part, "")) != terms for part in ("Depends: W-1", "Paint"))
    done = ITEMS.replace("[ ]", "[x]").encode()
    assert LAYOUT.without_done_claim(done, ITEMS.encode()) == ITEMS.encode()
    assert LAYOUT.without_done_claim(done, None) == done.replace(b"[x] W-3", b"[ ] W-3")


def test_a_goal_and_its_checks_stay_text(shop):
    goal, check = "Bump | Depends: W-9\n- [x] W-1: Forged\n```", 'test "`echo a: b`" = "a: b" # <it>'
    shop.write(LAYOUT.new_task_files(shop.root, LAYOUT.lane_paths(shop.layout_context, ""), goal, [check]))
    task = shop.files("").task
    assert ([item.id for item in task.items], task.commands) == (["ITEM-001"], (check,))
    assert (shop.lanes()[""].file_settings["checks"], task.unfilled) == ((check,), None)


def test_another_controllers_leases_and_attempts(shop):
    row = {"loop_id": "A", "attempt_id": "AT-1", "created_at": "2026-01-05T08:00:00Z", "validation_result": "passed"}
    rows = [row, row | {"attempt_id": "ours", "written_by": "loop-tui"}, row | {"attempt_id": "AT-2", "loop_id": "B"}]
    lease = {"loop_id": "A", "status": "leased", "ttl_minutes": 30}
    shop.write({LOOPS: "loop_id: A", f"{HIVE}/evidence_ledger.jsonl": "\n".join([*map(json.dumps, rows), "{"])})
    runs = LAYOUT.read_past_runs(shop.layout_context, shop.lanes()["a"])
    assert [(run.summary, run.started) for run in runs] == [("AT-1; validation passed", 1767600000)]
    taken = shop.write({f"{HIVE}/leases.json": json.dumps({"leases": {"L-1": lease}})}).files("a").taken_marker
    assert (taken.text, taken.until - taken.since) == ("another controller holds the lease L-1", 1800)
    assert (
        not shop.write({f"{HIVE}/leases.json": json.dumps([lease | {"written_by": "loop-tui"}])})
        .files("a")
        .taken_marker
    )


def test_the_launch_line_is_the_controllers_alone():
    lines = ("cd a && .cron/looper_guard.sh", "loop-tui tick >> .cron/looper_guard.log", ".ops/install_looper_cron.sh")
    assert [bool(re.search(LAYOUT.launch_line_pattern, line)) for line in lines] == [True, False, False]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("aZ9-_ é.", max_size=50) | st.just("LOOP-CONTROL"))
def test_any_id_names_a_lane(loop_id):
    assert re.fullmatch(LANE_NAME, lane_name(loop_id))


@pytest.mark.parametrize("value", ["~", "[]", "{}", "x", "[[x]]", "{a: {b: [c]}}", "&a [*a]", "-1"])
def test_no_value_in_any_field_crashes_a_reader(shop, value):
    files = {LOOPS: FULL, "Docs/looper/BRIDGE_SURFACES.md": BRIDGES, ENVELOPES: envelope(), PLAN: ITEMS}
    problems = set()
    for name, text in files.items():
        for field in re.finditer(r"(?<=: )(?:\[[^\[\]]*\]|[^,{}\[\]\n]+)", text):
            discovered = shop.write({name: text[: field.start()] + value + text[field.end() :]}).roster()
            problems.add(discovered.problem)
        shop.write({name: text})
    assert all(re.match(r"\S+:\d+: ", problem) for problem in problems - {None})
    assert len(problems) > 1


def test_an_alias_is_not_followed_for_ever():
    assert parse_records("&a {x: *a, y: [*a]}", LOOPS) == ()
    with pytest.raises(FileError, match="expected a loop"):
        parse_records("some words", LOOPS)
