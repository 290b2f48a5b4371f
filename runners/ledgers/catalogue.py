"""Lists the ledgers, each with its name, its file and the facts from which its rows are built."""

from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from lanes.record import facts
from lanes.record.facts import Fact, StoredFact
from runners.ledgers import budgets, runs, signals
from runners.ledgers.names import SIGNALS_FILE
from runners.ledgers.sources import LedgerRow, LedgerSources

RowMaker = Callable[[LedgerSources, StoredFact], Iterator[LedgerRow]]


class AppendOnlyLedger(Struct, frozen=True):
    """A ledger to which rows are only added. A row's first field is its id; a later row with that id replaces it."""

    name: str
    file: str
    description: str
    kinds: tuple[type[Fact], ...]
    row_makers: tuple[RowMaker, ...]
    file_row_makers: tuple[RowMaker, ...] = ()  # set if the file's rows differ from the printed ones
    prefilter: Callable[[Iterable[StoredFact]], Iterable[StoredFact]] = iter  # drops facts whose rows would be replaced

    def rows(self, sources: LedgerSources) -> list[LedgerRow]:
        """Return all of the ledger's rows, for printing."""
        return self._make_rows(self.row_makers, sources, sources.record.facts_of_kind(*self.kinds))

    def new_file_rows(self, sources: LedgerSources, stored_facts: Iterable[StoredFact]) -> list[LedgerRow]:
        """Return the rows to append to the ledger's file for these facts."""
        return self._make_rows(self.file_row_makers or self.row_makers, sources, stored_facts)

    def _make_rows(
        self, makers: tuple[RowMaker, ...], sources: LedgerSources, stored_facts: Iterable[StoredFact]
    ) -> list[LedgerRow]:
        wanted = (
            stored for stored in stored_facts if isinstance(stored.fact, self.kinds) and sources.covers(stored.lane)
        )
        rows = (row for stored in self.prefilter(wanted) for make in makers for row in make(sources, stored))
        return list({next(iter(row.values())): row for row in rows}.values())


class StateLedger(Struct, frozen=True):
    """A ledger that shows the current state, and whose file is rewritten whole."""

    name: str
    file: str
    description: str
    rows: Callable[[LedgerSources], Iterable[LedgerRow]]
    file_rows: Callable[[LedgerSources], Iterable[LedgerRow]]
    output_file: str = ""  # the file that we write instead, if `file` is the operator's input


def _all_leases(sources: LedgerSources) -> Iterator[LedgerRow]:
    return budgets.lease_rows(sources, sources.record.runs())


def _live_leases(sources: LedgerSources) -> Iterator[LedgerRow]:
    histories = sources.repo_state.histories.values()
    return budgets.lease_rows(sources, (run for history in histories for run in history.active_runs))


APPEND_ONLY_LEDGERS = (
    AppendOnlyLedger(
        "evidence",
        "evidence_ledger.jsonl",
        "what each run changed, and how it was checked",
        (facts.RunRewarded, facts.Receipt),
        (runs.evidence_rows, signals.signal_evidence_rows),
    ),
    AppendOnlyLedger(
        "reward", "reward_ledger.jsonl", "what each run was worth", (facts.RunRewarded,), (runs.reward_rows,)
    ),
    AppendOnlyLedger(
        "roi",
        "roi_ledger.jsonl",
        "each lane's return, by week",
        (facts.RoiComputed,),
        (budgets.roi_rows,),
        prefilter=budgets.last_of_each_week,
    ),
    AppendOnlyLedger(
        "pause",
        "pause_ledger.jsonl",
        "pauses for lack of progress, and their resumes",
        (facts.EnginePaused, facts.Receipt),
        (budgets.pause_rows,),
    ),
    AppendOnlyLedger(
        "signals",
        SIGNALS_FILE,
        "the operator's signals, and what came of them",
        (facts.Signal, facts.Receipt),
        (signals.signal_rows,),
        (signals.outcome_rows,),
    ),
    AppendOnlyLedger(
        "side-effects",
        "side_effect_decisions.jsonl",
        "what the gates decided",
        (facts.EvidenceRecorded,),
        (runs.gate_decision_rows,),
    ),
    AppendOnlyLedger(
        "nested",
        "nested_run_ledger.jsonl",
        "runs started with `nested`",
        (facts.NestedRunStarted, facts.NestedRunEnded),
        (runs.nested_rows,),
    ),
    AppendOnlyLedger(
        "log", "looper_log.jsonl", "what `note` has recorded", (facts.NoteLogged, facts.RunRewarded), (runs.log_rows,)
    ),
    AppendOnlyLedger(
        "deltas", "bridge_delta_ledger.jsonl", "changes to bridge surfaces", (facts.RunRewarded,), (runs.delta_rows,)
    ),
)
STATE_LEDGERS = (
    StateLedger("leases", "leases.json", "what each run was allowed", _all_leases, _live_leases),
    StateLedger(
        "envelopes",
        "resource_envelopes.json",
        "the budgets, and what is spent of them",
        budgets.budget_rows,
        budgets.budget_rows,
        "resource_envelopes.spent.local.json",
    ),
)
LEDGERS: tuple[AppendOnlyLedger | StateLedger, ...] = (*APPEND_ONLY_LEDGERS, *STATE_LEDGERS)
