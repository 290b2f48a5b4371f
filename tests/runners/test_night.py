"""What has happened since the operator last looked."""

from lanes.facts import Signal
from runners.night import night_of
from tests.support.clock import FakeClock


def test_a_night_that_is_followed_reads_only_the_runs_that_change_and_equals_a_fresh_one(project, monkeypatch):
    project.loop().agent('commit "file$N"', land="review", wait=60)
    clock, follower, read = FakeClock(), project.survey(), []
    since, runs_named = clock.now(), follower.record.runs_named
    monkeypatch.setattr(follower.record, "runs_named", lambda names: read.append(len(names)) or runs_named(names))

    def followed():
        night, fresh = night_of(follower, follower.site(), since), project.survey()
        assert night == night_of(fresh, fresh.site(), since)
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
