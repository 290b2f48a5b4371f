"""Budgets, signals and workers, on the screen and in the reports."""

import json

import msgspec
import pytest

from lanes.model.spending.budget import Budget
from lanes.record import facts
from lanes.repo.paths import Repo
from lanes.views.snapshot import Reply, Snapshot
from runners.api.control import LocalControl
from runners.api.lanes import SendSignal, StartLanes
from tests.support.samples.history import MINUTE, costly_history
from tests.support.screen import drive, row, text_of, until
from tui.cli.main import main


@pytest.fixture
def sample(project, monkeypatch):
    (project.scratch / "claude").symlink_to("/bin/false")
    monkeypatch.setenv("PATH", f"{project.scratch}:{project.env['PATH']}")
    with costly_history(project) as sample:
        yield sample


def listening(control):
    """Keeps the requests, so that no supervisor starts."""
    requests = []
    control.execute = lambda request: requests.append(request) or [Reply(f"request {len(requests)} taken")]
    return control, requests


async def fill(pilot, title, *values):
    await until(pilot, title)
    for field, value in zip(pilot.app.screen.query("Input"), values, strict=False):
        field.value = value
    await pilot.press("enter")


async def choose(pilot, label):
    await pilot.press(":")
    await until(pilot, "Type to find")
    pilot.app.screen.query_one("Input").value = label
    await until(pilot, lambda screen: "start all" not in screen and label in screen.partition("▌ ")[2].split("\n")[0])
    await pilot.press("enter")


def test_a_no_reward_pause_takes_a_new_strategy_and_a_refund_only_of_a_budget(project, sample):
    sent = sample.add("feeds", MINUTE, facts.Signal("resume", strategy="Try harder"))
    held = sample.record.history("feeds").hold.engine_pause
    sample.add("feeds", MINUTE, facts.Receipt(sent.id, "in_effect"), held)
    control, requests = listening(sample.control())

    async def without_budget(pilot):
        await pilot.press("r")
        assert "Add to budget" not in await until(pilot, "Run 5: changed only its notes")
        await fill(pilot, "feeds made no progress", "try harder!")
        await fill(pilot, "that approach has been tried already", "Read the logs")
        await until(pilot, "request 1 taken")
        await pilot.press("s")
        await until(pilot, "feeds made no progress")

    async def with_budget(pilot):
        await pilot.press("r")
        await fill(pilot, "Add to budget", "Read the logs", "lots")
        await fill(pilot, "attempts=lots: expected a", "Read the logs", "usd=5 attempts=2")
        await until(pilot, "request 2 taken")

    drive(control, without_budget)
    sample.add("feeds", MINUTE, facts.BudgetChanged(Budget({"attempts": 20}), None))
    drive(control, with_budget)
    assert requests == [
        SendSignal("feeds", facts.Signal("resume", strategy="Read the logs")),
        SendSignal("feeds", facts.Signal("resume", refund={"usd": 5, "attempts": 2}, strategy="Read the logs")),
    ]


@pytest.mark.long
def test_an_empty_budget_offers_a_refund_and_the_last_commit_a_reset(sample):
    sample.add(
        "api",
        MINUTE,
        facts.EnginePaused("last_commit", "50 commits today"),
        facts.PhaseChanged("paused", "50 commits today"),
    )
    control, requests = listening(sample.control())

    async def script(pilot):
        await pilot.press("j", "r")
        await fill(pilot, "Its budget is spent ($2.10 of $2.00)", "tokens=9")
        await fill(pilot, "it needs more of: Dollars", "3")
        await until(pilot, "request 1 taken")
        await pilot.press("j", "r")
        await until(pilot, "Reset the count of api?")
        await pilot.press("y")
        await until(pilot, "request 2 taken")

    drive(control, script)
    assert requests == [
        SendSignal("mail", facts.Signal("resume", refund={"usd": 3})),
        SendSignal("api", facts.Signal("resume", values={"reset": "true"})),
    ]


