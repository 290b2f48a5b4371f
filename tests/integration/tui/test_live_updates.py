"""What the screen shows of files that others write."""

import json
import os
import queue
import shutil
import threading
import time
from pathlib import Path

import pytest

from lanes.reader.repo_reader import RepoReader
from lanes.record import facts
from lanes.repo.paths import Repo
from lanes.util.process_id import ProcessId
from lanes.util.times import format_iso
from runners.api import feed
from runners.api.control import LocalControl
from runners.process import file_watcher
from tests.support.long_cases import long
from tests.support.project import TASK
from tests.support.samples.history import HOUR, MINUTE, NOW, sample_history
from tests.support.screen import drive, row, text_of, until
from tests.support.waiting import wait_for
from tui.actions import ACTIONS

NEVER = 10**6


def control(project, **options):
    return LocalControl(Repo(project.root), **options)


class Fed:
    """The feed alone. With a sweep that never comes, only file events can wake it."""

    def __init__(self, project, sweep):
        self.news = queue.Queue()
        self.feed = feed.SnapshotFeed(control(project), self.news.put, poll_interval=sweep)

    def __enter__(self):
        self.feed.start()
        self.until(lambda snapshot: True)
        return self

    def __exit__(self, *exc):
        self.feed.stop()

    def until(self, test):
        while not test(snapshot := self.news.get(timeout=60)):
            pass
        return snapshot


def used(number):
    return lambda snapshot: snapshot.workers and snapshot.workers[0].count and snapshot.workers[0].count.used == number


def task(number):
    return TASK.format(name="main", used=number, limit=30, goal="Make it work")


def test_file_events_alone_bring_every_kind_of_change(project):
    project.loop()
    with Fed(project, NEVER) as fed:
        project.write({"BLOCKED.md": "Which port?"})
        fed.until(lambda snapshot: snapshot.workers[0].state == "blocked")
        (project.root / "BLOCKED.md").unlink()
        fed.until(lambda snapshot: snapshot.workers[0].state == "idle")

        (project.scratch / "task").write_text(task(4))
        (project.scratch / "task").replace(project.root / ".ai/task.md")
        fed.until(used(4))

        project.write({".ai/index.md": "K-0001 · port in use · Pick a free one\n"})
        fed.until(lambda snapshot: [lesson.summary for lesson in snapshot.lessons] == ["Pick a free one"])
        project.write({".ai/knowledge/K-0001.md": "---\nstatus: guess\n---\nAsk the system for port 0.\n"})
        fed.until(lambda snapshot: snapshot.lessons[0].status == "guess")

        project.write({".ai/session.lock": format_iso(time.time())})
        lock = fed.until(lambda snapshot: snapshot.workers[0].lock).workers[0].lock
        assert (lock.holder, lock.stale) == ("another runner", False)

        project.commit({"a.txt": "a"}, "Add a\n\nLane: main")
        fed.until(lambda snapshot: [commit.subject for commit in snapshot.workers[0].commits] == ["Add a"])


def test_a_folder_that_is_deleted_and_made_again_is_watched_again(project):
    project.loop()
    with Fed(project, NEVER) as fed:
        for number in (1, 3, 5):
            shutil.rmtree(project.root / ".ai")
            project.write({".ai/task.md": task(number)})
            fed.until(used(number))
            project.write({".ai/task.md": task(number + 1)})
            assert fed.until(used(number + 1)).workers[0].state == "idle"


def test_a_run_log_is_tailed_by_its_events(project):
    at_work(project)
    with Fed(project, NEVER) as fed:
        project.open("one")
        assert (
            fed.until(lambda snapshot: snapshot.workers[0].latest_event.text == "second").workers[0].state == "running"
        )


def test_the_sweep_finds_changes_where_no_watch_can_be_had(project, monkeypatch):
    def refuse(*args, **kwargs):
        raise OSError("inotify watch limit reached")

    monkeypatch.setattr(file_watcher.Observer, "schedule", refuse)
    project.loop()
    with Fed(project, 0.1) as fed:
        project.write({".ai/task.md": task(9)})
        assert fed.until(used(9)).workers[0].count.limit == 30


