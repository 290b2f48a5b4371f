"""Schedules lanes in the user's crontab."""

import os
import re

from lanes.util.errors import LoopError
from lanes.util.text import format_names
from runners.schedulers.base import SchedulerConfig
from runners.schedulers.jobs import ScheduledJob
from runners.schedulers.local import LocalScheduler, require_output, run_checked, run_unchecked
from runners.schedulers.provider_variables import provider_variables

MAX_COMMAND_BYTES = 990  # Debian's cron refuses one of 1000, and others cut it short


class Crontab(LocalScheduler):
    """Keeps one crontab line for each job, ending in a comment that names the job."""

    name = "cron"

    def configs(self) -> list[SchedulerConfig]:
        return [SchedulerConfig("your crontab", "".join(map(self._line, self.jobs)))]

    def install(self) -> list[str]:
        return self._rewrite({job.name: self._line(job).encode() for job in self.jobs})

    def remove(self) -> list[str]:
        return self._rewrite({})

    def installed_jobs(self) -> list[str]:
        return list(filter(None, map(self._job_name_in, _read_crontab().split(b"\n"))))

    def _line(self, job: ScheduledJob) -> str:
        command = f"{self.shell_line(job)} # {self.prefix}{job.name}"
        if (excess := len(command.encode()) - MAX_COMMAND_BYTES) > 0:
            advice = "run this with a PATH of only the folders that the agent and the checks need"
            if copied := sorted(self.environment.keys() & provider_variables(os.environ)):
                advice += f", or set {format_names(copied)} under `env:` in .ai/loop.local.yaml"
            raise LoopError(f"the line would be {excess} bytes too long for cron; {advice}")
        return f"{job.cron.text} {command}\n"

    def _job_name_in(self, line: bytes) -> str | None:
        """Return the name of the job on this line, or None if the line is not ours or is commented out."""
        found = re.fullmatch(rb"\s*[^#\s].* # %b([\w-]+)\s*" % self.prefix.encode(), line)
        return found[1].decode() if found else None

    def _rewrite(self, wanted: dict[str, bytes]) -> list[str]:
        """Make our lines match `wanted`, and return the changes.

        Other lines are untouched, and ours keep their place.
        """
        lines, changes, unplaced = [], [], dict(wanted)
        for line in re.findall(rb".*\n|.+", _read_crontab()):
            job = self._job_name_in(line)
            new = unplaced.pop(job, b"") if job and (job in wanted or self.applies_to(job)) else line
            if new != line:
                changes.append(f"{'changed' if new else 'removed'} the crontab line {self.prefix}{job}")
            lines.append(new if new.endswith(b"\n") or not new else new + b"\n")
        changes += [f"added the crontab line {self.prefix}{job}" for job in unplaced]
        if changes:
            run_checked("crontab", "-", stdin=b"".join([*lines, *unplaced.values()]))
        return changes


def _read_crontab() -> bytes:
    """Return the user's crontab. A failed read raises: treating it as empty would erase their jobs."""
    result = run_unchecked("crontab", "-l")
    is_absent = result.returncode and re.search(rb"no crontab for|can't open .*No such file", result.stderr)
    return b"" if is_absent else require_output(result)


ADAPTER = Crontab
