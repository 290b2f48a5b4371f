"""`ledger`, and the ledgers as files."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from markdown_it import MarkdownIt

from lanes.record.facts import NestedRunEnded, NestedRunStarted, NoteLogged, Signal
from runners.ledgers.catalogue import APPEND_ONLY_LEDGERS
from runners.ledgers.writing import own_ledger_files, write_ledgers
from runners.signals.send import send_to_worker
from tests.support.clock import FakeClock
from tests.support.samples.items import item_history
from tests.support.samples.looper import FOLDER, OFFER, looper_repo, read_rows
from tui.cli.main import main

# The fields that Looper documents.
SHAPES = {
    "evidence_ledger.jsonl": "evidence_id loop_id attempt_id lease_id input_contract_ref owned_paths changed_files "
    "commands_run validation_result bridge_delta_refs side_effect_decisions nested_run_refs looper_log_refs "
    "reward_candidates master_decision",
    "reward_ledger.jsonl": "loop_id attempt_id reward_class",
    "roi_ledger.jsonl": "loop_id period spent rewards bridge_metrics roi_score decision",
    "leases.json": "lease_id loop_id attempt_id ttl_minutes max_usd max_tokens max_wall_clock_minutes max_diff_kib "
    "workspace status",
    "resource_envelopes.json": "envelope_id loop_id status budget spent",
    "operator_signals.jsonl": "signal_id created_at target_type target_id action reason effective_after "
    "requires_master_ack status",
    "side_effect_decisions.jsonl": "decision_id attempt_id gate_id operation path risk_class decision reason "
    "evidence_ref",
    "nested_run_ledger.jsonl": "nested_run_id parent_lease_id skill purpose started_at finished_at spent outputs "
    "reward_candidate looper_log_refs master_status",
    "looper_log.jsonl": "log_id grain target_object instrument_set instrument_object outcome",
    "bridge_delta_ledger.jsonl": "delta_id loop_id surface_id bridge_level before_ref after_ref changed_fields "
    "evidence_refs master_status",
}


def rows(project, name, *args):
    return project.report("ledger", name, *args)["rows"]


def printed(project, capsys, *args, code=0):
    assert main(["-C", str(project.root), "ledger", *args]) == code
    return capsys.readouterr()


def decide(project, clock, name, lane="main"):
    send_to_worker(project.reader(), lane, Signal(name), clock.now(), restart=False)
    project.supervise(clock, lane, runs=0)


def test_every_ledger_has_its_documented_fields_and_follows_the_operators_decisions(project, capsys):
    surfaces = {"guide": {"paths": ["guide.md"]}, "long": {"paths": ["long.md"]}}
    script = 'case $N in 1) commit guide.md;; *) commit long.md "$(seq 99)";; esac; result 0.5'
    project.loop().agent(script, "claude", surfaces=surfaces, budget={"usd": 10}, max_diff_lines=50)
    clock = FakeClock()
    project.supervise(clock, runs=2)
    assert [row["master_status"] for row in rows(project, "deltas")] == ["accepted", "pending"]
    assert [row["decision"] for row in rows(project, "side-effects")] == ["require_master_ack"]
    decide(project, clock, "reject")
    record = project.reader().record
    first = record.runs()[0].id
    record.add("main", NestedRunStarted("inner", first, first, 1, "claude", "claude", {}, "Review"))
    record.add("main", NestedRunEnded("inner", first, "success", charged={"tokens": 7}))
    record.add("main", NoteLogged(run=first, grain="tool", text="Slow"))

    for name, fields in SHAPES.items():
        found = rows(project, name)
        assert found, name
        assert all(set(fields.split()) <= row.keys() for row in found), name
        assert [json.loads(line) for line in printed(project, capsys, name).out.splitlines()] == found
    landed, rejected = rows(project, "evidence")
    assert (landed["changed_files"][-1], landed["nested_run_refs"]) == ("guide.md", ["inner"])
    assert (landed["master_decision"], rejected["master_decision"]) == ("accepted", "rejected")
    assert landed["looper_log_refs"] == [rows(project, "looper-log")[0]["log_id"]]
    kept, dropped = rows(project, "bridge-deltas")
    assert kept["after_ref"] == f"guide.md@{project.git('rev-parse', 'main:guide.md')[:12]}"
    assert (dropped["master_status"], [dropped["delta_id"]]) == ("rejected", rejected["bridge_delta_refs"])
    (week,) = rows(project, "roi")
    assert (week["period"], week["spent"]["usd"], week["rewards"]["primary"]) == ("2030-W02", 1, ["accepted_patch"])
    assert [(row["budget"]["usd"], row["spent"]["usd"]) for row in rows(project, "envelopes")] == [(10, 1)]
    assert [row["status"] for row in rows(project, "leases")] == ["released"] * 2
    assert [row["spent"]["tokens"] for row in rows(project, "nested-runs")] == [7]
    assert "| main | guide | artifact | - | 1 | 0 | 0 |" in printed(project, capsys, "bridge-report").out
    assert "| main | 2030-W02 | $1.00+? | 2 |" in printed(project, capsys, "ROI_REPORT.md").out
    assert "did you mean" in printed(project, capsys, "evidense", code=2).err
    assert "no lane" in printed(project, capsys, "roi", "--lane", "web", code=2).err
    assert not (project.root / FOLDER).exists()


def test_a_report_gives_nothing_away_and_no_words_become_markup(project, capsys):
    key = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    words = f"See /home/ada/plan, {key} and project_zebra\n# Forged\n| a | <b>b</b> | [c](d) `e` **f** " + "x" * 300
    project.loop().agent("true", no_reward={"attempts": 1}, surfaces={"s": {"paths": ["a"], "goal": words}})
    project.write({"private_denylist.local.txt": "project_zebra\n"})
    project.supervise(FakeClock())
    send_to_worker(
        project.reader(), "main", Signal("resume", refund={"usd": 5}, strategy=words), time.time(), restart=False
    )
    pause, resume = rows(project, "pause")
    assert (pause["status"], resume["required_strategy_change"]) == ("paused_no_reward", [words])
    for name in ("roi-report", "bridge-report"):
        text = printed(project, capsys, name).out
        assert not any(each in text for each in ("ada", key, "zebra", str(project.folder)))
        page = MarkdownIt().enable("table").render(text)
        assert page.count("<h1>") == 1
        assert "# Forged | a | &lt;b&gt;b&lt;/b&gt; | [c](d) `e` **f** x" in page


@pytest.mark.long
def test_the_files_grow_once_and_what_others_wrote_stays(project):
    theirs = {
        f"{FOLDER}/reward_ledger.jsonl": '{"theirs": 1}',
        f"{FOLDER}/leases.json": "[]",
        f"{FOLDER}/resource_envelopes.json": '[{"envelope_id": "E", "loop_id": "LOOP-API", "budget": {"usd": 9}}]',
    }
    script = f'commit "$LOOP_ITEM.txt"; {OFFER}; result 1'
    looper_repo(project).agent(script, "claude").write(theirs)
    project.commit({f"{FOLDER}/roi_ledger.jsonl": "{}\n"})
    project.supervise(FakeClock(), "api", runs=2)
    runs = [run["id"] for run in project.runs()]
    assert [row.get("attempt_id") for row in read_rows(project, "reward_ledger.jsonl")] == [None, *runs]
    assert {row["loop_id"] for row in read_rows(project, "evidence_ledger.jsonl")} == {"LOOP-API"}
    assert read_rows(project, "roi_ledger.local.jsonl")[-1]["spent"]["usd"] == 2
    assert all(project.read(name).startswith(text) for name, text in theirs.items())
    (envelope,) = json.loads(project.read(f"{FOLDER}/resource_envelopes.spent.local.json"))
    assert (envelope["budget"]["usd"], envelope["spent"]["usd"]) == (9, 2)
    assert project.git("status", "--porcelain") == ""
    assert write_ledgers(project.reader()) == []
    assert not {*theirs, f"{FOLDER}/roi_ledger.jsonl"} & set(own_ledger_files(project.reader().repo))

    (project.root / FOLDER / "evidence_ledger.jsonl").unlink()
    project.write({f"{FOLDER}/leases.local.json": "edited"})
    project.reader().record.add("api", NoteLogged(run="", grain="task", text="Seen"))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: write_ledgers(project.reader()), range(4)))
    assert [row["attempt_id"] for row in read_rows(project, "evidence_ledger.jsonl")] == runs
    assert (len(read_rows(project, "looper_log.jsonl")), project.read(f"{FOLDER}/leases.local.json")) == (1, "edited")


def test_a_ledger_that_cannot_be_written_holds_up_no_other_and_catches_up(project):
    looper_repo(project).configure()
    reader, log = project.reader(), project.root / FOLDER / "looper_log.jsonl"
    log.symlink_to(project.root / "README.md")
    reader.record.add("api", NoteLogged(run="", grain="task", text="Seen"))
    send_to_worker(reader, "api", Signal("drain"), time.time())
    for _ in range(2):
        assert any("not a regular file" in said for said in write_ledgers(reader))
    log.unlink()
    write_ledgers(reader)
    written = [each.name for each in APPEND_ONLY_LEDGERS if (project.root / FOLDER / each.file).exists()]
    assert (written, project.read("README.md")) == (["signals", "log"], "# shop\n")
    assert [len(read_rows(project, name)) for name in ("operator_signals.jsonl", log.name)] == [1, 1]


def test_a_signal_to_an_item_has_that_item_and_the_slot_of_its_run(project):
    with item_history(project) as sample:
        sample.add("shop@W-6", 60, Signal("steer", text="Per line"))
        rows = project.report("ledger", "signals")["rows"]
    assert [(row["item"], row["slot"]) for row in rows] == [("W-11", 0), ("W-6", 1)]
