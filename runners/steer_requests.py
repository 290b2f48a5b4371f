"""The queries and requests for editing a task, opening a workspace, previewing a prompt and adding a lane."""

from lanes.errors import LoopError
from lanes.facts import Signal
from lanes.steering import Prospect, TaskText, Whereabouts
from lanes.survey import Survey
from lanes.views import Reply
from runners.lane_requests import Send
from runners.requests import Query, Request


class TaskOf(Query[TaskText], frozen=True):
    """Asks for the newest version of the lane's task file."""

    def answer(self, survey: Survey, now: float) -> TaskText:
        from runners.task_drafts import newest_task

        lane = survey.named(self.lane)
        if (data := newest_task(survey.repo, survey.site(), lane)) is None:
            raise LoopError(f"{self.lane} has no {lane.spec.paths.task}; start it to give it a task")
        return TaskText(lane.spec.paths.task, data)


class EditTask(Request, frozen=True):
    """Saves the operator's edit of the task file, and signals the lane to apply it."""

    before: bytes
    after: bytes

    def carry_out(self, survey: Survey, now: float) -> list[Reply]:
        from runners.task_drafts import Edit

        name = Edit(self.before, self.after).save(survey.repo)
        return Send(self.lane, Signal("edit_task", edit=name)).carry_out(survey, now)


class WorkspaceOf(Query[Whereabouts], frozen=True):
    """Asks for the folder of the lane's workspace, and who is working there."""

    def answer(self, survey: Survey, now: float) -> Whereabouts:
        from runners.workspace import Workspace

        site, lane = survey.site(), survey.named(self.lane)
        folder = survey.repo.root if lane.policy.in_place else Workspace(survey.repo, lane.spec).path
        if not folder.is_dir():
            raise LoopError(f"{self.lane} has no workspace yet; its first run makes one")
        runs = (run for each in site.histories.values() for run in each.open_runs.values())
        busy = next((f"Run {run.number} of {run.lane}" for run in runs if run.workdir == str(folder)), "")
        is_theirs = lane.policy.in_place and (lane.rival(now) or lane.harness_beside)
        if is_theirs and not busy:
            busy = "Another runner's agent"
        return Whereabouts(str(folder), busy)


class PromptOf(Query[str], frozen=True):
    """Asks for the prompt that the lane's next run would get."""

    def answer(self, survey: Survey, now: float) -> str:
        from runners.preview import next_prompt

        return next_prompt(survey, self.lane)


class ProspectOf(Query[Prospect], frozen=True):
    """Asks what adding a lane would do."""

    def answer(self, survey: Survey, now: float) -> Prospect:
        from runners.new_lane import prospect

        return prospect(survey, now)


class AddLane(Request, frozen=True):
    """Adds a lane named `lane`, and commits its files."""

    goal: str
    check: str = ""

    def carry_out(self, survey: Survey, now: float) -> list[Reply]:
        from runners.new_lane import add_lane

        return [Reply(f"{self.lane}: {add_lane(survey, self.lane, self.goal, self.check, now)}")]
