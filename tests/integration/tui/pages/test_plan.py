"""The Plan screen, and the items of a plan on the other screens."""

import re

import pytest

from lanes.record import facts
from lanes.repo.paths import Repo
from lanes.views.inbox import inbox_rows
from lanes.views.period.summarise import build_summary
from lanes.views.snapshot import Reply
from runners.api.control import LocalControl
from runners.api.lanes import SendSignal
from tests.support.plans import item_agent, write_plan
from tests.support.project import Project
from tests.support.samples.history import HOUR, NOW
from tests.support.samples.items import item_history
from tests.support.screen import drive, text_of, until


@pytest.fixture
def sample(project):
    with item_history(project) as sample:
        yield sample


def listening(control):
    """Keep the requests, so that no supervisor starts."""
    requests = []

    def execute(request):
        requests.append(request)
        return [Reply("taken")]

    control.execute = execute
    return control, requests


def signals(requests):
    return [(each.lane, each.signal.name, each.signal.text) for each in requests if isinstance(each, SendSignal)]


async def select(pilot, item, prefix=""):
    pilot.app.main_screen.page.table.select(f"{prefix}shop {item}")
    pilot.app.main_screen.redraw()
    await pilot.wait_until_idle()


async def submit(pilot, key, title, *values):
    await pilot.press(key)
    screen = await until(pilot, title)
    for field, value in zip(pilot.app.screen.query("Input"), values, strict=False):
        field.value = value
    await pilot.press("enter" if values else "y")
    return screen


def test_each_key_reaches_the_selected_item_in_its_own_repository(sample, tmp_path):
    control, requests = listening(sample.control())

    async def script(pilot):
        await pilot.press("6")
        await select(pilot, "W-3", "shop/")
        await submit(pilot, "A", "Accept the work of shop/shop W-3?")
        assert "W-4 must run again" in await submit(pilot, "R", "Reject the work of shop/shop W-3?", "Use pence")
        await select(pilot, "W-5", "shop/")
        await submit(pilot, "m", "Message shop/shop W-5", "Mind the tax")
        await submit(pilot, "x", "Cancel shop/shop W-5?")
        await select(pilot, "W-7", "shop/")
        await submit(pilot, "a", "How long is a login link valid?", "An hour")
        await select(pilot, "W-8", "shop/")
        assert "W-9 will go on without it" in await submit(pilot, "-", "Skip shop/shop W-8?")
        await submit(pilot, "M", "The model of shop/shop W-8", "opus")
        await pilot.press("K")
        await select(pilot, "W-11", "shop/")
        await pilot.press("r")
        await select(pilot, "W-1", "shop/")
        await pilot.press("-")
        await until(pilot, "Cannot skip: W-1 has landed")
        await pilot.press("l")
        await until(pilot, "48 passed in")

    other = Project(tmp_path / "other")
    drive(control, script, others=[LocalControl(Repo(other.root.rename(other.root.with_name("blog"))))])
    assert signals(requests) == [
        ("shop@W-3", "accept", ""),
        ("shop@W-3", "reject", "Use pence"),
        ("shop@W-5", "steer", "Mind the tax"),
        ("shop@W-5", "cancel", ""),
        ("shop@W-7", "answer", "An hour"),
        ("shop@W-8", "skip_item", ""),
        ("shop@W-8", "use_model", "opus"),
        ("shop@W-8", "move_up", ""),
        ("shop@W-11", "retry_item", ""),
    ]


@pytest.mark.long
def test_an_item_is_added_after_a_refusal_that_loses_no_text_and_then_edited(project):
    item_agent(write_plan(project, {1: []}), "finish", workers=2)

    async def script(pilot):
        await pilot.press("6")
        await submit(pilot, "+", "Add an item to main", "Coupons", "Ten per cent off", "W-9")
        assert "Ten per cent off" in await until(pilot, "! ")
        pilot.app.screen.query("Input")[2].value = "W-1"
        await pilot.press("enter")
        await until(pilot, "waits for W-1")
        await pilot.press("j")
        await submit(pilot, "e", "Edit main W-2", "Vouchers")
        await until(pilot, lambda screen: "Vouchers" in screen and "Edit main" not in screen)

    drive(LocalControl(Repo(project.root)), script)
    project.wait_stopped()
    assert [(item["title"], item["depends"]) for item in project.report("items")["items"]][1:] == [
        ("Vouchers", ["W-1"])
    ]


