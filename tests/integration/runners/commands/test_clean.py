"""`clean`."""

import os
import time
from pathlib import Path

import pytest

from lanes.record.facts import (
    EnginePaused,
    NestedRunStarted,
    RunEnded,
    RunStarted,
    Signal,
    StartOptions,
    SupervisorStarted,
)
from lanes.util.process_id import ProcessId
from runners.signals.send import send_to_lane
from tests.support.clock import FakeClock
from tests.support.samples.looper import FOLDER, OFFER, SIGNALS, append_signals, looper_repo, signal_row

RUN = RunStarted("r1", 1, 0, "/nowhere", "claude", "claude")


def causes(project):
    report = project.report("clean", code=1)
    assert report["removed"] == []
    return "\n".join(report["causes"])


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        ([SupervisorStarted(ProcessId.of(os.getpid()), StartOptions())], "it is running (pid"),
        ([RUN], "run r1 is in flight"),
        ([RUN, RunEnded("r1", "success")], "run r1 has not been checked yet"),
        ([NestedRunStarted("n1", "r1", "r1", 1, "claude", "claude", {})], "nested run n1 is not finished"),
        ([Signal("replan")], "the signal replan is pending"),
        ([EnginePaused("no_reward", "no reward")], "it is paused because it made no progress"),
    ],
)
def test_it_names_what_is_live_or_pending(project, facts, cause):
    for fact in facts:
        project.reader().record.add("main", fact)
    with project.reader().supervisor_lock("main").acquired():
        assert f"main: {cause}" in causes(project)


def test_it_waits_until_all_is_accepted_and_then_removes_only_what_is_ours(project):
    looper_repo(project, items=2).agent(f'commit "$LOOP_ITEM.txt"; {OFFER}', land="review")
    project.git("branch", "loop/mine/0")
    project.git("update-ref", "refs/loop/saved/api/old", "HEAD")
    clock, reader = FakeClock(), project.reader()
    project.supervise(clock, "api", runs=1)
    said = causes(project)
    assert all(each in said for each in ("is ready for review", "1 item at [ ]: W-2", "1 item at [_]: W-1"))

    send_to_lane(reader, "api", Signal("accept"), time.time(), restart=False)
    send_to_lane(reader, "api", Signal("force_sync"), time.time(), restart=False)  # it gives the lane a workspace
    project.configure(land="auto").supervise(clock, "api", runs=1)
    draft = Path(project.lane("api")["workdir"]) / "draft.txt"
    draft.write_text("by hand")
    append_signals(project, signal_row(1, "drain"))
    first, second = causes(project).split("\n")
    assert ("uncommitted changes to draft.txt" in first, "drain for api is pending" in second) == (True, True)

    draft.unlink()
    append_signals(project, signal_row(1, "drain", status="withdrawn"))
    project.write({f"{FOLDER}/notes.txt": "mine"})
    saved = project.git("for-each-ref", "refs/loop/saved")
    planned = project.report("clean", "--dry-run")["removed"]
    assert draft.parent.exists()
    report = project.report("clean")
    assert (report["removed"], report["kept"]) == (planned, [])
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert project.git("branch", "--format=%(refname:short)").split() == ["loop/mine/0", "main"]
    assert project.git("for-each-ref", "refs/loop/saved") == saved != ""
    assert {f"{FOLDER}/{path.name}" for path in (project.root / FOLDER).iterdir()} == {SIGNALS, f"{FOLDER}/notes.txt"}
    assert not reader.repo.run_dir("").exists()
    assert [run["verdict"] for run in project.runs()] == ["accepted"] * 2
    assert project.report("clean")["removed"] == []

    project.commit({"Docs/Blueprint.md": project.read("Docs/Blueprint.md") + "- [ ] W-3: More\n"})
    project.supervise(clock, "api", runs=1)
    assert project.landed("W-3.txt")
