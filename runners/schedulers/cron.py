"""Schedules lanes in the user's crontab."""

import re

from lanes.errors import LoopError
from runners.schedulers.base import Document
from runners.schedulers.jobs import Job
from runners.schedulers.local import LocalScheduler, attempt, call, output_of

LONGEST_COMMAND = 990  # bytes; Debian's cron refuses one of 1000, and others cut it short


class Crontab(LocalScheduler):
    """Keeps one crontab line for each job, ending in a comment that names the job."""

    name = "cron"

    def documents(self) -> list[Document]:
        return [Document("your crontab", "".join(map(self._line, self.jobs)))]

    def install(self) -> list[str]:
        return self._rewrite({job.name: self._line(job).encode() for job in self.jobs})

    def remove(self) -> list[str]:
        return self._rewrite({})

    def entries(self) -> list[str]:
        return list(filter(None, map(self._job_of, _table().split(b"\n"))))

    def _line(self, job: Job) -> str:
        command = f"{self.shell_line(job)} # {self.prefix}{job.name}"
        if (excess := len(command.encode()) - LONGEST_COMMAND) > 0:
            cure = "run this with a PATH of only the folders that the agent and the checks need"
            raise LoopError(f"the line would be {excess} bytes too long for cron; {cure}")
        return f"{job.cron.text} {command}\n"

    def _job_of(self, line: bytes) -> str:
        """Return the name of the job on this line, or "" if the line is not ours or is commented out."""
        found = re.fullmatch(rb"\s*[^#\s].* # %b([\w-]+)\s*" % self.prefix.encode(), line)
        return found[1].decode() if found else ""

    def _rewrite(self, wanted: dict[str, bytes]) -> list[str]:
        """Make our lines match `wanted`, and return the changes. Other lines are untouched, and ours keep their
        place.
        """
        lines, changes, unplaced = [], [], dict(wanted)
        for line in re.findall(rb".*\n|.+", _table()):
            job = self._job_of(line)
            new = unplaced.pop(job, b"") if job and (job in wanted or self.concerns(job)) else line
            if new != line:
                changes.append(f"{'changed' if new else 'removed'} the crontab line {self.prefix}{job}")
            lines.append(new if new.endswith(b"\n") or not new else new + b"\n")
        changes += [f"added the crontab line {self.prefix}{job}" for job in unplaced]
        if changes:
            call("crontab", "-", stdin=b"".join([*lines, *unplaced.values()]))
        return changes


def _table() -> bytes:
    """Return the user's crontab. A failed read raises: treating it as empty would erase their jobs."""
    done = attempt("crontab", "-l")
    is_absent = done.returncode and re.search(rb"no crontab for|can't open .*No such file", done.stderr)
    return b"" if is_absent else output_of(done)
