"""Looper logs, and what it takes to change an instrument."""

import re

import pytest

from lanes.record.facts import NestedRunStarted, NoteLogged, RunSettled, RunStarted
from lanes.util.errors import LoopError, UsageError
from runners.logs.notes import GRAINS, MAX_NOTES_PER_RUN, accepted_note_ids, log_note, logged_notes, note_row
from tests.support.long_cases import long
from tests.support.operator import Operator
from tests.support.project import LOOP_TUI

LINT = "tools/lint.sh"
NOTE = f"{LOOP_TUI} note --grain tool --instrument {LINT} --effect blocked"
PARETO = ("--improves", "speed", "--measured-by", "time tools/lint.sh")
PROOF = "--evidence lint.log --improves speed --measured-by time"


@pytest.fixture
def operator(project):
    project.loop().commit({LINT: "old\n"})
    project.configure(instruments=["tools/**"])
    return Operator(project)


@pytest.fixture
def record(project, monkeypatch):
    """Of a lane with a run in flight, from inside which commands are called."""
    record = project.loop().reader().record
    record.add("main", RunStarted("r1", 1, 0, "", "sh", "text", item="W-1"))
    monkeypatch.setenv("LOOP_RUN_ID", "r1")
    yield record
    record.close()


def states(project):
    record = project.reader().record
    rows = (note_row(stored, accepted=stored.id in accepted_note_ids(record)) for stored, _ in logged_notes(record))
    return [(row["outcome"]["master_state"], row["future_backlog_state"]) for row in rows]


def test_a_note_at_each_grain_is_evidence_and_no_more(project, record):
    assert [project.report("note", "--grain", grain, "Seen")["log"]["grain"] for grain in GRAINS] == list(GRAINS)
    flags = (
        "--instrument",
        f"./{LINT}",
        "--kind",
        "Validator",
        "--effect",
        "under_validated",
        "--suggest",
        "Add a rule",
    )
    row = project.report("note", *flags, "--evidence", "a\nb", "It misses \x1b[31mtypos")["log"]

    assert row["instrument_object"] == {
        "kind": "validator",
        "ref": LINT,
        "intended_role": None,
        "observed_effect": "under-validated",
        "change_authority": "backlog_candidate",
    }
    assert (row["target_object"]["kind"], row["target_object"]["ref"], row["attempt_id"]) == ("dag_item", "W-1", "r1")
    assert (row["instrument_feedback"]["missing"], row["evidence_refs"]) == (["It misses typos"], ["a b"])
    assert states(project) == [("[_]", "[ ]")] * 7


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"grain": "tools"}, "did you mean `tool`?"),
        ({"instrument_kind": "validater"}, "did you mean `validator`?"),
        ({"effect": "zzz"}, "use one of: helped"),
        ({"text": " \n"}, "the text is empty"),
        ({"text": "x" * 2001}, "2,000 is the most"),
        ({"instrument": "x" * 301}, "300 is the most"),
        ({"evidence": tuple("abcdefghijk")}, "10 is the most"),
    ],
)
def test_a_bad_note_is_not_recorded(record, given, complaint):
    with pytest.raises(UsageError, match=re.escape(complaint)):
        log_note(record, "main", NoteLogged(**{"run": "r1", "grain": "task", "text": "Seen", **given}))
    assert logged_notes(record) == []


def test_a_run_has_only_so_many_notes_and_a_repeat_is_none(record):
    for number in (*range(MAX_NOTES_PER_RUN), 0):
        log_note(record, "main", NoteLogged(run="r1", grain="task", text=f"Seen {number}"))
    with pytest.raises(LoopError, match="which is the most"):
        log_note(record, "main", NoteLogged(run="r1", grain="task", text="More"))
    assert len(logged_notes(record)) == MAX_NOTES_PER_RUN


def test_a_note_is_that_of_a_run_in_flight_or_of_the_operator(project, record, monkeypatch):
    record.add("main", NestedRunStarted("n1", "r1", "r1", 1, "sh", "text", {}))
    monkeypatch.setenv("LOOP_RUN_ID", "n1")
    assert project.report("note", "Seen")["log"]["attempt_id"] == "r1"
    record.add("main", RunSettled("r1", "unchanged", ""))

    project.cli("note", "Mine")  # outside a run, and there is one lane
    for run, complaint in (("r1", "is over"), ("r2", "no such run")):
        project.env["LOOP_RUN_ID"] = run
        assert complaint in project.cli("note", "Later", code=1).stderr
    assert [(stored.lane, note.run) for stored, note in logged_notes(record)] == [("main", "r1"), ("main", "")]


@pytest.mark.long
def test_a_change_lands_on_an_earlier_runs_evidence_which_is_then_used_up(project, operator):
    project.agent(f'if [ $N = 1 ]; then {NOTE} {PROOF} "It hangs"; commit work; else commit {LINT}; fi')
    assert operator.run(2).reason == f"it changes an instrument: {LINT}"
    assert (project.read(LINT), states(project)) == ("old\n", [("[_]", "[ ]")])

    assert "`tools/**` are your instruments" in project.prompt(1)

    receipt = operator.decide("accept")
    assert (receipt.state, project.read(LINT), states(project)) == ("in_effect", "2\n", [("[x]", "[x]")])
    assert project.git("show", f"{receipt.reason.rpartition('roll back to ')[2]}:{LINT}") == "old"

    operator.run()
    assert "a looper log with evidence" in operator.decide("accept").reason
    assert project.read(LINT) == "2\n"


@pytest.mark.parametrize("workspace", ["worktree", long("in-place")])
def test_a_run_cannot_vouch_for_its_own_change_but_the_operator_can(project, operator, workspace):
    script = (
        f'if [ $N = 1 ]; then {NOTE} --evidence log --worsens "Resource caps" Slow; commit {LINT}; else commit b; fi'
    )
    project.agent(script, workspace=workspace)
    operator.run(2)

    receipt = operator.decide("accept")
    lacks = ("from a run before", "objective that it improves", "how that is measured", "resource_caps", "recorded ROI")
    assert (receipt.state, [words for words in lacks if words not in receipt.reason]) == ("refused", [])
    assert (project.verdicts(), project.git("for-each-ref", "refs/loop/rollback")) == (["candidate"] * 2, "")

    project.report("note", "--lane", "main", "--instrument", "other.sh", "--evidence", "log", *PARETO, "Unrelated")
    assert operator.decide("accept").reason == receipt.reason
    project.report("note", "--lane", "main", "--instrument", "lint.sh", "--evidence", "log", *PARETO, "I timed it")
    receipt = operator.decide("accept")
    assert project.verdicts() == ["accepted"] * 2
    assert project.git("show", f"{receipt.reason.rpartition('roll back to ')[2]}:{LINT}") == "old"
    assert [state for state, _ in states(project)] == ["[_]", "[_]", "[x]"]


def test_work_that_never_became_a_candidate_needs_the_same(project, operator):
    project.agent(f"echo new > {LINT}; exit 1")
    operator.run()
    assert operator.decide("accept").reason.startswith("a change to an instrument lacks")
    assert project.read(LINT) == "old\n"
