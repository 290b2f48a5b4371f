"""Validates, stores and exports notes ("looper logs"): observations on the work and its tools, by a run or the
operator.
"""

from collections.abc import Sequence

from msgspec import structs

from lanes.crew import lane_of
from lanes.errors import LoopError, UsageError
from lanes.facts import Entry, Noted, Retooled
from lanes.record import Record
from lanes.run import Run
from lanes.setting_values import suggestion
from lanes.text import letters, one_line, plain
from lanes.times import iso

GRAINS = ("micro", "skill", "composition", "scaffold", "tool", "task")
# Each kind of instrument, with its key in the row's `instrument_set`.
KINDS = {
    "skill": "skills",
    "skill_composition": "skills",
    "scaffold": "scaffolds",
    "validator": "tools",
    "route": "tools",
    "ledger": "tools",
    "script": "tools",
    "tool": "tools",
    "coding_interface": "tools",
}
# Each effect, with its key in the row's `instrument_feedback`.
EFFECTS = {
    "helped": "helped",
    "neutral": "",
    "blocked": "harmed",
    "wasted": "harmed",
    "under-validated": "missing",
    "over-complicated": "harmed",
}
LONGEST_TEXT, LONGEST_VALUE, MOST_VALUES, MOST_IN_A_RUN = 2000, 300, 10, 20


def log_id(entry: Entry) -> str:
    return f"LLOG-{entry.id[:8]}"


def add_log(record: Record, lane: str, given: Noted) -> Entry:
    """Validate the note and add it to the record. If the run has logged the same note already, return that one."""
    note = _checked(given)
    with record.transaction():
        own = [entry for entry, each in logs_in(record) if entry.lane == lane and each.run == note.run]
        if same := next((entry for entry in own if entry.fact == note), None):
            return same
        if note.run and len(own) >= MOST_IN_A_RUN:
            raise LoopError(f"this run has recorded {MOST_IN_A_RUN} looper logs, which is the most")
        return record.add(lane, note)


def logs_in(record: Record) -> list[tuple[Entry, Noted]]:
    return [(entry, entry.fact) for entry in record.entries_of(Noted) if isinstance(entry.fact, Noted)]


def accepted_logs(record: Record) -> set[str]:
    """Return the ids of the notes that are the evidence for a tool change that has landed."""
    changes = (entry.fact for entry in record.entries_of(Retooled) if isinstance(entry.fact, Retooled))
    landed = (change for change in changes if (run := record.run(change.run)) and run.verdict == "accepted")
    return {log for change in landed for log in change.logs}


def log_row(entry: Entry, run: Run | None = None, *, accepted: bool = False) -> dict[str, object]:
    """Return the note as a row in Looper's log format.

    `run` is the run that wrote it. `accepted` says whether it is among the `accepted_note_ids`.
    """
    note = entry.fact
    assert isinstance(note, Noted)
    is_item = run is not None and run.item == note.target
    authority = "accepted_patch" if accepted else "backlog_candidate" if note.suggestions else "evidence_only"
    instrument = {
        "kind": note.instrument_kind or None,
        "ref": note.instrument or None,
        "intended_role": None,
        "observed_effect": note.effect or None,
        "change_authority": authority,
    }
    is_feedback = bool(note.instrument or note.effect)
    group = KINDS.get(note.instrument_kind, "tools") if note.instrument else ""
    return {
        "log_id": log_id(entry),
        "created_at": iso(entry.at),
        "loop_id": lane_of(entry.lane),
        "attempt_id": note.run or None,
        "grain": note.grain,
        "observation": note.text,
        "target_object": {
            "kind": "repo_change" if not note.target else "dag_item" if is_item else "artifact",
            "ref": note.target or None,
            "desired_movement": None,
            "evidence_policy": [],
        },
        "instrument_set": {name: [note.instrument] if name == group else [] for name in dict.fromkeys(KINDS.values())},
        "instrument_object": instrument,
        "route_refs": [note.instrument] if note.instrument and note.instrument_kind == "route" else [],
        "estimator_refs": [],
        "evidence_refs": list(note.evidence),
        "outcome": {
            "master_state": "[x]" if accepted else "[_]",
            "reward_class": run.rewarded.reward if run and run.rewarded else None,
        },
        "target_feedback": {"movement": [] if is_feedback else [note.text], "remaining_risk": []},
        "instrument_feedback": {
            name: [note.text] if name == EFFECTS.get(note.effect) else [] for name in ("helped", "harmed", "missing")
        },
        "improvement_suggestions": list(note.suggestions),
        "pareto_gate": {
            "improves": list(note.improves),
            "worsens": list(note.worsens),
            "measured_by": list(note.measured_by),
        },
        "future_backlog_state": "[x]" if accepted else "[ ]",
    }


def _checked(note: Noted) -> Noted:
    text = plain(note.text).strip()
    if not text:
        raise UsageError("the text is empty")
    if len(text) > LONGEST_TEXT:
        raise UsageError(f"the text has {len(text):,} characters, and {LONGEST_TEXT:,} is the most")
    return structs.replace(
        note,
        text=text,
        grain=_one_of("grain", note.grain, GRAINS),
        instrument_kind=note.instrument_kind and _one_of("kind", note.instrument_kind, tuple(KINDS)),
        effect=note.effect and _one_of("effect", note.effect, tuple(EFFECTS)),
        target=_value("target", note.target),
        instrument=_value("instrument", note.instrument).removeprefix("./"),
        evidence=_values("evidence", note.evidence),
        suggestions=_values("suggest", note.suggestions),
        improves=_values("improves", note.improves),
        worsens=_values("worsens", note.worsens),
        measured_by=_values("measured-by", note.measured_by),
    )


def _one_of(flag: str, value: str, known: Sequence[str]) -> str:
    if found := next((each for each in known if letters(each) == letters(value)), None):
        return found
    raise UsageError(f"--{flag} `{one_line(value, 60)}`: {suggestion(value, known)}")


def _value(flag: str, value: str) -> str:
    line = " ".join(plain(value).split())
    if len(line) > LONGEST_VALUE:
        raise UsageError(f"--{flag} has {len(line):,} characters, and {LONGEST_VALUE} is the most")
    return line


def _values(flag: str, values: Sequence[str]) -> tuple[str, ...]:
    found = tuple(dict.fromkeys(filter(None, (_value(flag, value) for value in values))))
    if len(found) > MOST_VALUES:
        raise UsageError(f"--{flag} is given {len(found)} times, and {MOST_VALUES} is the most")
    return found
