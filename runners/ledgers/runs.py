"""Builds the ledger rows about runs: their evidence, rewards, deltas, gate decisions, nested runs and notes."""

from collections.abc import Iterator

from lanes.model.spending.budget import DISK, MINUTES, TOKENS, USD
from lanes.model.spending.reward import SurfaceDelta
from lanes.record.facts import EvidenceRecorded, NestedRunEnded, NestedRunStarted, NoteLogged, RunRewarded, StoredFact
from lanes.record.run import Run
from lanes.util.times import format_optional_iso
from runners.ledgers.sources import LedgerRow, LedgerSources
from runners.logs.notes import note_id, note_row

_MASTER_DECISIONS = {
    "accepted": "accepted",
    "candidate": "pending",
    "rejected": "rejected",
    "failed_checks": "rejected",
    "conflict": "rejected",
    "undone": "rejected",
}
_GATE_DECISIONS = {"held": "require_master_ack", "waived": "allowed_with_master_ack"}


def evidence_id(run: str) -> str:
    return f"EV-{run}"


def lease_id(run: str) -> str:
    return f"LEASE-{run}"


def evidence_rows(sources: LedgerSources, stored: StoredFact) -> Iterator[LedgerRow]:
    """Yield what the run changed and how it was checked, if the fact is a RunRewarded."""
    fact = stored.fact
    if isinstance(fact, RunRewarded) and (run := sources.run(fact.run)):
        evidence = fact.evidence
        yield {
            "evidence_id": evidence_id(run.id),
            "created_at": format_optional_iso(stored.at),
            "loop_id": sources.loop_id(run.lane),
            "attempt_id": run.id,
            "lease_id": lease_id(run.id),
            "input_contract_ref": evidence.contract,
            "owned_paths": evidence.owned,
            "changed_files": evidence.files,
            "commands_run": evidence.commands,
            "validation_result": evidence.validation,
            "bridge_delta_refs": list(_deltas(sources, run, fact)),
            "side_effect_decisions": [row["decision_id"] for row in _gate_decisions(run.evidence)],
            "nested_run_refs": sources.nested_by_root.get(run.id, []),
            "looper_log_refs": [note_id(note) for note in sources.notes_by_run.get(run.id, ())],
            "reward_candidates": evidence.events,
            "master_decision": _master_decision(run),
        }


def reward_rows(sources: LedgerSources, stored: StoredFact) -> Iterator[LedgerRow]:
    if isinstance(fact := stored.fact, RunRewarded):
        yield {
            "reward_id": f"RW-{fact.run}",
            "created_at": format_optional_iso(stored.at),
            "loop_id": sources.loop_id(stored.lane),
            "attempt_id": fact.run,
            "reward_class": fact.reward,
            "signals": fact.evidence.events,
            "counts": fact.counts,
            "spent": fact.cost,
            "evidence_ref": evidence_id(fact.run),
        }


def delta_rows(sources: LedgerSources, stored: StoredFact) -> Iterator[LedgerRow]:
    """Yield a row for each change that a rewarded run made to a bridge surface."""
    fact = stored.fact
    if isinstance(fact, RunRewarded) and (run := sources.run(fact.run)):
        for name, delta in _deltas(sources, run, fact).items():
            yield {
                "delta_id": name,
                "created_at": format_optional_iso(stored.at),
                "loop_id": sources.loop_id(run.lane),
                "attempt_id": run.id,
                "surface_id": delta.surface,
                "bridge_level": delta.level,
                "before_ref": delta.before_ref,
                "after_ref": delta.after_ref,
                "changed_fields": [delta.after_ref.rpartition("@")[0]],
                "evidence_refs": [evidence_id(run.id)],
                "master_status": _master_decision(run),
            }


def gate_decision_rows(sources: LedgerSources, stored: StoredFact) -> Iterator[LedgerRow]:
    if isinstance(stored.fact, EvidenceRecorded):
        for row in _gate_decisions(stored.fact):
            yield row | {"created_at": format_optional_iso(stored.at), "loop_id": sources.loop_id(stored.lane)}


