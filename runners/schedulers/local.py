"""Base classes and subprocess helpers for the schedulers that run on this machine."""

import os
import re
import subprocess
import sys
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from lanes.layouts import LAYOUTS
from lanes.model.pull_request import FORGE_TOKENS
from lanes.util.errors import LoopError
from lanes.util.files import decode, list_names, read_bytes, write_bytes
from lanes.util.text import format_names, one_line
from runners.agents import AGENTS
from runners.process.detach import loop_tui_command
from runners.schedulers.base import Scheduler, SchedulerConfig
from runners.schedulers.jobs import TICK_JOB, ScheduledJob
from runners.schedulers.provider_variables import provider_settings, provider_variables

COMMAND_TIMEOUT = 60
# These variables are copied into a job's environment. They hold paths, and no secrets.
COPIED_VARIABLES = (
    *("XDG_STATE_HOME", "XDG_CONFIG_HOME", "VIRTUAL_ENV"),
    *(name for adapter in AGENTS.values() for name in adapter.folder_variables),
)


class LocalScheduler(Scheduler):
    """A scheduler on this machine. Builds each job's command and environment."""

    # True if the scheduler never overlaps starts of a job, so that one long run would delay every other lane's tick.
    detaches_ticks: ClassVar[bool] = False

    @cached_property
    def prefix(self) -> str:
        """Return the prefix of the names of this repository's jobs."""
        return f"loop-tui-{self.repo.digest}-"

    def description(self, job: ScheduledJob) -> str:
        """Return the job's one-line description."""
        return f"loop-tui in {self.repo.root}: " + ("tick" if job.name == TICK_JOB else f"lane {job.name}")

    def command(self, job: ScheduledJob) -> list[str]:
        script = Path(sys.executable).with_name("loop-tui")
        program = [str(script)] if script.is_file() else loop_tui_command()
        detach = ["--detach"] if job.runs_tick and self.detaches_ticks else []
        return [
            *map(_require_printable, (*program, "-C", str(self.repo.root))),
            *job.arguments(self.name, self.timeout(job)),
            *detach,
        ]

    @cached_property
    def environment(self) -> dict[str, str]:
        """Return the variables to set for a job. PATH lists each folder once, and none that is missing or relative."""
        folders: dict[Path, str] = {}
        for folder in (*os.get_exec_path(), *os.defpath.split(os.pathsep)):
            if Path(folder).is_absolute() and folder.isprintable() and os.access(folder, os.X_OK):
                folders.setdefault(Path(folder).resolve(), folder)
        names = (*COPIED_VARIABLES, *(["GH_CONFIG_DIR"] if self._opens_pull_requests else []))
        copied = {
            name: _require_printable(str(Path(os.environ[name]).absolute())) for name in names if os.environ.get(name)
        }
        provider = provider_settings(os.environ, self.repo_state.settings.lane_defaults.env)
        return {"PATH": os.pathsep.join(folders.values()), **copied, **provider}

    @property
    def _opens_pull_requests(self) -> bool:
        return any(self.repo_state.settings_of(lane).opens_pull_requests for job in self.jobs for lane in job.lanes)

    def shell_line(self, job: ScheduledJob) -> str:
        """Return the job's environment and command as one line for sh."""
        variables = (f"{name}={_shell_quote(value)}" for name, value in self.environment.items())
        return " ".join([*variables, *map(_shell_quote, self.command(job))])

    def notes(self) -> Iterator[str]:
        loop_variables = {name for layout in LAYOUTS for name in self.repo_state.variables_of(layout)}
        tokens = FORGE_TOKENS if self._opens_pull_requests else ()
        wanted = provider_variables(os.environ) | {name for name in (*loop_variables, *tokens) if os.environ.get(name)}
        if lost := sorted(wanted - self.environment.keys() - self.repo_state.settings.lane_defaults.env.keys()):
            advice = "set what it needs under `env:` in .ai/loop.local.yaml"
            yield f"a job will not have your shell's {format_names(lost, len(lost))}; {advice}"
        if self._opens_pull_requests:
            yield "git and the forge each need a login that works without ssh-agent and a keyring, as a job must"


