"""The link to a far repository, through a local pipe in place of ssh."""

import os
import time

import pytest
from msgspec import structs

from lanes.record import facts
from lanes.record.facts import Signal
from lanes.repo.paths import Repo
from lanes.util.errors import HostUnreachable, LoopError
from runners.api.control import LocalControl
from runners.api.editing import GetNextPrompt, GetTaskText, GetWorkspaceInfo
from runners.api.items import GetItem
from runners.api.lanes import GetStartPlan, SendSignal
from runners.api.lessons import GetLessonFirings, GetLessonUpdates
from runners.api.spend import GetSpendReport
from runners.api.work import runs
from runners.api.work.changes import GetRunChanges, GetWorkerChanges
from runners.api.work.logs import GetLogPosition, GetLogSize, SearchLog
from runners.api.work.saved_work import ListSavedWork
from runners.ssh import connection, framing, messages
from runners.ssh import control as far_control
from runners.ssh.address import SshAddress
from tests.support.frames import frames
from tests.support.project import Project
from tests.support.samples.history import HOUR, NOW, sample_history
from tests.support.samples.items import item_history
from tests.support.ssh_hosts import ssh_control, ssh_servers, use_piped_ssh, wait_for_snapshot, write_script
from tests.support.waiting import wait_for
from tui.cli.operate.screen import _open_control
from tui.cli.parser import parse


@pytest.fixture(autouse=True)
def _pipe(request, monkeypatch):
    if "project" in request.fixturenames:
        use_piped_ssh(request.getfixturevalue("project"), monkeypatch)


def test_the_command_line_tells_folders_from_hosts(project):
    Project(project.root / "a:b").root.rename(project.root / "box:shop")
    args = parse(["-C", str(project.root), "box:shop", "--far-program", "gpu=~/a=b/loop-tui", "gpu:shop"])
    here, there = (_open_control(args, path) for path in args.paths)
    assert here.repo.root == project.root / "box:shop"
    assert there.address == SshAddress("gpu", "shop", "~/a=b/loop-tui")


def test_a_far_plan_has_the_items_and_their_logs_that_a_near_one_has(project):
    with item_history(project) as sample, ssh_control(f"box:{project.root}") as there:
        here, theirs = LocalControl(sample.repo), wait_for_snapshot(there, lambda each: each.workers)
        assert [each.plan for each in theirs.workers] == [each.plan for each in here.snapshot().workers]
        assert there.read_before("shop@W-1", None, 9).events[-1].text == "Carts are rows in `carts` now."
        assert there.query(GetItem("shop", "W-5")).check == "pytest tests/test_refunds.py"


def test_a_far_repository_answers_as_a_near_one_does(project, monkeypatch):
    sizes, read = [], framing.FrameReader.read
    monkeypatch.setattr(framing.FrameReader, "read", lambda self, data: sizes.append(len(data)) or read(self, data))
    monkeypatch.setattr(connection, "PING_INTERVAL", 5)
    monkeypatch.setattr(connection, "STALE_AFTER", 60)
    since, odd = NOW - 12 * HOUR, project.folder / "home" / os.fsdecode(b"-it's $(a) b\xe9")
    with sample_history(project) as sample:
        odd.symlink_to(project.root)
        with ssh_control(f"box:~/{odd.name}/.ai") as there:
            here = LocalControl(sample.repo)
            ours, theirs = here.snapshot(since=since), wait_for_snapshot(there, lambda each: each.timeline.runs, since)
            assert {(lane.host, lane.known_at, lane.cut_off) for lane in theirs.workers} == {("box", None, False)}
            blank = {"host": "", "reconnects": 0, "diff_token": ""}
            assert [structs.replace(each, **blank) for each in theirs.workers] == [
                structs.replace(each, **blank) for each in ours.workers
            ]
            assert structs.replace(theirs, workers=(), host="") == structs.replace(ours, workers=())

            run = "20270309-search-6"
            for query in (
                *(
                    GetStartPlan("export"),
                    GetWorkerChanges("search"),
                    GetTaskText("auth"),
                    GetNextPrompt("export"),
                    ListSavedWork(""),
                ),
                *(GetRunChanges("search", run), GetRunChanges("search", run, by_commit=True)),
                *(
                    runs.GetRunDetail("search", run),
                    runs.GetRunPage("", NOW, True),
                    GetLogSize("billing"),
                ),
                *(
                    SearchLog("billing", "rounding", None, True),
                    GetLogPosition("billing", NOW - 60),
                    GetSpendReport("", since),
                ),
                *(GetLessonUpdates("", since), GetLessonFirings("")),
            ):
                assert there.query(query) == here.query(query)
            page = there.read_before("billing", None, 5)
            assert page.events
            assert page == here.read_before("billing", None, 5)
            assert there.read_after("billing", page.start, raw=True) == here.read_after("billing", page.start, raw=True)
            with pytest.raises(LoopError, match="export has no workspace yet"):
                there.query(GetWorkspaceInfo("export"))

            sizes.clear()
            (reply,) = there.execute(SendSignal("export", Signal("steer", text="Mind the commas")))
            assert reply.ok
            wait_for_snapshot(
                there, lambda each: any(one.id == reply.signal for lane in each.workers for one in lane.signals), since
            )
            assert sum(sizes) < 600
    wait_for(lambda: not ssh_servers(project), "the far end to exit")


