"""A lane's children: their files, their budget and their settings, and when there are none."""

import json

import pytest

from lanes.formats.plans.checklist import parse_checklist
from lanes.layouts import LAYOUTS
from lanes.model.spending.budget import Budget
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import RunSettled, RunStarted
from lanes.record.store import Record
from lanes.repo.paths import Repo
from runners.decisions import split
from tests.support.operator import Operator
from tests.support.samples.looper import looper_repo

TASK = ".ai/lanes/shop/task.md"
LANES = {"lanes": [{"name": "shop", "owns": ["src/**"], "cron": "7 * * * *"}, {"name": "docs", "owns": ["docs/**"]}]}
PLAN = """
## Plan
- [x] W-1: Begin
- [ ] W-2: Mend `src/web/cart.js`
  Depends: W-1
  # Keep the totals
- [ ] W-3: Announce it
  Depends: W-2
- [ ] W-4: Think
"""
HALVES = {"api": "src/api", "web": "src/web/**"}


@pytest.fixture
def operator(project):
    project.loop("shop", "docs", used=10).agent('commit "src/api/$LOOP_LANE-$N.py"; result 1', "claude")
    files = {"src/api/app.py": "", "src/main.py": "", ".ai/lanes.json": json.dumps(LANES, indent=4)}
    project.commit({TASK: project.read(TASK) + PLAN, **files})
    return Operator(project)


def states(project):
    return {lane["name"]: lane["state"] for lane in project.status()["lanes"]}


def test_children_divide_paths_items_and_budget_in_one_commit(project, operator):
    settings = {"budget": {"usd": 6, "attempts": 6}, "workers": 1, "checks": ["true"]}
    project.configure(lanes={"shop": settings})
    operator.run(lane="shop")
    project.write({"README.md": "mine", "src/main.py": "staged"})
    project.git("add", "src/main.py")
    before, edits = project.git("rev-parse", "main"), project.git("status", "--porcelain")

    receipt = operator.decide("split_loop", "shop", values=HALVES)

    assert receipt.reason.startswith("split into api (1 item), web (2 items); none of them owns src/main.py; each has")
    assert (project.git("rev-parse", "main^"), project.git("status", "--porcelain")) == (before, edits)
    assert states(project) == {"shop": "retired", "docs": "idle", "api": "idle", "web": "idle"}
    assert json.loads(project.read(".ai/lanes.json"))["lanes"] == [
        {"name": "api", "owns": ["src/api/**"], "cron": "7 * * * *"},
        {"name": "web", "owns": ["src/web/**"], "cron": "7 * * * *"},
        LANES["lanes"][1],
    ]
    web = project.reader().read_named_worker("web")
    items = parse_checklist(project.read(web.spec.paths.task), "")
    assert [(item.id, item.done, item.needs) for item in items] == [
        ("W-1", True, ()),
        ("W-2", False, ("W-1",)),
        ("W-3", False, ("W-2",)),
    ]
    listed = [(item["lane"], item["id"]) for item in project.report("items")["items"]]
    assert sorted(item for _, item in listed) == ["W-1", "W-2", "W-3", "W-4"]
    assert (web.files.task.goal, web.files.task.done_when) == ("Make it work", ("the checks pass",))
    assert (web.lane_history.budget_change.budget, web.run_count.limit) == (Budget({"usd": 2.5, "attempts": 2}), 10)

    operator.decide("split_loop", "web", values={"js": "src/web/*.js", "css": "src/web/*.css"})
    js = project.reader().read_named_worker("js")
    assert (js.checks, js.balances[0].budget, js.settings.workers) == (("true",), {"usd": 1.25, "attempts": 1}, 1)
    assert "W-2" in [item.id for item in js.checklist if not item.done]


@pytest.mark.long
def test_children_share_what_is_left_of_today_and_then_the_whole_daily_budget(project, operator):
    project.configure(lanes={"shop": {"budget": {"attempts": 6, "period": "day"}, "checks": ["true"]}})
    operator.run(2, lane="shop")
    operator.decide("split_loop", "shop", values=HALVES)
    repo = Repo(project.root)
    for later, share in ((0, 2), (86400, 3)):
        reader = RepoReader(repo, Record(repo, now=lambda later=later: operator.clock.now() + later))
        assert reader.read_named_worker("api").balances[0].budget == {"attempts": share}


