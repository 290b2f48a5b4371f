"""Decides which environment variables a command is given. This holds with `sandbox: false` too."""

import os
import re
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase

from lanes.util.secret_patterns import is_secret_variable
from lanes.util.shell_paths import expand, real_path
from runners.sandbox.credentials import without_url_logins
from runners.sandbox.locations import OPTIONAL_STORES
from runners.sandbox.policy import Sandbox

# Each leads to a program that signs or logs in as the operator.
_LOGIN_SERVICES = re.compile(r"SSH_(AUTH_SOCK|AGENT_PID|ASKPASS)|GPG_AGENT_INFO|GIT_ASKPASS|VSCODE_GIT_\w+")
_PROXIES = re.compile(r"(?i)(\w+_)?(https?|all)_proxy")  # without its proxy's login nothing reaches the network
# Only the login in these is withheld. Without its index, an install would take a stranger's package.
INDEX_VARIABLES = re.compile(
    r"(?i)goproxy|(pip|uv)_(extra_|default_)?index(_url)?|(npm_config|yarn|corepack_npm)_registry"
)
_GIT_SETTING = re.compile(r"GIT_CONFIG_(KEY|VALUE)_(\d+)")


def withheld_variables(env: Mapping[str, str], sandbox: Sandbox) -> list[str]:
    """Return the sorted names of the variables in `env` that a command in the sandbox is not given."""
    return sorted(
        name
        for name, value in env.items()
        if name in sandbox.never_passed
        or (_gives_access(name, value) and not any(fnmatchcase(name, each) for each in sandbox.pass_env))
    )


def _gives_access(name: str, value: str) -> bool:
    if _GIT_SETTING.fullmatch(name):
        return is_secret_variable("", value) or value.lower().startswith("authorization:")
    if INDEX_VARIABLES.fullmatch(name):
        return without_url_logins(value) != value
    return bool(_LOGIN_SERVICES.fullmatch(name)) or (not _PROXIES.fullmatch(name) and is_secret_variable(name, value))


def confined_environment(env: Mapping[str, str], sandbox: Sandbox, withheld: Collection[str]) -> dict[str, str]:
    """Return `env` without the `withheld` variables, and with those that point tools to what they may use."""
    kept = {name: value for name, value in env.items() if name not in withheld}
    kept |= {name: without_url_logins(env[name]) for name in filter(INDEX_VARIABLES.fullmatch, withheld) if name in env}
    for setting in filter(None, map(_GIT_SETTING.fullmatch, withheld)):  # git refuses a list with a gap
        kept |= {f"GIT_CONFIG_KEY_{setting[2]}": "loop.withheld", f"GIT_CONFIG_VALUE_{setting[2]}": ""}
    for name, location in OPTIONAL_STORES.items():
        path = expand(location, env)[0]
        if os.path.exists(path) and (store := real_path(path)) in sandbox.stores and not sandbox.can_read(store):  # noqa: PTH110
            kept[name] = os.devnull
    return kept | ({"TMPDIR": str(sandbox.temp)} if sandbox.temp else {})
