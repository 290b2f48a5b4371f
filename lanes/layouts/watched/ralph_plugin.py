"""Reads the state file of Claude Code's Ralph plugin, which repeats one prompt inside an interactive session."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from lanes.model.types import RunCount, Task, WatchedLane
from lanes.state.external_processes import ExternalProcess
from lanes.util.errors import FileError
from lanes.util.files import FileCache
from lanes.util.text import alnum_key, first_line, one_line
from lanes.util.times import parse_timestamp

NAME, PATH = "ralph-plugin", ".claude/ralph-loop.local.md"

_FRONT_MATTER = re.compile(r"\s*+---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_CLOCK_TOLERANCE = 2  # seconds: `started_at` has no fraction, and a process's start time is approximate


class LoopState(Struct, frozen=True):
    """What the state file says."""

    is_active: bool
    iteration: int
    limit: int  # 0 for none
    started: float | None
    task: Task


def read_lane(root: Path, cache: FileCache, processes: Sequence[ExternalProcess]) -> WatchedLane | None:
    """Return the plugin's loop as a lane, or None if the repository has none. Raises FileError.

    The file is often left behind, or committed, while it says `active`. So the lane is running only while a session
    that is older than the loop works in the repository.
    """
    if (loop := cache.read(root, PATH, parse_state)) is None:
        return None
    count = RunCount(loop.iteration, loop.limit) if loop.limit else None
    if loop.is_active and any(_may_run_loop(root, each, loop) for each in processes):
        reason = f"iteration {loop.iteration}, in a Claude Code session"
        return WatchedLane(NAME, PATH, "running", reason, loop.task, count, loop.started)
    reason = f"left at iteration {loop.iteration}; " + ("its session is not seen" if loop.is_active else "not active")
    return WatchedLane(NAME, PATH, "idle", reason, loop.task, count)


def parse_state(text: str, name: str) -> LoopState:
    """Parse the state file. Like the plugin, read it by lines: it writes a promise unescaped, which YAML may refuse."""
    if (found := _FRONT_MATTER.match(text)) is None:
        raise FileError(name, "expected front matter with `iteration:`" if text.strip() else "is empty")
    rows = (line.partition(":") for line in found[1].split("\n"))
    fields = {alnum_key(key): value.strip().strip("\"'") for key, _, value in rows if not key.lstrip().startswith("#")}
    iteration, limit = fields.get("iteration", ""), fields.get("maxiterations", "").replace("null", "") or "0"
    if not all(re.fullmatch(r"[0-9]{1,9}", each) for each in (iteration, limit)):
        raise FileError(name, "`iteration` and `max_iterations` must be numbers")
    prompt, promise = found[2].strip(), fields.get("completionpromise", "")
    task = Task(
        title=first_line(prompt).lstrip("# ") or "Ralph loop",
        goal=prompt,
        done_when=() if promise in ("", "null") else (f"The agent says <promise>{one_line(promise)}</promise>",),
    )
    is_active = fields.get("active", "true").lower() in ("true", "yes")
    return LoopState(is_active, int(iteration), int(limit), parse_timestamp(fields.get("startedat", "")), task)


def _may_run_loop(root: Path, process: ExternalProcess, loop: LoopState) -> bool:
    is_claude = process.program == "claude" or not {"claude", "claude-code"}.isdisjoint(
        Path(process.script_argv[0]).parts[-3:-1]
    )
    if not (is_claude and loop.started and process.works_in(root)):
        return False
    session_start = process.start_time()
    return session_start is not None and session_start <= loop.started + _CLOCK_TOLERANCE
