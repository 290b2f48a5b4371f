"""What the operator asks in order to edit a task, enter a workspace, read a prompt or add a lane."""

from lanes.errors import LoopError
from lanes.facts import Signal
from lanes.steering import Prospect, TaskText, Whereabouts
from lanes.survey import Survey
from lanes.views import Reply
from runners.lane_requests import Send
from runners.requests import Query, Request


class TaskOf(Query[TaskText], frozen=True):
    def answer(self, survey: Survey, now: float) -> TaskText:
        from runners.task_drafts import newest_task

        lane = survey.named(self.lane)
        if (data := newest_task(survey.repo, survey.site(), lane)) is None:
            raise LoopError(f"{self.lane} has no {lane.spec.paths.task}; start it to give it a task")
        return TaskText(lane.spec.paths.task, data)


class EditTask(Request, frozen=True):
    before: bytes
    after: bytes

    def carry_out(self, survey: Survey, now: float) -> list[Reply]:
        from runners.task_drafts import Edit

        name = Edit(self.before, self.after).save(survey.repo)
        return Send(self.lane, Signal("edit_task", edit=name)).carry_out(survey, now)


class WorkspaceOf(Query[Whereabouts], frozen=True):
    def answer(self, survey: Survey, now: float) -> Whereabouts:
        from runners.workspace import Workspace

        site, lane = survey.site(), survey.named(self.lane)
        folder = survey.repo.root if lane.policy.in_place else Workspace(survey.repo, lane.spec).path
        if not folder.is_dir():
            raise LoopError(f"{self.lane} has no workspace yet; its first run makes one")
        runs = (run for each in site.histories.values() for run in each.open_runs.values())
        busy = next((f"Run {run.number} of {run.lane}" for run in runs if run.workdir == str(folder)), "")
        is_theirs = lane.policy.in_place and (lane.rival(now) or lane.harness_beside)
        return Whereabouts(str(folder), busy or "Another runner's agent" * bool(is_theirs))


class PromptOf(Query[str], frozen=True):
    def answer(self, survey: Survey, now: float) -> str:
        from runners.preview import next_prompt

        return next_prompt(survey, self.lane)


class ProspectOf(Query[Prospect], frozen=True):
    def answer(self, survey: Survey, now: float) -> Prospect:
        from runners.new_lane import prospect

        return prospect(survey, now)


class AddLane(Request, frozen=True):
    """`lane` is its name."""

    goal: str
    check: str = ""

    def carry_out(self, survey: Survey, now: float) -> list[Reply]:
        from runners.new_lane import add_lane

        return [Reply(f"{self.lane}: {add_lane(survey, self.lane, self.goal, self.check, now)}")]
