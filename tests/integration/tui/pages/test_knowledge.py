"""The Knowledge screen."""

from contextlib import ExitStack

from lanes.model.lesson_triggers import LessonTrigger
from lanes.record import facts
from lanes.util.times import format_iso
from lanes.views.lessons import LessonFiring, LessonUpdate
from runners.api.lessons import GetLessonFirings, GetLessonUpdates
from runners.hooks.config import HookLog
from runners.process.run_files import HOOKS_DIR
from tests.support.samples.history import HOUR, LESSON, NOW, SampleHistory
from tests.support.screen import drive, row, until


def commit(project, ago, message, *lessons):
    project.env |= dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), format_iso(NOW - ago))
    project.commit({f".ai/knowledge/{each[0]}.md": LESSON.format(*each) for each in lessons}, message)
    return project.git("rev-parse", "HEAD").strip()


def learn(project, cleanup):
    """All have the same `created` date. K-0003 was committed two days ago, and landed in the night."""
    project.loop("billing")
    rounding = ("K-0001", "confirmed", "assert 1999 == 2000", "Round per line.")
    locks = ("database is locked", "Give each test its own file.", 0, 0)
    old = commit(project, 72 * HOUR, "Learn", (*rounding, 0, 0), ("K-0002", "guess", *locks))
    late = commit(project, 48 * HOUR, "Guess", ("K-0003", "guess", "feed timed out", "It restarts at 02:00.", 0, 0))
    commit(project, 2 * HOUR, "Confirm\n\nLane: search", (*rounding, 2, 1), ("K-0002", "confirmed", *locks))
    sample = SampleHistory(project, cleanup)
    run = sample.begin_run("billing", 6 * HOUR, 1)
    fired = facts.LessonsFired(run, ("K-0001",), ("K-0001",), {"K-0001": (NOW - 5.5 * HOUR, "the file src/tax.py")})
    landing = facts.LandingStarted(run, late, facts.CheckedCommit(old, late), True)
    ended, settled = facts.RunEnded(run, "success"), facts.RunSettled(run, "accepted", "landed", (late,))
    sample.add("billing", 5 * HOUR, ended, fired, landing, settled)
    run = sample.run("billing", 4 * HOUR, 2, 1.0, "failed_checks")
    sample.add("billing", 4 * HOUR, facts.LessonsFired(run, ("K-0001",), ()))
    return sample


def test_news_go_by_git_and_the_record_and_firings_include_the_run_in_flight(project):
    with ExitStack() as cleanup:
        sample = learn(project, cleanup)
        control = sample.control()
        confirmed = {"K-0002": LessonUpdate("confirmed", NOW - 2 * HOUR, "search")}
        learned = {"K-0003": LessonUpdate("learned", NOW - 5 * HOUR, "billing")}
        assert control.query(GetLessonUpdates("", NOW - 8 * HOUR)) == confirmed | learned
        assert control.query(GetLessonUpdates("", NOW - 3 * HOUR)) == confirmed
        assert control.query(GetLessonUpdates("", NOW - HOUR)) == {}

        run, cue = sample.begin_run("billing", 60, 3), LessonTrigger("K-0002", True, "", errors=["database is locked"])
        HookLog(sample.repo.run_dir(run) / HOOKS_DIR).mark_delivered(
            cue, cue.describe_match("E  Database is  locked", [], "pytest")
        )
        firings = control.query(GetLessonFirings(""))
    assert firings["K-0001"] == (
        LessonFiring("billing", 2, NOW - 4 * HOUR, "", "recurred"),
        LessonFiring("billing", 1, NOW - 5.5 * HOUR, "the file src/tax.py", "helped"),
    )
    [live] = firings["K-0002"]
    assert (live.number, live.cause, live.result) == (3, "the error “database is locked”", "in_flight")


def test_the_news_come_first_and_a_pasted_error_finds_its_lesson(project):
    async def script(pilot):
        await pilot.press("4")
        screen = await until(pilot, "confirmed at 06:02 by search")
        assert screen.index("K-0002") < screen.index("K-0003") < screen.index("K-0001")
        assert "◆ new  ? guess" in row(screen, "K-0003")
        assert "1 learned, 1 confirmed (last 24 hours)" in screen
        assert row(screen, "K-0001").split()[1:5] == ["✓", "confirmed", "2", "1"]
        await pilot.press("/")
        pilot.app.focused.value = "E   assert 1999 == 2000 in test_total"
        screen = await until(pilot, "02:32  billing  run 1  matched the file src/tax.py · helped")
        assert "K-0002" not in screen

    with ExitStack() as cleanup:
        drive(learn(project, cleanup).control(), script)
