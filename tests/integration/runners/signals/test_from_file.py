"""Signals that are appended to operator_signals.jsonl."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lanes.record.facts import Signal
from runners.ledgers.writing import write_ledgers
from runners.signals.file_format import BadRow, pending_rows
from runners.signals.from_file import pending_filed_signals, send_filed_signals
from tests.support.clock import FakeClock
from tests.support.samples.looper import OFFER, SIGNALS, append_signals, looper_repo, read_rows, signal_row


def take(project):
    return send_filed_signals(project.reader(), time.time())


def sent(project):
    return [entry.fact for entry in project.reader().record.facts_of_kind(Signal)]


@pytest.mark.long
def test_a_supervisor_obeys_a_cancel_in_the_middle_of_a_run_and_run_obeys_the_resume(project):
    looper_repo(project).agent(f'[ $N = 1 ] && barrier busy; commit "$LOOP_ITEM.txt"; {OFFER}').start()
    project.reach("busy")
    row = signal_row(1, "cancel", project.runs()[0]["id"], target_type="attempt")
    append_signals(project, row)
    project.wait_stopped("api")
    assert (project.lane("api")["state"], project.runs()[0]["outcome"]) == ("cancelled", "cancelled")
    first, outcome = read_rows(project, "operator_signals.jsonl")
    assert (first, outcome["signal_id"], outcome["status"]) == (json.loads(row), "OP-1", "applied")
    assert any(row.get("operator_signal_ref") == "OP-1" for row in read_rows(project, "evidence_ledger.jsonl"))

    append_signals(project, signal_row(2, "resume"))
    project.cli("run", "--once")
    assert project.landed("W-1.txt")
    assert [signal.name for signal in sent(project)] == ["cancel", "resume"]


def test_a_signal_comes_before_the_next_lease(project):
    row = signal_row(1, "drain", "api", effective_after="current_attempts_finish")
    script = f"commit \"$LOOP_ITEM.txt\"; {OFFER}; echo '{row}' >> {project.root / SIGNALS}"
    looper_repo(project).agent(script, sandbox=False)  # it plays the operator, and writes in their checkout
    assert "drained" in project.supervise(FakeClock(), "api").reason
    assert project.verdicts() == ["accepted"]


def test_each_is_taken_once_whoever_races_and_though_an_id_is_used_again(project, monkeypatch):
    looper_repo(project).configure()
    append_signals(project, *[signal_row(1, "freeze_scope")] * 2, signal_row(1, "unfreeze_scope"))
    assert (len(pending_filed_signals(project.reader()).descriptions), sent(project)) == (2, [])
    with ThreadPoolExecutor(4) as pool:
        assert sum(len(filed.descriptions) for filed in pool.map(take, [project] * 4)) == 2
    project.write({SIGNALS: signal_row(1, "freeze_scope", reason="reworded")})
    reader = project.reader()
    assert send_filed_signals(reader, 0).descriptions == []
    assert [signal.name for signal in sent(project)] == ["freeze_scope", "unfreeze_scope"]
    monkeypatch.setattr("runners.signals.from_file.read_text", None)  # an unchanged file is not read again
    assert send_filed_signals(reader, 99).descriptions == []


def test_payloads_are_those_of_the_command_and_rows_that_are_closed_are_left(project):
    looper_repo(project).configure()
    append_signals(
        project,
        signal_row(1, "cancel", status="done"),
        signal_row(2, "drain"),
        json.dumps({"signal_id": "OP-2", "status": "withdrawn"}),
        signal_row(3, "change_resource_envelope", payload={"usd": 30, "period": "week"}),
        signal_row(4, "resume", new_resource_envelope={"max_total_usd": 5}, required_strategy_change=["Tests first"]),
        signal_row(5, "resume", refund={"usd": 1}, strategy="tests first!"),
    )
    assert take(project).problems == []
    lane = project.reader().read_named_worker("api")
    assert (lane.history.hold, lane.balances[0].budget) == (None, {"usd": 35})
    write_ledgers(project.reader())
    outcomes = [(row["signal_id"], row["status"]) for row in read_rows(project, "operator_signals.jsonl")[6:]]
    assert outcomes == [("OP-3", "applied"), ("OP-4", "applied"), ("OP-5", "refused")]


@pytest.mark.parametrize(
    ("line", "cause", "bars"),
    [
        (signal_row(1, "cancel")[:-1], "not valid JSON", True),
        (signal_row(1, "drain", "LOOP-APX"), "no loop, lane or attempt", True),
        (signal_row(1, "pause", effective_after="tomorrow"), "effective_after", True),
        (json.dumps({"action": "cancel", "target_id": "api", "status": "pending"}), "signal_id", True),
        (json.dumps({"signal_id": 1, "action": "cancel", "target_id": "api"}), "status", True),
        (signal_row(1, "cancle"), "no action for this file", True),
        (signal_row(1, "cancel", status="pendng"), "status", True),
        (signal_row(1, "accept"), "no action for this file", False),
        (signal_row(1, "resume", refund={"usd": -1}, reason="after the pause"), "above zero", False),
        ("[1]", "object", False),
    ],
)
def test_a_bad_row_is_reported_and_keeps_no_other_from_being_obeyed(project, line, cause, bars):
    looper_repo(project).configure()
    append_signals(project, "", line, signal_row(2, "freeze_scope"))
    filed = take(project)
    (problem,) = filed.problems
    assert problem.startswith(f"{SIGNALS}:2: ")
    assert cause in problem
    assert (bool(filed.stop_reason), [signal.name for signal in sent(project)]) == (bars, ["freeze_scope"])


def test_no_run_starts_past_a_stop_that_cannot_be_read(project):
    looper_repo(project).agent("commit a.txt")
    append_signals(project, "{'action': 'drain'}")
    stopped = project.supervise(FakeClock(), "api", runs=1, once=True)
    assert (stopped.failed, project.calls("api")) == (True, 0)
    assert f"{SIGNALS}:1" in stopped.reason


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["", "\n", "\r\n"])
def test_the_outcome_is_appended_in_the_encoding_of_the_file(project, encoding, end):
    written = (signal_row(1, "drain", reason="Grüße") + end).encode(encoding)
    looper_repo(project).configure().write({SIGNALS: written})
    take(project)
    write_ledgers(project.reader())
    data = (project.root / SIGNALS).read_bytes()
    assert data.startswith(written)
    rows = [json.loads(line) for line in data.decode(encoding).splitlines()]
    assert [(row["status"], row["reason"]) for row in rows] == [("pending", "Grüße"), ("applied", "Grüße")]


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=4) | st.sampled_from(["pending", "split_loop", "usd"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["usd", "children"]), inner),
    max_leaves=3,
)
FIELDS = ("signal_id", "action", "status", "target_id", "payload", "refund", "created_at", "strategy")


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(FIELDS), VALUES, max_size=2))
def test_no_row_that_is_pending_goes_unmentioned(changes):
    row = json.loads(signal_row(1, "resume")) | changes
    found = list(pending_rows(json.dumps(row), "file"))
    assert len(found) == 1 or row["status"] != "pending"
    assert all((each.error.line if isinstance(each, BadRow) else each.line) == 1 for each in found)
