"""Checks Looper's conditions for a loop to be ready, as far as its files can show them."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from lanes.layouts.base import LayoutContext
from lanes.layouts.looper import file_names
from lanes.layouts.looper.catalogue import LooperCatalogue, record_files
from lanes.layouts.looper.external_runner import script_paths
from lanes.layouts.looper.lane_discovery import LooperLanePaths, LoopSet
from lanes.layouts.looper.ledgers import LooperLedger, LooperLedgerRow, parse_leases, parse_ledger
from lanes.layouts.looper.records import SIGNAL, SURFACE, LooperRecord, parse_records
from lanes.model.doctor_finding import DoctorFinding, findings_for_rule
from lanes.model.spending.metrics import SURFACE_LEVELS
from lanes.state.worker import Worker
from lanes.util.errors import FileError
from lanes.util.files import list_names, read_bytes
from lanes.util.text import format_count, format_names, one_line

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


def validate(layout_context: LayoutContext, loop_set: LoopSet, workers: Sequence[Worker]) -> Iterator[DoctorFinding]:
    """Yield a `doctor` finding for each rule about the specs, bridges, leases, ledgers and shell helpers."""
    sources, catalogue = list(record_files(layout_context.root)), loop_set.catalogue
    yield from findings_for_rule(
        "syntax",
        f"{format_count(len(sources), 'file')} of specs and envelopes",
        _syntax_errors(layout_context, sources),
    )
    loops = [(worker, loop_set.loops[each]) for worker in workers if (each := _loop_id(worker)) in loop_set.loops]
    unattached = (
        f"{loop.record.location}: {loop.record.id} is attached to no bridge surface, bridge metric or item"
        for _, loop in loops
        if not loop.is_attached
    )
    yield from findings_for_rule(
        "loops", f"each is attached to a surface, a metric or an item ({len(loops)})", unattached
    )
    unvalidated = (
        f"{loop.record.location}: {loop.record.id} has no validator, and no metric that is measured"
        for worker, loop in loops
        if not (worker.checks or worker.settings.metrics or loop.record.get("monitoring_evidence").value)
    )
    yield from findings_for_rule("loops", "each has a validator, or a source of evidence", unvalidated)
    yield from _check_required_fields(catalogue, SURFACE, "bridge_level", SURFACE_LEVELS, "evidence_policy")
    yield from _check_required_fields(catalogue, SIGNAL, "signal_type", _SIGNAL_TYPES, "failure_signal")
    yield from findings_for_rule("leases", f"{file_names.LEASES} is sound, or absent", _lease_errors(layout_context))
    yield from _check_ledgers(layout_context)
    yield _check_master_gate(layout_context, sources)
    yield from _check_shell_helpers(layout_context.root)


def _loop_id(worker: Worker) -> str:
    assert isinstance(worker.spec.paths, LooperLanePaths)
    return worker.spec.paths.loop_id


def _syntax_errors(layout_context: LayoutContext, sources: list[str]) -> Iterator[str]:
    for name in sources:
        try:
            layout_context.cache.read(layout_context.root, name, parse_records)
        except FileError as error:
            yield str(error)


def _check_required_fields(
    catalogue: LooperCatalogue, kind: str, key: str, choices: Sequence[str], other: str
) -> Iterator[DoctorFinding]:
    """Check that each record of this kind has the fields `key` and `other`, and that `key` is one of `choices`."""

    def record_errors(record: LooperRecord) -> Iterator[str]:
        if missing := [each for each in (key, other) if not record.get(each).value]:
            yield f"{record.location}: {kind} {record.id} has no {' and no '.join(missing)}"
        elif str(record.get(key).value).strip().lower() not in choices:
            yield record.located_message(record.get(key), f"{key} must be one of: {', '.join(choices)}")

    records = catalogue.of_kind(kind)
    rule = f"each {kind} has {key} and {other} ({len(records)})"
    return findings_for_rule("bridges", rule, (problem for record in records for problem in record_errors(record)))


def _lease_errors(layout_context: LayoutContext) -> Iterator[str]:
    try:
        for lease in layout_context.cache.read(layout_context.root, file_names.LEASES, parse_leases) or ():
            if missing := [key for key in _LEASE_FIELDS if lease.get(key) in (None, "")]:
                lease_id = one_line(str(lease["lease_id"]), 60)
                yield f"{file_names.LEASES}: the lease `{lease_id}` has no {format_names(missing, 6)}"
    except FileError as error:
        yield str(error)


def _check_ledgers(layout_context: LayoutContext) -> Iterator[DoctorFinding]:
    ledgers: dict[str, LooperLedger] = {}
    for name in (
        f"{file_names.RUNTIME_FOLDER}/{each}"
        for each in list_names(layout_context.root / file_names.RUNTIME_FOLDER)
        if each.endswith(".jsonl")
    ):
        try:
            ledgers[name] = layout_context.cache.read(layout_context.root, name, parse_ledger) or LooperLedger([], [])
        except FileError as error:
            yield DoctorFinding("warn", "ledgers", f"{error}, so its rows are not checked")

    def rows_of(stem: str) -> list[tuple[str, LooperLedgerRow]]:
        return [(name, row) for name, each in ledgers.items() if Path(name).name.startswith(stem) for row in each.rows]

    broken = (problem for ledger in ledgers.values() for problem in ledger.errors)
    yield from findings_for_rule("ledgers", f"each line is a JSON object ({len(rows_of(''))})", broken)
    for stem, wanted in _ROW_FIELDS.items():
        rows = rows_of(stem)
        lacking = (
            f"{name}:{row.line}: it has no {format_names(gap, 6)}"
            for name, row in rows
            if (gap := _missing_fields(row, wanted))
        )
        rule = f"{stem}: each row has {', '.join(each.partition('|')[0] for each in wanted)} ({len(rows)})"
        yield from findings_for_rule("ledgers", rule, lacking)
    unleased = (
        f"{name}:{row.line}: its attempt had no lease"
        for name, row in rows_of("evidence_ledger")
        if not _missing_fields(row, ["changed_files|commands_run"]) and _missing_fields(row, ["lease_id|lease_ref"])
    )
    yield from findings_for_rule("ledgers", "evidence_ledger: each attempt names its lease", unleased)


def _missing_fields(row: LooperLedgerRow, wanted: Sequence[str]) -> list[str]:
    """Return the required fields that the row does not have under any of their names."""
    gaps = (each.split("|") for each in wanted)
    return [keys[0] for keys in gaps if all(row.fields.get(key) in (None, "") for key in keys)]


def _check_master_gate(layout_context: LayoutContext, sources: list[str]) -> DoctorFinding:
    """Check that a Markdown spec documents that the master integrates the work."""
    for name in (each for each in sources if each.endswith(".md")):
        try:
            if layout_context.cache.read(layout_context.root, name, _documents_master_gate):
                return DoctorFinding("ok", "master", f"{name} documents the master's integration gate")
        except FileError:
            continue  # it is reported with the syntax
    spec = f"{file_names.docs_folder(layout_context.root)}/{file_names.SPEC}"
    return DoctorFinding("warn", "master", f"say in {spec} that the master alone integrates work and writes `[x]`")


def _documents_master_gate(text: str, name: str) -> bool:
    return bool(re.search(r"(?i)\bmaster\b[^\n]{0,120}(?:integrat|accept|\[x\])", text))


def _check_shell_helpers(root: Path) -> Iterator[DoctorFinding]:
    helpers = [name for name in script_paths(root) if name.endswith((".sh", ".bash"))]
    if bash := shutil.which("bash"):
        errors = filter(None, (_shell_syntax_error(bash, root, name) for name in helpers))
        yield from findings_for_rule("helpers", f"`bash -n` passes each shell helper ({len(helpers)})", errors)
    elif helpers:
        yield DoctorFinding("warn", "helpers", f"bash was not found, so {format_names(helpers)} went unchecked")


def _shell_syntax_error(bash: str, root: Path, name: str) -> str | None:
    """Return a script's syntax error, or None if it has none.

    bash only parses the script. Its message may quote the script, so only the line number is taken from it.
    """
    try:
        code = read_bytes(root, name) or b""
        result = subprocess.run(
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
    if result.returncode == 0:
        return None
    line = re.search(rb"line (\d+)", result.stderr)
    return str(FileError(name, "`bash -n` finds a syntax error", int(line[1]) if line else None))
