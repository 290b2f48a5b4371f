"""Finds the reasons to refuse a signal that are already known when it is sent."""

from lanes.facts import Signal
from lanes.history import RESET, History
from lanes.lane import Lane
from lanes.run import Run
from lanes.setting_values import suggestion
from lanes.state import request_of
from lanes.survey import Survey
from lanes.text import first_line
from lanes.times import start_of_day
from runners.no_reward import why_not_resume
from runners.stop_files import why_unstoppable

_AFTER_RETIREMENT = ("cancel", "accept", "reject", "undo", "verify", "retire_loop")


def refusal_of(survey: Survey, lane: Lane, signal: Signal, now: float) -> str:
    """Return why the signal must be refused, or "" if it may be sent."""
    hold = lane.history.hold
    if signal.run and not ((run := survey.record.run(signal.run)) and run.lane == lane.name):
        return f"the lane has no run {signal.run}"
    if lane.history.is_retired and signal.name not in _AFTER_RETIREMENT:
        return "the lane is retired"
    # The other workers get these only after the first worker has accepted them.
    if signal.name in ("resume", "change_bridge_target") and not (lane.spec.slot and signal.strategy):
        base = survey.repo.git.resolve(f"refs/heads/{survey.site().base}") if lane.policy.resume_when else None
        if reason := why_not_resume(lane, signal, base):
            return reason
    match signal.name:
        case "change_bridge_target":
            kind = "metric" if "metric" in signal.values else "surface"
            known = list(lane.metrics if kind == "metric" else lane.surfaces)
            advice = f"; {suggestion(signal.values[kind], known)}" if known else ""
            return "" if signal.values[kind] in known else f"the lane has no {kind} `{signal.values[kind]}`{advice}"
        case "answer" if not lane.block:
            return "the lane has asked nothing; `steer` sends it a message"
        case "answer" if lane.block and signal.question != first_line(lane.block.question):
            return f"it asks something else by now: {first_line(lane.block.question)}"
        case "accept" | "verify" if (work := lane.history.workspace) and work.is_elsewhere and work.withheld:
            return f"its latest work is on {lane.history.host} alone ({work.withheld}); decide there"
        case "edit_task" if lane.supervised and lane.history.host:
            return f"it runs on {lane.history.host}; commit and push your edit, or drain it first"
        case "accept" if lane.history.open_runs and not lane.history.candidates:
            return "no candidate waits, and the work of the run in flight has yet to be seen"
        case "reject" | "undo" if lane.policy.in_place and (other := lane.harness or lane.harness_beside):
            return f"a revert would change the checkout under {other.command} (pid {other.pid}); stop that first"
        case "accept" | "reject" if not (lane.crashed and signal.name == "reject"):
            return nothing_to_decide(lane.history, signal.run)
        case "undo" if lane.policy.in_place and not (site := survey.site()).on_base:
            return f"the lane's notes are in your checkout; check out {site.base} first"
        case "undo":
            return why_not_undo(survey.record.run(signal.run))
        case "edit_task" if not signal.edit:
            return "it carries no edit; press e on the screen"
        case "reopen":
            return why_not_reopen(lane)
        case "resume" if lane.block and not (lane.history.hold or lane.crashed or resume_lifts_block(lane)):
            return f"the lane is blocked by {lane.block.path}; answer it, or remove that file"
        case "resume" if hold and hold.cause == "last_commit" and hold.since >= start_of_day(now):
            return "" if RESET in signal.values else hold.reason
        case "pause_after_current" | "drain" | "retire_loop":
            return why_unstoppable(lane, now)
        case "resume" if lane.files.pause and not (lane.pause_is_ours or hold or lane.crashed or request_of(lane)):
            cure = "edit" if lane.files.pause.path.endswith(".json") else "remove"
            return f"{lane.files.pause.path} pauses the lane, and we did not write it; {cure} that file"
        case "run_now" if lane.crashed:
            return "the lane has crashed; resume it"
    return ""


def resume_lifts_block(lane: Lane) -> bool:
    """Return whether a resume removes the block, which it does if we wrote it and the run budget is not spent."""
    return lane.block_is_ours and not lane.budget_spent


def nothing_to_decide(history: History, run: str) -> str:
    """Return why there is nothing to accept or reject, or "" if there is something."""
    if run and run not in history.candidates:
        return f"run {run} left no candidate that still waits"
    return "" if history.candidates or history.has_unlanded_work else "the lane has no unlanded work"


def why_not_undo(run: Run | None) -> str:
    """Return why the run cannot be undone, or "" if it can."""
    if run is None:
        return "name the run to undo"
    if run.verdict == "undone":
        return f"run {run.number} is undone already"
    if run.verdict == "candidate":
        return f"run {run.number} has not landed; reject its work instead"
    if run.verdict != "accepted":
        return f"run {run.number} has not landed"
    return "" if run.commits else f"run {run.number} landed no commit; `reopen` sets a done claim aside"


def why_not_reopen(lane: Lane) -> str:
    """Return why the lane cannot be reopened, or "" if it can."""
    if lane.files.claim is None:
        return "the lane does not claim to be done"
    if lane.history.candidates:
        return "its claim is part of work that awaits you; reject that"
    return "" if lane.files.task else "its task file is gone; begin a task with `loop-tui init --goal TEXT`"
