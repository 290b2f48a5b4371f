"""Decides which scheduled jobs a repository's lanes need, and when each starts."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lanes.formats.cron import Cron, parse_cron
from lanes.layouts import LAYOUTS
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.util.errors import LoopError
from lanes.util.text import one_line

TICK_JOB = "_tick"  # no lane can have this name
TICK_CRON = "2-57/5 * * * *"
FIRST_MINUTE, STAGGER_MINUTES = 7, 12


class ScheduledJob(NamedTuple):
    """One entry in a scheduler: a cron schedule and the lanes that it starts."""

    name: str  # the lane's name, or TICK_JOB
    lanes: tuple[str, ...]
    cron: Cron
    runs_tick: bool = False
    for_all_lanes: bool = False  # names no lane on its command line, so it also starts lanes added later

    def arguments(self, scheduler: str, timeout: float | None) -> list[str]:
        """Return the arguments for `loop-tui`. `--json` keeps the transcript out of the scheduler's log."""
        command = ["tick"] if self.runs_tick else ["run", "--once"]
        lanes = [] if self.for_all_lanes else [word for lane in self.lanes for word in ("--lane", lane)]
        limit = ["--timeout", f"{int(timeout // 60)}m"] if timeout else []
        return [*command, *lanes, *limit, "--json", "--scheduled", scheduler, self.cron.text]


def plan_jobs(
    reader: RepoReader, repo_state: RepoState, names: Sequence[str], *, shared_tick: bool
) -> list[ScheduledJob]:
    """Return the jobs for the named lanes. A lane gets the same minute whichever other lanes are named.

    With `shared_tick`, one job serves all lanes that are started by `tick` and have no schedule of their own.
    """
    specs = repo_state.specs | repo_state.on_demand
    configured = {name: cron for name in specs if (cron := configured_cron(reader, repo_state, name))}
    work_lanes = [name for name, spec in specs.items() if not spec.is_control_lane]
    minutes = dict(zip(work_lanes, staggered_minutes(len(work_lanes)), strict=True))
    taken = {cron.minutes[0] for cron in configured.values() if len(cron.minutes) == 1}
    for name in [name for name in work_lanes if name not in configured and minutes[name] in taken]:
        minutes[name] = _free_minute(minutes[name], {*taken, *minutes.values()})
    after_all = FIRST_MINUTE + STAGGER_MINUTES * len(work_lanes)
    control_minute = _free_minute(after_all if after_all < 60 else 3, {*taken, *minutes.values()})

    jobs, ticked = [], []
    for name in names:
        if not re.fullmatch(r"[A-Za-z0-9][\w-]*", name, re.ASCII) or name not in specs:
            raise LoopError(
                f"`{one_line(name, 60)}` cannot be scheduled: name a whole lane, in letters, digits, - and _"
            )
        ticks = LAYOUTS[specs[name].layout].is_started_by_tick
        if ticks and shared_tick and name not in configured:
            ticked.append(name)
        else:
            default_cron = f"{minutes[name]} * * * *" if name in minutes else f"{control_minute} */3 * * *"
            jobs.append(ScheduledJob(name, (name,), configured.get(name) or parse_cron(default_cron), ticks))
    if ticked:
        jobs.append(
            ScheduledJob(TICK_JOB, tuple(ticked), parse_cron(TICK_CRON), runs_tick=True, for_all_lanes=not jobs)
        )
    return jobs


def configured_cron(reader: RepoReader, repo_state: RepoState, lane: str) -> Cron | None:
    """Return the schedule that the settings or the layout's files give the lane, if any."""
    if lane in repo_state.settings.lanes and (cron := repo_state.settings.lanes[lane].cron):
        return cron
    spec = (repo_state.specs | repo_state.on_demand)[lane]
    return LAYOUTS[spec.layout].cron_schedule(reader.layout_context(repo_state, spec.layout), spec)


def staggered_minutes(count: int) -> list[int]:
    """Return `count` start minutes, spread over the hour.

    Minute 0 is never used, since everyone else's jobs start then. Lanes share a minute only if there are more than 59.
    """
    if FIRST_MINUTE + STAGGER_MINUTES * (count - 1) < 60:
        return [FIRST_MINUTE + STAGGER_MINUTES * index for index in range(count)]
    return [_within_hour(FIRST_MINUTE + index * 59 // count) for index in range(count)]


def _free_minute(wanted: int, taken: set[int]) -> int:
    return next((minute for step in range(59) if (minute := _within_hour(wanted + step)) not in taken), wanted)


def _within_hour(minute: int) -> int:
    """Wrap a minute into the range 1 to 59."""
    return (minute - 1) % 59 + 1
