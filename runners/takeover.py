"""What an operator should know before loop-tui runs a loop that has a harness of its own."""

import re
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

from lanes.errors import FileError
from lanes.files import decode, names_in, read_text
from lanes.layouts import LAYOUTS
from lanes.survey import Site, Survey
from lanes.text import one_line

WORKFLOWS = ".github/workflows"
CRONTAB_TIMEOUT = 5

_CALLS_US = re.compile(r"(?<![\w.-])loop-tui\s(?:[^;&|]*\s)?(?:run|tick)\b")
_ASSIGNMENT = re.compile(r"\s*(\w+)\s*=\s*(.*?)\s*")
_COMMENT = re.compile(r"(?:^|\s)#.*")


def schedulers(survey: Survey, site: Site, lane: str) -> list[str]:
    """A warning for each crontab line and each workflow that starts the lane's own harness."""
    pattern = LAYOUTS[(site.specs | site.on_demand)[lane].layout].launch_line
    if not pattern:
        return []
    root, launches = survey.repo.root, re.compile(pattern)
    found = [*_in_crontab(root, launches), *_in_workflows(root, launches)]
    return [f"{place} also starts this loop: {one_line(line, 200)}" for place, line in found]


def _in_crontab(root: Path, launches: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    variables = {"HOME": str(Path.home())}
    for number, line in enumerate(_crontab().split("\n"), 1):
        if assigned := _ASSIGNMENT.fullmatch(line):
            variables[assigned[1]] = assigned[2].strip("'\"")
        elif _starts(line, launches) and _concerns(root, _COMMENT.sub("", line), variables):
            yield f"line {number} of your crontab", line


def _crontab() -> str:
    try:
        done = subprocess.run(
            ["crontab", "-l"], stdin=subprocess.DEVNULL, capture_output=True, timeout=CRONTAB_TIMEOUT, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else decode(done.stdout)


def _concerns(root: Path, line: str, variables: dict[str, str]) -> bool:
    """Whether it names a path in the repository. Cron starts in the home folder."""
    line = re.sub(r"\$\{?(\w+)\}?", lambda found: variables.get(found[1], found[0]), line)
    home = Path(variables["HOME"])
    return any((home / word.removeprefix("~/")).resolve().is_relative_to(root) for word in _words(line))


def _words(line: str) -> Iterator[str]:
    """Those of a quoted command too, as in `bash -lc 'cd shop && ./run.sh'`."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:
        words = line.split()
    for word in words:
        yield word.rpartition("=")[2][:255]
        if word != line and " " in word:
            yield from _words(word)


def _in_workflows(root: Path, launches: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    for name in (f"{WORKFLOWS}/{name}" for name in names_in(root / WORKFLOWS) if name.endswith((".yml", ".yaml"))):
        try:
            lines = (read_text(root, name) or "").split("\n")
        except FileError:
            continue  # nor could it be run
        for number, line in enumerate(lines, 1):
            if _starts(line, launches) and not re.match(r"[\s-]*(?:name|description|paths(?:-ignore)?):", line):
                yield f"{name}:{number}", line.strip().removeprefix("- ")
                break


def _starts(line: str, launches: re.Pattern[str]) -> bool:
    code = _COMMENT.sub("", line)
    return bool(launches.search(code)) and not _CALLS_US.search(code)
