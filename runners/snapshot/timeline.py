"""Builds the timeline of runs and waits since a given time, from the record and external runners' files."""

from msgspec import structs

from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.record import facts
from lanes.record.run import Run, UnverifiedRun
from lanes.record.store import Record
from lanes.views.work.change_text import needed_proof_text, proof_of, title_text
from lanes.views.work.proof import proof_text_of
from lanes.views.work.pull_request_reading import merged_view, pull_request_with
from lanes.views.work.timeline import RunRow, RunTimeline, WaitPeriod
from runners.admission.rules import WAITING_FOR_ITEMS
from runners.logs.external_runs import read_external_runs
from runners.snapshot.record_error import record_error

_WAIT_STATES = ("waiting", "limited", "paused")
_PHASE_FACTS = (facts.PhaseChanged, facts.SupervisorStarted, facts.SupervisorStopped)


class _TimelineBuilder:
    """Builds a timeline incrementally. It reads each fact once, so updates stay cheap however long the period."""

    def __init__(self, record: Record, repo_state: RepoState, since: float, last_seq: int) -> None:
        self.since, self.last_seq = since, last_seq
        self._rows: dict[str, RunRow] = {}
        self._waits: list[WaitPeriod] = []
        self._open_waits: dict[str, WaitPeriod] = {}  # by worker
        # A worker that stopped before the period, as most items did, has no wait in it.
        workers = (name for name, each in repo_state.histories.items() if each.supervisor or (each.since or 0) >= since)
        for stored in filter(None, (record.last_fact_before(worker, since, *_PHASE_FACTS) for worker in workers)):
            self._track_wait(stored)
        self._add_facts(record, repo_state, record.facts_since(since, upto=last_seq))

    @property
    def timeline(self) -> RunTimeline:
        return RunTimeline(self.since, tuple(self._rows.values()), (*self._waits, *self._open_waits.values()))

    def advance(self, record: Record, repo_state: RepoState, last_seq: int) -> bool:
        """Add the new facts up to the given sequence number, and return whether that was possible.

        It is not if the record was rebuilt or has gained facts from before the period; a new builder is then needed.
        """
        stored_facts = record.facts_where("seq > ? AND seq <= ?", self.last_seq, last_seq)
        if last_seq < self.last_seq or any(stored.at < self.since for stored in stored_facts):
            return False
        self._add_facts(record, repo_state, stored_facts)
        self.last_seq = last_seq
        return True

    def _add_facts(self, record: Record, repo_state: RepoState, stored_facts: list[facts.StoredFact]) -> None:
        verdicts = {each.fact.run: each for each in stored_facts if isinstance(each.fact, facts.RunSettled)}
        run_ids = {name for each in stored_facts for key in ("run", "root") if (name := getattr(each.fact, key, ""))}
        run_ids.update(run for history in repo_state.histories.values() for run in history.open_runs)
        for run in record.runs_by_id(run_ids):
            row, known = run_row(run, verdicts.get(run.id)), self._rows.get(run.id)
            self._rows[run.id] = structs.replace(row, settled=known.settled) if known and not row.settled else row
        for stored in stored_facts:
            self._track_wait(stored)

    def _track_wait(self, stored: facts.StoredFact) -> None:
        """If the fact changes its worker's phase, close that worker's open wait, and open any new one."""
        if isinstance(fact := stored.fact, _PHASE_FACTS):
            if wait := self._open_waits.pop(stored.lane, None):
                self._waits.append(structs.replace(wait, end=stored.at))
            if isinstance(fact, facts.PhaseChanged) and fact.state in _WAIT_STATES and fact != WAITING_FOR_ITEMS:
                self._open_waits[stored.lane] = WaitPeriod(
                    stored.lane, fact.state, fact.reason, max(self.since, stored.at), None
                )


def build_timeline(reader: RepoReader, repo_state: RepoState, since: float) -> RunTimeline:
    """Return the runs and waits since `since`, including external runners' runs."""

    def read(last_seq: int) -> RunTimeline:
        builders: list[_TimelineBuilder] = reader.cache.get_or_compute("timeline builder", since, list)
        if not (builders and builders[0].advance(reader.record, repo_state, last_seq)):
            builders[:] = [_TimelineBuilder(reader.record, repo_state, since, last_seq)]
        return builders[0].timeline

    record_is_readable = record_error(reader, repo_state) is None
    latest = reader.record.last_sequence() if record_is_readable else 0
    own_timeline = (
        reader.cache.get_or_compute("timeline", (since, latest), lambda: read(latest))
        if record_is_readable
        else RunTimeline(since)
    )
    own_rows = [row_as_it_stands(row, repo_state) for row in own_timeline.runs]
    external_by_lane = (
        read_external_runs(reader, repo_state, lane, commits=False).runs.values()
        for lane in repo_state.specs
        if record_is_readable
    )
    external_rows = [run_row(run) for runs in external_by_lane for run in runs if (run.ended or run.started) >= since]
    return RunTimeline(
        since, tuple(sorted([*own_rows, *external_rows], key=lambda run: run.started)), own_timeline.waits
    )


def row_as_it_stands(row: RunRow, repo_state: RepoState) -> RunRow:
    """Return the row with what no fact about its run tells: its open pull request, or that its work left the base."""
    if row.verdict == "candidate" and (pull := pull_request_with(row.id, repo_state.histories.get(row.lane))):
        return structs.replace(row, pull_request=pull)
    removal = repo_state.removals.get(row.id)
    return structs.replace(row, verdict="undone", reason=removal.reason(repo_state.base)) if removal else row


def run_row(run: Run, verdict: facts.StoredFact | None = None) -> RunRow:
    """Return a run's row. `verdict` is the stored fact of its latest verdict."""
    return RunRow(
        id=run.id,
        lane=run.lane,
        number=run.number,
        role=run.role,
        is_conversation=bool(run.attach),
        parent=run.parent,
        started=run.started,
        ended=run.ended,
        settled=verdict.at if verdict else None,
        outcome=run.outcome,
        verdict=run.verdict,
        reason=run.reason,
        reward=run.rewarded.reward if run.rewarded else None,
        usd=run.usd,
        estimated=run.usd_estimated,
        commits=len(run.commits),
        item=run.item,
        false_claim=run.rewarded is not None and "false_done_claim" in run.rewarded.evidence.events,
        lessons=run.lessons_fired.lessons if run.lessons_fired else (),
        verified=not isinstance(run, UnverifiedRun),
        proof=proof_text_of(run.evidence),
        awaits_checks=run.retry_at is not None,
        title=title_text(run.title, run.change),
        change=run.change,
        short_proof=needed_proof_text(run.change, proof_of(run)),
        is_held_by_gate=run.is_held_by_gate,
        pull_request=merged_view(run.merged),
    )
