"""Gives a command what it needs of the files that are hidden for their credentials: their settings, and the PATH."""

from collections.abc import Hashable, Mapping
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

from lanes.repo.git import Git
from lanes.util.files import file_signature, read_bytes, write_bytes
from lanes.util.shell_paths import locate
from runners.sandbox.credentials import git_files, read_without_credentials, shell_files, without_credentials
from runners.sandbox.locations import PACKAGE_SETTINGS
from runners.sandbox.policy import Sandbox

# In a login shell, /etc/profile may reset the PATH, and a hidden file cannot then add to it again.
_RESTORE_PATH = """\
if shopt -q login_shell; then PATH="$LOOP_FIRST_PATH:$PATH"; fi
if [ -n "${LOOP_FIRST_BASH_ENV-}" ]; then . "$LOOP_FIRST_BASH_ENV"; fi
"""


def write_substitutes(env: Mapping[str, str], sandbox: Sandbox) -> dict[str, str]:
    """Write copies of those files without the credentials, and return the variables that lead tools to the copies.

    npm and pip pass over settings that they cannot read, and would install a stranger's package of the same name.
    """
    hidden, variables = set(sandbox.hidden_for_credentials), dict[str, str]()
    if not (hidden and (folder := sandbox.substitutes)):
        return variables
    for location, names in PACKAGE_SETTINGS.items():
        if names and (path := locate(location, env)[0]) in hidden:
            variables |= dict.fromkeys(names, _write(folder, read_without_credentials(path)))
    if maven_file := variables.get("MAVEN_ARGS"):
        variables["MAVEN_ARGS"] = f"{env.get('MAVEN_ARGS', '')} --settings {maven_file}".strip()
    if hidden.intersection(files := git_files(env)):
        variables["GIT_CONFIG_GLOBAL"] = _write(folder, _git_settings(tuple(map(file_signature, files))))
    if hidden.intersection(shell_files(env)) and "PATH" in env:
        variables |= {"BASH_ENV": _write(folder, _RESTORE_PATH), "LOOP_FIRST_PATH": env["PATH"]}
        if env.get("BASH_ENV", variables["BASH_ENV"]) != variables["BASH_ENV"]:
            variables["LOOP_FIRST_BASH_ENV"] = env["BASH_ENV"]
    return variables


def _write(folder: Path, text: str) -> str:
    """Write a file that is named for its content, so that commands can share it, and return its path."""
    data = text.encode(errors="replace")
    name = sha256(data).hexdigest()[:16]
    if read_bytes(folder, name) != data:
        folder.parent.mkdir(mode=0o700, exist_ok=True)
        write_bytes(folder / name, data)
    return str(folder / name)


@lru_cache(maxsize=1)
def _git_settings(_versions: Hashable) -> str:
    """Return the user's git settings as one file. A clone inherits those that apply only to its repository."""
    fields, lines = Git(Path("/")).list_paths("config", "--list", "--show-scope", "-z"), []
    for scope, row in zip(fields[::2], fields[1::2], strict=True):
        key, has_value, value = row.partition("\n")
        section, _, rest = key.partition(".")
        subsection, _, name = rest.rpartition(".")
        if scope == "global" and section not in ("include", "includeif") and name != "extraheader":
            header = f"{section} {_quoted(subsection)}" if subsection else section
            lines.append(f"[{header}]\n\t{name} = {_quoted(value if has_value else 'true')}\n")
    return without_credentials("".join(lines))


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
