"""What has happened since the operator last looked."""

from lanes.facts import Settled, Signal
from runners.night import night_of
from runners.past_runs import past_of
from tests.support.clock import FakeClock
from tests.support.project import gate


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


def test_a_landing_does_not_make_the_screen_read_earlier_runs_again(project, monkeypatch):
    project.loop().agent('commit "file$N"').hook("post-merge", f"[ ! -e file3 ] || {{ {gate('landed')}; }}")
    project.start("--runs", "3")
    project.reach("landed")
    follower, read = project.survey(), []
    entries_where = follower.record.entries_where
    monkeypatch.setattr(
        follower.record, "entries_where", lambda *args: read.extend(found := entries_where(*args)) or found
    )

    assert not past_of(follower, follower.site(), "main").runs
    project.open("landed")
    project.wait_stopped()
    assert not past_of(follower, follower.site(), "main").runs
    assert [type(entry.fact) for entry in read] == [Settled] * 3