def nested_rows(sources: LedgerSources, stored: StoredFact) -> Iterator[LedgerRow]:
    """Yield a row if the fact is the start or the end of a nested run."""
    fact = stored.fact
    if isinstance(fact, NestedRunStarted | NestedRunEnded) and fact.run in sources.nested_runs:
        start_fact, started = sources.nested_runs[fact.run]
        ended = fact if isinstance(fact, NestedRunEnded) else None
        charged = ended.charged if ended else {}
        spent = {name: charged.get(name, 0) for name in (USD, TOKENS, MINUTES)}
        yield {
            "nested_run_id": fact.run,
            "loop_id": sources.loop_id(stored.lane),
            "parent_attempt_id": started.parent,
            "parent_lease_id": lease_id(started.root),
            "depth": started.depth,
            "skill": started.agent,
            "purpose": started.purpose,
            "started_at": format_optional_iso(start_fact.at),
            "finished_at": format_optional_iso(stored.at) if ended else None,
            "outcome": ended.outcome if ended else None,
            "spent": spent | {"disk_gb_hours": charged.get(DISK, 0)} if ended else None,
            "outputs": [],
            "reward_candidate": None,  # only its parent's work can earn one
            "looper_log_refs": [note_id(note) for note in sources.notes_by_run.get(fact.run, ())],
            "master_status": "provisional",
        }


def log_rows(sources: LedgerSources, stored: StoredFact) -> Iterator[LedgerRow]:
    """Yield a new note's row. Yield it again when its run is rewarded, or a tool change that cites it lands."""
    notes = [stored] if isinstance(stored.fact, NoteLogged) else []
    if isinstance(stored.fact, RunRewarded):
        notes = [*sources.notes_by_run.get(stored.fact.run, ()), *sources.notes_by_tool_change.get(stored.fact.run, ())]
    for note in notes:
        assert isinstance(note.fact, NoteLogged)
        row = note_row(note, sources.run(note.fact.run), accepted=note.id in sources.accepted_note_ids)
        yield row | {"loop_id": sources.loop_id(note.lane)}


def _master_decision(run: Run) -> str:
    return _MASTER_DECISIONS.get(run.verdict or "", "none" if run.verdict else "pending")


def _deltas(sources: LedgerSources, run: Run, fact: RunRewarded) -> dict[str, SurfaceDelta]:
    deltas = fact.evidence.deltas
    if not deltas and _master_decision(run) == "rejected" and sources.repo_state.settings_of(run.lane).surfaces:
        # Rejected work is gone when its reward is recorded, so use the deltas of the run's earlier reward.
        earlier = (each.evidence.deltas for _, each in reversed(sources.rewards) if each.run == run.id)
        deltas = next(filter(None, earlier), ())
    return {f"BD-{run.id}-{number}": delta for number, delta in enumerate(deltas, 1)}


def _gate_decisions(evidence: EvidenceRecorded | None) -> Iterator[LedgerRow]:
    """Yield a row for each gate decision other than `passed`."""
    if evidence is None or not evidence.run:
        return
    seen: list[str] = []
    for gate in evidence.gates:
        if gate.decision != "passed":
            was_attempted = gate.decision == "denied"
            name = f"SED-{evidence.run}-{gate.gate}"
            if was_attempted:
                name += "-denied"
            seen.append(name)
            yield {
                "decision_id": f"{name}-{seen.count(name)}",
                "attempt_id": evidence.run,
                "gate_id": gate.gate,
                "operation": "tool_call" if was_attempted else "write",
                "path": None,
                "risk_class": gate.gate,
                "decision": _GATE_DECISIONS.get(gate.decision, gate.decision),
                "reason": gate.reason,
                "evidence_ref": evidence_id(evidence.run),
            }