@pytest.mark.long
def test_a_read_only_screen_shows_every_item_by_its_own_name_and_changes_none(sample):
    async def script(pilot):
        await pilot.press("6")
        screen = await until(pilot, "Longest chain left")
        assert "W-3 → W-5 → W-8 → W-9 → W-12" in screen
        assert "skip" not in screen.splitlines()[-1]
        await pilot.press("-")
        await until(pilot, "Cannot skip: this screen is read-only")
        await pilot.press("c")
        await until(pilot, "+ def charge(order):")
        await pilot.press("escape", "G")
        assert "Carts" in await until(pilot, "One agent works through this lane's task")
        for key in "12356":
            await pilot.press(key)
            assert not re.search(r"@W|worker \d", text_of(pilot.app))

    drive(sample.control(read_only=True), script, size=(100, 36))


@pytest.mark.long
def test_the_inbox_and_lanes_send_each_decision_to_its_item(sample):
    sent = sample.add("shop@W-10", HOUR / 2, facts.Signal("cancel"))
    sample.add("shop@W-10", HOUR / 2, facts.Receipt(sent.id, "in_effect"))
    control, requests = listening(sample.control())

    async def script(pilot):
        await pilot.press("j", "j")
        await submit(pilot, "m", "Message shop W-6", "Per line")
        await pilot.press("2")
        assert "2 Inbox 4" in (screen := await until(pilot, "Let customers log in by link"))
        assert "4 need you" in screen
        await pilot.press("b")
        await submit(pilot, "R", "W-4 must run again", "Use pence")
        await until(pilot, "W-3, which must be accepted first")
        await pilot.press("j", "r")

    drive(control, script)
    assert signals(requests) == [
        ("shop@W-6", "steer", "Per line"),
        ("shop@W-7", "answer", "Fifteen minutes."),
        ("shop@W-3", "reject", "Use pence"),
        ("shop@W-10", "retry_item", ""),
    ]


def test_a_crash_is_one_entry_and_work_that_lands_by_itself_is_none(project):
    with item_history(project, alive=False) as sample:
        [(run, held)] = sample.record.history("shop@W-4").candidates.items()
        cleared = facts.Candidate(held.commit, "it lands after W-3", cleared=True)
        sample.add("shop@W-4", 60, facts.RunSettled(run, "candidate", cleared.reason, candidate=cleared))
        snapshot = sample.control().snapshot(since=NOW - 12 * HOUR)

    rows = {(row.owner, row.item.kind): row for row in inbox_rows(snapshot)}
    assert rows.keys() == {("shop", "crash"), ("shop W-3", "candidate"), ("shop W-7", "question")}
    assert [run.item for run in rows["shop", "crash"].worker.active] == ["W-5", "W-6"]
    summary = build_summary(snapshot, NOW)
    assert ([each.item for each in summary.needs_you], summary.held) == (["", "W-3", "W-7"], 1)
    assert summary.usd == sum(item.cost.usd for worker in snapshot.workers for item in worker.plan) == 5.5


def test_an_items_best_guess_is_shown_once_on_each_tab_of_the_lanes_screen(sample):
    async def steps(pilot):
        page = pilot.app.main_screen.page
        page.table.select(next(each.name for each in page.snapshot.workers if each.is_item and each.guess))
        for _ in range(2):
            pilot.app.main_screen.redraw()
            await pilot.wait_until_idle()
            assert text_of(pilot.app).count("Best guess") == 1
            await pilot.press("]")

    drive(sample.control(), steps, size=(100, 40))
