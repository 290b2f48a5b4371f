"""Tells whether checks may depend on which run they are for. A batch runs them once, with its leader's variables."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from lanes.repo.paths import Repo
from lanes.settings.schema import SETTINGS_FILES

RUN_VARIABLES = "LOOP_(LANE|ITEM|RUN_ID|TASK_FILE)"  # those of `command_environment` that differ between workers
MAX_SCRIPT_BYTES = 1_000_000
_NOT_SCRIPTS = tuple(f":(exclude){pattern}" for pattern in ("*.md", *SETTINGS_FILES))


def may_read_run_variables(repo: Repo, lines: Sequence[str], commits: Sequence[str]) -> bool:
    """Return whether such a variable is named in the commands, in a file that they name, or in one of the commits."""
    if any(re.search(RUN_VARIABLES, text) for text in (*lines, *_named_files(repo.root, lines))):
        return True
    return repo.git.try_run("grep", "-qIE", RUN_VARIABLES, *commits, "--", *_NOT_SCRIPTS).status != 1  # 1: no match


def _named_files(root: Path, lines: Sequence[str]) -> Iterator[str]:
    """Yield the text of each file that the commands name, by its path or as a program. It need not be in git."""
    for word in {word for line in lines for word in re.findall(r"""[^\s;&|()<>'"=]+""", line)}:
        for name in filter(None, (os.path.expandvars(word), shutil.which(word))):
            with suppress(OSError, RuntimeError):  # a word that is no path
                file = root / Path(name).expanduser()
                if file.is_file() and file.stat().st_size <= MAX_SCRIPT_BYTES:
                    yield file.read_text(errors="replace")
