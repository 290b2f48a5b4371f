"""Schedules lanes with Windows' Task Scheduler, for a repository in WSL."""

import getpass
import os
from collections.abc import Iterator
from pathlib import Path
from subprocess import list2cmdline
from typing import Any
from xml.etree import ElementTree

from lanes.formats.cron import MONTHS, WEEKDAYS, Cron, CronDays
from lanes.util.errors import UsageError
from runners.schedulers.jobs import ScheduledJob
from runners.schedulers.local import FileScheduler, run_checked, run_unchecked

NAMESPACE = "http://schemas.microsoft.com/windows/2004/02/mit/task"
MAX_TRIGGERS = 48  # the schema's limit
DISTRIBUTION_VARIABLE = "WSL_DISTRO_NAME"

# The names in the `calendar` module depend on the locale.
_WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)

XmlTree = dict[str, Any]  # by tag: a text, an XmlTree, or a list of either for a tag that repeats


class WindowsTaskScheduler(FileScheduler):
    """Installs a Windows task for each job, which runs the job's command through `wsl.exe`."""

    name = "windows"
    suffixes = (".xml",)

    def folder(self) -> Path:
        return self.repo.state_dir / "windows"

    def timeout(self, job: ScheduledJob) -> float:
        return self.options.timeout or self.time_needed(job)

    def install(self) -> list[str]:
        self.repo.make_state_dir()
        return super().install()

    def file_contents(self, job: ScheduledJob) -> tuple[str]:
        triggers = list(_triggers(job.cron))
        if len(triggers) > MAX_TRIGGERS:
            cause = f"a task has up to {MAX_TRIGGERS} triggers, and `{job.cron.text}` would take {len(triggers)}"
            raise UsageError(f"lane {job.name}: {cause}; give it a simpler `cron`")
        distribution = (
            ["--distribution", os.environ[DISTRIBUTION_VARIABLE]] if os.environ.get(DISTRIBUTION_VARIABLE) else []
        )
        arguments = [*distribution, "--user", getpass.getuser(), "--exec", "/bin/sh", "-c", self.shell_line(job)]
        task = ElementTree.Element("Task", version="1.2", xmlns=NAMESPACE)
        tree = {
            "RegistrationInfo": {"Description": self.description(job)},
            "Triggers": {"CalendarTrigger": triggers},
            "Settings": {
                # A tick is not detached, as WSL may shut down when the last command that Windows began has ended.
                "MultipleInstancesPolicy": "Parallel" if job.runs_tick else "IgnoreNew",
                "DisallowStartIfOnBatteries": "false",
                "StopIfGoingOnBatteries": "false",
                "StartWhenAvailable": "true",
                "ExecutionTimeLimit": f"PT{self.timeout(job) // 60:.0f}M",
            },
            "Actions": {"Exec": {"Command": r"%SystemRoot%\System32\wsl.exe", "Arguments": list2cmdline(arguments)}},
        }
        _add_elements(task, tree)
        ElementTree.indent(task)
        # In ASCII, so that it does not matter which encoding Windows takes it for.
        return (f'<?xml version="1.0"?>\n{ElementTree.tostring(task).decode()}\n',)

    def activate(self, label: str, *, changed: bool) -> None:
        if changed or not _task_exists(label):
            path = os.fsdecode(run_checked("wslpath", "-w", str(self.folder() / f"{label}.xml"))).rstrip("\n")
            run_checked("schtasks.exe", "/Create", "/F", "/TN", label, "/XML", path)

    def deactivate(self, label: str) -> None:
        if _task_exists(label):
            run_checked("schtasks.exe", "/Delete", "/F", "/TN", label)

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        if not os.environ.get(DISTRIBUTION_VARIABLE):
            yield "this is not WSL, so the tasks name no distribution; run the command inside the one that is meant"
        yield "a task runs only while you are logged on to Windows"


def _task_exists(label: str) -> bool:
    return not run_unchecked("schtasks.exe", "/Query", "/TN", label).returncode


def _triggers(cron: Cron) -> Iterator[XmlTree]:
    """Yield the calendar triggers for a cron schedule.

    Each starts at one time of day, and may repeat at a fixed interval.
    """
    in_order = _evenly_spaced_groups([hour * 60 + minute for hour in cron.hours for minute in cron.minutes])
    by_minute = [
        group for minute in cron.minutes for group in _evenly_spaced_groups([hour * 60 + minute for hour in cron.hours])
    ]
    for days in cron.days:
        for first, *later in min(in_order, by_minute, key=len):
            trigger: XmlTree = {"StartBoundary": f"2026-01-01T{first // 60:02}:{first % 60:02}:00"}
            if later:
                trigger["Repetition"] = {"Interval": f"PT{later[0] - first}M", "Duration": f"PT{later[-1] - first}M30S"}
            yield trigger | _calendar(days, cron.months)


def _evenly_spaced_groups(times: list[int]) -> list[list[int]]:
    """Split the times into consecutive groups, each evenly spaced."""
    groups: list[list[int]] = []
    for time in times:
        if groups and (len(last := groups[-1]) == 1 or time - last[-1] == last[1] - last[0]):
            groups[-1].append(time)
        else:
            groups.append([time])
    return groups


def _calendar(days: CronDays, months: tuple[int, ...]) -> XmlTree:
    """Return the part of a trigger that says on which days it fires."""
    in_months = {"Months": {_MONTHS[month - 1]: "" for month in months}}
    on_weekdays = {"DaysOfWeek": {_WEEKDAYS[day]: "" for day in days.of_week}}
    all_year = len(months) == len(MONTHS)
    if days == CronDays() and all_year:
        return {"ScheduleByDay": {"DaysInterval": "1"}}
    if len(days.of_week) == len(WEEKDAYS):
        return {"ScheduleByMonth": {"DaysOfMonth": {"Day": list(map(str, days.of_month))}, **in_months}}
    if all_year:
        return {"ScheduleByWeek": {"WeeksInterval": "1", **on_weekdays}}
    return {"ScheduleByMonthDayOfWeek": {"Weeks": {"Week": ["1", "2", "3", "4", "Last"]}, **on_weekdays, **in_months}}


def _add_elements(parent: ElementTree.Element, tree: XmlTree) -> None:
    """Add the tree's contents to `parent` as XML elements."""
    for tag, value in tree.items():
        for content in value if isinstance(value, list) else [value]:
            child = ElementTree.SubElement(parent, tag)
            if isinstance(content, dict):
                _add_elements(child, content)
            else:
                child.text = content


ADAPTER = WindowsTaskScheduler
