"""Writes prompts for Claude Code's cloud routines.

loop-tui does not run there, so each prompt asks the agent to do what a supervisor would.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NoReturn

from lanes.layouts import LAYOUTS
from lanes.state.worker import LOCK_FRESH_FOR, Worker
from lanes.util.errors import UsageError
from lanes.util.text import one_line
from lanes.util.times import format_duration
from runners.execution.prompts.text import fenced, format_globs, join_sections
from runners.schedulers.base import Scheduler, SchedulerConfig
from runners.schedulers.jobs import ScheduledJob

MAX_WORK_SECONDS = 40 * 60  # so that an hourly run is over before the next


class ClaudeRoutines(Scheduler):
    """Generates a prompt for each lane. The operator creates the routines, so it cannot install or remove them."""

    name = "routine"
    supported_options = ()

    def lanes_to_schedule(self) -> list[str]:
        return super().lanes_to_schedule() + ([] if self.options.lanes else list(self.repo_state.on_demand))

    def configs(self) -> list[SchedulerConfig]:
        return [
            SchedulerConfig(f"routine {self._project_name} {job.name}, at {job.cron.text}", self._prompt(job))
            for job in self.jobs
        ]

    def install(self) -> NoReturn:
        raise UsageError(
            "routines are made and removed in Claude Code on the web; `schedule routine` prints the prompts"
        )

    def remove(self) -> NoReturn:
        self.install()

    def notes(self) -> Iterator[str]:
        yield f"make a routine of each prompt, with its schedule, and allow it to push to {self.repo_state.base}"
        yield "a routine runs without loop-tui: no budget, gate or signal binds it, and its runs read unverified"

    @cached_property
    def _project_name(self) -> str:
        return one_line(self.repo.root.name, 80).replace("`", "'")

    def _prompt(self, job: ScheduledJob) -> str:
        """Return the lane's prompt. It is pasted once, so it only names files and holds nothing that a run changes."""
        worker = self.reader.read_worker(
            self.repo_state, (self.repo_state.specs | self.repo_state.on_demand)[job.lanes[0]]
        )
        if worker.settings.opens_pull_requests:
            cause = "a routine pushes to the base, and only loop-tui follows the pull requests of `land: pr`"
            raise UsageError(f"lane {worker.name}: {cause}; try `schedule github`")
        if job.runs_tick or worker.spec.shares_checklist:
            kind = "a Looper lane" if job.runs_tick else "a lane with `workers`"
            cause = f"{kind} needs loop-tui to start each run, and a routine runs without loop-tui"
            raise UsageError(f"lane {worker.name}: {cause}; try `schedule github`")
        if len(job.cron.minutes) > 1:
            raise UsageError(f"lane {job.name}: a routine starts at most once an hour, and `{job.cron.text}` is more")
        layout = LAYOUTS[worker.spec.layout]
        guidance = layout.build_guidance(
            self.reader.layout_context(self.repo_state, layout.name), worker.spec, worker.settings
        )
        others = [name for name, spec in self.repo_state.specs.items() if not spec.is_control_lane]
        role = (
            f"the control run over the lanes {format_globs(others)}"
            if worker.spec.is_control_lane
            else f"one run of lane `{job.name}`"
        )
        opening = (
            f"You are {role} of an unattended loop in the repository `{self._project_name}`. "
            "Nobody is watching, and nobody can reply during the run."
        )
        sections = {
            "Before all else": _bullet_list(*self._start_instructions(worker)),
            "What is yours to change": self._ownership_instruction(worker),
            "How to work": guidance.method,
            "Set-up": fenced("\n".join(worker.setup)),
            "The checks": fenced("\n".join(worker.checks)),
            "What you see to yourself": _bullet_list(*self._landing_instructions(worker)),
        }
        return join_sections(opening, sections)

    def _start_instructions(self, worker: Worker) -> Iterator[str]:
        """Yield the instructions for starting: what to read, and when to stop without doing any work."""
        paths = worker.spec.paths
        yield f"Check out `{self.repo_state.base}` and pull. Read `CLAUDE.md`, if there is one, and `{paths.task}`."
        stops = [path for path in (*paths.blocked, *paths.done, paths.stop) if path and path != paths.task]
        yield f'If any of {format_globs(stops)} exists, reply "Nothing to do" and stop.'
        if paths.lock:
            fresh_for = format_duration(LOCK_FRESH_FOR)
            yield f"Do the same if `{paths.lock}` holds a time less than {fresh_for} ago. Never write it."
        if worker.files.task and worker.files.task.count:
            yield (
                f"If the `Run:` line of the task has reached its limit, write `{paths.blocked[0]}` with the question "
                '"run budget reached", commit, push and stop. Otherwise add 1 to its first figure.'
            )
        if not worker.spec.is_control_lane and (inputs := [path for path in paths.inputs if path != paths.task]):
            yield f"The operator and earlier runs may have left more for you in {format_globs(inputs)}."

    def _ownership_instruction(self, worker: Worker) -> str:
        """Return the instruction that says which paths the agent may change."""
        repo_state, spec = self.repo_state, worker.spec
        if spec.owns or spec.is_control_lane:
            allowed = [*spec.owns, *spec.paths.own_files, *repo_state.shared, *repo_state.path_rules(spec).common]
            text = f"Only {format_globs(allowed)}."
        elif others := [glob for other in repo_state.specs.values() for glob in other.owns]:
            text = f"Anything but what other lanes own: {format_globs(others)}."
        else:
            text = "Whatever the task needs."
        off_limits = (*worker.settings.forbidden, *worker.settings.never)
        if off_limits:
            text += f" Never touch or run {format_globs(off_limits)}."
        return text

    def _landing_instructions(self, worker: Worker) -> Iterator[str]:
        """Yield the instructions for committing, checking and pushing the work."""
        base = self.repo_state.base
        yield "No runner is here. What the text above leaves to one, do yourself, in the form that the files show."
        if len(self.repo_state.specs) > 1:
            yield "Other lanes work beside you. Read the messages to this lane in their notes before you begin."
        yield f"End every commit message with the trailer `Lane: {worker.name}`."
        yield (
            f"Before each push, run `git pull --rebase` and then the checks. Push to `{base}` only what passes, never "
            "by force and to no other branch. Never weaken, skip or delete a test to get it to pass."
        )
        work_seconds = min(MAX_WORK_SECONDS, worker.settings.wrap_up_after)
        yield f"Wrap up after {format_duration(work_seconds)}. What you have not pushed is lost."
        yield "Publish nothing, spend no money, and commit no secret."


def _bullet_list(*points: str) -> str:
    return "\n".join(f"- {point}" for point in points)


ADAPTER = ClaudeRoutines
