"""Links and lists the iterations' log files, and matches them to the changelogs' entries."""

import os
import re
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from msgspec import structs

from lanes.model.types import PastRun
from lanes.util.files import make_folder

LOG_GLOB = "loop-????????-??????.log"

_NAME_FORMAT = "loop-%Y%m%d-%H%M%S.log"  # local time
_NAME_PATTERN = re.compile(r"loop-(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d)\.log")
_MAX_START_DELAY = 900  # seconds from the agent's launch to its call of start.sh


def link_log(folder: Path, log: Path, started: float) -> None:
    """Symlink a run's log into the folder where loop.sh keeps its own logs.

    A failure is ignored so that it does not affect the run. `doctor` reports a folder that cannot be written.
    """
    paths = (folder / datetime.fromtimestamp(started + offset).strftime(_NAME_FORMAT) for offset in count())
    with suppress(OSError):
        make_folder(folder)
        next(path for path in paths if not os.path.lexists(path)).symlink_to(log)


def logged_runs(root: Path, folder: str) -> list[PastRun]:
    """Return a PastRun for each log file, oldest first. There may be thousands, so each costs only one `stat`."""
    runs = []
    with suppress(OSError), os.scandir(root / folder) as files:
        for file in files:
            with suppress(ValueError, OverflowError, OSError):
                if (found := _NAME_PATTERN.fullmatch(file.name)) and file.is_file():
                    year, month, day, hour, minute, second = map(int, found.groups())
                    started = datetime(year, month, day, hour, minute, second).timestamp()
                    ended, path = max(started, file.stat().st_mtime), f"{folder}/{file.name}"
                    runs.append(PastRun(source=path, started=started, ended=ended, log=path, log_format="claude"))
    return sorted(runs, key=_start_time)


def merge_runs(logged: Sequence[PastRun], recorded: Sequence[PastRun]) -> list[PastRun]:
    """Combine each log with the iteration that began in it, and return all runs oldest first.

    An iteration's start is known only to the minute.
    """
    unmatched_logs, runs = sorted(logged, key=_start_time), []
    for run in sorted(recorded, key=_start_time):
        index = bisect_left(unmatched_logs, run.started, key=_start_time)
        if index < len(unmatched_logs) and unmatched_logs[index].started < run.started + 60:
            log = unmatched_logs.pop(index)
        elif index and unmatched_logs[index - 1].started >= run.started - _MAX_START_DELAY:
            log = unmatched_logs.pop(index - 1)
        else:
            runs.append(run)
            continue
        ended = run.ended and max(run.ended, log.started)
        runs.append(structs.replace(run, started=log.started, ended=ended, log=log.log, log_format=log.log_format))
    return sorted([*runs, *unmatched_logs], key=_start_time)


def _start_time(run: PastRun) -> float:
    return run.started
