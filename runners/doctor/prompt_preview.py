"""Builds the prompt that a lane's next run would get, without writing anything."""

from lanes.layouts import LAYOUTS
from lanes.reader.repo_reader import RepoReader
from lanes.record.history import MESSAGE_SIGNALS
from lanes.util.errors import LoopError
from runners.budget.grant import lease_for
from runners.context.coordinator import coordinator_for
from runners.context.worker_context import WorkerContext
from runners.execution.assignment import build_assignment, lessons_for, prompt_for
from runners.execution.hook_config import lesson_triggers
from runners.process.clock import Clock
from runners.workspace.lane_worktree import WorktreeWorkspace


class _ReadOnlyContext(WorkerContext):
    """A context that reads a lane as its supervisor would. It has no wakeup pipe or lock, so it cannot act."""

    def __init__(self, reader: RepoReader, name: str) -> None:
        self.reader, self.record, self.repo, self.clock = reader, reader.record, reader.repo, Clock()
        self.repo_state, self.worker = reader.read_repo(), reader.read_named_worker(name)
        self.spec, self.name, self.layout = self.worker.spec, self.worker.name, LAYOUTS[self.worker.spec.layout]
        self.coordinator = coordinator_for(self)


def next_prompt(reader: RepoReader, name: str) -> str:
    """Return the prompt for the lane's next run.

    It lacks what is known only once the workspace is prepared: a conflict, a failed set-up, or the trigger that fired.
    """
    context = _ReadOnlyContext(reader, name)
    worker = context.worker
    if worker.files.task is None:
        raise LoopError(worker.files.problem or f"{name} has no task, and so no prompt")
    folder, branch = WorktreeWorkspace(reader.repo, worker.spec).path, worker.spec.branch
    if worker.settings.in_place:
        folder, branch = reader.repo.root, context.repo_state.base or ""
    lease, messages = lease_for(worker, is_attempt=True), worker.history.pending_signals(*MESSAGE_SIGNALS)
    assignment = build_assignment(context, folder, "", lease, context.guidance(), messages)
    lessons = lessons_for(assignment, lesson_triggers(reader.read_lessons()[0]), worker.history.failure)
    return prompt_for(context, assignment, branch, lessons, fix_first=worker.history.failure, trigger_reason="")
