"""Sends the signals that the operator appends to a layout's signals file, each one once."""

from collections.abc import Iterator

from msgspec import Struct, structs

from lanes.layouts import LAYOUTS
from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import NestedRunStarted, Signal
from lanes.settings.values import suggestion
from lanes.util.errors import FileError, LoopError, UsageError
from lanes.util.files import file_signature, read_text
from lanes.util.locks import Lock
from lanes.util.text import one_line
from runners.ledgers.names import SIGNALS_FILE, loop_ids
from runners.signals.file_format import BadRow, SignalRow, is_hold_action, pending_rows
from runners.signals.send import send_to_lane

RETRY_AFTER = 5.0  # a row may be bad for a cause outside its file, such as broken settings


class FiledSignals(Struct):
    """The result of reading the signals files: the signals found, and the rows that could not be used."""

    descriptions: list[str] = []  # a line for each signal
    problems: list[str] = []
    stop_reason: str | None = None  # why no run may start, if a bad row may be a hold

    def add_bad_row(self, bad_row: BadRow) -> None:
        """Note a bad row, and stop new runs if it may be a cancel, a drain or a pause."""
        self.problems.append(str(bad_row.error))
        if bad_row.may_be_hold and not self.stop_reason:
            self.stop_reason = (
                f"{bad_row.error}; it may be a cancel, a drain or a pause, so no run starts until it is fixed"
            )


def send_filed_signals(reader: RepoReader, now: float, *, restart: bool = True) -> FiledSignals:
    """Send each pending signal in the signals files that has not been sent yet.

    Do not call this inside a record transaction, because a signal may start a supervisor.
    """
    version = tuple(file_signature(reader.repo.root / name) for name in _signal_files())
    cached: list[tuple[float, FiledSignals]] = reader.cache.get_or_compute("filed signals", version, list)
    if cached and (not cached[0][1].problems or 0 <= now - cached[0][0] < RETRY_AFTER):
        return FiledSignals([], cached[0][1].problems, cached[0][1].stop_reason)
    filed = FiledSignals()
    if any(_unsent_rows(reader)):
        reader.repo.make_state_dir()
        # Wait for the lock: no lease may be granted before the signals that its holder is about to send.
        with Lock(reader.repo.state_dir / "signals.lock").acquired():
            filed = _process_rows(reader, now, restart)
    cached[:] = [(now, filed)]
    return filed


def pending_filed_signals(reader: RepoReader) -> FiledSignals:
    """Return the signals that are waiting in the files, without sending them."""
    return _process_rows(reader, None, False)


def _signal_files() -> list[str]:
    return [f"{layout.ledger_folder.rstrip('/')}/{SIGNALS_FILE}" for layout in LAYOUTS.values() if layout.ledger_folder]


def _unsent_rows(reader: RepoReader) -> Iterator[tuple[str, SignalRow | BadRow]]:
    for name in _signal_files():
        try:
            rows = list(pending_rows(read_text(reader.repo.root, name) or "", name))
        except FileError as error:
            rows = [BadRow(error, may_be_hold=True)]
        stored_facts = reader.record.facts_of_kind(Signal) if rows else []
        seen = {stored.fact.filed for stored in stored_facts if isinstance(stored.fact, Signal)}
        for row in rows:
            if isinstance(row, BadRow):
                yield name, row
            elif row.signal.filed not in seen:
                seen.add(row.signal.filed)
                yield name, row


def _process_rows(reader: RepoReader, now: float | None, restart: bool) -> FiledSignals:
    """Send each unsent row, or only describe it if `now` is None."""
    filed = FiledSignals()
    for name, row in _unsent_rows(reader):
        if isinstance(row, BadRow):
            filed.add_bad_row(row)
            continue
        try:
            lane, run = _resolve_target(reader, row.target)
            description = f"{name}:{row.line}: {row.signal.name} for {lane}"
            if now is not None:
                signal = structs.replace(row.signal, run=run)
                sent = next(iter(send_to_lane(reader, lane, signal, now, restart=restart).values()))
                description = ": ".join(filter(None, (description, sent.state.replace("_", " "), sent.reason)))
            filed.descriptions.append(description)
        except (LoopError, OSError) as error:
            filed.add_bad_row(BadRow(FileError(name, str(error), row.line), is_hold_action(row.signal.name)))
    return filed


def _resolve_target(reader: RepoReader, target: str) -> tuple[str, str]:
    """Return the lane that `target` names, and the run if it names one. A nested run resolves to its root run."""
    repo_state = reader.read_repo()
    names = {name: name for name in repo_state.specs} | {
        loop: name for name, loop in loop_ids(reader, repo_state).items()
    }
    if target in names:
        return names[target], ""
    nested = (stored.fact for stored in reader.record.facts_of_kind(NestedRunStarted))
    root = next((each.root for each in nested if isinstance(each, NestedRunStarted) and each.run == target), target)
    if run := reader.record.run(root):
        return lane_of(run.lane), run.id
    advice = f"; {suggestion(target, names)}" if names else ""
    raise UsageError(f"there is no loop, lane or attempt `{one_line(target, 60)}`{advice}")
