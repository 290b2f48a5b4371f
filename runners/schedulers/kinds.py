"""The schedulers, by the name that `schedule` takes."""

from runners.schedulers.base import Scheduler
from runners.schedulers.cron import Crontab
from runners.schedulers.github import GitHub
from runners.schedulers.launchd import Launchd
from runners.schedulers.routine import Routine
from runners.schedulers.systemd import Systemd
from runners.schedulers.windows import TaskScheduler

SCHEDULERS: dict[str, type[Scheduler]] = {
    each.name: each for each in (Crontab, Systemd, Launchd, TaskScheduler, GitHub, Routine)
}
