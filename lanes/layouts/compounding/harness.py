"""Recognises the compounding loop's own runner, `loop run`, and infers its defaults."""

import os
import re
from pathlib import Path

from lanes.layouts.base import Habits, Place
from lanes.layouts.compounding.holds import SCHEDULE
from lanes.layouts.compounding.roster import beside, crons_in, name_of
from lanes.layouts.compounding.run_logs import CRON_LOG, RUNS
from lanes.model import LaneSpec
from lanes.neighbours import Neighbour
from lanes.pattern import Pattern

ROUTINE_PROMPT = "runners/routine/prompt.md"
# The second pattern is for workflows, which start no runner but give the agent a prompt that names the task file.
LAUNCH_LINE = (
    r"(?<![\w.-])(?:compounding-)?loop(?:@\S+)?[ \t]+run(?![\w-])"
    r"|(?i:(?:task file|run counter)\b[^\n]{0,20}\.ai/(?:lanes/[^/\n]{1,40}/)?task\.md)"
)

_PROGRAM = Pattern(r"(?:compounding-)?loop(?:\.[cm]?js|@\S+)?")
_LAUNCHERS = ("npx", "npx-cli.js", "npm", "npm-cli.js", "pnpm", "pnpx", "yarn", "bunx")
_HOUR = 3600.0


def runs_lane(root: Path, lane: LaneSpec, process: Neighbour) -> bool:
    """Return whether the process is `loop run` for this lane. Without `--lane`, it counts for every lane."""
    words = list(process.words)
    if words[0].startswith("npm "):  # npm rewrites its command line as a single argument
        words = " ".join(words).split()
    if Path(words[0]).name in _LAUNCHERS:
        rest = words[1:]
        while rest and (rest[0].startswith("-") or rest[0] in ("exec", "dlx")):
            rest = rest[2 if rest[0] in ("-p", "--package") else 1 :]
        words = rest
    if words[1:2] != ["run"] or not _PROGRAM.fullmatch(Path(words[0]).name) or not process.works_in(root):
        return False
    is_us = Path(os.path.realpath((process.cwd or root) / words[0])).name == "loop-tui"
    named = re.search(r" --lane[ =](\S+)", " ".join(words))
    is_meant = named is None or named[1].lower() == name_of(lane.paths)
    return is_meant and not is_us and not {"--dry-run", "--help", "-h"} & set(words)


def habits_of(place: Place, lane: LaneSpec) -> Habits | None:
    """Return the defaults of `loop run` for this lane, or None if the repository shows no sign of that runner."""
    crons = crons_in(place.root, place.cache)
    traces = (CRON_LOG, SCHEDULE, ROUTINE_PROMPT, beside(lane.paths, RUNS))
    if not crons and not any((place.root / name).exists() for name in traces):
        return None
    usual = 3 * _HOUR if lane.oversees else _HOUR
    return Habits(agent="claude", pushes=True, wait=_period(crons[lane.name]) if lane.name in crons else usual)


def _period(cron: str) -> float | None:
    """Return the seconds between the starts of a cron line that repeats evenly within a day, and otherwise None."""
    found = re.fullmatch(r"\*/(\d\d?) \* \* \* \*|\d\d? (?:\*|\*/(\d\d?)|(\d\d?)) \* \* \*", " ".join(cron.split()))
    if found is None:
        return None
    return int(found[1]) * 60 if found[1] else _HOUR * (24 if found[3] else int(found[2] or 1))
