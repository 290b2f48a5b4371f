"""Decides when the engine pauses a lane for the operator: at a checkpoint, or for a cause in `stop_on`."""

from collections.abc import Sequence

from lanes.facts import Held
from lanes.history import History
from lanes.lane import Lane
from lanes.model import UNCOUNTED_OUTCOMES
from lanes.run import Run
from lanes.text import counted, first_line
from lanes.times import start_of_day


def count_began(history: History, now: float) -> float:
    """Return the time from which commits count towards a checkpoint: midnight, or a later reset."""
    return max(history.count_reset, start_of_day(now))


def shipped(runs: Sequence[Run]) -> list[str]:
    """Return the commits that count towards a checkpoint: those that landed, and those of the latest candidate.

    The latest candidate includes the earlier ones.
    """
    landed = [commit for run in runs if run.verdict == "accepted" for commit in run.commits]
    waiting = [run.commits for run in runs if run.verdict == "candidate"]
    return list(dict.fromkeys([*landed, *(waiting[-1] if waiting else ())]))


def due_hold(lane: Lane, commits: int, now: float) -> Held | None:
    """Return the pause that is due now, if any. `commits` is the number that count towards a checkpoint."""
    history, checkpoint = lane.history, lane.policy.checkpoint
    if history.hold or lane.block or lane.done or not lane.is_working:
        return None
    resume = f"loop-tui signal resume --lane {lane.spec.lane}"
    if checkpoint and checkpoint.stop and commits >= checkpoint.stop:
        return Held("last_commit", f"{checkpoint.stop}-commit hard stop; go on tomorrow, or with `{resume} --reset`")
    if (
        checkpoint
        and checkpoint.pause
        and commits >= checkpoint.pause
        and history.checkpointed < count_began(history, now)
    ):
        return Held("checkpoint", f"checkpoint at {counted(commits, 'commit')}; approve with `{resume}`")
    cause = _cause_to_stop(lane)
    return Held("stop_on", cause) if cause else None


def _cause_to_stop(lane: Lane) -> str:
    """Return the reason to pause under `stop_on`, or "" if there is none.

    Only events since this supervisor started count, so that a resume is not stopped by the same event.
    """
    history, stop_on = lane.history, lane.policy.stop_on
    assert history.shift
    shift, run = history.shift, history.last_run
    messages = [
        ticket
        for ticket in history.tickets
        if ticket.signal.name == "steer" and ticket.id not in shift.inherited
        if ticket.pending or (ticket.state == "in_effect" and (ticket.answered or 0) > shift.since)  # via a hook
    ]
    if "message" in stop_on and messages:
        return f"a message from the operator: {first_line(messages[-1].signal.text, 120)}"
    if run is None or not shift.runs:
        return ""
    failed_to_commit = run.verdict is None and run.outcome not in ("success", "cancelled", "lost", *UNCOUNTED_OUTCOMES)
    if "red" in stop_on and (run.verdict in ("failed_checks", "conflict") or failed_to_commit):
        return f"gate failure: {run.reason}"
    return f"blocker: {run.reason}" if "held" in stop_on and run.verdict == "candidate" else ""
