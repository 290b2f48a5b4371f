"""Decides which scheduled jobs a repository's lanes need, and when each starts."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lanes.cron import Cron, parse_cron
from lanes.errors import LoopError
from lanes.layouts import LAYOUTS
from lanes.site import Site
from lanes.survey import Survey
from lanes.text import one_line

TICK = "_tick"  # no lane can have this name
TICK_CRON = "2-57/5 * * * *"
FIRST_MINUTE, USUAL_STEP = 7, 12


class Job(NamedTuple):
    """One entry in a scheduler: a cron schedule and the lanes that it starts."""

    name: str  # the lane's name, or TICK_JOB
    lanes: tuple[str, ...]
    cron: Cron
    ticks: bool = False
    for_all: bool = False  # names no lane on its command line, so it also starts lanes added later

    def words(self, scheduler: str, timeout: float | None) -> list[str]:
        """Return the arguments for `loop-tui`. `--json` keeps the transcript out of the scheduler's log."""
        command = ["tick"] if self.ticks else ["run", "--once"]
        lanes = [] if self.for_all else [word for lane in self.lanes for word in ("--lane", lane)]
        limit = ["--timeout", f"{int(timeout // 60)}m"] if timeout else []
        return [*command, *lanes, *limit, "--json", "--scheduled", scheduler, self.cron.text]


def jobs_of(survey: Survey, site: Site, names: Sequence[str], *, shared_tick: bool) -> list[Job]:
    """Return the jobs for the named lanes. A lane gets the same minute whichever other lanes are named.

    With `shared_tick`, one job serves all lanes that are started by `tick` and have no schedule of their own.
    """
    specs = site.specs | site.on_demand
    own = {name: cron for name in specs if (cron := own_cron(survey, site, name))}
    builders = [name for name, spec in specs.items() if not spec.oversees]
    minutes = dict(zip(builders, staggered(len(builders)), strict=True))
    taken = {cron.minutes[0] for cron in own.values() if len(cron.minutes) == 1}
    for name in [name for name in builders if name not in own and minutes[name] in taken]:
        minutes[name] = _free_minute(minutes[name], {*taken, *minutes.values()})
    after_all = FIRST_MINUTE + USUAL_STEP * len(builders)
    overseers = _free_minute(after_all if after_all < 60 else 3, {*taken, *minutes.values()})

    jobs, ticked = [], []
    for name in names:
        if not re.fullmatch(r"[A-Za-z0-9][\w-]*", name, re.ASCII) or name not in specs:
            raise LoopError(
                f"`{one_line(name, 60)}` cannot be scheduled: name a whole lane, in letters, digits, - and _"
            )
        ticks = LAYOUTS[specs[name].layout].is_ticked
        if ticks and shared_tick and name not in own:
            ticked.append(name)
        else:
            usual = f"{minutes[name]} * * * *" if name in minutes else f"{overseers} */3 * * *"
            jobs.append(Job(name, (name,), own.get(name) or parse_cron(usual), ticks))
    if ticked:
        jobs.append(Job(TICK, tuple(ticked), parse_cron(TICK_CRON), ticks=True, for_all=not jobs))
    return jobs


def own_cron(survey: Survey, site: Site, lane: str) -> Cron | None:
    """Return the schedule that the settings or the layout's files give the lane, if any."""
    if lane in site.settings.lanes and (cron := site.settings.lanes[lane].cron):
        return cron
    spec = (site.specs | site.on_demand)[lane]
    return LAYOUTS[spec.layout].cron_of(survey.place(site, spec.layout), spec)


def staggered(count: int) -> list[int]:
    """Return `count` start minutes, spread over the hour.

    Minute 0 is never used, since everyone else's jobs start then. Lanes share a minute only if there are more than 59.
    """
    if FIRST_MINUTE + USUAL_STEP * (count - 1) < 60:
        return [FIRST_MINUTE + USUAL_STEP * index for index in range(count)]
    return [_within_hour(FIRST_MINUTE + index * 59 // count) for index in range(count)]


def _free_minute(wanted: int, taken: set[int]) -> int:
    return next((minute for step in range(59) if (minute := _within_hour(wanted + step)) not in taken), wanted)


def _within_hour(minute: int) -> int:
    """Wrap a minute into the range 1 to 59."""
    return (minute - 1) % 59 + 1
