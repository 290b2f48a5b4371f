"""Checks the record against the engine's guarantees on leases, signals, gates, rewards and acceptance."""

from collections.abc import Iterator, Sequence

from lanes import facts
from lanes.budget import TOKENS, USD, amounts_text
from lanes.checklist import DONE, marks_in
from lanes.crew import lane_of
from lanes.facts import Entry
from lanes.findings import Finding, judged
from lanes.git import Git
from lanes.history import HOLDS
from lanes.lane import Lane
from lanes.run import IMPLEMENT, NESTED, Run
from lanes.survey import Survey
from lanes.text import listed

LATEST_LANDINGS = 10  # checklists are compared for this many of the latest landings

_KINDS = (facts.RunStarted, facts.Signal, facts.Receipt, facts.Held, facts.Landing, facts.Noted, facts.NestedStarted)


def audit_record(survey: Survey, lanes: Sequence[Lane]) -> Iterator[Finding]:
    """Yield the findings for each guarantee. One that holds gives the number of cases checked in brackets."""
    by_name = {lane.name: lane for lane in lanes}
    runs = {run.id: run for run in survey.record.runs() if lane_of(run.lane) in by_name and run.role != NESTED}
    entries = [entry for entry in survey.record.entries_of(*_KINDS) if lane_of(entry.lane) in by_name]
    every = [entry.fact for entry in entries]

    unleased = (f"run {run.id} had no lease" for run in runs.values() if not run.lease)
    yield from judged("leases", f"each attempt had a lease ({len(runs)})", unleased)
    nested = [fact for fact in every if isinstance(fact, facts.NestedStarted)]
    loose = (f"nested run {each.run} has no parent lease" for each in nested if not _has_lease(runs.get(each.root)))
    yield from judged("nested", f"each has its parent's lease ({len(nested)})", loose)
    yield from judged("nested", "their spend is in the cost of their parents", _not_rolled_up(runs))
    holds = sum(isinstance(fact, facts.Signal) and fact.name in HOLDS for fact in every)
    yield from judged("signals", f"no lease was granted past a cancel, drain or pause ({holds})", _overtaken(entries))

    landings = [(runs[each.run], each) for each in every if isinstance(each, facts.Landing) and each.run in runs]
    ungated = (f"run {run.id} landed with no decision of the gates" for run, _ in landings if not _was_gated(run))
    yield from judged("gates", f"they decided on each landing ({len(landings)})", ungated)
    latest = landings[-LATEST_LANDINGS:]
    ticks = _stray_ticks(survey.repo.git, by_name, latest)
    yield from judged("master", f"no worker's own `[x]` has landed ({len(latest)})", ticks)

    rewards = [run.rewarded for run in runs.values() if run.rewarded]
    bare = (f"the reward of run {each.run} has no evidence" for each in rewards if not _has_evidence(each))
    yield from judged("rewards", f"each points to an evidence record ({len(rewards)})", bare)
    yield from _logs([fact for fact in every if isinstance(fact, facts.Noted)], runs)
    unappraised = (
        f"lane {lane.name} has been rewarded, and has no ROI"
        for lane in lanes
        if lane.account.evidence_at and not lane.account.appraisal
    )
    yield from judged("rewards", "each lane that has run has its ROI, cost and decision", unappraised)
    for lane in lanes:
        most = amounts_text(lane.policy.no_reward)
        yield Finding("ok" if most else "fail", "pauses", f"{lane.name} pauses without reward at: {most or 'nothing'}")
    pauses = sum(isinstance(fact, facts.Held) and fact.cause == "no_reward" for fact in every)
    yield from judged("pauses", f"none ended without a refund and a new strategy ({pauses})", _unfunded(entries))


def _has_lease(run: Run | None) -> bool:
    return bool(run and run.lease)


def _was_gated(run: Run) -> bool:
    return bool(run.examined and run.examined.gates)


def _has_evidence(reward: facts.Rewarded) -> bool:
    return reward.reward not in ("primary", "secondary") or bool(reward.evidence.events and reward.evidence.contract)


def _not_rolled_up(runs: dict[str, Run]) -> Iterator[str]:
    for run in runs.values():
        cost = run.rewarded.cost if run.rewarded else run.nested
        if any(cost.get(name, 0) + 1e-6 < run.nested.get(name, 0) for name in (USD, TOKENS)):
            yield f"the cost of run {run.id} leaves out its nested runs' {amounts_text(run.nested)}"


def _overtaken(entries: Sequence[Entry]) -> Iterator[str]:
    unanswered: dict[str, Entry] = {}
    for entry in entries:
        match fact := entry.fact:
            case facts.Signal() if fact.name in HOLDS:
                unanswered[entry.id] = entry
            case facts.Receipt():
                unanswered.pop(fact.signal, None)
            case facts.RunStarted(role=role) if role == IMPLEMENT:
                if any(each.lane == entry.lane for each in unanswered.values()):
                    yield f"run {fact.run} was leased while a signal to stop {entry.lane} waited"


def _unfunded(entries: Sequence[Entry]) -> Iterator[str]:
    paused: set[str] = set()
    refunds: set[str] = set()
    for entry in entries:
        match fact := entry.fact:
            case facts.Held(cause="no_reward"):
                paused.add(entry.lane)
            case facts.Signal() if fact.refund and fact.strategy:
                refunds.add(entry.id)
            case facts.Receipt() if fact.signal in refunds and fact.state != "refused":
                paused = {worker for worker in paused if lane_of(worker) != lane_of(entry.lane)}
            case facts.RunStarted(role=role) if role == IMPLEMENT and entry.lane in paused:
                yield f"run {fact.run} began while {entry.lane} was paused for want of reward"


def _stray_ticks(git: Git, lanes: dict[str, Lane], landings: list[tuple[Run, facts.Landing]]) -> Iterator[str]:
    for lane in lanes.values():
        if lane.files.task and lane.files.task.items and not lane.spec.shares_checklist:
            yield f"lane {lane.name} has no `workers`, so its agent ticks its own items"
    for run, landing in landings:
        task = lanes[lane_of(run.lane)].spec.paths.task
        before, after = (marks_in(git.file(each, task) or b"") for each in (landing.checked.old, landing.checked.new))
        ticked = [item for item, mark in after.items() if mark == DONE != before.get(item) and item != run.item]
        if before and ticked:
            yield f"the landing of run {run.id} ticks {listed(ticked)}, which it had not claimed"


def _logs(notes: list[facts.Noted], runs: dict[str, Run]) -> Iterator[Finding]:
    """Check that runs logged a note about tool trouble, and that feedback names its tool.

    The only tool trouble that a program can detect is a flaky check or a denied tool call.
    """
    logged = {note.run for note in notes}
    troubled = [
        run
        for run in runs.values()
        if run.denials or (run.examined and any(check.state == "flaky" for check in run.examined.checks))
    ]
    silent = (
        f"run {run.id} met a flaky check or a denial, and left no log" for run in troubled if run.id not in logged
    )
    yield from judged("logs", f"each run that had trouble with a tool left one ({len(troubled)})", silent, "warn")
    vague = (
        f"a log of run {note.run} judges an instrument that it does not name"
        for note in notes
        if (note.effect or note.suggestions) and not note.instrument
    )
    yield from judged("logs", f"each names what its feedback is about ({len(notes)})", vague, "warn")
