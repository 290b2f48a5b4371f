"""Gives a command what it needs of the files that are hidden for their credentials: their settings, and the PATH."""

import os
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from io import StringIO
from pathlib import Path

from lanes.repo.git import Git
from lanes.util.files import file_signature, read_bytes, write_bytes
from lanes.util.shell_paths import locate, real_path
from runners.sandbox.credentials import git_files, read_without_credentials, shell_files, without_credentials
from runners.sandbox.locations import NPM_SETTINGS, PIP_SETTINGS
from runners.sandbox.policy import Sandbox, is_inside

_GIT_LOGINS = (".extraheader", ".smtppass", "imap.pass")  # how the keys end whose whole value is secret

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
    if (npmrc := locate(NPM_SETTINGS, env)[0]) in hidden:
        copy = _write(folder, read_without_credentials(npmrc))
        variables |= {"npm_config_userconfig": copy, "NPM_CONFIG_USERCONFIG": copy}
    if hidden.intersection(files := _pip_files(env)):
        variables["PIP_CONFIG_FILE"] = _write(
            folder, _pip_settings(path for path in files if not is_inside(path, sandbox.hide))
        )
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


def _pip_files(env: Mapping[str, str]) -> list[Path]:
    """Return the user's files that pip reads, in its order. If `PIP_CONFIG_FILE` exists, pip reads no other."""
    if os.path.exists(named := env.get("PIP_CONFIG_FILE", "")):  # noqa: PTH110 - never raises
        return [real_path(named)]
    return [locate(place, env)[0] for place in PIP_SETTINGS]


def _pip_settings(files: Iterable[Path]) -> str:
    """Return the files' settings as one file, in which a later file's value replaces an earlier one's."""
    import configparser  # few users need it

    merged, text = configparser.RawConfigParser(strict=False), StringIO()
    for path in files:
        with suppress(configparser.Error):  # pip itself refuses such a file
            merged.read_string(read_without_credentials(path))
    merged.write(text)
    return text.getvalue()


@lru_cache(maxsize=1)
def _git_settings(_versions: Hashable) -> str:
    """Return the user's git settings as one file. A clone inherits those that apply only to its repository."""
    fields, lines = Git(Path("/")).list_paths("config", "--list", "--show-scope", "-z"), []
    for scope, row in zip(fields[::2], fields[1::2], strict=True):
        key, has_value, value = row.partition("\n")
        section, _, rest = key.partition(".")
        subsection, _, name = rest.rpartition(".")
        if scope == "global" and section not in ("include", "includeif") and not key.endswith(_GIT_LOGINS):
            # Credentials go before quoting: afterwards, the backslash of a `\"` would pass for a part of one.
            header = f"{section} {_quoted(without_credentials(subsection))}" if subsection else section
            value = without_credentials(f"{name} = {value}").partition(" = ")[2] if has_value else "true"
            lines.append(f"[{header}]\n\t{name} = {_quoted(value)}\n")
    return "".join(lines)


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
