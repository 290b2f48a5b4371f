"""Checks the record against the engine's guarantees on leases, signals, gates, rewards and acceptance."""

from collections.abc import Iterator, Sequence

from lanes.formats.plans.checklist import DONE
from lanes.layouts import LAYOUTS
from lanes.model.doctor_finding import DoctorFinding, findings_for_rule
from lanes.model.spending.budget import TOKENS, USD, amounts_text
from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.record import facts
from lanes.record.facts import StoredFact
from lanes.record.histories.worker import HOLD_SIGNALS
from lanes.record.landings import without_unfinished_landings
from lanes.record.run import IMPLEMENT, NESTED, Run
from lanes.repo.git import Git
from lanes.state.worker import Worker
from lanes.util.text import format_names

LANDINGS_CHECKED = 10  # checklists are compared for this many of the latest landings

_KINDS = (
    facts.RunStarted,
    facts.Signal,
    facts.Receipt,
    facts.EnginePaused,
    facts.LandingStarted,
    facts.RunSettled,
    facts.NoteLogged,
    facts.NestedRunStarted,
)


def audit_record(reader: RepoReader, workers: Sequence[Worker]) -> Iterator[DoctorFinding]:
    """Yield the findings for each guarantee. One that holds gives the number of cases checked in brackets."""
    by_name = {worker.name: worker for worker in workers}
    runs = {run.id: run for run in reader.record.runs() if lane_of(run.lane) in by_name and run.role != NESTED}
    stored_facts = [stored for stored in reader.record.facts_of_kind(*_KINDS) if lane_of(stored.lane) in by_name]
    all_facts = [stored.fact for stored in without_unfinished_landings(stored_facts)]

    unleased = (f"run {run.id} had no lease" for run in runs.values() if not run.lease)
    yield from findings_for_rule("leases", f"each attempt had a lease ({len(runs)})", unleased)
    nested = [fact for fact in all_facts if isinstance(fact, facts.NestedRunStarted)]
    orphaned = (f"nested run {each.run} has no parent lease" for each in nested if not _has_lease(runs.get(each.root)))
    yield from findings_for_rule("nested", f"each has its parent's lease ({len(nested)})", orphaned)
    yield from findings_for_rule("nested", "their spend is in the cost of their parents", _missing_nested_costs(runs))
    holds = sum(isinstance(fact, facts.Signal) and fact.name in HOLD_SIGNALS for fact in all_facts)
    yield from findings_for_rule(
        "signals", f"no lease was granted past a cancel, drain or pause ({holds})", _leases_despite_holds(stored_facts)
    )

    landings = [
        (runs[each.run], each) for each in all_facts if isinstance(each, facts.LandingStarted) and each.run in runs
    ]
    ungated = (f"run {run.id} landed with no decision of the gates" for run, _ in landings if not _was_gated(run))
    yield from findings_for_rule("gates", f"they decided on each landing ({len(landings)})", ungated)
    latest = landings[-LANDINGS_CHECKED:]
    ticks = _unclaimed_ticks(reader.repo.git, by_name, latest)
    yield from findings_for_rule("master", f"no worker's own `[x]` has landed ({len(latest)})", ticks)

    rewards = [run.rewarded for run in runs.values() if run.rewarded]
    unsupported = (f"the reward of run {each.run} has no evidence" for each in rewards if not _has_evidence(each))
    yield from findings_for_rule("rewards", f"each points to an evidence record ({len(rewards)})", unsupported)
    yield from _audit_notes([fact for fact in all_facts if isinstance(fact, facts.NoteLogged)], runs)
    without_roi = (
        f"lane {worker.name} has been rewarded, and has no ROI"
        for worker in workers
        if worker.lane_history.evidence_at and not worker.lane_history.latest_roi
    )
    yield from findings_for_rule("rewards", "each lane that has run has its ROI, cost and decision", without_roi)
    for worker in workers:
        threshold = amounts_text(worker.settings.no_reward)
        yield DoctorFinding(
            "ok" if threshold else "fail", "pauses", f"{worker.name} pauses without reward at: {threshold or 'nothing'}"
        )
    pauses = sum(isinstance(fact, facts.EnginePaused) and fact.cause == "no_reward" for fact in all_facts)
    yield from findings_for_rule(
        "pauses",
        f"none ended without a new strategy, and a refund of any budget ({pauses})",
        _runs_despite_pause(stored_facts),
    )