def at_work(project, **settings):
    project.loop().agent("echo first; barrier one; echo second; barrier two").configure(**settings)
    project.cli("run", "--detach")
    project.reach("one")


def test_a_glance_reads_only_the_output_and_shows_what_a_whole_reading_would(project, monkeypatch):
    at_work(project)
    watcher = control(project)
    before = [watcher.snapshot() for _ in range(2)][-1].workers[0]
    project.open("one")
    project.reach("two")
    with monkeypatch.context() as patch:
        patch.delattr(RepoReader, "read_repo")
        glanced = watcher.snapshot(output_only=True)
        assert [event.text for event in watcher.read_before("main", None, 9).events][-1] == "second"
    assert (glanced.workers[0].latest_event.text, glanced.workers[0].activity_token != before.activity_token) == (
        "second",
        True,
    )
    assert glanced == watcher.snapshot()


def test_a_glance_sees_a_signal_a_stop_file_and_the_death_of_a_supervisor(project):
    at_work(project)
    watcher = control(project)

    def after(change):
        watcher.snapshot(), watcher.snapshot()
        change()
        return watcher.snapshot(output_only=True).workers[0]

    assert [each.name for each in after(lambda: project.signal("freeze_scope", "--wait")).signals] == ["freeze_scope"]
    assert after(lambda: project.write({"BLOCKED.md": "Which port?"})).question == "Which port?"
    assert after(lambda: project.kill(project.lane()["supervisor_pid"])).state == "crashed"


def test_a_glance_sees_an_agent_stall_and_speak_again(project):
    at_work(project, stall="1h")
    watcher = control(project)
    log = Path([watcher.snapshot() for _ in range(2)][-1].workers[0].active[0].log)
    for name in ("stdout", "stderr"):
        os.utime(log.with_name(name), (time.time() - 2 * HOUR,) * 2)
    assert watcher.snapshot(output_only=True).workers[0].state == "stalled"
    project.open("one")
    project.reach("two")
    assert watcher.snapshot(output_only=True).workers[0].state == "running"


def test_a_log_is_polled_while_it_flows_and_watched_again_when_it_has_stopped(project, monkeypatch):
    monkeypatch.setattr(feed, "MIN_INTERVAL", 0.02)
    armed, arm = [], file_watcher.FolderWatcher.set_folders
    monkeypatch.setattr(
        file_watcher.FolderWatcher, "set_folders", lambda self, folders: (arm(self, folders), armed.append(folders))[0]
    )
    at_work(project)
    log = Path(project.lane()["active"][0]["log"])
    with Fed(project, NEVER) as fed, log.open("a", buffering=1) as output:
        wait_for(lambda: armed, "the watches")
        flowing = threading.Event()
        flowing.set()
        read = fed.feed.read
        fed.feed.read = lambda **how: (flowing.is_set() and print("more", file=output), read(**how))[1]
        print("more", file=output)
        wait_for(lambda: log.parent not in armed[-1], "the polling")
        flowing.clear()
        wait_for(lambda: log.parent in armed[-1], "the watch")
        print("last", file=output)
        fed.until(lambda snapshot: snapshot.workers[0].latest_event.text == "last")


def test_fifteen_lanes_get_a_row_each_with_problems_first(project):
    names = [f"lane-{letter}" for letter in "abcdefghijklmno"]
    project.loop(*names)
    project.write({".ai/lanes/lane-n/BLOCKED.md": "Which port?", ".ai/lanes/lane-o/task.md": "Run: soon / 30"})

    async def script(pilot):
        lines = (await until(pilot, "lane-m")).split("\n")
        assert [line[1:7] for line in lines[4:19]] == ["lane-n", "lane-o", *names[:13]]
        assert "? question" in lines[4]
        assert "! unreadable" in lines[5]
        assert ".ai/lanes/lane-o/" in lines[5]

    drive(control(project), script, size=(80, 25))  # the least height at which all fifteen fit above the detail pane


