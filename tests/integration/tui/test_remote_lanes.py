"""Lanes of other machines on the screen and in `status`."""

import time
from contextlib import closing

import pytest
from msgspec import structs

from lanes.repo.paths import Repo
from lanes.util.times import format_optional_iso
from runners.api import control as near
from runners.ssh import connection
from tests.support.project import Project
from tests.support.samples.history import HOUR, NOW, sample_history
from tests.support.screen import drive, row, text_of, until
from tests.support.ssh_hosts import ssh_control, ssh_servers, use_piped_ssh
from tui import main_screen
from tui.cli.main import main
from tui.cli.report import status
from tui.last_seen import ViewingSession, load_session, save_session

ELSEWHERE = {
    "billing": {"host": "runner-7", "known_at": NOW - 12},
    "ingest": {"host": "a-machine-with-a-long-name", "known_at": NOW - 5 * HOUR - 600, "cut_off": True},
}


@pytest.mark.long
def test_a_far_repository_beside_a_near_one(project, monkeypatch):
    use_piped_ssh(project, monkeypatch)
    (project.scratch / "rc").write_text('until [ -e "$SCRATCH/open-link" ]; do sleep 0.05; done')
    blog, looked = Project(project.folder / "blog").loop("posts"), time.time() - 3 * HOUR
    for place in (f"box:{project.root}", Repo(blog.root).common_dir):
        save_session(place, ViewingSession(looked - HOUR, looked))

    async def script(pilot):
        screen = await until(pilot, "connecting to box…")
        assert row(screen, "shop/posts")
        project.open("link")
        screen = await until(pilot, lambda text: row(text, "box:shop/billing"))
        assert "connecting" not in screen
        assert "›" not in screen  # old signals are no news
        assert pilot.app.main_screen.snapshot.parts[0].timeline.since == looked
        await pilot.press("g", "j", "j", "enter")
        await until(pilot, "fixing that first")
        await pilot.press("escape")
        for key, sign in (
            ("2", "box:shop/auth"),
            ("3", "box:shop/search"),
            ("4", "box:shop/K-0001"),
            ("5", "box:shop/billing"),
        ):
            await pilot.press(key)
            await until(pilot, sign)

        (server,) = ssh_servers(project)
        server.suspend()
        monkeypatch.setattr(connection, "STALE_AFTER", 1)
        await until(pilot, "Left out: box is cut off")
        await pilot.press("1", "g", wait_for_queries=False)
        screen = await until(pilot, "box · cut off · as of")
        assert "6 cut off" in screen
        assert "cut off · seen" in row(screen, "box:shop/auth")
        await pilot.press("a", wait_for_queries=False)
        await until(pilot, "Cannot answer: box is cut off: no answer")
        await pilot.press("/", *"posts", "enter", "p", wait_for_queries=False)
        await until(pilot, "posts: pause")

        await pilot.press("escape", "g", "j", wait_for_queries=False)
        monkeypatch.setattr(connection, "STALE_AFTER", 60)
        server.resume()
        await until(pilot, "48 passed")

    with sample_history(project), ssh_control(f"box:{project.root}") as there:
        drive(there, script, size=(80, 30), others=[near.LocalControl(Repo(blog.root))])
    assert load_session(f"box:{project.root}", 0).last_key > looked


def test_hosts_and_ages_are_whole_at_80_columns_and_in_status(project, monkeypatch, capsys):
    def placed(*args, take=near.take_snapshot, **options):
        snapshot = take(*args, **options)
        lanes = (structs.replace(lane, **ELSEWHERE.get(lane.name, {})) for lane in snapshot.workers)
        return structs.replace(snapshot, workers=tuple(lanes))

    async def script(pilot):
        await pilot.press("j", "j")
        await until(pilot, "Host  runner-7 · as of 08:01, 12s ago")
        assert "runner-7 12s" in row(text_of(pilot.app), "billing")
        assert "a-machine-with-…" in row(text_of(pilot.app), "ingest")
        assert "cut off · seen 5h10m ago" in row(text_of(pilot.app), "ingest")

    for module in (near, status):
        monkeypatch.setattr(module, "take_snapshot", placed)
    with sample_history(project) as sample:
        drive(sample.control(), script)
        told = {lane["name"]: (lane["host"], lane["known_at"], lane["cut_off"]) for lane in project.status()["lanes"]}
        assert (told["billing"], told["docs"]) == (
            ("runner-7", format_optional_iso(NOW - 12), False),
            (None, None, False),
        )
        assert told["ingest"][2]
        main(["-C", str(project.root), "status"])
        lines = {line.split()[0]: line for line in capsys.readouterr().out.splitlines()}
        assert "runner-7, seen" in lines["billing"]
        assert "a-machine-with-a-long-name  cut off · seen" in lines["ingest"]


@pytest.mark.long
def test_what_cannot_be_reached_is_not_passed_off_as_quiet_or_as_cancelled(project, monkeypatch):
    use_piped_ssh(project, monkeypatch)
    project.loop("api").agent("barrier work").start()
    blog = Project(project.folder / "blog").loop("posts").agent("barrier work")

    async def script(pilot):
        await until(pilot, "box:shop/api")
        (project.scratch / "rc").write_text("exit 255")
        project.kill(*(each.pid for each in ssh_servers(project)))
        await until(pilot, "quit to read why each host is out of reach")
        await until(pilot, "cut off · seen")
        await pilot.press("2")
        await until(pilot, "not every repository can be reached")
        await pilot.press("1", "X")
        await until(pilot, "box:shop/api cannot be reached, and may go on.")
        await pilot.press("y")
        assert "› box:shop: box is cut off" in await until(pilot, "posts: cancel in effect")

    monkeypatch.setattr(main_screen, "MAX_BANNERS", 0)
    monkeypatch.setattr(main_screen, "ERROR_SECONDS", 600)
    with closing(blog), ssh_control(f"box:{project.root}") as there:
        blog.start()
        blog.reach("work")
        drive(there, script, size=(100, 30), others=[near.LocalControl(Repo(blog.root))])


def test_a_command_after_a_far_path_is_told_where_to_run(project, capsys):
    assert main(["-C", str(project.root), "box:shop", "status"]) == 2
    assert "`ssh HOST loop-tui -C PATH status`" in capsys.readouterr().err
