"""Builds the ledger rows about runs: their evidence, rewards, deltas, gate decisions, nested runs and notes."""

from collections.abc import Iterator

from lanes.budget import DISK, MINUTES, TOKENS, USD
from lanes.facts import Entry, Examined, NestedEnded, NestedStarted, Noted, Rewarded
from lanes.reward import Delta
from lanes.run import Run
from lanes.times import iso
from runners.ledgers.sources import Row, Sources
from runners.looper_log import log_id, log_row

_MASTER = {
    "accepted": "accepted",
    "candidate": "pending",
    "rejected": "rejected",
    "failed_checks": "rejected",
    "conflict": "rejected",
    "undone": "rejected",
}
_DECISIONS = {"held": "require_master_ack", "waived": "allowed_with_master_ack"}


def evidence_id(run: str) -> str:
    return f"EV-{run}"


def lease_id(run: str) -> str:
    return f"LEASE-{run}"


def evidence_rows(sources: Sources, entry: Entry) -> Iterator[Row]:
    """Yield what the run changed and how it was checked, if the fact is a Rewarded."""
    fact = entry.fact
    if isinstance(fact, Rewarded) and (run := sources.run(fact.run)):
        evidence = fact.evidence
        yield {
            "evidence_id": evidence_id(run.id),
            "created_at": iso(entry.at),
            "loop_id": sources.loop_id(run.lane),
            "attempt_id": run.id,
            "lease_id": lease_id(run.id),
            "input_contract_ref": evidence.contract,
            "owned_paths": evidence.owned,
            "changed_files": evidence.files,
            "commands_run": evidence.commands,
            "validation_result": evidence.validation,
            "bridge_delta_refs": list(_deltas(sources, run, fact)),
            "side_effect_decisions": [row["decision_id"] for row in _decisions(run.examined)],
            "nested_run_refs": sources.nested_in.get(run.id, []),
            "looper_log_refs": [log_id(note) for note in sources.notes_of.get(run.id, ())],
            "reward_candidates": evidence.events,
            "master_decision": _master_decision(run),
        }


def reward_rows(sources: Sources, entry: Entry) -> Iterator[Row]:
    if isinstance(fact := entry.fact, Rewarded):
        yield {
            "reward_id": f"RW-{fact.run}",
            "created_at": iso(entry.at),
            "loop_id": sources.loop_id(entry.lane),
            "attempt_id": fact.run,
            "reward_class": fact.reward,
            "signals": fact.evidence.events,
            "counts": fact.counts,
            "spent": fact.cost,
            "evidence_ref": evidence_id(fact.run),
        }


def delta_rows(sources: Sources, entry: Entry) -> Iterator[Row]:
    """Yield a row for each change that a rewarded run made to a bridge surface."""
    fact = entry.fact
    if isinstance(fact, Rewarded) and (run := sources.run(fact.run)):
        for name, delta in _deltas(sources, run, fact).items():
            yield {
                "delta_id": name,
                "created_at": iso(entry.at),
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


def decision_rows(sources: Sources, entry: Entry) -> Iterator[Row]:
    if isinstance(entry.fact, Examined):
        for row in _decisions(entry.fact):
            yield row | {"created_at": iso(entry.at), "loop_id": sources.loop_id(entry.lane)}


def nested_rows(sources: Sources, entry: Entry) -> Iterator[Row]:
    """Yield a row if the fact is the start or the end of a nested run."""
    fact = entry.fact
    if isinstance(fact, NestedStarted | NestedEnded) and fact.run in sources.nested:
        began, started = sources.nested[fact.run]
        ended = fact if isinstance(fact, NestedEnded) else None
        charged = ended.charged if ended else {}
        spent = {name: charged.get(name, 0) for name in (USD, TOKENS, MINUTES)}
        yield {
            "nested_run_id": fact.run,
            "loop_id": sources.loop_id(entry.lane),
            "parent_attempt_id": started.parent,
            "parent_lease_id": lease_id(started.root),
            "depth": started.depth,
            "skill": started.agent,
            "purpose": started.purpose,
            "started_at": iso(began.at),
            "finished_at": iso(entry.at) if ended else None,
            "outcome": ended.outcome if ended else None,
            "spent": spent | {"disk_gb_hours": charged.get(DISK, 0)} if ended else None,
            "outputs": [],
            "reward_candidate": None,  # only its parent's work can earn one
            "looper_log_refs": [log_id(note) for note in sources.notes_of.get(fact.run, ())],
            "master_status": "provisional",
        }


def log_rows(sources: Sources, entry: Entry) -> Iterator[Row]:
    """Yield a new note's row. Yield it again when its run is rewarded, or a tool change that cites it lands."""
    notes = [entry] if isinstance(entry.fact, Noted) else []
    if isinstance(entry.fact, Rewarded):
        notes = [*sources.notes_of.get(entry.fact.run, ()), *sources.notes_behind.get(entry.fact.run, ())]
    for note in notes:
        assert isinstance(note.fact, Noted)
        row = log_row(note, sources.run(note.fact.run), accepted=note.id in sources.accepted_logs)
        yield row | {"loop_id": sources.loop_id(note.lane)}


def _master_decision(run: Run) -> str:
    return _MASTER.get(run.verdict or "", "none" if run.verdict else "pending")


def _deltas(sources: Sources, run: Run, fact: Rewarded) -> dict[str, Delta]:
    deltas = fact.evidence.deltas
    if not deltas and _master_decision(run) == "rejected" and sources.site.policy_of(run.lane).surfaces:
        # Rejected work is gone when its reward is recorded, so use the deltas of the run's earlier reward.
        earlier = (each.evidence.deltas for _, each in reversed(sources.rewards) if each.run == run.id)
        deltas = next(filter(None, earlier), ())
    return {f"BD-{run.id}-{number}": delta for number, delta in enumerate(deltas, 1)}


def _decisions(examined: Examined | None) -> Iterator[Row]:
    """Yield a row for each gate decision other than `passed`."""
    if examined is None or not examined.run:
        return
    seen: list[str] = []
    for gate in examined.gates:
        if gate.decision != "passed":
            was_attempted = gate.decision == "denied"
            name = f"SED-{examined.run}-{gate.gate}"
            if was_attempted:
                name += "-denied"
            seen.append(name)
            yield {
                "decision_id": f"{name}-{seen.count(name)}",
                "attempt_id": examined.run,
                "gate_id": gate.gate,
                "operation": "tool_call" if was_attempted else "write",
                "path": None,
                "risk_class": gate.gate,
                "decision": _DECISIONS.get(gate.decision, gate.decision),
                "reason": gate.reason,
                "evidence_ref": evidence_id(examined.run),
            }
