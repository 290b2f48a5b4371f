"""The Spend screen."""

import re

import msgspec

from lanes.model.review import ChangeSummary
from lanes.model.spending.cost import sum_costs
from lanes.model.spending.reward import RewardEvidence
from lanes.record import facts
from lanes.record.database import RecordDatabase
from lanes.views.spending import MAX_LISTED, BudgetForecast
from lanes.views.workers import group_by_lane
from runners.api.control import LocalControl
from runners.api.spend import GetSpendReport
from runners.client.multi_repo import MultiRepo
from tests.support.samples.history import HOUR, MINUTE, NOW, costly_history, sample_history
from tests.support.screen import drive, row, until
from widgets.spend.rows import spend_rows


def unpriced_run(sample, lane, ago, number):
    run = sample.begin_run(lane, ago + 10 * MINUTE, number)
    sample.add(lane, ago, facts.RunEnded(run, "success"), facts.RunSettled(run, "unchanged", "changed nothing"))


def test_the_screen_shows_what_each_lane_cost_and_bought_and_when_its_budget_ends(project):
    async def script(pilot):
        await pilot.press("5")
        screen = await until(pilot, "Cost per")
        assert row(screen, "billing").split()[1] == "~$9.17+"
        assert row(screen, "billing").split()[2:5] == ["6", "~$1.53", "~$1.31"]
        assert row(screen, "export").split()[1:] == ["?", "?"]
        assert re.search(r"Index products by name +search +1 run +to review .*\$1.60", screen)
        assert re.search(r"Customers can log in .* auth +1 run +asked a question +\$1.54", screen)
        assert "~ estimated" in screen
        assert "? runs of unknown cost" in screen
        assert row(screen, "billing").count("▆") > row(screen, "docs").count("▆") > 0

        await pilot.press("j", "j")
        screen = await until(pilot, "─ billing ─")
        # Three runs of $1.31 from 05:31 to 07:50, and $10.83 left.
        assert "runs out ~14:25, in 6h23m" in screen
        assert "~$1.31 · 14% of the cost" in screen
        assert "ROI" not in screen
        assert "coverage: 84.5 · target ≥ 90" in screen
        await pilot.press("]", "]")
        await until(pilot, "~$9.17 in 7 runs")

    with sample_history(project) as sample:
        unpriced_run(sample, "export", HOUR, 1)
        drive(sample.control(), script, size=(160, 48))


def test_workers_add_up_to_their_lane_and_repositories_keep_their_budgets(project):
    with costly_history(project) as sample:
        repos = MultiRepo([sample.control(), sample.control()])
        answers = {prefix: repos.query(GetSpendReport(prefix, NOW - 90 * MINUTE)) for prefix in repos.controls}
        snapshot = repos.snapshot()
    together, *lanes = spend_rows(snapshot, group_by_lane(snapshot.workers), answers, NOW)
    prefix = next(iter(answers))
    api, feeds, mail = (next(each for each in lanes if each.name == prefix + name) for name in ("api", "feeds", "mail"))
    assert (api.cost.text(), api.landings, api.rate.lanes) == ("$3.75", 2, 1)
    assert (feeds.cost.text(), feeds.spending.wasted_cost.text()) == ("$0.80", "$0.80")
    assert [(each.title, each.cost.usd) for each in api.spending.works] == [("Carts", 2.25), ("Orders", 1.5)]
    assert mail.gauges[0].forecast == BudgetForecast("spent")
    assert (together.cost.text(), together.landings, len(together.gauges)) == ("~$13.30", 6, 2)
    assert msgspec.json.decode(msgspec.json.encode(answers[prefix]), type=type(answers[prefix])) == answers[prefix]


