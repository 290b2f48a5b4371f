"""Decides what follows a run: a wait, or a question for the operator."""

import shlex

from msgspec import Struct

from lanes.model.types import FATAL_OUTCOMES, BlockRequest
from lanes.record.histories.worker import WorkerHistory
from lanes.record.run import Run
from lanes.settings.schema import EffectiveSettings
from lanes.state.worker import Worker
from lanes.util.text import format_count
from runners.admission import no_reward
from runners.admission.stuck import idle_item_report, stuck_report

FIRST_BACK_OFF = 60


class RestPeriod(Struct, frozen=True):
    """The decision to wait before the next run."""

    seconds: float
    reason: str


def decide_after_run(run: Run, worker: Worker) -> BlockRequest | RestPeriod:
    """Return what follows a settled run: a block for the operator, or a wait before the next run."""
    history = worker.history
    if run.outcome in FATAL_OUTCOMES:
        advice = "Fix the cause, then resume the lane. `loop-tui doctor` shows the agent's command line."
        return BlockRequest(
            f"{run.reason}\n{advice}", "", f"run {run.number} ({run.id}): {run.reason}", stops_lane=True
        )
    if _is_finished_without_change(run, worker):
        question = (
            "Its agent says that it is finished, and has changed nothing. "
            f"If it needs no change, `loop-tui item skip {shlex.quote(history.item)}` closes it. What is left to do?"
        )
        guess = "Commit a test that shows that the item holds, and fix whatever that test finds."
        return BlockRequest(question, guess, history.item_history.summary)
    stuck = stuck_report(history.unproductive_runs)
    if stuck is None and worker.spec.is_item:
        stuck = idle_item_report(history.item, history.unproductive_runs)
    if stuck and not no_reward.is_pause_due(worker):  # the no-reward pause explains more
        tried = [f"run {attempt.number}: {attempt.reason}" for attempt in history.unproductive_runs]
        return BlockRequest(stuck.question, stuck.guess, "\n".join([*tried, "", history.failure]).strip())
    return rest_after(run, history, worker.settings)


def _is_finished_without_change(run: Run, worker: Worker) -> bool:
    """Return whether an item was marked as finished with no work to land. Another run would only say that again."""
    history = worker.history
    has_work = history.has_progress or history.has_unlanded_work or history.candidates
    is_offered = worker.spec.is_item and history.item_offered and run.outcome == "success"
    return is_offered and run.verdict == "unchanged" and not has_work


def rest_after(run: Run, history: WorkerHistory, settings: EffectiveSettings) -> RestPeriod:
    """Return the wait between a settled run and the worker's next."""
    if run.outcome == "usage_limit":
        return RestPeriod(0, run.reason)  # the limit itself holds the lane
    if run.outcome != "success" and history.consecutive_failures:
        doubled = FIRST_BACK_OFF * 2 ** min(history.consecutive_failures - 1, 30)
        seconds = settings.fail_wait if settings.back_off == "flat" else min(settings.fail_wait, doubled)
        return RestPeriod(
            seconds, f"waiting after {format_count(history.consecutive_failures, 'failure')}: {run.reason}"
        )
    return RestPeriod(
        settings.wait_after(landed=run.verdict == "accepted" and not history.unproductive_runs), run.reason
    )
