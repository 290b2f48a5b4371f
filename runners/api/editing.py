"""The queries and requests for editing a task, opening a workspace, previewing a prompt and adding a lane."""

from lanes.model.worker_names import worker_label
from lanes.reader.repo_reader import RepoReader
from lanes.record.facts import Signal
from lanes.util.errors import LoopError
from lanes.util.masking import mask_added
from lanes.views.dialogs import NewLanePreview, TaskText, WorkspaceInfo
from lanes.views.snapshot import Reply
from runners.api.base import Query, Request
from runners.api.lanes import SendSignal
from runners.commands.add_lane import add_lane, preview_new_lane
from runners.doctor.prompt_preview import next_prompt
from runners.signals.task_drafts import TaskEdit, current_task_text


class GetTaskText(Query[TaskText], frozen=True):
    """Asks for the newest version of the lane's task file."""

    def answer(self, reader: RepoReader, now: float) -> TaskText:
        worker = reader.read_named_worker(self.lane)
        if (data := current_task_text(reader.repo, reader.read_repo(), worker)) is None:
            raise LoopError(f"{self.lane} has no {worker.spec.paths.task}; start it to give it a task")
        return TaskText(worker.spec.paths.task, data)


class EditTask(Request, frozen=True):
    """Saves the operator's edit of the task file, and signals the lane to apply it."""

    before: bytes
    after: bytes

    def execute(self, reader: RepoReader, now: float) -> list[Reply]:
        name = TaskEdit(self.before, mask_added(self.before, self.after)).save(reader.repo)
        return SendSignal(self.lane, Signal("edit_task", edit=name)).execute(reader, now)


class GetWorkspaceInfo(Query[WorkspaceInfo], frozen=True):
    """Asks for the folder of the lane's workspace, and who is working there."""

    def answer(self, reader: RepoReader, now: float) -> WorkspaceInfo:
        repo_state, worker = reader.read_repo(), reader.read_named_worker(self.lane)
        kind = worker.settings.workspace_kind
        folder = kind.folder(reader.repo.root, reader.repo.workspaces_dir, worker.name)
        if not folder.is_dir():
            if worker.spec.is_item:
                raise LoopError(f"{worker_label(self.lane)} has a workspace only from its first run until it lands")
            raise LoopError(f"{self.lane} has no workspace yet; its first run makes one")
        runs = (run for each in repo_state.histories.values() for run in each.open_runs.values())
        used_by = next(
            (f"Run {run.number} of {worker_label(run.lane, run.item)}" for run in runs if run.workdir == str(folder)),
            None,
        )
        has_external_runner = not kind.is_private and (worker.external_runner(now) or worker.other_runner_process)
        if has_external_runner and not used_by:
            used_by = "Another runner's agent"
        return WorkspaceInfo(str(folder), used_by)


class GetNextPrompt(Query[str], frozen=True):
    """Asks for the prompt that the lane's next run would get."""

    def answer(self, reader: RepoReader, now: float) -> str:
        return next_prompt(reader, self.lane)


class GetNewLanePreview(Query[NewLanePreview], frozen=True):
    """Asks what adding a lane would do."""

    def answer(self, reader: RepoReader, now: float) -> NewLanePreview:
        return preview_new_lane(reader, now)


class AddLane(Request, frozen=True):
    """Adds a lane named `lane`, and commits its files."""

    goal: str
    check: str = ""

    def execute(self, reader: RepoReader, now: float) -> list[Reply]:
        return [Reply(f"{self.lane}: {add_lane(reader, self.lane, self.goal, self.check, now)}")]
