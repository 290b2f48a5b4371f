"""Lists the ledgers, each with its name, its file and the facts from which its rows are built."""

from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from lanes import facts
from lanes.facts import Entry, Fact
from runners.ledgers import accounts, runs, signals
from runners.ledgers.names import SIGNALS_FILE
from runners.ledgers.sources import Row, Sources

Maker = Callable[[Sources, Entry], Iterator[Row]]


class Journal(Struct, frozen=True):
    """A ledger to which rows are only added. A row's first field is its id; a later row with that id replaces it."""

    name: str
    file: str
    about: str
    kinds: tuple[type[Fact], ...]
    makers: tuple[Maker, ...]
    file_makers: tuple[Maker, ...] = ()  # set if the file's rows differ from the printed ones
    sift: Callable[[Iterable[Entry]], Iterable[Entry]] = iter  # drops facts whose rows would be replaced

    def rows(self, sources: Sources) -> list[Row]:
        """Return all of the ledger's rows, for printing."""
        return self._made(self.makers, sources, sources.record.entries_of(*self.kinds))

    def additions(self, sources: Sources, entries: Iterable[Entry]) -> list[Row]:
        """Return the rows to append to the ledger's file for these facts."""
        return self._made(self.file_makers or self.makers, sources, entries)

    def _made(self, makers: tuple[Maker, ...], sources: Sources, entries: Iterable[Entry]) -> list[Row]:
        wanted = (entry for entry in entries if isinstance(entry.fact, self.kinds) and sources.covers(entry.lane))
        rows = (row for entry in self.sift(wanted) for make in makers for row in make(sources, entry))
        return list({next(iter(row.values())): row for row in rows}.values())


class Balance(Struct, frozen=True):
    """A ledger that shows the current state, and whose file is rewritten whole."""

    name: str
    file: str
    about: str
    rows: Callable[[Sources], Iterable[Row]]
    current: Callable[[Sources], Iterable[Row]]
    instead: str = ""  # the file that we write instead, if `file` is the operator's input


def _all_leases(sources: Sources) -> Iterator[Row]:
    return accounts.lease_rows(sources, sources.record.runs())


def _live_leases(sources: Sources) -> Iterator[Row]:
    return accounts.lease_rows(sources, (run for each in sources.site.histories.values() for run in each.leases))


JOURNALS = (
    Journal(
        "evidence",
        "evidence_ledger.jsonl",
        "what each run changed, and how it was checked",
        (facts.Rewarded, facts.Receipt),
        (runs.evidence_rows, signals.handling_rows),
    ),
    Journal("reward", "reward_ledger.jsonl", "what each run was worth", (facts.Rewarded,), (runs.reward_rows,)),
    Journal(
        "roi",
        "roi_ledger.jsonl",
        "each lane's return, by week",
        (facts.Appraised,),
        (accounts.roi_rows,),
        sift=accounts.last_of_each_week,
    ),
    Journal(
        "pause",
        "pause_ledger.jsonl",
        "pauses for want of reward, and their refunds",
        (facts.Held, facts.Receipt),
        (accounts.pause_rows,),
    ),
    Journal(
        "signals",
        SIGNALS_FILE,
        "the operator's signals, and what came of them",
        (facts.Signal, facts.Receipt),
        (signals.signal_rows,),
        (signals.outcome_rows,),
    ),
    Journal(
        "side-effects",
        "side_effect_decisions.jsonl",
        "what the gates decided",
        (facts.Examined,),
        (runs.decision_rows,),
    ),
    Journal(
        "nested",
        "nested_run_ledger.jsonl",
        "runs that runs have started",
        (facts.NestedStarted, facts.NestedEnded),
        (runs.nested_rows,),
    ),
    Journal("log", "looper_log.jsonl", "what `note` has recorded", (facts.Noted, facts.Rewarded), (runs.log_rows,)),
    Journal("deltas", "bridge_delta_ledger.jsonl", "changes to bridge surfaces", (facts.Rewarded,), (runs.delta_rows,)),
)
BALANCES = (
    Balance("leases", "leases.json", "what each run was allowed", _all_leases, _live_leases),
    Balance(
        "envelopes",
        "resource_envelopes.json",
        "the budgets, and what is spent of them",
        accounts.envelope_rows,
        accounts.envelope_rows,
        "resource_envelopes.spent.local.json",
    ),
)
LEDGERS: tuple[Journal | Balance, ...] = (*JOURNALS, *BALANCES)