def test_the_selection_follows_its_lane_when_rows_move(project):
    project.loop("api", "web", "docs")

    async def script(pilot):
        await pilot.press("j")
        assert row(text_of(pilot.app), "docs").startswith("▌")
        project.write({".ai/lanes/web/BLOCKED.md": "Which port?"})
        screen = await until(pilot, "? question")
        assert screen.index(" web ") < screen.index(" api ")
        assert row(screen, "docs").startswith("▌")

    drive(control(project), script)


def test_the_filter_narrows_inverts_and_clears(project):
    project.loop("api", "web")

    async def script(pilot):
        await pilot.press("/", "w", "e", "enter")
        await until(pilot, lambda screen: row(screen, "web") and not row(screen, "api"))
        await pilot.press("/", "home", "!", "enter")
        await until(pilot, lambda screen: row(screen, "api") and not row(screen, "web"))
        await pilot.press("escape")
        assert row(await until(pilot, lambda screen: row(screen, "web")), "api")

    drive(control(project), script)


def test_markup_and_escape_sequences_stay_text_everywhere(project):
    odd = "[/] [x] [/bold"
    project.commit({".ai/task.md": TASK.format(name=f"title {odd}", used=0, limit=30, goal="g")})
    project.commit({".ai/knowledge/K-0001.md": f"---\nstatus: guess\n---\nlesson {odd} \x1b]0;pwned\x07end\n"})
    project.agent(rf"printf 'log {odd} \033[2J\377 \233end\n'; echo 'ask {odd}' > BLOCKED.md")
    project.cli("run", "--once", code=1)

    async def script(pilot):
        assert f"ask {odd}" in await until(pilot, f"log {odd} \ufffd \ufffdend")
        await pilot.press("]")
        await until(pilot, f"title {odd}")
        await pilot.press("a")
        assert f"ask {odd}" in await until(pilot, "Your answer")
        await pilot.press("escape")
        project.cli("signal", "cancel", "--lane", "main", "--run", odd, code=1)
        await until(pilot, f"› main: cancel refused (the lane has no run {odd})")
        await pilot.press("4")
        assert "\x1b" not in await until(pilot, f"lesson {odd} end")

    drive(control(project), script)


def test_a_broken_settings_file_is_a_banner_and_the_lanes_stay(project):
    project.loop("api").write({".ai/loop.yaml": "wait: 5m\nmax_rnu: 1h\n"})

    async def script(pilot):
        screen = await until(pilot, ".ai/loop.yaml:2: unknown setting `max_rnu`; did you mean `max_run`?")
        assert "idle" in row(screen, "api")
        (project.root / ".ai/loop.yaml").unlink()
        await until(pilot, lambda screen: "max_rnu" not in screen)

    drive(control(project), script)


def test_an_hour_of_watching_calls_no_agent_and_writes_nothing(project):
    project.loop("api", "web").agent("true", checks=['touch "$SCRATCH/checked"'])
    before = {path: path.stat().st_mtime_ns for path in project.root.rglob("*")}
    now = [time.time()]

    async def script(pilot):
        for minutes in range(0, 61, 20):
            now[0] = NOW + minutes * MINUTE
            await pilot.press("j", "]", "4", "1", "k")
            await until(pilot, time.strftime("%H:%M", time.gmtime(now[0])))

    drive(control(project, now=lambda: now[0]), script)
    assert project.calls("api") == project.calls("web") == 0
    assert not (project.scratch / "checked").exists()
    assert {path: path.stat().st_mtime_ns for path in project.root.rglob("*")} == before


def test_a_silent_lane_is_stalled_and_a_dead_one_crashed_each_with_its_age(project):
    with sample_history(project) as sample:
        sample.start("export", 3 * HOUR, 4200)

        async def script(pilot):
            screen = await until(pilot, "stalled")
            assert row(screen, "billing").split()[1:4] == ["!", "stalled", "40m"]
            assert row(screen, "export").split()[1:4] == ["!", "crashed", "3h40m"]

        drive(LocalControl(sample.repo, now=lambda: NOW + 40 * MINUTE), script)


