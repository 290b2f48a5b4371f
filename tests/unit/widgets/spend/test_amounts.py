"""How the amounts of a budget read."""

import pytest

from lanes.views.wording import usage_text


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
