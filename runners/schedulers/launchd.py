"""Schedules lanes with launchd, on macOS."""

import os
import plistlib
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path

from lanes.formats.cron import DAYS, HOURS, MINUTES, MONTHS, WEEKDAYS, Cron
from lanes.util.errors import UsageError
from runners.schedulers.jobs import ScheduledJob
from runners.schedulers.local import FileScheduler, run_checked, run_unchecked

MAX_INTERVALS = 1000
EXIT_TIMEOUT = 120  # seconds in which to end a run and keep its work


class Launchd(FileScheduler):
    """Installs a launch agent for each job."""

    name = "launchd"
    suffixes = (".plist",)
    detaches_ticks = True

    def folder(self) -> Path:
        return Path.home() / "Library/LaunchAgents"

    def file_contents(self, job: ScheduledJob) -> tuple[str]:
        intervals = list(islice(calendar_intervals(job.cron), MAX_INTERVALS + 1))
        if len(intervals) > MAX_INTERVALS:
            cause = f"launchd knows no ranges, and `{job.cron.text}` would take over {MAX_INTERVALS} entries"
            raise UsageError(f"lane {job.name}: {cause}; give it a simpler `cron`")
        agent = {
            "Label": self.prefix + job.name,
            "ProgramArguments": self.command(job),
            "EnvironmentVariables": self.environment,
            "StartCalendarInterval": intervals,
            "AbandonProcessGroup": True,
            "ExitTimeOut": EXIT_TIMEOUT,
        }
        return (plistlib.dumps(agent, sort_keys=False).decode(),)

    def activate(self, label: str, *, changed: bool) -> None:
        """Load the launch agent. A loaded one is reloaded only if it changed, since unloading ends its run."""
        if changed:
            self.deactivate(label)
        if changed or not _is_loaded(label):
            run_checked("launchctl", "bootstrap", _domain(), str(self.folder() / f"{label}.plist"))

    def deactivate(self, label: str) -> None:
        if _is_loaded(label):
            run_checked("launchctl", "bootout", f"{_domain()}/{label}")

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        yield "a launch agent runs only while you are logged in at the Mac"


def calendar_intervals(cron: Cron) -> Iterator[dict[str, int]]:
    """Yield the `StartCalendarInterval` entries for a cron schedule. An omitted key matches every value."""
    for days in cron.days:
        fields = {
            "Month": (cron.months, MONTHS),
            "Day": (days.of_month, DAYS),
            "Weekday": (days.of_week, WEEKDAYS),
            "Hour": (cron.hours, HOURS),
            "Minute": (cron.minutes, MINUTES),
        }
        given = {key: values for key, (values, whole) in fields.items() if len(values) < len(whole) or key == "Minute"}
        yield from (dict(zip(given, values, strict=True)) for values in product(*given.values()))


def _domain() -> str:
    return f"gui/{os.getuid()}"


def _is_loaded(label: str) -> bool:
    return not run_unchecked("launchctl", "print", f"{_domain()}/{label}").returncode


ADAPTER = Launchd
