"""Validates, stores and exports notes ("looper logs").

A note is an observation on the work and its tools, by a run or the operator.
"""

from collections.abc import Sequence

from msgspec import structs

from lanes.model.worker_names import lane_of
from lanes.record.facts import NoteLogged, StoredFact, ToolChangeApproved
from lanes.record.run import Run
from lanes.record.store import Record, masked_fact
from lanes.settings.values import suggestion
from lanes.util.errors import LoopError, UsageError
from lanes.util.text import alnum_key, one_line, to_printable
from lanes.util.times import format_optional_iso

GRAINS = ("micro", "skill", "composition", "scaffold", "tool", "task")
# Each kind of instrument, with its key in the row's `instrument_set`.
INSTRUMENT_KINDS = {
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
MAX_TEXT_LENGTH, MAX_VALUE_LENGTH, MAX_VALUES, MAX_NOTES_PER_RUN = 2000, 300, 10, 20


def note_id(stored: StoredFact) -> str:
    return f"LLOG-{stored.id[:8]}"


def log_note(record: Record, lane: str, given: NoteLogged) -> StoredFact:
    """Validate the note and add it to the record. If the run has logged the same note already, return that one."""
    note = masked_fact(_validate_note(given))
    with record.transaction():
        own = [stored for stored, each in logged_notes(record) if stored.lane == lane and each.run == note.run]
        if same := next((stored for stored in own if stored.fact == note), None):
            return same
        if note.run and len(own) >= MAX_NOTES_PER_RUN:
            raise LoopError(f"this run has recorded {MAX_NOTES_PER_RUN} looper logs, which is the most")
        return record.add(lane, note)


def logged_notes(record: Record) -> list[tuple[StoredFact, NoteLogged]]:
    return [(stored, stored.fact) for stored in record.facts_of_kind(NoteLogged) if isinstance(stored.fact, NoteLogged)]


def accepted_note_ids(record: Record) -> set[str]:
    """Return the ids of the notes that are the evidence for a tool change that has landed."""
    stored_facts = record.facts_of_kind(ToolChangeApproved)
    changes = (stored.fact for stored in stored_facts if isinstance(stored.fact, ToolChangeApproved))
    landed = (change for change in changes if (run := record.run(change.run)) and run.verdict == "accepted")
    return {log for change in landed for log in change.logs}


def note_row(stored: StoredFact, run: Run | None = None, *, accepted: bool = False) -> dict[str, object]:
    """Return the note as a row in Looper's log format.

    `run` is the run that wrote it. `accepted` says whether it is among the `accepted_note_ids`.
    """
    note = stored.fact
    assert isinstance(note, NoteLogged)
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
    group = INSTRUMENT_KINDS.get(note.instrument_kind, "tools") if note.instrument else ""
    return {
        "log_id": note_id(stored),
        "created_at": format_optional_iso(stored.at),
        "loop_id": lane_of(stored.lane),
        "attempt_id": note.run or None,
        "grain": note.grain,
        "observation": note.text,
        "target_object": {
            "kind": "repo_change" if not note.target else "dag_item" if is_item else "artifact",
            "ref": note.target or None,
            "desired_movement": None,
            "evidence_policy": [],
        },
        "instrument_set": {
            name: [note.instrument] if name == group else [] for name in dict.fromkeys(INSTRUMENT_KINDS.values())
        },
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


def _validate_note(note: NoteLogged) -> NoteLogged:
    text = to_printable(note.text).strip()
    if not text:
        raise UsageError("the text is empty")
    if len(text) > MAX_TEXT_LENGTH:
        raise UsageError(f"the text has {len(text):,} characters, and {MAX_TEXT_LENGTH:,} is the most")
    return structs.replace(
        note,
        text=text,
        grain=_one_of("grain", note.grain, GRAINS),
        instrument_kind=note.instrument_kind and _one_of("kind", note.instrument_kind, tuple(INSTRUMENT_KINDS)),
        effect=note.effect and _one_of("effect", note.effect, tuple(EFFECTS)),
        target=_clean_value("target", note.target),
        instrument=_clean_value("instrument", note.instrument).removeprefix("./"),
        evidence=_clean_values("evidence", note.evidence),
        suggestions=_clean_values("suggest", note.suggestions),
        improves=_clean_values("improves", note.improves),
        worsens=_clean_values("worsens", note.worsens),
        measured_by=_clean_values("measured-by", note.measured_by),
    )


def _one_of(flag: str, value: str, choices: Sequence[str]) -> str:
    if found := next((each for each in choices if alnum_key(each) == alnum_key(value)), None):
        return found
    raise UsageError(f"--{flag} `{one_line(value, 60)}`: {suggestion(value, choices)}")


def _clean_value(flag: str, value: str) -> str:
    line = " ".join(to_printable(value).split())
    if len(line) > MAX_VALUE_LENGTH:
        raise UsageError(f"--{flag} has {len(line):,} characters, and {MAX_VALUE_LENGTH} is the most")
    return line


def _clean_values(flag: str, values: Sequence[str]) -> tuple[str, ...]:
    found = tuple(dict.fromkeys(filter(None, (_clean_value(flag, value) for value in values))))
    if len(found) > MAX_VALUES:
        raise UsageError(f"--{flag} is given {len(found)} times, and {MAX_VALUES} is the most")
    return found
