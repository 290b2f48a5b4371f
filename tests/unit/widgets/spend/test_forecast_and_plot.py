"""The spending forecast, the spending rate and the plot."""

import pytest

from lanes.model.spending.budget import BudgetBalance, Lease
from lanes.model.spending.cost import CostTotal
from lanes.views.snapshot import ActiveRun, WorkerView
from lanes.views.spending import BudgetForecast, ChargeView, CostPoint, SpendRate, forecast_budget, spend_rate
from tests.support.samples.history import HOUR, NOW
from widgets.spend.plot import CostSeries, cost_plot


@pytest.mark.parametrize(
    ("spent", "rate", "expected"),
    [
        (4, SpendRate({"usd": 2}, 1), BudgetForecast("runs_out", NOW + 3 * HOUR)),
        (4, SpendRate({"usd": 1}, 1), BudgetForecast("refills", NOW + 5 * HOUR)),
        (4, SpendRate({"usd": 1}, 1, has_unpriced_runs=True), BudgetForecast("unknown")),
        (4, SpendRate(lanes=1, unmeasured_lanes=1), BudgetForecast("unknown")),
        (4, SpendRate(), BudgetForecast("still")),
        (10, SpendRate(), BudgetForecast("spent")),
    ],
)
def test_a_forecast_promises_only_what_is_known(spent, rate, expected):
    balance = BudgetBalance(scope="lane", budget={"usd": 10}, spent={"usd": spent}, reserved={}, refills=NOW + 5 * HOUR)
    assert forecast_budget(balance, "usd", rate, NOW) == expected


def test_the_rate_is_that_of_the_recent_runs_of_a_worker_that_goes_on():
    charges = [
        ChargeView("api", NOW - (ago + 1) * HOUR, NOW - ago * HOUR, CostTotal.of_run(3), {"usd": 3}) for ago in (9, 1)
    ]
    rates = [
        spend_rate([WorkerView(name="api", layout="", state=state, reason="")], charges, NOW)
        for state in ("waiting", "done")
    ]
    assert rates == [SpendRate({"usd": 1.5}, 1), SpendRate()]


def test_the_rate_of_a_lane_has_its_finished_items_and_allows_for_those_in_flight():
    finished = [ChargeView("api@W-1", NOW - HOUR, NOW, CostTotal.of_run(3), {"usd": 3})]
    run = ActiveRun("run", 1, NOW - HOUR, "", "", None, lease=Lease({}))
    lane = WorkerView(name="api", layout="", state="waiting", reason="")
    item = WorkerView(name="api@W-2", layout="", state="running", reason="", active=(run,))
    assert spend_rate([lane], finished, NOW).hourly == {"usd": 3}
    assert spend_rate([lane, item], finished, NOW).hourly == {"usd": 6}


@pytest.mark.parametrize("width", [60, 80, 250])
@pytest.mark.parametrize("length", [0, 600, 12 * HOUR, 720 * HOUR, 90_000 * HOUR])
def test_a_plot_fits_and_shows_the_smallest_cost_and_the_unknown(width, length):
    costs = [(NOW - length, CostTotal.of_run(0.001)), (NOW, CostTotal.of_run(900)), (NOW, CostTotal.of_run(None))]
    series = CostSeries(tuple(CostPoint(at, cost) for at, cost in costs), NOW - length, NOW)
    lines = [each.plain for each in cost_plot(series, width, 4)]
    assert max(map(len, lines[1:])) <= width
    assert "?" in lines[-2]
    assert "▁" in lines[-3] or not length
