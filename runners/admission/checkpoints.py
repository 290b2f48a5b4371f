"""Decides when the engine pauses a lane for the operator: at a checkpoint, or for a cause in `stop_on`."""

from collections.abc import Sequence
from typing import NamedTuple

from lanes.model.types import UNCOUNTED_OUTCOMES
from lanes.record.facts import EnginePaused, HoldCause
from lanes.record.histories.worker import WorkerHistory
from lanes.record.run import Run
from lanes.state.worker import Worker
from lanes.util.text import first_line, format_count
from lanes.util.times import start_of_day


class DuePause(NamedTuple):
    """A pause that is due."""

    cause: HoldCause
    summary: str  # for the lane's own files
    advice: str | None = None  # tells the operator how to resume

    @property
    def fact(self) -> EnginePaused:
        return EnginePaused(self.cause, "; ".join(filter(None, (self.summary, self.advice))), summary=self.summary)


def commit_count_start(history: WorkerHistory, now: float) -> float:
    """Return the time from which commits count towards a checkpoint: midnight, or a later reset."""
    return max(history.commit_count_reset_at, start_of_day(now))


def counted_commits(runs: Sequence[Run]) -> list[str]:
    """Return the commits that count towards a checkpoint: those that landed, and those of the latest candidate.

    The latest candidate includes the earlier ones. An undo gives no commits back.
    """
    landed = [commit for run in runs if run.verdict in ("accepted", "undone") for commit in run.commits]
    waiting = [run.commits for run in runs if run.verdict == "candidate"]
    return list(dict.fromkeys([*landed, *(waiting[-1] if waiting else ())]))


def due_pause(worker: Worker, commits: int, now: float) -> DuePause | None:
    """Return the pause that is due now, if any. `commits` is the number that count towards a checkpoint."""
    history, checkpoint = worker.history, worker.settings.checkpoint
    if history.hold or worker.block or worker.is_done or not worker.is_working:
        return None
    resume = f"loop-tui signal resume --lane {worker.spec.lane}"
    if checkpoint and checkpoint.stop and commits >= checkpoint.stop:
        return DuePause(
            "last_commit", f"{checkpoint.stop}-commit hard stop", f"go on tomorrow, or with `{resume} --reset`"
        )
    if (
        checkpoint
        and checkpoint.pause
        and commits >= checkpoint.pause
        and history.checkpoint_at < commit_count_start(history, now)
    ):
        return DuePause("checkpoint", f"checkpoint at {format_count(commits, 'commit')}", f"approve with `{resume}`")
    cause = _stop_on_reason(worker)
    return DuePause("stop_on", cause) if cause else None


def _stop_on_reason(worker: Worker) -> str | None:
    """Return the reason to pause under `stop_on`, or None if there is none.

    Only events since this supervisor started count, so that a resume is not stopped by the same event.
    """
    history, stop_on = worker.history, worker.settings.stop_on
    assert history.supervisor
    supervisor, run = history.supervisor, history.last_run
    messages = [
        sent
        for sent in history.sent_signals
        if sent.signal.name == "steer" and sent.id not in supervisor.pending_at_start
        if sent.is_pending or (sent.state == "in_effect" and (sent.receipt_at or 0) > supervisor.since)  # via a hook
    ]
    if "message" in stop_on and messages:
        return f"a message from the operator: {first_line(messages[-1].signal.text, 120)}"
    if run is None or not supervisor.runs:
        return None
    failed_to_commit = run.verdict is None and run.outcome not in ("success", "cancelled", "lost", *UNCOUNTED_OUTCOMES)
    if "red" in stop_on and (run.verdict in ("failed_checks", "conflict") or failed_to_commit):
        return f"gate failure: {run.reason}"
    held = history.candidates.get(run.id)
    if worker.settings.opens_pull_requests and held and (held.cleared or held.is_delivered):
        return None  # it only waits for the forge
    is_for_review = worker.spec.is_item and worker.settings.is_reviewed_by_people and not run.is_held_by_gate
    return f"blocker: {run.reason}" if "held" in stop_on and run.verdict == "candidate" and not is_for_review else None
