"""The `plan` command's options, once a proposal waits."""

import pytest

from tests.support.plans import planned, planner_agent
from tests.support.project import LOOP_TUI

pytestmark = pytest.mark.long


@pytest.fixture
def proposed(project):
    planner_agent(project.loop(), [planned(1)], workers=2)
    project.cli("plan")
    return project


def test_a_cap_holds_though_the_planner_is_not_asked_again(proposed):
    proposed.cli("plan", "--yes", "--cap", "3")
    assert proposed.lane()["cap"]["limits"] == {"usd": 3}


def test_an_edit_is_kept_if_the_proposal_was_dropped_meanwhile(proposed):
    proposed.env["EDITOR"] = f"{LOOP_TUI} plan --drop; echo 'My words' >>"
    proposed.cli("plan", "--edit", code=1)
    [copy] = proposed.scratch.glob("loop-tui-*/plan.md")
    assert "My words" in copy.read_text()
