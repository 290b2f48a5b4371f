"""The user's crontab: a line for each job, which ends in a comment that names it."""

import re

from lanes.errors import LoopError
from runners.schedulers.base import Document
from runners.schedulers.jobs import Job
from runners.schedulers.local import LocalScheduler, attempt, call, output_of

LONGEST_COMMAND = 990  # bytes; Debian's cron refuses one of 1000, and others cut it short


class Crontab(LocalScheduler):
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
        """Empty unless the line is ours. One that is commented out is not."""
        found = re.fullmatch(rb"\s*[^#\s].* # %b([\w-]+)\s*" % self.prefix.encode(), line)
        return found[1].decode() if found else ""

    def _rewrite(self, wanted: dict[str, bytes]) -> list[str]:
        """Every other line stays as it is, and each of ours where it is."""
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
    """To take one that could not be read for an empty one would wipe it."""
    done = attempt("crontab", "-l")
    is_absent = done.returncode and re.search(rb"no crontab for|can't open .*No such file", done.stderr)
    return b"" if is_absent else output_of(done)
