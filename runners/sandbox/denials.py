"""Finds the errors in a command's output that the sandbox caused, and names the setting that lifts each.

The kernel tells nobody what it refused. So a path is taken from the error, and named only if the rules do deny it.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from lanes.model.local_settings import LOCAL_SETTINGS_FILE
from lanes.util.files import read_text, write_text
from lanes.util.shell_paths import real_path
from lanes.util.text import format_names, to_printable
from runners.sandbox import error_signs
from runners.sandbox.credentials import git_files, shell_files
from runners.sandbox.description import with_tilde
from runners.sandbox.environment import INDEX_VARIABLES, withheld_variables
from runners.sandbox.path_names import paths_in
from runners.sandbox.policy import Sandbox, is_inside

MAX_DENIALS, _MAX_LINES, _LINES_BEFORE, _MAX_LINE_CHARS = 3, 30, 4, 2000

_TRACEBACK_LINE = re.compile(r"""\s*(File "|at |from /)""")
_NO_SANDBOX = "`sandbox: false` turns the sandbox off"
_OTHER_CAUSES = {
    error_signs.SUDO_REFUSED: f"sudo cannot work in the sandbox; {_NO_SANDBOX}",
    error_signs.NESTED_SANDBOX_REFUSED: f"another sandbox or container cannot start inside ours; {_NO_SANDBOX}",
    error_signs.SSH_REFUSED: (
        "the sandbox hides your SSH keys; `pass_env: [SSH_AUTH_SOCK]` and `sandbox: {read: [~/.ssh]}` allow them"
    ),
}
_SAVED_FILE = "sandbox.json"  # in a run's hooks folder


class DenialExplainer(Struct, frozen=True):
    """Explains the errors of one command, from its sandbox and the variables that it was not given."""

    sandbox: Sandbox
    withheld: tuple[str, ...]

    @classmethod
    def of(cls, sandbox: Sandbox, env: Mapping[str, str]) -> "DenialExplainer":
        return cls(sandbox, tuple(withheld_variables(env, sandbox)))

    def save(self, folder: Path) -> None:
        """Save it for the hooks, which tell the agent."""
        write_text(folder / _SAVED_FILE, json.dumps(msgspec.to_builtins(self, enc_hook=str)))

    @classmethod
    def load(cls, folder: Path) -> "DenialExplainer | None":
        """Return the saved one, or None in a session that we did not start."""
        text = read_text(folder, _SAVED_FILE)
        return msgspec.convert(json.loads(text), cls, dec_hook=lambda _, path: Path(path)) if text else None

    def explain(self, *outputs: str) -> list[str]:
        """Return a sentence for each thing that the sandbox refused, if the outputs show any."""
        return list(dict.fromkeys(text for output in outputs for text in self._explain(output)))[-MAX_DENIALS:]

    def _explain(self, output: str) -> list[str]:
        found, lines = [], [line[:_MAX_LINE_CHARS] for line in output.split("\n")]
        if self.sandbox.is_enabled:
            found += [text for sign, text in _OTHER_CAUSES.items() if any(re.search(sign, line) for line in lines)]
            refusals = [number for number, line in enumerate(lines) if re.search(error_signs.FILE_REFUSED, line)]
            for number in refusals[-_MAX_LINES:]:
                paths = _paths_of_error(lines[max(0, number - _LINES_BEFORE) : number + 1])
                found += [text for path in paths if (text := _explain_path(path, self.sandbox))][-1:]
        if any(re.search(error_signs.REGISTRY_REFUSED, line) for line in lines):
            found += self._withheld_registry_logins()
        missed = set(
            re.findall(r"\w+", " ".join(line for line in lines if re.search(error_signs.VARIABLE_MISSING, line)))
        )
        if names := [name for name in self.withheld if name in missed and name not in self.sandbox.never_passed]:
            found.append(f"the sandbox withholds {format_names(names)}; `pass_env: [{', '.join(names)}]` allows it")
        if tokens := [name for name in self.withheld if name in missed and name in self.sandbox.never_passed]:
            found.append(f"a lane that opens pull requests never gets {format_names(tokens)}; use another variable")
        return found

    def _withheld_registry_logins(self) -> Iterator[str]:
        in_files = set(self.sandbox.hidden_for_credentials).difference(shell_files(os.environ), git_files(os.environ))
        for path in sorted(in_files):
            yield f"the sandbox hides the login in {_shown(path)}; {_setting('read', path)} allows it"
        for name in filter(INDEX_VARIABLES.fullmatch, self.withheld):
            yield f"the sandbox withholds the login in {name}; `pass_env: [{name}]` allows it"


def _paths_of_error(lines: list[str]) -> Iterator[Path]:
    """Yield the paths in the last line that has any. Some tools name the path first, and the cause lines later."""
    for line in reversed(lines):
        if not _TRACEBACK_LINE.match(line) and (names := paths_in(line)):
            yield from (real_path(os.path.expanduser(name)) for name in names if not name.startswith(".."))  # noqa: PTH111
            return


def _explain_path(path: Path, sandbox: Sandbox) -> str | None:
    """Say why the sandbox denies the path, or return None if it does not, or if its permissions would anyway."""
    shown = _shown(path)
    if not sandbox.can_read(path):
        if is_inside(path, sandbox.hide):
            return f"the sandbox hides {shown}, as `sandbox: {{hide: …}}` says"
        if path == real_path(sandbox.checkout, LOCAL_SETTINGS_FILE):
            return f"the sandbox hides {shown}, where the operator's secrets are kept"
        why = ", which holds a credential" if path in sandbox.with_credentials else ""
        return f"the sandbox hides {shown}{why}; {_setting('read', path)} allows it"
    existing = next(each for each in (path, *path.parents) if os.path.exists(each))  # noqa: PTH110 - never raises
    if sandbox.can_write(path) or not os.access(existing, os.W_OK):
        return None
    if existing == path and path.is_file() and path.stat().st_mode & 0o111:
        return None  # it is the program that reports the error
    refused = f"the sandbox refused a write to {shown}"
    if is_inside(path, [sandbox.checkout]) and sandbox.checkout != real_path(Path.home()):
        return f"{refused}, in the operator's checkout; work belongs in the workspace"
    if sandbox.temp and existing == sandbox.temp.parent:
        return f"{refused}, because {existing} holds the checkout or the home folder; use $TMPDIR"
    # A folder that holds a protected path cannot be made writable, but a new folder in it can.
    is_closed = any(is_inside(each, [existing]) for each in (*sandbox.protect, *sandbox.hidden))
    if is_closed and existing != path:
        folder = existing / path.relative_to(existing).parts[0]
        return f"{refused}; {_setting('write', folder)} allows it (if it is to be a file, make it first)"
    if is_closed:
        return f"{refused}; `sandbox: {{write: [PATH]}}` allows a path in it"
    return f"{refused}; {_setting('write', existing)} allows it"


def _setting(key: str, path: Path) -> str:
    """Return the setting with this path, ready to be pasted."""
    text = with_tilde(path)
    quoted = text if re.fullmatch(r"[\w~/.+-]+", text) else json.dumps(text, ensure_ascii=False)
    return to_printable(f"`sandbox: {{{key}: [{quoted}]}}`")


def _shown(path: Path) -> str:
    """Return the path on one line, with its spaces as they are."""
    return to_printable(with_tilde(path)).replace("\n", " ")
