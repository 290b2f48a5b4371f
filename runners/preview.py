"""Builds the prompt that a lane's next run would get, without writing anything."""

from lanes.errors import LoopError
from lanes.history import MESSAGES
from lanes.layouts import LAYOUTS
from lanes.survey import Survey
from runners.assignment import draw_up, lessons_for, prompt_for
from runners.briefing import cues_of
from runners.broker import lease_for
from runners.clock import Clock
from runners.duty import Duty
from runners.tenure import tenure_of
from runners.workspace import Workspace


class _Onlooker(Duty):
    """A context that reads a lane as its supervisor would. It has no wakeup pipe or lock, so it cannot act."""

    def __init__(self, survey: Survey, name: str) -> None:
        self.survey, self.record, self.repo, self.clock = survey, survey.record, survey.repo, Clock()
        self.site, self.lane = survey.site(), survey.named(name)
        self.spec, self.name, self.layout = self.lane.spec, self.lane.name, LAYOUTS[self.lane.spec.layout]
        self.tenure = tenure_of(self)


def next_prompt(survey: Survey, name: str) -> str:
    """Return the prompt for the lane's next run.

    It lacks what is known only once the workspace is prepared: a conflict, a failed set-up, or the trigger that fired.
    """
    duty = _Onlooker(survey, name)
    lane = duty.lane
    if lane.files.task is None:
        raise LoopError(lane.files.problem or f"{name} has no task, and so no prompt")
    folder, branch = Workspace(survey.repo, lane.spec).path, lane.spec.branch
    if lane.policy.in_place:
        folder, branch = survey.repo.root, duty.site.base or ""
    lease, messages = lease_for(lane, is_attempt=True), lane.history.pending(*MESSAGES)
    given = draw_up(duty, folder, "", lease, duty.guidance(), messages)
    lessons = lessons_for(given, cues_of(survey.lessons()[0]), lane.history.failure)
    return prompt_for(duty, given, branch, lessons, trouble=lane.history.failure, due="")
