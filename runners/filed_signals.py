"""Sends the signals that the operator appends to a layout's signals file, each one once."""

from collections.abc import Iterator

from msgspec import Struct, structs

from lanes.errors import FileError, LoopError, UsageError
from lanes.facts import NestedStarted, Signal
from lanes.files import read_text, signature
from lanes.layouts import LAYOUTS
from lanes.locks import Lock
from lanes.setting_values import suggestion
from lanes.survey import Survey
from lanes.text import one_line
from runners.dispatch import send_to_lane
from runners.ledgers.names import SIGNALS_FILE, loop_ids
from runners.signal_rows import Fault, Order, binds, rows_in

RETRY = 5.0  # a row may be bad for a cause outside its file, such as broken settings


class Filed(Struct):
    """The result of reading the signals files: the signals found, and the rows that could not be used."""

    taken: list[str] = []  # a line for each signal
    problems: list[str] = []
    bar: str = ""  # why no run may start, if a bad row may be a hold

    def add(self, fault: Fault) -> None:
        """Note a bad row, and stop new runs if it may be a cancel, a drain or a pause."""
        self.problems.append(str(fault.error))
        if fault.binds and not self.bar:
            self.bar = f"{fault.error}; it may be a cancel, a drain or a pause, so no run starts until it is mended"


def take_filed_signals(survey: Survey, now: float, *, restart: bool = True) -> Filed:
    """Send each pending signal in the signals files that has not been sent yet.

    Do not call this inside a record transaction, because a signal may start a supervisor.
    """
    version = tuple(signature(survey.repo.root / name) for name in _files())
    known: list[tuple[float, Filed]] = survey.cache.derive("filed signals", version, list)
    if known and (not known[0][1].problems or 0 <= now - known[0][0] < RETRY):
        return Filed([], known[0][1].problems, known[0][1].bar)
    filed = Filed()
    if any(_open_rows(survey)):
        survey.repo.make_state_dir()
        # Wait for the lock: no lease may be granted before the signals that its holder is about to send.
        with Lock(survey.repo.state_dir / "signals.lock").held():
            filed = _go_through(survey, now, restart)
    known[:] = [(now, filed)]
    return filed


def unobeyed(survey: Survey) -> Filed:
    """Return the signals that are waiting in the files, without sending them."""
    return _go_through(survey, None, False)


def _files() -> list[str]:
    return [f"{layout.ledgers.rstrip('/')}/{SIGNALS_FILE}" for layout in LAYOUTS.values() if layout.ledgers]


def _open_rows(survey: Survey) -> Iterator[tuple[str, Order | Fault]]:
    for name in _files():
        try:
            rows = list(rows_in(read_text(survey.repo.root, name) or "", name))
        except FileError as error:
            rows = [Fault(error, binds=True)]
        entries = survey.record.entries_of(Signal) if rows else []
        seen = {entry.fact.filed for entry in entries if isinstance(entry.fact, Signal)}
        for row in rows:
            if isinstance(row, Fault):
                yield name, row
            elif row.signal.filed not in seen:
                seen.add(row.signal.filed)
                yield name, row


def _go_through(survey: Survey, now: float | None, restart: bool) -> Filed:
    """Send each unsent row, or only describe it if `now` is None."""
    filed = Filed()
    for name, row in _open_rows(survey):
        if isinstance(row, Fault):
            filed.add(row)
            continue
        try:
            lane, run = _addressee(survey, row.target)
            told = f"{name}:{row.line}: {row.signal.name} for {lane}"
            if now is not None:
                signal = structs.replace(row.signal, run=run)
                ticket = next(iter(send_to_lane(survey, lane, signal, now, restart=restart).values()))
                told = ": ".join(filter(None, (told, ticket.state.replace("_", " "), ticket.reason)))
            filed.taken.append(told)
        except (LoopError, OSError) as error:
            filed.add(Fault(FileError(name, str(error), row.line), binds(row.signal.name)))
    return filed


def _addressee(survey: Survey, target: str) -> tuple[str, str]:
    """Return the lane that `target` names, and the run if it names one. A nested run resolves to its root run."""
    site = survey.site()
    names = {name: name for name in site.specs} | {loop: name for name, loop in loop_ids(survey, site).items()}
    if target in names:
        return names[target], ""
    nested = (entry.fact for entry in survey.record.entries_of(NestedStarted))
    root = next((each.root for each in nested if isinstance(each, NestedStarted) and each.run == target), target)
    if run := survey.record.run(root):
        return run.lane, run.id
    advice = f"; {suggestion(target, names)}" if names else ""
    raise UsageError(f"there is no loop, lane or attempt `{one_line(target, 60)}`{advice}")
