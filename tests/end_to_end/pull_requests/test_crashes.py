"""The supervisor is killed before and after each call to the forge, and nothing is doubled or lost."""

import os
import re
import threading
from collections import Counter
from contextlib import closing

import pytest

from lanes.record.facts import RevisionRequested, RunRewarded
from tests.support.forges.gitea import GiteaTeam
from tests.support.forges.proxy import Proxy
from tests.support.plans import item_agent, prompts, states, write_plan

# A call that only reads is broken off once. With this variable, it is at each place where it occurs.
EVERY_READ = bool(os.environ.get("LOOP_TUI_TEST_EVERY_READ"))
AGENT = 'if grep -q "Say two" "$SCRATCH/prompt-$LOOP_LANE-$N"; then finish mended; else finish built; fi'


class Killer:
    """Kills the supervisor at each moment of a call at which it has not been killed yet."""

    def __init__(self, project):
        self.project, self.stage, self.kills = project, 0, []
        self._calls, self._lock = Counter(), threading.Lock()

    def may_pass(self, moment, method, path):
        call = moment, method, re.sub(r"[0-9a-f]{40}|&?page=\d+", "", path)
        is_read = method == "GET" or path.endswith("git-upload-pack")
        with self._lock:
            self._calls[call] += 1
            if is_read and not EVERY_READ:
                place = moment, method, re.sub(r"\d+", "N", call[2])
            else:
                place = *call, self.stage, self._calls[call]
            with closing(self.project.reader().record) as record:
                supervisor = record.history("main").supervisor
            if place in self.kills or not (supervisor and supervisor.process.is_alive()):
                return True
            self.kills.append(place)
            self.project.kill(supervisor.process.pid)
            return False

    def repeat(self, *command, until):
        """Run the command, and then `run --once` as cron would, until the condition holds."""
        self.stage += 1
        for _ in range(400):
            self._calls.clear()
            self.project.cli(*(command or ("run", "--once")), code=None)
            self.project.wait_stopped()
            command = ()
            if until():
                return
        pytest.fail(f"stage {self.stage} does not end: {self.project.lane()}")


@pytest.fixture
def proxy(gitea_server):
    with Proxy(gitea_server.url) as proxy:
        yield proxy


@pytest.mark.timeout(3600 if EVERY_READ else 480)
def test_a_kill_at_any_call_doubles_and_loses_nothing(project, gitea_server, proxy):
    item_agent(write_plan(project, {1: [], 2: [1]}), AGENT, workers=1)
    team, killer = GiteaTeam(project, gitea_server, proxy.url), Killer(project)
    project.configure(poll_every=60)
    proxy.may_pass = killer.may_pass

    killer.repeat(until=lambda: states(project) == {"W-1": "review", "W-2": "review"})
    first, second = team.pulls()
    team.report_ci(first, passed=False, output="the total is 41")
    team.comment(first, "Say two here", path="W-1.txt", line=1)
    killer.repeat(until=lambda: team.comments(first) and team.pulls()[1].head != second.head)
    killer.repeat("accept", "--item", "W-1", until=lambda: team.pulls()[1].base == "main")
    assert team.changed_files(team.pulls()[1]) == ["W-2.txt"]
    killer.repeat("item", "skip", "W-2", until=lambda: team.pulls()[1].state == "closed")
    proxy.may_pass = lambda *_: True
    project.cli("run", "--once", code=None)

    assert [(each.branch, each.state) for each in team.pulls()] == [
        ("loop/main/W-1", "merged"),
        ("loop/main/W-2", "closed"),
    ]
    assert len(team.call("GET", "branches?limit=2&page=2")) == 1  # main and those two
    assert states(project) == {"W-1": "landed", "W-2": "skipped"}
    assert (team.files()["W-1.txt"], project.saved("W-2.txt")) == ("mended\n", {"built"})
    assert len(team.comments(first)) == 1
    assert all(text in prompts(project, "W-1")[-1] for text in ("the total is 41", "Say two here"))
    record = project.reader().record
    # A kill may cut short the run of the other item, which then runs again.
    assert [run.item for run in record.runs() if run.item and not run.reason.startswith("lost")] == [
        "W-1",
        "W-2",
        "W-1",
    ]
    assert len(list(record.facts_of_kind(RevisionRequested))) == 1
    assert [each.fact.reward for each in record.facts_of_kind(RunRewarded)].count("primary") == 1
    writes = {(moment, method, path.rpartition("/")[2]) for moment, method, path, *_ in killer.kills if method != "GET"}
    for moment in ("before", "after"):
        assert {(moment, "POST", end) for end in ("git-receive-pack", "pulls", "comments", "merge")} <= writes
        assert (moment, "PATCH", "2") in writes
