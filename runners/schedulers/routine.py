"""Writes prompts for Claude Code's cloud routines.

loop-tui does not run there, so each prompt asks the agent to do what a supervisor would.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NoReturn

from lanes.errors import UsageError
from lanes.lane import LOCK_FRESH_FOR, Lane
from lanes.layouts import LAYOUTS
from lanes.text import one_line
from lanes.times import span
from runners.prompt_text import document, globs, quoted
from runners.schedulers.base import Document, Scheduler
from runners.schedulers.jobs import Job

WORK_FOR = 40 * 60  # so that an hourly run is over before the next


class Routine(Scheduler):
    """Generates a prompt for each lane. The operator creates the routines, so it cannot install or remove them."""

    name = "routine"
    options = ()

    def lanes(self) -> list[str]:
        return super().lanes() + ([] if self.wishes.lanes else list(self.site.on_demand))

    def documents(self) -> list[Document]:
        return [
            Document(f"routine {self._project} {job.name}, at {job.cron.text}", self._prompt(job)) for job in self.jobs
        ]

    def install(self) -> NoReturn:
        raise UsageError(
            "routines are made and removed in Claude Code on the web; `schedule routine` prints the prompts"
        )

    def remove(self) -> NoReturn:
        self.install()

    def notes(self) -> Iterator[str]:
        yield f"make a routine of each prompt, with its schedule, and allow it to push to {self.site.base}"
        yield "a routine runs without loop-tui: no budget, gate or signal binds it, and its runs read unverified"

    @cached_property
    def _project(self) -> str:
        return one_line(self.repo.root.name, 80).replace("`", "'")

    def _prompt(self, job: Job) -> str:
        """Return the lane's prompt. It is pasted once, so it only names files and holds nothing that a run changes."""
        lane = self.survey.lane(self.site, (self.site.specs | self.site.on_demand)[job.lanes[0]])
        if job.ticks or lane.spec.shares_checklist:
            raise UsageError(f"lane {lane.name}: only loop-tui can hand out its work; try `schedule github`")
        if len(job.cron.minutes) > 1:
            raise UsageError(f"lane {job.name}: a routine starts at most once an hour, and `{job.cron.text}` is more")
        layout = LAYOUTS[lane.spec.layout]
        guidance = layout.guidance(self.survey.place(self.site, layout.name), lane.spec, lane.policy)
        others = [name for name, spec in self.site.specs.items() if not spec.oversees]
        role = (
            f"the control run over the lanes {globs(others)}" if lane.spec.oversees else f"one run of lane `{job.name}`"
        )
        opening = (
            f"You are {role} of an unattended loop in the repository `{self._project}`. "
            "Nobody is watching, and nobody can reply during the run."
        )
        sections = {
            "Before all else": _points(*self._admission(lane)),
            "What is yours to change": self._ownership(lane),
            "How to work": guidance.method,
            "Set-up": quoted("\n".join(lane.setup)),
            "The checks": quoted("\n".join(lane.checks)),
            "What you see to yourself": _points(*self._landing(lane)),
        }
        return document(opening, sections)

    def _admission(self, lane: Lane) -> Iterator[str]:
        """Yield the instructions for starting: what to read, and when to stop without doing any work."""
        paths = lane.spec.paths
        yield f"Check out `{self.site.base}` and pull. Read `CLAUDE.md`, if there is one, and `{paths.task}`."
        stops = [path for path in (*paths.blocked, *paths.done, paths.stop) if path and path != paths.task]
        yield f'If any of {globs(stops)} exists, reply "Nothing to do" and stop.'
        if paths.lock:
            yield f"Do the same if `{paths.lock}` holds a time less than {span(LOCK_FRESH_FOR)} ago. Never write it."
        if lane.files.task and lane.files.task.count:
            yield (
                f"If the `Run:` line of the task has reached its limit, write `{paths.blocked[0]}` with the question "
                '"run budget reached", commit, push and stop. Otherwise add 1 to its first figure.'
            )
        if not lane.spec.oversees and (inputs := [path for path in paths.inputs if path != paths.task]):
            yield f"The operator and earlier runs may have left more for you in {globs(inputs)}."

    def _ownership(self, lane: Lane) -> str:
        """Return the instruction that says which paths the agent may change."""
        site, spec = self.site, lane.spec
        if spec.owns or spec.oversees:
            text = f"Only {globs([*spec.owns, *spec.paths.own, *site.shared, *site.territory(spec).common])}."
        elif others := [glob for other in site.specs.values() for glob in other.owns]:
            text = f"Anything but what other lanes own: {globs(others)}."
        else:
            text = "Whatever the task needs."
        off_limits = (*lane.policy.forbidden, *lane.policy.never)
        if off_limits:
            text += f" Never touch or run {globs(off_limits)}."
        return text

    def _landing(self, lane: Lane) -> Iterator[str]:
        """Yield the instructions for committing, checking and pushing the work."""
        base = self.site.base
        yield "No runner is here. What the text above leaves to one, do yourself, in the form that the files show."
        if len(self.site.specs) > 1:
            yield "Other lanes work beside you. Read the messages to this lane in their notes before you begin."
        yield f"End every commit message with the trailer `Lane: {lane.name}`."
        yield (
            f"Before each push, run `git pull --rebase` and then the checks. Push to `{base}` only what passes, never "
            "by force and to no other branch. Never weaken, skip or delete a test to get it to pass."
        )
        yield f"Wrap up after {span(min(WORK_FOR, lane.policy.wrap_up_after))}. What you have not pushed is lost."
        yield "Publish nothing, spend no money, and commit no secret."


def _points(*points: str) -> str:
    return "\n".join(f"- {point}" for point in points)
