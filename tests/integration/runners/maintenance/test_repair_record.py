"""A damaged record is set aside, and no budget refills."""

import sqlite3
import time
from contextlib import closing

import pytest

from runners.context.session_lock import SessionLockFile
from tests.support.long_cases import long_except
from tests.support.waiting import wait_for


def garble(path):
    path.write_bytes(b"not a database" * 500)


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def change(sql):
    def damage(path):
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(f"{sql}; PRAGMA wal_checkpoint(TRUNCATE)")

    return damage


@pytest.fixture
def spent(project):
    """The record's path, after the one run that the budget allows."""
    project.loop().agent("commit f$N; result 1", "claude", budget={"usd": 1})
    project.cli("run", "--once")
    wait_for(lambda: not project.processes(), "the supervisor to exit")
    path = project.root / ".git/loop-tui/record.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return path


DAMAGES = {
    "garbled": garble,
    "cut short": halve,
    "emptied": lambda path: path.write_bytes(b""),
    "deleted": lambda path: path.unlink(),
    "a fact": change("UPDATE facts SET body = '{\"ki' WHERE kind = 'runended'"),
}


@pytest.mark.parametrize("damage", long_except(DAMAGES, "garbled"))
def test_it_is_rebuilt_whole_and_the_damaged_file_is_kept(project, spent, damage):
    runs = project.runs()
    DAMAGES[damage](spent)
    damaged = [spent.read_bytes()] if spent.exists() else []
    assert "`loop-tui run` sets it aside" in project.cli("runs", code=1).stderr

    done = project.cli("run", "--once")
    assert "nothing is lost" in done.stderr
    assert "budget is spent" in done.stdout
    assert (project.runs(), project.calls()) == (runs, 1)
    assert [each.read_bytes() for each in spent.parent.glob("record.damaged-*.db")] == damaged


@pytest.mark.long
def test_facts_that_the_record_has_lost_and_a_sum_that_has_changed_come_back(project, spent):
    change("UPDATE histories SET body = replace(body, '\"usd\":1', '\"usd\":0')")(spent)
    assert project.lane()["spent"]["usd"] == 1

    change("DELETE FROM facts WHERE seq > 2")(spent)
    change("DELETE FROM histories")(spent)
    assert "budget is spent" in project.cli("run", "--once").stdout
    assert project.calls() == 1


@pytest.mark.long
def test_a_lost_copy_is_written_anew(project, spent):
    for damage in (halve, lambda path: path.unlink()):
        damage(spent.with_name("record.copy"))
        project.signal("freeze_scope")
        garble(spent)
        assert "nothing is lost" in project.cli("run", "--once").stderr


@pytest.mark.long
def test_with_the_copy_damaged_too_the_lanes_wait_for_the_operator(project, spent):
    reader = project.reader()
    SessionLockFile(reader.record, "main", ".ai/session.lock").hold(time.time())  # as a supervisor that died leaves it
    reader.record.close()
    garble(spent)
    halve(spent.with_name("record.copy"))
    assert "the lanes are paused" in project.cli("run", "--once").stderr
    assert (project.lane()["state"], project.lane()["needs_you"], project.calls()) == ("paused", True, 1)
    assert len(list(spent.parent.glob("record.damaged-*"))) >= 2
    assert "set aside" in project.cli("doctor", code=None).stdout
    assert project.signal("resume")["state"] == "in_effect"