@pytest.mark.long
def test_the_palette_sends_each_signal_from_a_workers_row_to_its_lane(sample):
    control, requests = listening(sample.control())
    steps = [
        ("replan", "Replan api", ["Too big"]),
        ("sync", "", []),
        ("freeze scope", "", []),
        ("escalate", "Escalate api", []),
        ("set budget", "The budget of api", ["", "", "9", "", "", "", "day"]),
        ("split", "Split api?", ["a=src/a/**,lib/** b"]),
    ]

    async def script(pilot):
        await pilot.press("G", "k")
        assert "$3.75+" in row(await until(pilot, "▌└ Refunds"), "api")
        for number, (label, title, values) in enumerate(steps, 1):
            await choose(pilot, label)
            if title:
                await fill(pilot, title, *values)
            await until(pilot, f"request {number} taken")
        for key in ("enter", "y"):
            await choose(pilot, "retire")
            await until(pilot, "Retire api?")
            await pilot.press(key)
        await until(pilot, "request 7 taken")
        await choose(pilot, "set target")
        await until(pilot, "Cannot set target: api has no metric or surface")
        await pilot.press("G", "s")
        await until(pilot, "Cannot start: old is retired")
        await pilot.press("g")
        await choose(pilot, "set target")
        await fill(pilot, "A new target for feeds", "errors", "few")
        await fill(pilot, "target=few: expected a number", "errors", "2")
        await until(pilot, "request 8 taken")

    drive(control, script)
    assert [(each.lane, each.signal.name, each.signal.text or each.signal.values) for each in requests] == [
        ("api", "replan", "Too big"),
        ("api", "force_sync", {}),
        ("api", "freeze_scope", {}),
        ("api", "escalate_to_master", {}),
        ("api", "change_resource_envelope", {"usd": "none", "attempts": "9", "period": "day"}),
        ("api", "split_loop", {"children": "b", "a": "src/a/**,lib/**"}),
        ("api", "retire_loop", {}),
        ("feeds", "change_bridge_target", {"metric": "errors", "target": "2.0"}),
    ]


@pytest.mark.long
def test_signals_from_the_screen_show_in_the_budget_tab(sample):
    async def script(pilot):
        await pilot.press("j", "]", "]", "]")
        await choose(pilot, "set budget")
        await fill(pilot, "The budget of mail", "8")
        await until(pilot, "~$2.10 of $8 · refills")
        await choose(pilot, "freeze scope")
        await until(pilot, "the scope is frozen")
        await choose(pilot, "unfreeze scope")
        await until(pilot, lambda screen: "the plan may grow again" in screen and "the scope is frozen" not in screen)

    drive(sample.control(), script, size=(100, 30))


def test_the_start_dialog_shows_the_default_budget_until_a_cap_replaces_it(project):
    project.loop().agent("true", "claude")
    control, requests = listening(LocalControl(Repo(project.root)))

    async def script(pilot):
        await pilot.press("s")
        assert "all lanes, by default: $0.00 of $50" in await until(pilot, "only the budget limits spending")
        await pilot.press("c")
        await fill(pilot, "Tonight's cap", "0")
        await fill(pilot, "would let nothing run", "$12.50")
        assert "by default" not in await until(pilot, "$12.50, from this start on")
        await pilot.press("enter")
        await until(pilot, "request 1 taken")

    drive(control, script)
    assert requests == [StartLanes("", ("main",), facts.StartOptions(cap=12.5))]


def test_a_long_checklist_reaches_the_screen_as_its_counts_and_first_open_items(project):
    rows = "".join(f"- [{'x' if number < 700 else ' '}] W-{number}: Step\n" for number in range(1500))
    project.loop().commit({".ai/task.md": project.read(".ai/task.md") + "\n## Plan\n" + rows})
    control = LocalControl(Repo(project.root))
    assert [len(worker.task.items) for worker in control.snapshot().workers] == [300]

    async def script(pilot):
        await pilot.press("]")
        await until(pilot, "W-700: Step")
        assert "700/1500" in row(text_of(pilot.app), "main")

    drive(control, script)


