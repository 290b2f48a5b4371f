"""The schedulers, by the name that `schedule` takes."""

from runners.schedulers.base import Scheduler
from runners.schedulers.cron import Crontab
from runners.schedulers.github import GitHubActions
from runners.schedulers.launchd import Launchd
from runners.schedulers.routine import ClaudeRoutines
from runners.schedulers.systemd import Systemd
from runners.schedulers.windows import WindowsTaskScheduler

SCHEDULERS: dict[str, type[Scheduler]] = {
    each.name: each for each in (Crontab, Systemd, Launchd, WindowsTaskScheduler, GitHubActions, ClaudeRoutines)
}
