"""Recognises the compounding loop's own runner, `loop run`, and infers its defaults."""

import os
import re
from pathlib import Path

from lanes.layouts.base import LayoutContext
from lanes.layouts.compounding.hold_files import SCHEDULE
from lanes.layouts.compounding.lane_discovery import in_lane_folder, name_in_files, read_cron_lines
from lanes.layouts.compounding.run_logs import CRON_LOG, RUNS_FILE
from lanes.layouts.shared.external_runner_defaults import ExternalRunnerDefaults
from lanes.model.types import LaneSpec
from lanes.state.external_processes import ExternalProcess

ROUTINE_PROMPT = "runners/routine/prompt.md"
# The second pattern is for workflows, which start no runner but give the agent a prompt that names the task file.
LAUNCH_LINE_PATTERN = (
    r"(?<![\w.-])(?:compounding-)?loop(?:@\S+)?[ \t]+run(?![\w-])"
    r"|(?i:(?:task file|run counter)\b[^\n]{0,20}\.ai/(?:lanes/[^/\n]{1,40}/)?task\.md)"
)

_PROGRAM = re.compile(r"(?:compounding-)?loop(?:\.[cm]?js|@\S+)?")
_LAUNCHERS = ("npx", "npx-cli.js", "npm", "npm-cli.js", "pnpm", "pnpx", "yarn", "bunx")
_HOUR = 3600.0


def runs_lane(root: Path, lane: LaneSpec, process: ExternalProcess) -> bool:
    """Return whether the process is `loop run` for this lane. Without `--lane`, it counts for every lane."""
    words = list(process.script_argv)
    if words[0].startswith("npm "):  # npm rewrites its command line as a single argument
        words = " ".join(words).split()
    if Path(words[0]).name in _LAUNCHERS:
        rest = words[1:]
        while rest and (rest[0].startswith("-") or rest[0] in ("exec", "dlx")):
            rest = rest[2 if rest[0] in ("-p", "--package") else 1 :]
        words = rest
    if words[1:2] != ["run"] or not _PROGRAM.fullmatch(Path(words[0]).name) or not process.works_in(root):
        return False
    is_loop_tui = Path(os.path.realpath((process.cwd or root) / words[0])).name == "loop-tui"
    named = re.search(r" --lane[ =](\S+)", " ".join(words))
    targets_lane = named is None or named[1].lower() == name_in_files(lane.paths)
    return targets_lane and not is_loop_tui and not {"--dry-run", "--help", "-h"} & set(words)


def external_runner_defaults(layout_context: LayoutContext, lane: LaneSpec) -> ExternalRunnerDefaults | None:
    """Return the defaults of `loop run` for this lane, or None if the repository shows no sign of that runner."""
    crons = read_cron_lines(layout_context.root, layout_context.cache)
    traces = (CRON_LOG, SCHEDULE, ROUTINE_PROMPT, in_lane_folder(lane.paths, RUNS_FILE))
    if not crons and not any((layout_context.root / name).exists() for name in traces):
        return None
    default_wait = 3 * _HOUR if lane.is_control_lane else _HOUR
    return ExternalRunnerDefaults(
        agent="claude", pushes=True, wait=_cron_period(crons[lane.name]) if lane.name in crons else default_wait
    )


def _cron_period(cron: str) -> float | None:
    """Return the seconds between the starts of a cron line that repeats evenly within a day, and otherwise None."""
    found = re.fullmatch(r"\*/(\d\d?) \* \* \* \*|\d\d? (?:\*|\*/(\d\d?)|(\d\d?)) \* \* \*", " ".join(cron.split()))
    if found is None:
        return None
    return int(found[1]) * 60 if found[1] else _HOUR * (24 if found[3] else int(found[2] or 1))