def test_a_snapshot_with_money_in_it_can_be_sent_as_json(sample):
    snapshot = sample.control().snapshot()
    assert msgspec.json.decode(msgspec.json.encode(snapshot), type=Snapshot) == snapshot


def test_status_has_each_lane_once_with_all_its_workers(project, sample):
    repo = project.status()
    assert sorted(lane["name"] for lane in repo["lanes"]) == ["api", "feeds", "mail", "old"]
    assert (repo["budget"]["limits"], repo["budget"]["reserved"]) == ({"usd": 40}, {"usd": 3})

    api = project.lane("api")
    assert [(each["item"], each["state"], each["spent"]["usd"]) for each in api["workers"]] == [
        (None, "waiting", 3.75),
        ("W-3", "running", None),
    ]
    assert (api["state"], api["spent"]["usd"], api["spent"]["partial"], api["run"]["used"]) == (
        "running",
        3.75,
        False,
        3,
    )
    assert [(run["slot"], run["item"], run["lease"]["amounts"]["usd"]) for run in api["active"]] == [(1, "W-3", 3)]
    assert (api["budget"]["spent"], api["budget"]["free"]) == ({"usd": 3.75}, {"usd": 8.25})

    feeds = project.lane("feeds")
    assert feeds["no_reward"]["spent"] == {"attempts": 5, "usd": 4}
    assert "after 5 runs without progress" in feeds["no_reward"]["report"]
    assert "refund" not in feeds["no_reward"]["report"] + feeds["reason"]
    assert feeds["metrics"] == [{"name": "errors", "value": None, "target": 0, "better": "lower", "met": False}]


def test_runs_logs_and_signals_of_a_lane_cover_its_workers(project, sample, capsys):
    sample.add("api@W-3", MINUTE, facts.NestedRunStarted("n", *["20270309-api@W-3-1"] * 2, 1, "sh", "text", {"usd": 1}))
    runs = project.runs("api")
    assert [(run["lane"], run["slot"], run["item"], run["role"], run["reward"]) for run in runs] == [
        ("api", 1, "W-2", "implement", "primary"),
        ("api", 0, "W-1", "implement", "primary"),
        ("api", 1, "W-3", "implement", None),
        ("api", 1, "W-3", "nested", None),
    ]
    assert (runs[0]["evidence"]["files"], runs[0]["cost_basis"]) == (["src/api/orders.py"], "reported")

    assert main(["-C", str(project.root), "logs", "--lane", "api", "--json"]) == 0
    events = map(json.loads, capsys.readouterr().out.splitlines())
    assert {(event["lane"], event["slot"], event["item"]) for event in events} == {
        ("api", 0, "W-1"),
        ("api", 1, "W-2"),
        ("api", 1, "W-3"),
    }

    [receipt] = project.report("signal", "pause", "--lane", "api")["signals"]
    assert (receipt["lane"], receipt["state"]) == ("api", "requested")
    assert [each["state"] for each in receipt["workers"]] == ["requested"]


def test_validate_only_makes_run_a_doctor(project):
    project.loop().agent("true").env["VALIDATE_ONLY"] = "1"
    run, doctor = ([each["subject"] for each in project.report(name)["findings"]] for name in ("run", "doctor"))
    assert run == doctor
    assert project.runs() == []


@pytest.mark.long
def test_run_reports_a_lane_of_several_workers_once(project):
    project.loop().commit({".ai/task.md": project.read(".ai/task.md") + "\n## Plan\n- [ ] W-1: One\n- [ ] W-2: Two\n"})
    done = project.agent('commit "$LOOP_ITEM.txt"', workers=2).cli("run", "--once", "--json")
    assert [(lane["name"], lane["result"], lane["runs"]) for lane in json.loads(done.stdout)["lanes"]] == [
        ("main", "ran", 2)
    ]