@pytest.mark.long
def test_a_refused_split_changes_nothing(project, operator):
    project.configure(lanes={"shop": {"workers": 2, "land": "review"}})
    project.reader().repo.exclude([".ai/loop.local.yaml"])  # as the first supervisor would

    def refusal(values):
        before = project.git("rev-parse", "main"), project.git("status", "--porcelain")
        receipt = operator.decide("split_loop", "shop", values=values)
        histories = project.reader().record.histories()
        assert (project.git("rev-parse", "main"), project.git("status", "--porcelain")) == before
        assert not any(history.hold or history.lane_history.parent for history in histories.values())
        assert receipt.state == "refused"
        return receipt.reason

    assert refusal({"children": "api,docs"}) == "the name `docs` is taken"
    assert "cannot be divided" in refusal({"children": "api,web"})
    assert "lies outside" in refusal({**HALVES, "web": "docs/**"})
    project.git(
        "merge", "--no-ff", "--no-commit", project.git("commit-tree", "-p", "main", "-m", "Side", "main^{tree}")
    )
    assert "must wait for your merge to end" in refusal(HALVES)
    project.git("merge", "--abort")
    record = project.reader().record
    record.add("shop@W-4", RunStarted("r1", 1, 1, "", "sh", "text", item="W-4"))
    assert "item W-4 is still at work" in refusal(HALVES)
    record.add("shop@W-4", RunSettled("r1", "unchanged", ""))
    operator.run(lane="shop")
    assert "has pending work" in refusal(HALVES)


def test_a_split_keeps_uncommitted_edits_to_the_lanes_and_commits_nothing(project, operator):
    shop, docs = LANES["lanes"]
    project.write({".ai/lanes.json": json.dumps({"lanes": [shop, {**docs, "owns": ["guide/**"]}]})})
    before = project.git("rev-parse", "main")
    assert operator.decide("split_loop", "shop", values=HALVES).state == "in_effect"
    owns = {lane["name"]: lane["owns"] for lane in json.loads(project.read(".ai/lanes.json"))["lanes"]}
    assert (owns["docs"], owns["web"], project.git("rev-parse", "main")) == (["guide/**"], ["src/web/**"], before)


@pytest.mark.long
def test_a_split_waits_for_the_run_in_flight_and_then_run_starts_the_children(project):
    project.loop().agent('[ "$LOOP_LANE" != main ] || barrier busy; commit "$LOOP_LANE/file"').start()
    project.reach("busy")
    project.signal("split_loop", "--set", "a=a/", "--set", "b=b/")
    project.open("busy")
    project.wait_stopped()
    project.cli("run", "--once")
    assert [project.landed(f"{name}/file") and project.calls(name) for name in ("main", "a", "b")] == [1, 1, 1]


def test_a_split_that_died_after_its_commit_is_finished_by_the_next_supervisor(project, operator, monkeypatch):
    project.configure(lanes={"shop": {"budget": {"usd": 6}}})

    def die(*_):
        raise SystemExit

    with monkeypatch.context() as patch:
        patch.setattr(split, "_record_inheritance", die)
        with pytest.raises(SystemExit):
            operator.decide("split_loop", "shop", values=HALVES)
    before = project.git("rev-parse", "main")
    operator.run(0, "shop")
    assert (states(project)["shop"], project.git("rev-parse", "main")) == ("retired", before)
    assert project.reader().read_named_worker("api").balances[0].budget == {"usd": 3}


@pytest.mark.long
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_sole_lane_of_any_layout_stays_listed_and_hands_on_its_settings(project, layout):
    operator = Operator(project)
    project.cli("init", "--layout", layout, "--goal", "Paint the wall")
    project.git("add", ".")
    project.git("commit", "-qm", "Set up the loop")
    [name] = states(project)
    project.agent('commit "$LOOP_LANE.txt"', lanes={name: {"max_run": 77}})
    operator.run(lane=name)

    receipt = operator.decide("split_loop", name, values={"children": "a,b"})
    assert receipt.state == "in_effect", receipt.reason

    assert states(project) == {name: "retired", "a": "idle", "b": "idle"}
    assert {run["lane"] for run in project.runs()} == {name}
    assert project.reader().read_named_worker(name).files.task
    child = project.reader().read_named_worker("a")
    assert (child.spec.layout, child.settings.max_run) == ("compounding", 77)
    operator.run(lane="a")
    assert "Paint the wall" in project.read(child.spec.paths.task)
    assert project.landed("a.txt")


@pytest.mark.long
def test_the_validators_of_a_loop_outlast_its_spec_in_its_children(project):
    operator, spec = Operator(project), "Docs/looper/LOOP_SPEC.md"
    validators = "validators: {cheap: [{command: test ! -e ugly}]}\nforbidden_paths: [vault/**]\npurpose:"
    looper_repo(project)
    project.commit({spec: project.read(spec).replace("purpose:", validators)})
    project.agent("commit ugly")
    assert "a (2 items), b (1 item)" in operator.decide("split_loop", "api", values={"children": "a,b"}).reason
    project.git("rm", "-q", spec)
    project.git("commit", "-qm", "Drop the loop")

    operator.run(lane="a")
    assert project.verdicts("a") == ["failed_checks"]
    assert all(words in project.prompt(1, "a") for words in ("W-1: Build it", "Never touch or run `vault/**`"))
    assert states(project)["api"] == "retired"


@pytest.mark.long
def test_a_new_goal_passes_over_the_retired_lane(project, operator):
    project.signal("split_loop", "--set", "api=src/api/**", "--set", "web=src/web/**", "--wait", lane="shop")
    refusal = project.cli("init", "--goal", "Another", code=1).stderr
    assert "is not finished" in refusal
    assert TASK not in refusal
    assert "more" not in refusal  # the three others are all named
