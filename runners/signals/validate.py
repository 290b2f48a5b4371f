"""Finds the reasons to refuse a signal that are already known when it is sent."""

from lanes.model.conversation import IN_CONVERSATION
from lanes.model.worker_names import lane_of
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import Signal
from lanes.record.histories.worker import DECISION_SIGNALS, WorkerHistory
from lanes.record.run import Run
from lanes.record.signals.types import Recipient
from lanes.record.signals.values import RESET_KEY
from lanes.settings.agent import AgentSettings
from lanes.settings.agent_programs import AGENT_PROGRAMS
from lanes.settings.values import suggestion
from lanes.state.items import LaneItems
from lanes.state.planning import find_proposal, is_planner_at_work, planner_requests
from lanes.state.pull_requests import parent_pull_request
from lanes.state.status import pending_hold_text
from lanes.state.worker import Worker
from lanes.util.text import first_line, format_names
from lanes.util.times import start_of_day
from runners.admission.attach import why_not_attach
from runners.admission.missing_sandbox import MISSING_SANDBOX, is_sandbox_missing
from runners.admission.no_reward import why_not_resume
from runners.sandbox.policy import is_wanted
from runners.signals.stop_files import why_unstoppable


def why_refused(reader: RepoReader, worker: Worker, signal: Signal, now: float) -> str | None:
    """Return why the signal must be refused, or None if it may be sent."""
    if reason := _why_not_applicable(reader, worker, signal, now):
        return reason
    supervisor = worker.history.supervisor if worker.is_supervised else None
    if signal.no_sandbox and supervisor and is_wanted(worker.settings, supervisor.options):
        return "the lane is running in the sandbox; drain it first"
    return MISSING_SANDBOX if lacks_sandbox(worker, signal) and not signal.no_sandbox else None


def lacks_sandbox(worker: Worker, signal: Signal) -> bool:
    """Return whether the signal would start a supervisor that needs the sandbox, on a kernel that has none.

    A decision runs checks, or git with the workspace's filters. It has the sandbox if the lane's last start had it.
    """
    starts_one = (signal.name in DECISION_SIGNALS or goes_to_planner(worker, signal)) and not worker.is_supervised
    return starts_one and is_sandbox_missing(worker.settings, worker.history_of_lane.local_options)


def goes_to_planner(worker: Worker, signal: Signal) -> bool:
    """Return whether the signal is a `replan` that the planner answers, and not the lane's next run."""
    has_planner = signal.for_planner or worker.checklist or worker.spec.is_planned_first
    return signal.name == "replan" and bool(has_planner)


