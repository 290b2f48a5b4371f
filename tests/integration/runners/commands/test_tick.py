"""`tick`."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.clock import FakeClock
from tests.support.samples.looper import FOLDER, OFFER, append_signals, looper_repo, read_rows, signal_row
from tests.support.waiting import wait_for

ORDER = ["read", "signals", "reclaim", "refresh", "refill", "rank", "start", "ledgers", "integrate"]


def tick(project, *args, code=0):
    report = json.loads(project.cli("tick", "--json", *args, code=code).stdout)
    return {step["name"]: step["did"] for step in report["steps"]}


def test_two_ticks_at_once_fill_the_slots_once_with_checklist_workers_first(project):
    lanes = {"web": {"priority": 9}}
    looper_repo(project, items=2, workers=3).loop("web")
    project.agent(f'barrier "$LOOP_ITEM"; commit "$LOOP_ITEM.txt"; {OFFER}', max_parallel=2, lanes=lanes)
    with ThreadPoolExecutor(2) as pool:
        passes = list(pool.map(lambda _: tick(project, "--detach"), range(2)))
    started = [said for each in passes for said in each["start"] if ": started" in said]
    assert started == ["api: started"]
    assert ORDER in map(list, passes)
    for item in ("W-1", "W-2"):
        project.reach(item)
    assert project.report("tick", "--detach")["lanes"] == []
    assert [row["status"] for row in json.loads(project.read(f"{FOLDER}/leases.json"))] == ["leased"] * 2
    assert project.read(f"{FOLDER}/ROI_REPORT.local.md").startswith("# ROI report")

    for item in ("W-1", "W-2"):
        project.open(item)
    project.wait_stopped("api")
    assert (project.verdicts(), project.calls("web")) == (["accepted"] * 2, 0)
    wait_for(lambda: not project.processes(), "the supervisors to write the ledgers and exit")
    assert len(read_rows(project, "evidence_ledger.jsonl")) == 2


@pytest.mark.long
def test_the_slot_goes_by_rank_past_a_lane_that_is_dormant_or_has_to_wait(project):
    dormant = {"priority": 9, "triggers": {"gate_failed": []}}
    lanes = {"api": {"priority": 1}, "docs": dormant, "web": {"priority": 2}}
    project.loop("api", "docs", "web").agent("commit $LOOP_LANE.txt", max_parallel=1, wait="1h", lanes=lanes)
    first = tick(project)
    assert [said.partition(":")[0] for said in first["rank"]] == ["docs", "web", "api"]
    assert first["start"][-2:] == ["web: started", "api: waits for a free agent (`max_parallel` are at work)"]
    assert (project.landed("web.txt"), project.calls("api")) == (True, 0)

    assert project.reader().record.history("api").bid.ticket == 0  # it keeps its place, and so cannot starve
    project.configure(max_parallel=2)
    assert "web is passed over: its next run is due at" in project.cli("tick").stdout
    assert [run["lane"] for run in project.runs()] == ["web", "api"]


@pytest.mark.long
def test_it_clears_up_after_a_crash_though_a_signal_keeps_the_lane_from_running(project):
    looper_repo(project).agent("commit a.txt; barrier busy").start()
    project.reach("busy")
    project.kill(project.lane("api")["supervisor_pid"])
    append_signals(project, signal_row(1, "drain"))
    steps = tick(project)
    assert [len(steps[name]) for name in ("signals", "reclaim", "refresh", "start")] == [1, 1, 1, 0]
    assert (project.lane("api")["state"], [run["outcome"] for run in project.runs()]) == ("drained", ["lost"])
    assert project.saved("a.txt") == {"1"}


@pytest.mark.long
def test_it_lands_work_that_waited_only_for_the_checkout(project):
    project.loop().agent("commit README.md theirs", wait="1h").write({"README.md": "mine"})
    project.supervise(FakeClock(), runs=1, once=True)
    assert project.verdicts() == ["candidate"]
    project.git("checkout", "README.md")
    assert len(tick(project)["integrate"]) == 1
    assert (project.verdicts(), project.read("README.md")) == (["accepted"], "theirs\n")


def test_it_starts_nothing_past_an_unreadable_stop_or_when_it_only_validates(project, monkeypatch):
    looper_repo(project).agent("commit a.txt")
    append_signals(project, '{"action": "drain"')
    monkeypatch.setenv("VALIDATE_ONLY", "1")
    assert "findings" in project.report("tick", code=None)
    assert not project.reader().repo.state_dir.exists()
    monkeypatch.delenv("VALIDATE_ONLY")
    report = project.report("tick", code=1)
    assert "operator_signals.jsonl:1" in report["steps"][ORDER.index("start")]["did"][0]
    assert report["lanes"] == []