def test_a_read_only_far_end_refuses_and_its_moments_are_on_our_clock(project):
    project.loop().agent("true", budget={"usd": 5, "period": "day"})
    record = project.reader().record
    record.add("main", facts.Signal("steer", text="Hello"))
    record.close()
    sent = LocalControl(Repo(project.root)).snapshot().workers[0].signals[0].sent
    since, behind = time.time() - 2 * HOUR, HOUR - 30
    with ssh_control(f"box:{project.root}", read_only=True, now=lambda: time.time() - behind) as there:
        snapshot = wait_for_snapshot(there, since=since)
        assert snapshot.workers[0].signals[0].sent == pytest.approx(sent - behind, abs=30)
        assert snapshot.timeline.since == there.query(GetSpendReport("", since)).since == since
        assert there.query(GetStartPlan("main")).budgets[0].endswith("23:00")  # it refills at the far midnight
        assert [reply.text for reply in there.execute(SendSignal("main", Signal("drain")))] == [
            "this screen is read-only"
        ]
    assert len(project.lane()["signals"]) == 1


@pytest.mark.long
def test_a_silent_link_is_greyed_given_up_and_made_anew(project, monkeypatch):
    project.loop()
    with ssh_control(f"box:{project.root}") as there:
        before = wait_for_snapshot(there)
        (server,) = ssh_servers(project)
        server.suspend()
        monkeypatch.setattr(connection, "STALE_AFTER", 1)
        (reply,) = there.execute(SendSignal("main", Signal("steer", text="Lost on the way")))
        assert (reply.ok, reply.text) == (False, "box is cut off: no answer; this may have been done")
        quiet = wait_for_snapshot(there, lambda each: each.outage)
        assert (quiet.outage, quiet.is_connecting, quiet.problems) == ("box is cut off: no answer", False, ())
        assert quiet.workers[0].cut_off
        assert quiet.workers[0].known_at <= time.time() - 1
        with pytest.raises(HostUnreachable):
            there.query(GetWorkerChanges("main"))

        with monkeypatch.context() as patch:
            patch.setattr(connection, "DEAD_AFTER", 1)
            wait_for(lambda: server not in ssh_servers(project), "the link to be given up")
            monkeypatch.setattr(connection, "STALE_AFTER", 60)
        after = wait_for_snapshot(there)
        assert (after.outage, after.workers[0].cut_off, after.workers[0].signals) == (None, False, ())
        assert after.workers[0].diff_token != before.workers[0].diff_token


BROKEN = "echo 'No module named yaml' >&2; exit 1"
DENIED = "echo 'me@box: Permission denied (publickey).' >&2; exit 255"


@pytest.mark.parametrize(
    ("program", "text", "reason"),
    [
        ("~/no such/loop-tui", None, "`~/no such/loop-tui` is not found there; install it, or name it with"),
        ("~/a $b/broken", BROKEN, "did not answer (exit 1): No module named yaml"),
        ("~/new", "cat greeting; cat", "it has loop-tui 9.9, and this is "),
        ("~/odd", "cat strange; cat", "its loop-tui is not understood"),
        ("~/other", "echo This account is not available.; exit 1", "did not answer (exit 1): "),
        ("~/denied", DENIED, "Permission denied; `ssh box` must work with no prompt"),
        ("~/down", "echo 'ssh: connect to host box port 22: No route' >&2; exit 255", "nowhere: No route"),
        ("loop-tui", None, "nowhere is not a folder"),
    ],
    ids=["missing", "old", "other-version", "other-build", "no-shell", "denied", "down", "bad-path"],
)
def test_what_is_wrong_over_there_is_named(project, program, text, reason):
    home = project.folder / "home"
    (home / "greeting").write_bytes(frames(messages.Greeting("9.9")))
    (home / "strange").write_bytes(
        frames(messages.Greeting(messages.own_version()), messages.SnapshotPatch([{"path": 1}]))
    )
    if text:
        write_script(home / program[2:], text)
    with ssh_control("box:nowhere", {"box": program}) as there:
        problem = wait_for_snapshot(there, lambda each: not each.is_connecting).outage
        assert problem.startswith("cannot open box:nowhere: ")
        assert reason in problem
        assert [(reply.ok, reply.text) for reply in there.execute(SendSignal("main", Signal("drain")))] == [
            (False, problem)
        ]


@pytest.mark.parametrize(
    ("failure", "expected"), [("exit 255", [1, 2, 4, 8, 16, 30, 30]), (DENIED, [300] * 7)], ids=["down", "denied"]
)
def test_tries_come_further_and_further_apart(project, failure, expected):
    (project.scratch / "rc").write_text(failure)
    control, waits = far_control.SshControl(SshAddress("box", "shop")), []
    control._closed.wait = lambda seconds: waits.append(seconds) or (len(waits) == 7 and control.disconnect())
    control._stay_connected()
    assert waits == expected
    assert len((project.scratch / "ssh-calls").read_text().splitlines()) == 7