@pytest.mark.long
def test_our_locks_are_judged_by_their_process_and_others_by_their_age(project):
    with sample_history(project) as sample:
        sample.add("export", 2 * MINUTE, facts.SupervisorStarted(ProcessId(1, "another start"), facts.StartOptions()))
        project.write({".ai/lanes/docs/session.lock": format_iso(NOW - 2 * HOUR)})
        project.write({".ai/lanes/auth/session.lock": format_iso(NOW - 12 * MINUTE)})

        async def script(pilot):
            for lane, lock in {
                "export": "stale lock of loop-tui pid 1, 2m old",
                "docs": "stale lock of another runner, 2h old",
                "auth": "in use by another runner for 12m",
            }.items():
                await pilot.press("escape", "/", *lane, "enter")
                assert f"─ {lane} ─" in await until(pilot, f" {lock} ")
            await pilot.press("escape", "/", *"billing", "enter")
            assert "pid 4102" not in await until(pilot, "─ billing ─")

        drive(sample.control(), script, (110, 30))


def test_one_banner_tells_of_a_usage_limit(project):
    with sample_history(project) as sample:
        sample.add(facts.REPOSITORY, 0, facts.UsageLimited("claude", NOW + HOUR, "You've hit your limit"))

        async def script(pilot):
            screen = await until(pilot, "usage limit resets 09:02 · You've hit your limit")
            assert screen.count("You've hit your limit") == 1

        drive(sample.control(), script)


@pytest.mark.parametrize("size", [(80, 24), long((60, 15)), long((20, 5))])
def test_a_read_only_screen_offers_no_action(project, size):
    with sample_history(project) as sample:
        before = sample.record.histories()

        async def script(pilot):
            await pilot.press("j", "j", *(action.keys[0] for action in ACTIONS if action.is_mutating and action.keys))
            assert len(pilot.app.screen_stack) == 1
            if size == (80, 24):
                screen = await until(pilot, "this screen is read-only")
                assert "pause" not in screen.split("\n")[-1]
                await pilot.press("?")
                assert "Cancel" not in await until(pilot, "Keys")

        drive(sample.control(read_only=True), script, size)
        assert sample.record.histories() == before


@pytest.mark.long
def test_activity_scrolls_back_through_a_long_log_and_follows_again(project):
    project.loop().agent("seq -f 'line %g of a log that takes many pages' 6000; barrier more; echo fresh; barrier end")
    project.cli("run", "--detach")
    project.reach("more")

    async def script(pilot):
        await until(pilot, "line 6000 ")
        await pilot.press("enter", "pageup")
        await until(pilot, "f follows")
        project.open("more")
        assert "fresh" not in (await until(pilot, "new output"))[200:]
        while "line 4000 of" not in text_of(pilot.app):
            pilot.app.main_screen.pages["lanes"].log_view.move(-15)
            await pilot.wait_until_idle()
        await pilot.press("g")
        assert "run 1 · agent" in await until(pilot, "line 1 of")
        await pilot.press("pagedown")
        assert "line 1 of" not in await until(pilot, "line 25 of")
        await pilot.press("f")
        assert "line 6000 " in await until(pilot, lambda screen: "fresh" in screen and "f follows" not in screen)

    drive(control(project), script)


@pytest.mark.long
def test_a_huge_line_and_a_half_written_one_do_not_hide_what_follows(project):
    half = json.dumps({"type": "assistant", "message": {"content": [{"type": "text", "text": "now whole"}]}})
    project.loop().agent(
        f"""
        head -c 50000000 /dev/zero | tr '\\0' x; echo; echo after the flood
        printf %s '{half[:40]}'; barrier half; echo '{half[40:]}'; barrier end
        """,
        format="claude",
    )
    project.cli("run", "--detach")
    project.reach("half")

    async def script(pilot):
        assert "assistant" not in await until(pilot, "after the flood")
        project.open("half")
        await until(pilot, "now whole")
        await pilot.press("v")
        await until(pilot, half[:40])

    drive(control(project), script)
