"""The Spend screen."""

import msgspec

from lanes.record import facts
from lanes.record.store import Record
from lanes.views.spending import BudgetForecast
from lanes.views.workers import group_by_lane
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
        assert row(screen, "billing").split()[2:5] == ["6", "~$1.53", "4.34"]
        assert row(screen, "export").split()[1:] == ["?", "?"]
        assert "~ estimated" in screen
        assert "? runs of unknown cost" in screen
        assert row(screen, "billing").count("▆") > row(screen, "docs").count("▆") > 0

        await pilot.press("j", "j")
        screen = await until(pilot, "─ billing ─")
        # Three runs of $1.31 from 05:31 to 07:50, and $10.83 left.
        assert "runs out ~14:25, in 6h23m" in screen
        assert "nothing spent since the last reward, at 07:45" in screen
        assert "coverage: 84.5 · target ≥ 90" in screen
        await pilot.press("]", "]")
        await until(pilot, "Mar 05")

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
    assert (feeds.cost.text(), feeds.since_reward.cost.text(), feeds.since_reward.rewarded_at) == (
        "$0.80",
        "$4.00",
        None,
    )
    assert mail.gauges[0].forecast == BudgetForecast("spent")
    assert (together.cost.text(), together.landings, len(together.gauges)) == ("~$13.30", 6, 2)
    assert msgspec.json.decode(msgspec.json.encode(answers[prefix]), type=type(answers[prefix])) == answers[prefix]


def test_only_the_stretch_is_read_and_a_run_that_began_before_it_keeps_its_start(project, monkeypatch):
    with sample_history(project) as sample:
        lanes = [name for name, history in sample.record.histories().items() if history.runs]
        long = sample.begin_run("docs", -HOUR, 9)
        for lane in lanes:
            sample.reward(sample.record.runs(lane)[0].id, -5 * HOUR, "primary")
        sample.add("docs", -6 * HOUR, facts.RunEnded(long, "success", usd=1))
        reader = project.reader()
        reader.read_repo()  # a new reader goes through all verdicts once, to see which landings the base still has
        read, entries_of = [], Record.facts_of_kind
        monkeypatch.setattr(Record, "facts_of_kind", lambda *a, **k: read.extend(found := entries_of(*a, **k)) or found)
        (charge,) = GetSpendReport("", NOW + 5 * HOUR).answer(reader, NOW + 7 * HOUR).charges
    assert (charge.started, charge.cost.usd) == (NOW + HOUR, 1)
    assert min(stored.at for stored in read) >= NOW + 4 * HOUR
