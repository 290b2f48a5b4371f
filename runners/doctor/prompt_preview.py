"""Builds the prompt that a lane's next run would get, without writing anything."""

from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import StartOptions
from lanes.record.histories.worker import MESSAGE_SIGNALS
from lanes.state.planning import is_planner_requested, needs_first_plan, planner_requests, planners_proposal
from lanes.util.errors import LoopError
from runners.budget.grant import lease_for
from runners.context.worker_context import WorkerContext
from runners.execution.assignment import build_assignment, lessons_for, prompt_for
from runners.execution.hook_config import lesson_triggers
from runners.planning.current_plan import CurrentPlan
from runners.planning.prompt import build_planner_prompt
from runners.process.clock import Clock


def next_prompt(reader: RepoReader, name: str) -> str:
    """Return the prompt for the lane's next run.

    It lacks what is known only once the workspace is prepared: a conflict, a failed set-up, or the trigger that fired.
    """
    context = WorkerContext(reader, reader.read_named_worker(name).spec, StartOptions(), Clock())
    worker = context.worker
    if worker.files.task is None:
        raise LoopError(worker.files.problem or f"{name} has no task, and so no prompt")
    if is_planner_requested(worker) or needs_first_plan(worker):
        plan = CurrentPlan.read(reader, name, context.clock.now())
        requests = [sent.signal.text for sent in planner_requests(worker)]
        return build_planner_prompt(plan, context.guidance(), requests, planners_proposal(worker), None)
    kind, repo = worker.settings.workspace_kind, reader.repo
    folder = kind.folder(repo.root, repo.workspaces_dir, worker.name)
    branch = kind.branch(context.repo_state.base, worker.name) or ""
    lease, messages = lease_for(worker, is_attempt=True), worker.history.pending_signals(*MESSAGE_SIGNALS)
    assignment = build_assignment(context, folder, "", lease, context.guidance(), messages)
    lessons = lessons_for(assignment, lesson_triggers(reader.read_lessons()[0]), worker.history.failure)
    return prompt_for(context, assignment, branch, lessons, fix_first=worker.history.failure, trigger_reason="")