def _why_not_applicable(reader: RepoReader, worker: Worker, signal: Signal, now: float) -> str | None:
    hold = worker.history.hold
    if signal.run and not ((run := reader.record.run(signal.run)) and _is_run_of(worker, run, signal)):
        return f"the {'item' if worker.spec.is_item else 'lane'} has no run {signal.run}"
    if worker.history.live_attach and signal.name in (*DECISION_SIGNALS, "skip_item"):
        return f"{IN_CONVERSATION}; leave that first"
    if signal.name == "attach" and (reason := why_not_attach(worker, now)):
        return reason
    if reason := _why_not_for_item(worker, signal):
        return reason
    if worker.history.is_retired and not signal.declared.allowed_when_retired:
        return "the lane is retired"
    if signal.declared.takes_refund and not worker.spec.is_item:
        base = reader.repo.git.resolve(f"refs/heads/{reader.read_repo().base}") if worker.settings.resume_when else None
        if reason := why_not_resume(worker, signal, base):
            return reason
    match signal.name:
        case "change_bridge_target":
            kind = "metric" if "metric" in signal.values else "surface"
            known = list(worker.metrics if kind == "metric" else worker.surfaces)
            advice = f"; {suggestion(signal.values[kind], known)}" if known else ""
            return None if signal.values[kind] in known else f"the lane has no {kind} `{signal.values[kind]}`{advice}"
        case "answer" if not worker.block:
            return f"the {'item' if worker.spec.is_item else 'lane'} has asked nothing; `steer` sends it a message"
        case "answer" if worker.block and signal.question != first_line(worker.block.question):
            return f"it asks something else by now: {first_line(worker.block.question)}"
        case "accept" | "verify" if (work := worker.history.workspace) and work.is_on_other_host and work.withheld:
            return f"its latest work is on {worker.history.host} alone ({work.withheld}); decide there"
        case "edit_task" if worker.is_supervised and worker.history.host:
            return f"it runs on {worker.history.host}; commit and push your edit, or drain it first"
        case "accept" if worker.history.open_runs and not worker.history.candidates:
            return "nothing is ready for review; wait for the run in flight to end"
        case "reject" | "undo" if not worker.settings.workspace_kind.is_private and (
            other := worker.runner_process or worker.other_runner_process
        ):
            return f"a revert would change the checkout under {other.command} (pid {other.pid}); stop that first"
        case "revise":
            return why_not_revise(worker, worker.history, signal.run)
        case "accept" | "reject" if not (worker.has_crashed and signal.name == "reject"):
            too_early = why_not_accept_yet(worker) if signal.name == "accept" else None
            return why_not_decide(worker.history, signal.run) or too_early
        case "undo" if not (
            worker.settings.workspace_kind.copies_loop_files or (repo_state := reader.read_repo()).on_base
        ):
            return f"the lane's notes are in your checkout; check out {repo_state.base} first"
        case "undo":
            return why_not_undo(reader.record.run(signal.run))
        case "edit_task" if not signal.edit:
            return "it carries no edit; press e on the screen"
        case "replan" if signal.for_planner:
            return why_not_plan(worker) or (
                why_not_change_proposal(worker, signal.proposal, may_wait=True) if signal.proposal else None
            )
        case "drop_plan" if not signal.proposal:
            return None if planner_requests(worker) or is_planner_at_work(worker) else "the planner is not at work"
        case "approve_plan" | "drop_plan":
            return why_not_change_proposal(worker, signal.proposal)
        case "reopen":
            return why_not_reopen(worker)
        case "resume" if worker.block and not (worker.history.hold or worker.has_crashed or resume_lifts_block(worker)):
            return f"the lane is blocked by {worker.block.path}; answer it, or remove that file"
        case "resume" if hold and hold.cause == "last_commit" and hold.since >= start_of_day(now):
            return None if RESET_KEY in signal.values else hold.reason
        case _ if signal.declared.writes_stop_file:
            return why_unstoppable(worker, now)
        case "resume" if worker.files.pause and not (
            worker.pause_is_ours or hold or worker.has_crashed or pending_hold_text(worker)
        ):
            remedy = "edit" if worker.files.pause.path.endswith(".json") else "remove"
            return f"{worker.files.pause.path} pauses the lane, and loop-tui did not write it; {remedy} that file"
        case "run_now" if worker.has_crashed:
            return "the lane has crashed; resume it"
    return None


def _is_run_of(worker: Worker, run: Run, signal: Signal) -> bool:
    return worker.name in ((run.lane, lane_of(run.lane)) if signal.name == "cancel" else (run.lane,))


def _why_not_for_item(worker: Worker, signal: Signal) -> str | None:
    """Return why the signal does not fit the worker's item, or needs an item and has none."""
    item, history = worker.item, worker.history
    if not worker.spec.is_item and not (item and signal.declared.recipient is Recipient.ITEM):
        in_flight = [run for each in worker.worker_histories for run in each.open_runs]
        if signal.name == "cancel" and signal.run and not history.open_runs and in_flight:
            return "that run had already ended; the later ones are untouched"
        return "name the item" if signal.declared.recipient is Recipient.ITEM else None
    if signal.name in ("undo", "accept", "reject", "revise", "verify") or worker.files.problem:
        return None
    if item is None:
        return None if signal.name in ("cancel", "resume") else "the plan has no such item"
    if item.done and not history.supervisor:
        return f"{item.id} has landed; undo it to take it back"
    if history.item_history.is_skipped and signal.name not in ("retry_item", "use_model"):
        return f"{item.id} is skipped; retry it to bring it back"
    if signal.name in ("retry_item", "cancel") and history.has_finished_item and not (worker.block or history.hold):
        state = "ready for review" if history.awaits_operator else "finished"
        return f"{item.id} is {state}; accept it, reject it or request changes"
    if signal.name == "use_model" and signal.text.strip() and not takes_model(worker.settings.agent):
        return "the lane's agent takes no `model`"
    return None


