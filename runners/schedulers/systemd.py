"""Schedules lanes with the user's systemd instance."""

from collections.abc import Iterator
from pathlib import Path

from platformdirs.unix import Unix

from lanes.formats.cron import DAYS, HOURS, MINUTES, MONTHS, WEEKDAYS, Cron, join_numbers
from runners.process.survive_logout import ENABLE_LINGER_COMMAND, linger_enabled
from runners.schedulers.jobs import ScheduledJob
from runners.schedulers.local import FileScheduler, run_checked

_WEEKDAYS = ("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat")

_SERVICE = """\
[Unit]
Description={purpose}

[Service]
Type=oneshot
Environment={environment}
# Through sh, as systemd takes no program whose path has a quote.
ExecStart=/bin/sh -c 'exec "$$0" "$$@"' {command}
TimeoutStartSec={timeout:.0f}
# loop-tui ends the run and keeps its work when it is told to stop, and may have a notification left to send.
KillMode=process
"""
_TIMER = """\
[Unit]
Description={purpose}

[Timer]
{calendar}
AccuracySec=1s
Persistent=true

[Install]
WantedBy=timers.target
"""


class Systemd(FileScheduler):
    """Installs a timer and a service for each job."""

    name = "systemd"
    suffixes = (".service", ".timer")
    detaches_ticks = True

    def folder(self) -> Path:
        return Unix("systemd").user_config_path / "user"

    def timeout(self, job: ScheduledJob) -> float:
        return self.options.timeout or self.time_needed(job)

    def file_contents(self, job: ScheduledJob) -> tuple[str, str]:
        description = self.description(job).replace("%", "%%")
        service = _SERVICE.format(
            purpose=description,
            environment=" ".join(_unit_quote(f"{name}={value}") for name, value in self.environment.items()),
            command=" ".join(_unit_quote(word).replace("$", "$$") for word in self.command(job)),
            timeout=self.timeout(job),
        )
        calendar = "\n".join(f"OnCalendar={event}" for event in calendar_events(job.cron))
        return service, _TIMER.format(purpose=description, calendar=calendar)

    def activate(self, label: str, *, changed: bool) -> None:
        if changed:
            self.reload()
        run_checked("systemctl", "--user", "enable", "--now", f"{label}.timer")

    def deactivate(self, label: str) -> None:
        if (self.folder() / f"{label}.timer").exists():
            run_checked("systemctl", "--user", "disable", "--now", f"{label}.timer")

    def reload(self) -> None:
        run_checked("systemctl", "--user", "daemon-reload")

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        if not linger_enabled():
            yield f"the timers run only while you are logged in; run `{ENABLE_LINGER_COMMAND}` once"


def calendar_events(cron: Cron) -> Iterator[str]:
    """Yield the `OnCalendar` expressions for a cron schedule."""

    def field(values: tuple[int, ...], whole: range) -> str:
        return "*" if len(values) == len(whole) else join_numbers(values)

    time = f"{field(cron.hours, HOURS)}:{field(cron.minutes, MINUTES)}:00"
    for days in cron.days:
        weekdays = ",".join(_WEEKDAYS[day] for day in days.of_week) if len(days.of_week) < len(WEEKDAYS) else ""
        yield f"{weekdays} *-{field(cron.months, MONTHS)}-{field(days.of_month, DAYS)} {time}".lstrip()


def _unit_quote(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return f'"{escaped}"' if any(each in word for each in " '\"\\;") else escaped


ADAPTER = Systemd
