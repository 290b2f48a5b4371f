"""The values that release 0.1 stored only inside messages."""

from lanes.record import release_0_1
from lanes.record.facts import EnginePaused, RunSettled, SupervisorStopped


def test_the_earlier_failure_is_read_from_the_failure():
    fact = RunSettled("r", "unchanged", "failed", failure="It did not end well.\n\nBefore that: a check failed")
    assert release_0_1.earlier_failure(fact) == "a check failed"


def test_a_summary_is_cut_from_the_reason_only_if_none_is_stored():
    reason = "main is red: a; mend it; mend it, or go on"
    assert release_0_1.stop_summary(SupervisorStopped(reason)) == "main is red: a"
    assert release_0_1.stop_summary(SupervisorStopped(reason, summary="red: a; mend it")) == "red: a; mend it"
    assert release_0_1.checkpoint_summary(EnginePaused("checkpoint", "at 5 commits; approve")) == "at 5 commits"


def test_a_report_is_split_into_lines_that_lose_no_text():
    report = ["Reason: spent.", "Run 3 (None): failed: make", "It needs one of: a.", "more", "To go on: resume"]
    lines = release_0_1.report_lines(EnginePaused("no_reward", "no reward", "\n".join(report)))
    assert [line.kind for line in lines] == ["reason", "run", "needs", "needs", "resume"]
    assert list(map(str, lines)) == report


def test_saved_work_is_read_from_the_reason_only_if_no_cause_is_stored():
    ref = "refs/loop/saved/main/abc"
    old = release_0_1.with_saved_work_fields(
        RunSettled("r", "rejected", f"rejected (no); saved as {ref}; reverted by 1")
    )
    assert (old.cause, old.saved_ref, old.reverted) == ("rejected (no)", ref, True)
    new = RunSettled("r", "rejected", old.reason, cause="rejected (other)", saved_ref="refs/loop/saved/main/def")
    assert release_0_1.with_saved_work_fields(new) == new
    assert release_0_1.with_saved_work_fields(RunSettled("r", None, "timeout; its work is kept")).cause == "timeout"


def test_an_old_pause_no_longer_asks_for_a_refund():
    pause = EnginePaused("no_reward", "no reward for 2 runs; it needs a refund and a new strategy")
    assert release_0_1.pause_reason(pause) == "2 runs made no progress; resume it with a new approach"
