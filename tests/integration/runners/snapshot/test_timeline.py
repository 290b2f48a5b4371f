"""What has happened since the operator last looked."""

import pytest

from lanes.record.facts import LandingStarted, RunSettled, Signal
from runners.logs.external_runs import read_external_runs
from runners.snapshot.timeline import build_timeline
from tests.support.clock import FakeClock
from tests.support.project import barrier


@pytest.mark.long
def test_a_night_that_is_followed_reads_only_the_runs_that_change_and_equals_a_fresh_one(project, monkeypatch):
    project.loop().agent('commit "file$N"', land="review", wait=60)
    clock, follower, read = FakeClock(), project.reader(), []
    since, runs_named = clock.now(), follower.record.runs_by_id
    monkeypatch.setattr(follower.record, "runs_by_id", lambda names: read.append(len(names)) or runs_named(names))

    def followed():
        night, fresh = build_timeline(follower, follower.read_repo(), since), project.reader()
        assert night == build_timeline(fresh, fresh.read_repo(), since)
        return [run.verdict for run in night.runs], len(night.waits)

    project.supervise(clock, runs=2)
    verdicts, waits = followed()
    assert (verdicts, waits > 0) == (["candidate"] * 2, True)
    follower.record.add("main", Signal("accept"))
    project.supervise(clock, runs=0)
    assert followed() == (["accepted"] * 2, waits)
    project.supervise(clock, runs=1)
    assert followed()[0] == ["accepted", "accepted", "candidate"]
    assert read == [2, 2, 1]


@pytest.mark.long
def test_a_landing_does_not_make_the_screen_read_earlier_runs_again(project, monkeypatch):
    project.loop().agent('commit "file$N"').hook("post-merge", f"[ ! -e file3 ] || {{ {barrier('landed')}; }}")
    project.start("--runs", "3")
    project.reach("landed")
    follower, read = project.reader(), []
    entries_where = follower.record.facts_where
    monkeypatch.setattr(
        follower.record, "facts_where", lambda *args: read.extend(found := entries_where(*args)) or found
    )

    assert not read_external_runs(follower, follower.read_repo(), "main").runs
    project.open("landed")
    project.wait_stopped()
    assert not read_external_runs(follower, follower.read_repo(), "main").runs
    assert [type(entry.fact) for entry in read] == [LandingStarted, *[RunSettled] * 3]
