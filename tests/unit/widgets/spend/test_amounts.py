"""How the amounts of a budget read."""

import pytest

from lanes.model.spending.budget import BudgetBalance
from lanes.views.snapshot import Snapshot, SpendView, WorkerView
from lanes.views.wording import spending_parts, usage_text
from widgets.base.canvas import fit, span
from widgets.base.table import Column, Table


@pytest.mark.parametrize(
    ("dimension", "used", "limit", "expected"),
    [
        ("disk_gb", 4.08e-05, 2, "41 kB of 2 GB"),
        ("disk_gb", 1e-9, 0.25, "1 kB of 250 MB"),
        ("disk_gb", 0, 0.25, "0 of 250 MB"),
        ("disk_gb", 1.5, 2, "1.5 of 2 GB"),
        ("wall_clock_minutes", 1e-8, 5, "0.01s of 5 min"),
        ("attempts", 3e-5, 5, "0 of 5 runs"),
    ],
)
def test_an_amount_has_a_unit_that_suits_it_and_no_exponent(dimension, used, limit, expected):
    assert usage_text(dimension, used, limit) == expected


def test_text_is_never_cut_inside_an_amount():
    shown = {fit(span("of ~$10.34+ today"), width).plain.rstrip() for width in range(4, 13)}
    assert shown == {"of …", "of ~$10.34+…"}


def test_a_column_of_figures_grows_to_fit_them():
    table = Table(lambda row: [span(row), span("a long text")])
    table.show([Column("COST", 5, right=True), Column("NOW")], {"a": "$0.34+", "b": "~$120.00"})
    assert [each.plain for each in table.draw(18, 3)[1:]] == ["▌  $0.34+  a lon… ", " ~$120.00  a lon… "]


def test_the_total_has_a_label_beside_a_budget_that_counts_less():
    worker = WorkerView(name="main", layout="", state="idle", reason="", runs=2, spent=SpendView(3, None))
    balance = BudgetBalance(scope="repository", budget={"usd": 50}, spent={"usd": 1}, reserved={}, period="day")
    snapshot = Snapshot(path="", state_dir="", workers=(worker,), balance=balance)
    assert spending_parts(snapshot) == ["$3.00 in all", "$1.00 of $50/day"]