def why_not_plan(worker: Worker) -> str | None:
    """Return why the planner cannot work on the lane, or None if it can."""
    files, path = worker.files, worker.spec.paths.task
    if not worker.settings.workspace_kind.allows_workers:
        return "the planner does not work with `workspace: in-place`; set `workspace: worktree`"
    if files.problem:
        return files.problem
    if files.task is None or files.task.unfilled:
        return f"{path} has no goal to plan for; give it one with `loop-tui init --goal TEXT`"
    return "the lane says that it is done; reopen it, or begin a new task" if files.claim else None


def why_not_change_proposal(worker: Worker, proposal: str, *, may_wait: bool = False) -> str | None:
    """Return why the operator can no longer decide on this proposal. `may_wait` lets the planner be at work on it."""
    if find_proposal(worker, proposal) is None:
        return "that proposal has been decided or replaced meanwhile"
    if any(sent.signal.proposal == proposal for sent in worker.history.pending_signals("approve_plan")):
        return "that proposal is approved already"
    is_revised = any(sent.signal.proposal == proposal for sent in planner_requests(worker))
    return "the planner is changing that proposal" if is_revised and not may_wait else None


def takes_model(agent: AgentSettings) -> bool:
    return not agent.command and "model" in AGENT_PROGRAMS[agent.use].keys


def why_not_accept_yet(worker: Worker) -> str | None:
    """Return why an item's work cannot be accepted before that of the items it depends on, or None if it can."""
    items = LaneItems(worker)
    if worker.item and worker.history.awaits_operator and parent_pull_request(items, worker.item.id):
        return None  # it is only pushed, on top of that

    def is_on_its_way(item_id: str) -> bool:
        history = items.history_of(item_id)
        is_cleared = history.has_finished_item and list(history.candidates.values())[-1].cleared
        is_accepted = history.pending_signals("accept") or is_cleared
        return bool(is_accepted and all(map(is_on_its_way, items.open_needs(item_id))))

    first = [each for each in (items.open_needs(worker.item.id) if worker.item else ()) if not is_on_its_way(each)]
    return f"it depends on {format_names(first)}, which must land first" if first else None


def resume_lifts_block(worker: Worker) -> bool:
    """Return whether a resume removes the block, which it does if we wrote it and the run budget is not spent."""
    return worker.block_is_ours and not worker.is_run_budget_spent


def why_not_decide(history: WorkerHistory, run: str) -> str | None:
    """Return why there is nothing to accept or reject, or None if there is something."""
    if run and run not in history.candidates:
        return f"run {run} has no change that is ready for review"
    return None if history.candidates or history.has_unlanded_work else "the lane has no work to accept or reject"


def why_not_revise(worker: Worker, history: WorkerHistory, run: str) -> str | None:
    """Return why the operator cannot ask for changes to the worker's held work, or None if they can."""
    if worker.settings.workspace_kind.commits_to_base:
        return "`revise` does not work with `workspace: in-place`; set `workspace: worktree`"
    if history.review.is_revising and not history.candidates:
        return "it has yet to finish your earlier comments; wait, or send it a message"
    if not history.candidates:
        return "none of its work waits for your review; to comment on work that has landed, name its run"
    return why_not_decide(history, run)


def why_not_undo(run: Run | None) -> str | None:
    """Return why the run cannot be undone, or None if it can."""
    if run is None:
        return "name the run to undo"
    if run.verdict == "undone":
        return f"run {run.number} is undone already"
    if run.merged:
        return f"run {run.number} was merged as pull request #{run.merged.number}; revert that on the forge"
    if run.verdict == "candidate":
        return f"run {run.number} has not landed; reject its work instead"
    if run.verdict != "accepted":
        return f"run {run.number} has not landed"
    return None if run.commits else f"run {run.number} landed no commit; if the lane is not done, reopen it"


def why_not_reopen(worker: Worker) -> str | None:
    """Return why the lane cannot be reopened, or None if it can."""
    if worker.files.claim is None:
        return "the lane does not claim to be done"
    if worker.history.candidates:
        return "its last change is still ready for review; reject that instead"
    return None if worker.files.task else "its task file is gone; begin a task with `loop-tui init --goal TEXT`"
