"""The Runs screen."""

from contextlib import ExitStack

import pytest

from lanes.record import facts
from lanes.repo.paths import Repo
from runners.api.control import LocalControl
from runners.api.work.changes import GetRunChanges
from runners.api.work.runs import PAGE_SIZE, GetRunDetail, GetRunPage
from runners.api.work.saved_work import RestoreSavedWork
from tests.support.samples.history import HOUR, MINUTE, SampleHistory
from tests.support.screen import drive, patches_of, text_of, until


def line_with(screen, *words):
    return next((line for line in screen.split("\n") if all(word in line for word in words)), "")


def landed(sample, ago, number):
    """A run whose commit is real."""
    sample.project.commit({f"file-{number}.txt": "the change\n"}, f"Write file {number}")
    run, commit = sample.begin_run("main", ago, number), sample.project.git("rev-parse", "HEAD")
    checks = (facts.CheckResult("pytest -q", "check", "passed", "48 passed"),)
    sample.add("main", ago - 50 * MINUTE, facts.RunEnded(run, "success", usd=1.25), facts.EvidenceRecorded(run, checks))
    sample.add("main", ago - 50 * MINUTE, facts.RunSettled(run, "accepted", "landed 1 commit on main", (commit,)))
    sample.note(run, ago - 50 * MINUTE, "note", f"a note of number {number}")
    (sample.repo.run_dir(run) / "prompt.md").write_text(f"# Prompt [/{number}]")
    return run


def test_the_timeline_shows_results_and_a_limit_and_a_run_opens_and_is_undone(project, monkeypatch):
    monkeypatch.setattr(
        "runners.process.detach.DetachedSupervisor.wait_for_ids", lambda self: {}
    )  # tests/integration/runners/decisions/test_undo.py carries it out
    project.loop()
    with ExitStack() as cleanup:
        sample = SampleHistory(project, cleanup)
        landed(sample, 9 * HOUR, 1)
        sample.add("main", 7 * HOUR, facts.PhaseChanged("limited", "usage limit"))
        sample.add("main", 4 * HOUR, facts.PhaseChanged("running", ""))
        second = landed(sample, 4 * HOUR, 2)
        (sample.repo.run_dir(second) / "trimmed").touch()
        sample.run("main", HOUR, 3, 0.5, "failed_checks", "check fails")
        sample.add("main", HOUR, facts.SupervisorStopped("it ended"))

        async def script(pilot):
            await pilot.press("3")
            screen = await until(pilot, "History · 3 runs")
            bars = line_with(screen, " main ", "▇")
            assert "".join(sign for sign in bars if sign in "✓◷✗") == "✓◷✓✗"
            assert 21 <= bars.count("░") <= 25  # three hours of nine
            assert line_with(screen, "┃", "┬").index("┃") == bars.index("✗")
            await pilot.press("u")
            await until(pilot, "it has not landed")
            await pilot.press("j", "enter")
            screen = await until(pilot, lambda text: "a note of number 2" in text and "Trimmed" in text)
            assert "number 1" not in screen
            await pilot.press("/", *"r 1", "enter")
            await until(pilot, "No match for r 1 in this log")
            await pilot.press("/", *"r 2", "enter")
            await until(pilot, lambda text: "/r 2" in text and "searching" not in text)
            assert "No match" not in text_of(pilot.app)
            await pilot.press("y")
            await until(pilot, "Copied 1 line: a note of number 2")
            await pilot.press("E")
            await until(pilot, lambda text: "errors only" in text and "number 2" not in text.partition("Copied")[0])
            for sign in ("48 passed", "+ the change", "Write file 2", "$1.25, as the agent reported", "# Prompt [/2]"):
                await pilot.press("]")
                await until(pilot, sign)
            await pilot.press("u")
            await until(pilot, "Undo run 2 of main?")
            await pilot.press(*"No", "enter")
            await until(pilot, lambda _: sample.record.history("main").sent_signals)

        drive(sample.control(), script)
        assert sample.record.history("main").sent_signals[0].signal == facts.Signal("undo", second, "No")


@pytest.mark.long
def test_the_history_is_read_page_by_page_and_filtered_and_many_lanes_scroll(project):
    project.loop()
    with ExitStack() as cleanup:
        sample = SampleHistory(project, cleanup)
        with sample.record.transaction():
            for number in range(1, PAGE_SIZE + 21):
                run = sample.begin_run("main", (1000 - number) * HOUR, number)
                ending = facts.RunEnded(run, "success"), facts.RunSettled(run, "unchanged", f"reason {number}.")
                sample.add("main", (999.5 - number) * HOUR, *ending)
            for number in range(12):
                sample.run(f"lane-{number:02}", (400 - 20 * number) * MINUTE, 1, 0.5)

        async def script(pilot):
            await pilot.press("3")
            assert "of 12" in line_with(await until(pilot, f"the latest {PAGE_SIZE + 12} runs"), "lanes ", "landed")
            await pilot.press(*"j" * 11)
            await until(pilot, lambda text: line_with(text, " lane-00  ", "▇"))
            await pilot.press("/", *"n 7.", "enter")
            await until(pilot, "No run matches")
            await pilot.press("G")
            assert "reason 7." in await until(pilot, f"1 of {PAGE_SIZE + 32} runs")

        drive(sample.control(), script)


def test_a_run_that_only_git_tells_of_is_marked_unverified(project):
    project.loop().commit({"theirs.txt": "by hand\n"}, "Their work\n\nLane: main")
    control = LocalControl(Repo(project.root))
    (run,) = control.query(GetRunPage("", 0, first=True)).runs
    assert control.query(GetRunDetail("main", run.id)).source == "git"
    assert "+by hand" in patches_of(control.query(GetRunChanges("main", run.id)))

    async def script(pilot):
        await pilot.press("3")
        await until(pilot, lambda text: line_with(text, "? unverified", "Their work"))
        await pilot.press("enter", "]")
        await until(pilot, "An unverified run has no checks")

    drive(control, script)


@pytest.mark.long
def test_saved_work_is_listed_and_restored_and_no_branch_is_overwritten(project):
    project.loop().commit({"kept.txt": "one\ntwo\n"}, "Half a feature")
    commit = project.git("rev-parse", "HEAD")
    project.git("update-ref", ref := f"refs/loop/saved/main/{commit[:12]}", commit)
    project.git("reset", "-q", "--hard", "HEAD^")
    control, tip = LocalControl(Repo(project.root)), project.git("rev-parse", "main")

    async def script(pilot):
        await pilot.press("3", "B")
        await until(pilot, lambda text: line_with(text, "main", "1 file +2 −0", "Half a feature"))
        await pilot.press("enter")
        await until(pilot, "+ two")
        await pilot.press("b")
        await until(pilot, "Restore work of main")
        await pilot.press("enter")
        await until(pilot, "restored to the branch")

    drive(control, script)
    assert project.git("rev-parse", f"saved/main-{commit[:7]}") == commit
    for branch in ("main", "main/below", "loop/main/0", "--force", "two words", "HEAD"):
        assert not control.execute(RestoreSavedWork("main", ref, branch))[0].ok
    assert (project.git("rev-parse", "main"), project.git("rev-parse", ref)) == (tip, commit)
