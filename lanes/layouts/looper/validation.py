"""Checks Looper's conditions for a loop to be ready, as far as its files can show them."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from lanes.bridge import LEVELS
from lanes.errors import FileError
from lanes.files import names_in, read_bytes
from lanes.findings import Finding, judged
from lanes.lane import Lane
from lanes.layouts.base import Place
from lanes.layouts.looper import names
from lanes.layouts.looper.catalogue import Catalogue, sources_in
from lanes.layouts.looper.harness import scripts_in
from lanes.layouts.looper.lanes import LoopPaths, LoopSet
from lanes.layouts.looper.ledgers import Ledger, Row, parse_leases, parse_ledger
from lanes.layouts.looper.records import SIGNAL, SURFACE, Record, parse_records
from lanes.text import counted, listed, one_line

_SIGNAL_TYPES = (
    *("quantitative", "qualitative", "binary_gate", "document_delta", "artifact_delta", "validator_result"),
    *("external_event", "human_acceptance"),
)
_LEASE_FIELDS = ("lease_id", "loop_id", "attempt_id", "ttl_minutes", "workspace", "status")
# The required fields of a row, by the stem of its ledger's name. A `|` separates alternative names for one field.
_ROW_FIELDS = {
    "bridge_delta_ledger": ("before_ref", "after_ref"),
    "evidence_ledger": ("evidence_id|attempt_id|attempt_ref",),
    "nested_run_ledger": ("parent_lease_id|parent_lease_ref", "nested_run_id"),
    "side_effect_decisions": ("gate_id", "decision"),
    "reward_ledger": ("evidence_ref|evidence_refs|evidence_id",),
    "roi_ledger": ("spent", "rewards", "bridge_metrics", "roi_score", "decision"),
    "looper_log": ("grain", "target_object|instrument_object", "target_feedback|instrument_feedback"),
}


def validate(place: Place, loop_set: LoopSet, lanes: Sequence[Lane]) -> Iterator[Finding]:
    """Yield a `doctor` finding for each rule about the specs, bridges, leases, ledgers and shell helpers."""
    sources, catalogue = list(sources_in(place.root)), loop_set.catalogue
    yield from judged("syntax", f"{counted(len(sources), 'file')} of specs and envelopes", _syntax(place, sources))
    loops = [(lane, loop_set.loops[each]) for lane in lanes if (each := _loop_id(lane)) in loop_set.loops]
    loose = (
        f"{loop.record.place}: {loop.record.id} is attached to no bridge surface, bridge metric or item"
        for _, loop in loops
        if not loop.is_attached
    )
    yield from judged("loops", f"each is attached to a surface, a metric or an item ({len(loops)})", loose)
    blind = (
        f"{loop.record.place}: {loop.record.id} has no validator, and no metric that is measured"
        for lane, loop in loops
        if not (lane.checks or lane.policy.metrics or loop.record.get("monitoring_evidence").value)
    )
    yield from judged("loops", "each has a validator, or a source of evidence", blind)
    yield from _having(catalogue, SURFACE, "bridge_level", LEVELS, "evidence_policy")
    yield from _having(catalogue, SIGNAL, "signal_type", _SIGNAL_TYPES, "failure_signal")
    yield from judged("leases", f"{names.LEASES} is sound, or absent", _leases(place))
    yield from _ledgers(place)
    yield _master_gate(place, sources)
    yield from _helpers(place.root)


def _loop_id(lane: Lane) -> str:
    assert isinstance(lane.spec.paths, LoopPaths)
    return lane.spec.paths.loop_id


def _syntax(place: Place, sources: list[str]) -> Iterator[str]:
    for name in sources:
        try:
            place.cache.read(place.root, name, parse_records)
        except FileError as error:
            yield str(error)


def _having(catalogue: Catalogue, kind: str, key: str, choices: Sequence[str], other: str) -> Iterator[Finding]:
    """Check that each record of this kind has the fields `key` and `other`, and that `key` is one of `choices`."""

    def faults(record: Record) -> Iterator[str]:
        if missing := [each for each in (key, other) if not record.get(each).value]:
            yield f"{record.place}: {kind} {record.id} has no {' and no '.join(missing)}"
        elif str(record.get(key).value).strip().lower() not in choices:
            yield record.remark(record.get(key), f"{key} must be one of: {', '.join(choices)}")

    records = catalogue.all(kind)
    rule = f"each {kind} has {key} and {other} ({len(records)})"
    return judged("bridges", rule, (fault for record in records for fault in faults(record)))


def _leases(place: Place) -> Iterator[str]:
    try:
        for lease in place.cache.read(place.root, names.LEASES, parse_leases) or ():
            if missing := [key for key in _LEASE_FIELDS if lease.get(key) in (None, "")]:
                yield f"{names.LEASES}: the lease `{one_line(str(lease['lease_id']), 60)}` has no {listed(missing, 6)}"
    except FileError as error:
        yield str(error)


def _ledgers(place: Place) -> Iterator[Finding]:
    ledgers: dict[str, Ledger] = {}
    for name in (f"{names.RUNTIME}/{each}" for each in names_in(place.root / names.RUNTIME) if each.endswith(".jsonl")):
        try:
            ledgers[name] = place.cache.read(place.root, name, parse_ledger) or Ledger([], [])
        except FileError as error:
            yield Finding("warn", "ledgers", f"{error}, so its rows are not checked")

    def rows_of(stem: str) -> list[tuple[str, Row]]:
        return [(name, row) for name, each in ledgers.items() if Path(name).name.startswith(stem) for row in each.rows]

    broken = (fault for ledger in ledgers.values() for fault in ledger.faults)
    yield from judged("ledgers", f"each line is a JSON object ({len(rows_of(''))})", broken)
    for stem, wanted in _ROW_FIELDS.items():
        rows = rows_of(stem)
        lacking = (
            f"{name}:{row.line}: it has no {listed(gap, 6)}" for name, row in rows if (gap := _lacks(row, wanted))
        )
        rule = f"{stem}: each row has {', '.join(each.partition('|')[0] for each in wanted)} ({len(rows)})"
        yield from judged("ledgers", rule, lacking)
    unleased = (
        f"{name}:{row.line}: its attempt had no lease"
        for name, row in rows_of("evidence_ledger")
        if not _lacks(row, ["changed_files|commands_run"]) and _lacks(row, ["lease_id|lease_ref"])
    )
    yield from judged("ledgers", "evidence_ledger: each attempt names its lease", unleased)


def _lacks(row: Row, wanted: Sequence[str]) -> list[str]:
    """Return the required fields that the row does not have under any of their names."""
    gaps = (each.split("|") for each in wanted)
    return [keys[0] for keys in gaps if all(row.fields.get(key) in (None, "") for key in keys)]


def _master_gate(place: Place, sources: list[str]) -> Finding:
    """Check that a Markdown spec documents that the master integrates the work."""
    for name in (each for each in sources if each.endswith(".md")):
        try:
            if place.cache.read(place.root, name, _tells_of_master):
                return Finding("ok", "master", f"{name} documents the master's integration gate")
        except FileError:
            continue  # it is reported with the syntax
    spec = f"{names.docs_in(place.root)}/{names.SPEC}"
    return Finding("warn", "master", f"say in {spec} that the master alone integrates work and writes `[x]`")


def _tells_of_master(text: str, name: str) -> bool:
    return bool(re.search(r"(?i)\bmaster\b[^\n]{0,120}(?:integrat|accept|\[x\])", text))


def _helpers(root: Path) -> Iterator[Finding]:
    helpers = [name for name in scripts_in(root) if name.endswith((".sh", ".bash"))]
    if bash := shutil.which("bash"):
        faults = filter(None, (_shell_fault(bash, root, name) for name in helpers))
        yield from judged("helpers", f"`bash -n` passes each shell helper ({len(helpers)})", faults)
    elif helpers:
        yield Finding("warn", "helpers", f"bash was not found, so {listed(helpers)} went unchecked")


def _shell_fault(bash: str, root: Path, name: str) -> str:
    """Return a script's syntax error, or an empty string if it has none.

    bash only parses the script. Its message may quote the script, so only the line number is taken from it.
    """
    try:
        code = read_bytes(root, name) or b""
        done = subprocess.run(
            [bash, "-n", "-O", "extglob"],
            input=code,
            capture_output=True,
            env={"PATH": os.defpath},
            timeout=30,
            check=False,
        )
    except FileError as error:
        return str(error)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"{name}: {error}"
    if done.returncode == 0:
        return ""
    line = re.search(rb"line (\d+)", done.stderr)
    return str(FileError(name, "`bash -n` finds a syntax error", int(line[1]) if line else None))
