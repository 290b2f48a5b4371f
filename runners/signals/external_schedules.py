"""Finds the crontab lines and GitHub workflows that start a lane's external runner."""

import re
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

from lanes.formats.workflow_file import is_our_workflow
from lanes.layouts import LAYOUTS
from lanes.reader.repo_reader import RepoReader
from lanes.reader.repo_state import RepoState
from lanes.util.errors import FileError
from lanes.util.files import decode, list_names, read_text
from lanes.util.text import one_line

WORKFLOWS = ".github/workflows"
CRONTAB_TIMEOUT = 5

_CALLS_LOOP_TUI = re.compile(r"(?<![\w.-])loop-tui\s(?:[^;&|]*\s)?(?:run|tick)\b")
_OUR_JOB = re.compile(r" --json --scheduled \w+ '")  # matches our own job, whatever its paths are called
_ASSIGNMENT = re.compile(r"\s*(\w+)\s*=\s*(.*?)\s*")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_NOT_A_COMMAND = re.compile(r"[\s-]*(?:name|description|paths(?:-ignore)?):")  # a line of a workflow


def external_schedule_warnings(reader: RepoReader, repo_state: RepoState, lane: str) -> list[str]:
    """Return a warning for each crontab line and each workflow that starts the lane's external runner."""
    pattern = LAYOUTS[(repo_state.specs | repo_state.on_demand)[lane].layout].launch_line_pattern
    if not pattern:
        return []
    root, launch_pattern = reader.repo.root, re.compile(pattern)
    found = [*_find_in_crontab(root, launch_pattern), *_find_in_workflows(root, launch_pattern)]
    return [f"{place} also starts this loop: {one_line(line, 200)}" for place, line in found]


def _find_in_crontab(root: Path, launch_pattern: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    variables = {"HOME": str(Path.home())}
    for number, line in enumerate(_read_crontab().split("\n"), 1):
        if assigned := _ASSIGNMENT.fullmatch(line):
            variables[assigned[1]] = assigned[2].strip("'\"")
        elif _starts_external_runner(line, launch_pattern) and _names_path_in(root, _COMMENT.sub("", line), variables):
            yield f"line {number} of your crontab", line


def _read_crontab() -> str:
    try:
        done = subprocess.run(
            ["crontab", "-l"], stdin=subprocess.DEVNULL, capture_output=True, timeout=CRONTAB_TIMEOUT, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else decode(done.stdout)


def _names_path_in(root: Path, line: str, variables: dict[str, str]) -> bool:
    """Return whether a crontab line names a path in the repository. Cron starts jobs in the home folder."""
    line = re.sub(r"\$\{?(\w+)\}?", lambda found: variables.get(found[1], found[0]), line)
    home = Path(variables["HOME"])
    return any((home / word.removeprefix("~/")).resolve().is_relative_to(root) for word in _shell_words(line))


def _shell_words(line: str) -> Iterator[str]:
    """Yield a shell line's words, including those of a quoted command as in `bash -lc 'cd shop && ./run.sh'`."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:
        words = line.split()
    for word in words:
        yield word.rpartition("=")[2][:255]
        if word != line and " " in word:
            yield from _shell_words(word)


def _find_in_workflows(root: Path, launch_pattern: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    for name in (f"{WORKFLOWS}/{name}" for name in list_names(root / WORKFLOWS) if name.endswith((".yml", ".yaml"))):
        try:
            text = read_text(root, name) or ""
        except FileError:
            continue  # GitHub could not run it either
        if is_our_workflow(text):
            continue
        for number, line in enumerate(text.split("\n"), 1):
            if _starts_external_runner(line, launch_pattern) and not _NOT_A_COMMAND.match(line):
                yield f"{name}:{number}", line.strip().removeprefix("- ")
                break


def _starts_external_runner(line: str, launch_pattern: re.Pattern[str]) -> bool:
    code = _COMMENT.sub("", line)
    return bool(launch_pattern.search(code)) and not (_CALLS_LOOP_TUI.search(code) or _OUR_JOB.search(line))
