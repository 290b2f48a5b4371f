"""The space guard."""

import subprocess

import pytest

from lanes.model.worker_names import clone_name_of
from lanes.util.errors import UsageError
from runners.maintenance.disk_space import ensure_disk_space, space_report
from runners.process.logfile import keep_tail
from runners.sandbox.policy import Sandbox
from runners.workspace.clones.clone import Clone
from tests.support.clock import FakeClock
from tui.cli.main import main

DAY = 86400


def logs(project, capsys, run):
    assert main(["-C", str(project.root), "logs", "--run", run]) == 0
    return capsys.readouterr().out


def test_it_trims_only_what_nobody_needs(project, monkeypatch, capsys):
    project.loop("api", "web").agent("seq 2000; commit $LOOP_LANE.txt", lanes={"web": {"land": "review"}})
    clock = FakeClock()
    for lane in ("api", "web"):
        project.supervise(clock, lane, runs=1)
    reader = project.reader()
    repo, (landed, waiting) = reader.repo, (run.id for run in reader.record.runs())
    api, web = (
        Clone(repo, clone_name_of(lane), Sandbox(is_enabled=False, checkout=project.root)) for lane in ("api", "web")
    )
    whole = (repo.run_dir(waiting) / "stdout").read_text()

    monkeypatch.setenv("MAX_LOG_MB", "0.001")
    assert ensure_disk_space(reader, clock.now()) is None
    assert (repo.run_dir(landed) / "stdout").read_text().split() == [str(number) for number in range(1801, 2001)]
    assert "only the end" in logs(project, capsys, landed)
    assert api.exists()

    (api.path / "draft.txt").write_text("by hand")
    ensure_disk_space(reader, clock.now() + 15 * DAY)
    assert not repo.run_dir(landed).exists()
    assert "its logs have been removed; landed" in logs(project, capsys, landed)
    assert (api.path / "draft.txt").exists()

    project.git("add", "draft.txt", cwd=api.path)
    project.git("commit", "-m", "By hand", cwd=api.path)
    ensure_disk_space(reader, clock.now() + 16 * DAY)
    assert api.exists()

    project.git("pull", "--no-rebase", "--no-edit", str(api.path), "loop/api/0")
    lock = reader.supervisor_lock("api")
    assert lock.try_acquire()
    ensure_disk_space(reader, clock.now() + 17 * DAY)
    assert api.exists()

    lock.release()
    ensure_disk_space(reader, clock.now() + 18 * DAY)
    assert (api.exists(), web.exists()) == (False, True)
    assert (repo.run_dir(waiting) / "stdout").read_text() == whole

    monkeypatch.delenv("MAX_LOG_MB")
    ensure_disk_space(reader, clock.now() + 18 * DAY)
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "Popen", None)
        patch.setattr(reader, "record", None)
        assert ensure_disk_space(reader, clock.now() + 18 * DAY + 1) is None  # with neither git nor the record

    project.supervise(clock, "api", runs=1)
    assert project.verdicts("api") == ["accepted", "accepted"]


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"MIN_FREE_GB": "1e9", "DANGER_FREE_GB": "0"}, "the disk is short of space"),
        ({"MIN_FREE_GB": "1e9"}, "blocked_disk_space"),
        ({"MIN_FREE_GB": "0", "MAX_CRON_ROOT_GB": "0"}, "the record, the logs"),
    ],
)
def test_no_run_starts_without_room(project, monkeypatch, variables, said):
    project.loop().agent("commit a.txt")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    stopped = project.supervise(FakeClock(), runs=1, once=True)
    assert stopped.reason.startswith(said)
    assert (stopped.failed, project.calls()) == (True, 0)
    assert space_report(project.reader()) == [("fail", stopped.reason)]


def test_the_report_changes_nothing_and_a_bad_limit_is_refused(project, monkeypatch):
    monkeypatch.setenv("MIN_FREE_GB", "0")
    assert space_report(project.reader())[0][0] == "ok"
    assert not project.reader().repo.state_dir.exists()
    monkeypatch.setenv("LOG_RETENTION_DAYS", "-1")
    assert space_report(project.reader()) == [("fail", "LOG_RETENTION_DAYS=-1: expected a number, 0 or more")]
    with pytest.raises(UsageError):
        ensure_disk_space(project.reader(), 0)


@pytest.mark.parametrize(("size", "kept"), [(99, "ab\ncd\nef"), (5, "cd\nef"), (4, "ef"), (1, "f"), (0, "")])
def test_a_cut_log_begins_with_a_whole_line_where_it_can(tmp_path, size, kept):
    (tmp_path / "log").write_text("ab\ncd\nef")
    keep_tail(tmp_path / "log", size)
    assert (tmp_path / "log").read_text() == kept
