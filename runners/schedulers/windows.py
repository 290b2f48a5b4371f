"""Schedules lanes with Windows' Task Scheduler, for a repository in WSL."""

import getpass
import os
from collections.abc import Iterator
from pathlib import Path
from subprocess import list2cmdline
from typing import Any
from xml.etree import ElementTree

from lanes.cron import MONTHS, WEEKDAYS, Cron, Days
from lanes.errors import UsageError
from runners.schedulers.jobs import Job
from runners.schedulers.local import FileScheduler, attempt, call

NAMESPACE = "http://schemas.microsoft.com/windows/2004/02/mit/task"
MOST_TRIGGERS = 48  # the schema's limit
DISTRIBUTION = "WSL_DISTRO_NAME"

# The names in the `calendar` module depend on the locale.
_WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)

Tree = dict[str, Any]  # by tag: a text, a Tree, or a list of either for a tag that repeats


class TaskScheduler(FileScheduler):
    """Installs a Windows task for each job, which runs the job's command through `wsl.exe`."""

    name = "windows"
    suffixes = (".xml",)

    def folder(self) -> Path:
        return self.repo.state_dir / "windows"

    def timeout(self, job: Job) -> float:
        return self.wishes.timeout or self.time_needed(job)

    def install(self) -> list[str]:
        self.repo.make_state_dir()
        return super().install()

    def texts(self, job: Job) -> tuple[str]:
        triggers = list(_triggers(job.cron))
        if len(triggers) > MOST_TRIGGERS:
            cause = f"a task has up to {MOST_TRIGGERS} triggers, and `{job.cron.text}` would take {len(triggers)}"
            raise UsageError(f"lane {job.name}: {cause}; give it a simpler `cron`")
        distribution = ["--distribution", os.environ[DISTRIBUTION]] if os.environ.get(DISTRIBUTION) else []
        arguments = [*distribution, "--user", getpass.getuser(), "--exec", "/bin/sh", "-c", self.shell_line(job)]
        task = ElementTree.Element("Task", version="1.2", xmlns=NAMESPACE)
        tree = {
            "RegistrationInfo": {"Description": self.purpose(job)},
            "Triggers": {"CalendarTrigger": triggers},
            "Settings": {
                # A tick is not detached, as WSL may shut down when the last command that Windows began has ended.
                "MultipleInstancesPolicy": "Parallel" if job.ticks else "IgnoreNew",
                "DisallowStartIfOnBatteries": "false",
                "StopIfGoingOnBatteries": "false",
                "StartWhenAvailable": "true",
                "ExecutionTimeLimit": f"PT{self.timeout(job) // 60:.0f}M",
            },
            "Actions": {"Exec": {"Command": r"%SystemRoot%\System32\wsl.exe", "Arguments": list2cmdline(arguments)}},
        }
        _grow(task, tree)
        ElementTree.indent(task)
        # In ASCII, so that it does not matter which encoding Windows takes it for.
        return (f'<?xml version="1.0"?>\n{ElementTree.tostring(task).decode()}\n',)

    def activate(self, label: str, *, changed: bool) -> None:
        if changed or not _exists(label):
            path = os.fsdecode(call("wslpath", "-w", str(self.folder() / f"{label}.xml"))).rstrip("\n")
            call("schtasks.exe", "/Create", "/F", "/TN", label, "/XML", path)

    def deactivate(self, label: str) -> None:
        if _exists(label):
            call("schtasks.exe", "/Delete", "/F", "/TN", label)

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        if not os.environ.get(DISTRIBUTION):
            yield "this is not WSL, so the tasks name no distribution; run the command inside the one that is meant"
        yield "a task runs only while you are logged on to Windows"


def _exists(label: str) -> bool:
    return not attempt("schtasks.exe", "/Query", "/TN", label).returncode


def _triggers(cron: Cron) -> Iterator[Tree]:
    """Yield the calendar triggers for a cron schedule. Each starts at one time of day and may repeat at a fixed
    interval.
    """
    in_order = _even_runs([hour * 60 + minute for hour in cron.hours for minute in cron.minutes])
    by_minute = [run for minute in cron.minutes for run in _even_runs([hour * 60 + minute for hour in cron.hours])]
    for days in cron.days:
        for first, *later in min(in_order, by_minute, key=len):
            trigger: Tree = {"StartBoundary": f"2026-01-01T{first // 60:02}:{first % 60:02}:00"}
            if later:
                trigger["Repetition"] = {"Interval": f"PT{later[0] - first}M", "Duration": f"PT{later[-1] - first}M30S"}
            yield trigger | _calendar(days, cron.months)


def _even_runs(times: list[int]) -> list[list[int]]:
    """Split the times into consecutive groups, each evenly spaced."""
    runs: list[list[int]] = []
    for time in times:
        if runs and (len(last := runs[-1]) == 1 or time - last[-1] == last[1] - last[0]):
            runs[-1].append(time)
        else:
            runs.append([time])
    return runs


def _calendar(days: Days, months: tuple[int, ...]) -> Tree:
    """Return the part of a trigger that says on which days it fires."""
    in_months = {"Months": {_MONTHS[month - 1]: "" for month in months}}
    on_weekdays = {"DaysOfWeek": {_WEEKDAYS[day]: "" for day in days.of_week}}
    all_year = len(months) == len(MONTHS)
    if days == Days() and all_year:
        return {"ScheduleByDay": {"DaysInterval": "1"}}
    if len(days.of_week) == len(WEEKDAYS):
        return {"ScheduleByMonth": {"DaysOfMonth": {"Day": list(map(str, days.of_month))}, **in_months}}
    if all_year:
        return {"ScheduleByWeek": {"WeeksInterval": "1", **on_weekdays}}
    return {"ScheduleByMonthDayOfWeek": {"Weeks": {"Week": ["1", "2", "3", "4", "Last"]}, **on_weekdays, **in_months}}


def _grow(parent: ElementTree.Element, tree: Tree) -> None:
    """Add the tree's contents to `parent` as XML elements."""
    for tag, value in tree.items():
        for content in value if isinstance(value, list) else [value]:
            child = ElementTree.SubElement(parent, tag)
            if isinstance(content, dict):
                _grow(child, content)
            else:
                child.text = content