def _has_lease(run: Run | None) -> bool:
    return bool(run and run.lease)


def _was_gated(run: Run) -> bool:
    return bool(run.evidence and run.evidence.gates)


def _has_evidence(reward: facts.RunRewarded) -> bool:
    return reward.reward not in ("primary", "secondary") or bool(reward.evidence.events and reward.evidence.contract)


def _missing_nested_costs(runs: dict[str, Run]) -> Iterator[str]:
    for run in runs.values():
        cost = run.rewarded.cost if run.rewarded else run.nested_charges
        if any(cost.get(name, 0) + 1e-6 < run.nested_charges.get(name, 0) for name in (USD, TOKENS)):
            yield f"the cost of run {run.id} leaves out its nested runs' {amounts_text(run.nested_charges)}"


def _leases_despite_holds(stored_facts: Sequence[StoredFact]) -> Iterator[str]:
    unanswered: dict[str, StoredFact] = {}
    for stored in stored_facts:
        match fact := stored.fact:
            case facts.Signal() if fact.name in HOLD_SIGNALS:
                unanswered[stored.id] = stored
            case facts.Receipt():
                unanswered.pop(fact.signal, None)
            case facts.RunStarted(role=role, attach="") if role == IMPLEMENT:
                if any(each.lane == stored.lane for each in unanswered.values()):
                    yield f"run {fact.run} was leased while a signal to stop {stored.lane} waited"


def _runs_despite_pause(stored_facts: Sequence[StoredFact]) -> Iterator[str]:
    paused: set[str] = set()
    resumes: set[str] = set()
    for stored in stored_facts:
        match fact := stored.fact:
            case facts.EnginePaused(cause="no_reward"):
                paused.add(stored.lane)
            case facts.Signal() if fact.lifts_no_reward_pause:
                resumes.add(stored.id)
            case facts.Receipt() if fact.signal in resumes and fact.state != "refused":
                paused = {worker for worker in paused if lane_of(worker) != lane_of(stored.lane)}
            case facts.RunStarted(role=role, attach="") if role == IMPLEMENT and stored.lane in paused:
                yield f"run {fact.run} began while {stored.lane} was paused for lack of reward"


def _unclaimed_ticks(
    git: Git, workers: dict[str, Worker], landings: list[tuple[Run, facts.LandingStarted]]
) -> Iterator[str]:
    for worker in workers.values():
        if worker.files.task and worker.files.task.items and not worker.spec.shares_checklist:
            yield f"lane {worker.name} has no `workers`, so its agent ticks its own items"
    for run, landing in landings:
        spec = workers[lane_of(run.lane)].spec
        before, after = (
            LAYOUTS[spec.layout].item_marks(git.read_file(each, spec.paths.task) or b"")
            for each in (landing.checked.old, landing.checked.new)
        )
        ticked = [item for item, mark in after.items() if mark == DONE != before.get(item) and item != run.item]
        if before and ticked:
            yield f"the landing of run {run.id} ticks {format_names(ticked)}, which it had not claimed"


def _audit_notes(notes: list[facts.NoteLogged], runs: dict[str, Run]) -> Iterator[DoctorFinding]:
    """Check that runs logged a note about tool trouble, and that feedback names its tool.

    The only tool trouble that a program can detect is a flaky check or a denied tool call.
    """
    logged = {note.run for note in notes}
    troubled = [run for run in runs.values() if run.denials or (run.evidence and run.evidence.flaky_checks)]
    silent = (
        f"run {run.id} met a flaky check or a denial, and left no log" for run in troubled if run.id not in logged
    )
    yield from findings_for_rule(
        "logs", f"each run that had trouble with a tool left one ({len(troubled)})", silent, "warn"
    )
    vague = (
        f"a log of run {note.run} judges an instrument that it does not name"
        for note in notes
        if (note.effect or note.suggestions) and not note.instrument
    )
    yield from findings_for_rule("logs", f"each names what its feedback is about ({len(notes)})", vague, "warn")
