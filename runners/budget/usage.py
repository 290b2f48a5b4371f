"""Reads a run's usage from its logs, so that any process can measure it, during the run or after."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from lanes.model.spending.budget import DISK, TOKENS, USD, Amounts
from lanes.repo.paths import Repo
from lanes.util.files import read_tail, write_text
from runners.agents import AGENTS
from runners.agents.base import AgentReport
from runners.agents.prices import PriceList
from runners.process.logfile import file_size, read_lines
from runners.process.run_files import STDERR, STDOUT

MAX_LINE_BYTES = 16 * 2**20
READ_CHUNK_BYTES = 2**20
GB = 1e9
SESSIONS_PATH_FILE = "sessions-folder"  # a file in a run's folder, with the path of the agent's own session files
BILLING_FILE = "billing.json"  # in a run's folder


class Billing(Struct, frozen=True):
    """How a run is paid for. It is saved with the run, as the process that meters it may have other settings."""

    prices: PriceList = PriceList()
    is_billed: bool = False  # it is known not to be on a subscription, whatever its output suggests

    def save(self, folder: Path) -> None:
        if self != Billing():
            write_text(folder / BILLING_FILE, msgspec.json.encode(self).decode())

    @classmethod
    def load(cls, folder: Path) -> "Billing":
        try:
            return msgspec.json.decode(read_tail(folder / BILLING_FILE, 2**20), type=cls)
        except msgspec.DecodeError:  # none was saved
            return cls()


def sessions_path(agent_kind: str, env: Mapping[str, str], workdir: Path) -> str:
    """Return the folder of the agent's session files, or "" if its meter reads none."""
    sessions = AGENTS[agent_kind].sessions_folder(env)
    return str(workdir / sessions) if sessions else ""


def save_sessions_path(folder: Path, agent_kind: str, env: Mapping[str, str], workdir: Path) -> None:
    """Save the path of the agent's session files in the run's folder.

    The path depends on the agent's environment, which the process that meters the run may not share.
    """
    if path := sessions_path(agent_kind, env, workdir):
        write_text(folder / SESSIONS_PATH_FILE, path)


class UsageReader:
    """Feeds a run's output, as far as it has been written, to its agent's meter."""

    def __init__(self, repo: Repo, run: str, agent_kind: str) -> None:
        self.folder = repo.run_dir(run)
        self.meter = AGENTS[agent_kind].create_meter()
        self._billing = Billing.load(self.folder)
        self.meter.prices = self._billing.prices
        self._sessions_path = read_tail(self.folder / SESSIONS_PATH_FILE, 4096)
        self._offset = 0

    @property
    def reads_session_files(self) -> bool:
        """Whether the usage also comes from files that the agent keeps, as Codex's does."""
        return bool(self._sessions_path)

    def catch_up(self, *, closed: bool = False, max_chunks: int = 4) -> bool:
        """Feed new output to the meter, and return whether all of it has been read.

        Each call reads a bounded amount, so that a flood of output cannot delay a cancel.
        """
        path = self.folder / STDOUT
        for _ in range(max_chunks):
            start = self._offset
            if start >= file_size(path):
                return True
            lines, self._offset = read_lines(
                path, start, start + READ_CHUNK_BYTES, max_length=MAX_LINE_BYTES, closed=closed
            )
            for line in lines:
                self.meter.feed(line.data)
            if self._offset == start:
                return True
        return False

    def used(self) -> Amounts:
        """Return the usage in the output that has been read so far. Unknown amounts count as zero.

        So does a cost at a guessed price, which must end no run.
        """
        report = self._report(None, "", time.time())
        usd = max(0, (report.usd or 0) - sum(report.guesses.values()))
        return {USD: usd, TOKENS: report.tokens.total if report.tokens else 0, DISK: report.disk_gb}

    def final_report(self, status: int | None, now: float) -> AgentReport:
        """Read the rest of the output, and return the report of a run that exited with `status`."""
        while not self.catch_up(closed=True):
            pass
        return self._report(status, self.stderr_tail(), now)

    def stderr_tail(self) -> str:
        """Return the end of the run's standard error."""
        return read_tail(self.folder / STDERR, 2**16)

    def _report(self, status: int | None, stderr: str, now: float) -> AgentReport:
        if self._sessions_path:
            self.meter.read_session_files(Path(self._sessions_path))
        logs = file_size(self.folder / STDOUT) + file_size(self.folder / STDERR)
        report = self.meter.report(status, stderr, now)
        subscription = report.subscription and not self._billing.is_billed
        return structs.replace(report, disk_gb=logs / GB, subscription=subscription, session=self.meter.session)


class DiskGrowth:
    """Measures how much a workspace has grown on disk. The longer a scan takes, the less often it is repeated."""

    MIN_SCAN_INTERVAL = 1.0
    SCAN_INTERVAL_FACTOR = 20  # seconds between scans, for each second that a scan took

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._before = self._size = self._scan()

    def gigabytes(self, *, fresh: bool = False) -> float:
        """Return the growth in gigabytes, scanning again if a scan is due or `fresh` is set."""
        if fresh or time.monotonic() >= self._next_scan_at:
            self._size = self._scan()
        return max(0, self._size - self._before) / GB

    def _scan(self) -> int:
        """Return the folder's size in bytes, and set the time of the next scan."""
        began, size, folders = time.monotonic(), 0, [str(self.folder)]
        while folders:
            with suppress(OSError), os.scandir(folders.pop()) as entries:
                for entry in entries:
                    with suppress(OSError):  # the agent may have just removed it
                        if not entry.is_dir(follow_symlinks=False):
                            size += entry.stat(follow_symlinks=False).st_size
                        elif entry.name != ".git":  # in the checkout, .git holds the logs of every lane
                            folders.append(entry.path)
        now = time.monotonic()
        self._next_scan_at = now + max(self.MIN_SCAN_INTERVAL, (now - began) * self.SCAN_INTERVAL_FACTOR)
        return size
