"""Finds the credentials in settings and shell files, which are hidden only if they hold one, and takes them out."""

import os
import re
from collections.abc import Collection, Hashable, Iterable, Mapping
from functools import lru_cache
from pathlib import Path

from lanes.util.files import file_signature, list_names, read_tail
from lanes.util.secret_patterns import find_secrets, is_placeholder_password
from lanes.util.secret_values import secrets_in_variables
from lanes.util.shell_paths import expand, real_path, real_paths
from runners.sandbox import locations

_MAX_BYTES = 2**20
_VALUE = r"""["']?(?P<value>[^\s"']+)"""
_SETTINGS = (
    rf"(?<![\w.-])(?P<name>[\w.-]+)[\"']?[ \t]*=[ \t]*{_VALUE}",  # shell, INI, TOML and properties
    rf"(?m)^[ \t]*(?P<name>[\w.-]+):[ \t]+{_VALUE}",  # YAML
    rf"\b(?:setenv|set(?: +-[\w-]+)+|SETUVAR(?: --export)?) +(?P<name>\w+)[ :]+{_VALUE}",  # csh and fish
    r"<(?P<name>\w+)>\s*(?P<value>[^\s<]+)\s*</",  # Maven
    r'key="(?P<name>\w+)"\s+value="(?P<value>[^"]+)',  # NuGet
)
_PASSWORD_NAME = r"(?i)(?:.*(?:password|passwd|passphrase|authident)|BUNDLE_(?!BUILD|MIRROR)\w+__(?:COM|ORG|NET|IO))"
_NOT_A_VALUE = r"(?i)[$`(<{%~|;\\].*|true|false|yes|no|proxypass|repopwd"  # the last two are in Maven's template
_URL_LOGIN = r"(?i)(?<=://)(?!\$)(?:[^/\s@:\"']*:[^/\s@$\"']+|[^/\s@$\"']{20,})@"
_PROXY_LINE = r"(?im)^([ \t]*(?:export +)?[\w-]*proxy *[=:] *\S+)"
_GIT_LOGIN = r"(?im)^\s*(?:extraheader|smtppass|pass(?=\s))\s*="  # `pass=` would be a shell's variable
_HOME = r"""^\$\{?HOME\}?"?/"""
_SOURCED = r"""(?<!\S)(?:source|\.)\s+"?((?:~|\$\{?HOME\}?"?)/[\w./-]+)"""
_INCLUDED = r'(?im)^\s*path\s*=\s*"?([^"\r\n]*[^"\s])'


def files_with_credentials(env: Mapping[str, str]) -> list[Path]:
    """Return those of the package managers' and git's settings, and of the shell files, that hold a credential."""
    packages = _existing((*locations.PACKAGE_SETTINGS, *locations.READABLE_SETTINGS), env)
    return list(filter(holds_credential, (*packages, *git_files(env), *shell_files(env))))


def needed_settings(env: Mapping[str, str], names: Collection[str]) -> list[Path]:
    """Return the package settings that must stay readable in a repository with these names of files and commands."""
    used = (
        place
        for place, pattern in locations.PACKAGE_SETTINGS.items()
        if pattern and any(re.fullmatch(pattern, name) for name in names)
    )
    return _existing((*locations.READABLE_SETTINGS, *used), env)


def shell_files(env: Mapping[str, str]) -> list[Path]:
    """Return the shells' start-up files, and the files in the home folder that those read by name."""
    folders = (folder for place in locations.SHELL_FOLDERS for folder in expand(place, env))
    in_folders = (f"{folder}/{name}" for folder in folders for name in list_names(Path(folder)))
    return _with_included(_existing((*locations.SHELL_FILES, *in_folders), env), _SOURCED, env)


def git_files(env: Mapping[str, str]) -> list[Path]:
    """Return the files with the user's git settings, and those that they include."""
    return _with_included(_existing(locations.GIT_SETTINGS, env), _INCLUDED, env)


def holds_credential(path: Path) -> bool:
    return _holds_credential(path, file_signature(path))


def read_without_credentials(path: Path) -> str:
    """Return a file's text with each credential left out, so that its registries and mirrors can still be used."""
    return without_credentials(read_tail(path, _MAX_BYTES))


def without_credentials(text: str) -> str:
    """Return the text without its credentials. A proxy keeps its login, without which nothing reaches the network."""
    parts = re.split(_PROXY_LINE, text)
    for index in range(0, len(parts), 2):
        part = without_url_logins(parts[index])
        for setting in _SETTINGS:
            part = re.sub(setting, _without_secret_value, part)
        for secret in find_secrets(part):
            part = part.replace(secret, "")
        parts[index] = part
    return "".join(parts)


def without_url_logins(text: str) -> str:
    return re.sub(_URL_LOGIN, "", text)


def _existing(places: Iterable[str], env: Mapping[str, str]) -> list[Path]:
    return real_paths(filter(os.path.isfile, (path for place in places for path in expand(place, env))))


def _with_included(files: list[Path], pattern: str, env: Mapping[str, str]) -> list[Path]:
    for path in files:  # which grows
        names = (re.sub(_HOME, "~/", name) for name in _find_all(pattern, path, file_signature(path)))
        included = (real_path(path.parent, expand(name, env)[0]) for name in names if "$" not in name)
        files += [each for each in included if each not in files and os.path.isfile(each)]  # noqa: PTH113
    return files


@lru_cache(maxsize=1024)
def _find_all(pattern: str, path: Path, _version: Hashable) -> list[str]:
    return re.findall(pattern, read_tail(path, _MAX_BYTES).replace("\0", ""))


@lru_cache(maxsize=1024)
def _holds_credential(path: Path, _version: Hashable) -> bool:
    text = read_tail(path, _MAX_BYTES)
    return without_credentials(text) != text or "PRIVATE KEY-----" in text or bool(re.search(_GIT_LOGIN, text))


def _without_secret_value(setting: re.Match[str]) -> str:
    name, value = re.sub(r"\W", "_", setting["name"]), setting["value"]
    if re.fullmatch(_NOT_A_VALUE, value) or "://" in value:
        return setting[0]
    is_password = re.fullmatch(_PASSWORD_NAME, name) and not is_placeholder_password(value)
    if not (is_password or secrets_in_variables({name: value})):
        return setting[0]
    return (
        setting.string[setting.start() : setting.start("value")] + setting.string[setting.end("value") : setting.end()]
    )
