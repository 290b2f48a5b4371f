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

from lanes.errors import LoopError
from lanes.files import decode, names_in, read_bytes, write_bytes
from lanes.pattern import Pattern
from lanes.text import listed, one_line
from runners.detach import own_command
from runners.schedulers.base import Document, Scheduler
from runners.schedulers.jobs import TICK, Job

PATIENCE = 60
# These variables are copied into a job's environment. They hold paths, and no secrets.
CARRIED = ("XDG_STATE_HOME", "XDG_CONFIG_HOME", "VIRTUAL_ENV", "CLAUDE_CONFIG_DIR", "CODEX_HOME")
_CREDENTIAL = Pattern(r"(?:ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI|CURSOR)_\w*(?:KEY|TOKEN)")


class LocalScheduler(Scheduler):
    """A scheduler on this machine. Builds each job's command and environment."""

    # True if the scheduler never overlaps starts of a job, so that one long run would delay every other lane's tick.
    detaches_ticks: ClassVar[bool] = False

    @cached_property
    def prefix(self) -> str:
        """Return the prefix of the names of this repository's jobs."""
        return f"loop-tui-{self.repo.digest}-"

    def purpose(self, job: Job) -> str:
        """Return the job's one-line description."""
        return f"loop-tui in {self.repo.root}: " + ("tick" if job.name == TICK else f"lane {job.name}")

    def command(self, job: Job) -> list[str]:
        script = Path(sys.executable).with_name("loop-tui")
        program = [str(script)] if script.is_file() else own_command()
        detach = ["--detach"] if job.ticks and self.detaches_ticks else []
        return [
            *map(_printable, (*program, "-C", str(self.repo.root))),
            *job.words(self.name, self.timeout(job)),
            *detach,
        ]

    @cached_property
    def environment(self) -> dict[str, str]:
        """Return the variables to set for a job. PATH lists each folder once, and none that is missing or relative."""
        folders: dict[Path, str] = {}
        for folder in (*os.get_exec_path(), *os.defpath.split(os.pathsep)):
            if Path(folder).is_absolute() and folder.isprintable() and os.access(folder, os.X_OK):
                folders.setdefault(Path(folder).resolve(), folder)
        carried = {name: _printable(str(Path(os.environ[name]).absolute())) for name in CARRIED if os.environ.get(name)}
        return {"PATH": os.pathsep.join(folders.values()), **carried}

    def shell_line(self, job: Job) -> str:
        """Return the job's environment and command as one line for sh."""
        variables = (f"{name}={_quoted(value)}" for name, value in self.environment.items())
        return " ".join([*variables, *map(_quoted, self.command(job))])

    def notes(self) -> Iterator[str]:
        tuning = {name for variables in self.site.variables.values() for name in variables}
        wanted = {
            name for name, value in os.environ.items() if value and (name in tuning or _CREDENTIAL.fullmatch(name))
        }
        if lost := sorted(wanted - self.site.settings.policy.env.keys()):
            cure = "set what it needs under `env:` in .ai/loop.local.yaml"
            yield f"a job will not have your shell's {listed(lost, 6)}; {cure}"


class FileScheduler(LocalScheduler):
    """A local scheduler in which each job is defined by its own files."""

    suffixes: ClassVar[tuple[str, ...]]

    @abstractmethod
    def folder(self) -> Path:
        """Return the folder that holds the jobs' files."""

    @abstractmethod
    def texts(self, job: Job) -> Sequence[str]:
        """Return the contents of the job's files, in the order of `suffixes`."""

    @abstractmethod
    def activate(self, label: str, *, changed: bool) -> None:
        """Register the job with the scheduler. `changed` says whether its files were just rewritten."""

    @abstractmethod
    def deactivate(self, label: str) -> None:
        """Unregister the job. This must succeed even if the job is not active."""

    def reload(self) -> None:
        """Make the scheduler reread its files. Called after files have been removed."""

    def documents(self) -> list[Document]:
        return [Document(str(path), text) for job in self.jobs for path, text in self._files(job).items()]

    def install(self) -> list[str]:
        wanted = {self.prefix + job.name: self._files(job) for job in self.jobs}
        changes = [change for label, files in wanted.items() for change in self._put(label, files)]
        return changes + self._drop([label for label in self._installed() if label not in wanted])

    def remove(self) -> list[str]:
        return self._drop(self._installed())

    def entries(self) -> list[str]:
        names = (Path(name) for name in names_in(self.folder()) if name.startswith(self.prefix))
        labels = dict.fromkeys(name.stem for name in names if name.suffix in self.suffixes)
        return [label.removeprefix(self.prefix) for label in labels]

    def _files(self, job: Job) -> dict[Path, str]:
        return dict(zip(self._paths(self.prefix + job.name), self.texts(job), strict=True))

    def _paths(self, label: str) -> list[Path]:
        return [self.folder() / (label + suffix) for suffix in self.suffixes]

    def _installed(self) -> list[str]:
        return [self.prefix + job for job in self.entries() if self.concerns(job)]

    def _put(self, label: str, files: dict[Path, str]) -> list[str]:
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

    def _drop(self, labels: list[str]) -> list[str]:
        gone = []
        for label in labels:
            self.deactivate(label)
            for path in filter(Path.exists, self._paths(label)):
                path.unlink()
                gone.append(f"removed {path}")
        if gone:
            self.reload()
        return gone


def attempt(*words: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Run a scheduler's command, whatever its exit status. Raise LoopError if it is missing or times out."""
    try:
        return subprocess.run(
            words, input=stdin, capture_output=True, timeout=PATIENCE, env=os.environ | {"LANGUAGE": "C"}, check=False
        )
    except FileNotFoundError:
        raise LoopError(f"`{words[0]}` was not found, so this machine has no such scheduler") from None
    except subprocess.TimeoutExpired:
        raise LoopError(f"`{words[0]}` did not answer in {PATIENCE} seconds") from None


def output_of(done: subprocess.CompletedProcess[bytes]) -> bytes:
    """Return a finished command's stdout, or raise LoopError if it failed."""
    if done.returncode:
        raise LoopError(f"`{' '.join(done.args)}` failed: {one_line(decode(done.stderr or done.stdout))}")
    return done.stdout


def call(*words: str, stdin: bytes = b"") -> bytes:
    """Run a scheduler's command and return its stdout. Raise LoopError if it fails."""
    return output_of(attempt(*words, stdin=stdin))


def _printable(path: str) -> str:
    if not path.isprintable():
        raise LoopError(f"{path!r} has a line break or another character that a scheduler cannot take; rename it")
    return path


def _quoted(word: str) -> str:
    """Quote a word for sh without using `%` or two backslashes in a row, which cron and Windows would interpret
    first.
    """
    if re.fullmatch(r"[\w@+:,./-]+", word, re.ASCII):
        return word
    escapes = {"'": "\\'", "%": "\"$(printf '\\045')\"", "\\": "\"$(printf '\\134')\""}
    return "".join(escapes.get(part, f"'{part}'") for part in re.split(r"(['%\\])", word) if part)
