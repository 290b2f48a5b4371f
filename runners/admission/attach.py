"""Decides whether the operator can open a worker's conversation, and which supervisor serves it."""

from lanes.record.facts import StartOptions
from lanes.record.histories.worker import WorkerHistory
from lanes.settings.agent import AgentSettings
from lanes.settings.agent_programs import AGENT_PROGRAMS
from lanes.state.items import LaneItems
from lanes.state.planning import is_planner_at_work, needs_first_plan
from lanes.state.worker import Worker
from lanes.util.text import format_names
from runners.admission.rules import runs_items


def can_converse(agent: AgentSettings) -> bool:
    """Return whether we know how to open this agent's sessions."""
    return not agent.command and AGENT_PROGRAMS[agent.use].has_conversations


def why_not_attach(worker: Worker, now: float) -> str | None:
    """Return why the worker's conversation cannot be opened, or None if it can."""
    history, files, work = worker.history, worker.files, worker.history.workspace
    if not worker.settings.workspace_kind.is_private:
        return "`attach` does not work with `workspace: in-place`; set `workspace: worktree`"
    if worker.spec.is_item and (reason := _why_not_item(worker)):
        return reason
    if runs_items(worker):
        return "each item has a conversation of its own; select one, or name it with --item"
    if not can_converse(worker.settings.agent):
        able = format_names([name for name, program in AGENT_PROGRAMS.items() if program.has_conversations])
        agent = "an agent with its own `command`" if worker.settings.agent.command else worker.settings.agent.use
        return f"`attach` works with {able}, but not with {agent}; use `steer` to send it a message"
    if files.problem:
        return files.problem
    if files.task is None or files.task.unfilled:
        return "the lane has no task yet; give it one with `loop-tui init --goal TEXT`"
    if needs_first_plan(worker) or is_planner_at_work(worker):
        return "the lane has no approved plan yet; see `loop-tui plan`"
    if files.claim and not (history.candidates or history.has_unlanded_work or history.open_runs):
        return "the lane says that it is done; `reopen` it first"
    if history.host and (worker.is_supervised or (work and work.is_on_other_host and work.withheld)):
        return f"its work is on {history.host}; attach there, or drain it first"
    if runner := worker.external_runner(now):
        return f"{runner.reason}; stop that first"
    return None


def _why_not_item(worker: Worker) -> str | None:
    if (item := worker.item) is None:
        return "the plan has no such item"
    if item.done:
        return f"{item.id} has landed, and its workspace is gone; `revise --item {item.id} TEXT` adds a follow-up"
    if worker.history.item_history.is_skipped:
        return f"{item.id} is skipped; `item retry {item.id}` brings it back"
    if item.id in worker.items_taken:
        return f"another lane has taken {item.id}"
    dependencies = LaneItems(worker).dependencies_of(item.id)
    is_begun = worker.history.has_unlanded_work or worker.history.open_runs
    return f"{item.id} has not begun, and {dependencies.reason}" if dependencies.unmet and not is_begun else None


def must_stop_for_conversation(history: WorkerHistory, options: StartOptions, *, is_item: bool) -> bool:
    """Return whether this supervisor of an item must stop, so that the one which `attach` starts can take over.

    In its lane's process, a conversation would take a slot from the other items, and prevent a restart of the lane.
    """
    attach = history.live_attach
    return is_item and attach is not None and attach.id != options.attach