def test_only_the_stretch_is_read_and_a_run_that_began_before_it_keeps_its_start(project, monkeypatch):
    with sample_history(project) as sample:
        long = sample.begin_run("docs", -HOUR, 9)
        sample.add("docs", -6 * HOUR, facts.RunEnded(long, "success", usd=1))
        control = LocalControl(sample.repo, now=lambda: NOW + 7 * HOUR)
        control.snapshot()
        rows, query = [], RecordDatabase.query

        def noting_facts(database, sql, *values):
            found = query(database, sql, *values)
            rows.extend(found if "body" in sql and "FROM facts" in sql else ())
            return found

        monkeypatch.setattr(RecordDatabase, "query", noting_facts)
        (charge,) = control.query(GetSpendReport("", NOW + 5 * HOUR)).recent
    assert (charge.started, charge.cost.usd, len(rows)) == (NOW + HOUR, 1, 2)


def test_each_cost_counts_for_its_work_its_agent_and_what_came_of_it(project):
    with sample_history(project) as sample:

        def run(name, usd, *later, agent="claude opus", outcome="success", **fields):
            started = facts.RunStarted(name, 1, 0, "", agent, "claude", **fields)
            sample.add("export", MINUTE, started, facts.RunEnded(name, outcome, usd=usd), *later)

        def landed(name, subject):
            return facts.RunSettled(name, "accepted", "", (name * 40,), change=ChangeSummary(subject))

        run("a", 4, facts.RunSettled("a", "failed_checks", "red"), item="W-1", title="Export as CSV")
        run(
            "b",
            2,
            landed("b", "Quote commas"),
            facts.RunSettled("a", "accepted", ""),
            item="W-1",
            title="Export as CSV",
        )
        run("review", 1, agent="codex", role="review", parent="b")
        sample.add(
            "export",
            MINUTE,
            facts.NestedRunStarted("nested", "review", "review", 1, "sh", "text", {}),
            facts.NestedRunEnded("nested", "review", "success", usd=0.5, basis="lease"),
            facts.RunEnded("b", "lost", usd=99),  # another machine's guess, which comes too late
        )
        run("c", 3, landed("c", "Rename it"), facts.RunSettled("c", "undone", "you undid it"))
        nothing = facts.RunRewarded(run="d", reward="none", counts=True, cost={}, evidence=RewardEvidence())
        run("d", 0.75, landed("d", "Update the handoff"), nothing)
        run("plan", 0.25, role="plan")
        run("asks", 0.125, facts.RunSettled("asks", "unchanged", "asked", only_asked=True), item="W-2")
        run("never", None, outcome="launch_error")
        for number in range(MAX_LISTED):
            run(f"cheap-{number}", 0.01, item=f"X-{number}")
        spending = sample.control().query(GetSpendReport("", NOW - HOUR)).lanes["export"]

    assert [(each.title, each.result, each.runs, each.cost.text()) for each in spending.works[:4]] == [
        ("Export as CSV", "landed", 2, "~$7.50"),
        ("Rename it", "no_progress", 1, "$3.00"),
        ("Update the handoff", "no_progress", 1, "$0.75"),
        ("", "planning", 1, "$0.25"),
    ]
    assert (len(spending.works), spending.work_count, spending.runs) == (MAX_LISTED, MAX_LISTED + 5, MAX_LISTED + 5)
    assert (spending.wasted[0].reason, spending.wasted_cost.usd) == ("you undid it", 3.75)
    assert spending.by_result["question"].usd == 0.125
    assert {name: each.usd for name, each in spending.by_agent.items()} == {
        "claude opus": 10.625,
        "codex": 1,
        "sh": 0.5,
    }
    assert sum_costs(each.cost for each in spending.over_time) == spending.cost
    assert (spending.cost.usd, spending.cost.partial) == (12.125, False)


def test_a_small_screen_has_the_cost_its_uses_the_waste_and_the_budgets_end(project):
    async def script(pilot):
        await pilot.press("5")
        screen = await until(pilot, "Spent on")
        for answer in ("~$37.35 in 27 runs", "runs out ~11:53", "claude ~$37.35", "Supplier feeds", "8% of the cost"):
            assert answer in screen
        assert re.search(r"and 11 more +~\$23.41", screen)
        await pilot.press("enter")
        await until(pilot, "Describe the cart")

    with sample_history(project) as sample:
        drive(sample.control(), script, size=(80, 24))