class FileScheduler(LocalScheduler):
    """A local scheduler in which each job is defined by its own files."""

    suffixes: ClassVar[tuple[str, ...]]

    @abstractmethod
    def folder(self) -> Path:
        """Return the folder that holds the jobs' files."""

    @abstractmethod
    def file_contents(self, job: ScheduledJob) -> Sequence[str]:
        """Return the contents of the job's files, in the order of `suffixes`."""

    @abstractmethod
    def activate(self, label: str, *, changed: bool) -> None:
        """Register the job with the scheduler. `changed` says whether its files were just rewritten."""

    @abstractmethod
    def deactivate(self, label: str) -> None:
        """Unregister the job. This must succeed even if the job is not active."""

    def reload(self) -> None:
        """Make the scheduler reread its files. Called after files have been removed."""

    def configs(self) -> list[SchedulerConfig]:
        return [SchedulerConfig(str(path), text) for job in self.jobs for path, text in self._files(job).items()]

    def install(self) -> list[str]:
        wanted = {self.prefix + job.name: self._files(job) for job in self.jobs}
        changes = [change for label, files in wanted.items() for change in self._install_job(label, files)]
        return changes + self._remove_jobs([label for label in self._installed_labels() if label not in wanted])

    def remove(self) -> list[str]:
        return self._remove_jobs(self._installed_labels())

    def installed_jobs(self) -> list[str]:
        names = (Path(name) for name in list_names(self.folder()) if name.startswith(self.prefix))
        labels = dict.fromkeys(name.stem for name in names if name.suffix in self.suffixes)
        return [label.removeprefix(self.prefix) for label in labels]

    def _files(self, job: ScheduledJob) -> dict[Path, str]:
        return dict(zip(self._paths(self.prefix + job.name), self.file_contents(job), strict=True))

    def _paths(self, label: str) -> list[Path]:
        return [self.folder() / (label + suffix) for suffix in self.suffixes]

    def _installed_labels(self) -> list[str]:
        return [self.prefix + job for job in self.installed_jobs() if self.applies_to(job)]

    def _install_job(self, label: str, files: dict[Path, str]) -> list[str]:
        """Write a job's files, activate it, and return the changes.

        On failure the old files are restored, or the next attempt would find nothing to change.
        """
        before = {path: read_bytes(path.parent, path.name) for path in files}
        changed = [path for path, text in files.items() if text.encode() != before[path]]
        try:
            for path in changed:
                write_bytes(path, files[path].encode())
            self.activate(label, changed=bool(changed))
        except (LoopError, OSError):
            for path in changed:
                if (data := before[path]) is None:
                    path.unlink(missing_ok=True)
                else:
                    write_bytes(path, data)
            raise
        return [f"wrote {path}" for path in changed]

    def _remove_jobs(self, labels: list[str]) -> list[str]:
        gone = []
        for label in labels:
            self.deactivate(label)
            for path in filter(Path.exists, self._paths(label)):
                path.unlink()
                gone.append(f"removed {path}")
        if gone:
            self.reload()
        return gone


def run_unchecked(*argv: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Run a scheduler's command, whatever its exit status. Raise LoopError if it is missing or times out."""
    try:
        return subprocess.run(
            argv,
            input=stdin,
            capture_output=True,
            timeout=COMMAND_TIMEOUT,
            env=os.environ | {"LANGUAGE": "C"},
            check=False,
        )
    except FileNotFoundError:
        raise LoopError(f"`{argv[0]}` was not found, so this machine has no such scheduler") from None
    except subprocess.TimeoutExpired:
        raise LoopError(f"`{argv[0]}` did not answer in {COMMAND_TIMEOUT} seconds") from None


def require_output(result: subprocess.CompletedProcess[bytes]) -> bytes:
    """Return a finished command's stdout, or raise LoopError if it failed."""
    if result.returncode:
        raise LoopError(f"`{' '.join(result.args)}` failed: {one_line(decode(result.stderr or result.stdout))}")
    return result.stdout


def run_checked(*argv: str, stdin: bytes = b"") -> bytes:
    """Run a scheduler's command and return its stdout. Raise LoopError if it fails."""
    return require_output(run_unchecked(*argv, stdin=stdin))


def _require_printable(path: str) -> str:
    if not path.isprintable():
        raise LoopError(f"{path!r} has a line break or another character that a scheduler cannot take; rename it")
    return path


def _shell_quote(word: str) -> str:
    """Quote a word for sh without using `%` or two backslashes in a row.

    Cron and Windows would interpret those first.
    """
    if re.fullmatch(r"[\w@+:,./-]+", word, re.ASCII):
        return word
    escapes = {"'": "\\'", "%": "\"$(printf '\\045')\"", "\\": "\"$(printf '\\134')\""}
    return "".join(escapes.get(part, f"'{part}'") for part in re.split(r"(['%\\])", word) if part)
